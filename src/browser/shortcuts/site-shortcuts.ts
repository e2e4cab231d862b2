import { isDeepStrictEqual } from 'node:util';
import type { FetchResponse } from '../../network/types.ts';
import type { RenderJob } from '../render-job.ts';
import type { PageRender, RenderShortcuts } from '../render/page-render.ts';
import type { Tab } from '../tab.ts';
import { isSameSite, loadTrackerMatcher } from '../third-parties.ts';
import { AppShellRegistry, type ShellRequest, type WarmTab } from './app-shell.ts';
import { getContentSignature } from './content-signature.ts';
import { ShortcutPredictor } from './predictor.ts';

export interface ShortcutRequest extends ShellRequest {
  /** Creates a render of the job's URL in `tab`. After the first call, it applies the host's delay and a new timeout. */
  createRender(shortcuts: RenderShortcuts): Promise<PageRender>;
}

interface RenderOutcome {
  response: FetchResponse;
  render: PageRender;
}

/** A slow timer or request is skipped after this many renders in which it had no effect. */
const MIN_INEFFECTIVE_RENDERS = 3;

/**
 * Renders the pages of one origin with less work, and verifies each shortcut against renders without it. The shortcuts
 * are, from the outermost: in-app navigation, tracker blocking, and not waiting for timers and long polls without effect.
 */
export class SiteShortcuts {
  readonly #hostname: string;
  readonly #shells = new AppShellRegistry();
  readonly #inAppNavigation: ShortcutPredictor;
  readonly #trackerBlocking: ShortcutPredictor;
  readonly #taskSkipping: ShortcutPredictor;
  readonly #trackerHostnames = new Set<string>();
  /** For each slow task's source, the renders in which it had no effect. -Infinity once it had one. */
  readonly #ineffectiveCounts = new Map<string, number>();

  constructor(origin: string) {
    this.#hostname = new URL(origin).hostname;
    this.#inAppNavigation = new ShortcutPredictor(`in-app navigation ${origin}`);
    this.#trackerBlocking = new ShortcutPredictor(`tracker blocking ${origin}`);
    this.#taskSkipping = new ShortcutPredictor(`task skipping ${origin}`);
  }

  /** Whether the app in `tab` should keep running for the next URL. */
  isWarm(tab: Tab): boolean {
    return this.#shells.warmTabs.has(tab);
  }

  discardWarmTab(tab: Tab): void {
    this.#shells.warmTabs.delete(tab);
  }

