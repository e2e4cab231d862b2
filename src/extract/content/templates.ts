import type { Layout } from './layout.ts';
import { extendHash } from './words.ts';

export interface TemplateStatistics {
  blocks: number;
  words: number;
  linkWords: number;
  scores: number;
  /** Sum of score times word count. */
  wordScores: number;
}

/** Returns, per block, the totals over all blocks with the same path of tags and classes. */
export function groupByTemplate({ blocks, boxes }: Layout, scores: Float32Array): TemplateStatistics[] {
  const paths = new Int32Array(boxes.length);
  for (const box of boxes) paths[box.index] = extendHash(paths[box.parent.index]!, box.signature);
  const templates = new Map<number, TemplateStatistics>();
  return blocks.map((block, i) => {
    const template = templates.getOrInsertComputed(paths[block.box.index]!, createTemplateStatistics);
    template.blocks++;
    template.words += block.words;
    template.linkWords += block.linkWords;
    template.scores += scores[i]!;
    template.wordScores += block.words * scores[i]!;
    return template;
  });
}

function createTemplateStatistics(): TemplateStatistics {
  return { blocks: 0, words: 0, linkWords: 0, scores: 0, wordScores: 0 };
}
