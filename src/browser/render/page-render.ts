import { setTimeout as sleep } from 'node:timers/promises';
import type { Request } from 'playwright';
import { getErrorMessage, GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { getRemainingMs, getWaitDeadline } from '../../core/timeouts.ts';
import { classifyPage } from '../../extract/classification/classify-page.ts';
import { isPlaceholder } from '../../extract/classification/placeholder.ts';
import { detectRefusal, type RefusalKind } from '../../extract/classification/refusal.ts';
import { createBodyTooLargeError } from '../../network/body.ts';
import type { ForwardProxy } from '../../network/forward-proxy.ts';
import { createPage } from '../../network/response.ts';
import type { FetchOptions, FetchResponse, RenderedPageState } from '../../network/types.ts';
import { selectAll, validateSelector } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { captureTab, getRenderedContentType, type TabCapture, waitForTabIdle } from '../capture.ts';
import { createLoadError, isNavigationInterruption } from '../errors.ts';
import type { IdleResult } from '../injected/idle.ts';
import { PageMonitor } from '../page-monitor.ts';
import type { RenderJob } from '../render-job.ts';
import type { StepContext } from '../steps/execute.ts';
import { parseSteps } from '../steps/step.ts';
import type { UploadPolicy } from '../steps/upload.ts';
import { isMainDocument, type Tab } from '../tab.ts';
import { createFullWait, createScrollOptions, createStepWait, createZeroWait } from '../waits.ts';
import { DocumentLoader, getContentLength, type LoadedDocument } from './document-loader.ts';
import { type InteractionTarget, paginateByClick, runRenderSteps } from './interaction.ts';
import { splitPagination } from './pagination.ts';
import { ResponseCapture } from './response-capture.ts';

export interface RenderEnvironment {
  tab: Tab;
  options: FetchOptions;
  proxy: ForwardProxy | undefined;
  uploads: UploadPolicy | undefined;
}

/** Work that a render may skip. `SiteShortcuts` decides when that is safe. */
export interface RenderShortcuts {
  /** The already fetched head of the URL's document. The tab's app navigates to the URL without loading it. */
  appShell?: Omit<LoadedDocument, 'body'>;
  blockedHostnames?: readonly string[];
  skippedSources?: readonly string[];
}

/** A consent page may reappear after each refusal. */
const MAX_CONSENT_ATTEMPTS = 2;
const SIZE_CHECK_INTERVAL_MS = 1000;

/** Loads one URL in a tab, runs its steps, waits for its content, and serializes it. */
export class PageRender implements InteractionTarget {
  readonly monitor: PageMonitor;
  readonly loader: DocumentLoader;
  /** The slow tasks that the last capture awaited. */
  slowTasks: IdleResult['slowTasks'] = [];
  /** From the last capture, if the job has `discoverRoutes`. */
  routeSignatures: string[] = [];
  readonly #environment: RenderEnvironment;
  readonly #tab: Tab;
  readonly #job: RenderJob;
  readonly #shortcuts: RenderShortcuts;
  readonly #responses: ResponseCapture;
  readonly #maxBytes: number;
  readonly #documentRequests = new Set<Request>();
  readonly #notes = new Set<string>();
  #endsAt: number;
  #consentAttemptCount = 0;

  constructor(environment: RenderEnvironment, job: RenderJob, shortcuts: RenderShortcuts = {}) {
    const { tab, options, proxy } = environment;
    if (options.waitFor) validateSelector(options.waitFor);
    this.#environment = environment;
    this.#tab = tab;
    this.#job = job;
    this.#shortcuts = shortcuts;
    this.#maxBytes = options.maxBytes ?? LIMITS.bodyBytes;
    this.#endsAt = getWaitDeadline(job);
    this.#responses = new ResponseCapture(options.captureResponses, job.onExchange);
    this.loader = new DocumentLoader(job, this.#maxBytes, proxy, shortcuts.blockedHostnames);
    this.monitor = new PageMonitor(tab.page, proxy, (request) => this.#responses.add(request));
  }

  async run(): Promise<FetchResponse> {
    const { page } = this.#tab;
    page.on('request', this.#onRequest).on('requestfailed', this.#onRequestFailed).on('close', this.#onClose);
    const unrendered = this.loader.earlyResult.then((document) => this.#createUnrenderedResponse(document));
    using _monitor = this.monitor;
    using _sizeCheck = setInterval(() => void this.#checkSize().catch(() => {}), SIZE_CHECK_INTERVAL_MS);
    try {
      return (await Promise.race([unrendered, this.#render()])) ?? (await unrendered);
    } finally {
      page.off('request', this.#onRequest).off('requestfailed', this.#onRequestFailed).off('close', this.#onClose);
    }
  }

  get stepContext(): StepContext {
    const { tab, proxy, uploads } = this.#environment;
    const prepareRepetition = (): Promise<number> => this.startNextPage();
    return { tab, proxy, uploads, endsAt: this.#endsAt, observer: this.loader, prepareRepetition };
  }

  /** Applies the host's delay and restarts the timeout. Returns the new deadline. */
  async startNextPage(): Promise<number> {
    const { minIntervalMs, renewTimeout, signal } = this.#job;
    renewTimeout?.();
    if (minIntervalMs) await sleep(minIntervalMs, undefined, { signal });
    if (renewTimeout) this.#endsAt = getWaitDeadline({ signal, remainingMs: renewTimeout() });
    this.loader.resetRedirectLimit();
    return this.#endsAt;
  }

  async captureState(): Promise<RenderedPageState> {
    const { url, html, notes } = await captureTab(this.#tab, { wait: createZeroWait(), maxChars: this.#maxBytes });
    for (const note of notes) this.#notes.add(note);
    return { url, body: html, ...(await this.#responses.drain()) };
  }

  /** Returns undefined when Chromium shows no page; `loader.earlyResult` then has the cause. */
  async #render(): Promise<FetchResponse | undefined> {
    const { steps, pagination } = splitPagination(this.#job.steps ?? []);
    const parsedSteps = parseSteps(steps);
    if (!(await this.#load())) return undefined;
    if (parsedSteps.length > 0) {
      const wait = createStepWait(getRemainingMs(this.#endsAt));
      const capture = await captureTab(this.#tab, { wait, maxChars: this.#maxBytes });
      if (capture.url.startsWith('chrome-error:')) return undefined;
      const isRefused = isRefusal(await this.#createResponse(capture));
      for (const note of await runRenderSteps(parsedSteps, this, capture, isRefused)) this.#notes.add(note);
    }
    const response = await this.#captureContent();
    if (typeof response?.body !== 'string') return response;
    Object.assign(response, await this.#responses.drain());
    if (pagination && response.status < 400) await paginateByClick(response, pagination, this);
    const { notes, ...details } = await this.monitor.summarize();
    const { consoleLog, requestLog } = this.monitor;
    response.notes.push(...this.#notes, ...this.#tab.drainNotes(), ...notes, ...this.#responses.getNotes());
    return { ...response, ...details, ...(this.#environment.options.logs && { consoleLog, requestLog }) };
  }

  async #load(): Promise<boolean> {
    const { url, method = 'GET', headers } = this.#job;
    const { appShell } = this.#shortcuts;
    try {
      if (appShell) {
        this.loader.adoptDocument(appShell);
        await this.#tab.navigateInApp(url, this.loader);
        return true;
      }
      // A request that passes through a service worker cannot be modified.
      if (method !== 'GET' || Object.keys(headers).length > 0)
        await this.#tab.removeServiceWorkers(new URL(url).origin);
      await this.#tab.navigate(url, this.loader);
    } catch (error) {
      if (getErrorMessage(error).includes('net::ERR_')) return false;
      if (!isNavigationInterruption(error)) throw error;
    }
    return true;
  }

  async #captureContent(): Promise<FetchResponse | undefined> {
    const { waitFor, autoWait, scroll, maxScrolls } = this.#environment.options;
    const selectors = [...this.#job.selectors, ...(waitFor ? [{ css: waitFor }] : [])];
    const { skippedSources = [] } = this.#shortcuts;
    for (;;) {
      const budgetMs = getRemainingMs(this.#endsAt);
      const capture = await captureTab(this.#tab, {
        wait: { ...createFullWait(selectors, Boolean(autoWait || scroll), budgetMs), skippedSources },
        scroll: scroll ? createScrollOptions(budgetMs, maxScrolls) : undefined,
        maxChars: this.#maxBytes,
        findsRoutes: this.#job.discoverRoutes,
      });
      if (capture.url.startsWith('chrome-error:')) return undefined;
      if (!capture.isParsed || (capture.stage === 'blank' && !capture.isIdle))
        throw createTimeoutError('the page to load');
      if (capture.mayHaveConsentDialog && (await this.rejectConsent(capture))) continue;
      this.slowTasks = capture.slowTasks;
      this.routeSignatures = capture.routeSignatures;
      const response = await this.#createResponse(capture);
      if (!waitFor || capture.stage === 'found' || endsWait(response, waitFor)) return response;
      if (getRemainingMs(this.#endsAt) === 0) throw createTimeoutError(`\`waitFor\` ${JSON.stringify(waitFor)}`);
    }
  }

  /** Tries once for each document. Resolves to whether a dialog was answered. */
  async rejectConsent(capture: TabCapture): Promise<boolean> {
    if (this.#tab.consentCheckedAt === this.#tab.navigationCount) return false;
    if (++this.#consentAttemptCount > MAX_CONSENT_ATTEMPTS) return false;
    this.#tab.consentCheckedAt = this.#tab.navigationCount;
    const { rejectConsent } = await import('./consent.ts');
    const isConsentWall = detectResponseRefusal(await this.#createResponse(capture)) === 'consent';
    if (!(await rejectConsent(this.#tab.page, getRemainingMs(this.#endsAt) / 2, isConsentWall))) return false;
    this.#notes.add('Optional cookies were refused in a consent dialog.');
    await waitForTabIdle(this.#tab, createStepWait(getRemainingMs(this.#endsAt)));
    return true;
  }

  async #createResponse(capture: TabCapture): Promise<FetchResponse> {
    const { url, html, isIdle, notes } = capture;
    const workerResponse = this.#tab.response?.fromServiceWorker() ? this.#tab.response : undefined;
    if (workerResponse && !this.#shortcuts.appShell) await this.loader.adoptWorkerResponse(workerResponse);
    const { status, headers, url: documentUrl } = this.loader.document!;
    const head = { ...this.#createHead(url.startsWith('http') ? url : documentUrl), status };
    if (workerResponse && !capture.contentType.includes('html'))
      return { ...head, headers, body: await workerResponse.body(), notes };
    if (!isIdle)
      notes.push('The page was still loading data when it was read. If a value is missing or stale, use `waitFor`.');
    return { ...head, headers: { ...headers, 'content-type': getRenderedContentType(capture) }, body: html, notes };
  }

  #createUnrenderedResponse({ url, ...document }: LoadedDocument): FetchResponse {
    // A wait is still running in the document that navigated here, so the tab cannot be reused.
    if (this.loader.document) this.#tab.close();
    return {
      ...this.#createHead(url),
      ...document,
      notes: [],
      mayBeTruncated: getContentLength(document.headers) === undefined,
    };
  }

  #createHead(finalUrl: string): Pick<FetchResponse, 'url' | 'finalUrl' | 'redirects' | 'mode'> {
    return { url: this.#job.url, finalUrl, redirects: this.loader.urls.slice(0, -1), mode: 'browser' };
  }

  /** A page of unknown length is streamed to Chromium, and may never end. */
  async #checkSize(): Promise<void> {
    const size = await this.#tab.evaluate(
      `document.readyState === 'loading' && document.documentElement.outerHTML.length`,
    );
    if (Number(size) > this.#maxBytes) this.loader.fail(createBodyTooLargeError(this.#job.url, this.#maxBytes));
  }

  readonly #onRequest = (request: Request): void => {
    if (isMainDocument(request)) this.#documentRequests.add(request);
  };

  readonly #onRequestFailed = (request: Request): void => {
    const reason = request.failure()?.errorText ?? '';
    const isSuperseded = reason.includes('ERR_ABORTED') && this.loader.document;
    if (!this.#documentRequests.has(request) || isSuperseded) return;
    void createLoadError(reason, request.url(), this.#environment.proxy).then((error) => this.loader.fail(error));
  };

  /** A page that crashes during a navigation closes without a `requestfailed` event. */
  readonly #onClose = (): void => this.loader.fail(new Error('The page has crashed.'));
}

/** Evaluated on the serialized page, where `waitFor` means what it means to the extractors. */
function endsWait(response: FetchResponse, waitFor: string): boolean {
  const matches = selectAll(createPage(response).document, waitFor);
  return matches.some((element) => !isPlaceholder(getText(element))) || isRefusal(response);
}

/** Whether the response is an error page or a wall, on which the awaited element will never appear. */
function isRefusal(response: FetchResponse): boolean {
  return response.status >= 400 || detectResponseRefusal(response) !== undefined;
}

function detectResponseRefusal(response: FetchResponse): RefusalKind | undefined {
  return detectRefusal({ ...response, classification: classifyPage(createPage(response)) });
}

function createTimeoutError(subject: string): GleanerError {
  return new GleanerError(
    'TIMEOUT',
    `Timed out waiting for ${subject}. Check the page, or increase \`timeoutSeconds\`.`,
  );
}
