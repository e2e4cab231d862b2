import type { Session } from '../session/session.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';
import { type LaunchProfile, resolveLaunchOptions } from './launch/backend.ts';
import { type BrowserHandle, ChromiumProcess } from './launch/chromium.ts';
import { RemoteChromium } from './launch/remote-chromium.ts';
import { SessionContext } from './session-context.ts';
import type { BrowserIdentity } from './identity.ts';

const INTERACTIVE_IDLE_TIMEOUT_MS = 30 * 60_000;

/** A resource that is started once and shared by concurrent callers. */
interface LazyEntry<T> {
  starting: Promise<T>;
  started?: T;
}

/** Pool of browsers and their contexts. Each is started on demand, restarted after a crash, and closed when idle. */
export class ContextPool implements AsyncDisposable {
  readonly #forwardProxy: () => Promise<ForwardProxy>;
  readonly #idleMs: number;
  readonly #endpoint: string | undefined;
  readonly #browsers = new Map<string, LazyEntry<BrowserHandle>>();
  readonly #contextsBySession = new Map<Session, Map<string, LazyEntry<SessionContext>>>();
  readonly #externalContexts = new Map<Session, SessionContext>();
  readonly #pendingShutdowns = new Set<Promise<unknown>>();
  readonly #idleCheckTimer: NodeJS.Timeout;
  #lastUsedAt = performance.now();

  constructor(forwardProxy: () => Promise<ForwardProxy>, idleMs: number, endpoint?: string) {
    this.#endpoint = endpoint;
    this.#forwardProxy = forwardProxy;
    this.#idleMs = idleMs;
    this.#idleCheckTimer = setInterval(() => this.#closeIdleEntries(), idleMs / 4).unref();
  }

  async getContext(session: Session, identity: BrowserIdentity): Promise<SessionContext> {
    this.#lastUsedAt = performance.now();
    const externalContext = this.#externalContexts.get(session);
    if (externalContext) return externalContext;
    const entries = this.#contextsBySession.getOrInsertComputed(session, () => new Map());
    const key = JSON.stringify(identity);
    if (entries.get(key)?.started?.isClosed) entries.delete(key);
    return startOnce(entries, key, async () => {
      const proxy = await this.#forwardProxy();
      return SessionContext.open(await this.#getChromium(identity, proxy), proxy, session, identity);
    });
  }

  /** Makes `session` use `context` for every identity. */
  attachExternalContext(session: Session, context: SessionContext): void {
    this.#externalContexts.set(session, context);
  }

  closeSessionContexts(session: Session): void {
    const entries = this.#contextsBySession.get(session)?.values() ?? [];
    for (const { starting } of entries) void starting.then((context) => context.close()).catch(() => {});
    this.#contextsBySession.delete(session);
    this.#lastUsedAt = performance.now();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    clearInterval(this.#idleCheckTimer);
    for (const context of this.#externalContexts.values()) context.close();
    const entries = this.#contextsBySession.values().flatMap((contextEntries) => contextEntries.values());
    // A context that is still opening would otherwise launch a browser after disposal.
    await Promise.allSettled(entries.map(({ starting }) => starting));
    this.#contextsBySession.clear();
    for (const key of this.#browsers.keys()) this.#closeBrowser(key);
    await Promise.all(this.#pendingShutdowns);
  }

  #getChromium({ backend, isVisible }: LaunchProfile, proxy: ForwardProxy): Promise<BrowserHandle> {
    const key = `${backend} ${isVisible}`;
    if (this.#browsers.get(key)?.started?.browser.isConnected() === false) this.#closeBrowser(key);
    return startOnce(this.#browsers, key, async () =>
      this.#endpoint && !isVisible
        ? RemoteChromium.connect(this.#endpoint)
        : ChromiumProcess.start(await resolveLaunchOptions({ backend, isVisible }, proxy)),
    );
  }

  #closeBrowser(key: string): void {
    const shutdown = this.#browsers
      .get(key)!
      .starting.then((chromium) => chromium[Symbol.asyncDispose]())
      .catch(() => {})
      .finally(() => this.#pendingShutdowns.delete(shutdown));
    this.#pendingShutdowns.add(shutdown);
    this.#browsers.delete(key);
  }

  #closeIdleEntries(): void {
    for (const [session, entries] of this.#contextsBySession) {
      for (const [key, { started }] of entries) {
        if (
          !started ||
          (!started.isClosed &&
            started.idleMs < (started.hasInteractivePage ? INTERACTIVE_IDLE_TIMEOUT_MS : this.#idleMs))
        )
          continue;
        started.close();
        entries.delete(key);
      }
      if (entries.size === 0) this.#contextsBySession.delete(session);
    }
    if (this.#contextsBySession.size > 0 || performance.now() - this.#lastUsedAt < this.#idleMs) return;
    for (const key of this.#browsers.keys()) this.#closeBrowser(key);
  }
}

/** A failed start is removed from `entries`, so that the next call retries it. */
function startOnce<T>(entries: Map<string, LazyEntry<T>>, key: string, start: () => Promise<T>): Promise<T> {
  return entries.getOrInsertComputed(key, () => {
    const entry: LazyEntry<T> = { starting: start() };
    entry.starting.then(
      (started) => (entry.started = started),
      () => entries.get(key) === entry && entries.delete(key),
    );
    return entry;
  }).starting;
}
