import { setTimeout as sleep } from 'node:timers/promises';
import { type ErrorCode, GleanerError } from '../../core/errors.ts';
import { RETRYABLE_PAGES } from '../failures.ts';
import { type FrontierCounts, MAX_EXAMPLES, type RecordReader, type SkipGroup, toSkipCounts } from '../frontier.ts';
import type { CrawlPlan } from '../plan.ts';
import type { RequestInput } from '../request.ts';
import type { PageRecord } from '../row.ts';
import type { Database, SqlExecutor } from './database.ts';
import { RequestSet } from './request-set.ts';
import { LEASE_SECONDS } from './schema.ts';
import { type CrawlTransaction, hasWork, type SharedCrawlState } from './transaction.ts';

const PAGE_BATCH_SIZE = 128;
/** A page can hold thousands of records, so a batch also ends at this stored (compressed) size. */
const PAGE_BATCH_BYTES = 256 * 1024;
const POLL_INTERVAL_MS = 100;
/** How long a crawl waits for a worker before it warns that there is none, or throws the last worker's error. */
const WORKER_TIMEOUT_MS = 3000;
const DAY_SECONDS = 86_400;
/** pg-boss never abandons or deletes a job. Timeouts and attempt limits are the request processor's. */
const QUEUE_OPTIONS = {
  heartbeatSeconds: LEASE_SECONDS,
  retryLimit: 2 ** 30,
  expireInSeconds: 14 * DAY_SECONDS,
  retentionSeconds: 3650 * DAY_SECONDS,
};

type StateSnapshot = Pick<CrawlTransaction, 'state' | 'now'>;

/** One crawl in the shared database: its plan, its counters and its pages. */
export class SharedCrawl implements RecordReader {
  readonly id: string;
  readonly #database: Database;

  constructor(database: Database, id: string) {
    this.id = id;
    this.#database = database;
  }

  static listActive(database: Database): Promise<{ id: string; run: number }[]> {
    return database.queryRows('SELECT id, active_run AS run FROM gleaner.crawls WHERE active_run IS NOT NULL');
  }

  async create(plan: CrawlPlan): Promise<void> {
    const counters = { run: 0, pages: 0, lastPageNumber: 0, open: 0, deferredCount: 0 };
    const state: SharedCrawlState = {
      ...counters,
      limits: plan.limits,
      refutedPredictions: [],
      notes: [],
      workers: {},
    };
    const insert = 'INSERT INTO gleaner.crawls VALUES ($1, $2, $3) ON CONFLICT DO NOTHING';
    await this.#database.queryRows(insert, this.id, plan, state);
    await this.#database.retryTransientErrors(() => this.#database.boss.createQueue(this.id, QUEUE_OPTIONS));
  }

  addStarts(plan: CrawlPlan, requests: RequestInput[]): Promise<void> {
    const discoveries = [{ discovered: { requests, skipped: [] } }];
    return this.update((transaction) => new RequestSet(plan).addRequests(transaction, discoveries));
  }

  /** Publishes the crawl, or its new plan, to the workers, and enqueues the failed pages of earlier runs. */
  start(plan: CrawlPlan): Promise<void> {
    return this.update(async (transaction) => {
      const { sql, state } = transaction;
      const requests = new RequestSet(plan);
      const hasNewMaxDepth = state.limits.maxDepth !== plan.limits.maxDepth;
      Object.assign(state, { run: state.run + 1, limits: plan.limits, fault: undefined });
      await sql.queryRows('UPDATE gleaner.crawls SET plan = $2 WHERE id = $1', this.id, plan);
      if (state.pages <= plan.limits.maxPages) await requests.requeuePages(transaction, RETRYABLE_PAGES);
      if (hasNewMaxDepth) await requests.applyMaxDepth(transaction);
    });
  }

