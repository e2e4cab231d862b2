/** How often a shortcut, or a value that it carried over, is compared with a render without it before it is trusted. */
const MIN_VERIFICATIONS = 3;
const FIRST_SAMPLE_INTERVAL = 20;
const MAX_SAMPLE_INTERVAL = 100;

/** Predicts that one shortcut does not change the content of one site. One misprediction disables it. */
export class ShortcutPredictor {
  readonly key: string;
  isRefuted = false;
  #verificationCount = 0;
  #sampleInterval = FIRST_SAMPLE_INTERVAL;
  #usesUntilSample = FIRST_SAMPLE_INTERVAL;
  readonly #valueVerificationCounts = new Map<string, number>();

  constructor(key: string) {
    this.key = key;
  }

  /**
   * Counts one use, and returns whether the caller must verify it. `suspectValues` could be left over from the previous
   * page. A verification counts from its start, because the pages that rely on it meanwhile are read again if it fails.
   */
  claimVerification(suspectValues: readonly string[] = []): boolean {
    const counts = this.#valueVerificationCounts;
    const isUnverified =
      this.#verificationCount < MIN_VERIFICATIONS ||
      suspectValues.some((value) => (counts.get(value) ?? 0) < MIN_VERIFICATIONS);
    if (!isUnverified && !this.isRefuted) {
      if (--this.#usesUntilSample > 0) return false;
      this.#usesUntilSample = this.#sampleInterval = Math.min(this.#sampleInterval * 2, MAX_SAMPLE_INTERVAL);
    }
    this.#verificationCount++;
    for (const value of suspectValues) counts.set(value, (counts.get(value) ?? 0) + 1);
    return true;
  }

  /** Undoes a claim whose verification could not be made. */
  releaseVerification(suspectValues: readonly string[] = []): void {
    this.#verificationCount = Math.min(this.#verificationCount, MIN_VERIFICATIONS) - 1;
    for (const value of suspectValues) this.#valueVerificationCounts.delete(value);
  }
}
