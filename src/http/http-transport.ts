import { LIMITS } from '../core/limits.ts';
import type { AddressFilter } from '../network/address-filter.ts';
import { limitBodySize, readBody } from '../network/body.ts';
import { toNetworkError } from '../network/network-error.ts';
import type { HttpContext } from '../network/request-context.ts';
import { assertAllowedByRobots } from '../network/robots.ts';
import {
  discardBody,
  type Interceptor,
  type SendRequest,
  type TransportRequest,
} from '../network/transport-message.ts';
import type { FetchResponse } from '../network/types.ts';
import type { ResponseCache } from '../store/response-cache.ts';
import { createCacheInterceptor } from './cache.ts';
import { applySessionCredentials } from './session-credentials.ts';
import type { HttpDispatcher } from './dispatcher.ts';
import { type FinalResponse, followRedirects } from './redirects.ts';

const EMPTY_BODY = new Uint8Array();

/** Makes one HTTP attempt. The request of each redirect passes the interceptors in the order listed. */
export class HttpTransport {
  readonly #send: SendRequest;

  constructor(addressFilter: AddressFilter, cache: ResponseCache, dispatcher: HttpDispatcher) {
    const interceptors = [
      createAddressInterceptor(addressFilter),
      applyRobotsRules,
      addDefaultHeaders,
      createCacheInterceptor(cache),
      holdHostSlot,
      applySessionCredentials,
    ];
    this.#send = interceptors.reduceRight<SendRequest>(
      (next, interceptor) => (request, context) => interceptor(request, context, next),
      (request, context) =>
        dispatcher.send(request, context).catch((error: unknown) => throwNetworkError(error, request.url, context)),
    );
  }

  async send(request: TransportRequest, context: HttpContext): Promise<FetchResponse> {
    const incoming = await followRedirects(request, context, this.#send);
    const { finalUrl, redirects, status, headers, note } = incoming;
    const response: FetchResponse = {
      url: request.url.href,
      finalUrl,
      redirects,
      status,
      headers,
      mode: context.transport,
      notes: note ? [note] : [],
      body: EMPTY_BODY,
    };
    if (context.isStreamed) response.stream = streamBody(incoming, context);
    else response.body = await bufferBody(incoming, context);
    return response;
  }
}

async function bufferBody({ body, finalUrl, status }: FinalResponse, context: HttpContext): Promise<Uint8Array> {
  try {
    return await readBody(body, context.maxBytes, finalUrl);
  } catch (error) {
    context.deadline.signal.throwIfAborted();
    const networkError = toNetworkError(error, new URL(finalUrl));
    if (networkError.code !== 'NETWORK_ERROR') throw networkError;
    // The error status is more informative than the truncation of its page.
    if (status >= 400) return new Uint8Array();
    throw networkError.withDetails({ reason: 'partial' });
  }
}

/** The timeout runs only while a chunk is awaited, and restarts after every `LIMITS.streamStepBytes`. */
function streamBody(response: FinalResponse, context: HttpContext): AsyncIterable<Uint8Array> {
  const { deadline, maxBytes } = context;
  const chunks = limitBodySize(response.body, maxBytes, response.finalUrl);
  response.body.on('error', () => {});
  let step: { bytes: number; budgetMs?: number } = { bytes: 0 };
  const iterator: AsyncIterableIterator<Uint8Array> = {
    [Symbol.asyncIterator]: () => iterator,
    async next() {
      using _timer = deadline.restart(step.budgetMs);
      const result = await chunks
        .next()
        .catch((error) => throwNetworkError(error, new URL(response.finalUrl), context));
      const bytes = step.bytes + (result.done ? 0 : result.value.length);
      step = bytes < LIMITS.streamStepBytes ? { bytes, budgetMs: deadline.remainingMs } : { bytes: 0 };
      return result;
    },
    async return() {
      discardBody(response);
      return { done: true, value: undefined };
    },
  };
  return iterator;
}

function throwNetworkError(error: unknown, url: URL, { deadline }: HttpContext): never {
  deadline.signal.throwIfAborted();
  throw toNetworkError(error, url);
}

/** Checks IP literals, which are never resolved. Host names are checked when the connection resolves them. */
function createAddressInterceptor(addressFilter: AddressFilter): Interceptor {
  return (request, context, next) => {
    const error = addressFilter.getBlockError(request.url);
    return error ? Promise.reject(error) : next(request, context);
  };
}

const applyRobotsRules: Interceptor = async (request, context, next) => {
  const crawlDelayMs = await assertAllowedByRobots(request.url, context);
  return next(crawlDelayMs > 0 ? { ...request, crawlDelayMs } : request, context);
};

const addDefaultHeaders: Interceptor = (request, context, next) => {
  const { userAgent, locale, transport } = context;
  const headers: Record<string, string> = {};
  if (userAgent) headers['user-agent'] = userAgent;
  if (locale) headers['accept-language'] = `${locale},${locale.split('-')[0]};q=0.9`;
  if (transport === 'fast') headers.accept = 'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8';
  return next({ ...request, headers: Object.assign(headers, request.headers) }, context);
};

const holdHostSlot: Interceptor = async (request, context, next) => {
  if (context.holdsHostSlot) return next(request, context);
  const slot = await context.throttle.acquireSlot(request.url.host, context, request.crawlDelayMs, request.rateLimit);
  const release = (): void => slot[Symbol.dispose]();
  const startedAt = performance.now();
  try {
    const response = await next(request, context);
    slot.recordResponse(response, performance.now() - startedAt);
    if (context.isStreamed || response.body.destroyed) release();
    else response.body.once('close', release);
    return response;
  } catch (error) {
    slot.recordError(error);
    release();
    throw error;
  }
};
