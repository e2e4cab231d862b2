import type { CrawlRecord, CrawlRegistry } from '../registry.ts';
import { batchRequests, type RequestInput } from '../request.ts';
import type { CrawlBackend } from '../run-crawl.ts';
import type { Database } from './database.ts';
import { SharedCrawl } from './shared-crawl.ts';

export interface PostgresSubmission {
  record: CrawlRecord;
  starts: RequestInput[];
  isNew: boolean;
  registry: CrawlRegistry;
}

/** Submits a crawl to the workers of a database. This process fetches nothing. */
export function createPostgresBackend(database: Database, submission: PostgresSubmission): CrawlBackend {
  const { record, starts, isNew, registry } = submission;
  const { id, plan, out } = record;
  return {
    async openCrawl() {
      const crawl = new SharedCrawl(database, id);
      if (isNew) await crawl.create(plan);
      for (const requests of batchRequests(starts)) await crawl.addStarts(plan, requests);
      return {
        reader: crawl,
        async start() {
          // A crawl that this one overwrites would otherwise keep the workers busy.
          for (const earlier of out === null ? [] : registry.findByOutputPath(out))
            if (earlier.id !== id) await new SharedCrawl(database, earlier.id).halt();
          await crawl.start(plan);
        },
        [Symbol.asyncDispose]: async () => {},
      };
    },
    openSharedCrawl: (crawlId) => new SharedCrawl(database, crawlId),
    removeCrawl: (crawlId) => new SharedCrawl(database, crawlId).remove(),
  };
}
