import type { Locator, Page } from 'playwright';
import { getRemainingMs } from '../../core/timeouts.ts';
import { isNavigationInterruption } from '../errors.ts';

/** How long only the main frame is watched for an element before the child frames are searched again. */
const FRAME_SEARCH_INTERVAL_MS = 250;

/** Waits for the first visible match of `selector`. Returns undefined at `endsAt`. */
export async function waitForVisibleMatch(page: Page, selector: string, endsAt: number): Promise<Locator | undefined> {
  for (;;) {
    const match = await findVisibleMatch(page, selector);
    if (match || getRemainingMs(endsAt) === 0) return match;
    const timeout = Math.min(getRemainingMs(endsAt) + 1, FRAME_SEARCH_INTERVAL_MS);
    const locator = page.locator(toPlaywrightSelector(selector)).filter({ visible: true }).first();
    await locator.waitFor({ timeout }).catch(() => {});
  }
}

/** Returns the first visible match in the main frame, or else in a child frame. */
export async function findVisibleMatch(page: Page, selector: string): Promise<Locator | undefined> {
  for (const frame of page.frames()) {
    // A query in a frame without a document would block.
    if (frame.url() === '') continue;
    const match = frame.locator(toPlaywrightSelector(selector)).filter({ visible: true }).first();
    const count = await match.count().catch((error: unknown) => {
      if (frame === page.mainFrame() && !isNavigationInterruption(error)) throw error;
    });
    if (count) return match;
  }
  return undefined;
}

/** Returns the first visible match unless it is disabled. Pagers often mark that with a class, also on the parent. */
export async function findEnabledMatch(page: Page, selector: string): Promise<Locator | undefined> {
  const match = await findVisibleMatch(page, selector);
  const isDisabled = await match?.evaluateAll((elements) =>
    elements.every(
      (element) =>
        element.closest('[disabled], [aria-disabled=true]') !== null ||
        [...element.classList, ...(element.parentElement?.classList ?? [])].some((name) =>
          /^[\w-]*disabled$/i.test(name),
        ),
    ),
  );
  return isDisabled ? undefined : match;
}

/** Translates the `:contains()` of Gleaner's CSS selectors. */
function toPlaywrightSelector(selector: string): string {
  return selector.replace(/:i?contains\(\s*("[^"]*"|'[^']*'|[^)]*)\s*\)/g, (_match, text: string) =>
    /^["']/.test(text) ? `:has-text(${text})` : `:has-text(${JSON.stringify(text.trim())})`,
  );
}
