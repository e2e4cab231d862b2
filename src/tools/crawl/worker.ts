import { createInputError, GleanerError } from '../../core/errors.ts';
import { type CrawlPlan, hasCustomHandlers } from '../../crawl/plan.ts';
import { runWorker } from '../../crawl/postgres/worker.ts';
import type { Runtime } from '../runtime.ts';
import { openQueueDatabase } from './execute.ts';
import { loadExtensions } from './extensions.ts';
import type { ListingCall } from './listed-urls.ts';
import { createCrawlServices } from './services.ts';
import type { WorkerParams } from './worker-parameters.ts';

/** Processes every crawl on the queue, until the call is cancelled. */
export async function run(params: WorkerParams, call: ListingCall): Promise<{ status: 'ok' }> {
  const extensions = await loadExtensions(params.handlers, call);
  await using database = await openQueueDatabase(params.queue, call);
  await runWorker(database, (plan) => {
    assertCanProcess(plan, params, call.runtime);
    return {
      services: createCrawlServices(call),
      // A crawl that was not given headers may be of any site, and must not receive another site's token.
      secrets: { proxy: params.proxy, headers: plan.withheld.includes('headers') ? params.headers : undefined },
      extensions: hasCustomHandlers(plan) ? extensions : {},
    };
  });
  return { status: 'ok' };
}

/** Without the headers, proxy, handlers or session that a crawl needs, this worker would produce wrong rows. */
function assertCanProcess({ fetch, withheld, scope }: CrawlPlan, params: WorkerParams, { fetcher }: Runtime): void {
  const missing = (['headers', 'proxy', 'handlers'] as const).find((name) => withheld.includes(name) && !params[name]);
  if (missing) {
    throw createInputError(
      `The crawl was given ${missing}, whose value is not stored. Start each worker with its own --${missing}.`,
    );
  }
  const session = fetcher.sessions.get(fetch.sessionId);
  if (fetch.sessionId !== undefined && !session.isSaved && !fetcher.getLoginFlow(session)) {
    const message = `Cookies are not shared, and the worker has no session "${fetch.sessionId}". Give each worker sessions/${fetch.sessionId}.yaml, or run gleaner login there.`;
    throw new GleanerError('SESSION_NOT_FOUND', message);
  }
  // A worker that may fetch none of the URLs would only fail requests that another worker could complete.
  const errors = (scope.isList ? scope.origins : [scope.seed]).map((url) => fetcher.addressFilter.getBlockError(url));
  if (errors.length > 0 && errors.every(Boolean)) throw errors[0]!;
}
