import { Readable } from 'node:stream';
import type { DebugCapture } from '../browser/render-job.ts';
import { GleanerError } from '../core/errors.ts';
import { EventPublisher } from '../core/events.ts';
import { LIMITS } from '../core/limits.ts';
import { redactSecrets } from '../core/redact.ts';
import type { ClassifiedResponse } from '../extract/classification/refusal.ts';
import { Deadline } from '../network/deadline.ts';
import { getHashRoute } from '../network/hash-route.ts';
import { parseProxyList } from '../network/proxy-pool.ts';
import { parseRequest } from '../network/request.ts';
import { assertCompleteBody, isFlowLoginPage, isUnrequestedPartialContent } from '../network/response-errors.ts';
import { RobotsCache } from '../network/robots.ts';
import { HostThrottle } from '../network/throttle.ts';
import { getProductToken, selectUserAgent } from '../network/user-agent.ts';
import { Session } from '../session/session.ts';
import { BrowserTransport } from './browser-transport.ts';
import { CallHeaders } from './call-headers.ts';
import { type ChainHandler, composeChain, discardStream, type FetchContext } from './chain.ts';
import type { ClientServices } from './client-services.ts';
import { listMiddleware, listRobotsMiddleware } from './middleware/index.ts';
import { needsBrowser } from './options.ts';
import { PageEvaluator } from './page-evaluator.ts';
import { TransportRouter } from './transport-router.ts';
import type * as Types from './types.ts';
import type { FetchRequest, FetchResponse, RequestInput } from './types.ts';

const DEFAULT_TIMEOUT_SECONDS = 20;
/** A shorter value, such as a cookie that holds "en", would match ordinary text. */
const MIN_SECRET_LENGTH = 8;
const MAX_PROBES = 1000;
let lastRequestId = 0;

/** Creates the request and the context of each operation of one call, and sends them down the middleware chain. */
export class FetcherClient implements Types.FetchClient {
  readonly options: Types.FetchOptions;
  readonly events = new EventPublisher(() => this.#listSecrets());
  readonly #services: ClientServices;
  readonly #settings: Types.ClientSettings;
  readonly #callHeaders: CallHeaders;
  readonly #proxies: string[];
  readonly #throttle: HostThrottle;
  readonly #browser: BrowserTransport;
  readonly #robotsCache: RobotsCache;
  readonly #send: ChainHandler;
  readonly #sendRobots: ChainHandler;
  readonly #probes = new Map<string, Promise<ClassifiedResponse | undefined>>();
  #proxyCheck: Promise<void> | undefined;

  constructor(services: ClientServices, options: Types.FetchOptions, settings: Types.ClientSettings) {
    const { http, proxyPool, predictor, flow, getAuthenticator } = services;
    this.options = options;
    this.#services = services;
    this.#settings = settings;
    this.#callHeaders = new CallHeaders(options.headers, settings.headerUrls);
    this.#throttle = new HostThrottle(settings.scheduler ?? services.scheduler, settings.rateLimit, this.events);
    const archive = services.archive?.handleRequest;
    // An archive must see its own request for robots.txt, and a replayed file must not serve other calls.
    this.#robotsCache = archive || settings.interceptor ? new RobotsCache() : services.robotsCache;
    const proxies = (this.#proxies = parseProxyList(options.proxy));
    const browser = (this.#browser = new BrowserTransport(services));
    const router = new TransportRouter({ http, browser, proxyPool, proxies });
    const transport: ChainHandler = (request, context) => router.send(request, context);
    const authentication = flow && {
      flow,
      getAuthenticator,
      siteUrls: settings.siteUrls ?? settings.headerUrls,
      runLoginFlow: (context: FetchContext, siteUrls: Iterable<string>) =>
        browser.runLoginFlow(flow, { ...context, upstream: proxyPool.selectProxy(proxies) }, siteUrls),
    };
    this.#send = composeChain(
      listMiddleware({ ...settings, archive, isReplay: options.replay !== undefined, authentication, predictor }),
      transport,
    );
    this.#sendRobots = composeChain(listRobotsMiddleware(archive, settings.interceptor), transport);
  }

  get signal(): AbortSignal | undefined {
    return this.#settings.signal;
  }

  async load<T>(
    input: string | RequestInput,
    extractor: Types.PageExtractor<T> | Types.RemotePageExtractor<T>,
    { onRedirect, headers, ...renderSettings }: Types.LoadSettings = {},
  ): Promise<Types.LoadResult<T>> {
    const given = typeof input === 'string' ? { url: input } : input;
    const request = await this.#createRequest({ ...given, headers: { ...headers, ...given.headers } }, 'page');
    // The server never sees a hash route, so HTTP would return the app's root.
    if (request.mode === 'auto' && getHashRoute(given.url)) request.mode = 'browser';
    request.steps ??= this.options.steps;
    if (needsBrowser({ ...this.options, ...renderSettings, mode: request.mode, steps: request.steps }))
      request.mode = 'browser';
    const evaluator = this.#createEvaluator(request, extractor);
    const { debugDirectory } = this.#services;
    let capture: DebugCapture | undefined;
    let response: FetchResponse | undefined;
    using deadline = this.#createDeadline();
    const context = this.#createContext(deadline, true, {
      evaluator,
      selectors: extractor.selectors,
      renderSettings,
      onRedirect,
      onDebugCapture: debugDirectory === undefined ? undefined : (latest) => (capture = latest),
      cache: this.#settings.cache ? (this.options.refresh ? 'refresh' : 'use') : 'off',
    });
    let failure: string | undefined;
    try {
      response = await this.#send(request, context);
      const { value, missing } = await this.#readPage(response, evaluator);
      if (missing.length > 0) failure = `Missing fields: ${missing.join(', ')}`;
      assertCompleteBody(response, request.headers);
      this.#settings.onPageLoaded?.(response);
      return { value, response };
    } catch (error) {
      if (!(error instanceof GleanerError)) throw error;
      if (error.code !== 'ABORTED') failure = `${error.code}: ${error.message}`;
      throw error.withDetails({ url: request.url });
    } finally {
      if (debugDirectory !== undefined && failure !== undefined) {
        const { saveDebugFiles } = await import('./debug-recorder.ts');
        const record = { url: request.url, requestId: context.requestId, reason: failure, response, capture };
        await saveDebugFiles(debugDirectory, record, this);
      }
    }
  }

