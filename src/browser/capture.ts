import { getRemainingMs, raceTimeout } from '../core/timeouts.ts';
import { createBodyTooLargeError } from '../network/body.ts';
import { SERIALIZED_DOM_PREFIX } from '../page/parse.ts';
import { isNavigationInterruption } from './errors.ts';
import { FrameInliner } from './frames.ts';
import { callInjectedScript } from './injected-script.ts';
import type { CaptureOptions, DocumentCapture } from './injected/api.ts';
import type { IdleResult, WaitOptions } from './injected/idle.ts';
import type { Tab } from './tab.ts';
import { createFrameWait } from './waits.ts';

export interface TabCapture extends DocumentCapture {
  html: string;
  /** Sentences about content that is, or may be, missing. */
  notes: string[];
}

/** The body is a string, but its charset still determines how the queries of its links are encoded. */
export function getRenderedContentType({ charset }: DocumentCapture): string {
  return `text/html; charset=${charset}`;
}

/** Waits until the page is idle, following any navigation that it starts. */
export function waitForTabIdle(tab: Tab, wait: WaitOptions): Promise<IdleResult> {
  return retryUntilStable(tab, wait, (remainingWait) => callInjectedScript(tab, 'waitForIdle', remainingWait));
}

/** Waits until the page is idle, and serializes it with its frames as one document. */
export async function captureTab(
  tab: Tab,
  options: Pick<CaptureOptions, 'wait' | 'scroll' | 'maxChars' | 'findsRoutes'>,
): Promise<TabCapture> {
  const { maxChars } = options;
  const endsAt = performance.now() + options.wait.budgetMs;
  const frameMarker = `<!--${crypto.randomUUID()} #-->`;
  const capture = await retryUntilStable(tab, options.wait, (wait) =>
    callInjectedScript(tab, 'capture', { ...options, wait, frameMarker, isFrame: false }),
  );
  const wait = createFrameWait(capture.stage, getRemainingMs(endsAt));
  const inliner = new FrameInliner(tab);
  const html = await inliner.inlineFrames(tab.page.mainFrame(), capture, {
    wait,
    maxChars,
    frameMarker,
    isFrame: true,
  });
  if (Buffer.byteLength(html) > maxChars) throw createBodyTooLargeError(capture.url, maxChars);
  const notes = [];
  if (inliner.timedOutCount > 0)
    notes.push(`${inliner.timedOutCount} of the page's frames timed out and were omitted.`);
  if (capture.scrollStopReason && capture.scrollStopReason !== 'end') {
    notes.push(`Scrolling stopped at \`${capture.scrollStopReason}\`, and the page may have more content.`);
  }
  return { ...capture, html: SERIALIZED_DOM_PREFIX + html, notes };
}

/** Repeats `observe` after a navigation, and after script or stylesheet loads, which the injected script cannot see. */
async function retryUntilStable<T extends IdleResult>(
  tab: Tab,
  wait: WaitOptions,
  observe: (wait: WaitOptions) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  const endsAt = startedAt + wait.budgetMs;
  for (;;) {
    const { navigationCount } = tab;
    const result = await observe({ ...wait, budgetMs: getRemainingMs(endsAt) }).catch((error: unknown) => {
      if (!isNavigationInterruption(error)) throw error;
    });
    if (!result || tab.navigationCount !== navigationCount) continue;
    const pendingLoads = tab.getPendingLoads();
    if (pendingLoads.length === 0) return result;
    const { request: requestTimeoutMs, limit } = wait.timeouts[result.stage];
    const lastStartedAt = Math.min(pendingLoads.at(-1)!.startedAt, startedAt + limit);
    const waitMs = getRemainingMs(Math.min(endsAt, lastStartedAt + requestTimeoutMs));
    if (waitMs === 0) return { ...result, isIdle: false };
    await raceTimeout(waitMs, Promise.all(pendingLoads.map(({ promise }) => promise)));
  }
}
