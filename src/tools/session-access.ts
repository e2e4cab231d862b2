import { readLoginFlow } from '../browser/login/flow.ts';
import { GleanerError } from '../core/errors.ts';
import { isRecord } from '../core/record.ts';
import type { Runtime } from './runtime.ts';
import type { CallContext } from './tool.ts';

type Caller = Pick<CallContext, 'runtime' | 'caller'>;

/** Whether the caller may read what was stored under `sessionId`. An agent needs to own the session or have a grant. */
export function canAccessSession({ runtime, caller }: Caller, sessionId: string | undefined): boolean {
  if (caller === 'person' || sessionId === undefined || isGranted(runtime, sessionId)) return true;
  return runtime.security.get('agentSession', sessionId) === true && !hasFlowWithSecrets(runtime, sessionId);
}

export function assertSessionAccess(call: Caller, sessionId: string | undefined): void {
  if (!canAccessSession(call, sessionId)) throw createAccessError(sessionId!);
}

/** Checks each session that `params` names. An unused id becomes the agent's, and a person's use takes an id over. */
export async function authorizeSessions(params: object, call: Caller): Promise<void> {
  const { runtime } = call;
  for (const sessionId of findSessionIds(params)) {
    if (call.caller === 'person') takeOverSession(runtime, sessionId);
    else if (canAccessSession(call, sessionId)) continue;
    else if (await isSessionIdInUse(runtime, sessionId)) throw createAccessError(sessionId);
    else runtime.security.update('agentSession', sessionId, () => true);
  }
}

/** A person may add credentials to the session, so an agent that created it now needs a grant. */
export function takeOverSession(runtime: Runtime, sessionId: string): void {
  runtime.security.delete('agentSession', sessionId);
}

function isGranted({ options }: Runtime, sessionId: string): boolean {
  const grants = [...(options.allowSessions ?? []), ...(process.env.GLEANER_ALLOW_SESSIONS?.split(',') ?? [])];
  return grants.some((grant) => grant.trim() === sessionId);
}

/** `targetSessionId` may be nested in `steps`. */
function findSessionIds(params: object): Set<string> {
  const { sessionId, targetSessionId, steps } = params as Record<string, unknown>;
  const stepObjects = (Array.isArray(steps) ? steps : []).filter(isRecord);
  const stepArguments = stepObjects.flatMap((step) => [step, ...Object.values(step)]).filter(isRecord);
  const ids = [sessionId, targetSessionId, ...stepArguments.map((step) => step.targetSessionId)];
  return new Set(ids.filter((id) => typeof id === 'string'));
}

function hasFlowWithSecrets({ projectDirectory }: Runtime, sessionId: string): boolean {
  const flow = projectDirectory === undefined ? undefined : readLoginFlow(projectDirectory, sessionId);
  return flow?.steps.some(({ secret }) => secret !== undefined) ?? false;
}

/** A session that was never saved still leaves private pages in the stores. */
async function isSessionIdInUse(runtime: Runtime, sessionId: string): Promise<boolean> {
  const { fetcher, home } = runtime;
  if (fetcher.sessions.get(sessionId).isSaved || hasFlowWithSecrets(runtime, sessionId)) return true;
  const [{ ResultStore }, { hasSessionSnapshots }, { CrawlRegistry }] = await Promise.all([
    import('../store/results.ts'),
    import('../store/snapshots.ts'),
    import('../crawl/registry.ts'),
  ]);
  using results = new ResultStore(home);
  using crawls = new CrawlRegistry(home);
  return (
    fetcher.cache.hasSession(sessionId) ||
    results.hasSession(sessionId) ||
    hasSessionSnapshots(home, sessionId) ||
    crawls.listCrawls().some(({ plan }) => plan.fetch.sessionId === sessionId)
  );
}

function createAccessError(sessionId: string): GleanerError {
  return new GleanerError(
    'SESSION_NOT_ALLOWED',
    `The session ${JSON.stringify(sessionId)} belongs to the user. Use a new sessionId, or ask the user to grant this one with --allow-session or GLEANER_ALLOW_SESSIONS.`,
  );
}
