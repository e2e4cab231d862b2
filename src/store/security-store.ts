import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { openDatabase, runTransaction } from './database.ts';

const MIGRATIONS = [
  'CREATE TABLE entries (kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)) STRICT',
];

/** The value of each kind of entry. */
interface SecurityEntries {
  /** By real path. */
  trustedProject: true;
  /** By `sessionId`: an agent created the session. */
  agentSession: true;
  /** By `sessionId`. `fingerprint` identifies the flow and its secrets. */
  loginFailures: { fingerprint: string; count: number; time: number; message: string };
}

type Kind = keyof SecurityEntries;

/** Trust decisions, session ownership and failed logins, shared by all processes. The first write creates the file. */
export class SecurityStore implements Disposable {
  readonly #path: string;
  #database: DatabaseSync | undefined;

  constructor(home: string) {
    this.#path = join(home, 'security.db');
  }

  get<K extends Kind>(kind: K, key: string): SecurityEntries[K] | undefined {
    if (!this.#database && !existsSync(this.#path)) return undefined;
    const row = this.#open().prepare('SELECT value FROM entries WHERE kind = ? AND key = ?').get(kind, key);
    return row && (JSON.parse(row.value as string) as SecurityEntries[K]);
  }

  /** Replaces an entry atomically with the result of `compute`. */
  update<K extends Kind>(kind: K, key: string, compute: (current?: SecurityEntries[K]) => SecurityEntries[K]): void {
    const database = this.#open();
    runTransaction(database, () => {
      const value = JSON.stringify(compute(this.get(kind, key)));
      database.prepare('REPLACE INTO entries VALUES (?, ?, ?)').run(kind, key, value);
    });
  }

  delete(kind: Kind, key: string): void {
    if (this.get(kind, key) === undefined) return;
    this.#open().prepare('DELETE FROM entries WHERE kind = ? AND key = ?').run(kind, key);
  }

  [Symbol.dispose](): void {
    this.#database?.close();
    this.#database = undefined;
  }

  #open(): DatabaseSync {
    return (this.#database ??= openDatabase(this.#path, MIGRATIONS));
  }
}
