import { setTimeout as sleep } from 'node:timers/promises';
import { toGleanerError } from '../../core/errors.ts';
import type { HostScheduler } from '../../fetch/types.ts';
import type { CrawlPlan } from '../plan.ts';
import { processFrontier, type WorkerSettings } from '../process-frontier.ts';
import { createAbortScope } from '../task-pool.ts';
import type { Database } from './database.ts';
import { PostgresFrontier } from './frontier.ts';
import { createPostgresResponseStore } from './response-store.ts';
import { PostgresScheduler } from './scheduler.ts';
import { SharedCrawl } from './shared-crawl.ts';

const POLL_INTERVAL_MS = 250;

/** Returns what this worker supplies to a crawl, or throws if it lacks something that the crawl needs. */
export type GetWorkerSettings = (plan: CrawlPlan) => Pick<WorkerSettings, 'services' | 'secrets' | 'extensions'>;

/** Processes every active crawl of the database, until the database's signal aborts. */
export async function runWorker(database: Database, getSettings: GetWorkerSettings): Promise<void> {
  const abortScope = createAbortScope(database.settings.signal);
  const { signal } = abortScope;
  await using scheduler = new PostgresScheduler(database);
  // A run that this worker has left is not joined again: repeating a wrong password could lock the account.
  const joinedRuns = new Map<string, { run: number; processing: Promise<void> }>();
  database.settings.warn?.('Waiting for crawls.');
  try {
    for (; ; await sleep(POLL_INTERVAL_MS, undefined, { signal })) {
      for (const { id, run } of await SharedCrawl.listActive(database)) {
        const earlier = joinedRuns.get(id);
        if (earlier?.run === run) continue;
        const join = (): Promise<void> => joinCrawl(id, run, { database, getSettings, scheduler, signal });
        joinedRuns.set(id, { run, processing: earlier?.processing.then(join) ?? join() });
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    abortScope.abort();
    for (const { processing } of joinedRuns.values()) await processing;
  }
}

/** An error is stored with the crawl, whose command reports it unless other workers continue. */
async function joinCrawl(
  id: string,
  run: number,
  worker: { database: Database; getSettings: GetWorkerSettings; scheduler: HostScheduler; signal: AbortSignal },
): Promise<void> {
  const { database, getSettings, scheduler, signal } = worker;
  const { warn } = database.settings;
  const crawl = new SharedCrawl(database, id);
  try {
    const plan = await crawl.getPlan();
    const settings = {
      ...getSettings(plan),
      scheduler,
      responseStore: createPostgresResponseStore(database, id),
      abortScope: createAbortScope(signal),
    };
    await using frontier = new PostgresFrontier(crawl, plan, run);
    warn?.(`Working on crawl ${id}, of ${plan.scope.seed}.`);
    await processFrontier(plan, frontier, settings);
  } catch (error) {
    if (signal.aborted) return;
    const { code, message } = toGleanerError(error);
    warn?.(`Left crawl ${id}. ${code === 'CRAWL_NOT_FOUND' ? 'It was removed.' : message}`);
    await crawl.reportFault(run, { code, message: `A worker had to leave the crawl. ${message}` }).catch(() => {});
  }
}
