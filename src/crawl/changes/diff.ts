/* oxlint-disable no-unused-expressions -- The tagged templates execute SQL statements. */
import { hash } from 'node:crypto';
import type { DatabaseSync } from 'node:sqlite';
import type { Cells } from '../row.ts';
import type { Change } from '../summary.ts';
import type { PageState } from './snapshot.ts';

export interface DiffSettings {
  /** Undefined identifies a row by its `url` or, without that column, by its page. */
  keyColumns: readonly string[] | undefined;
  comparedColumns: readonly string[];
  /** Whether a limit or an unreadable sitemap may have kept the run from pages that exist. */
  isLimited: boolean;
}

interface SnapshotRow {
  id: number;
  value: string;
  page_url: string;
  state: 'ok' | 'failed' | 'incomplete';
}

const TEMP_TABLES = `
  CREATE TEMP TABLE unmatched (id INTEGER PRIMARY KEY, key TEXT NOT NULL, digest TEXT NOT NULL);
  CREATE INDEX unmatched_by_digest ON unmatched (key, digest);
  CREATE INDEX unmatched_by_key ON unmatched (key);
  CREATE TEMP TABLE differing (id INTEGER PRIMARY KEY, key TEXT NOT NULL);
  CREATE TEMP TABLE keys (key TEXT PRIMARY KEY, is_failed INTEGER NOT NULL) WITHOUT ROWID`;

/**
 * Compares the snapshot `main` with the attached snapshot `baseline`, on disk. A baseline row that this run could
 * neither confirm nor refute is copied to `main`, so that a later run reports it correctly.
 */
export class SnapshotDiff {
  unchangedCount = 0;
  unverifiedCount = 0;
  duplicateKeyCount = 0;
  readonly #database: DatabaseSync;
  readonly #sql: ReturnType<DatabaseSync['createTagStore']>;
  readonly #settings: DiffSettings;
  readonly #isKeyedByPage: boolean;

  constructor(database: DatabaseSync, settings: DiffSettings) {
    this.#database = database;
    this.#sql = database.createTagStore();
    this.#settings = settings;
    this.#isKeyedByPage = settings.keyColumns?.includes('url') ?? true;
  }

