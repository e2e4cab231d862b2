import type { HostScheduler, RateLimit } from './types.ts';

interface Waiter {
  rateLimit: RateLimit;
  start(slot: Disposable): void;
}

interface HostQueue {
  activeCount: number;
  /** When the last request that has a delay started. */
  lastStartAt: number;
  pausedUntil: number;
  /** Until then the entry can still delay a request, and must not be evicted. */
  expiresAt: number;
  waiters: Set<Waiter>;
  timer?: NodeJS.Timeout | undefined;
}

const MIN_EVICTION_SIZE = 2000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** The host scheduler of one process. */
export class LocalScheduler implements HostScheduler {
  readonly #queues = new Map<string, HostQueue>();
  #evictionSize = MIN_EVICTION_SIZE;

  acquire(host: string, rateLimit: RateLimit, signal?: AbortSignal): Promise<Disposable> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const queue = this.#getQueue(host);
      const onAbort = (): void => {
        queue.waiters.delete(waiter);
        startWaiters(queue);
        reject(signal?.reason);
      };
      const waiter: Waiter = {
        rateLimit,
        start(slot) {
          signal?.removeEventListener('abort', onAbort);
          resolve(slot);
        },
      };
      queue.waiters.add(waiter);
      startWaiters(queue);
      if (queue.waiters.has(waiter)) signal?.addEventListener('abort', onAbort, { once: true });
    });
  }

  pause(host: string, milliseconds: number): void {
    const queue = this.#getQueue(host);
    queue.pausedUntil = Math.max(queue.pausedUntil, performance.now() + milliseconds);
    queue.expiresAt = Math.max(queue.expiresAt, queue.pausedUntil);
  }

  /** Call it after raising the `concurrency` of a rate limit with which requests are waiting. */
  startWaiters(host: string): void {
    startWaiters(this.#getQueue(host));
  }

  #getQueue(host: string): HostQueue {
    return this.#queues.getOrInsertComputed(host, () => {
      if (this.#queues.size >= this.#evictionSize) this.#evictIdleQueues();
      return { activeCount: 0, lastStartAt: -Infinity, pausedUntil: 0, expiresAt: 0, waiters: new Set() };
    });
  }

  #evictIdleQueues(): void {
    for (const [host, { activeCount, waiters, expiresAt }] of this.#queues) {
      if (activeCount === 0 && waiters.size === 0 && expiresAt < performance.now()) this.#queues.delete(host);
    }
    this.#evictionSize = this.#queues.size * 2 + MIN_EVICTION_SIZE;
  }
}

/** Starts each eligible waiter, in FIFO order. A waiter without a delay does not queue behind one that has a delay. */
function startWaiters(queue: HostQueue): void {
  clearTimeout(queue.timer);
  const now = performance.now();
  let wakeAt = Infinity;
  for (const waiter of queue.waiters) {
    const { delayMs, concurrency } = waiter.rateLimit;
    if (queue.activeCount >= concurrency) break;
    const startAt = Math.max(queue.pausedUntil, delayMs > 0 ? queue.lastStartAt + delayMs : 0);
    if (startAt > now) {
      wakeAt = Math.min(wakeAt, startAt);
      continue;
    }
    if (delayMs > 0) queue.lastStartAt = now;
    queue.expiresAt = Math.max(queue.expiresAt, now + delayMs);
    queue.waiters.delete(waiter);
    waiter.start(new Slot(queue));
  }
  if (wakeAt < Infinity) queue.timer = setTimeout(startWaiters, Math.min(Math.ceil(wakeAt - now), MAX_TIMER_MS), queue);
}

class Slot implements Disposable {
  #queue: HostQueue | undefined;

  constructor(queue: HostQueue) {
    this.#queue = queue;
    queue.activeCount++;
  }

  [Symbol.dispose](): void {
    const queue = this.#queue;
    if (!queue) return;
    this.#queue = undefined;
    queue.activeCount--;
    startWaiters(queue);
  }
}
