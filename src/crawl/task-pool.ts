import { EventEmitter, once, setMaxListeners } from 'node:events';

export interface TaskSource<Task> {
  /** Waits for the next task. Resolves to undefined when none remains. */
  take(signal: AbortSignal): Promise<Task | undefined>;
  run(task: Task): Promise<void>;
}

export type AbortScope = Pick<AbortController, 'signal' | 'abort'>;

/** Creates an abort controller that also aborts when any of `signals` does. */
export function createAbortScope(...signals: (AbortSignal | undefined)[]): AbortScope {
  const controller = new AbortController();
  const combinedSignal = AbortSignal.any([controller.signal, ...signals.filter((signal) => signal !== undefined)]);
  setMaxListeners(0, combinedSignal);
  return { signal: combinedSignal, abort: (reason) => controller.abort(reason) };
}

/**
 * Runs at most `concurrency` tasks at a time. The first error aborts `abortScope`, and is thrown after all tasks have
 * settled.
 */
export async function runTaskPool<Task>(
  tasks: TaskSource<Task>,
  concurrency: number,
  abortScope: AbortScope,
): Promise<void> {
  const running = new Set<Promise<void>>();
  let onSlotFree: (() => void) | undefined;
  try {
    for (let task; (task = await tasks.take(abortScope.signal)) !== undefined;) {
      const run = tasks
        .run(task)
        .catch((error: unknown) => abortScope.abort(error))
        .finally(() => {
          running.delete(run);
          onSlotFree?.();
        });
      running.add(run);
      if (running.size >= concurrency) await new Promise<void>((resolve) => (onSlotFree = resolve));
    }
  } catch (error) {
    abortScope.abort(error);
  }
  await Promise.all(running);
  abortScope.signal.throwIfAborted();
}

/** A condition variable: `notify` wakes every caller of `wait`, which then checks its condition again. */
export class ChangeSignal {
  readonly #emitter = new EventEmitter().setMaxListeners(0);

  notify(): void {
    this.#emitter.emit('change');
  }

  wait(signal?: AbortSignal): Promise<unknown> {
    return once(this.#emitter, 'change', { signal });
  }
}