  async request(
    input: RequestInput,
    { robots = false, from }: { robots?: boolean; from?: string } = {},
  ): Promise<FetchResponse> {
    const request = await this.#createRequest(input, 'api');
    // A request from inside the page would lack the bearer token that the app's own code adds.
    const canUsePage = from !== undefined && !this.#services.session.getBearerToken(new URL(request.url).origin);
    if (request.mode === 'browser' && !canUsePage) request.mode = 'fast';
    using deadline = this.#createDeadline();
    const response = await this.#send(request, this.#createContext(deadline, robots, { from }));
    return assertCompleteBody(response, request.headers);
  }

  async stream(
    input: RequestInput,
    { robots = false, maxBytes }: { robots?: boolean; maxBytes?: number } = {},
  ): Promise<Types.StreamedResponse> {
    const request = await this.#createRequest(input, 'download');
    if (request.mode === 'browser') request.mode = 'fast';
    using deadline = this.#createDeadline();
    const response = await this.#send(request, this.#createContext(deadline, robots, maxBytes ? { maxBytes } : {}));
    if (isUnrequestedPartialContent(response, request.headers)) await discardStream(response);
    return toStreamedResponse(assertCompleteBody(response, request.headers));
  }

  async navigate(url: string, navigatePage: Types.NavigatePage): Promise<FetchResponse> {
    const request = await this.#createRequest({ url, mode: 'browser' }, 'navigation');
    using deadline = this.#createDeadline();
    const evaluator = this.#createEvaluator(request, undefined);
    return await this.#send(request, this.#createContext(deadline, false, { evaluator, navigatePage }));
  }

  async getRobots(url: string): Promise<Types.RobotsRules> {
    return this.#getRobotsRules(new URL((await this.#createRequest({ url }, 'robots')).url));
  }

  pauseHost(url: string, milliseconds: number): void {
    this.#throttle.pauseHost(new URL(url).host, milliseconds, 'requested in the response');
  }

  redact(text: string): string {
    return redactSecrets(text, this.#listSecrets());
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await using _archive = this.#services.archive;
    await this.#browser[Symbol.asyncDispose]();
    if (this.options.clearSession) await this.#services.clearSession();
  }

  /** The extraction of the accepted response. A refusal throws, unless `allowErrorPages` is set. */
  async #readPage<T>(response: FetchResponse, evaluator: PageEvaluator<T>): Promise<Types.ExtractionResult<T>> {
    const { inspection, refusal } = await evaluator.evaluate(response);
    if (refusal && !this.options.allowErrorPages) {
      // With a 2xx status the refusal is a classification, which the caller may know to be wrong.
      throw response.status < 300
        ? refusal.withMessage(`${refusal.message} To read the page anyway, set \`allowErrorPages\`.`)
        : refusal;
    }
    if (refusal) response.notes.push(`Read because of \`allowErrorPages\`: ${refusal.message}`);
    if (inspection.decodingError) response.notes.push(inspection.decodingError);
    if (response.mode !== 'browser' && inspection.classification.isShell) {
      response.notes.push(
        'The page is an app shell, whose content needs a render: use mode "auto" (GET only) or "browser".',
      );
    }
    if (response.mode === 'fast' && this.options.mode === 'readable') response.mode = 'readable';
    return evaluator.extract(response);
  }

