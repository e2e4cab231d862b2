import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { toGleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { deleteSecurely, openDatabase, evictOldestRows, runTransaction } from './database.ts';

const MIGRATIONS = [
  `CREATE TABLE responses (key TEXT NOT NULL UNIQUE, session TEXT, policy TEXT NOT NULL, body BLOB NOT NULL) STRICT;
   CREATE INDEX responses_by_session ON responses (session)`,
];
const MAX_ENTRY_BYTES = LIMITS.cacheBytes / 16;

export interface CachedResponse {
  policy: string;
  body: Uint8Array;
}

/** The on-disk HTTP cache. The oldest entries are evicted when it is full. */
export class ResponseCache implements Disposable {
  readonly #path: string;
  #database: DatabaseSync | undefined;

  constructor(home: string) {
    this.#path = join(home, 'cache.db');
  }

  get(key: string): CachedResponse | undefined {
    const query = 'SELECT policy, body FROM responses WHERE key = ?';
    return ignoreStoreErrors(() => this.#openIfExists()?.prepare(query).get(key) as CachedResponse | undefined);
  }

  put(key: string, session: string | undefined, { policy, body }: CachedResponse): void {
    if (body.length > MAX_ENTRY_BYTES) return this.delete(key);
    ignoreStoreErrors(() => {
      const database = this.#open();
      runTransaction(database, () => {
        database.prepare('REPLACE INTO responses VALUES (?, ?, ?, ?)').run(key, session ?? null, policy, body);
        evictOldestRows(database, 'responses', LIMITS.cacheBytes);
      });
    });
  }

  /** Deletes every entry whose key starts with `prefix`. Keys are hexadecimal. */
  delete(prefix: string): void {
    const query = 'DELETE FROM responses WHERE key >= ? AND key < ?';
    ignoreStoreErrors(() => this.#openIfExists()?.prepare(query).run(prefix, `${prefix}g`));
  }

  hasSession(session: string): boolean {
    const query = 'SELECT 1 FROM responses WHERE session = ?';
    return ignoreStoreErrors(() => this.#openIfExists()?.prepare(query).get(session)) !== undefined;
  }

  deleteSession(session: string): void {
    ignoreStoreErrors(
      () => this.#openIfExists() && deleteSecurely(this.#open(), 'DELETE FROM responses WHERE session = ?', session),
    );
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #openIfExists(): DatabaseSync | undefined {
    return this.#database ?? (existsSync(this.#path) ? this.#open() : undefined);
  }

  #open(): DatabaseSync {
    return (this.#database ??= openDatabase(this.#path, MIGRATIONS));
  }
}

/** A page can be fetched again, so a full disk or a read-only home directory only disables the cache. */
function ignoreStoreErrors<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (toGleanerError(error).code === 'STORE_UNAVAILABLE') return undefined;
    throw error;
  }
}
