import { trimArticle } from './article.ts';
import type { Block } from './block.ts';
import type { Box } from './box.ts';
import { sigmoid } from './forest.ts';
import { BOILERPLATE_HINTS, Hint } from './hints.ts';
import type { PageAnalysis } from './page-analysis.ts';
import { computeProductPriors } from './product-priors.ts';
import { Kind } from './tags.ts';
import { groupByTemplate } from './templates.ts';
import { attachBylines, attachTablesAndCode, attachHeadings, fillGaps } from './post-processing.ts';
import { findAtomicBoxes } from './atomic-boxes.ts';

/** Calibration: the model is overconfident on unseen sites. */
const LOG_ODDS_SCALE = 0.8;
const SMALL_PAGE_WORDS = 250;
/** Log-odds assigned to an explicit markup hint. */
const MARKUP_LOG_ODDS = 6;

/** Returns 1 for each block to keep, from the model's `logOdds` and the post-processing rules. */
export function selectBlocks(analysis: PageAnalysis, logOdds: Float32Array): Uint8Array {
  const { blocks } = analysis.layout;
  const atomicBoxes = findAtomicBoxes(analysis.layout);
  const probabilities = computeProbabilities(analysis, averageByTemplate(analysis, logOdds));
  for (const box of atomicBoxes)
    probabilities.fill(computeWeightedMean(box, blocks, probabilities), box.firstBlock, box.endBlock);
  const threshold = findBestThreshold(blocks, probabilities);
  const kept = new Uint8Array(blocks.length);
  for (let i = 0; i < blocks.length; i++) kept[i] = Number(probabilities[i]! >= threshold);
  attachTablesAndCode(analysis, atomicBoxes, kept);
  fillGaps(analysis, atomicBoxes, kept);
  attachBylines(analysis, kept);
  const start = trimArticle(analysis, probabilities, kept);
  attachHeadings(analysis, start, kept);
  // The rules above work per block; a table or list must be kept or dropped as a unit.
  for (const box of atomicBoxes)
    kept.fill(Number(computeWeightedMean(box, blocks, kept) > 0.3), box.firstBlock, box.endBlock);
  return kept;
}

/** Averages the scores of short blocks that repeat in one template, such as the prices in a listing. */
function averageByTemplate({ layout }: PageAnalysis, logOdds: Float32Array): Float32Array {
  const averaged = logOdds.slice();
  groupByTemplate(layout, logOdds.map(sigmoid)).forEach(({ blocks, words, scores }, i) => {
    if (blocks >= 4 && words < 10 * blocks) averaged[i] = Math.log(scores / Math.max(blocks - scores, 1e-6));
  });
  return averaged;
}

/**
 * Returns each block's content probability: the model's score plus priors for cases that are rare in the training
 * corpus.
 */
function computeProbabilities(analysis: PageAnalysis, logOdds: Float32Array): Float32Array {
  const { head, hints, kinds } = analysis;
  const { blocks, boxes } = analysis.layout;
  const productPriors = head.isProduct && !head.isCollection ? computeProductPriors(analysis, logOdds) : undefined;
  const page = boxes[0]!;
  // The corpus has few small pages, so the markup prior grows as the word count falls.
  const markupWeight = Math.max(0, 1 - page.words / SMALL_PAGE_WORDS);
  // A table of contents is the main content of an index page.
  const isIndex = page.linkWords > 0.2 * page.words;
  const probabilities = new Float32Array(blocks.length);
  for (let i = 0; i < blocks.length; i++) {
    const { box, words, linkWords } = blocks[i]!;
    const hint = hints[box.index]!;
    const isMenu = linkWords > 0.8 * words && !(kinds[box.index]! & (1 << Kind.paragraph));
    const isOutside = !(hint & (Hint.main | Hint.article)) && (isMenu || hint & Hint.header);
    let prior =
      markupWeight *
      (isOutside || hint & (BOILERPLATE_HINTS | Hint.comments | Hint.paging) ? -MARKUP_LOG_ODDS / 2 : MARKUP_LOG_ODDS);
    if (hint & Hint.consent) prior -= MARKUP_LOG_ODDS;
    else if (hint & Hint.advert && words < 10) prior -= MARKUP_LOG_ODDS;
    else if (hint & Hint.contents && isIndex && !(hint & BOILERPLATE_HINTS)) prior = MARKUP_LOG_ODDS / 2;
    prior += productPriors?.[i] ?? 0;
    probabilities[i] = sigmoid(logOdds[i]! * LOG_ODDS_SCALE + prior);
  }
  return probabilities;
}

/** Returns the mean of `values` over the blocks of `box`, weighted by word count. */
function computeWeightedMean(box: Box, blocks: readonly Block[], values: Float32Array | Uint8Array): number {
  let sum = 0;
  let weight = 0;
  for (let i = box.firstBlock; i < box.endBlock; i++) {
    sum += values[i]! * (blocks[i]!.words + 1);
    weight += blocks[i]!.words + 1;
  }
  return sum / weight;
}

/**
 * Expected F1 is maximal at a threshold of half that F1; a fixed-point iteration finds it. The most probable block
 * always passes, so a page with text never has empty content.
 */
function findBestThreshold(blocks: readonly Block[], probabilities: Float32Array): number {
  let threshold = 0;
  let expected = 0;
  for (let round = 0; round < 5; round++) {
    let truePositives = 0;
    let selectedWords = 0;
    for (let i = 0; i < blocks.length; i++) {
      if (probabilities[i]! < threshold) continue;
      truePositives += probabilities[i]! * blocks[i]!.words;
      selectedWords += blocks[i]!.words;
    }
    if (round === 0) expected = truePositives;
    threshold = truePositives / (selectedWords + expected + 1);
  }
  return threshold;
}
