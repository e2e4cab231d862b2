import { GleanerError, toGleanerError } from '../core/errors.ts';
import type { HttpTransport } from '../http/http-transport.ts';
import type { ProxyPool } from '../network/proxy-pool.ts';
import { createTransportRequest } from '../network/request.ts';
import { createPage } from '../network/response.ts';
import type { TransportRequest } from '../network/transport-message.ts';
import { selectUserAgent } from '../network/user-agent.ts';
import { parseJson } from '../store/json.ts';
import type { AttemptContext, BrowserTransport } from './browser-transport.ts';
import type { FetchContext } from './chain.ts';
import type { FetchRequest, FetchResponse } from './types.ts';

export interface TransportServices {
  http: HttpTransport;
  browser: BrowserTransport;
  proxyPool: ProxyPool;
  /** The call's upstream proxies. */
  proxies: readonly string[];
}

/** Statuses that reject a proxy's address or credentials. */
const PROXY_FAILURE_STATUSES = new Set([407, 429]);

/** The end of the middleware chain: selects a proxy and the transport for one attempt, and publishes its events. */
export class TransportRouter {
  readonly #services: TransportServices;

  constructor(services: TransportServices) {
    this.#services = services;
  }

  async send(request: FetchRequest, context: FetchContext): Promise<FetchResponse> {
    const { events, requestId } = context;
    const { url, method, mode, kind } = request;
    const upstream = this.#services.proxyPool.selectProxy(this.#services.proxies);
    const startedAt = performance.now();
    events.publish({ type: 'request.start', requestId, method, url, mode, kind });
    try {
      const response = await this.#dispatch(request, { ...context, upstream });
      const { status } = response;
      const finalUrl = response.finalUrl === url ? undefined : response.finalUrl;
      const durationMs = Math.round(performance.now() - startedAt);
      events.publish({ type: 'request.end', requestId, url, status, finalUrl, durationMs });
      if (upstream) this.#recordProxyOutcome(upstream, PROXY_FAILURE_STATUSES.has(status), context);
      return response;
    } catch (error) {
      const { code, message } = toGleanerError(error);
      const durationMs = Math.round(performance.now() - startedAt);
      if (error instanceof GleanerError)
        events.publish({ type: 'request.error', requestId, url, code, message, durationMs });
      if (!upstream || (code !== 'NETWORK_ERROR' && code !== 'TIMEOUT')) throw error;
      this.#recordProxyOutcome(upstream, true, context);
      if (this.#services.proxies.length < 2 || code === 'TIMEOUT') throw error;
      // An error that is final for this proxy, such as rejected credentials, may not occur with the next.
      throw new GleanerError('NETWORK_ERROR', message, { ...toGleanerError(error).details, retryable: true });
    }
  }

  async #dispatch(request: FetchRequest, context: AttemptContext): Promise<FetchResponse> {
    const { browser } = this.#services;
    const { navigatePage, from } = context;
    const outgoing = { ...createTransportRequest(request), rateLimit: request.rateLimit };
    if (navigatePage) return browser.navigate(outgoing, (job) => navigatePage(request, job), context);
    if (request.mode !== 'browser') return this.#sendHttp(request, outgoing, context);
    if (request.kind === 'page') {
      return this.#verifyCompleteBody(
        await browser.render(outgoing, request.steps, context),
        request,
        outgoing,
        context,
      );
    }
    const response = from === undefined ? undefined : await browser.requestFromPage(from, outgoing, context);
    return response ?? this.#sendHttp(request, outgoing, context);
  }

  #sendHttp({ mode, kind }: FetchRequest, outgoing: TransportRequest, context: AttemptContext): Promise<FetchResponse> {
    const transport = mode === 'fingerprint' ? 'fingerprint' : 'fast';
    return this.#services.http.send(outgoing, {
      ...context,
      transport,
      userAgent: selectUserAgent(context.options, context.session.userAgent, transport),
      isStreamed: kind === 'download' || kind === 'robots',
    });
  }

  /** Valid JSON is complete. Any other body that Chromium may have truncated is fetched again over HTTP. */
  async #verifyCompleteBody(
    response: FetchResponse,
    request: FetchRequest,
    outgoing: TransportRequest,
    context: AttemptContext,
  ): Promise<FetchResponse> {
    if (!response.mayBeTruncated || response.status !== 200 || request.method !== 'GET' || request.steps)
      return response;
    if (parseJson(createPage(response).source) !== undefined) return response;
    const refetched = await this.#sendHttp(request, outgoing, context).catch((error: GleanerError) => {
      if (error.details?.reason === 'partial' || error.code === 'ABORTED') throw error;
    });
    const isSameResource =
      refetched?.status === 200 && refetched.headers['content-type'] === response.headers['content-type'];
    return isSameResource ? { ...response, body: refetched.body } : response;
  }

  #recordProxyOutcome(proxy: string, hasFailed: boolean, { events }: FetchContext): void {
    const { proxyPool, proxies } = this.#services;
    if (!hasFailed) return proxyPool.recordSuccess(proxy);
    const durationMs = proxies.length > 1 ? proxyPool.recordFailure(proxy) : undefined;
    if (durationMs) events.publish({ type: 'proxy.pause', proxy: new URL(proxy).host, durationMs });
  }
}
