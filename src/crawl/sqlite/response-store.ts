/* oxlint-disable no-unused-expressions -- The tagged templates execute SQL statements. */
import type { DatabaseSync } from 'node:sqlite';
import { openDatabase } from '../../store/database.ts';
import type { ResponseStore, StoredResponse } from '../changes/revalidation.ts';

const MIGRATIONS = [
  `CREATE TABLE owners (key TEXT PRIMARY KEY, crawl TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX owners_by_crawl ON owners (crawl);
  CREATE TABLE responses (key TEXT PRIMARY KEY, head TEXT NOT NULL, body BLOB NOT NULL)`,
];

/** The responses of all local crawls. Owners are a separate table, because SQLite rewrites a whole row to update it. */
export class SqliteResponseStore implements ResponseStore, Disposable {
  readonly #database: DatabaseSync;
  readonly #statements: ReturnType<DatabaseSync['createTagStore']>;
  readonly #crawlId: string;

  constructor(path: string, crawlId: string) {
    this.#database = openDatabase(path, MIGRATIONS);
    this.#statements = this.#database.createTagStore();
    this.#crawlId = crawlId;
  }

  async acquireResponse(key: string): Promise<StoredResponse | undefined> {
    const { changes } = this.#statements.run`UPDATE owners SET crawl = ${this.#crawlId} WHERE key = ${key}`;
    if (changes === 0) return undefined;
    return this.#statements.get`SELECT head, body FROM responses WHERE key = ${key}` as StoredResponse | undefined;
  }

  async saveResponse(key: string, { head, body }: StoredResponse): Promise<void> {
    this.#statements.run`REPLACE INTO owners VALUES (${key}, ${this.#crawlId})`;
    this.#statements.run`REPLACE INTO responses VALUES (${key}, ${head}, ${body})`;
  }

  deleteResponses(): void {
    this.#statements.run`DELETE FROM responses WHERE key IN (SELECT key FROM owners WHERE crawl = ${this.#crawlId})`;
    this.#statements.run`DELETE FROM owners WHERE crawl = ${this.#crawlId}`;
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}