  async render(request: ShortcutRequest): Promise<FetchResponse> {
    const { tab, job } = request;
    const predictor = this.#inAppNavigation;
    const warmTab = this.#shells.takeWarmTab(tab);
    const inApp = warmTab && !predictor.isRefuted ? await this.#renderInApp(request, warmTab) : undefined;
    const signature = inApp ? this.#getSignature(inApp, job) : [];
    // Many apps keep showing values of the previous route, so each value that did not change must have been verified.
    const carriedOver = [...new Set(signature).intersection(warmTab?.signature ?? new Set())];
    if (inApp && !predictor.claimVerification(carriedOver)) {
      this.#shells.warmTabs.set(tab, { ...warmTab!, signature: new Set(signature) });
      return addPrediction(inApp, predictor);
    }
    const { response, render } = await this.#renderWithoutTrackers(request).catch((error: unknown) => {
      if (inApp) predictor.releaseVerification(carriedOver);
      throw error;
    });
    if (inApp) this.#verify(predictor, signature, response, job);
    if (!predictor.isRefuted && this.#shells.isPromising) await this.#registerWarmTab(request, { response, render });
    return response;
  }

  /** Returns undefined if the URL needs a full load. */
  async #renderInApp(request: ShortcutRequest, warmTab: WarmTab): Promise<FetchResponse | undefined> {
    const { tab, job } = request;
    const attempt = async (): Promise<FetchResponse | undefined> => {
      const appShell = await this.#shells.fetchMatchingShell(request, warmTab);
      if (!appShell) return undefined;
      const blockedHostnames = this.#trackerBlocking.isRefuted ? [] : [...this.#trackerHostnames];
      return (await this.#renderSkippingTasks(request, { appShell, blockedHostnames })).response;
    };
    const response = await attempt().catch(() => ignoreUnlessAborted(job));
    const isHit =
      response?.finalUrl === job.url && !response.failedRequests && tab.navigationCount === warmTab.navigationCount;
    this.#shells.recordAttempt(isHit);
    return isHit ? response : undefined;
  }

  async #registerWarmTab({ tab, job }: ShortcutRequest, { response, render }: RenderOutcome): Promise<void> {
    const { document } = render.loader;
    if (!document || response.status !== 200 || typeof response.body !== 'string' || response.redirects.length > 0)
      return;
    const body = document.body ?? (await tab.response?.body().catch(() => undefined));
    const digest = body && this.#shells.addDocument(job.url, body);
    if (!digest) return;
    const signature = new Set(this.#getSignature(response, job));
    this.#shells.warmTabs.set(tab, { digest, document, navigationCount: tab.navigationCount, signature });
  }

  async #renderWithoutTrackers(request: ShortcutRequest): Promise<RenderOutcome> {
    const predictor = this.#trackerBlocking;
    const blockedHostnames = predictor.isRefuted ? [] : [...this.#trackerHostnames];
    if (blockedHostnames.length === 0) return this.#renderSkippingTasks(request, {});
    const { job } = request;
    const blocked = await this.#renderSkippingTasks(request, { blockedHostnames }).catch(() =>
      ignoreUnlessAborted(job),
    );
    if (blocked && !predictor.claimVerification())
      return { ...blocked, response: addPrediction(blocked.response, predictor) };
    const full = await this.#renderSkippingTasks(request, {}).catch((error: unknown) => {
      predictor.releaseVerification();
      throw error;
    });
    this.#verify(predictor, blocked && this.#getSignature(blocked.response, job), full.response, job);
    return full;
  }

  async #renderSkippingTasks(request: ShortcutRequest, shortcuts: RenderShortcuts): Promise<RenderOutcome> {
    const predictor = this.#taskSkipping;
    const skippable = [...this.#ineffectiveCounts].flatMap(([source, count]) =>
      count >= MIN_INEFFECTIVE_RENDERS ? source : [],
    );
    const skipsTasks = skippable.length > 0 && !predictor.claimVerification();
    const render = await request.createRender({ ...shortcuts, skippedSources: skipsTasks ? skippable : [] });
    const response = await render.run();
    await this.#collectTrackers(render.monitor.hostnames);
    for (const [source, isEffective] of render.slowTasks) {
      this.#ineffectiveCounts.set(source, isEffective ? -Infinity : (this.#ineffectiveCounts.get(source) ?? 0) + 1);
      if (isEffective && skippable.includes(source)) addRefutation(response, predictor);
    }
    return { render, response: skipsTasks ? addPrediction(response, predictor) : response };
  }

  async #collectTrackers(hostnames: ReadonlySet<string>): Promise<void> {
    for (const hostname of hostnames) {
      if (isSameSite(hostname, this.#hostname) || this.#trackerHostnames.has(hostname)) continue;
      if ((await loadTrackerMatcher())(hostname)) this.#trackerHostnames.add(hostname);
    }
  }

  #verify(
    predictor: ShortcutPredictor,
    signature: string[] | undefined,
    reference: FetchResponse,
    job: RenderJob,
  ): void {
    if (!isDeepStrictEqual(signature, this.#getSignature(reference, job))) addRefutation(reference, predictor);
  }

  #getSignature(response: FetchResponse, { selectors }: RenderJob): string[] {
    if (typeof response.body !== 'string') return [];
    return getContentSignature(
      response,
      selectors.flatMap(({ attribute }) => attribute ?? []),
      this.#trackerHostnames,
    );
  }
}

/** A render that fails with a shortcut is repeated without it. */
function ignoreUnlessAborted({ signal }: RenderJob): undefined {
  signal.throwIfAborted();
  return undefined;
}

function addPrediction(response: FetchResponse, { key }: ShortcutPredictor): FetchResponse {
  return { ...response, predictions: [...(response.predictions ?? []), key] };
}

function addRefutation(response: FetchResponse, predictor: ShortcutPredictor): void {
  if (!predictor.isRefuted) (response.refutedPredictions ??= []).push(predictor.key);
  predictor.isRefuted = true;
}
