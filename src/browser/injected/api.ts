import { createActivity, type PageActivity, trackMutations, trackTimers } from './activity.ts';
import { mayHaveConsentDialog } from './consent.ts';
import { type IdleResult, waitForPageIdle, type WaitOptions } from './idle.ts';
import { trackRequests, trackServiceWorkers, trackStreams } from './network-activity.ts';
import { sendRequest } from './request.ts';
import { findRouteCandidates, getSignature, navigateInApp, probeRoutes, type RouteProbeOptions } from './routes.ts';
import { findMainScroller, type ScrollOptions, type ScrollResult, scrollToEnd } from './scroll.ts';
import { serializeElement, type SerializeOptions } from './serialize.ts';
import { readStorage, writeStorage } from './storage.ts';

export interface CaptureOptions extends SerializeOptions {
  wait: WaitOptions;
  scroll?: ScrollOptions | undefined;
  maxChars: number;
  findsRoutes?: boolean | undefined;
}

export interface DocumentCapture extends IdleResult {
  url: string;
  /** 0 when the document did not come from a server. */
  status: number;
  contentType: string;
  charset: string;
  /** Absent when it exceeds `maxChars`. */
  html: string | undefined;
  frameCount: number;
  scrollStopReason: ScrollResult['stopReason'] | undefined;
  mayHaveConsentDialog: boolean;
  /** With `findsRoutes`, the distinct signatures of the elements that may lead to a route. */
  routeSignatures: string[];
}

/** The methods that Node.js can call in a document. */
export interface InjectedScript {
  waitForIdle(options: WaitOptions): Promise<IdleResult>;
  capture(options: CaptureOptions): Promise<DocumentCapture>;
  /** Returns the index of `frame` among the frames of the last capture, or -1. */
  getFrameIndex(frame: Node): number;
  scrollBy(screens: number): void;
  probeRoutes(options: RouteProbeOptions): ReturnType<typeof probeRoutes>;
  freeze(): void;
  mayHaveConsentDialog: typeof mayHaveConsentDialog;
  navigateInApp: typeof navigateInApp;
  sendRequest: typeof sendRequest;
  readStorage: typeof readStorage;
  writeStorage: typeof writeStorage;
}

export function createInjectedScript(): InjectedScript {
  const activity = startActivityTracking();
  let frames: Element[] = [];
  return {
    waitForIdle: (options) => waitForPageIdle(activity, options),
    async capture(options) {
      const idleResult = await waitForPageIdle(activity, options.wait, options.maxChars);
      const timing = performance.getEntriesByType('navigation')[0] as PerformanceNavigationTiming | undefined;
      const scrollResult =
        options.scroll &&
        (await scrollToEnd(activity, options.scroll, (element, overrides) =>
          serializeElement(element, { ...options, frameMarker: '' }, [], overrides),
        ));
      const root = options.isFrame ? document.body : document.documentElement;
      frames = [];
      const doctype = document.doctype && !options.isFrame ? '<!DOCTYPE html>' : '';
      const html = root ? doctype + serializeElement(root, options, frames, scrollResult?.overrides ?? new Map()) : '';
      return {
        ...idleResult,
        url: location.href,
        status: timing?.responseStatus ?? 0,
        contentType: document.contentType,
        charset: document.characterSet.toLowerCase(),
        html: Math.max(html.length, timing?.decodedBodySize ?? 0) <= options.maxChars ? html : undefined,
        frameCount: frames.length,
        scrollStopReason: scrollResult?.stopReason,
        mayHaveConsentDialog: !options.isFrame && mayHaveConsentDialog(),
        routeSignatures: options.findsRoutes ? [...new Set(findRouteCandidates(activity, []).map(getSignature))] : [],
      };
    },
    getFrameIndex: (frame) => frames.indexOf(frame as Element),
    scrollBy(screens) {
      const pane = findMainScroller(activity);
      pane.scrollBy({ top: screens * pane.clientHeight, behavior: 'instant' });
    },
    probeRoutes: (options) => probeRoutes(activity, options),
    freeze: () => void (activity.isFrozen = true),
    mayHaveConsentDialog,
    navigateInApp,
    sendRequest,
    readStorage,
    writeStorage,
  };
}

/** Must run before the page's own scripts to observe everything that they start. */
export function startActivityTracking(): PageActivity {
  const activity = createActivity();
  // A sandboxed document runs no callbacks, including these. The promise of an animation still settles there.
  if (matchMedia('(scripting: none)').matches) {
    activity.sleep = async (duration) => {
      await document.createElement('i').animate(null, { duration }).finished;
      activity.revision++;
      return true;
    };
    return activity;
  }
  for (const track of [trackMutations, trackTimers, trackRequests, trackStreams, trackServiceWorkers]) track(activity);
  return activity;
}
