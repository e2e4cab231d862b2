import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { deleteSecurely, openDatabase, evictOldestRows, runTransaction } from './database.ts';

/** At least one of `value` and `text` is needed. */
export interface StoredResult {
  /** What `getResult` returns as `data`; plain JSON. Default: `{ text }`. */
  value?: unknown;
  /** What `getResult` pages and searches through. Default: `value` as indented JSON. */
  text?: string | undefined;
  /** The document behind the result, so that selectors can run on it again. A `Page` fits. */
  page?: { body: Uint8Array | string; url?: string | undefined; contentType?: string | undefined } | undefined;
}

export interface RetentionOptions {
  /** The session that made the result. A call under any other session cannot read it. */
  sessionId?: string | undefined;
  /** The call clears the session, so its own result is stored without one. */
  clearSession?: boolean | undefined;
  /** Default: until it is evicted by newer results. */
  ttlSeconds?: number | undefined;
}

/** Whether the caller may read a result that was stored under `sessionId`. */
export type SessionFilter = (sessionId: string) => boolean;

interface ResultRow {
  session: string | null;
  value: string | null;
  text: string | null;
  url: string | null;
  content_type: string | null;
  body: Uint8Array | string | null;
}

const FILE = 'results.db';
const MIGRATIONS = [
  `CREATE TABLE results (
     kind TEXT NOT NULL, id TEXT NOT NULL, session TEXT, expires REAL,
     url TEXT, content_type TEXT, value TEXT, text TEXT, body ANY,
     UNIQUE (kind, id)
   ) STRICT;
   CREATE INDEX results_by_expiry ON results (expires) WHERE expires IS NOT NULL`,
];

/** Results and job records by id. The oldest are evicted above `maxBytes`. */
export class ResultStore implements Disposable {
  readonly #database: DatabaseSync;
  readonly #maxBytes: number;

  constructor(home: string, maxBytes: number = LIMITS.resultBytes) {
    this.#database = openDatabase(join(home, FILE), MIGRATIONS);
    this.#maxBytes = maxBytes;
  }

  static deleteSession(home: string, sessionId: string): void {
    if (!existsSync(join(home, FILE))) return;
    using store = new ResultStore(home);
    deleteSecurely(store.#database, 'DELETE FROM results WHERE session = ?', sessionId);
  }

  /** Returns the `responseId`, which cannot be guessed and is listed nowhere. */
  save(result: StoredResult, retention: RetentionOptions = {}): string {
    const responseId = randomUUID();
    this.#put('response', responseId, result, retention);
    return responseId;
  }

  /** Adds or replaces a job's record. */
  saveJob(jobId: string, record: unknown, retention: RetentionOptions = {}): void {
    this.#put('job', jobId, { value: record }, retention);
  }

  hasSession(sessionId: string): boolean {
    return this.#database.prepare('SELECT 1 FROM results WHERE session = ?').get(sessionId) !== undefined;
  }

  get(responseId: string, canRead?: SessionFilter): StoredResult {
    const result = this.#find('response', responseId, canRead);
    if (result) return result;
    const message = `No stored result has the id ${responseId}: it is mistyped, has expired or belongs to another session. Fetch the page again.`;
    throw new GleanerError('STORED_RESULT_NOT_FOUND', message);
  }

  getJob(jobId: string, canRead?: SessionFilter): StoredResult {
    const result = this.#find('job', jobId, canRead);
    if (result) return result;
    throw new GleanerError(
      'JOB_MANIFEST_NOT_FOUND',
      `No job has the id ${jobId}. Use the jobId that a batch returned.`,
    );
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #find(kind: string, id: string, canRead: SessionFilter = () => true): StoredResult | undefined {
    const row = this.#database
      .prepare(
        `SELECT session, value, text, url, content_type, body FROM results
         WHERE kind = :kind AND id = :id AND (expires IS NULL OR expires > :now)`,
      )
      .get({ kind, id, now: Date.now() }) as ResultRow | undefined;
    if (!row || (row.session !== null && !canRead(row.session))) return undefined;
    const { value, text, body, url, content_type: contentType } = row;
    return {
      value: value === null ? undefined : JSON.parse(value),
      text: text ?? undefined,
      page: body === null ? undefined : { body, url: url ?? undefined, contentType: contentType ?? undefined },
    };
  }

  #put(kind: string, id: string, { value, text, page }: StoredResult, retention: RetentionOptions): void {
    const { sessionId, clearSession, ttlSeconds } = retention;
    const contents = [JSON.stringify(value) as string | undefined, text, page?.body];
    const bytes = contents.reduce((sum, content) => sum + Buffer.byteLength(content ?? ''), 0);
    if (bytes > this.#maxBytes) {
      const message = `The result takes ${bytes} bytes, and the store holds ${this.#maxBytes}. Ask for less in one call.`;
      throw new GleanerError('LIMIT_EXCEEDED', message);
    }
    const expires = ttlSeconds === undefined ? undefined : Date.now() + ttlSeconds * 1000;
    const row = [kind, id, clearSession ? undefined : sessionId, expires, page?.url, page?.contentType, ...contents];
    runTransaction(this.#database, () => {
      this.#database.prepare('DELETE FROM results WHERE expires <= ?').run(Date.now());
      evictOldestRows(this.#database, 'results', this.#maxBytes - bytes);
      const insert = this.#database.prepare('INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)');
      insert.run(...row.map((column) => column ?? null));
    });
  }
}

/** Returns the text of a result for paging, searching and use as a source. */
export function getResultText({ text, value }: StoredResult): string {
  return text ?? JSON.stringify(value, undefined, 1);
}
