import { GleanerError } from '../core/errors.ts';
import { raceAbort } from '../core/timeouts.ts';

/**
 * A timeout that can be suspended. `signal` aborts with a TIMEOUT error, or with ABORTED when `parentSignal` aborts.
 */
export class Deadline implements Disposable {
  readonly #controller = new AbortController();
  readonly #seconds: number;
  readonly #parentSignal: AbortSignal | undefined;
  #budgetMs = 0;
  #suspensionCount = 0;
  #isDisposed = false;
  #runningSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(seconds: number, parentSignal: AbortSignal | undefined) {
    this.#seconds = seconds;
    this.#parentSignal = parentSignal;
    this.restart();
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get remainingMs(): number {
    return this.#budgetMs - (this.#runningSince === undefined ? 0 : performance.now() - this.#runningSince);
  }

  /** Awaits `promise` with the timer suspended. */
  async suspendDuring<T>(promise: Promise<T>): Promise<T> {
    this.#stop();
    this.#suspensionCount++;
    try {
      return await promise;
    } finally {
      if (--this.#suspensionCount === 0 && !this.#isDisposed) this.#start();
    }
  }

  /** Awaits shared `work` until `signal` aborts, without cancelling the work. */
  race<T>(work: Promise<T>): Promise<T> {
    return raceAbort(work, this.signal);
  }

  /** Restarts the timer with `budgetMs`, also after disposal. */
  restart(budgetMs = this.#seconds * 1000): this {
    this.#clearTimer();
    this.#budgetMs = budgetMs;
    this.#isDisposed = false;
    this.#start();
    if (this.#parentSignal?.aborted) this.#cancel();
    this.#parentSignal?.addEventListener('abort', this.#cancel);
    return this;
  }

  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.#stop();
    this.#clearTimer();
    this.#parentSignal?.removeEventListener('abort', this.#cancel);
  }

  /** A suspension leaves the timer armed, because most last for no time. `#expire` checks the time that is left. */
  #start(): void {
    this.#runningSince = performance.now();
    this.#timer ??= setTimeout(this.#expire, Math.max(0, this.#budgetMs));
  }

  #stop(): void {
    this.#budgetMs = this.remainingMs;
    this.#runningSince = undefined;
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  readonly #expire = (): void => {
    this.#timer = undefined;
    if (this.#runningSince === undefined) return;
    this.#stop();
    if (this.#budgetMs >= 1) return this.#start();
    const message = `Timed out after ${this.#seconds} s before the response was complete. Increase timeoutSeconds, or try again later.`;
    this.#controller.abort(new GleanerError('TIMEOUT', message, { retryable: true }));
  };

  readonly #cancel = (): void => {
    this.#controller.abort(
      new GleanerError('ABORTED', 'The call was cancelled.', {}, { cause: this.#parentSignal?.reason }),
    );
  };
}
