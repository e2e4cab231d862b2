import type { Page } from '../../page/page.ts';
import type { Block } from './block.ts';
import { type HeadSummary, summarizeHead } from './head.ts';
import { Hint } from './hints.ts';
import type { Box } from './box.ts';
import { buildLayout, type Layout, type LayoutNodes } from './layout.ts';
import { findProseRun, type ProseRun } from './prose-run.ts';
import { Kind } from './tags.ts';
import { WordTable } from './words.ts';

/** A layout and the derived data shared by the model and the post-processing rules. */
export interface PageAnalysis {
  layout: Layout;
  head: HeadSummary;
  /** Per box: bit sets of its hints and kind, ORed with those of its ancestors. */
  hints: Int32Array;
  kinds: Int32Array;
  /** Per block: the fraction of its words that occur in the page title. */
  titleShares: Float32Array;
  /** Index of the headline block, or -1. */
  headline: number;
  /** The first run of paragraphs after the headline, which is the body if the page is an article. */
  lead: ProseRun;
}

/** The analysis of a parsed page, whose layout maps back to its nodes. */
export type NodeAnalysis = PageAnalysis & { layout: LayoutNodes };

export function getPageAnalysis(page: Page): NodeAnalysis {
  return page.memoize(analyzeDocument);
}

function analyzeDocument(page: Page): NodeAnalysis {
  return analyzePage(buildLayout(page), page.memoize(summarizeHead)) as NodeAnalysis;
}

export function analyzePage(layout: Layout, head: HeadSummary): PageAnalysis {
  const { blocks, boxes } = layout;
  const kinds = new Int32Array(boxes.length);
  for (const box of boxes) kinds[box.index] = kinds[box.parent.index]! | (1 << box.kind);
  const titleShares = computeWordOverlap(head.titleWords, layout);
  const headline = findHeadline(blocks, kinds, titleShares);
  const hints = inheritHints(boxes, headline);
  return { layout, head, hints, kinds, titleShares, headline, lead: findProseRun(blocks, hints, headline) };
}

/** Returns, per block, the fraction of its leading words that are in `targetWords`. */
export function computeWordOverlap(targetWords: readonly number[], { blocks, words }: Layout): Float32Array {
  const table = new WordTable(targetWords);
  const shares = new Float32Array(blocks.length);
  for (let i = 0; i < blocks.length; i++) {
    const block = blocks[i]!;
    const length = block.endWord - block.firstWord;
    let matchCount = 0;
    for (let offset = 0; offset < length; offset++) matchCount += table.get(words[block.firstWord + offset]!);
    shares[i] = matchCount / (length + 1);
  }
  return shares;
}

function findHeadline(blocks: readonly Block[], kinds: Int32Array, titleShares: Float32Array): number {
  let headline = -1;
  let best = 0.6;
  for (let i = 0; i < blocks.length; i++) {
    const { box, linkWords } = blocks[i]!;
    const ancestorKinds = kinds[box.index]!;
    const rank = ancestorKinds & (1 << Kind.headline) ? 0.7 : ancestorKinds & (1 << Kind.heading) ? 0.2 : 0;
    const score = titleShares[i]! + rank - (linkWords > 0 ? 0.2 : 0);
    if (score <= best) continue;
    headline = i;
    best = score;
  }
  return headline;
}

const TRUSTED_ON_WRAPPERS = Hint.main | Hint.article | Hint.forum | Hint.prose;
const LONG_TEXT = 100;

/**
 * A wrapper's class often describes a descendant (`with-sidebar`, `tag-cookies`), so only `TRUSTED_ON_WRAPPERS` is
 * inherited from it.
 */
function inheritHints(boxes: readonly Box[], headline: number): Int32Array {
  const hints = new Int32Array(boxes.length);
  const pageProse = boxes[0]!.words - boxes[0]!.linkWords;
  for (const box of boxes) {
    if (box.depth <= 2) continue;
    const prose = box.words - box.linkWords;
    const containsHeadline = box.firstBlock <= headline && headline < box.endBlock;
    const isWrapper = containsHeadline
      ? prose > Math.min(LONG_TEXT, pageProse / 2)
      : prose > Math.max(LONG_TEXT, 0.7 * pageProse);
    hints[box.index] = hints[box.parent.index]! | (isWrapper ? box.hints & TRUSTED_ON_WRAPPERS : box.hints);
  }
  return hints;
}
