import type { BrowserContext, CDPSession, Page } from 'playwright';
import { createInputError } from '../core/errors.ts';
import type { Session } from '../session/session.ts';
import type { ForwardProxy, ProxyRoute } from '../network/forward-proxy.ts';
import type { BrowserHandle } from './launch/chromium.ts';
import { buildChromeUserAgent, type BrowserIdentity, overrideClientHints } from './identity.ts';
import { applyStealthPatches } from './injected/stealth.ts';
import { RequestInterceptor } from './interceptor.ts';
import { INJECTED_SCRIPT_SOURCE } from './injected-script.ts';
import { recordBearerTokens } from './state/bearer-tokens.ts';
import { StateSync } from './state/state-sync.ts';
import { Tab } from './tab.ts';

/** Playwright retains memory for each request of a page, so a tab is not reused indefinitely. */
const MAX_NAVIGATIONS_PER_TAB = 100;
/** How long a released tab stays open for reuse. */
const IDLE_TAB_TIMEOUT_MS = 5000;

/** The browser and proxy of a context that Gleaner owns. */
interface ContextHost {
  chromium: BrowserHandle;
  proxy: ForwardProxy;
  /** Undefined for a remote browser, whose requests are checked by `isAllowed` instead. */
  route: ProxyRoute | undefined;
  isAllowed?: ((url: string) => Promise<boolean>) | undefined;
  prepareTab?: ((cdp: CDPSession) => Promise<void>) | undefined;
  hasHttpIdentity: boolean;
}

/** A browser context that is synchronized with one session, and the tabs that its renders reuse. */
export class SessionContext {
  readonly playwright: BrowserContext;
  readonly state: StateSync;
  /** A context with an interactive page has a longer idle timeout. */
  hasInteractivePage = false;
  readonly #host: ContextHost | undefined;
  readonly #idleTabs = new Map<Tab, NodeJS.Timeout>();
  #leaseCount = 0;
  #lastUsedAt = performance.now();

  private constructor(playwright: BrowserContext, state: StateSync, host?: ContextHost) {
    this.playwright = playwright;
    this.state = state;
    this.#host = host;
  }

  static async open(
    chromium: BrowserHandle,
    proxy: ForwardProxy,
    session: Session,
    identity: BrowserIdentity,
  ): Promise<SessionContext> {
    using _lease = chromium.acquireLease();
    const { isRemote } = chromium;
    if (isRemote && identity.upstream)
      throw createInputError('`proxy` cannot be used with browserEndpoint. Configure it in that browser.');
    const route = isRemote ? undefined : proxy.getRoute(identity.upstream);
    const userAgent = identity.userAgent ?? buildChromeUserAgent(chromium.browser.version());
    const playwright = await chromium.browser.newContext({
      // Without the forward proxy, the requests of a service worker could not be filtered.
      ...(route ? { proxy: { server: route.server, bypass: '<-loopback>' } } : { serviceWorkers: 'block' }),
      userAgent,
      locale: identity.locale,
      timezoneId: identity.timezone,
      ...(identity.isVisible && { viewport: null }),
    });
    const isAllowed = isRemote ? (url: string) => isAddressAllowed(url, proxy) : undefined;
    if (isAllowed) {
      // Routing covers pop-ups, workers and cross-site frames. Each tab's interceptor covers redirects.
      await playwright.route('**', async (intercepted, request) =>
        (await isAllowed(request.url())) ? intercepted.continue() : intercepted.abort('blockedbyclient'),
      );
    }
    await playwright.addInitScript(INJECTED_SCRIPT_SOURCE);
    if (session.id !== undefined) recordBearerTokens(playwright, session);
    if (identity.stealth) await playwright.addInitScript(applyStealthPatches);
    // An anonymous session ends with its call, and only its cookies are used outside the browser.
    const state = new StateSync(session, playwright, { userAgent, keepsStorage: session.id !== undefined });
    const prepareTab = identity.stealth
      ? (cdp: CDPSession) => overrideClientHints(cdp, userAgent, identity)
      : undefined;
    const hasHttpIdentity = !isRemote && !identity.stealth && identity.backend === 'playwright';
    return new SessionContext(playwright, state, { chromium, proxy, route, isAllowed, prepareTab, hasHttpIdentity });
  }

