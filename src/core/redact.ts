/** The replacement for a secret. Recorded manifest examples store it, so it must not change. */
export const REDACTED = 'REDACTED';

/** The user information of a URL. A token may be the user name, and a password may contain an unescaped `@`. */
const URL_CREDENTIALS = /(?<=[a-z\d]:\/\/)[^\s/?#"'<>]{1,1024}(?=@)/gi;

const SECRET_PARAMETER =
  /([?&#](?=[^=&#?\s"]*?(?:key|token|secret|pass|pwd|auth|sig|session|sid|nonce|credential|code|jwt))[^=&#?\s"]*=)[^&#\s"]+/gi;

const HTML_ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** Replaces the credentials of every URL in `text`, and each of `secrets` in every encoding that a server may echo. */
export function redactSecrets(text: string, secrets: Iterable<string | undefined> = []): string {
  return replaceSecrets(text, secrets).replace(URL_CREDENTIALS, REDACTED);
}

/** Like `redactSecrets`, and also replaces the value of each URL parameter whose name suggests a secret. */
export function redactLogText(text: string, secrets?: Iterable<string | undefined>): string {
  return redactSecrets(text.replace(SECRET_PARAMETER, `$1${REDACTED}`), secrets);
}

/** Replaces only `secrets`, for content that must otherwise stay as it is. */
export function replaceSecrets(text: string, secrets: Iterable<string | undefined>): string {
  const encodings = new Set([...secrets].flatMap((secret) => (secret ? listEncodings(secret) : [])));
  // Longest first, so that a secret that contains another is replaced whole.
  return [...encodings]
    .sort((a, b) => b.length - a.length)
    .reduce((result, encoding) => result.replaceAll(encoding, REDACTED), text);
}

function listEncodings(secret: string): string[] {
  return [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    JSON.stringify(secret).slice(1, -1),
    secret.replace(/[&<>"]/g, (character) => HTML_ESCAPES[character]!),
  ];
}
