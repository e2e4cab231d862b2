import type { FieldSelector } from '../../network/types.ts';
import type { PageActivity, PendingTask } from './activity.ts';
import {
  getFieldStage,
  getPageStage,
  getRoots,
  type LoadStage,
  measureContent,
  readFieldValues,
} from './load-stage.ts';
import { hasCompilingScript } from './network-activity.ts';

/** How long each kind of pending work is awaited, in milliseconds. */
export interface WaitTimeouts {
  /** Age at which a request is treated as a long poll. */
  request: number;
  /** Longest timer delay that is awaited. */
  timer: number;
  interval: number;
  /** Wait for the next message of a stream whose last message added content. */
  message: number;
  /** Wait for any poll or stream after the DOM last grew. */
  linger: number;
  /** Required period without activity. */
  quiet: number;
  /** Upper bound of the whole wait. */
  limit: number;
}

export interface WaitOptions {
  selectors: readonly FieldSelector[];
  /** Whether the whole page must be idle even after every selector has a value. */
  awaitsWholePage: boolean;
  timeouts: Record<LoadStage, WaitTimeouts>;
  /** Source and flags of the pattern for placeholders such as "Loading…". */
  placeholder: [string, string];
  /** The same for text that may be a value or a placeholder, such as "$0.00". */
  filler: [string, string];
  budgetMs: number;
  /** Sources of slow tasks that never changed earlier pages of the site. Not awaited once the page has content. */
  skippedSources?: readonly string[];
}

export interface IdleResult {
  stage: LoadStage;
  /** False if the page was still active when the wait ended. */
  isIdle: boolean;
  isParsed: boolean;
  /** For the source of each slow task that was awaited, whether the content changed after it ran. */
  slowTasks: [source: string, isEffective: boolean][];
}

interface Observation {
  size: number;
  stage: LoadStage;
  values: string;
}

/** Waits until the page has no pending work that could change its content. */
export async function waitForPageIdle(
  activity: PageActivity,
  options: WaitOptions,
  maxSize = Infinity,
): Promise<IdleResult> {
  const tickMs = 10;
  const maxStarvedTicks = 10;
  let [starvedTickCount, quietTickCount] = [0, 0];
  // Past these, a page that keeps changing is an animation, and one that keeps growing is a live feed.
  const [animationMs, feedMs] = [1500, 3000];
  const startedAt = activity.now();
  const observePage = createPageObserver(activity, options);
  const slowSources = new Set<string>();
  let [busyAt, grewAt, foundAt, rewrittenAt] = [0, startedAt, startedAt, -Infinity];
  let previous = observePage();
  let largestSize = previous.size;
  activity.runCounts.clear();
  activity.firstRunAt.clear();
  for (;;) {
    // Frameworks render in slices of queued tasks. Only a queue that never empties is ignored.
    const hasQueuedTasks = !(await activity.sleep(tickMs)) && ++starvedTickCount <= maxStarvedTicks;
    const now = activity.now();
    const current = observePage();
    const { stage } = current;
    const isFound = stage === 'found';
    if (current.size > largestSize) {
      [largestSize, grewAt] = [current.size, now];
      if (now - startedAt < feedMs) activity.runCounts.clear();
    }
    if (isFound && previous.stage !== 'found') foundAt = now;
    // A task that keeps rewriting a requested value, such as a counter animation, is awaited.
    if (isFound && current.values !== previous.values) {
      rewrittenAt = now;
      activity.runCounts.clear();
    }
    previous = current;

    const changedAt = isFound ? Math.max(rewrittenAt, grewAt) : activity.changedAt;
    const timeouts = options.timeouts[stage];
    const skippedSources = isFound || stage === 'filled' ? (options.skippedSources ?? []) : [];
    const isParsed = document.readyState !== 'loading';
    const pending = [...activity.tasks].filter((task) => !isRecurring(activity, task));
    const awaited = pending.filter(
      (task) => isAwaited(task, timeouts, now) && !(isSlow(task, now) && skippedSources.includes(task.source)),
    );
    for (const task of awaited) if (isSlow(task, now)) slowSources.add(task.source);
    const isStreaming = now - activity.messageAt < timeouts.message && grewAt > activity.messageAt - timeouts.message;
    const isLingering =
      now - grewAt < timeouts.linger && [...activity.tasks].some(({ delay }) => delay <= timeouts.linger);
    const isLoading = !isParsed || hasQueuedTasks || hasPendingRefresh() || hasCompilingScript(activity);
    const isBusy = isLoading || awaited.length > 0 || isStreaming || isLingering;
    if (isBusy || (changedAt > busyAt && now - grewAt < animationMs)) [busyAt, quietTickCount] = [now, 0];
    else quietTickCount++;

    // Time alone proves nothing on a loaded machine, where one tick can span the whole quiet period.
    const isQuiet =
      quietTickCount >= Math.min(2, timeouts.quiet + 1) && now - Math.max(busyAt, startedAt) >= timeouts.quiet;
    const isTimedOut = isParsed && now - (isFound ? foundAt : startedAt) > timeouts.limit;
    if (!isQuiet && !isTimedOut && current.size <= maxSize && now - startedAt <= options.budgetMs) continue;
    const hasOpenRequest = pending.some(({ kind, source }) => kind === 'request' && source !== 'load');
    const hasStableValues = isFound && now - rewrittenAt > timeouts.timer;
    return {
      stage,
      isParsed,
      isIdle: !hasOpenRequest && (isQuiet || hasStableValues),
      slowTasks: [...slowSources].map((source) => {
        const firstRunAt = activity.firstRunAt.get(source) ?? Infinity;
        return [source, firstRunAt <= changedAt];
      }),
    };
  }
}

