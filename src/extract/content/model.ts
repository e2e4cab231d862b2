import { addContextFeatures } from './context-features.ts';
import type { FeatureTable } from './feature-table.ts';
import { computeBlockFeatures } from './features.ts';
import { type Forest, predictLogOdds } from './forest.ts';
import { type Lexicon, scoreWords } from './lexicon.ts';
import type { PageAnalysis } from './page-analysis.ts';
import { WordTable } from './words.ts';

export interface ContentModel {
  lexicon: Lexicon;
  forest: Forest;
}

/** The format of weights.json, which bench/content/train.ts writes. */
export interface ContentWeights {
  lexicon: Record<keyof Lexicon, { hashes: number[]; weights: number[] }>;
  forest: Forest;
}

export function loadModel({ lexicon, forest }: ContentWeights): ContentModel {
  const createTable = ({ hashes, weights }: ContentWeights['lexicon']['names']) => new WordTable(hashes, weights);
  return {
    lexicon: {
      names: createTable(lexicon.names),
      words: createTable(lexicon.words),
      headings: createTable(lexicon.headings),
    },
    forest,
  };
}

export function computeFeatures(analysis: PageAnalysis, lexicon: Lexicon): FeatureTable {
  const scores = scoreWords(analysis.layout, lexicon);
  const table = computeBlockFeatures(analysis, scores);
  addContextFeatures(analysis.layout, scores.total, table);
  return table;
}

/** Returns the log-odds that each block is content. */
export function scoreBlocks(analysis: PageAnalysis, { lexicon, forest }: ContentModel): Float32Array {
  return predictLogOdds(forest, computeFeatures(analysis, lexicon)).subarray(0, analysis.layout.blocks.length);
}
