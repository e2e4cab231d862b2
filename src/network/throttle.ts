import { GleanerError } from '../core/errors.ts';
import type { EventPublisher } from '../core/events.ts';
import type { Deadline } from './deadline.ts';
import { AdaptiveRate } from './adaptive-rate.ts';
import { getRequestedWaitMs, isRateLimited, MAX_PAUSE_MS } from './rate-limit-headers.ts';
import type { HostScheduler, RateLimit, ResponseHead } from './types.ts';

const DEFAULT_RATE_LIMIT: RateLimit = { delayMs: 0, concurrency: 8 };
const FIRST_PAUSE_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** The pause after a response whose requested wait exceeds `MAX_PAUSE_MS`. */
const SHORT_PAUSE_MS = 5000;
const MAX_HOSTS = 10_000;

/** Permission to send one request. Record its outcome before disposal, so that no request starts ahead of a pause. */
export interface HostSlot extends Disposable {
  /** The interval that applies to the host. */
  readonly delayMs: number;
  recordResponse(response: Pick<ResponseHead, 'status' | 'headers'>, latencyMs?: number): void;
  recordError(error: unknown): void;
}

interface HostState {
  readonly host: string;
  readonly rate: AdaptiveRate;
  /** Consecutive pauses without a successful response. */
  pauseCount: number;
  pausedAt: number;
  /** The end of a rate limit that is too long to wait for. */
  exhaustedUntil: number;
  lastRequestId: number | undefined;
}

/** One call's use of the host scheduler: its rate limit, the pauses that servers request, and the adaptive rate. */
export class HostThrottle {
  /** A crawl or batch queues requests deliberately, so their wait for a slot does not count against the timeout. */
  readonly isQueued: boolean;
  readonly #scheduler: HostScheduler;
  readonly #rateLimit: RateLimit;
  readonly #events: EventPublisher;
  readonly #hosts = new Map<string, HostState>();

  constructor(scheduler: HostScheduler, rateLimit: RateLimit | undefined, events: EventPublisher) {
    this.isQueued = rateLimit !== undefined;
    this.#scheduler = scheduler;
    this.#rateLimit = rateLimit ?? DEFAULT_RATE_LIMIT;
    this.#events = events;
  }

  /** Waits for a slot under the strictest of the call's limit, the adaptive rate, `requestLimit` and `crawlDelayMs`. */
  async acquireSlot(
    host: string,
    { deadline, requestId }: { deadline: Deadline; requestId: number },
    crawlDelayMs = 0,
    requestLimit?: Partial<RateLimit>,
  ): Promise<HostSlot> {
    const state = this.#getState(host);
    assertQuotaAvailable(state);
    // A single page waits for Crawl-delay once, or a delay of 30 s would put each redirect and render past its timeout.
    const robotsDelayMs = !this.isQueued && state.lastRequestId === requestId ? 0 : crawlDelayMs;
    state.lastRequestId = requestId;
    const adaptive = state.rate.limit;
    const rateLimit = {
      delayMs: Math.max(this.#rateLimit.delayMs, adaptive.delayMs, robotsDelayMs, requestLimit?.delayMs ?? 0),
      concurrency: Math.min(adaptive.concurrency, requestLimit?.concurrency ?? Infinity),
    };
    const pending = this.#scheduler.acquire(host, rateLimit, deadline.signal);
    let slot: Disposable;
    try {
      slot = await (this.isQueued || requestLimit ? deadline.suspendDuring(pending) : pending);
    } catch (error) {
      throw error instanceof GleanerError && error.code === 'TIMEOUT' ? createSlotTimeout(host, robotsDelayMs) : error;
    }
    const { generation } = state.rate;
    const startedAt = performance.now();
    return {
      delayMs: Math.max(rateLimit.delayMs, crawlDelayMs),
      recordResponse: (response, latencyMs) =>
        this.#recordResponse(state, { generation, startedAt }, response, latencyMs),
      recordError: (error) => {
        const isOverload = error instanceof GleanerError && error.details.retryable === true;
        if (isOverload && state.rate.recordOverload(generation)) this.#publishRate(state, error.code);
      },
      [Symbol.dispose]: () => slot[Symbol.dispose](),
    };
  }

  pauseHost(host: string, durationMs: number, reason: string): void {
    this.#scheduler.pause(host, durationMs);
    this.#events.publish({ type: 'host.pause', host, durationMs: Math.round(durationMs), reason });
  }

  /** Delays the next request on `host`, for a request that is sent inside a slot that is already held. */
  reserveInterval(host: string, durationMs: number): void {
    this.#scheduler.pause(host, durationMs);
  }

  #recordResponse(
    state: HostState,
    { generation, startedAt }: { generation: number; startedAt: number },
    response: Pick<ResponseHead, 'status' | 'headers'>,
    latencyMs: number | undefined,
  ): void {
    const { status } = response;
    const reason = `status ${status}`;
    const isLimited = isRateLimited(response);
    const waitMs = getRequestedWaitMs(response);
    if (isLimited || (status >= 502 && status <= 504)) {
      if (state.rate.recordOverload(generation, isLimited)) this.#publishRate(state, reason);
    } else if (state.rate.recordSuccess(generation, latencyMs)) this.#publishRate(state, 'latency');

    if (!isLimited && status !== 503) {
      state.pauseCount = 0;
      if (waitMs && waitMs <= MAX_PAUSE_MS) this.pauseHost(state.host, waitMs, 'rate limit quota spent');
      return;
    }
    // Requests that were in flight when the last pause began do not lengthen the backoff.
    if (startedAt >= state.pausedAt) state.pauseCount++;
    state.pausedAt = performance.now();
    const pauseMs = waitMs ?? Math.min(MAX_BACKOFF_MS, FIRST_PAUSE_MS * 2 ** Math.max(0, state.pauseCount - 1));
    if (pauseMs > MAX_PAUSE_MS && isLimited) state.exhaustedUntil = state.pausedAt + pauseMs;
    this.pauseHost(state.host, pauseMs > MAX_PAUSE_MS ? SHORT_PAUSE_MS : pauseMs, reason);
  }

  #publishRate({ host, rate }: HostState, reason: string): void {
    this.#events.publish({ type: 'host.throttle', host, ...rate.limit, reason });
  }

  #getState(host: string): HostState {
    return this.#hosts.getOrInsertComputed(host, () => {
      if (this.#hosts.size >= MAX_HOSTS) this.#hosts.delete(this.#hosts.keys().next().value!);
      const rate = new AdaptiveRate(this.#rateLimit.concurrency);
      return { host, rate, pauseCount: 0, pausedAt: 0, exhaustedUntil: 0, lastRequestId: undefined };
    });
  }
}

function assertQuotaAvailable({ host, exhaustedUntil }: HostState): void {
  const retryAfterMs = exhaustedUntil && Math.ceil(exhaustedUntil - performance.now());
  if (retryAfterMs <= 0) return;
  const message = `Not requested: the rate limit of ${host} resets in ${Math.ceil(retryAfterMs / 1000)} s. Try again then.`;
  throw new GleanerError('HTTP_ERROR', message, { retryable: true, retryAfterMs });
}

function createSlotTimeout(host: string, crawlDelayMs: number): GleanerError {
  const cause =
    crawlDelayMs > 0 ? `its robots.txt sets a Crawl-delay of ${crawlDelayMs / 1000} s` : 'it is busy or paused';
  const message = `Timed out waiting for a request slot on ${host}: ${cause}. Increase \`timeoutSeconds\`, or try again later.`;
  return new GleanerError('TIMEOUT', message, { retryable: true });
}
