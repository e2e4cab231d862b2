import { FILLER, PLACEHOLDER } from '../extract/classification/placeholder.ts';
import type { FieldSelector } from '../network/types.ts';
import type { WaitOptions, WaitTimeouts } from './injected/idle.ts';
import type { LoadStage } from './injected/load-stage.ts';
import type { ScrollOptions } from './injected/scroll.ts';

/** The wait limits depend on how much content has rendered. */
const TIMEOUTS: Record<LoadStage, WaitTimeouts> = {
  found: { request: 5000, timer: 2000, interval: 500, message: 1000, linger: 0, quiet: 20, limit: 8000 },
  filled: { request: 5000, timer: 2500, interval: 500, message: 1000, linger: 0, quiet: 30, limit: 8000 },
  sparse: { request: 8000, timer: 6000, interval: 500, message: 1000, linger: 0, quiet: 30, limit: 8000 },
  incomplete: { request: 8000, timer: 6000, interval: 1000, message: 1000, linger: 2500, quiet: 200, limit: 8000 },
  blank: { request: 60_000, timer: 10_000, interval: 5000, message: 1000, linger: 8000, quiet: 500, limit: 60_000 },
};

const BRIEF_TIMEOUTS: WaitTimeouts = {
  request: 3000,
  timer: 350,
  interval: 0,
  message: 0,
  linger: 0,
  quiet: 25,
  limit: 3000,
};
const ZERO_TIMEOUTS: WaitTimeouts = { request: 0, timer: -1, interval: -1, message: 0, linger: 0, quiet: 0, limit: 0 };

const DEFAULT_MAX_SCROLLS = 50;

export function createFullWait(
  selectors: readonly FieldSelector[],
  awaitsWholePage: boolean,
  budgetMs: number,
): WaitOptions {
  return {
    selectors,
    awaitsWholePage,
    budgetMs,
    timeouts: TIMEOUTS,
    placeholder: [PLACEHOLDER.source, PLACEHOLDER.flags],
    filler: [FILLER.source, FILLER.flags],
  };
}

/** The wait after a step. `maxDebounceMs` is the longest timer that is awaited; RxJS debounces with an interval. */
export function createStepWait(budgetMs: number, maxDebounceMs = 1000): WaitOptions {
  const filled = { ...TIMEOUTS.filled, request: 8000, timer: maxDebounceMs, interval: maxDebounceMs / 2 };
  const incomplete = { ...TIMEOUTS.incomplete, linger: 0 };
  const blank = { ...incomplete, quiet: 300 };
  return {
    ...createFullWait([], true, budgetMs),
    timeouts: { ...TIMEOUTS, filled, sparse: filled, incomplete, blank },
  };
}

/** Frames are often advertisements, so they get little time unless the page itself lacks content. */
export function createFrameWait(pageStage: LoadStage, budgetMs: number): WaitOptions {
  if (pageStage === 'found') return createBriefWait(Math.min(budgetMs, 1000));
  return createFullWait([], true, Math.min(budgetMs, pageStage === 'filled' ? 3000 : 8000));
}

export function createBriefWait(budgetMs: number): WaitOptions {
  return createUniformWait(BRIEF_TIMEOUTS, budgetMs);
}

export function createZeroWait(): WaitOptions {
  return createUniformWait(ZERO_TIMEOUTS, 0);
}

export function createScrollOptions(budgetMs: number, maxScrolls = DEFAULT_MAX_SCROLLS): ScrollOptions {
  return {
    maxScrolls,
    // An infinite list always ends in a placeholder, so the load stage is ignored.
    endWait: createUniformWait({ ...TIMEOUTS.filled, quiet: 100 }, budgetMs),
    screenWait: createUniformWait({ ...BRIEF_TIMEOUTS, quiet: 0 }, budgetMs),
  };
}

function createUniformWait(each: WaitTimeouts, budgetMs: number): WaitOptions {
  const timeouts = { found: each, filled: each, sparse: each, incomplete: each, blank: each };
  return { ...createFullWait([], true, budgetMs), timeouts };
}
