import { adaptMiddleware, type ContextMiddleware } from '../chain.ts';
import type { RenderingTypePredictor } from '../rendering-type-predictor.ts';
import type { ClientSettings } from '../types.ts';
import { createAdaptiveRendering } from './adaptive-rendering.ts';
import { type AuthenticationServices, createAuthentication } from './authentication.ts';
import { renewBearerToken } from './bearer-token.ts';
import { overrideEncoding } from './encoding.ts';
import { inlineFramesets } from './framesets.ts';
import { followRefreshRedirects } from './refresh-redirects.ts';
import { retryTransientFailures } from './retry.ts';

export interface MiddlewareServices extends Pick<ClientSettings, 'middleware' | 'interceptor'> {
  archive: ContextMiddleware | undefined;
  /** A replay neither logs in nor chooses a mode: the archive holds the outcome of both. */
  isReplay: boolean;
  authentication: AuthenticationServices | undefined;
  predictor: RenderingTypePredictor;
}

/** The middleware of every request, outermost first. The address filter, robots.txt and the scheduler are below it. */
export function listMiddleware(services: MiddlewareServices): ContextMiddleware[] {
  const { authentication, predictor, middleware = [], archive, interceptor, isReplay } = services;
  return [
    ...(authentication && !isReplay ? [createAuthentication(authentication)] : []),
    renewBearerToken,
    ...(isReplay ? [] : [createAdaptiveRendering(predictor)]),
    inlineFramesets,
    followRefreshRedirects,
    overrideEncoding,
    ...middleware.map(adaptMiddleware),
    ...listRobotsMiddleware(archive, interceptor),
  ];
}

/** The end of the list, which the requests for robots.txt take too. */
export function listRobotsMiddleware(
  archive: ContextMiddleware | undefined,
  interceptor: ClientSettings['interceptor'],
): ContextMiddleware[] {
  return [
    ...(archive ? [archive] : []),
    ...(interceptor ? [adaptMiddleware(interceptor)] : []),
    retryTransientFailures,
  ];
}