/** Returns a function that measures the page, and that caches its result until the next mutation. */
export function createPageObserver(activity: PageActivity, options: WaitOptions): () => Observation {
  const { selectors, awaitsWholePage } = options;
  const [placeholder, filler] = [new RegExp(...options.placeholder), new RegExp(...options.filler)];
  const isPlaceholder = (text: string): boolean => text.length < 100 && placeholder.test(text);
  let revision = -1;
  let observation: Observation;
  return () => {
    if (revision === activity.revision) return observation;
    revision = activity.revision;
    const roots = getRoots(activity);
    const fields = selectors.map((selector) => readFieldValues(selector, roots));
    let stage = getFieldStage(fields, isPlaceholder, (text) => text.length < 200 && filler.test(text));
    if (stage === 'found' && (awaitsWholePage || selectors.length === 0)) stage = getPageStage(roots, isPlaceholder);
    else if (stage === 'incomplete' && getPageStage(roots, isPlaceholder) === 'blank') stage = 'blank';
    return (observation = { size: measureContent(roots), stage, values: fields.join() });
  };
}

/** Whether `task` is a poll, a clock or an animation: its source has already run without adding content. */
export function isRecurring({ runCounts }: PageActivity, { source, delay }: PendingTask): boolean {
  const count = runCounts.get(source) ?? 0;
  return count >= 3 || count * delay >= 600;
}

export function isAwaited(
  { kind, delay, source, startedAt }: PendingTask,
  timeouts: WaitTimeouts,
  now: number,
): boolean {
  // The `load` event also waits for images and advertising frames, so it gets the shorter timeout.
  if (kind === 'request') return now - startedAt < (source === 'load' ? timeouts.timer : timeouts.request);
  return kind !== 'stream' && delay <= timeouts[kind];
}

export function isSlow({ kind, delay, startedAt }: PendingTask, now: number): boolean {
  return kind === 'request' ? now - startedAt > 1000 : delay > 100;
}

export function hasPendingRefresh(): boolean {
  const content = document.querySelector('meta[http-equiv=refresh i]')?.getAttribute('content') ?? '';
  const [, seconds, target] = /^\s*([\d.]+)\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"\s]+)/i.exec(content) ?? [];
  return target !== undefined && Number(seconds) <= 5 && URL.parse(target, document.baseURI)?.href !== location.href;
}
