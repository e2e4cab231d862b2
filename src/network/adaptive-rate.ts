import type { RateLimit } from './types.ts';

/** Latency counts as overload above both this and `LATENCY_FACTOR` times the host's baseline. */
const MIN_OVERLOAD_LATENCY_MS = 1000;
const LATENCY_FACTOR = 4;
const LATENCY_SMOOTHING = 0.25;
const MIN_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;
const DELAY_DECAY = 0.8;

/** Additive-increase, multiplicative-decrease control of one host's rate, within the user's `RateLimit`. */
export class AdaptiveRate {
  readonly #maxConcurrency: number;
  #concurrency: number;
  #delayMs = 0;
  #latencyMs: number | undefined;
  #baselineMs = Infinity;
  /** Incremented by each decrease. Requests that were in flight at that time cause no second decrease. */
  #generation = 0;

  constructor(maxConcurrency: number) {
    this.#maxConcurrency = this.#concurrency = maxConcurrency;
  }

  get generation(): number {
    return this.#generation;
  }

  get limit(): RateLimit {
    return { concurrency: Math.floor(this.#concurrency), delayMs: this.#delayMs };
  }

  /** Records a response that was not an overload error. Returns whether its latency decreased the rate. */
  recordSuccess(generation: number, latencyMs: number | undefined): boolean {
    if (latencyMs !== undefined && this.#isOverloaded(latencyMs)) return this.recordOverload(generation);
    if (this.#delayMs > 0) this.#delayMs = this.#delayMs > MIN_DELAY_MS ? Math.floor(this.#delayMs * DELAY_DECAY) : 0;
    else this.#concurrency = Math.min(this.#maxConcurrency, this.#concurrency + 1 / this.#concurrency);
    return false;
  }

  /** Halves the concurrency. At 1, a rate-limit response doubles the delay instead. Returns whether the rate changed. */
  recordOverload(generation: number, isRateLimited = false): boolean {
    if (generation !== this.#generation || (this.#concurrency < 2 && !isRateLimited)) return false;
    this.#generation++;
    if (this.#concurrency >= 2) this.#concurrency /= 2;
    else this.#delayMs = Math.min(MAX_DELAY_MS, Math.max(MIN_DELAY_MS, this.#delayMs * 2));
    return true;
  }

  #isOverloaded(sampleMs: number): boolean {
    const previousMs = this.#latencyMs ?? sampleMs;
    const latencyMs = (this.#latencyMs = previousMs + LATENCY_SMOOTHING * (sampleMs - previousMs));
    // Latency with one request in flight is not caused by the crawl, so it becomes the baseline.
    this.#baselineMs = this.#concurrency < 2 ? latencyMs : Math.min(this.#baselineMs, latencyMs);
    return Math.min(latencyMs, sampleMs) > Math.max(MIN_OVERLOAD_LATENCY_MS, LATENCY_FACTOR * this.#baselineMs);
  }
}
