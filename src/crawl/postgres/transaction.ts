import type { PgBoss } from 'pg-boss';
import type { FrontierCounts } from '../frontier.ts';
import type { CrawlLimits } from '../plan.ts';
import type { SqlExecutor } from './database.ts';

export interface SharedCrawlState {
  /** Incremented at each start or resume, so that workers reload the plan. */
  run: number;
  limits: CrawlLimits;
  /** Number of stored pages. */
  pages: number;
  /** Page numbers have gaps where pages were deleted for a retry. */
  lastPageNumber: number;
  /** Number of requests that are queued or leased. */
  open: number;
  deferredCount: number;
  refutedPredictions: string[];
  notes: FrontierCounts['notes'];
  /** By worker id: the time of its last heartbeat, and the ids of the requests that it has leased. */
  workers: Record<string, { heartbeatAt: number; requestIds: string[] }>;
  /** Why a worker could not process the crawl. */
  fault?: { code: string; message: string } | undefined;
}

/** A transaction that holds the crawl's row lock. Changes to `state` are committed with it. */
export interface CrawlTransaction {
  /** The crawl's id, which is also the name of its pg-boss queue. */
  id: string;
  sql: SqlExecutor;
  boss: PgBoss;
  state: SharedCrawlState;
  /** By the database's clock, in milliseconds. */
  now: number;
}

export function hasWork({ run, open, deferredCount, pages, limits }: SharedCrawlState): boolean {
  return run > 0 && open + deferredCount > 0 && pages < limits.maxPages;
}

export function getLeasedRequestIds({ workers }: SharedCrawlState): string[] {
  return Object.values(workers).flatMap(({ requestIds }) => requestIds);
}
