import { type BrowserIdentity, resolveIdentity } from '../../browser/identity.ts';
import type { InteractivePage } from '../../browser/interactive-page.ts';
import { createStepError, runSteps } from '../../browser/steps/run.ts';
import type { BrowserStep } from '../../browser/steps/step.ts';
import { createInputError } from '../../core/errors.ts';
import { validateFetchOptions } from '../../fetch/options.ts';
import type { FetchOptions } from '../../fetch/types.ts';
import { Deadline } from '../../network/deadline.ts';
import { removeCredentials } from '../../network/request.ts';
import { createPage } from '../../network/response.ts';
import type { Session } from '../../session/session.ts';
import { openResultStore } from '../result/open.ts';
import type { CallContext, Result } from '../tool.ts';
import {
  type ActionContext,
  type ActionData,
  evaluateScript,
  exportCookies,
  readPage,
  takeSnapshot,
} from './actions.ts';
import { planActions, type PlannedAction } from './plan.ts';
import type { BrowserParams } from './parameters.ts';

/** The result of the last action and, with `steps`, that of each. */
export type BrowserData = ActionData & { steps?: ActionData[] };

interface BrowserCall {
  page: InteractivePage;
  session: Session;
  options: FetchOptions;
  call: CallContext;
}

const DEFAULT_TIMEOUT_SECONDS = 30;

/** The options that are fixed when a page opens, with their keys in its identity. */
const IDENTITY_OPTIONS: [keyof FetchOptions, keyof BrowserIdentity][] = [
  ['proxy', 'upstream'],
  ['browserBackend', 'backend'],
  ['userAgent', 'userAgent'],
  ['stealth', 'stealth'],
  ['locale', 'locale'],
  ['timezone', 'timezone'],
];

export async function run(params: BrowserParams, call: CallContext): Promise<Result<BrowserData>> {
  const plan = planActions(params, call);
  const { steps, ...options } = { ...params, userAgent: params.userAgent ?? params.browserProfile };
  validateFetchOptions(options);
  const { fetcher } = call.runtime;
  const session = fetcher.sessions.get(params.sessionId);
  try {
    const page = await getInteractivePage(plan[0]!, session, options, call);
    if (params.saveSession) session.save();
    const signal = call.signal ? AbortSignal.any([call.signal, fetcher.closing]) : fetcher.closing;
    const browserCall = { page, session, options, call: { ...call, signal } };
    return await page.runExclusively(() =>
      steps ? runActions(plan, browserCall) : runAction(plan[0]!, browserCall, true),
    );
  } finally {
    if (params.clearSession || session.id === undefined) await fetcher.clearSession(session);
    // A step may have changed any of the session's pages.
    else if (plan.some(({ step }) => step)) fetcher.cache.deleteSession(session.id);
  }
}

async function getInteractivePage(
  { step }: PlannedAction,
  session: Session,
  options: FetchOptions,
  { runtime }: CallContext,
): Promise<InteractivePage> {
  const browsers = await runtime.fetcher.getBrowsers();
  const upstream = typeof options.proxy === 'string' ? await runtime.fetcher.validateProxy(options.proxy) : undefined;
  const identity = resolveIdentity(session, options, upstream);
  const page = await (step?.action === 'navigate'
    ? browsers.openInteractivePage(session, identity)
    : browsers.getInteractivePage(session));
  if (!page) throw createInputError('The session has no open page. Start with navigate.');
  const [changed] =
    IDENTITY_OPTIONS.find(([name, key]) => options[name] !== undefined && identity[key] !== page.identity?.[key]) ?? [];
  if (!changed) return page;
  throw createInputError(`${changed} was fixed when the session's page opened. Omit it, or use another \`sessionId\`.`);
}

async function runActions(plan: PlannedAction[], browserCall: BrowserCall): Promise<Result<BrowserData>> {
  const runEntry = (planned: PlannedAction, index: number): Promise<Result<ActionData>> => {
    const { detail, scope, roles } = planned.params;
    return runAction(planned, browserCall, index === plan.length - 1 || Boolean(detail ?? scope ?? roles));
  };
  const results = await runSteps(plan, runEntry, (error, index, completed) =>
    createStepError(error, index, { steps: completed.map(({ data }) => data) }),
  );
  const last = results.at(-1)!;
  return {
    ...last,
    data: { ...last.data, steps: results.map(({ data }) => data) },
    notes: results.flatMap(({ notes }) => notes),
  };
}

async function runAction(
  { params, step }: PlannedAction,
  browserCall: BrowserCall,
  takesSnapshot: boolean,
): Promise<Result<ActionData>> {
  const { page, session, options, call } = browserCall;
  const { action, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = params;
  if (step) await runStep(step, browserCall, timeoutSeconds);
  using time = new Deadline(timeoutSeconds, call.signal);
  const context: ActionContext = { page, session, time, call, notes: [] };
  const output = action === 'evaluate' ? await evaluateScript(params, context) : {};
  if (action === 'tabs') output.tabs = await page.manageTabs(params.value, time);
  const { url, title, status, notes, downloads } = await page.getReport(time);
  const data: ActionData = { action, title, ...output, ...(downloads.length > 0 && { downloads }) };
  if (action === 'inspect' || (step && takesSnapshot)) Object.assign(data, await takeSnapshot(params, context));
  if (action === 'read') Object.assign(data, await readPage(params, context));
  if (action === 'logs') Object.assign(data, page.logs);
  if (action === 'pdf') data.blobPath = await page.savePdf(time);
  if (action === 'screenshot') data.blobPath = await page.takeScreenshot(params, time);
  if (action === 'exportCookies' || params.syncCookiesToHttpSession) {
    Object.assign(data, exportCookies(params, context, Boolean(options.saveSession)));
  }
  if (params.storeCapture ?? params.capture?.store ?? params.capture) {
    const stored = { value: { ...data }, page: createPage(await page.readPage(time)) };
    const retention = { sessionId: session.id, ttlSeconds: params.capture?.ttlSeconds };
    data.responseId = call.runtime.use(openResultStore).save(stored, retention);
  }
  if (status !== undefined && status >= 400) notes.push(`This is an error page, with status ${status}.`);
  return {
    status: 'ok',
    data,
    url: step?.action === 'navigate' ? removeCredentials(new URL(step.url).href) : url,
    finalUrl: url,
    httpStatus: status,
    mode: 'browser',
    notes: [...notes, ...context.notes],
  };
}

/** A navigation takes the middleware chain, for login renewal, retries, the host scheduler and events. */
async function runStep(
  step: BrowserStep,
  { page, session, options, call }: BrowserCall,
  timeoutSeconds: number,
): Promise<void> {
  const { runtime, signal, caller } = call;
  if (step.action !== 'navigate') {
    using time = new Deadline(timeoutSeconds, signal);
    return await page.executeStep(
      step,
      time,
      caller === 'person' ? { directory: runtime.cwd, allowsAnyPath: true } : undefined,
    );
  }
  const { upstream: proxy, backend: browserBackend, userAgent, stealth, locale, timezone } = page.identity ?? {};
  const identityOptions = {
    proxy,
    browserBackend,
    userAgent: options.userAgent ?? userAgent,
    stealth,
    locale,
    timezone,
  };
  await using client = runtime.fetcher.createClient(
    { ...identityOptions, sessionId: session.id, timeoutSeconds },
    { signal },
  );
  await client.navigate(step.url, async (request, job) => {
    const endsAt = performance.now() + job.remainingMs;
    await page.executeStep(step, job);
    return { ...(await page.readPage({ ...job, remainingMs: endsAt - performance.now() })), url: request.url };
  });
}
