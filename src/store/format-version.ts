/** Describes why the `version` key of a user's file cannot be read, or returns undefined. `1`, `"1"` and `1.0` are equal. */
export function checkFormatVersion(version: unknown, supportedVersion: number): string | undefined {
  const number = typeof version === 'string' || typeof version === 'number' ? Number(version) : NaN;
  if (version == null || number === supportedVersion) return undefined;
  return number > supportedVersion
    ? `this Gleaner reads version ${supportedVersion}, not ${number}. Upgrade it.`
    : `version is the file format and must be ${supportedVersion}, not ${JSON.stringify(version)}.`;
}
