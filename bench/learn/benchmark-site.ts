/** A site to learn. */
export interface BenchmarkSite {
  name: string;
  /** Whether its pages are made by real software. */
  isReal: boolean;
  /** Whether the learner has never been changed for it. */
  isHeldOut?: boolean;
  /** Whether it is drawn from an API, and so is timed against rendering. This finds the name in a rendered page. */
  nameSelector?: string;
  /** Serves the site. The first page is the one to learn from. Expected values never come from Gleaner. */
  start(stack: AsyncDisposableStack): Promise<{ url: string; expected: Record<string, unknown> }[]>;
}
