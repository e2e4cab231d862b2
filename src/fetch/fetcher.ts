import type { Session } from '../session/session.ts';
import { SessionManager } from '../session/session-manager.ts';
import { ResponseCache } from '../store/response-cache.ts';
import { RenderingTypePredictor } from './rendering-type-predictor.ts';
import type { BrowserService } from '../browser/browser-service.ts';
import { readLoginFlow } from '../browser/login/flow.ts';
import { FetcherClient } from './client.ts';
import type { ClientServices } from './client-services.ts';
import { createArchiveMiddleware } from './middleware/archive.ts';
import { validateFetchOptions } from './options.ts';
import { RenderSlots } from './render-slots.ts';
import { VerdictStore } from './verdict-store.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';
import { AddressFilter, type Resolver } from '../network/address-filter.ts';
import { HttpTransport } from '../http/http-transport.ts';
import { HttpDispatcher } from '../http/dispatcher.ts';
import { SecurityStore } from '../store/security-store.ts';
import { LoginLimiter } from './login-limiter.ts';
import { SessionAuthenticator } from './session-authenticator.ts';
import { parseProxyUrl, ProxyPool } from '../network/proxy-pool.ts';
import { RobotsCache } from '../network/robots.ts';
import { TlsSettings } from '../network/tls-settings.ts';
import { LocalScheduler } from '../network/scheduler.ts';
import type { FetchClient, ClientSettings, FetchResponse, FetchOptions, LoginFlow } from './types.ts';

export interface FetcherSettings {
  home: string;
  /** The directory whose login flows may be used. */
  project: string | undefined;
  isProjectTrusted?: () => boolean;
  allowPrivate: readonly string[];
  resolver: Resolver | undefined;
  /** The `contact` setting, for the default user agent. */
  contact?: string | undefined;
  /** The default of `ClientSettings.interceptor`. */
  getInterceptor?: ((sessionId: string | undefined) => ClientSettings['interceptor']) | undefined;
  /** Where the pages that fail or lack a field are saved. */
  debugDirectory?: string | undefined;
  browserEndpoint?: string | undefined;
  /** Called once, before the first HTTPS connection or browser launch. */
  loadTlsSettings?: (() => TlsSettings) | undefined;
}

/** Owns the services that the calls of one Gleaner share, and injects them into each call's client. */
export class Fetcher implements AsyncDisposable {
  readonly addressFilter: AddressFilter;
  readonly sessions: SessionManager;
  readonly cache: ResponseCache;
  readonly security: SecurityStore;
  readonly #settings: FetcherSettings;
  readonly #proxyPool: ProxyPool;
  readonly #dispatcher: HttpDispatcher;
  readonly #http: HttpTransport;
  readonly #predictor: RenderingTypePredictor;
  readonly #scheduler = new LocalScheduler();
  readonly #robotsCache = new RobotsCache();
  readonly #renderSlots = new RenderSlots();
  readonly #authenticators = new WeakMap<Session, SessionAuthenticator>();
  readonly #closing = new AbortController();
  #tls: TlsSettings | undefined;
  #forwardProxy: Promise<ForwardProxy> | undefined;
  #browsers: Promise<BrowserService> | undefined;

