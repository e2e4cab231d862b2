import type { Frame } from 'playwright';
import { createBodyTooLargeError } from '../network/body.ts';
import { isNavigationInterruption } from './errors.ts';
import type { DocumentCapture, CaptureOptions } from './injected/api.ts';
import { callInjectedScript, getFrameIndex } from './injected-script.ts';
import type { Tab } from './tab.ts';
import { raceTimeout } from '../core/timeouts.ts';

/** Time that a frame has to respond, in addition to its wait budget. */
const RESPONSE_GRACE_MS = 1000;

/**
 * Merges a page and its frames into one document. This runs in Node.js because a page cannot read cross-origin frames.
 */
export class FrameInliner {
  readonly #tab: Tab;
  /** Number of frames that were omitted because they timed out. */
  timedOutCount = 0;

  constructor(tab: Tab) {
    this.#tab = tab;
  }

  /** Returns the captured HTML, with the body of each frame inserted after its element. */
  async inlineFrames(
    parent: Frame,
    { html, url, frameCount }: DocumentCapture,
    options: CaptureOptions,
  ): Promise<string> {
    if (html === undefined) throw createBodyTooLargeError(url, options.maxChars);
    if (frameCount === 0) return html;
    const bodies = new Map<number, string>();
    const readFrame = async (frame: Frame): Promise<void> => {
      // A frame can be detached at any time; that is not an error.
      const index = await getFrameIndex(frame).catch(() => -1);
      if (index < 0) return;
      const capturing = this.#captureFrame(frame, options).catch(() => null);
      const capture = await raceTimeout(options.wait.budgetMs + RESPONSE_GRACE_MS, capturing);
      if (capture === undefined || capture?.isParsed === false) this.timedOutCount++;
      else if (capture && !capture.url.startsWith('chrome-error:') && capture.status < 400) {
        bodies.set(index, `<div data-frame>${await this.inlineFrames(frame, capture, halveBudget(options))}</div>`);
      }
    };
    await Promise.all(parent.childFrames().map(readFrame));
    const markerPattern = new RegExp(options.frameMarker.replace('#', '(\\d+)'), 'g');
    return html.replace(markerPattern, (_mark, index: string) => bodies.get(Number(index)) ?? '');
  }

  /** Returns null for a frame without a document. */
  async #captureFrame(frame: Frame, options: CaptureOptions): Promise<DocumentCapture | null> {
    for (let pendingLoad; (pendingLoad = this.#tab.getPendingFrameLoad(frame));) await pendingLoad.promise;
    if (frame.url() === '' && !(await raceTimeout(RESPONSE_GRACE_MS / 4, frame.evaluate('true')))) return null;
    return callInjectedScript(frame, 'capture', options).catch((error: unknown) => {
      if (isNavigationInterruption(error)) return callInjectedScript(frame, 'capture', options);
      throw error;
    });
  }
}

/** Bounds the total wait for nested frames. */
function halveBudget(options: CaptureOptions): CaptureOptions {
  return { ...options, wait: { ...options.wait, budgetMs: options.wait.budgetMs / 2 } };
}
