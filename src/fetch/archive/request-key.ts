import { hash } from 'node:crypto';
import type { FetchRequest } from '../types.ts';

/** The WARC header under which Gleaner stores a record's lookup key. */
export const KEY_HEADER = 'Gleaner-Key';
/** The WARC header that marks a record in whose body a secret was replaced. */
export const REDACTED_HEADER = 'Gleaner-Redacted';

/** One URL may have an HTTP response, another for `Accept: application/json`, and a rendered DOM. */
export type ResponseVariant = 'http' | 'json' | 'rendered';

export type KeyedRequest = Pick<FetchRequest, 'url' | 'method' | 'body' | 'steps'>;

const SECRET_NAME = String.raw`[\w.%[\]-]{0,40}(?:passw(?:or)?d|pwd|secret|[cx]srf|otp)[\w.%[\]-]{0,40}`;
const SECRET_FIELD = new RegExp(
  String.raw`((?:^|&)${SECRET_NAME}=)[^&]*|("${SECRET_NAME}"\s*:\s*")(?:\\.|[^"\\])*`,
  'gi',
);

export function computeRequestKey(
  { url, method, body = '', steps = [] }: KeyedRequest,
  variant: ResponseVariant,
): string {
  const parsed = new URL(url);
  // A fragment selects a single-page app's route, and is never sent.
  if (variant !== 'rendered' || !/^#[/!]/.test(parsed.hash)) parsed.hash = '';
  return hash(
    'sha256',
    JSON.stringify([variant, method, parsed.href, redactSecretFields(body), steps]),
    'base64url',
  ).slice(0, 32);
}

export function getHttpVariant({ headers }: FetchRequest): ResponseVariant {
  return headers.accept?.startsWith('application/json') ? 'json' : 'http';
}

/** Replaces the values of a form's or a JSON body's fields that are named like a password. */
export function redactSecretFields(body: string): string {
  return body.replace(SECRET_FIELD, '$1$2REDACTED');
}
