import { createInputError } from '../../core/errors.ts';
import type { Summary } from '../../crawl/summary.ts';
import type { CallContext } from '../tool.ts';
import { executeCrawl } from './execute.ts';
import { type CrawlList, getCrawlStatus, listCrawls } from './history.ts';
import type { CrawlParams } from './parameters.ts';

type CrawlAction = NonNullable<CrawlParams['action']>;

const LIST_FILTERS = ['seed', 'status', 'limit'] as const;
/** The parameters of the actions that run no crawl. */
const ACTION_PARAMETERS: Partial<Record<CrawlAction, readonly string[]>> = {
  status: ['crawlId', 'out', 'queue'],
  list: LIST_FILTERS,
};

export async function run(params: CrawlParams, call: CallContext): Promise<Summary | CrawlList> {
  const action = inferAction(params);
  validateActionParams(params, action);
  if (action === 'status') return getCrawlStatus(params, call);
  if (action === 'list') return listCrawls(params, call);
  for (const batches = executeCrawl(params, call); ;) {
    const { done, value } = await batches.next();
    if (done) return value;
  }
}

function inferAction(params: CrawlParams): CrawlAction {
  const { action, url, start, urls, urlsFile, resume, crawlId } = params;
  if (action) return action;
  if (resume || (url ?? start ?? urls ?? urlsFile) !== undefined) return 'run';
  if (crawlId !== undefined) return params.out === undefined ? 'status' : 'run';
  return LIST_FILTERS.some((name) => params[name] !== undefined) ? 'list' : 'run';
}

function validateActionParams(params: CrawlParams, action: CrawlAction): void {
  const isAccepted = (name: string): boolean =>
    name === 'action' || (ACTION_PARAMETERS[action]?.includes(name) ?? !ACTION_PARAMETERS.list!.includes(name));
  const [unexpected] = Object.entries(params).find(([name, value]) => value !== false && !isAccepted(name)) ?? [];
  if (unexpected === undefined) return;
  const advice = unexpected === 'limit' ? 'To limit a crawl, use `maxPages`.' : 'Omit it.';
  throw createInputError(`The action "${action}" does not take \`${unexpected}\`. ${advice}`);
}
