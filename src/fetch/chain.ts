import type { DebugCapture, RenderSettings } from '../browser/render-job.ts';
import type { Deadline } from '../network/deadline.ts';
import type { RequestContext } from '../network/request-context.ts';
import type { PageEvaluator } from './page-evaluator.ts';
import type { FetchOptions, FetchRequest, FetchResponse, FieldSelector, Middleware, NavigatePage } from './types.ts';

/** The context that the built-in middleware and the transports share. */
export interface FetchContext extends RequestContext {
  readonly options: FetchOptions;
  /** Creates a separate timeout, for work that must not spend the request's own. */
  readonly createDeadline: () => Deadline;
  /** Defined for pages and navigations. */
  readonly evaluator?: PageEvaluator | undefined;
  readonly selectors?: readonly FieldSelector[] | undefined;
  readonly renderSettings?: RenderSettings | undefined;
  readonly onDebugCapture?: ((capture: DebugCapture) => void) | undefined;
  /** The page from which an API request is made in `browser` mode. */
  readonly from?: string | undefined;
  readonly navigatePage?: NavigatePage | undefined;
}

export type ChainHandler = (request: FetchRequest, context: FetchContext) => Promise<FetchResponse>;

/** A `Middleware` that also receives the context. */
export type ContextMiddleware = (
  request: FetchRequest,
  context: FetchContext,
  next: ChainHandler,
) => Promise<FetchResponse>;

/** Composes `middleware`, outermost first, around `transport`. */
export function composeChain(middleware: readonly ContextMiddleware[], transport: ChainHandler): ChainHandler {
  return middleware.reduceRight<ChainHandler>(
    (next, current) => (request, context) => current(request, context, next),
    transport,
  );
}

export function adaptMiddleware(middleware: Middleware): ContextMiddleware {
  return async (request, context, next) => {
    const response = await middleware(request, (changed) => next(changed, context));
    if (typeof response?.status !== 'number' || response.body === undefined) {
      throw new TypeError('A middleware must return the response of next(request), or an object with status and body.');
    }
    // A middleware that answers by itself may omit what the request implies.
    const { url, mode } = request;
    const defaults = {
      url,
      finalUrl: url,
      redirects: [],
      headers: {},
      notes: [],
      mode: mode === 'auto' ? 'fast' : mode,
    };
    return { ...defaults, ...response };
  };
}

/** Closes the stream of a response that is not returned to the caller. */
export async function discardStream({ stream }: FetchResponse): Promise<void> {
  await stream?.[Symbol.asyncIterator]().return?.();
}
