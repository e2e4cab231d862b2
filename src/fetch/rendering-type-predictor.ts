import { hash } from 'node:crypto';
import type { StoredVerdict, VerdictStore } from './verdict-store.ts';

export interface PredictionPolicy {
  /** Observations that must agree before the prediction is used. */
  minConfirmations: number;
  /** Uses before the first sample. The interval doubles with each sample that agrees. */
  firstSampleInterval: number;
  /** Whether the prediction is stored for later processes. */
  isPersistent: boolean;
}

const MAX_SAMPLE_INTERVAL = 320;
const MAX_PREDICTIONS = 10_000;
/** How long a persistent prediction is used, counted from its first observation. */
const TTL_MS = 7 * 24 * 3_600_000;

/** A boolean prediction for one URL template. One misprediction disables it until it expires. */
export class Prediction {
  readonly key: string;
  /** The observation in progress, for which other pages of the template wait. It never rejects. */
  pendingObservation: Promise<unknown> | undefined;
  /** Why the last observation could not be made, and for how many more pages none is attempted. */
  unverifiable: { reason: string; remainingUses: number } | undefined;
  /** The links that the first observed render added. */
  knownLinks: Set<string> | undefined;
  readonly #policy: PredictionPolicy;
  readonly #verdict: StoredVerdict;
  readonly #onChange: (verdict: StoredVerdict, isObservation: boolean) => void;

  constructor(
    verdict: StoredVerdict,
    policy: PredictionPolicy,
    onChange: (verdict: StoredVerdict, isObservation: boolean) => void,
  ) {
    this.key = verdict.key;
    this.#verdict = verdict;
    this.#policy = policy;
    this.#onChange = onChange;
  }

  get isRefuted(): boolean {
    return this.#verdict.isRefuted;
  }

  get isConfirmed(): boolean {
    return !this.isRefuted && this.#verdict.confirmationCount >= this.#policy.minConfirmations;
  }

  get isExpired(): boolean {
    return this.#verdict.expiresAt < Date.now();
  }

  /** Counts one use. Returns false if the prediction is not confirmed, or this page is due as a sample. */
  tryUse(): boolean {
    if (!this.isConfirmed) return false;
    const verdict = this.#verdict;
    const isSample = ++verdict.useCount > this.#sampleInterval;
    if (isSample) verdict.useCount = 0;
    this.#onChange(verdict, false);
    return !isSample;
  }

  /** Makes the next sample due after a fifth of the interval. */
  advanceNextSample(): void {
    this.#verdict.useCount = Math.max(this.#verdict.useCount, Math.floor(this.#sampleInterval * 0.8));
    this.#onChange(this.#verdict, false);
  }

  get #sampleInterval(): number {
    const { minConfirmations, firstSampleInterval } = this.#policy;
    return Math.min(
      MAX_SAMPLE_INTERVAL,
      firstSampleInterval * 2 ** (this.#verdict.confirmationCount - minConfirmations),
    );
  }

  observe(wasCorrect: boolean): void {
    if (this.isRefuted) return;
    if (wasCorrect) this.#verdict.confirmationCount++;
    else this.#verdict.isRefuted = true;
    this.#onChange(this.#verdict, true);
  }
}

/** The predictions with which `auto` skips a render, or skips HTTP. */
export class RenderingTypePredictor implements Disposable {
  readonly #store: VerdictStore;
  readonly #predictions = new Map<string, Prediction>();
  /** Verdicts whose use count has changed since they were stored. */
  readonly #unsaved = new Set<StoredVerdict>();

  constructor(store: VerdictStore) {
    this.#store = store;
  }

  getPrediction(key: string, policy: PredictionPolicy): Prediction {
    const cached = this.#predictions.get(key);
    if (cached && !cached.isExpired) return cached;
    if (this.#predictions.size >= MAX_PREDICTIONS) this.#predictions.delete(this.#predictions.keys().next().value!);
    const stored = policy.isPersistent ? this.#store.get(key) : undefined;
    const verdict = stored ?? {
      key,
      confirmationCount: 0,
      useCount: 0,
      isRefuted: false,
      expiresAt: Date.now() + TTL_MS,
    };
    const prediction = new Prediction(verdict, policy, (changed, isObservation) => {
      if (!policy.isPersistent) return;
      if (isObservation) this.#store.put([changed]);
      else this.#unsaved.add(changed);
    });
    this.#predictions.set(key, prediction);
    return prediction;
  }

  [Symbol.dispose](): void {
    using store = this.#store;
    if (this.#unsaved.size > 0) store.put(this.#unsaved);
    this.#unsaved.clear();
  }
}

export function computePredictionKey(...parts: unknown[]): string {
  return hash('sha256', JSON.stringify(parts), 'base64url').slice(0, 16);
}

/** The pattern that the pages of one template share: `/item/101` and `/item/brass-lantern` are both `/item/*`. */
export function getUrlTemplate({ origin, pathname, searchParams }: URL): string {
  const segments = pathname.split('/').filter(Boolean);
  const pattern = segments.map((segment, index) => {
    const extension = /\.[a-z]{2,5}$/i.exec(segment)?.[0] ?? '';
    const isSection = index === 0 && segments.length > 1 && !/\d/.test(segment);
    return isSection ? segment : `*${extension}`;
  });
  return `${origin}/${pattern.join('/')}?${[...new Set(searchParams.keys())].sort().join('&')}`;
}
