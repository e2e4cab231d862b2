import type { CDPSession, Dialog, Frame, Page, Request, Response } from 'playwright';
import type { StorageWrite } from './injected/storage.ts';
import type { RequestInterceptor, NavigationObserver } from './interceptor.ts';
import type { StepModifiers } from './steps/step.ts';
import { callInjectedScript } from './injected-script.ts';

/** The injected script observes fetches and timers, but not loads of these resource types. */
const TRACKED_RESOURCE_TYPES = new Set(['document', 'script', 'stylesheet']);

/** Fulfills a navigation with an empty document, which gives access to an origin's storage without a request. */
const EMPTY_DOCUMENT_OBSERVER: NavigationObserver = {
  async onRequest(paused, interceptor) {
    await interceptor.fulfillRequest(paused, 200, { 'content-type': 'text/html' }, new Uint8Array());
    return true;
  },
};

const MAX_NOTES = 20;

interface PendingLoad extends PromiseWithResolvers<void> {
  startedAt: number;
}

/** A browser page and its pending loads. */
export class Tab {
  readonly page: Page;
  readonly #cdp: CDPSession;
  readonly #interceptor: RequestInterceptor;
  readonly #pendingLoads = new Map<Request, PendingLoad>();
  readonly #visitedOrigins = new Set<string>();
  /** Number of document requests of the main frame. */
  navigationCount = 0;
  /** Number of routes that were rendered without a document request. */
  inAppNavigationCount = 0;
  /** The `navigationCount` at which the page was last searched for a consent dialog. */
  consentCheckedAt = -1;
  /** Whether route discovery has disabled the requests and navigations of the current document. */
  isSandboxed = false;
  /** The step that is running. It decides the answer to `confirm` and `prompt` dialogs. */
  currentStep: StepModifiers | undefined;
  readonly #notes: string[] = [];
  #isPainting = true;
  #isClosing = false;
  #document: Request | undefined;

  constructor(page: Page, cdp: CDPSession, interceptor: RequestInterceptor) {
    this.page = page;
    this.#cdp = cdp;
    this.#interceptor = interceptor;
    const finishRequest = (request: Request): void => {
      this.#pendingLoads.get(request)?.resolve();
      this.#pendingLoads.delete(request);
    };
    page
      .on('request', (request) => this.#trackRequest(request))
      .on('requestfinished', finishRequest)
      .on('requestfailed', finishRequest)
      // Playwright makes a protocol call whenever an event gains its first listener or loses its last, as in each render.
      .on('response', () => {})
      .on('console', () => {});
  }

  /** The response to the main frame's last document request. */
  get response(): Response | undefined {
    return this.#document?.existingResponse() ?? undefined;
  }

  /** Resolves when the navigation has committed. */
  async navigate(url: string, observer?: NavigationObserver): Promise<void> {
    await this.#interceptor.setObserver(observer);
    // Chromium would only scroll to the fragment.
    if (url.includes('#') && url.split('#')[0] === this.page.url().split('#')[0]) await this.page.goto('about:blank');
    await this.page.goto(url, { waitUntil: 'commit', timeout: 0 });
  }

  async navigateInApp(url: string, observer: NavigationObserver): Promise<void> {
    this.inAppNavigationCount++;
    await this.setObserver(observer);
    await callInjectedScript(this, 'navigateInApp', url);
  }

  /** Shrinks the painted area to a few pixels, or restores it. Layout and scripts still see the whole viewport. */
  async setPainting(isEnabled: boolean): Promise<void> {
    const size = this.page.viewportSize();
    if (isEnabled === this.#isPainting || !size) return;
    this.#isPainting = isEnabled;
    const viewport = isEnabled ? undefined : { x: 0, y: 0, width: 8, height: 8, scale: 1 };
    const screen = { screenWidth: size.width, screenHeight: size.height };
    await this.#cdp.send('Emulation.setDeviceMetricsOverride', {
      ...size,
      ...screen,
      deviceScaleFactor: 1,
      mobile: false,
      viewport,
    });
  }

  setObserver(observer: NavigationObserver | undefined): Promise<void> {
    return this.#interceptor.setObserver(observer);
  }

  /** A dialog that asks a question is dismissed unless the current step accepts it. */
  answerDialog(dialog: Dialog): void {
    const type = dialog.type();
    const isQuestion = type === 'confirm' || type === 'prompt';
    const accepts = !isQuestion || this.currentStep?.dialog === 'accept';
    const subject = `the page's ${type} dialog: ${JSON.stringify(dialog.message().slice(0, 300))}.`;
    if (type !== 'beforeunload') {
      this.addNote(
        accepts ? `Accepted ${subject}` : `Dismissed ${subject} To accept it, add \`dialog\`: accept to the step.`,
      );
    }
    const answer = accepts ? dialog.accept(this.currentStep?.promptText ?? dialog.defaultValue()) : dialog.dismiss();
    answer.catch(() => {});
  }

