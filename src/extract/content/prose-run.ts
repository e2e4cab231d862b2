import type { Block } from './block.ts';
import { Hint } from './hints.ts';

/** A half-open range of blocks that starts and ends with a paragraph. */
export interface ProseRun {
  start: number;
  end: number;
  /** The words of its paragraphs. */
  wordCount: number;
  /** Whether a short block beside the headline is marked as a byline or looks like a date. */
  hasDateline: boolean;
}

const MIN_PARAGRAPH_WORDS = 15;
/** A run ends after this many linked blocks without a paragraph between them. */
const MAX_LINKED_BLOCKS = 5;
const NON_BODY_HINTS = Hint.comments | Hint.related | Hint.sidebar | Hint.footer | Hint.caption | Hint.consent;

/** True for a block of unlinked sentences. It uses no words, so it holds in any language. */
export function isProse({ words, linkWords, punctuation, unspacedChars }: Block): boolean {
  // Thai has no punctuation.
  return words >= MIN_PARAGRAPH_WORDS && linkWords < 0.4 * words && (punctuation > 0 || unspacedChars > 0);
}

/** Returns the first run of paragraphs after block `headline`. It is empty if there is no paragraph. */
export function findProseRun(blocks: readonly Block[], hints: Int32Array, headline: number): ProseRun {
  const run = { start: blocks.length, end: blocks.length, wordCount: 0, hasDateline: false };
  let linkedBlockCount = 0;
  for (let i = headline + 1; i < blocks.length && linkedBlockCount <= MAX_LINKED_BLOCKS; i++) {
    const block = blocks[i]!;
    if (isProse(block) && !(hints[block.box.index]! & NON_BODY_HINTS)) {
      run.start = Math.min(run.start, i);
      run.end = i + 1;
      run.wordCount += block.words;
      linkedBlockCount = 0;
    } else if (run.wordCount >= 50 && block.linkWords > block.words / 2) linkedBlockCount++;
  }
  run.hasDateline = blocks
    .slice(Math.max(0, headline - 3), headline + 6)
    .some(
      ({ box, words, numbers, prices }) =>
        words <= 12 && prices === 0 && (numbers >= 2 || hints[box.index]! & Hint.byline),
    );
  return run;
}
