import { availableParallelism, cpus } from 'node:os';
import { LocalScheduler } from '../network/scheduler.ts';

const MAX_RENDERS = 8;
const MIN_INITIAL_RENDERS = 4;
const SAMPLE_INTERVAL_MS = 250;
const MIN_IDLE_SHARE = 0.25;
const MAX_STALLED_SAMPLES = 4;
const QUEUE_NAME = 'browser';

interface CpuTimes {
  idle: number;
  total: number;
}

/**
 * Limits the number of concurrent renders. Each tab is a process that must compile the site's scripts again, so more
 * tabs are slower once the CPUs are busy. The limit starts at two for each CPU, and grows while waiting renders could
 * use idle CPU time, or while none finishes.
 */
export class RenderSlots {
  readonly #scheduler = new LocalScheduler();
  readonly #limit: { delayMs: number; concurrency: number };
  readonly #readCpuTimes: () => CpuTimes;
  #waitingCount = 0;
  #startedCount = 0;
  #sampler: NodeJS.Timeout | undefined;

  constructor(cpuCount = availableParallelism(), readCpuTimes = readSystemCpuTimes) {
    this.#limit = { delayMs: 0, concurrency: Math.min(MAX_RENDERS, Math.max(MIN_INITIAL_RENDERS, 2 * cpuCount)) };
    this.#readCpuTimes = readCpuTimes;
  }

  async acquire(signal: AbortSignal): Promise<Disposable> {
    this.#waitingCount++;
    if (this.#limit.concurrency < MAX_RENDERS) this.#sampler ??= this.#startSampling();
    try {
      return await this.#scheduler.acquire(QUEUE_NAME, this.#limit, signal);
    } finally {
      this.#waitingCount--;
      this.#startedCount++;
    }
  }

  #startSampling(): NodeJS.Timeout {
    let previous: CpuTimes | undefined;
    let [previousStartedCount, stalledSampleCount] = [0, 0];
    return setInterval(() => {
      if (this.#waitingCount === 0 || this.#limit.concurrency === MAX_RENDERS) {
        clearInterval(this.#sampler);
        this.#sampler = undefined;
        return;
      }
      const current = this.#readCpuTimes();
      const isIdle = previous && current.idle - previous.idle >= MIN_IDLE_SHARE * (current.total - previous.total);
      stalledSampleCount = this.#startedCount === previousStartedCount ? stalledSampleCount + 1 : 0;
      [previous, previousStartedCount] = [current, this.#startedCount];
      if (!isIdle && stalledSampleCount < MAX_STALLED_SAMPLES) return;
      this.#limit.concurrency = Math.min(MAX_RENDERS, this.#limit.concurrency + 2);
      this.#scheduler.startWaiters(QUEUE_NAME);
    }, SAMPLE_INTERVAL_MS).unref();
  }
}

function readSystemCpuTimes(): CpuTimes {
  const sum = { idle: 0, total: 0 };
  for (const { times } of cpus()) {
    sum.idle += times.idle;
    sum.total += times.idle + times.user + times.nice + times.sys + times.irq;
  }
  return sum;
}
