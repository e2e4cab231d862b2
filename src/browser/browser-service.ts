import type { BrowserContext, Page } from 'playwright';
import { getDownloadsDirectory } from '../store/downloads.ts';
import type { Session } from '../session/session.ts';
import { Deadline } from '../network/deadline.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';
import type { FetchResponse, FetchOptions } from '../network/types.ts';
import type { Renderer } from './render-job.ts';
import type { InteractiveLoginOptions } from './login/interactive-login.ts';
import { SessionContext } from './session-context.ts';
import { ContextPool } from './context-pool.ts';
import { type BrowserIdentity, resolveIdentity } from './identity.ts';
import type { InteractivePage } from './interactive-page.ts';
import { SessionRenderer } from './renderer.ts';

export interface BrowserServiceOptions {
  home: string;
  forwardProxy: () => Promise<ForwardProxy>;
  /** The CDP URL of a running Chromium, which is used in place of launching one. */
  endpoint?: string | undefined;
  /** Idle timeout after which an unused context or browser is closed. */
  idleMs?: number;
}

const READ_TIMEOUT_SECONDS = 30;

/** Entry point to all browser functionality of one Gleaner instance. Chromium is launched lazily. */
export class BrowserService implements AsyncDisposable {
  readonly #home: string;
  readonly #contexts: ContextPool;
  readonly #interactivePages = new WeakMap<Session, Promise<InteractivePage | undefined>>();

  constructor({ home, forwardProxy, endpoint, idleMs = 60_000 }: BrowserServiceOptions) {
    this.#home = home;
    this.#contexts = new ContextPool(forwardProxy, idleMs, endpoint);
  }

  createRenderer(session: Session, options: FetchOptions): Renderer {
    return new SessionRenderer(this.#contexts, session, options, { directory: getDownloadsDirectory(this.#home) });
  }

  /** Returns the session's open interactive page, if any. */
  async getInteractivePage(session: Session): Promise<InteractivePage | undefined> {
    const interactivePage = await this.#interactivePages.get(session);
    return interactivePage?.isClosed ? undefined : interactivePage;
  }

  /** Returns the session's interactive page, and opens one with `identity` if there is none. */
  openInteractivePage(session: Session, identity: BrowserIdentity): Promise<InteractivePage> {
    const opening = this.getInteractivePage(session).then(
      async (interactivePage) =>
        interactivePage ?? this.#createInteractivePage(await this.#contexts.getContext(session, identity), identity),
    );
    this.#interactivePages.set(
      session,
      opening.catch(() => undefined),
    );
    return opening;
  }

  async readInteractivePage(session: Session): Promise<FetchResponse | undefined> {
    const interactivePage = await this.getInteractivePage(session);
    return interactivePage?.runExclusively(async () => {
      using deadline = new Deadline(READ_TIMEOUT_SECONDS, undefined);
      return await interactivePage.readPage(deadline);
    });
  }

  async runInteractiveLogin(
    session: Session,
    options: FetchOptions,
    upstream: string | undefined,
    login: InteractiveLoginOptions,
  ): Promise<void> {
    const { runInteractiveLogin } = await import('./login/interactive-login.ts');
    const identity = { ...resolveIdentity(session, options, upstream), isVisible: true };
    await runInteractiveLogin(await this.#contexts.getContext(session, identity), login);
  }

  /** Binds a caller-owned context to `session`, with `page` as its interactive page. */
  async attachExternalContext(session: Session, playwright: BrowserContext, page: Page): Promise<SessionContext> {
    const context = SessionContext.fromExternal(playwright, session);
    this.#contexts.attachExternalContext(session, context);
    const interactivePage = await this.#createInteractivePage(context, undefined, page);
    this.#interactivePages.set(session, Promise.resolve(interactivePage));
    return context;
  }

  /** Closes the session's contexts without saving their state. */
  async closeSessionContexts(session: Session): Promise<void> {
    this.#interactivePages.delete(session);
    this.#contexts.closeSessionContexts(session);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#contexts[Symbol.asyncDispose]();
  }

  async #createInteractivePage(
    context: SessionContext,
    identity: BrowserIdentity | undefined,
    page?: Page,
  ): Promise<InteractivePage> {
    using _lease = context.acquireLease();
    const [{ InteractivePage }, { TabGroup }] = await Promise.all([
      import('./interactive-page.ts'),
      import('./tab-group.ts'),
    ]);
    context.hasInteractivePage = true;
    return new InteractivePage(await TabGroup.open(context, page), context, this.#home, identity);
  }
}
