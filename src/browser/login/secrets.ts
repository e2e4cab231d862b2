import { hash } from 'node:crypto';
import { GleanerError } from '../../core/errors.ts';

/** With `secret`, a step types the variable `GLEANER_SECRET_<secret>` or, with `isTotp`, that key's current code. */
export interface SecretReference {
  secret?: string;
  isTotp?: boolean;
}

export function getSecretVariable(name: string): string {
  return `GLEANER_SECRET_${name}`;
}

/** Reads every secret of the flow, by name, so that a missing or malformed one does not cost a login attempt. */
export async function readSecrets(steps: readonly SecretReference[], path: string): Promise<Map<string, string>> {
  const secrets = new Map<string, string>();
  for (const { secret: name, isTotp } of steps) {
    if (name === undefined) continue;
    const variable = getSecretVariable(name);
    const value = process.env[variable];
    if (!value) throw createSetupError(`${path} needs the secret ${name}. Set the variable ${variable}.`);
    if (isTotp && !(await generateTotp(value).catch(() => undefined))) {
      throw createSetupError(`${variable} must be a Base32 TOTP key or an otpauth://totp/ URI.`);
    }
    secrets.set(name, value);
  }
  return secrets;
}

/** Returns the current RFC 6238 code for a Base32 key or an `otpauth://` URI. */
export async function generateTotp(key: string): Promise<string> {
  const { Secret, TOTP, URI } = await import('otpauth');
  // Sites show a key in groups, separated by spaces or hyphens.
  const generator = /^\s*otpauth:/i.test(key)
    ? URI.parse(key.trim())
    : new TOTP({ secret: Secret.fromBase32(key.replace(/[\s-]/g, '')) });
  if (!(generator instanceof TOTP) || generator.secret.bytes.length === 0) throw new TypeError('Not a TOTP key.');
  return generator.generate();
}

/** Changes when the flow or one of its secrets changes. It is stored, so it is too short to identify a password. */
export function computeFlowFingerprint(source: string, secretNames: string[]): string {
  const secrets = secretNames.map((name) => process.env[getSecretVariable(name)]);
  return hash('sha256', JSON.stringify([source, secrets])).slice(0, 4);
}

/** A failure before any credential was sent, which does not count towards the lockout. */
export function createSetupError(message: string): GleanerError {
  return new GleanerError('LOGIN_FAILED', message, { reason: 'not_attempted' });
}
