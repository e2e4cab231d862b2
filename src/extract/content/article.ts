import type { Block } from './block.ts';
import { getBlockBox, type Box } from './box.ts';
import { Hint } from './hints.ts';
import type { Layout } from './layout.ts';
import type { PageAnalysis } from './page-analysis.ts';
import { isProse } from './prose-run.ts';
import { Kind } from './tags.ts';
import { hashWord } from './words.ts';

const BY_HASH = hashWord('by');
const PARAGRAPH_WORDS = 25;
const MIN_LEAD_WORDS = 20;
const MAX_HEADER_BLOCKS = 20;
const NON_BODY_HINTS =
  Hint.byline | Hint.caption | Hint.tags | Hint.comments | Hint.related | Hint.signup | Hint.sharing | Hint.footer;
/** Minimum content probability for a block in a sidebar or outside the body container. */
const MIN_OUTLIER_PROBABILITY = 0.75;

/**
 * Reduces `kept` to the body of an article, in place: removes the headline, byline, captions, comments and teaser
 * links. Does nothing for other page types. Returns the index of the block after a removed headline, or 0.
 */
export function trimArticle(analysis: PageAnalysis, probabilities: Float32Array, kept: Uint8Array): number {
  const { layout, hints, headline } = analysis;
  const { blocks } = layout;
  if (!isArticle(analysis, kept)) return 0;
  const getHints = (i: number) => hints[blocks[i]!.box.index]!;
  const container = findBodyContainer(layout, probabilities, kept);
  const first = blocks.findIndex(
    ({ words }, i) =>
      i >= container.firstBlock &&
      i !== headline &&
      kept[i] &&
      words >= PARAGRAPH_WORDS &&
      !(getHints(i) & Hint.caption),
  );
  // Forums also mark up their threads as articles.
  if (first < 0 || getHints(first) & (Hint.forum | Hint.comments)) return 0;
  const excludedHints = NON_BODY_HINTS & ~getHints(first);
  const last = blocks.findLastIndex((block, i) => i < container.endBlock && isProse(block) && probabilities[i]! > 0.5);
  for (let i = 0; i < blocks.length; i++) {
    if (i === first) continue;
    const isTrailingLink = i > Math.max(first, last) && blocks[i]!.linkWords > blocks[i]!.words / 2;
    const isOutlier =
      probabilities[i]! < MIN_OUTLIER_PROBABILITY &&
      (i < container.firstBlock || i >= container.endBlock || getHints(i) & ~getHints(first) & Hint.sidebar);
    const isTitleOrByline = i < first && (i === headline || isByline(analysis, i));
    if (isOutlier || isTrailingLink || isTeaserLink(blocks[i]!) || getHints(i) & excludedHints || isTitleOrByline)
      kept[i] = 0;
  }
  // A lead paragraph stands between the headline and the body, often outside the body's container.
  for (let i = headline + 1; headline >= 0 && i < first && first - headline < MAX_HEADER_BLOCKS; i++) {
    const isLead = isProse(blocks[i]!) && blocks[i]!.words >= MIN_LEAD_WORDS && probabilities[i]! > 0.02;
    if (isLead && !(getHints(i) & (excludedHints | Hint.sidebar | Hint.advert | Hint.figure))) kept[i] = 1;
  }
  return headline < first ? headline + 1 : 0;
}

/** Matches a paragraph that is mostly a link to another article, such as "Read more: TITLE". */
function isTeaserLink({ box, words, linkWords, endsSentence }: Block): boolean {
  if (endsSentence || linkWords <= 0.7 * words || getBlockBox(box).kind !== Kind.paragraph) return false;
  return linkWords >= (linkWords < words ? 5 : 8);
}

/** True if the kept text is mostly paragraphs, and the page has article metadata or a byline near its headline. */
function isArticle(analysis: PageAnalysis, kept: Uint8Array): boolean {
  const { layout, head, hints, headline } = analysis;
  let words = 0;
  let paragraphWords = 0;
  let hasByline = false;
  // A thread or a blog index has several posts, each with its own byline.
  let bylinedPostCount = 0;
  let afterByline = false;
  const ignoredHints = Hint.related | Hint.sidebar | (head.isArticle ? Hint.comments : 0);
  for (let i = 0; i < layout.blocks.length; i++) {
    const block = layout.blocks[i]!;
    if (isByline(analysis, i)) {
      hasByline ||= headline >= 0 && i > headline - 3 && i < headline + 8;
      afterByline = !(hints[block.box.index]! & ignoredHints);
    } else if (kept[i] && block.words >= PARAGRAPH_WORDS) {
      bylinedPostCount += Number(afterByline);
      afterByline = false;
      paragraphWords += block.words;
    }
    words += kept[i]! * block.words;
  }
  const isMultiPost = bylinedPostCount >= (head.isArticle ? 5 : 3);
  return (head.isArticle || hasByline) && !head.isProduct && !isMultiPost && paragraphWords > words * 0.3;
}

/** True for a block with a byline hint, or a short block directly after the headline that starts with "By". */
function isByline({ layout: { blocks, words }, hints, headline }: PageAnalysis, i: number): boolean {
  const block = blocks[i]!;
  if (hints[block.box.index]! & Hint.byline) return true;
  return (
    i > headline && i <= headline + 3 && block.words < 15 && !block.endsSentence && words[block.firstWord] === BY_HASH
  );
}

/** Returns the innermost box that contains 80% of the expected content words. */
function findBodyContainer({ blocks, boxes }: Layout, probabilities: Float32Array, kept: Uint8Array): Box {
  const prefixSums = new Float64Array(blocks.length + 1);
  for (let i = 0; i < blocks.length; i++)
    prefixSums[i + 1] = prefixSums[i]! + kept[i]! * probabilities[i]! * blocks[i]!.words;
  const containsMostContent = ({ firstBlock, endBlock }: Box) =>
    endBlock - firstBlock > 2 && prefixSums[endBlock]! - prefixSums[firstBlock]! >= 0.8 * prefixSums[blocks.length]!;
  return boxes.findLast(containsMostContent) ?? boxes[0]!;
}
