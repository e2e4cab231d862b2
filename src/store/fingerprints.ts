import { join } from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { openDatabase, runTransaction } from './database.ts';

const MIGRATIONS = [
  `CREATE TABLE fingerprints (
    site TEXT NOT NULL,
    identifier TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (site, identifier)
  ) WITHOUT ROWID`,
];

/** The fingerprints of adaptive selectors, by host name and identifier. A page without a URL has the site `default`. */
export class FingerprintStore<Fingerprint> implements Disposable {
  readonly #database: DatabaseSync;

  constructor(home: string) {
    this.#database = openDatabase(join(home, 'fingerprints.db'), MIGRATIONS);
  }

  load(url: string | undefined): Map<string, Fingerprint> {
    const rows = this.#database
      .prepare('SELECT identifier, fingerprint FROM fingerprints WHERE site = ?')
      .all(getSiteKey(url)) as { identifier: string; fingerprint: string }[];
    return new Map(rows.map((row) => [row.identifier, JSON.parse(row.fingerprint) as Fingerprint]));
  }

  save(url: string | undefined, fingerprints: ReadonlyMap<string, Fingerprint>): void {
    if (fingerprints.size === 0) return;
    const put = this.#database.prepare('INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?)');
    runTransaction(this.#database, () => {
      for (const [identifier, fingerprint] of fingerprints)
        put.run(getSiteKey(url), identifier, JSON.stringify(fingerprint));
    });
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }
}

function getSiteKey(url: string | undefined): string {
  return URL.parse(url ?? '')?.hostname || 'default';
}
