import { availableParallelism } from 'node:os';
import { extname } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { getHeapStatistics } from 'node:v8';
import { type ResourceLimits, Worker } from 'node:worker_threads';
import { type ErrorCode, GleanerError } from '../core/errors.ts';
import type { FetchResponse } from '../fetch/types.ts';
import { freeBuffer, isWholeBuffer } from '../network/body.ts';
import type { PageRunner, PageTask, PageTaskResult } from './page-runner.ts';
import { type CrawlPlan, hasCustomHandlers } from './plan.ts';

/** With more threads, the main thread cannot fetch and commit fast enough to keep them busy. */
const MAX_THREADS = 4;
/** The main thread reads a page only when this share of the concurrent requests is waiting for the other threads. */
const MAX_QUEUED_SHARE = 0.8;
/** V8 collects a heap sooner the lower its limit is. */
const THREAD_LIMITS = { maxYoungGenerationSizeMb: 36, maxOldGenerationSizeMb: 512 };
/** Threads start when handlers have used this much time and this share of the run, if this many pages may remain. */
const START_THRESHOLD = { handlerMs: 40, handlerShare: 0.3, remainingPages: 150 };
/** A page's tree and results can take this many times its size in memory. */
const HEAP_BYTES_PER_BODY_BYTE = 100;

/** A thrown error would lose its code between threads. `body` returns a body that was transferred. */
export type TaskReply = { body?: Uint8Array | undefined } & (
  | { result: PageTaskResult }
  | { error: ReturnType<GleanerError['toJSON']> }
);

export interface TaskMessage {
  task: PageTask;
  isTransferred: boolean;
}

/** Runs `handlePage` on the main thread, and also on worker threads once the crawl is long enough to amortize them. */
export class PageThreadPool implements AsyncDisposable {
  readonly #plan: CrawlPlan;
  readonly #runner: PageRunner;
  readonly #ownsBodies: boolean;
  readonly #heapLimit = getHeapStatistics().heap_size_limit;
  readonly #startedAt = performance.now();
  #threads: PageThread[] | undefined;
  #pageCount = 0;
  #handlerMs = 0;
  #mainThreadQueue: Promise<unknown> = Promise.resolve();
  #largePageQueue: Promise<unknown> = Promise.resolve();

  /** `ownsBodies` says that nothing else, such as a middleware, holds a response body, so that it can be transferred. */
  constructor(plan: CrawlPlan, runner: PageRunner, ownsBodies: boolean) {
    this.#ownsBodies = ownsBodies;
    this.#plan = plan;
    this.#runner = runner;
  }

