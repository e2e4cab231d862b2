import { hash } from 'node:crypto';
import type { Mode } from '../fetch/types.ts';
import type { ScopePlan } from './plan.ts';
import { normalizeListedUrl, normalizeUrl } from './urls.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- Handlers read the properties that they stored, without casts.
export type UserData = Record<string, any>;

/** A unit of work in a crawl. It is plain JSON and is stored, so it must not contain credentials. */
export interface CrawlRequest {
  url: string;
  /** Default: GET. */
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  /** Selects the handler. Default: `default`. */
  label?: string | undefined;
  userData?: UserData | undefined;
  /** The deduplication key. Default: the normalized URL, plus the method and a hash of `body` and `steps`. */
  uniqueKey?: string | undefined;
  /** Overrides the crawl's `mode`. */
  mode?: Mode | undefined;
  /** Browser steps that run before the page is read. */
  steps?: readonly (string | Record<string, unknown>)[] | undefined;
}

export interface StoredRequest extends CrawlRequest {
  /** The URL looks like a file's, so it is fetched only if a HEAD request shows that it is HTML. */
  isPossibleFile?: boolean | undefined;
  /** An earlier read relied on a rendering prediction that was later refuted. */
  skipPredictions?: boolean | undefined;
}

/** A string is a GET request with the default label. Most are, and strings are the cheapest to copy between threads. */
export type RequestInput = string | StoredRequest;

export interface LeasedRequest extends StoredRequest {
  /** Identifies the lease to the frontier that granted it. */
  id: number;
  depth: number;
  /** The URL of the page that first enqueued this request. */
  foundOn?: string | undefined;
  /** That page's `DiscoveredRequests.trail`. */
  trail?: string | undefined;
  /** Number of earlier attempts that ended in a transient failure. */
  failureCount: number;
  /** Number of earlier attempts during which the process died. */
  crashCount: number;
}

export const DEFAULT_LABEL = 'default';
export const SITEMAPS_LABEL = 'gleaner:sitemaps';
const BATCH_SIZE = 5000;

export function toRequest(input: RequestInput): StoredRequest {
  return typeof input === 'string' ? { url: input } : input;
}

export function getRequestUrl(input: RequestInput): string {
  return typeof input === 'string' ? input : input.url;
}

/** Whether the URL alone identifies the request. Only such a request is a duplicate of the page that it redirects to. */
export function isIdentifiedByUrl({ method = 'GET', body, steps, uniqueKey }: CrawlRequest): boolean {
  return method === 'GET' && body === undefined && steps === undefined && uniqueKey === undefined;
}

export function computeUniqueKey(input: RequestInput, scope: Pick<ScopePlan, 'isList' | 'hostAlias'>): string {
  const request = toRequest(input);
  if (request.uniqueKey !== undefined) return request.uniqueKey;
  const urlKey = scope.isList ? normalizeListedUrl(request.url) : normalizeUrl(request.url, scope.hostAlias);
  if (isIdentifiedByUrl(request)) return urlKey;
  const { method = 'GET', body, steps } = request;
  return `${method} ${urlKey} ${hash('sha256', JSON.stringify([body, steps]), 'base64url')}`;
}

/** Splits start requests into batches, so that no transaction grows with the input. */
export function* batchRequests(requests: RequestInput[]): Generator<RequestInput[]> {
  for (let index = 0; index < requests.length; index += BATCH_SIZE) yield requests.slice(index, index + BATCH_SIZE);
}