  async #createRequest(input: RequestInput, kind: FetchRequest['kind']): Promise<FetchRequest> {
    const { url, method, headers, body } = parseRequest(input);
    if (this.#proxies.length > 0) await (this.#proxyCheck ??= this.#services.proxyPool.assertAllowed(this.#proxies));
    const { mode = this.options.mode ?? 'auto', steps, rateLimit, label, userData } = input;
    Object.assign(headers, this.#callHeaders.getHeaders(url));
    return {
      kind,
      url: url.href,
      method,
      headers,
      body,
      mode: mode === 'readable' ? 'fast' : mode,
      steps,
      rateLimit,
      label,
      userData,
    };
  }

  #createEvaluator<T>(
    { url, mode, method }: FetchRequest,
    extractor: Types.PageExtractor<T> | Types.RemotePageExtractor<T> | undefined,
  ): PageEvaluator<T> {
    const { flow } = this.#services;
    const appliesFlow = flow && !isFlowLoginPage(flow, new URL(url));
    return new PageEvaluator(extractor, {
      flow: appliesFlow ? flow : undefined,
      isAdaptive: mode === 'auto',
      fetchProbe: async (probeUrl, probeMode) => {
        if (method !== 'GET') return undefined;
        if (this.#probes.size >= MAX_PROBES) this.#probes.clear();
        return this.#probes.getOrInsertComputed(`${probeMode} ${probeUrl}`, () =>
          this.#fetchProbe(probeUrl, probeMode),
        );
      },
    });
  }

  async #fetchProbe(url: string, mode: Types.UsedMode): Promise<ClassifiedResponse | undefined> {
    const request = await this.#createRequest({ url, mode }, 'page');
    const evaluator = this.#createEvaluator(request, undefined);
    using deadline = this.#createDeadline();
    try {
      const response = await this.#send(request, this.#createContext(deadline, true, { evaluator }));
      const { classification } = await evaluator.inspect(response);
      return { url, finalUrl: response.finalUrl, status: response.status, classification };
    } catch (error) {
      if (!(error instanceof GleanerError) || error.code === 'ABORTED') throw error;
      return undefined;
    }
  }

  readonly #createDeadline = (signal = this.#settings.signal): Deadline =>
    new Deadline(this.options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, signal);

  #createContext(deadline: Deadline, obeysRobots: boolean, overrides: Partial<FetchContext>): FetchContext {
    const { options } = this;
    return {
      requestId: ++lastRequestId,
      deadline,
      options,
      session: this.#services.session,
      events: this.events,
      throttle: this.#throttle,
      getRobots: obeysRobots && options.respectRobots !== false ? this.#getRobotsRules : undefined,
      locale: options.locale,
      cache: 'off',
      maxBytes: options.maxBytes ?? LIMITS.bodyBytes,
      createDeadline: this.#createDeadline,
      ...overrides,
    };
  }

  /** All calls share the result, so the request has no call's cookies or headers, and no call can cancel it. */
  readonly #getRobotsRules = ({ origin }: URL): Types.RobotsRules | Promise<Types.RobotsRules> => {
    const mode = this.options.mode === 'fingerprint' ? 'fingerprint' : 'fast';
    const userAgent = selectUserAgent(this.options, this.#services.session.userAgent, mode);
    return this.#robotsCache.getRules(origin, getProductToken(userAgent ?? ''), async (url) => {
      using deadline = this.#createDeadline(this.#services.closing);
      const context = this.#createContext(deadline, false, { session: new Session(), maxBytes: Infinity });
      const headers = { accept: 'text/plain, */*', ...(userAgent && { 'user-agent': userAgent }) };
      return toStreamedResponse(await this.#sendRobots({ kind: 'robots', url, method: 'GET', headers, mode }, context));
    });
  };

  #listSecrets(): string[] {
    const { session } = this.#services;
    const values = [...session.getCookies(), ...session.getItems(), ...session.getBearerTokens()].map(
      ({ value }) => value,
    );
    return [...values, ...this.#callHeaders.listSecrets()].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  }
}

/** A middleware may answer a streamed request with a complete body. */
function toStreamedResponse({ stream, body, ...head }: FetchResponse): Types.StreamedResponse {
  return { ...head, body: stream ?? Readable.from([Buffer.from(body)]) };
}
