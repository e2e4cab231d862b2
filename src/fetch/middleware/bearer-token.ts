import { GleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import type { BearerToken, Session } from '../../session/session.ts';
import { parseJson } from '../../store/json.ts';
import { type ChainHandler, type ContextMiddleware, discardStream, type FetchContext } from '../chain.ts';

interface Renewal {
  token: string;
  done: Promise<void>;
  /** The session's revision and the time when the renewal ended. */
  result?: { revision: number; endedAt: number };
}

/** An unchanged session is not renewed again for this long. */
const MIN_RENEWAL_INTERVAL_MS = 5000;
const renewals = new WeakMap<Session, Map<string, Renewal>>();

/** Renews an expired bearer token by rendering the page that sent it, so that the app runs its own refresh. */
export const renewBearerToken: ContextMiddleware = async (request, context, next) => {
  const { session } = context;
  if (session.id === undefined || request.kind === 'navigation' || request.headers.authorization)
    return next(request, context);
  const { origin } = new URL(request.url);
  const stored = session.getBearerToken(origin);
  if (!stored || (request.kind === 'page' && request.mode === 'browser')) return next(request, context);
  if (isExpiredJwt(stored.value)) await renewToken(stored, context, next);
  const sent = session.getBearerToken(origin) ?? stored;
  const response = await next(request, context);
  if (response.status !== 401) return response;
  const hasChanged = (): boolean => session.getBearerToken(origin)?.value !== sent.value;
  if (!hasChanged()) await renewToken(sent, context, next);
  if (!hasChanged()) return response;
  await discardStream(response);
  return next(request, context);
};

/** Concurrent requests share one render. */
function renewToken({ value, pageUrl }: BearerToken, context: FetchContext, next: ChainHandler): Promise<void> {
  const { session, deadline, events } = context;
  const byPage = renewals.getOrInsertComputed(session, () => new Map());
  let renewal = byPage.get(pageUrl);
  const { revision, endedAt } = renewal?.result ?? {};
  const isRecent = revision === session.revision && performance.now() - endedAt! < MIN_RENEWAL_INTERVAL_MS;
  if (!renewal || (renewal.result && !(isRecent && renewal.token === value))) {
    events.publish({ type: 'session.login', sessionId: session.id, reason: 'bearer token expired' });
    const started: Renewal = {
      token: value,
      done: renderApp(pageUrl, context, next).finally(
        () => (started.result = { revision: session.revision, endedAt: performance.now() }),
      ),
    };
    byPage.set(pageUrl, (renewal = started));
  }
  return deadline.suspendDuring(deadline.race(renewal.done));
}

async function renderApp(url: string, context: FetchContext, next: ChainHandler): Promise<void> {
  using deadline = context.createDeadline();
  const { requestId, session, events, throttle, options, locale, maxBytes, createDeadline } = context;
  const shared = { requestId, session, events, throttle, options, locale, maxBytes, createDeadline };
  const renderContext: FetchContext = {
    ...shared,
    deadline,
    getRobots: undefined,
    cache: 'off',
    renderSettings: { skipPredictions: true },
  };
  await next({ kind: 'page', url, method: 'GET', headers: {}, mode: 'browser', steps: [] }, renderContext).catch(
    (error: unknown) => {
      // The request then fails with its 401, which starts the login flow.
      if (!(error instanceof GleanerError)) throw error;
    },
  );
}

function isExpiredJwt(token: string): boolean {
  const [, payload, signature] = token.split('.');
  const claims = signature === undefined ? undefined : parseJson(Buffer.from(payload!, 'base64url').toString());
  return isRecord(claims) && typeof claims.exp === 'number' && claims.exp * 1000 <= Date.now();
}
