import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../core/limits.ts';
import { getRemainingMs, getWaitDeadline, raceAbort, raceTimeout } from '../core/timeouts.ts';
import { createBodyTooLargeError } from '../network/body.ts';
import type { FetchOptions, FetchResponse, HttpRequest, LoginFlow } from '../network/types.ts';
import type { Session } from '../session/session.ts';
import { readAccessibilityTree } from './aria-snapshot.ts';
import type { ContextPool } from './context-pool.ts';
import { toBrowserError } from './errors.ts';
import { resolveIdentity } from './identity.ts';
import { callInjectedScript } from './injected-script.ts';
import { toHeaderRecord } from './interceptor.ts';
import type { ParsedLoginFlow } from './login/flow.ts';
import type { BrowserJob, LoginJob, DebugCapture, Renderer, RenderJob } from './render-job.ts';
import { PageRender, type RenderShortcuts } from './render/page-render.ts';
import { RouteDiscovery } from './render/route-discovery.ts';
import type { SessionContext } from './session-context.ts';
import { SiteShortcuts } from './shortcuts/site-shortcuts.ts';
import type { UploadPolicy } from './steps/upload.ts';
import type { Tab } from './tab.ts';

/** How long a finished call waits for the rest of the session's storage. */
const FLUSH_TIMEOUT_MS = 10_000;
const DEBUG_CAPTURE_TIMEOUT_MS = 3000;

/** The browser transport of one client. */
export class SessionRenderer implements Renderer {
  readonly #contexts: ContextPool;
  readonly #session: Session;
  readonly #options: FetchOptions;
  readonly #uploads: UploadPolicy | undefined;
  readonly #usedContexts = new Set<SessionContext>();
  readonly #sites = new Map<string, { shortcuts: SiteShortcuts; routes: RouteDiscovery }>();

  constructor(contexts: ContextPool, session: Session, options: FetchOptions, uploads?: UploadPolicy) {
    this.#contexts = contexts;
    this.#session = session;
    this.#options = options;
    this.#uploads = uploads;
  }