  /** Wraps a caller-owned context, such as a test's. It keeps its own settings, storage and network configuration. */
  static fromExternal(playwright: BrowserContext, session: Session): SessionContext {
    return new SessionContext(playwright, new StateSync(session, playwright, { keepsStorage: false }));
  }

  get proxy(): ForwardProxy | undefined {
    return this.#host?.proxy;
  }

  /** Whether a site sees the same address and user agent as from the HTTP transport, without stealth. */
  get hasHttpIdentity(): boolean {
    return this.#host?.hasHttpIdentity ?? false;
  }

  get isClosed(): boolean {
    return this.playwright.isClosed();
  }

  get idleMs(): number {
    return this.#leaseCount > 0 ? 0 : performance.now() - this.#lastUsedAt;
  }

  /** Keeps the context, and this process, alive until it is disposed of. */
  acquireLease(): Disposable {
    const browserLease = this.#host?.chromium.acquireLease();
    this.#leaseCount++;
    return {
      [Symbol.dispose]: () => {
        this.#leaseCount--;
        this.#lastUsedAt = performance.now();
        browserLease?.[Symbol.dispose]();
      },
    };
  }

  /** Creates a tab that also loads images, media and fonts. */
  createInteractiveTab(page: Page): Promise<Tab> {
    return this.#createTab(page, false);
  }

  /** Returns a tab for one render. Call `releaseTab` after a successful render, and close it otherwise. */
  async acquireTab(): Promise<Tab> {
    for (const [tab, timer] of [...this.#idleTabs].reverse()) {
      clearTimeout(timer);
      this.#idleTabs.delete(tab);
      tab.drainNotes();
      if (!tab.isClosed) return tab;
    }
    const page = await this.playwright.newPage();
    if (!this.#host) await page.addInitScript(INJECTED_SCRIPT_SOURCE);
    const tab = await this.#createTab(page, true);
    page.on('dialog', (dialog) => tab.answerDialog(dialog));
    page.on('popup', (popup) => {
      if (tab.currentStep)
        tab.addNote(`A step opened ${popup.url()} in a new tab, which was closed. Use a navigate step to read it.`);
      popup.close().catch(() => {});
    });
    page.on('download', (download) => void download.cancel().catch(() => {}));
    page.on('crash', () => void page.close().catch(() => {}));
    return tab;
  }

  releaseTab(tab: Tab): void {
    const close = (): void => {
      this.#idleTabs.delete(tab);
      tab.close();
    };
    if (tab.navigationCount + tab.inAppNavigationCount / 2 >= MAX_NAVIGATIONS_PER_TAB) close();
    else this.#idleTabs.set(tab, setTimeout(close, IDLE_TAB_TIMEOUT_MS).unref());
  }

  /** A caller-owned context stays open. */
  close(): void {
    this.state.detach();
    for (const [tab, timer] of this.#idleTabs) {
      clearTimeout(timer);
      if (!this.#host) tab.close();
    }
    this.#idleTabs.clear();
    if (this.#host) void this.playwright.close().catch(() => {});
  }

  async #createTab(page: Page, blocksMedia: boolean): Promise<Tab> {
    const cdp = await this.playwright.newCDPSession(page);
    await this.#host?.prepareTab?.(cdp);
    return new Tab(page, cdp, new RequestInterceptor(cdp, this.#host?.route, blocksMedia, this.#host?.isAllowed));
  }
}

async function isAddressAllowed(url: string, { addressFilter }: ForwardProxy): Promise<boolean> {
  const target = new URL(url);
  if (!target.protocol.startsWith('http')) return true;
  if (addressFilter.getBlockError(target)) return false;
  return addressFilter.assertHostnameAllowed(target).then(
    () => true,
    () => false,
  );
}
