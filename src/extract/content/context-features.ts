import { type Box, getGroupBox } from './box.ts';
import type { FeatureTable } from './feature-table.ts';
import { CONTEXT_FEATURES, FEATURES } from './features.ts';
import { sigmoid } from './forest.ts';
import type { Layout } from './layout.ts';
import { groupByTemplate } from './templates.ts';

/** Adds the context features: the lexicon scores of each block's neighbours, ancestors and template siblings. */
export function addContextFeatures(layout: Layout, logOdds: Float32Array, table: FeatureTable): void {
  const { blocks, boxes } = layout;
  const count = blocks.length;
  const { row } = table;
  const probabilities = new Float32Array(count);
  // Prefix sums of words and of expected content words.
  const words = new Float64Array(count + 1);
  const content = new Float64Array(count + 1);
  for (let i = 0; i < count; i++) {
    probabilities[i] = sigmoid(logOdds[i]!);
    words[i + 1] = words[i]! + blocks[i]!.words;
    content[i + 1] = content[i]! + blocks[i]!.words * probabilities[i]!;
  }
  const total = content[count]! + 1;
  const sumContentWords = (box: Box) => content[box.endBlock]! - content[box.firstBlock]!;
  const computeDensity = (from: number, to: number) => {
    from = Math.max(from, 0);
    to = Math.min(to, count);
    return (content[to]! - content[from]!) / (words[to]! - words[from]! + 1);
  };

  const { best, core } = findContainers(layout, probabilities, sumContentWords, total);
  const branches = findBranches(boxes, (box) => sumContentWords(box) > total / 2);
  const templates = groupByTemplate(layout, probabilities);
  for (let i = 0; i < count; i++) {
    const { box } = blocks[i]!;
    let column = CONTEXT_FEATURES;
    row[column++] = logOdds[i]!;
    row[column++] = i > 0 ? probabilities[i - 1]! : 0;
    row[column++] = probabilities[i + 1] ?? 0;
    row[column++] = computeDensity(i - 3, i);
    row[column++] = computeDensity(i + 1, i + 4);
    row[column++] = computeDensity(i - 12, i);
    row[column++] = computeDensity(i + 1, i + 13);
    row[column++] = content[i]! / total;
    row[column++] = total - content[i + 1]!;
    row[column++] = total;
    row[column++] = total / (words[count]! + 1);

    let group = box;
    for (let level = 0; level < 3; level++) {
      group = getGroupBox(group);
      row[column++] = computeDensity(group.firstBlock, group.endBlock);
      row[column++] = sumContentWords(group) / total;
    }

    const branch = branches[box.index]!;
    row[column++] = computeDensity(branch.firstBlock, branch.endBlock);
    row[column++] = sumContentWords(branch) / total;
    row[column++] = branch.linkWords / (branch.words + 1);
    row[column++] = sumContentWords(branch.parent) / total;
    row[column++] = box.depth - branch.depth;
    row[column++] = computeBlockDistance(i, best);
    row[column++] = computeDensity(best.firstBlock, best.endBlock);
    row[column++] = computeBlockDistance(i, core.box);
    row[column++] = core.share;
    row[column++] = sumContentWords(core.box) / total;
    row[column++] = box.depth - core.box.depth;
    row[column++] = core.box.endBlock - i;

    const template = templates[i]!;
    row[column++] = template.blocks;
    row[column++] = template.scores / template.blocks;
    row[column++] = template.wordScores / total;
    row[column++] = template.words / template.blocks;
    row[column++] = template.linkWords / (template.words + 1);
    table.store(i, CONTEXT_FEATURES, FEATURES);
  }
}

/** Returns the signed distance in blocks from `box`: negative before it, 0 inside it. */
function computeBlockDistance(block: number, box: Box): number {
  return block < box.firstBlock ? block - box.firstBlock : Math.max(0, block - box.endBlock + 1);
}

/** Returns the box with the best expected F1 (`best`) and the box with the most content in direct children (`core`). */
function findContainers(
  { blocks, boxes }: Layout,
  probabilities: Float32Array,
  sumContentWords: (box: Box) => number,
  total: number,
) {
  const paragraphs = new Float32Array(boxes.length);
  for (let i = 0; i < blocks.length; i++)
    paragraphs[getGroupBox(blocks[i]!.box).index]! += blocks[i]!.words * probabilities[i]!;
  let best = boxes[0]!;
  let bestScore = 0;
  let core = best;
  for (const box of boxes) {
    const score = sumContentWords(box) / (box.words + total);
    if (score > bestScore) [best, bestScore] = [box, score];
    if (paragraphs[box.index]! > paragraphs[core.index]!) core = box;
  }
  return { best, core: { box: core, share: paragraphs[core.index]! / total } };
}

/** Returns, for each box, its highest ancestor that is not on the path selected by `isTrunk`. */
function findBranches(boxes: readonly Box[], isTrunk: (box: Box) => boolean): Box[] {
  const branches: Box[] = [];
  for (const box of boxes) branches.push(box.depth <= 1 || isTrunk(box.parent) ? box : branches[box.parent.index]!);
  return branches;
}
