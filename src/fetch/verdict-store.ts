import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { toGleanerError } from '../core/errors.ts';
import { openDatabase, runTransaction } from '../store/database.ts';

export interface StoredVerdict {
  /** A hash, so that the file holds no URL, selector or session name. */
  readonly key: string;
  confirmationCount: number;
  /** Uses since the last sample. */
  useCount: number;
  isRefuted: boolean;
  readonly expiresAt: number;
}

const MIGRATIONS = [
  `CREATE TABLE verdicts (key TEXT PRIMARY KEY, confirmation_count INTEGER NOT NULL, use_count INTEGER NOT NULL,
     is_refuted INTEGER NOT NULL, expires_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
   CREATE INDEX verdicts_by_expiry ON verdicts (expires_at)`,
];
const SELECT = `SELECT key, confirmation_count AS confirmationCount, use_count AS useCount, is_refuted AS isRefuted,
  expires_at AS expiresAt FROM verdicts WHERE key = ? AND expires_at > ?`;
/** A refutation by another process is never overwritten. */
const UPSERT = `INSERT INTO verdicts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET use_count = excluded.use_count,
  confirmation_count = excluded.confirmation_count, is_refuted = max(is_refuted, excluded.is_refuted)`;

/** Stores whether HTTP gave the browser's answer for each URL template. If the file is unusable, `auto` verifies again. */
export class VerdictStore implements Disposable {
  readonly #path: string;
  #database: DatabaseSync | undefined;

  constructor(home: string) {
    this.#path = join(home, 'rendering.db');
  }

  get(key: string): StoredVerdict | undefined {
    if (!this.#database && !existsSync(this.#path)) return undefined;
    const row = this.#tryQuery((database) => database.prepare(SELECT).get(key, Date.now()));
    return row && ({ ...row, isRefuted: row.isRefuted === 1 } as StoredVerdict);
  }

  put(verdicts: Iterable<StoredVerdict>): void {
    this.#tryQuery((database) =>
      runTransaction(database, () => {
        database.prepare('DELETE FROM verdicts WHERE expires_at <= ?').run(Date.now());
        const upsert = database.prepare(UPSERT);
        for (const { key, confirmationCount, useCount, isRefuted, expiresAt } of verdicts) {
          upsert.run(key, confirmationCount, useCount, Number(isRefuted), expiresAt);
        }
      }),
    );
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #tryQuery<T>(query: (database: DatabaseSync) => T): T | undefined {
    try {
      return query((this.#database ??= openDatabase(this.#path, MIGRATIONS)));
    } catch (error) {
      if (toGleanerError(error).code === 'STORE_UNAVAILABLE') return undefined;
      throw error;
    }
  }
}
