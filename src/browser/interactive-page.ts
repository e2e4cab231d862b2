import { Script } from 'node:vm';
import type { Download } from 'playwright';
import { createInputError, GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { getDownloadsDirectory, reserveDownload } from '../store/downloads.ts';
import type { FetchResponse } from '../network/types.ts';
import { captureTab, getRenderedContentType, waitForTabIdle } from './capture.ts';
import type { SessionContext } from './session-context.ts';
import { toBrowserError, getErrorSummary, isNavigationInterruption } from './errors.ts';
import type { BrowserIdentity } from './identity.ts';
import { toHeaderRecord } from './interceptor.ts';
import { locateElement, executeStep, type StepContext } from './steps/execute.ts';
import { type AriaSnapshot, SnapshotRegistry, type SnapshotOptions } from './aria-snapshot.ts';
import type { BrowserStep } from './steps/step.ts';
import { getWaitDeadline, type TimeBudget, getRemainingMs, raceTimeout, raceAbort } from '../core/timeouts.ts';
import { createBriefWait, createZeroWait } from './waits.ts';
import type { UploadPolicy } from './steps/upload.ts';
import type { TabGroup } from './tab-group.ts';

/** The state of an interactive page, and its events since the last report. */
export interface PageReport {
  url: string;
  title: string;
  status: number | undefined;
  notes: string[];
  /** Paths in the downloads directory. */
  downloads: string[];
}

export interface TabInfo {
  index: number;
  url: string;
  title: string;
  active: boolean;
}

/** After a timeout, a page that does not respond within this time is closed. */
const PROBE_TIMEOUT_MS = 2000;
const SYNC_DEBOUNCE_MS = 50;

/** The page that a session keeps open between calls. */
export class InteractivePage {
  readonly identity: BrowserIdentity | undefined;
  readonly #tabs: TabGroup;
  readonly #context: SessionContext;
  readonly #home: string;
  readonly #snapshots = new SnapshotRegistry();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(tabs: TabGroup, context: SessionContext, home: string, identity?: BrowserIdentity) {
    this.#tabs = tabs;
    this.#context = context;
    this.#home = home;
    this.identity = identity;
    // A login may finish between two actions, and the next HTTP request should have its cookie.
    const syncTimer = setTimeout(() => void context.state.syncToSession().catch(() => {}), SYNC_DEBOUNCE_MS).unref();
    tabs.tab.page.on('requestfinished', () => syncTimer.refresh());
  }

  get isClosed(): boolean {
    return this.#context.isClosed || this.#tabs.tab.isClosed;
  }

  /** Runs `work` after all earlier calls on this page. The other methods must be called from inside `work`. */
  runExclusively<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Without `uploads`, an `upload` step can read only the downloads directory. */
  executeStep(step: BrowserStep, time: TimeBudget, uploads?: UploadPolicy): Promise<void> {
    return this.#runOperation(time, async (context) => {
      await this.#context.state.syncToBrowser(step.action === 'navigate' ? context.tab : undefined);
      await executeStep(step, { ...context, uploads: uploads ?? { directory: getDownloadsDirectory(this.#home) } });
      await this.#tabs.waitForPopups();
    });
  }

  takeSnapshot(
    { scope, ...view }: Omit<SnapshotOptions, 'scope'> & { scope?: string | undefined },
    time: TimeBudget,
  ): Promise<AriaSnapshot> {
    return this.#runOperation(time, async (context) =>
      this.#snapshots.takeSnapshot(context.tab, {
        ...view,
        scope: scope ? await locateElement(scope, context) : undefined,
      }),
    );
  }

  get logs(): { consoleLog: string[]; requestLog: string[] } {
    const { consoleLog, requestLog } = this.#tabs.monitor;
    return { consoleLog: [...consoleLog], requestLog: [...requestLog] };
  }

  /** `command` is `new`, `close` or the index of the tab to select. Returns the tabs that are then open. */
  manageTabs(command: string | undefined, time: TimeBudget): Promise<TabInfo[]> {
    return this.#runOperation(time, async ({ tab }) => {
      if (command === 'new') await this.#tabs.openTab();
      else if (command === 'close') {
        if (this.#tabs.openTabs.length === 1) throw createInputError('The last tab cannot be closed.');
        tab.close();
      } else if (command !== undefined) this.#tabs.selectTab(Number(command));
      return Promise.all(
        this.#tabs.openTabs.map(async (openTab, index) => ({
          index,
          url: openTab.page.url(),
          title: await openTab.page.title(),
          active: openTab === this.#tabs.tab,
        })),
      );
    });
  }

  /** Returns the path of a PDF in the downloads directory. */
  savePdf(time: TimeBudget): Promise<string> {
    return this.#runOperation(time, async ({ tab }) => {
      const path = reserveDownload(this.#home, 'page.pdf');
      await tab.page.pdf({ path, printBackground: true });
      return path;
    });
  }

  /** Serializes the page without waiting for it. */
  readPage(time: TimeBudget): Promise<FetchResponse> {
    return this.#runOperation(time, async ({ tab }) => {
      const capture = await captureTab(tab, { wait: createZeroWait(), maxChars: LIMITS.bodyBytes });
      const { url, html, status, contentType, notes } = capture;
      await this.#context.state.syncToSession(tab);
      const original = contentType.includes('html') ? undefined : await tab.response?.body();
      const headers = toHeaderRecord((await tab.response?.headersArray()) ?? []);
      if (!original) headers['content-type'] = getRenderedContentType(capture);
      return {
        url,
        finalUrl: url,
        redirects: [],
        status: status || 200,
        headers,
        body: original ?? html,
        mode: 'browser',
        notes,
      };
    });
  }

  /** Returns the path of a PNG in the downloads directory. */
  takeScreenshot(
    { selector, fullPage }: { selector?: string | undefined; fullPage?: boolean | undefined },
    time: TimeBudget,
  ): Promise<string> {
    return this.#runOperation(time, async (context) => {
      const target = selector === undefined ? undefined : await locateElement(selector, context);
      const path = reserveDownload(this.#home, 'screenshot.png');
      await (target ? target.screenshot({ path }) : context.tab.page.screenshot({ path, fullPage }));
      return path;
    });
  }

  /** Returns the value of `script` as JSON. It is an expression, a function, or statements that may return. */
  evaluateScript(script: string, time: TimeBudget): Promise<string> {
    return this.#runOperation(time, async ({ tab, endsAt }) => {
      await this.#context.state.syncToBrowser();
      try {
        const handle = await tab.page.evaluateHandle(wrapAsExpression(script));
        const json = await handle.evaluate(async (evaluated: unknown) => {
          const value: unknown = typeof evaluated === 'function' ? await evaluated() : evaluated;
          return JSON.stringify(value, (_key, part) =>
            part instanceof Element
              ? part.outerHTML
              : part instanceof NodeList || part instanceof HTMLCollection || part instanceof Set
                ? [...part]
                : part,
          );
        });
        void handle.dispose();
        return json ?? 'null';
      } catch (error) {
        if (isNavigationInterruption(error)) return 'null';
        throw new GleanerError('BROWSER_ACTION_FAILED', `The script failed: ${getErrorSummary(error)}.`);
      } finally {
        await waitForTabIdle(tab, createBriefWait(getRemainingMs(endsAt))).catch(() => {});
      }
    });
  }

  /** Saves the page's cookies and storage to the session, and returns its state. */
  getReport(time: TimeBudget): Promise<PageReport> {
    return this.#runOperation(time, async ({ tab, endsAt }) => {
      await this.#tabs.waitForPopups();
      await this.#context.state.syncToSession(tab);
      const { notes, downloads } = this.#tabs.drainEvents();
      notes.push(...(await this.#tabs.monitor.summarize()).notes);
      this.#tabs.monitor.clearFailures();
      await this.#context.state
        .flush()
        .catch((error: unknown) => notes.push(`Not all storage was saved: ${getErrorSummary(error)}.`));
      const paths = await Promise.all(downloads.map((download) => this.#saveDownload(download, endsAt, notes)));
      const title = await tab.page.title().catch(() => '');
      return { url: tab.page.url(), title, status: tab.response?.status(), notes, downloads: paths.flat() };
    });
  }

  async #saveDownload(download: Download, endsAt: number, notes: string[]): Promise<string[]> {
    const name = download.suggestedFilename();
    const failure = await raceTimeout(getRemainingMs(endsAt), download.failure());
    if (failure === null) {
      const path = reserveDownload(this.#home, name);
      await download.saveAs(path);
      await download.delete();
      return [path];
    }
    await download.cancel();
    notes.push(`The download of ${JSON.stringify(name)} ${failure ? `failed: ${failure}` : 'timed out'}.`);
    return [];
  }

  async #runOperation<T>(time: TimeBudget, work: (context: StepContext) => Promise<T>): Promise<T> {
    using _lease = this.#context.acquireLease();
    const { tab } = this.#tabs;
    const { proxy } = this.#context;
    const resolveReference = (reference: string): ReturnType<SnapshotRegistry['resolveReference']> =>
      this.#snapshots.resolveReference(tab, reference);
    try {
      return await raceAbort(work({ tab, proxy, endsAt: getWaitDeadline(time), resolveReference }), time.signal);
    } catch (error) {
      const failure = toBrowserError(time.signal.aborted ? time.signal.reason : error);
      // An unresponsive page would fail every later action too.
      const isResponsive =
        failure.code !== 'TIMEOUT' ||
        (await raceTimeout(
          PROBE_TIMEOUT_MS,
          tab.evaluate('true').catch(() => true),
        ));
      if (isResponsive) throw failure;
      tab.close();
      throw new GleanerError(
        'TIMEOUT',
        'The page became unresponsive and was closed. Navigate again, or increase `timeoutSeconds`.',
      );
    }
  }
}

function wrapAsExpression(script: string): string {
  const candidates = [`(${script}\n)`, script, `(async () => (${script}\n))()`];
  return candidates.find(isValidScript) ?? `(async () => {${script}\n})()`;
}

/** Compiles `source` without running it. */
function isValidScript(source: string): boolean {
  try {
    return Boolean(new Script(source));
  } catch {
    return false;
  }
}
