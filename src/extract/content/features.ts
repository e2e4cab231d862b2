import type { Block } from './block.ts';
import { FeatureTable } from './feature-table.ts';
import { Hint, HINT_COUNT } from './hints.ts';
import { getGroupBox } from './box.ts';
import type { Layout } from './layout.ts';
import { Kind } from './tags.ts';
import type { LexiconScores } from './lexicon.ts';
import { computeWordOverlap, type PageAnalysis } from './page-analysis.ts';
import { extendHash } from './words.ts';

/** Offset of each feature group. The numeric block features come first. */
const KIND_FEATURES = 36;
const HINT_FEATURES = KIND_FEATURES + Kind.headline - Kind.cell + 1;
const PAGE_FEATURES = HINT_FEATURES + HINT_COUNT;
export const CONTEXT_FEATURES = PAGE_FEATURES + 18;
export const FEATURES = CONTEXT_FEATURES + 34;

/** The share of prose under each of these hints indicates the page type. */
const PAGE_HINTS = [Hint.forum, Hint.product, Hint.card, Hint.comments, Hint.article, Hint.main];

/** Computes each block's features from its text, markup and position. */
export function computeBlockFeatures(analysis: PageAnalysis, scores: LexiconScores): FeatureTable {
  const { layout, head, hints, kinds, titleShares, headline, lead } = analysis;
  const descriptionShares = computeWordOverlap(head.descriptionWords, layout);
  const { blocks } = layout;
  const { copies, earlierCopies } = countDuplicates(layout);
  const table = new FeatureTable(blocks.length, FEATURES);
  table.storeForAll(PAGE_FEATURES, computePageFeatures(analysis));
  const { row } = table;
  let wordsSinceHeadline = 0;
  let heading = -1;
  for (let i = 0; i < blocks.length; i++) {
    const block = blocks[i]!;
    const { box } = block;
    const words = block.words || 1;
    const group = getGroupBox(box);
    const outerGroup = getGroupBox(group);
    const ancestorKinds = kinds[box.index]!;
    if (ancestorKinds >= 1 << Kind.heading) heading = i;
    let column = 0;
    row[column++] = block.words;
    row[column++] = block.linkWords / words;
    row[column++] = block.capitalised / (block.endWord - block.firstWord || 1);
    row[column++] = block.numbers / (block.endWord - block.firstWord || 1);
    row[column++] = block.prices;
    row[column++] = block.lineBreaks;
    row[column++] = Number(block.endsSentence);
    row[column++] = block.endText - block.firstText;
    row[column++] = copies[i]!;
    row[column++] = earlierCopies[i]!;
    row[column++] = titleShares[i]!;
    row[column++] = descriptionShares[i]!;

    row[column++] = box.kind;

    row[column++] = scores.text[i]!;
    row[column++] = scores.section[i]!;
    row[column++] = scores.own[box.index]!;
    row[column++] = scores.path[box.index]!;
    row[column++] = scores.worst[box.index]!;
    row[column++] = heading < 0 ? 0 : scores.text[heading]!;
    row[column++] = scores.text[Math.min(group.firstBlock, i)]!;

    row[column++] = group.words;
    row[column++] = group.linkWords / (group.words + 1);
    row[column++] = group.words / (group.endBlock - group.firstBlock || 1);
    row[column++] = group.images / (group.endBlock - group.firstBlock || 1);
    row[column++] = outerGroup.words;
    row[column++] = outerGroup.linkWords / (outerGroup.words + 1);
    row[column++] = i / blocks.length;
    row[column++] = headline < 0 ? -1000 : i - headline;
    row[column++] = wordsSinceHeadline;
    row[column++] = i > 0 ? blocks[i - 1]!.words : 0;
    row[column++] = blocks[i + 1]?.words ?? 0;
    row[column++] = i > 0 ? getLinkDensity(blocks[i - 1]!) : 1;
    row[column++] = i + 1 < blocks.length ? getLinkDensity(blocks[i + 1]!) : 1;
    row[column++] = block.punctuation / words;
    row[column++] = i < lead.start ? i - lead.start : Math.max(0, i - lead.end + 1);
    row[column++] = box.depth - (blocks[lead.start]?.box.depth ?? 0);
    table.store(i, 0, KIND_FEATURES);
    table.storeBits(i, KIND_FEATURES, ancestorKinds >> Kind.cell);
    table.storeBits(i, HINT_FEATURES, hints[box.index]!);
    if (i > headline) wordsSinceHeadline += block.words;
  }
  return table;
}

function getLinkDensity({ words, linkWords }: Block): number {
  return linkWords / (words || 1);
}

function computePageFeatures({ layout: { blocks, boxes }, head, hints, headline, lead }: PageAnalysis): number[] {
  const { words, linkWords } = boxes[0]!;
  const prose = words - linkWords + 1;
  const hinted = new Float32Array(PAGE_HINTS.length);
  let longWords = 0;
  let prices = 0;
  for (const block of blocks) {
    if (block.words >= 30) longWords += block.words;
    if (block.prices > 0 && block.words < 10) prices++;
    for (let i = 0; i < hinted.length; i++) {
      if (hints[block.box.index]! & PAGE_HINTS[i]!) hinted[i]! += (block.words - block.linkWords) / prose;
    }
  }
  const headlines = boxes.filter((box) => box.kind === Kind.headline).length;
  return [
    prose,
    linkWords / (words + 1),
    longWords / prose,
    prices,
    headlines,
    Number(head.isArticle),
    Number(head.isProduct),
    Number(head.isDated),
    Number(head.isCollection),
    Number(lead.hasDateline),
    lead.wordCount,
    lead.start - headline,
    ...hinted,
  ];
}

function countDuplicates({ blocks, words }: Layout): { copies: number[]; earlierCopies: number[] } {
  const counts = new Map<number, number>();
  const earlierCopies: number[] = [];
  const keys = blocks.map((block) => {
    let key = block.words;
    for (let i = block.firstWord; i < block.endWord; i++) key = extendHash(key, words[i]!);
    const count = counts.get(key) ?? 0;
    counts.set(key, count + 1);
    earlierCopies.push(count);
    return key;
  });
  return { copies: keys.map((key) => counts.get(key)!), earlierCopies };
}
