import type { Block } from './block.ts';
import { getBlockBox, type Box } from './box.ts';
import type { Layout } from './layout.ts';
import type { WordTable } from './words.ts';

/** Log-odds weight per token: positive for content, negative for boilerplate. */
export interface Lexicon {
  /** Words in tag names, classes, ids and roles. */
  names: WordTable;
  /** Leading words of a block, and its `getShapeToken`. */
  words: WordTable;
  /** Words of a heading, which apply to its whole section. */
  headings: WordTable;
}

export interface LexiconScores {
  /** Per box: the score of its own names, the sum over its ancestors, and the minimum over its ancestors. */
  own: Float32Array;
  path: Float32Array;
  worst: Float32Array;
  /** Per block: the score of its leading words, of its enclosing headings, and the total. */
  text: Float32Array;
  section: Float32Array;
  total: Float32Array;
}

export function scoreWords(layout: Layout, lexicon: Lexicon): LexiconScores {
  const { boxes, blocks } = layout;
  const own = new Float32Array(boxes.length);
  const path = new Float32Array(boxes.length);
  const worst = new Float32Array(boxes.length);
  for (const box of boxes) {
    const score = sumWeights(lexicon.names, layout.names, box.firstName, box.endName) * getNameScale(box, boxes[0]!);
    own[box.index] = score;
    path[box.index] = path[box.parent.index]! + score;
    worst[box.index] = Math.min(worst[box.parent.index]!, score);
  }
  const text = new Float32Array(blocks.length);
  const total = new Float32Array(blocks.length);
  const section = new Float32Array(blocks.length);
  for (const { heading, from, to } of findHeadingSections(layout)) {
    const score =
      sumWeights(lexicon.headings, layout.words, heading.firstWord, heading.endWord) * getWordScale(heading);
    for (let i = from; i < to; i++) section[i]! += score;
  }
  for (let i = 0; i < blocks.length; i++) {
    const block = blocks[i]!;
    text[i] = sumWeights(lexicon.words, layout.words, block.firstWord, block.endWord) * getWordScale(block);
    total[i] = text[i]! + section[i]! + path[block.box.index]! + lexicon.words.get(getShapeToken(block));
  }
  return { own, path, worst, text, section, total };
}

/** Down-weights the names of page-wide wrappers, such as `has-sidebar`, which do not discriminate between blocks. */
export function getNameScale(box: Box, root: Box): number {
  const share = box.words / (root.words + 1);
  return (1 - share * share) / Math.sqrt(box.endName - box.firstName + 1);
}

export function getWordScale(block: Block): number {
  return 1 / Math.sqrt(block.endWord - block.firstWord + 1);
}

/** Returns a pseudo-token that encodes a block's length and link density. */
export function getShapeToken({ words, linkWords }: Block): number {
  return 2 + Math.min(32 - Math.clz32(words), 7) * 3 + Math.round((2 * linkWords) / (words || 1));
}

function sumWeights(table: WordTable, hashes: readonly number[], from: number, to: number): number {
  let sum = 0;
  for (let i = from; i < to; i++) sum += table.get(hashes[i]!);
  return sum;
}

/**
 * Returns each short heading with its block range, which ends with its container or at the next heading of the same
 * rank.
 */
export function findHeadingSections({ blocks }: Layout): { heading: Block; from: number; to: number }[] {
  const sections = [];
  const open: { rank: number; to: number }[] = [];
  for (let i = 0; i < blocks.length; i++) {
    const heading = blocks[i]!;
    let box = getBlockBox(heading.box);
    const { rank } = box;
    if (rank === 0) continue;
    while (open.length > 0 && (open.at(-1)!.to <= i || open.at(-1)!.rank >= rank)) {
      const closed = open.pop()!;
      closed.to = Math.min(closed.to, i);
    }
    if (heading.words > 8 || rank === 1) continue;
    // Skip wrappers that contain little besides the heading.
    while (box.index > 0 && box.endBlock <= i + 3 && box.words < heading.words + 15) box = box.parent;
    const section = { heading, from: i, to: box.endBlock, rank };
    sections.push(section);
    open.push(section);
  }
  return sections;
}
