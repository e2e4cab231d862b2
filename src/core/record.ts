/** Whether a JSON value is an object rather than an array or a scalar. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isBlank(value: unknown): value is undefined | null | '' {
  return value == null || value === '';
}
