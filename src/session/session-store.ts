import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync, StatementSync } from 'node:sqlite';
import { deleteSecurely, openDatabase, runTransaction } from '../store/database.ts';

/** One row per cookie and storage item, so that concurrent processes do not overwrite each other's changes. */
const MIGRATIONS = [
  `CREATE TABLE sessions (id TEXT PRIMARY KEY, revision TEXT NOT NULL, updated TEXT NOT NULL) STRICT;
   CREATE TABLE entries (
     session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
     key TEXT NOT NULL,
     value TEXT NOT NULL,
     UNIQUE (session, key)
   ) STRICT`,
];

/** JSON values by key. In `EntryChanges`, undefined deletes the key. */
export type Entries = Map<string, string>;
export type EntryChanges = ReadonlyMap<string, string | undefined>;

/** The saved sessions of one home directory. The database is created on the first write. */
export class SessionStore implements Disposable {
  readonly #path: string;
  #database: DatabaseSync | undefined;
  #revisionQuery: StatementSync | undefined;

  constructor(home: string) {
    this.#path = join(home, 'sessions.db');
  }

  listSessions(): { id: string; updated: string }[] {
    const rows = this.#openIfExists()?.prepare('SELECT id, updated FROM sessions ORDER BY id').all() ?? [];
    return rows.map(({ id, updated }) => ({ id: String(id), updated: String(updated) }));
  }

  /** Returns a token that changes on every write, or undefined if the session is not saved. */
  getRevision(id: string): string | undefined {
    this.#revisionQuery ??= this.#openIfExists()?.prepare('SELECT revision FROM sessions WHERE id = ?');
    return this.#revisionQuery?.get(id)?.revision as string | undefined;
  }

  readEntries(id: string): Entries {
    const rows = this.#open().prepare('SELECT key, value FROM entries WHERE session = ? ORDER BY rowid').all(id);
    return new Map(rows.map(({ key, value }) => [String(key), String(value)]));
  }

  /** Runs `operation` in a write transaction. */
  withWriteLock(operation: () => void): void {
    runTransaction(this.#open(), operation);
  }

  /** Applies `changes` and returns the new revision. Must be called inside `withWriteLock`. */
  writeEntries(id: string, changes: EntryChanges): string {
    const database = this.#open();
    const revision = crypto.randomUUID();
    database
      .prepare('INSERT INTO sessions VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET revision = ?2, updated = ?3')
      .run(id, revision, new Date().toISOString());
    const put = database.prepare('INSERT INTO entries VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?3');
    const remove = database.prepare('DELETE FROM entries WHERE session = ? AND key = ?');
    for (const [key, value] of changes) {
      if (value === undefined) remove.run(id, key);
      else put.run(id, key, value);
    }
    return revision;
  }

  deleteSession(id: string): void {
    const database = this.#openIfExists();
    if (database) deleteSecurely(database, 'DELETE FROM sessions WHERE id = ?', id);
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = this.#revisionQuery = undefined;
  }

  #openIfExists(): DatabaseSync | undefined {
    return this.#database ?? (existsSync(this.#path) ? this.#open() : undefined);
  }

  #open(): DatabaseSync {
    if (!this.#database) {
      this.#database = openDatabase(this.#path, MIGRATIONS);
      this.#database.exec('PRAGMA secure_delete = ON');
    }
    return this.#database;
  }
}
