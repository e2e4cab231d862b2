/** Asynchronous work that the page has started, and that may still change the DOM. */
export interface PendingTask {
  /** A `stream` has no end to wait for: a WebSocket, an EventSource or a worker. */
  kind: 'request' | 'timer' | 'interval' | 'stream';
  /** Identifies the call site. Equal for each iteration of a poll, a clock or an animation. */
  source: string;
  startedAt: number;
  delay: number;
}

export interface PageActivity {
  tasks: Set<PendingTask>;
  /** For each source, how often it has run since the DOM last grew. */
  runCounts: Map<string, number>;
  /** For each source, when it first ran during the current wait. */
  firstRunAt: Map<string, number>;
  shadowRoots: ShadowRoot[];
  /** Incremented by every mutation. */
  revision: number;
  /** Time of the last node or text mutation. Attributes are excluded, because animations change them. */
  changedAt: number;
  /** Time of the last message from a stream. */
  messageAt: number;
  /** A frozen page runs no timer callbacks and cannot navigate. */
  isFrozen: boolean;
  now(): number;
  /** The script elements that have fired `load` or `error`. */
  finishedScripts: WeakSet<EventTarget>;
  /** Resolves to true after the delay, once the page's task queue is empty, or to false if it does not empty. */
  sleep(milliseconds: number): Promise<boolean>;
}

export type Callable = (...args: never[]) => unknown;

export function createActivity(): PageActivity {
  const setNativeTimeout = setTimeout.bind(window);
  const clearNativeTimeout = clearTimeout.bind(window);
  const postTask = scheduler.postTask.bind(scheduler);
  return {
    tasks: new Set(),
    runCounts: new Map(),
    firstRunAt: new Map(),
    shadowRoots: [],
    revision: 0,
    changedAt: 0,
    messageAt: -Infinity,
    isFrozen: false,
    finishedScripts: new WeakSet(),
    now: performance.now.bind(performance),
    sleep: (delay) =>
      new Promise((resolve) => {
        const starvationTimer = setNativeTimeout(resolve, delay + 200, false);
        const finish = (): void => {
          clearNativeTimeout(starvationTimer);
          resolve(true);
        };
        void postTask(finish, { priority: 'background', delay });
      }),
  };
}

export function beginTask(activity: PageActivity, kind: PendingTask['kind'], source: string, delay = 0): PendingTask {
  const task = { kind, source, delay, startedAt: activity.now() };
  activity.tasks.add(task);
  return task;
}

export function endTask(activity: PageActivity, task: PendingTask): void {
  if (task.kind !== 'interval') activity.tasks.delete(task);
  activity.runCounts.set(task.source, (activity.runCounts.get(task.source) ?? 0) + 1);
  if (!activity.firstRunAt.has(task.source)) activity.firstRunAt.set(task.source, activity.now());
}

/** Wraps `owner[name]` in a Proxy, so that it keeps its name and still prints as native code. */
export function interceptMethod<Self, Result>(
  owner: object,
  name: string,
  wrapper: (proceed: () => Result, args: unknown[], self: Self) => Result,
): void {
  const apply = (original: Callable, self: Self, args: unknown[]): Result =>
    wrapper(() => Reflect.apply(original, self, args) as Result, args, self);
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name) as Callable, { apply }));
}

export function trackMutations(activity: PageActivity): void {
  const options = { subtree: true, childList: true, characterData: true, attributes: true };
  const observer = new MutationObserver((records) => {
    activity.revision++;
    if (records.some(({ type }) => type !== 'attributes')) activity.changedAt = activity.now();
  });
  observer.observe(document, options);
  interceptMethod<Element, ShadowRoot>(Element.prototype, 'attachShadow', (proceed) => {
    const root = proceed();
    if (root.mode === 'open') {
      activity.shadowRoots.push(root);
      observer.observe(root, options);
    }
    return root;
  });
}

export function trackTimers(activity: PageActivity): void {
  const trackStart = (name: string, kind: PendingTask['kind'], tasksById: Map<unknown, PendingTask>): void =>
    interceptMethod(window, name, (proceed, args) => {
      const [callback] = args;
      const delay = Number(args[1]) || 0;
      const task = beginTask(activity, kind, `${delay} ${String(callback).slice(0, 200)}`, delay);
      args[0] = (...values: unknown[]): void => {
        endTask(activity, task);
        if (kind === 'timer') tasksById.delete(id);
        if (activity.isFrozen) return;
        if (typeof callback === 'function') Reflect.apply(callback, window, values);
        // oxlint-disable-next-line no-eval -- a timer that is given a string runs it as a script.
        else window.eval(callback as string);
      };
      const id = proceed();
      tasksById.set(id, task);
      return id;
    });
  const trackCancel = (name: string, tasksById: Map<unknown, PendingTask>): void =>
    interceptMethod(window, name, (proceed, [id]) => {
      activity.tasks.delete(tasksById.get(id)!);
      tasksById.delete(id);
      return proceed();
    });
  const [timers, animationFrames, idleCallbacks] = [new Map(), new Map(), new Map()];
  trackStart('setTimeout', 'timer', timers);
  trackStart('setInterval', 'interval', timers);
  trackStart('requestAnimationFrame', 'timer', animationFrames);
  trackStart('requestIdleCallback', 'timer', idleCallbacks);
  trackCancel('clearTimeout', timers);
  trackCancel('clearInterval', timers);
  trackCancel('cancelAnimationFrame', animationFrames);
  trackCancel('cancelIdleCallback', idleCallbacks);
}