  addNote(note: string): void {
    if (this.#notes.length < MAX_NOTES && !this.#notes.includes(note)) this.#notes.push(note);
  }

  drainNotes(): string[] {
    return this.#notes.splice(0);
  }

  /** Uses CDP directly, because Playwright's `evaluate` first compiles a utility script in each document. */
  async evaluate(expression: string): Promise<unknown> {
    const { result, exceptionDetails } = await this.#cdp.send('Runtime.evaluate', {
      expression,
      awaitPromise: true,
      returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception?.description ?? exceptionDetails.text);
    return result.value;
  }

  /** Returns the pending loads of scripts, stylesheets and the main document. */
  getPendingLoads(): PendingLoad[] {
    const entries = [...this.#pendingLoads].filter(
      ([request]) => !request.isNavigationRequest() || isMainDocument(request),
    );
    return entries.map(([, pendingLoad]) => pendingLoad);
  }

  /** Returns the pending document load of `frame`. */
  getPendingFrameLoad(frame: Frame): PendingLoad | undefined {
    return [...this.#pendingLoads].find(([request]) => request.isNavigationRequest() && request.frame() === frame)?.[1];
  }

  /**
   * Playwright's `popup` event fires only after the document has arrived. `listener` is called when the window opens.
   */
  async onWindowOpen(listener: () => void): Promise<void> {
    await this.#cdp.on('Page.windowOpen', listener).send('Page.enable');
  }

  /** Returns the origins that the main frame has visited since the last call. */
  drainVisitedOrigins(): string[] {
    const origins = [...this.#visitedOrigins];
    this.#visitedOrigins.clear();
    return origins;
  }

  async writeStorage(origin: string, writes: StorageWrite[]): Promise<void> {
    if (URL.parse(this.page.url())?.origin !== origin) {
      await this.navigate(`${origin}/`, EMPTY_DOCUMENT_OBSERVER);
      this.#visitedOrigins.delete(origin);
    }
    await callInjectedScript(this, 'writeStorage', writes);
  }

  /** Deletes the databases even if a page has an open connection, which would block Playwright's deletion. */
  async clearDatabases(origin: string): Promise<void> {
    await this.#cdp.send('Storage.clearDataForOrigin', { origin, storageTypes: 'indexeddb' });
  }

  async removeServiceWorkers(origin: string): Promise<void> {
    if (
      !this.page
        .context()
        .serviceWorkers()
        .some((worker) => worker.url().startsWith(`${origin}/`))
    )
      return;
    await this.#cdp.send('Storage.clearDataForOrigin', { origin, storageTypes: 'service_workers' });
  }

  /** Ends a render: removes the header overrides and, unless `keepsRunning` is set, stops the page's timers. */
  release({ keepsRunning }: { keepsRunning: boolean }): void {
    void Promise.allSettled([keepsRunning || callInjectedScript(this, 'freeze'), this.setObserver(undefined)]);
  }

  get isClosed(): boolean {
    return this.#isClosing || this.page.isClosed();
  }

  /** Not awaited, because an unresponsive or crashed page is slow to close. */
  close(): void {
    this.#isClosing = true;
    void this.page.close().catch(() => {});
  }

  #trackRequest(request: Request): void {
    const isDocument = isMainDocument(request);
    if (isDocument) {
      this.navigationCount++;
      this.isSandboxed = false;
      this.#document = request;
      this.#visitedOrigins.add(new URL(request.url()).origin);
      // Loads of the previous document are cancelled, often without an event.
      for (const { resolve } of this.#pendingLoads.values()) resolve();
      this.#pendingLoads.clear();
    }
    const type = request.resourceType();
    // The injected script does not run in workers, and their requests cannot be told from the page's.
    const mayBeWorkerRequest = (type === 'fetch' || type === 'xhr') && this.page.workers().length > 0;
    if (TRACKED_RESOURCE_TYPES.has(type) || mayBeWorkerRequest)
      this.#pendingLoads.set(request, { ...Promise.withResolvers(), startedAt: performance.now() });
  }
}

export function isMainDocument(request: Request): boolean {
  return request.isNavigationRequest() && !request.serviceWorker() && request.frame().parentFrame() === null;
}
