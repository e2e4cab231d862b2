import { sigmoid } from './forest.ts';
import { Hint } from './hints.ts';
import type { PageAnalysis } from './page-analysis.ts';

/** Customers' texts and other products. */
const FOREIGN_HINTS = Hint.review | Hint.comments | Hint.forum | Hint.card | Hint.sidebar;
/** Variant pickers, size guides and the like. */
const CONTROL_HINTS = Hint.control | Hint.form | Hint.overlay | Hint.header;
const TYPICAL_DESCRIPTION_WORDS = 300;

/** Returns log-odds to add to each block of a product page, a type of which the training data has few. */
export function computeProductPriors(
  { layout: { blocks }, hints, headline }: PageAnalysis,
  logOdds: Float32Array,
): Float32Array {
  const priors = new Float32Array(blocks.length);
  let contentWords = 0;
  for (const [i, { box, words, prices }] of blocks.entries()) {
    const hint = hints[box.index]!;
    if (i > headline) contentWords += words * sigmoid(logOdds[i]!);
    // The description comes first. Marketing sections and policies follow it.
    let prior = -0.5 * Math.log2(Math.max(1, contentWords / TYPICAL_DESCRIPTION_WORDS));
    if (hint & FOREIGN_HINTS) prior -= 2;
    if (i < headline || (i > headline && hint & CONTROL_HINTS && prices === 0)) prior -= 2;
    if (hint & Hint.prose) prior += 1;
    priors[i] = prior;
  }
  return priors;
}