  constructor(settings: FetcherSettings) {
    this.#settings = settings;
    this.addressFilter = new AddressFilter(settings.allowPrivate, settings.resolver);
    this.sessions = new SessionManager(settings.home);
    this.security = new SecurityStore(settings.home);
    this.cache = new ResponseCache(settings.home);
    this.#proxyPool = new ProxyPool(this.addressFilter);
    this.#dispatcher = new HttpDispatcher(
      this.addressFilter,
      () => this.#startForwardProxy(),
      () => this.#getTls(),
    );
    this.#http = new HttpTransport(this.addressFilter, this.cache, this.#dispatcher);
    this.#predictor = new RenderingTypePredictor(new VerdictStore(settings.home));
  }

  /** Aborts when the fetcher is disposed of. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  createClient(callOptions: FetchOptions, settings: ClientSettings = {}): FetchClient {
    const options = { ...callOptions, contact: this.#settings.contact };
    validateFetchOptions(options);
    const session = this.sessions.get(options.sessionId);
    const services: ClientServices = {
      addressFilter: this.addressFilter,
      http: this.#http,
      proxyPool: this.#proxyPool,
      scheduler: this.#scheduler,
      robotsCache: this.#robotsCache,
      predictor: this.#predictor,
      archive: createArchiveMiddleware(options, this.#settings.home),
      closing: this.closing,
      debugDirectory: this.#settings.debugDirectory,
      session,
      flow: this.getLoginFlow(session),
      getAuthenticator: () => this.getAuthenticator(session),
      createRenderer: async () => (await this.getBrowsers()).createRenderer(session, options),
      acquireRenderSlot: (signal) => this.#renderSlots.acquire(signal),
      clearSession: () => this.clearSession(session),
    };
    const signal = settings.signal ? AbortSignal.any([settings.signal, this.closing]) : this.closing;
    const interceptor = this.#settings.getInterceptor?.(session.id);
    const client = new FetcherClient(services, options, { interceptor, ...settings, signal });
    if (options.saveSession) session.save();
    return client;
  }

  getBrowsers(): Promise<BrowserService> {
    const { home } = this.#settings;
    const forwardProxy = (): Promise<ForwardProxy> => this.#startForwardProxy();
    this.#browsers ??= import('../browser/browser-service.ts').then(
      ({ BrowserService }) => new BrowserService({ home, forwardProxy, endpoint: this.#settings.browserEndpoint }),
    );
    return this.#browsers;
  }

  /** The page that `web_browser` has open in the session, in its current state. */
  async getInteractivePage(sessionId: string): Promise<FetchResponse | undefined> {
    return (await this.#browsers)?.readInteractivePage(this.sessions.get(sessionId));
  }

  getLoginFlow({ id }: Session): LoginFlow | undefined {
    const { project, isProjectTrusted } = this.#settings;
    return id === undefined || project === undefined ? undefined : readLoginFlow(project, id, isProjectTrusted);
  }

  getAuthenticator(session: Session): SessionAuthenticator {
    return this.#authenticators.getOrInsertComputed(
      session,
      () => new SessionAuthenticator(session, new LoginLimiter(this.security, session.id ?? '')),
    );
  }

  /** Validates a `proxy` parameter, and returns its URL. */
  async validateProxy(proxy: string): Promise<string> {
    const { href } = parseProxyUrl(proxy);
    await this.#proxyPool.assertAllowed([href]);
    return href;
  }

  /** Deletes the session, its browser contexts, and its cached pages, results and snapshots. */
  async clearSession(session: Session): Promise<void> {
    await (await this.#browsers)?.closeSessionContexts(session);
    session.clear();
    this.#authenticators.delete(session);
    if (session.id === undefined) return;
    this.cache.deleteSession(session.id);
    (await import('../store/results.ts')).ResultStore.deleteSession(this.#settings.home, session.id);
    (await import('../store/snapshots.ts')).deleteSessionSnapshots(this.#settings.home, session.id);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    using _sessions = this.sessions;
    using _security = this.security;
    using _cache = this.cache;
    using _predictor = this.#predictor;
    await using _dispatcher = this.#dispatcher;
    await using _forwardProxy = await this.#forwardProxy;
    await using _browsers = await this.#browsers;
  }

  #getTls(): TlsSettings {
    return (this.#tls ??= this.#settings.loadTlsSettings?.() ?? new TlsSettings());
  }

  async #startForwardProxy(): Promise<ForwardProxy> {
    const tls = this.#getTls();
    return (this.#forwardProxy ??= import('../network/forward-proxy.ts').then(({ ForwardProxy }) =>
      ForwardProxy.start(this.addressFilter, tls),
    ));
  }
}