  /** Stops the workers from processing the crawl, if this database has it, until the next `start`. */
  async halt(): Promise<void> {
    const activeCrawls = await SharedCrawl.listActive(this.#database);
    if (!activeCrawls.some(({ id }) => id === this.id)) return;
    await this.update(async ({ state }) => {
      state.limits.maxPages = state.pages;
    });
  }

  async getPlan(): Promise<CrawlPlan> {
    const select = 'SELECT plan FROM gleaner.crawls WHERE id = $1';
    return this.#requireRow(await this.#database.queryRows<{ plan: CrawlPlan }>(select, this.id)).plan;
  }

  reportFault(run: number, fault: SharedCrawlState['fault']): Promise<void> {
    return this.update(async ({ state }) => {
      if (state.run === run) state.fault = fault;
    });
  }

  /** Updates of one crawl are serialized by its row lock, which keeps `maxPages` exact and page numbers in order. */
  update<T>(callback: (transaction: CrawlTransaction) => Promise<T>): Promise<T> {
    return this.#database.runTransaction(async (sql) => {
      const { state, now } = await this.readState(sql);
      const result = await callback({ id: this.id, sql, boss: this.#database.boss, state, now });
      const update = 'UPDATE gleaner.crawls SET state = $2, active_run = $3 WHERE id = $1';
      await sql.queryRows(update, this.id, state, hasWork(state) ? state.run : null);
      return result;
    });
  }

  /** With `transaction`, it also acquires the crawl's row lock. */
  async readState(transaction?: SqlExecutor): Promise<StateSnapshot> {
    const select = `SELECT state, 1000 * date_part('epoch', now()) AS now
      FROM gleaner.crawls WHERE id = $1 ${transaction ? 'FOR UPDATE' : ''}`;
    return this.#requireRow(await (transaction ?? this.#database).queryRows<StateSnapshot>(select, this.id));
  }

  async isRunning(): Promise<boolean> {
    const { state } = await this.readState();
    return hasWork(state) && !state.fault;
  }

  async *readPages(): AsyncGenerator<PageRecord[]> {
    yield* this.#readPageRange(0, (await this.readState()).state.lastPageNumber);
  }

  async *followPages(): AsyncGenerator<PageRecord[]> {
    const { signal, warn } = this.#database.settings;
    let workerSeenAt = performance.now();
    let hasWarned = false;
    for (let cursor = 0; ; await sleep(POLL_INTERVAL_MS, undefined, { signal })) {
      const { state, now } = await this.readState();
      for await (const pages of this.#readPageRange(cursor, state.lastPageNumber)) {
        yield pages;
        signal.throwIfAborted();
      }
      cursor = state.lastPageNumber;
      if (!hasWork(state)) return;
      const hasWorker = Object.values(state.workers).some(
        ({ heartbeatAt }) => now - heartbeatAt <= LEASE_SECONDS * 1000,
      );
      if (hasWorker) workerSeenAt = performance.now();
      if (performance.now() - workerSeenAt < WORKER_TIMEOUT_MS) continue;
      if (state.fault) throw new GleanerError(state.fault.code as ErrorCode, state.fault.message);
      if (!hasWarned) warn?.('No worker is serving the crawl. Start one with gleaner worker and the same --queue.');
      hasWarned = true;
    }
  }

  async getQueuedCount(): Promise<number> {
    const { open, deferredCount } = (await this.readState()).state;
    return open + deferredCount;
  }

  async getPageCount(): Promise<number> {
    return (await this.readState()).state.pages;
  }

  async getCounts(): Promise<FrontierCounts> {
    const { pages, open, deferredCount, notes } = (await this.readState()).state;
    // A skipped link may still have a row, as a start URL or from a sitemap.
    const skips = `SELECT reason, url FROM gleaner.skips LEFT JOIN gleaner.urls USING (crawl, id)
      WHERE crawl = $1 AND (state IS NULL OR (state = 'done' AND page IS NULL))`;
    const groups = await this.#database.queryRows<SkipGroup>(
      `SELECT reason, count(*)::integer, ARRAY(
        SELECT url FROM (${skips}) AS examples WHERE examples.reason = skips.reason AND url IS NOT NULL LIMIT $2
      ) AS examples FROM (${skips}) AS skips GROUP BY reason`,
      this.id,
      MAX_EXAMPLES,
    );
    const deepRows = await this.#database.queryRows<{ job: { url: string }; count: number }>(
      "SELECT job, (count(*) OVER ())::integer FROM gleaner.urls WHERE crawl = $1 AND state = 'deep' LIMIT $2",
      this.id,
      MAX_EXAMPLES,
    );
    if (deepRows.length > 0)
      groups.push({ reason: 'max_depth', count: deepRows[0]!.count, examples: deepRows.map(({ job }) => job.url) });
    return { pages, queued: open + deferredCount, ...toSkipCounts(groups), notes };
  }

  async remove(): Promise<void> {
    await this.#database.queryRows('DELETE FROM gleaner.crawls WHERE id = $1', this.id);
    await this.#database.retryTransientErrors(() => this.#database.boss.deleteQueue(this.id));
    for (const table of ['urls', 'pages', 'skips', 'backlogs', 'responses'])
      await this.#database.queryRows(`DELETE FROM gleaner.${table} WHERE crawl = $1`, this.id);
  }

  async *#readPageRange(afterNumber: number, lastNumber: number): AsyncGenerator<PageRecord[]> {
    const select = `SELECT number::integer, record FROM (
      SELECT number, record, sum(pg_column_size(record)) OVER (ORDER BY number) - pg_column_size(record) AS start
      FROM gleaner.pages WHERE crawl = $1 AND number > $2 AND number <= $3
    ) AS batch WHERE start < ${PAGE_BATCH_BYTES} ORDER BY number`;
    for (let cursor = afterNumber; cursor < lastNumber;) {
      const batchEnd = Math.min(cursor + PAGE_BATCH_SIZE, lastNumber);
      const rows = await this.#database.queryRows<{ number: number; record: PageRecord }>(
        select,
        this.id,
        cursor,
        batchEnd,
      );
      cursor = rows.at(-1)?.number ?? batchEnd;
      yield rows.map(({ record }) => record);
    }
  }

  #requireRow<Row>([row]: Row[]): Row {
    if (row) return row;
    throw new GleanerError('CRAWL_NOT_FOUND', `Crawl ${this.id} is not in this queue's database. Check the queue URL.`);
  }
}
