import type { Element, Text } from 'domhandler';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import type { Block } from '../content/block.ts';
import type { Box } from '../content/box.ts';
import { Hint } from '../content/hints.ts';
import { getPageAnalysis, type NodeAnalysis } from '../content/page-analysis.ts';
import { Kind } from '../content/tags.ts';

/**
 * A short block, or the first paragraph, at a position where an article's byline can be. V8 would pretenure an object
 * literal here, and `texts` would then retain each tree; see `createArray`.
 */
export class BylineBlock {
  index: number;
  block: Block;
  texts: Text[];
  /** Whether the block or an ancestor has a name such as `byline`, `author` or `date`. */
  hasBylineHint: boolean;
  /** Equal for the blocks that one template generates. */
  signature: number;
  /** From 3, directly beside the headline, down to -1, outside the article. */
  positionScore: number;

  constructor(index: number, block: Block, texts: Text[], hasBylineHint: boolean, positionScore: number) {
    this.index = index;
    this.block = block;
    this.texts = texts;
    this.hasBylineHint = hasBylineHint;
    this.signature = block.box.signature ^ (block.box.parent.signature >> 1);
    this.positionScore = positionScore;
  }
}

const FOREIGN_HINTS =
  Hint.comments | Hint.related | Hint.advert | Hint.consent | Hint.navigation | Hint.paging | Hint.review;
const PERIPHERAL_HINTS = Hint.sidebar | Hint.footer | Hint.overlay | Hint.signup | Hint.card | Hint.caption;
const PURPOSE_ATTRIBUTES = ['id', 'itemprop', 'rel', 'property', 'data-testid'];
const MAX_BYLINE_WORDS = 40;
const MAX_TEXT_LENGTH = 2000;
const PARAGRAPH_WORDS = 25;
/** Bounds the work on long listings, where only the blocks near the headline and the end can be a byline. */
const MAX_BLOCKS = 400;

export function getBylineBlocks(page: Page): BylineBlock[] {
  return page.memoize(findBylineBlocks);
}

function findBylineBlocks(page: Page): BylineBlock[] {
  const analysis = getPageAnalysis(page);
  const { layout, hints, kinds } = analysis;
  const { blocks } = layout;
  const { start, container, paragraphs } = locateArticle(analysis);
  if (!blocks[start] || analysis.head.isProduct) return [];
  const ownHints = hints[blocks[start].box.index]! | hints[blocks[paragraphs[0] ?? start]!.box.index]!;
  const [firstParagraph = start, lastParagraph = start] = [paragraphs[0], paragraphs.at(-1)];
  const found: BylineBlock[] = [];
  for (let index = Math.max(0, start - 60); index < blocks.length && found.length < MAX_BLOCKS; index++) {
    const block = blocks[index]!;
    const blockHints = hints[block.box.index]! & ~ownHints;
    const isCell = kinds[block.box.index]! & (1 << Kind.cell) && !(kinds[blocks[start].box.index]! & (1 << Kind.cell));
    // The first paragraph can start with a dateline.
    if ((block.words > MAX_BYLINE_WORDS && index !== firstParagraph) || blockHints & FOREIGN_HINTS) continue;
    const isInside = index >= container.firstBlock && index < container.endBlock;
    let positionScore = isInside ? 0 : -1;
    if (index >= start - 3 && index <= start + 4) positionScore = 3;
    else if (index > start && index <= Math.min(firstParagraph + 2, start + 20)) positionScore = 2.5;
    else if (index >= start - 6 && index <= start + 12) positionScore = 2;
    else if (index > lastParagraph && index <= lastParagraph + 5) positionScore = isInside ? 1.5 : 1;
    else if (index < start && isInside && container.firstBlock > start - 15) positionScore = 1.5;
    const hasBylineHint = layout.textBoxes
      .slice(block.firstText, block.endText)
      .some((box) => hints[box.index]! & Hint.byline);
    const isMarkedByline = hasBylineHint && !(ownHints & Hint.byline) && (isInside || positionScore === 3);
    if (blockHints & PERIPHERAL_HINTS && !isMarkedByline) positionScore -= 1.5;
    if (isCell) positionScore -= 1;
    const texts = layout.texts.slice(block.firstText, Math.min(block.endText, block.firstText + MAX_BYLINE_WORDS));
    if (texts.some(({ data }) => data.length > MAX_TEXT_LENGTH)) continue;
    found.push(new BylineBlock(index, block, texts, hasBylineHint, positionScore));
  }
  return found;
}

/** Returns the headline (else the first paragraph), the innermost box with it and most prose, and that prose's blocks. */
function locateArticle({ layout: { blocks, boxes }, hints, headline }: NodeAnalysis) {
  const paragraphs: number[] = [];
  let proseWords = 0;
  for (let index = headline + 1; index < blocks.length; index++) {
    const { words, linkWords, box } = blocks[index]!;
    if (words - linkWords < PARAGRAPH_WORDS || hints[box.index]! & (FOREIGN_HINTS | PERIPHERAL_HINTS)) continue;
    paragraphs.push(index);
    proseWords += words;
  }
  const start = headline >= 0 ? headline : (paragraphs[0] ?? 0);
  let container: Box = blocks[start]?.box ?? boxes[0]!;
  let [containedCount, containedWords] = [0, 0];
  while (container.index > 0 && containedWords <= 0.6 * proseWords) {
    container = container.parent;
    for (; (paragraphs[containedCount] ?? Infinity) < container.endBlock; containedCount++) {
      containedWords += blocks[paragraphs[containedCount]!]!.words;
    }
    if (proseWords === 0 && container.endBlock - container.firstBlock > 2) break;
  }
  return { start, container, paragraphs: paragraphs.slice(0, containedCount) };
}

/**
 * Lowers the scores of `candidates` that repeat in one template with different values, as in a list of teasers.
 * In a thread, the first of them belongs to the opening post.
 */
export function penalizeLists<Candidate extends { line: BylineBlock; score: number }>(
  page: Page,
  candidates: Candidate[],
  getValue: (candidate: Candidate) => unknown,
): void {
  for (const group of Map.groupBy(candidates, ({ line }) => line.signature).values()) {
    if (new Set(group.map(getValue)).size < 3 || new Set(group.map(({ line }) => line)).size < 3) continue;
    const { hints, layout, headline } = getPageAnalysis(page);
    const { index } = group[0]!.line;
    const isThread = layout.blocks.slice(index, index + 8).some(({ box }) => hints[box.index]! & Hint.forum);
    const isBesideHeadline = Math.abs(index - headline) <= 2 && group[1]!.line.index > index + 12;
    for (const candidate of group) if (candidate !== group[0] || !(isThread || isBesideHeadline)) candidate.score -= 4;
  }
}

/** Returns the attribute values that can name the purpose of `element`, in lower case. */
export function getPurposeNames(element: Element): string {
  let names = getAttribute(element, 'class')?.slice(0, 200) ?? '';
  for (const attribute of PURPOSE_ATTRIBUTES) {
    const value = getAttribute(element, attribute);
    if (value !== undefined) names += ` ${value}`;
  }
  return names.toLowerCase();
}
