import { processFrontier, type WorkerSettings } from '../process-frontier.ts';
import type { CrawlRecord } from '../registry.ts';
import { batchRequests, type RequestInput } from '../request.ts';
import type { CrawlBackend } from '../run-crawl.ts';
import { SqliteFrontier } from './frontier.ts';

/** Runs a crawl on SQLite, with this process as its only worker. */
export function createSqliteBackend(
  { id, plan }: CrawlRecord,
  starts: RequestInput[],
  settings: WorkerSettings,
): CrawlBackend {
  return {
    async openCrawl() {
      await using stack = new AsyncDisposableStack();
      const frontier = stack.use(new SqliteFrontier(settings.services.registry.getFrontierPath(id), plan));
      for (const requests of batchRequests(starts)) await frontier.addRequests({ requests, skipped: [] });
      const responseStore = plan.changes && stack.use(settings.services.registry.openResponseStore(id));
      let processing: Promise<void> | undefined;
      stack.defer(async () => {
        settings.abortScope.abort();
        await processing;
      });
      const resources = stack.move();
      return {
        reader: frontier,
        start() {
          processing = processFrontier(plan, frontier, { ...settings, responseStore }).then(
            () => frontier.close(),
            (error: unknown) => frontier.close(error),
          );
        },
        [Symbol.asyncDispose]: () => resources.disposeAsync(),
      };
    },
  };
}
