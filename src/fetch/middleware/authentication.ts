import { isFlowLoginPage, isLoggedOut } from '../../network/response-errors.ts';
import { type ContextMiddleware, discardStream, type FetchContext } from '../chain.ts';
import type { SessionAuthenticator } from '../session-authenticator.ts';
import type { FetchResponse, LoginFlow } from '../types.ts';

export interface AuthenticationServices {
  flow: LoginFlow;
  getAuthenticator(): SessionAuthenticator;
  siteUrls: Iterable<string> | undefined;
  runLoginFlow(context: FetchContext, siteUrls: Iterable<string>): Promise<string | undefined>;
}

/** Runs the session's login flow when a response shows that the session has expired, and repeats the request. */
export function createAuthentication(services: AuthenticationServices): ContextMiddleware {
  const { flow } = services;
  let { siteUrls } = services;
  return async (request, context, next) => {
    const namedUrls = (siteUrls ??= [request.url]);
    if (isFlowLoginPage(flow, new URL(request.url))) return next(request, context);
    const { deadline, evaluator, events, session } = context;
    let previous: FetchResponse | undefined;
    const { response } = await services.getAuthenticator().fetch({
      flow,
      async fetch() {
        if (previous) await discardStream(previous);
        const response = (previous = await next(request, context));
        return { response, classification: (await evaluator?.inspect(response))?.classification ?? {} };
      },
      isLoggedOut: ({ response, classification }) =>
        isLoggedOut(response, classification, flow) ||
        (response.status === 401 && session.getBearerToken(new URL(response.finalUrl).origin) !== undefined),
      async logIn() {
        events.publish({ type: 'session.login', sessionId: session.id, reason: previous ? 'expired' : 'no login yet' });
        using loginDeadline = context.createDeadline();
        return await services.runLoginFlow({ ...context, deadline: loginDeadline }, namedUrls);
      },
      waitForLogin: (login) => deadline.suspendDuring(deadline.race(login)),
      allowsForbiddenPage: context.throttle.isQueued,
    });
    return response;
  };
}
