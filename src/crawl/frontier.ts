import type { CrawlStrategy } from './plan.ts';
import type { LeasedRequest, RequestInput } from './request.ts';
import type { PageRecord } from './row.ts';

/** The reasons for which a URL has no row, with their descriptions in the report. */
export const SKIP_REASONS = {
  robots_disallowed: 'robots.txt disallows them',
  excluded: 'include or exclude filters them out',
  query_string: 'they have a query string',
  file: 'they are files, not pages',
  other_host: 'a sitemap lists them, but they are on another host',
  max_depth: 'they are deeper than maxDepth',
  endless_pattern: 'they are part of a crawler trap',
  sign_out: 'they would end the session',
  state_changing: 'they could change data under the session',
  duplicate_redirect: 'they redirect to a page that has its own row',
} as const;

export type SkipReason = keyof typeof SKIP_REASONS;

/** Number of distinct notes that a crawl stores. */
export const MAX_NOTES = 200;
/** Number of example URLs that the summary gives for each skip reason and error cause. */
export const MAX_EXAMPLES = 3;
/** The priority of start URLs under `best-first`, and of requests that are enqueued again. */
export const HIGHEST_PRIORITY = -Number.MAX_SAFE_INTEGER;

const INDEX_PATH = /\/$|\/(index|contents|toc|overview|docs?|guides?|reference|api|categor(y|ies))(\.\w+)?$/i;

/** Lower values are leased first, and equal values in insertion order. */
export function computePriority(strategy: CrawlStrategy, url: string, depth: number): number {
  if (strategy === 'bfs') return depth;
  if (strategy === 'dfs') return -depth;
  if (depth === 0) return HIGHEST_PRIORITY;
  const { pathname, search } = new URL(url);
  const segmentCount = pathname.split('/').filter(Boolean).length;
  return 2 * depth + segmentCount + (search ? 2 : 0) - (INDEX_PATH.test(pathname) ? 3 : 0);
}

/** What a page or a sitemap adds to the frontier: requests to enqueue, and skipped URLs to count. */
export interface DiscoveredRequests {
  requests: RequestInput[];
  skipped: [url: string, reason: SkipReason][];
  /** The trap detector's state, which each of the requests inherits. See trap-detection.ts. */
  trail?: string | undefined;
}

/** The result of one attempt at a request. */
export interface RequestOutcome {
  page?: PageRecord | undefined;
  /** Why there is no `page`. */
  skipped?: SkipReason | undefined;
  /** The attempt failed transiently. The request keeps its share of `maxPages`, and is leased again in the final pass. */
  isDeferred?: boolean | undefined;
  discovered?: DiscoveredRequests | undefined;
  /** Requests to enqueue at depth 0. */
  starts?: RequestInput[] | undefined;
  /** The final pass reads again each page that has one of these in its `predictions`. */
  refutedPredictions?: string[] | undefined;
  notes: string[];
}

/** A crawl's request queue. It holds each `uniqueKey` once. */
export interface Frontier {
  /**
   * Waits for a request that fits under `maxPages` and whose host has a free slot. Resolves to undefined when the crawl
   * is over. If the process dies, its requests are leased again with a `crashCount` of at least 1.
   */
  leaseRequest(signal: AbortSignal): Promise<LeasedRequest | undefined>;
  /** Enqueues requests one level below the leased request `parent` or, without one, at depth 0. */
  addRequests(discovered: DiscoveredRequests, parent?: LeasedRequest): Promise<void>;
  /** Claims the URL that `request` redirects to. Resolves to false if another request produces that page's row. */
  claimRedirect(request: LeasedRequest, url: string, signal: AbortSignal): Promise<boolean>;
  /** Durably increments `crashCount` ahead of an attempt. Completing or releasing the request resets it. */
  recordAttempt(request: LeasedRequest): Promise<void>;
  /** Atomically stores the page, the new requests and the completion mark. */
  completeRequest(request: LeasedRequest, outcome: RequestOutcome): Promise<void>;
}

export interface FrontierCounts {
  pages: number;
  queued: number;
  skipped: Partial<Record<SkipReason, number>>;
  skippedExamples: Partial<Record<SkipReason, string[]>>;
  /** Each note, with the number of requests that produced it. */
  notes: [text: string, count: number][];
}

/** Reads a crawl's committed pages, always in the same order. */
export interface RecordReader {
  /** Yields the pages committed so far, in batches. */
  readPages(): AsyncIterable<PageRecord[]>;
  /**
   * Like `readPages`, then yields each new page until the crawl is over, and throws the error that stops it. A page
   * that the final pass reads again is yielded again.
   */
  followPages(): AsyncIterable<PageRecord[]>;
  /** Cheap enough to call after every batch. */
  getQueuedCount(): Promise<number>;
  getPageCount(): Promise<number>;
  getCounts(): Promise<FrontierCounts>;
}

export interface SkipGroup {
  reason: SkipReason;
  count: number;
  examples: string[];
}

export function toSkipCounts(groups: SkipGroup[]): Pick<FrontierCounts, 'skipped' | 'skippedExamples'> {
  return {
    skipped: Object.fromEntries(groups.map(({ reason, count }) => [reason, count])),
    skippedExamples: Object.fromEntries(groups.map(({ reason, examples }) => [reason, examples])),
  };
}