  render(job: RenderJob): Promise<FetchResponse> {
    const renders: PageRender[] = [];
    const { onDebugCapture } = job;
    return this.#runInTab(
      job,
      (tab, context, timedJob) => this.#renderInTab(tab, context, { ...job, ...timedJob }, renders),
      onDebugCapture && (async (tab) => onDebugCapture(await captureDebugState(tab, renders.at(-1)))),
    );
  }

  async requestFrom(from: string, request: HttpRequest, job: BrowserJob): Promise<FetchResponse | undefined> {
    if (new URL(from).origin !== new URL(request.url).origin) return undefined;
    const maxBytes = this.#options.maxBytes ?? LIMITS.bodyBytes;
    const response = await this.#runInTab(job, async (tab, context, timedJob) => {
      const pageJob = { ...timedJob, url: from, headers: {}, selectors: [], checkNavigation: undefined };
      if (tab.page.url() !== from || tab.isSandboxed) await this.#renderInTab(tab, context, pageJob, []);
      const { url, method, headers, body } = request;
      return callInjectedScript(tab, 'sendRequest', { url, method, headers, body }, maxBytes);
    });
    if (!response) return undefined;
    if (response.body === undefined) throw createBodyTooLargeError(request.url, maxBytes);
    return {
      url: request.url,
      finalUrl: response.url,
      redirects: response.url === request.url ? [] : [request.url],
      status: response.status,
      headers: toHeaderRecord(response.headers.map(([name, value]) => ({ name, value }))),
      body: Uint8Array.fromBase64(response.body),
      mode: 'browser',
      notes: [],
    };
  }

  async logIn(flow: LoginFlow, job: LoginJob): Promise<string | undefined> {
    const { runLoginFlow } = await import('./login/login.ts');
    return this.#runInContext(job, (context, timedJob) =>
      runLoginFlow(flow as ParsedLoginFlow, context, { ...job, ...timedJob }),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#session.id === undefined) return this.#contexts.closeSessionContexts(this.#session);
    for (const context of this.#usedContexts) {
      using _lease = context.acquireLease();
      // The call already has its result, so a crashed browser is not an error here.
      await raceTimeout(FLUSH_TIMEOUT_MS, context.state.flush()).catch(() => {});
    }
  }

  /** Appends each attempt to `renders`. */
  async #renderInTab(tab: Tab, context: SessionContext, job: RenderJob, renders: PageRender[]): Promise<FetchResponse> {
    const { proxy } = context;
    const { origin } = new URL(job.url);
    const site = this.#sites.getOrInsertComputed(origin, () => ({
      shortcuts: new SiteShortcuts(origin),
      routes: new RouteDiscovery(),
    }));
    const environment = { tab, proxy, options: this.#options, uploads: this.#uploads };
    const endsAt = performance.now() + job.remainingMs;
    const renewTimeout = (): number => job.renewTimeout?.() ?? getRemainingMs(endsAt);
    const createRender = async (shortcuts: RenderShortcuts): Promise<PageRender> => {
      if (renders.length > 0 && job.minIntervalMs) await sleep(job.minIntervalMs, undefined, { signal: job.signal });
      const remainingMs = renders.length > 0 ? renewTimeout() : getRemainingMs(endsAt);
      renders.push(new PageRender(environment, { ...job, remainingMs }, shortcuts));
      return renders.at(-1)!;
    };
    const allowsShortcuts = this.#allowsShortcuts(job);
    // Mouse input and screenshots need the painted viewport. A caller-owned context keeps its own emulation.
    if (proxy) await tab.setPainting(!allowsShortcuts || job.onDebugCapture !== undefined);
    const response = allowsShortcuts
      ? await site.shortcuts.render({ tab, job, createRender, requestOverHttp: this.#createHttpRequest(context, job) })
      : await (await createRender({})).run();
    if (typeof response.body === 'string') {
      if (job.axTree) response.axTree = await readAccessibilityTree(tab.page);
      await job.onBrowserPage?.(tab.page, response);
      if (job.discoverRoutes && response.status < 400) {
        const budgetMs = getRemainingMs(getWaitDeadline({ signal: job.signal, remainingMs: renewTimeout() })) / 2;
        const routes = await site.routes.discoverRoutes(tab, renders.at(-1)!.routeSignatures, budgetMs);
        if (routes)
          Object.assign(response, { discoveredUrls: routes.urls, notes: [...response.notes, ...routes.notes] });
      }
    }
    if (tab.isSandboxed) site.shortcuts.discardWarmTab(tab);
    tab.release({ keepsRunning: site.shortcuts.isWarm(tab) });
    return response;
  }

  /** A login is left to the browser, because another tab may have renewed a cookie that the session does not have yet. */
  #createHttpRequest(context: SessionContext, { requestOverHttp }: RenderJob): RenderJob['requestOverHttp'] {
    if (!requestOverHttp || !context.hasHttpIdentity || this.#session.id !== undefined) return undefined;
    return async (maxBytes) => {
      const response = await requestOverHttp(maxBytes);
      await context.state.syncToBrowser();
      return response;
    };
  }

  /** A shortcut may render a page twice, and its verification compares only the DOM. */
  #allowsShortcuts({
    allowRenderShortcuts,
    skipPredictions,
    method = 'GET',
    steps,
    onBrowserPage,
    onExchange,
  }: RenderJob): boolean {
    const { scroll, captureResponses, logs } = this.#options;
    const needsFullLoad = steps?.length || onBrowserPage || onExchange || scroll || captureResponses?.length || logs;
    return Boolean(allowRenderShortcuts) && !skipPredictions && method === 'GET' && !needsFullLoad;
  }

  /** `work` receives the job with the time that remains after Chromium has started. */
  async #runInContext<T>(job: BrowserJob, work: (context: SessionContext, job: BrowserJob) => Promise<T>): Promise<T> {
    const { signal, upstream } = job;
    const endsAt = performance.now() + job.remainingMs;
    try {
      const identity = resolveIdentity(this.#session, this.#options, upstream);
      const context = await raceAbort(this.#contexts.getContext(this.#session, identity), signal);
      using _lease = context.acquireLease();
      this.#usedContexts.add(context);
      return await work(context, { signal, upstream, remainingMs: endsAt - performance.now() });
    } catch (error) {
      throw signal.aborted ? signal.reason : toBrowserError(error);
    }
  }

  /** `inspectTab` runs after `work` has succeeded, failed or timed out, while the tab is still open. */
  #runInTab<T>(
    job: BrowserJob,
    work: (tab: Tab, context: SessionContext, job: BrowserJob) => Promise<T>,
    inspectTab?: (tab: Tab) => Promise<void>,
  ): Promise<T> {
    const endsAt = performance.now() + job.remainingMs;
    return this.#runInContext(job, async (context) => {
      const acquisition = context.acquireTab();
      const runWork = async (tab: Tab): Promise<T> => {
        await context.state.syncToBrowser(tab);
        const result = await work(tab, context, { ...job, remainingMs: endsAt - performance.now() });
        await context.state.syncToSession(tab);
        return result;
      };
      try {
        const result = await raceAbort(acquisition.then(runWork), job.signal).finally(
          () => inspectTab && acquisition.then(inspectTab),
        );
        context.releaseTab(await acquisition);
        return result;
      } catch (error) {
        void acquisition.then((tab) => tab.close()).catch(() => {});
        // The server may have renewed a cookie before the failure.
        await raceTimeout(1000, context.state.syncToSession()).catch(() => {});
        throw error;
      }
    });
  }
}

/** Each part is optional, because the page may be unresponsive. */
async function captureDebugState(tab: Tab, render: PageRender | undefined): Promise<DebugCapture> {
  const tryCapture = <T>(work: Promise<T> | undefined): Promise<T | undefined> =>
    raceTimeout(DEBUG_CAPTURE_TIMEOUT_MS, Promise.resolve(work)).catch(() => undefined);
  const [state, screenshot] = await Promise.all([
    tryCapture(render?.captureState()),
    tryCapture(tab.page.screenshot()),
  ]);
  return { html: state?.body, screenshot, consoleLog: render?.monitor.consoleLog ?? [] };
}
