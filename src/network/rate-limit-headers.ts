import type { ResponseHead } from './types.ts';

type StatusAndHeaders = Pick<ResponseHead, 'status' | 'headers'>;

/** A longer wait fails the request with an error that states it. */
export const MAX_PAUSE_MS = 120_000;
export const RETRYABLE_STATUSES: ReadonlySet<number> = new Set([408, 429, 500, 502, 503, 504]);

const QUOTA_HEADERS = ['x-ratelimit', 'x-rate-limit', 'ratelimit'].map(
  (prefix) => [`${prefix}-reset`, `${prefix}-remaining`] as const,
);
/** A reset value past this is a Unix time, not a number of seconds. */
const MIN_UNIX_SECONDS = 1e9;

/** Parses `Retry-After`, which is seconds, or a date relative to the `Date` header. */
export function parseRetryAfterMs({
  'retry-after': value = '',
  date = '',
}: Record<string, string>): number | undefined {
  if (/^\s*\d+(\.\d+)?\s*$/.test(value)) return Number(value) * 1000;
  const retryAt = /[a-z]{3}/i.test(value) ? Date.parse(value) : NaN;
  return Number.isNaN(retryAt) ? undefined : getMillisecondsUntil(retryAt, date);
}

/** The wait that the server requests before the next request: `Retry-After` on an error, or the reset of a spent quota. */
export function getRequestedWaitMs({ status, headers }: StatusAndHeaders): number | undefined {
  const isRejected = status === 403 || status === 429 || status === 503;
  const retryAfterMs = isRejected ? parseRetryAfterMs(headers) : undefined;
  if (retryAfterMs !== undefined) return retryAfterMs;
  for (const [resetName, remainingName] of QUOTA_HEADERS) {
    const reset = Number.parseFloat(headers[resetName] ?? '');
    if (!(reset >= 0)) continue;
    // APIs send the reset time with every response, also with a 403 that denies access.
    const remaining = headers[remainingName];
    if (remaining === undefined ? !isRejected : Number.parseFloat(remaining) !== 0) return undefined;
    if (reset < MIN_UNIX_SECONDS) return reset * 1000;
    return getMillisecondsUntil(reset < MIN_UNIX_SECONDS * 1000 ? reset * 1000 : reset, headers.date);
  }
  return undefined;
}

/** Whether the server rejected the request unprocessed because of its rate: 429, or 403 with a wait. */
export function isRateLimited(response: StatusAndHeaders): boolean {
  return response.status === 429 || (response.status === 403 && getRequestedWaitMs(response) !== undefined);
}

function getMillisecondsUntil(time: number, serverDate = ''): number {
  return Math.max(0, time - (Date.parse(serverDate) || Date.now()));
}
