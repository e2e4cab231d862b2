import type { ResponseStore, StoredResponse } from '../changes/revalidation.ts';
import type { Database } from './database.ts';

export function createPostgresResponseStore(database: Database, crawlId: string): ResponseStore {
  return {
    async acquireResponse(key) {
      const update = 'UPDATE gleaner.responses SET crawl = $1 WHERE key = $2 RETURNING head, body';
      return (await database.queryRows<StoredResponse>(update, crawlId, key))[0];
    },
    async saveResponse(key, { head, body }) {
      const upsert = `INSERT INTO gleaner.responses VALUES ($1, $2, $3, $4)
        ON CONFLICT (key) DO UPDATE SET crawl = excluded.crawl, head = excluded.head, body = excluded.body`;
      await database.queryRows(upsert, crawlId, key, head, body);
    },
  };
}
