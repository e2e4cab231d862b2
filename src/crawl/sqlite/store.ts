import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite';
import { openDatabase } from '../../store/database.ts';
import type { PageFilter } from '../failures.ts';
import {
  type FrontierCounts,
  HIGHEST_PRIORITY,
  MAX_EXAMPLES,
  MAX_NOTES,
  type SkipReason,
  toSkipCounts,
} from '../frontier.ts';
import type { PageRecord } from '../row.ts';

/** Each entry is one version of the schema. A released entry never changes. */
const MIGRATIONS = [
  `CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    host TEXT NOT NULL,
    depth INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    state TEXT NOT NULL,
    parent INTEGER,
    trail TEXT,
    page INTEGER
  );
  CREATE INDEX queue ON urls (host, rank, id) WHERE state = 'queued';
  CREATE INDEX aliases ON urls (parent) WHERE state = 'alias';
  CREATE TABLE pages (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
  CREATE TABLE skips (key TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE notes (text TEXT PRIMARY KEY, count INTEGER NOT NULL)`,

  `ALTER TABLE urls ADD COLUMN options TEXT;
  ALTER TABLE urls ADD COLUMN failure_count INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE urls ADD COLUMN crash_count INTEGER NOT NULL DEFAULT 0;
  UPDATE urls SET options = '{"label":"gleaner:sitemaps"}' WHERE kind = 'sitemaps';
  ALTER TABLE urls DROP COLUMN kind;
  CREATE INDEX deferred ON urls (host) WHERE state = 'deferred';
  ALTER TABLE skips ADD COLUMN url TEXT;
  CREATE TABLE refuted_predictions (key TEXT PRIMARY KEY) WITHOUT ROWID`,
];

/** Skips are counted by key. Their URLs serve only as examples, so a run stores this many for each reason. */
const MAX_SKIPPED_URLS = 1000;
const PAGE_BATCH_SIZE = 64;
/** A page can hold thousands of records, so a batch also ends at this size. */
const PAGE_BATCH_BYTES = 256 * 1024;

/**
 * - `deep`: beyond `maxDepth`, until a shorter path is found.
 * - `taken`: leased.
 * - `deferred`: waiting for the final pass.
 * - `alias`: a redirect target that the request `parent` has claimed.
 * - `yielded`: redirects to another request's page.
 */
type RequestState = 'queued' | 'deep' | 'taken' | 'deferred' | 'done' | 'alias' | 'yielded';

export interface SqliteRequestRow {
  id: number;
  key: string;
  url: string;
  host: string;
  depth: number;
  /** From `computePriority`. */
  rank: number;
  state: RequestState;
  parent: number | null;
  trail: string | null;
  page: number | null;
  /** JSON of the request's properties other than `url`, if it has any. */
  options: string | null;
  failure_count: number;
  crash_count: number;
}

export type NewRequestRow = Omit<SqliteRequestRow, 'id' | 'page' | 'failure_count' | 'crash_count'>;

/** The SQL statements of one crawl's database. Writes join one open transaction, which lasts until `commit`. */
export class SqliteCrawlStore implements Disposable {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #skipCounts: Partial<Record<SkipReason, number>> = {};

  constructor(path: string) {
    this.#database = openDatabase(path, MIGRATIONS);
  }

