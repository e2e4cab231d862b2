import type { GleanerEvent } from '../core/events.ts';
import { createWorkerArchivePath } from '../fetch/middleware/archive.ts';
import type { FetchOptions, HostScheduler, Middleware } from '../fetch/types.ts';
import type { ManifestRunOptions } from '../manifest/run.ts';
import { createRevalidation, type ResponseStore } from './changes/revalidation.ts';
import type { Frontier } from './frontier.ts';
import type { Handlers } from './handler.ts';
import { createRoutes } from './handlers/routes.ts';
import { DEFAULT_MAX_OUTAGE_SECONDS, OutageMonitor } from './outage-monitor.ts';
import { PageRunner } from './page-runner.ts';
import type { CrawlPlan } from './plan.ts';
import { RequestExecutor } from './request-executor.ts';
import { RequestProcessor } from './request-processor.ts';
import type { CrawlServices } from './services.ts';
import type { Sink } from './sink.ts';
import { type AbortScope, runTaskPool } from './task-pool.ts';
import { PageThreadPool } from './thread-pool.ts';

/** The user's code in a crawl. */
export interface CrawlExtensions {
  /** Replace the built-in table: only enqueued requests are fetched, and only emitted records become rows. */
  handlers?: Handlers | undefined;
  /** Run in this order around every request, in both transports. */
  middleware?: readonly Middleware[] | undefined;
  /** Receive the rows, in addition to `out`. */
  sinks?: readonly Sink[] | undefined;
  onEvent?: ((event: GleanerEvent) => void) | undefined;
}

/** What the process that works on a crawl supplies, because the plan does not store it. */
export interface WorkerSettings {
  services: CrawlServices;
  secrets: Pick<FetchOptions, 'headers' | 'proxy'>;
  extensions: CrawlExtensions;
  abortScope: AbortScope;
  /** The scheduler that PostgreSQL workers share. Default: this process's. */
  scheduler?: HostScheduler;
  /** Used if the plan has `changes`. */
  responseStore?: ResponseStore | undefined;
}

/** Leases and processes requests until the crawl is over. */
export async function processFrontier(plan: CrawlPlan, frontier: Frontier, settings: WorkerSettings): Promise<void> {
  const { services, secrets, extensions, abortScope, scheduler, responseStore } = settings;
  const { signal } = abortScope;
  const { delaySeconds, perHostConcurrency, concurrency, maxOutageSeconds = DEFAULT_MAX_OUTAGE_SECONDS } = plan.limits;
  const { archive } = plan.fetch;
  // An archive must hold whole responses, not 304s.
  const revalidates = plan.changes && responseStore && !plan.fetch.archive && !plan.fetch.replay;
  const middleware = [
    ...(extensions.middleware ?? []),
    ...(revalidates ? [createRevalidation(responseStore, plan.fetch)] : []),
  ];
  await using client = services.createClient(
    { ...plan.fetch, ...secrets, ...(scheduler && archive && { archive: createWorkerArchivePath(archive) }) },
    {
      rateLimit: { delayMs: delaySeconds * 1000, concurrency: perHostConcurrency },
      headerUrls: plan.scope.origins,
      middleware,
      scheduler,
      signal,
    },
  );
  using _subscription = extensions.onEvent && client.events.subscribe(extensions.onEvent);
  const runner = new PageRunner(
    plan,
    await createRoutes(plan, extensions.handlers && { handlers: extensions.handlers, signal }),
  );
  await using pool = new PageThreadPool(
    plan,
    runner,
    !extensions.middleware?.length && !plan.fetch.archive && !plan.fetch.replay,
  );
  let manifestContext: Promise<ManifestRunOptions> | undefined;
  const getManifestContext = () => (manifestContext ??= services.createManifestContext(client));
  const processor = new RequestProcessor(plan, {
    frontier,
    client,
    signal,
    executor: new RequestExecutor(plan, { frontier, client, runner, pool, getManifestContext, signal }),
    // Nothing restarts a worker that has left a crawl, whereas a command that fails can be run again.
    outages: new OutageMonitor({
      client,
      signal,
      maxOutageSeconds,
      waitsAtStart: scheduler !== undefined,
      warn: services.warn,
    }),
  });
  await runTaskPool(
    { take: () => frontier.leaseRequest(signal), run: (request) => processor.processRequest(request) },
    concurrency,
    abortScope,
  );
}
