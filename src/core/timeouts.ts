import { setTimeout as sleep } from 'node:timers/promises';

export interface TimeBudget {
  signal: AbortSignal;
  remainingMs: number;
}

/**
 * Returns the `performance.now()` time at which waits must end. It precedes the deadline by a margin, which leaves time
 * to read the page or to report what was awaited.
 */
export function getWaitDeadline({ remainingMs }: TimeBudget): number {
  return performance.now() + remainingMs - Math.min(1500, remainingMs / 5);
}

export function getRemainingMs(endsAt: number): number {
  return Math.max(0, endsAt - performance.now());
}

/** Resolves to the result of `work`, or to undefined after `milliseconds`. */
export function raceTimeout<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  const controller = new AbortController();
  const timeout = sleep(Math.max(0, milliseconds), undefined, { signal: controller.signal });
  return Promise.race([work, timeout]).finally(() => controller.abort());
}

/** Rejects with the reason of `signal` when it aborts. `work` itself is not cancelled. */
export function raceAbort<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
