import { hash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { GleanerError } from '../core/errors.ts';
import { openDatabase, runTransaction } from '../store/database.ts';
import { tryAcquireLock } from './lock.ts';
import type { CrawlPlan } from './plan.ts';
import { SqliteResponseStore } from './sqlite/response-store.ts';
import type { TableProfile } from './statistics.ts';

export type CrawlStatus = 'queued' | 'running' | 'paused' | 'done' | 'error';

export interface CrawlRecord {
  id: string;
  status: CrawlStatus;
  plan: CrawlPlan;
  /** Absolute paths. */
  out: string | null;
  report: string | null;
  changes?: string | null | undefined;
  started: string;
  updated: string;
  error: string | null;
  errorCode?: string | undefined;
  /** Whether the file `out` was written by this crawl, and not by an earlier one. */
  isTablePublished?: boolean | undefined;
  /** Whether the crawl ended at `maxPages` with requests still queued. Release 0.1 did not store it. */
  hasQueuedRequests?: boolean | undefined;
  /** What a later run with the same `out` is compared with. Release 0.1 did not store it. */
  profile?: TableProfile | undefined;
  /** Whether the start URLs came from the command line, where private hosts are allowed. */
  isFromCommand: boolean;
}

const MIGRATIONS = [
  `CREATE TABLE crawls (
    id TEXT PRIMARY KEY,
    status TEXT NOT NULL,
    out TEXT,
    started TEXT NOT NULL,
    record TEXT NOT NULL
  )`,
];
const RESPONSES_FILE = 'responses.db';
const FILE_SUFFIXES = '.db .db-wal .db-shm .lock .baseline .baseline.partial .snapshot .snapshot.partial'.split(' ');
const MAX_FINISHED_CRAWLS = 100;
/** Longer than another process holds the lock to read a crawl's status. */
const LOCK_TIMEOUT_MS = 150;

/** Whether the crawl reached its end, successfully or not. A new crawl may then take its `out` without `overwrite`. */
export function hasEnded({ status, errorCode }: CrawlRecord): boolean {
  return status === 'done' || errorCode === 'CRAWL_FAILED' || errorCode === 'QUALITY_CHECK_FAILED';
}

/** The plans and statuses of the crawls under one home directory. Each crawl's frontier is a separate database. */
export class CrawlRegistry implements Disposable {
  readonly #directory: string;
  readonly #database: DatabaseSync;

  constructor(home: string) {
    this.#directory = join(home, 'crawls');
    this.#database = openDatabase(join(this.#directory, 'index.db'), MIGRATIONS);
  }

  getFrontierPath(id: string): string {
    return join(this.#directory, `${id}.db`);
  }

  /** `baseline` holds the rows of the crawl that `id` is compared with, and `snapshot` its own. */
  getSnapshotPath(id: string, name: 'baseline' | 'snapshot'): string {
    return join(this.#directory, `${id}.${name}`);
  }

  openResponseStore(id: string): SqliteResponseStore {
    return new SqliteResponseStore(join(this.#directory, RESPONSES_FILE), id);
  }

  /** Prevents every other call and process from running the crawl `id`. */
  lockCrawl(id: string): Disposable {
    return this.#acquireLock(id, `Crawl ${id} is running already.`);
  }

  lockOutput(out: string): Disposable {
    return this.#acquireLock(`out-${hash('sha256', out).slice(0, 24)}`, `Another crawl is writing ${out} now.`);
  }

  get(id: string): CrawlRecord {
    const [record] = this.#selectRecords('id = ?', id);
    if (record) return record;
    throw new GleanerError(
      'CRAWL_NOT_FOUND',
      `No crawl has the id ${JSON.stringify(id)}. The action "list" shows them.`,
    );
  }

  /** Newest first. */
  findByOutputPath(out: string): CrawlRecord[] {
    return this.#selectRecords('out = ?', out);
  }

  listCrawls(): CrawlRecord[] {
    return this.#selectRecords('true');
  }

  save(record: CrawlRecord): void {
    record.updated = new Date().toISOString();
    const { id, status, out, started } = record;
    const upsert = this.#database.prepare('REPLACE INTO crawls VALUES (?, ?, ?, ?, ?)');
    runTransaction(this.#database, () => upsert.run(id, status, out, started, JSON.stringify(record)));
  }

  remove(id: string): void {
    runTransaction(this.#database, () => this.#database.prepare('DELETE FROM crawls WHERE id = ?').run(id));
    for (const suffix of FILE_SUFFIXES) rmSync(join(this.#directory, id + suffix), { force: true });
    using responses = existsSync(join(this.#directory, RESPONSES_FILE)) ? this.openResponseStore(id) : undefined;
    responses?.deleteResponses();
  }

  /** Returns the newest other crawl that has successfully written this crawl's `out`. */
  findLastGoodCrawl(record: CrawlRecord): CrawlRecord | undefined {
    return this.#listOthersWithOutput(record).find(({ status }) => status === 'done');
  }

  /** Removes the crawls whose table this one has replaced, and the oldest finished ones. Returns their ids. */
  removeOutdatedBy(record: CrawlRecord): string[] {
    const finished = this.#selectRecords("status = 'done'").filter((other) => other.hasQueuedRequests === false);
    return this.#removeUnlocked([...this.#listOthersWithOutput(record), ...finished.slice(MAX_FINISHED_CRAWLS)]);
  }

  /** Removes the other crawls that failed to write this crawl's `out`, so that failures do not accumulate. */
  removeEarlierFailures(record: CrawlRecord): string[] {
    const isFailure = (other: CrawlRecord): boolean =>
      other.status === 'error' && hasEnded(other) && !other.isTablePublished;
    return this.#removeUnlocked(this.#listOthersWithOutput(record).filter(isFailure));
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #listOthersWithOutput({ id, out }: CrawlRecord): CrawlRecord[] {
    return out === null ? [] : this.findByOutputPath(out).filter((other) => other.id !== id);
  }

  #removeUnlocked(records: CrawlRecord[]): string[] {
    const ids = records.map(({ id }) => id).filter((id) => !this.#isLocked(id));
    for (const id of ids) this.remove(id);
    return ids;
  }

  #selectRecords(condition: string, ...values: string[]): CrawlRecord[] {
    const rows = this.#database
      .prepare(`SELECT record FROM crawls WHERE ${condition} ORDER BY started DESC`)
      .all(...values);
    return rows.map((row) => {
      const record = JSON.parse(row.record as string) as CrawlRecord;
      // A killed process cannot update its status.
      if (record.status === 'running' && !this.#isLocked(record.id)) record.status = 'paused';
      return record;
    });
  }

  #isLocked(id: string): boolean {
    using lock = tryAcquireLock(join(this.#directory, `${id}.lock`));
    return lock === undefined;
  }

  #acquireLock(name: string, conflictMessage: string): Disposable {
    const lock = tryAcquireLock(join(this.#directory, `${name}.lock`), LOCK_TIMEOUT_MS);
    if (lock) return lock;
    throw new GleanerError('INPUT_INVALID', `${conflictMessage} Wait for it to end, or stop it.`);
  }
}
