import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserContext, Page } from 'playwright';
import type { SessionContext } from '../session-context.ts';
import { executeStep } from '../steps/execute.ts';
import { findVisibleMatch } from '../steps/locate.ts';
import { raceTimeout, raceAbort } from '../../core/timeouts.ts';
import { TabGroup } from '../tab-group.ts';

export interface InteractiveLoginOptions {
  url: string;
  /** Resolves when the user confirms the login. Closing the window also completes it. */
  done: Promise<unknown>;
  /** A selector whose first visible match completes the login. */
  waitFor?: string | undefined;
  /** Runs before the first navigation. */
  prepare?: ((context: BrowserContext, page: Page) => Promise<void>) | undefined;
  signal: AbortSignal;
}

const LOAD_TIMEOUT_MS = 30_000;
/** sessionStorage is discarded with its window, so it is polled. */
const POLL_INTERVAL_MS = 300;

/** Opens a visible window for a manual login, and saves the resulting cookies and storage to the session. */
export async function runInteractiveLogin(
  context: SessionContext,
  { url, done, waitFor, prepare, signal }: InteractiveLoginOptions,
): Promise<void> {
  using _lease = context.acquireLease();
  const { playwright, state, proxy } = context;
  // With a `dialog` listener, Playwright does not auto-dismiss dialogs, so the user can answer them.
  playwright.on('dialog', () => {});
  const { tab } = await TabGroup.open(context, await playwright.newPage());
  await state.syncToBrowser(tab);
  await prepare?.(playwright, tab.page);
  await raceAbort(
    executeStep({ action: 'navigate', url }, { tab, proxy, endsAt: performance.now() + LOAD_TIMEOUT_MS }),
    signal,
  ).catch((error: unknown) => {
    if (!tab.page.isClosed()) throw error;
  });
  let isDone = false;
  void done.then(() => (isDone = true));
  const pollState = async (): Promise<void> => {
    await state.syncToSession(tab);
    if (waitFor && !tab.page.isClosed() && (await findVisibleMatch(tab.page, waitFor))) isDone = true;
  };
  while (!isDone && playwright.pages().length > 0) {
    await raceAbort(
      pollState()
        .catch(() => {})
        .then(() => sleep(POLL_INTERVAL_MS)),
      signal,
    );
  }
  // If the user quit the browser, the context is gone and the last polled state is kept.
  await raceTimeout(
    LOAD_TIMEOUT_MS,
    state.syncToSession(tab).then(() => state.flush()),
  ).catch(() => {});
}