  async runTask(task: PageTask): Promise<PageTaskResult> {
    // The user's handlers are closures, which cannot be sent to a thread.
    if (hasCustomHandlers(this.#plan)) return this.#runner.runTask(task);
    const heapBytes = task.response.body.length * HEAP_BYTES_PER_BODY_BYTE;
    if (task.request.failureCount > 0 && this.#threads?.some((thread) => thread.hasExited))
      return this.#runIsolated(task);
    if (heapBytes > Math.min(this.#heapLimit, THREAD_LIMITS.maxOldGenerationSizeMb * 2 ** 20))
      return this.#runIsolated(task);
    // One page for each event-loop iteration, so that sockets and threads are served in between.
    if (this.#threads && !this.#findFreeThread())
      await (this.#mainThreadQueue = this.#mainThreadQueue.then(() => setImmediate()));
    const thread = this.#findFreeThread();
    if (!thread) return this.#runOnMainThread(task);
    const result = await thread.runTask(task, this.#ownsBodies);
    if (result) return result;
    // A thread that dies takes the bodies of all its tasks with it. Their next attempt is isolated.
    throw new GleanerError('INTERNAL_ERROR', 'A worker thread exited while it read the page.', { retryable: true });
  }

  /** Call it when the request's handlers have finished. */
  releaseBody({ body }: FetchResponse): void {
    if (this.#ownsBodies && !hasCustomHandlers(this.#plan)) freeBuffer(body);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const thread of this.#threads ?? []) await thread[Symbol.asyncDispose]();
  }

  #findFreeThread(): PageThread | undefined {
    let best: PageThread | undefined;
    const threads = this.#threads ?? [];
    const maxTaskCount = (MAX_QUEUED_SHARE * this.#plan.limits.concurrency) / threads.length;
    for (const thread of threads)
      if (thread.isReady && thread.taskCount < (best?.taskCount ?? maxTaskCount)) best = thread;
    return best;
  }

  async #runOnMainThread(task: PageTask): Promise<PageTaskResult> {
    const startedAt = performance.now();
    const result = await this.#runner.runTask(task);
    this.#handlerMs += performance.now() - startedAt;
    this.#pageCount++;
    if (!this.#threads && this.#shouldStartThreads()) {
      const length = Math.min(availableParallelism() - 1, MAX_THREADS);
      this.#threads = Array.from({ length }, () => new PageThread(this.#plan, THREAD_LIMITS));
    }
    return result;
  }

  /** Runs one task at a time in a thread of its own, so that a page that exhausts the heap costs only its row. */
  #runIsolated(task: PageTask): Promise<PageTaskResult> {
    const result = this.#largePageQueue.then(async () => {
      const heapMb = Math.floor(this.#heapLimit / 2 ** 20);
      await using thread = new PageThread(this.#plan, { maxOldGenerationSizeMb: heapMb });
      const threadResult = await thread.runTask(task, false);
      if (threadResult) return threadResult;
      if (!thread.isOutOfMemory) return this.#runner.runTask(task);
      const message = `Reading the page needs more than the heap limit of ${heapMb} MB. Raise Node's --max-old-space-size.`;
      throw new GleanerError('LIMIT_EXCEEDED', message, { httpStatus: task.response.status });
    });
    this.#largePageQueue = result.catch(() => {});
    return result;
  }

  #shouldStartThreads(): boolean {
    const { maxPages, concurrency } = this.#plan.limits;
    const { handlerMs, handlerShare, remainingPages } = START_THRESHOLD;
    if (concurrency < 2 || maxPages - this.#pageCount < remainingPages) return false;
    return this.#handlerMs > Math.max(handlerMs, handlerShare * (performance.now() - this.#startedAt));
  }
}

/** One worker thread. It replies to tasks in order. */
class PageThread implements AsyncDisposable {
  isReady = false;
  hasExited = false;
  isOutOfMemory = false;
  readonly #worker: Worker;
  readonly #pending: ((reply?: TaskReply) => void)[] = [];

  constructor(plan: CrawlPlan, resourceLimits: ResourceLimits) {
    const entryPoint = new URL(`./read-worker${extname(import.meta.url)}`, import.meta.url);
    // Flags of the main program, such as --input-type, are not valid for a thread.
    this.#worker = new Worker(entryPoint, { workerData: plan, resourceLimits, execArgv: [] });
    this.#worker.on('message', (message: TaskReply | 'ready') => {
      if (message === 'ready') this.isReady = true;
      else this.#pending.shift()!(message);
    });
    this.#worker.on('error', ({ code }: NodeJS.ErrnoException) => {
      this.isOutOfMemory = code === 'ERR_WORKER_OUT_OF_MEMORY';
    });
    this.#worker.on('exit', () => {
      this.isReady = false;
      this.hasExited = true;
      for (const resolve of this.#pending.splice(0)) resolve();
    });
  }

  get taskCount(): number {
    return this.#pending.length;
  }

  /** Resolves to undefined if the thread dies. With `canTransfer`, the body moves to the thread and back without a copy. */
  async runTask(task: PageTask, canTransfer: boolean): Promise<PageTaskResult | undefined> {
    const { body } = task.response;
    const isTransferred = canTransfer && isWholeBuffer(body);
    this.#worker.postMessage({ task, isTransferred } satisfies TaskMessage, isTransferred ? [body.buffer] : []);
    const reply = await new Promise<TaskReply | undefined>((resolve) => this.#pending.push(resolve));
    if (reply?.body) task.response.body = Buffer.from(reply.body.buffer);
    if (!reply || 'result' in reply) return reply?.result;
    const { code, message, ...details } = reply.error;
    throw new GleanerError(code as ErrorCode, message, details);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker.terminate();
  }
}