  *findChanges(): Generator<Change> {
    const sql = this.#sql;
    this.#database.exec(`${TEMP_TABLES}; BEGIN`);
    for (const row of this.#iterate("SELECT rowid AS id, * FROM baseline.rows WHERE state = 'ok'")) {
      const { key, digest } = this.#describeRow(row);
      sql.run`INSERT INTO unmatched VALUES (${row.id}, ${key}, ${digest})`;
    }
    const hasHiddenRows = this.#matchEqualRows();
    for (const row of this.#iterate(
      'SELECT id, key, rows.* FROM differing JOIN main.rows ON rows.rowid = id ORDER BY id',
    )) {
      const match = sql.get`DELETE FROM unmatched
        WHERE id = (SELECT min(id) FROM unmatched WHERE key = ${row.key}) RETURNING id`;
      const earlier = match && sql.get`SELECT value FROM baseline.rows WHERE rowid = ${match.id as number}`;
      yield createChange(row.key, earlier?.value as string | undefined, row.value);
    }
    for (const row of this.#iterate(
      'SELECT id, key, rows.* FROM unmatched JOIN baseline.rows ON rows.rowid = id ORDER BY id',
    )) {
      if (this.#isRemoved(row, hasHiddenRows)) yield createChange(row.key, row.value, undefined);
      else this.#carryForward(row);
    }
    this.#database.exec('COMMIT');
  }

  /** Returns whether a failed page may hold rows whose keys are unknown. */
  #matchEqualRows(): boolean {
    const sql = this.#sql;
    for (const row of this.#iterate('SELECT rowid AS id, * FROM main.rows')) {
      const { key, digest } = this.#describeRow(row);
      if (row.state !== 'ok') {
        sql.run`REPLACE INTO keys VALUES (${key}, 1)`;
        continue;
      }
      if (sql.run`INSERT OR IGNORE INTO keys VALUES (${key}, 0)`.changes === 0) this.duplicateKeyCount++;
      const { changes } = sql.run`DELETE FROM unmatched
        WHERE id = (SELECT min(id) FROM unmatched INDEXED BY unmatched_by_digest WHERE key = ${key} AND digest = ${digest})`;
      if (changes > 0) this.unchangedCount++;
      else sql.run`INSERT INTO differing VALUES (${row.id}, ${key})`;
    }
    const failedListing = sql.get`SELECT 1 FROM main.pages
      WHERE state = 'failed' AND url NOT IN (SELECT page_url FROM main.rows WHERE state = 'incomplete') LIMIT 1`;
    return failedListing !== undefined;
  }

  #isRemoved({ key, page_url: pageUrl }: SnapshotRow & { key: string }, hasHiddenRows: boolean): boolean {
    if (this.#sql.get`SELECT 1 FROM keys WHERE key = ${key} AND is_failed`) return false;
    const state = this.#getPageState(pageUrl);
    if (state === 'failed') return false;
    // A row with another key may have moved to any page that was not read.
    if (!this.#isKeyedByPage && state !== 'gone') return !this.#settings.isLimited && !hasHiddenRows;
    if (state !== 'unreached') return true;
    return (
      !this.#settings.isLimited && !this.#listAncestors(pageUrl).some((url) => this.#getPageState(url) === 'failed')
    );
  }

  #carryForward({ value, page_url: pageUrl }: SnapshotRow): void {
    this.unverifiedCount++;
    this.#sql.run`INSERT INTO main.rows VALUES (${value}, ${pageUrl}, 'ok')`;
    for (const url of [pageUrl, ...this.#listAncestors(pageUrl)])
      this.#sql
        .run`INSERT OR IGNORE INTO main.pages SELECT url, found_on, 'unreached' FROM baseline.pages WHERE url = ${url}`;
  }

  #getPageState(url: string): PageState {
    return (
      (this.#sql.get`SELECT state FROM main.pages WHERE url = ${url}`?.state as PageState | undefined) ?? 'unreached'
    );
  }

  /** Lists the baseline's referrers of `url`, nearest first, up to the first that this run has requested. */
  #listAncestors(url: string): string[] {
    const ancestors = new Set<string>();
    for (let current: string | null = url; current !== null && this.#getPageState(current) === 'unreached';) {
      current =
        (this.#sql.get`SELECT found_on FROM baseline.pages WHERE url = ${current}`?.found_on as string | null) ?? null;
      if (current === null || ancestors.has(current)) break;
      ancestors.add(current);
    }
    return [...ancestors];
  }

  #describeRow({ value, page_url: pageUrl }: SnapshotRow): { key: string; digest: string } {
    const { keyColumns, comparedColumns } = this.#settings;
    const cells = JSON.parse(value) as Cells;
    const entries = keyColumns?.map((column) => [column, cells[column] ?? null] as const) ?? [
      ['url', cells.url ?? pageUrl],
    ];
    return {
      key: JSON.stringify(entries.length === 1 ? entries[0]![1] : Object.fromEntries(entries)),
      digest: hash('sha1', JSON.stringify(comparedColumns.map((column) => cells[column] ?? null)), 'base64'),
    };
  }

  #iterate(query: string): Iterable<SnapshotRow & { key: string }> {
    return this.#database.prepare(query).iterate() as Iterable<never>;
  }
}

function createChange(key: string, before: string | undefined, after: string | undefined): Change {
  return {
    change: before === undefined ? 'added' : after === undefined ? 'removed' : 'changed',
    key: JSON.parse(key),
    before: JSON.parse(before ?? 'null') as Cells | null,
    after: JSON.parse(after ?? 'null') as Cells | null,
  };
}