  /** Enqueues what an earlier run left unfinished, and applies this run's `maxDepth`. */
  restart(maxDepth: number): void {
    this.#write("UPDATE urls SET crash_count = max(crash_count, 1) WHERE state = 'taken'");
    const state = "iif(depth > ?1, 'deep', 'queued')";
    this.#write(
      `UPDATE urls SET state = ${state}, failure_count = 0
      WHERE state IN ('taken', 'deferred', 'queued', 'deep') AND state != ${state}`,
      maxDepth,
    );
  }

  countQueuedByHost(): { host: string; count: number }[] {
    return this.#query(
      "SELECT host, count(*) AS count FROM urls WHERE state = 'queued' GROUP BY host ORDER BY min(id)",
    );
  }

  hasRequests(): boolean {
    return this.#query('SELECT 1 FROM urls LIMIT 1').length > 0;
  }

  /** Returns false if `key` exists. */
  insertRequest({ key, url, host, depth, rank, state, parent, trail, options }: NewRequestRow): boolean {
    const sql = `INSERT OR IGNORE INTO urls (key, url, host, depth, rank, state, parent, trail, options)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
    return this.#write(sql, key, url, host, depth, rank, state, parent, trail, options) > 0;
  }

  findRequest(key: string): SqliteRequestRow | undefined {
    return this.#query<SqliteRequestRow>('SELECT * FROM urls WHERE key = ?', key)[0];
  }

  getRequest(id: number): SqliteRequestRow {
    return this.#query<SqliteRequestRow>('SELECT * FROM urls WHERE id = ?', id)[0]!;
  }

  getDepth(id: number): number {
    return this.#query<{ depth: number }>('SELECT depth FROM urls WHERE id = ?', id)[0]!.depth;
  }

  findNextRequest(host: string): (SqliteRequestRow & { found_on: string | null }) | undefined {
    const sql = `SELECT *, (SELECT url FROM urls WHERE id = next.parent AND page IS NOT NULL) AS found_on
      FROM urls AS next WHERE state = 'queued' AND host = ? ORDER BY rank, id LIMIT 1`;
    return this.#query<SqliteRequestRow & { found_on: string | null }>(sql, host)[0];
  }

  setState(id: number, state: RequestState): void {
    this.#write('UPDATE urls SET state = ? WHERE id = ?', state, id);
  }

  /** Ends the lease of a request whose process survived. */
  endLease(id: number, state: RequestState, page: number | null = null): void {
    const sql = `UPDATE urls SET state = ?1, page = ?2, crash_count = 0, failure_count = failure_count + (?1 = 'deferred')
      WHERE id = ?3`;
    this.#write(sql, state, page, id);
  }

  incrementCrashCount(id: number): void {
    this.#write('UPDATE urls SET crash_count = crash_count + 1 WHERE id = ?', id);
  }

  setDepth(id: number, depth: number, rank: number): void {
    this.#write('UPDATE urls SET depth = ?, rank = ? WHERE id = ?', depth, rank, id);
  }

  deleteAliases(id: number, exceptKey: string): void {
    this.#write("DELETE FROM urls WHERE state = 'alias' AND parent = ? AND key != ?", id, exceptKey);
  }

  requeueDeferred(): void {
    this.#write("UPDATE urls SET state = 'queued', rank = ? WHERE state = 'deferred'", HIGHEST_PRIORITY);
  }

  /** Deletes the pages that match `filter` and enqueues their requests again. Returns their number. */
  requeuePages(filter: PageFilter): number {
    const pageIds: number[] = [];
    const candidates = this.#prepare('SELECT id, record FROM pages WHERE instr(record, ?)').iterate(filter.substring);
    for (const { id, record } of candidates)
      if (filter.matches(JSON.parse(record as string) as PageRecord)) pageIds.push(id as number);
    if (pageIds.length === 0) return 0;
    const ids = JSON.stringify(pageIds);
    this.#write(
      `UPDATE urls SET state = 'queued', rank = ?, page = NULL, failure_count = 0,
        options = json_patch(coalesce(options, '{}'), ?) WHERE page IN (SELECT value FROM json_each(?))`,
      HIGHEST_PRIORITY,
      JSON.stringify({ skipPredictions: filter.skipPredictions }),
      ids,
    );
    return this.#write('DELETE FROM pages WHERE id IN (SELECT value FROM json_each(?))', ids);
  }

  addRefutedPrediction(key: string): void {
    this.#write('INSERT OR IGNORE INTO refuted_predictions VALUES (?)', key);
  }

  takeRefutedPredictions(): string[] {
    const keys = this.#query<{ key: string }>('SELECT key FROM refuted_predictions').map(({ key }) => key);
    if (keys.length > 0) this.#write('DELETE FROM refuted_predictions');
    return keys;
  }

  insertPage(id: number, page: PageRecord): void {
    this.#write('INSERT INTO pages VALUES (?, ?)', id, JSON.stringify(page));
  }

  getPage(id: number): PageRecord {
    return this.readPageBatch(id - 1, id).pages[0]!;
  }

  /** Reads the first pages whose id is in (`afterId`, `lastId`]. The next batch starts after `cursor`. */
  readPageBatch(afterId: number, lastId: number): { pages: PageRecord[]; cursor: number } {
    let cursor = Math.min(afterId + PAGE_BATCH_SIZE, lastId);
    const selectSizes = 'SELECT id, octet_length(record) AS size FROM pages WHERE id > ? AND id <= ?';
    let byteCount = 0;
    cursor =
      this.#query<{ id: number; size: number }>(selectSizes, afterId, cursor).find(
        ({ size }) => (byteCount += size) >= PAGE_BATCH_BYTES,
      )?.id ?? cursor;
    const rows = this.#query<{ record: string }>('SELECT record FROM pages WHERE id > ? AND id <= ?', afterId, cursor);
    return { pages: rows.map(({ record }) => JSON.parse(record) as PageRecord), cursor };
  }

  async *readPages(lastId = this.getLastPageId()): AsyncGenerator<PageRecord[]> {
    for (let afterId = 0; afterId < lastId;) {
      const { pages, cursor } = this.readPageBatch(afterId, lastId);
      yield pages;
      afterId = cursor;
    }
  }

  getLastPageId(): number {
    return this.#query<{ id: number }>('SELECT coalesce(max(id), 0) AS id FROM pages')[0]!.id;
  }

  getPageCount(): number {
    return this.#query<{ count: number }>('SELECT count(*) AS count FROM pages')[0]!.count;
  }

  addSkip(key: string, url: string, reason: SkipReason): void {
    const count = (this.#skipCounts[reason] = (this.#skipCounts[reason] ?? 0) + 1);
    this.#write('INSERT OR IGNORE INTO skips VALUES (?, ?, ?)', key, reason, count <= MAX_SKIPPED_URLS ? url : null);
  }

  addNote(text: string): void {
    if (this.#write('UPDATE notes SET count = count + 1 WHERE text = ?', text) > 0) return;
    this.#write('INSERT INTO notes SELECT ?, 1 WHERE (SELECT count(*) FROM notes) < ?', text, MAX_NOTES);
  }

  async getCounts(): Promise<FrontierCounts> {
    // A skipped link may still have a row, as a start URL or from a sitemap.
    const skips = `SELECT reason, skips.url FROM skips LEFT JOIN urls USING (key)
      WHERE urls.id IS NULL OR (state IN ('done', 'yielded') AND page IS NULL)
      UNION ALL SELECT 'max_depth', url FROM urls WHERE state = 'deep'`;
    const selectExamples = `SELECT url FROM (${skips}) WHERE reason = ? AND url IS NOT NULL LIMIT ${MAX_EXAMPLES}`;
    const groups = this.#query<{ reason: SkipReason; count: number }>(
      `SELECT reason, count(*) AS count FROM (${skips}) GROUP BY reason`,
    ).map(({ reason, count }) => {
      const examples = this.#query<{ url: string }>(selectExamples, reason).map(({ url }) => url);
      return { reason, count, examples };
    });
    const [queued] = this.#query<{ count: number }>(
      "SELECT count(*) AS count FROM urls WHERE state IN ('queued', 'taken', 'deferred')",
    );
    const notes = this.#query<{ text: string; count: number }>('SELECT text, count FROM notes ORDER BY rowid');
    return {
      pages: this.getPageCount(),
      queued: queued!.count,
      ...toSkipCounts(groups),
      notes: notes.map(({ text, count }) => [text, count]),
    };
  }

  commit(): void {
    if (this.#database.isTransaction) this.#database.exec('COMMIT');
  }

  rollBack(): void {
    if (this.#database.isTransaction) this.#database.exec('ROLLBACK');
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  /** Returns the number of rows changed. */
  #write(sql: string, ...values: SQLInputValue[]): number {
    if (!this.#database.isTransaction) this.#database.exec('BEGIN IMMEDIATE');
    return Number(this.#prepare(sql).run(...values).changes);
  }

  #query<T>(sql: string, ...values: SQLInputValue[]): T[] {
    return this.#prepare(sql).all(...values) as T[];
  }

  #prepare(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#database.prepare(sql));
  }
}
