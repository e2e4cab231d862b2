import { beginTask, type Callable, endTask, interceptMethod, type PageActivity } from './activity.ts';

/** Long numbers are removed, because the URLs of a poll often differ only by a timestamp. */
export function getRequestSource(url: unknown, body?: unknown): string {
  return `${String(url).replace(/\d{8,}/g, '')} ${typeof body === 'string' ? body.slice(0, 500) : ''}`;
}

export function trackPromise<T>(activity: PageActivity, promise: Promise<T>, source: string): Promise<T> {
  const task = beginTask(activity, 'request', source);
  return promise.finally(() => endTask(activity, task));
}

/** Tracks a request that ends with the first event of `types` on `target`. */
export function trackEvent<Target extends EventTarget>(
  activity: PageActivity,
  target: Target,
  types: string[],
  source: string,
): Target {
  const task = beginTask(activity, 'request', source);
  for (const type of types) target.addEventListener(type, () => endTask(activity, task), { once: true });
  return target;
}

export function trackRequests(activity: PageActivity): void {
  interceptMethod<Window, Promise<unknown>>(window, 'fetch', (proceed, [input, init]) => {
    const source = getRequestSource(input instanceof Request ? input.url : input, (init as RequestInit)?.body);
    return trackPromise(activity, proceed(), source);
  });
  for (const name of ['json', 'text', 'arrayBuffer', 'blob', 'bytes']) {
    interceptMethod<Response, Promise<unknown>>(Response.prototype, name, (proceed, _args, response) =>
      trackPromise(activity, proceed(), `body of ${getRequestSource(response.url)}`),
    );
  }
  const urls = new WeakMap<XMLHttpRequest, unknown>();
  interceptMethod<XMLHttpRequest, void>(XMLHttpRequest.prototype, 'open', (proceed, [, url], request) => {
    urls.set(request, url);
    proceed();
  });
  interceptMethod<XMLHttpRequest, void>(XMLHttpRequest.prototype, 'send', (proceed, [body], request) => {
    proceed();
    if (request.readyState === request.DONE) return;
    trackEvent(activity, request, ['loadend'], getRequestSource(urls.get(request), body));
  });
  interceptMethod<IDBFactory, IDBRequest>(IDBFactory.prototype, 'open', (proceed) =>
    trackEvent(activity, proceed(), ['success', 'error'], 'database'),
  );
  interceptMethod<IDBDatabase, IDBTransaction>(IDBDatabase.prototype, 'transaction', (proceed) =>
    trackEvent(activity, proceed(), ['complete', 'abort'], 'transaction'),
  );
  if (document.readyState !== 'complete') trackEvent(activity, window, ['load'], 'load');
  for (const type of ['load', 'error'])
    document.addEventListener(type, ({ target }) => activity.finishedScripts.add(target!), true);
  navigation.addEventListener('navigate', (event) => {
    if (activity.isFrozen) event.preventDefault();
  });
}

/** Chromium compiles a downloaded script on another thread, during which the page looks idle. */
export function hasCompilingScript(activity: PageActivity): boolean {
  const maxCompileMs = 2000;
  return [...document.querySelectorAll('script')].some((script) => {
    if (!script.src || activity.finishedScripts.has(script)) return false;
    const entry = performance.getEntriesByName(script.src, 'resource').at(-1);
    return entry !== undefined && activity.now() - entry.startTime - entry.duration < maxCompileMs;
  });
}

/** Tracks the next message on `target` as a timer of `timeoutMs`, since there may be none. */
export function expectMessage(activity: PageActivity, target: EventTarget, source: string, timeoutMs: number): void {
  const task = beginTask(activity, 'timer', source, timeoutMs);
  target.addEventListener('message', () => endTask(activity, task), { once: true });
  void activity.sleep(timeoutMs).then(() => activity.tasks.delete(task));
}

export function trackStreams(activity: PageActivity): void {
  const recordMessage = (): void => void (activity.messageAt = activity.now());
  for (const name of ['WebSocket', 'EventSource', 'Worker']) {
    const construct = (original: Callable, args: unknown[], target: Callable): EventTarget => {
      const stream = Reflect.construct(original, args, target) as EventTarget;
      const task = beginTask(activity, 'stream', name);
      if (name !== 'Worker') trackEvent(activity, stream, ['open', 'error'], `${name} handshake`);
      expectMessage(activity, stream, name, 1000);
      stream.addEventListener('message', recordMessage);
      stream.addEventListener('close', () => endTask(activity, task));
      return stream;
    };
    Reflect.set(window, name, new Proxy(Reflect.get(window, name) as Callable, { construct }));
  }
  interceptMethod<WebSocket, void>(WebSocket.prototype, 'send', (proceed, _args, socket) => {
    proceed();
    expectMessage(activity, socket, 'WebSocket reply', 1000);
  });
  type ReadResult = Promise<ReadableStreamReadResult<unknown>>;
  interceptMethod<unknown, ReadResult>(ReadableStreamDefaultReader.prototype, 'read', (proceed) => {
    const task = beginTask(activity, 'stream', 'reader');
    const recordChunk = (result: Awaited<ReadResult>): Awaited<ReadResult> => {
      activity.messageAt = result.done ? -Infinity : activity.now();
      return result;
    };
    return proceed()
      .then(recordChunk)
      .finally(() => endTask(activity, task));
  });
}

/** An app that gets its data from a service worker starts only after that worker has been activated. */
export function trackServiceWorkers(activity: PageActivity): void {
  if (!('ServiceWorkerContainer' in window)) return;
  type Registration = Promise<ServiceWorkerRegistration>;
  interceptMethod<unknown, Registration>(ServiceWorkerContainer.prototype, 'register', (proceed) =>
    trackPromise(activity, proceed(), 'service worker registration').then((registration) => {
      const worker = registration.installing ?? registration.waiting;
      if (!worker || registration.active) return registration;
      const task = beginTask(activity, 'request', 'service worker activation');
      worker.addEventListener('statechange', () => {
        if (worker.state === 'activated' || worker.state === 'redundant') endTask(activity, task);
      });
      return registration;
    }),
  );
  interceptMethod<unknown, void>(ServiceWorker.prototype, 'postMessage', (proceed) => {
    proceed();
    expectMessage(activity, navigator.serviceWorker, 'service worker reply', 500);
  });
}
