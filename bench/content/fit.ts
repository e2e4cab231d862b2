import { FEATURES } from '../../src/extract/content/features.ts';
import type { Lexicon } from '../../src/extract/content/lexicon.ts';
import { computeFeatures, type ContentWeights } from '../../src/extract/content/model.ts';
import { analyzePage } from '../../src/extract/content/page-analysis.ts';
import { type Example, getFold } from './examples.ts';
import { fitForest, type Rows } from './fit-forest.ts';
import { fitLexicon, buildVocabulary } from './fit-lexicon.ts';

/** Shares no factor with the number of folds that results are measured on. */
const LEXICON_FOLDS = 7;

/** Deterministic for the same `examples`. */
export function fitModel(examples: readonly Example[]): ContentWeights {
  const vocabulary = buildVocabulary(examples);
  // Stacking: each page is scored by a lexicon trained without its site, so that the trees see out-of-fold scores.
  const lexicons = Array.from({ length: LEXICON_FOLDS }, (_, fold) =>
    fitLexicon(
      examples.filter(({ site }) => getFold(site, LEXICON_FOLDS) !== fold),
      vocabulary,
    ),
  );
  const forest = fitForest(buildRows(examples, (site) => lexicons[getFold(site, LEXICON_FOLDS)]));
  const lexicon = fitLexicon(examples, vocabulary);
  const serializeTable = (part: keyof typeof lexicon) => {
    const getRoundedWeight = (hash: number) => Number(lexicon[part].get(hash).toFixed(2));
    const hashes = vocabulary[part].filter((hash) => getRoundedWeight(hash) !== 0);
    return { hashes, weights: hashes.map(getRoundedWeight) };
  };
  return {
    lexicon: { names: serializeTable('names'), words: serializeTable('words'), headings: serializeTable('headings') },
    forest,
  };
}

function buildRows(pages: readonly Example[], getLexicon: (site: string) => Lexicon): Rows {
  const count = pages.reduce((sum, { targets }) => sum + targets.length, 0);
  const columns = Array.from({ length: FEATURES }, () => new Uint8Array(count));
  const rows = { columns, targets: new Float32Array(count), weights: new Float32Array(count) };
  let offset = 0;
  for (const { site, layout, head, targets, weights } of pages) {
    const { levels, height } = computeFeatures(analyzePage(layout, head), getLexicon(site));
    columns.forEach((column, i) => column.set(levels.subarray(i * height, i * height + targets.length), offset));
    rows.targets.set(targets, offset);
    rows.weights.set(weights, offset);
    offset += targets.length;
  }
  return rows;
}
