import { getPosition } from './records/page-data.ts';
import type { PageRecord } from './row.ts';

/**
 * - `transient`: a network error, a timeout, a rate limit or a server error.
 * - `blocked`: a challenge, a login wall or a refusal by status.
 * - `local`: a handler threw, or no browser was available.
 */
export type FailureKind = 'transient' | 'blocked' | 'local';

/** Errors of this process or its session, not of a page. They stop the run, and the request stays queued. */
export const FATAL_CODES = [
  'ABORTED',
  'LOGIN_FAILED',
  'SESSION_NOT_FOUND',
  'STORE_UNAVAILABLE',
  'QUEUE_UNAVAILABLE',
  'FILE_UNWRITABLE',
];
const BLOCKING_STATUSES = [401, 403, 407];

/**
 * Classifies a failure that says nothing about the page, so that a later run may succeed. Returns undefined for a
 * success, and for an error that is the page's result, such as a 404 or an unsupported content type.
 */
export function classifyFailure(page: Pick<PageRecord, 'status' | 'error' | 'userData'>): FailureKind | undefined {
  const { status, error } = page;
  if (!error) return undefined;
  const { code, isRetryable } = error;
  if (code === 'HANDLER_FAILED' || code === 'BROWSER_UNAVAILABLE') return 'local';
  if (code === 'BLOCKED') return 'blocked';
  if (isRetryable || code === 'NETWORK_ERROR' || code === 'TIMEOUT' || isTransientStatus(status)) return 'transient';
  // The same rules read the list's previous page, so the response is at fault, such as a maintenance page.
  if (code === 'EXTRACTION_FAILED' && getPosition(page).pageIndex) return 'transient';
  return BLOCKING_STATUSES.includes(status) ? 'blocked' : undefined;
}

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600 && status !== 501);
}

/** Selects stored pages to delete and enqueue again. */
export interface PageFilter {
  /** A substring of the JSON of every page that matches, so that the database can skip the others. */
  substring: string;
  matches(page: PageRecord): boolean;
  skipPredictions?: true;
}

/** The pages that a resumed crawl retries. */
export const RETRYABLE_PAGES: PageFilter = {
  substring: '"error":{',
  matches: (page) => classifyFailure(page) !== undefined,
};

export function createMispredictedPageFilter(refutedPredictions: string[]): PageFilter {
  const refuted = new Set(refutedPredictions);
  return {
    substring: '"predictions":[',
    matches: ({ predictions = [] }) => predictions.some((key) => refuted.has(key)),
    skipPredictions: true,
  };
}
