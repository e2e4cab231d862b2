import { sigmoid } from '../../src/extract/content/forest.ts';
import {
  type Lexicon,
  getNameScale,
  scoreWords,
  findHeadingSections,
  getShapeToken,
  getWordScale,
} from '../../src/extract/content/lexicon.ts';
import { WordTable } from '../../src/extract/content/words.ts';
import type { Example } from './examples.ts';
import { createSeededRandom } from './random.ts';

/** A word must be in use on this many sites, so that no weight is about one site. */
const MIN_SITES = { names: 20, words: 80, headings: 10 };
const EPOCHS = 3;
const LEARNING_RATE = 0.15;
const INITIAL_ACCUMULATOR = 30;

export type Vocabulary = Record<keyof Lexicon, number[]>;

export function buildVocabulary(examples: readonly Example[]): Vocabulary {
  const sites = [...Map.groupBy(examples, ({ site }) => site).values()];
  const findCommonWords = (minSites: number, getWords: (example: Example) => number[]) => {
    const counts = new Map<number, number>();
    for (const pages of sites) {
      for (const word of new Set(pages.flatMap(getWords))) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    return [...counts.keys()].filter((word) => counts.get(word)! >= minSites).sort((a, b) => a - b);
  };
  return {
    names: findCommonWords(MIN_SITES.names, ({ layout }) => layout.names),
    headings: findCommonWords(MIN_SITES.headings, ({ layout }) =>
      findHeadingSections(layout).flatMap(({ heading }) =>
        layout.words.slice(heading.firstWord, heading.firstWord + heading.words),
      ),
    ),
    words: findCommonWords(MIN_SITES.words, ({ layout }) =>
      layout.blocks.flatMap((block) => [getShapeToken(block), ...layout.words.slice(block.firstWord, block.endWord)]),
    ),
  };
}

/** Logistic regression by AdaGrad, a page at a time. */
export function fitLexicon(examples: readonly Example[], vocabulary: Vocabulary): Lexicon {
  const names = new AdaGradOptimizer(vocabulary.names);
  const words = new AdaGradOptimizer(vocabulary.words);
  const headings = new AdaGradOptimizer(vocabulary.headings);
  const lexicon = { names: names.weights, words: words.weights, headings: headings.weights };
  const random = createSeededRandom(1);
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    const shuffled = examples.map((example) => ({ example, key: random() })).sort((a, b) => a.key - b.key);
    for (const { example } of shuffled) {
      const { layout, targets, weights } = example;
      const { total } = scoreWords(layout, lexicon);
      const boxErrors = new Float64Array(layout.boxes.length);
      const errors = total.map((logOdds, i) => (sigmoid(logOdds) - targets[i]) * weights[i]);
      for (const { heading, from, to } of findHeadingSections(layout)) {
        const error = errors.subarray(from, to).reduce((a, b) => a + b, 0) * getWordScale(heading);
        for (let offset = 0; offset < heading.words; offset++)
          headings.addGradient(layout.words[heading.firstWord + offset], error);
      }
      layout.blocks.forEach((block, i) => {
        const error = errors[i];
        boxErrors[block.box.index] += error;
        words.addGradient(getShapeToken(block), error);
        const length = block.endWord - block.firstWord;
        for (let offset = 0; offset < length; offset++)
          words.addGradient(layout.words[block.firstWord + offset], error * getWordScale(block));
      });
      for (const box of layout.boxes.toReversed()) {
        boxErrors[box.parent.index] += boxErrors[box.index];
        const error = boxErrors[box.index] * getNameScale(box, layout.boxes[0]);
        for (let offset = box.firstName; offset < box.endName; offset++) names.addGradient(layout.names[offset], error);
      }
      names.step();
      words.step();
      headings.step();
    }
  }
  return lexicon;
}

class AdaGradOptimizer {
  readonly weights: WordTable;
  readonly #hashes: readonly number[];
  /** 1-based; index 0 collects out-of-vocabulary words. */
  readonly #indexes: WordTable;
  readonly #gradients: Float64Array;
  readonly #squares: Float64Array;

  constructor(hashes: readonly number[]) {
    this.weights = new WordTable(
      hashes,
      hashes.map(() => 0),
    );
    this.#hashes = hashes;
    this.#indexes = new WordTable(
      hashes,
      hashes.map((_, i) => i + 1),
    );
    this.#gradients = new Float64Array(hashes.length + 1);
    this.#squares = new Float64Array(hashes.length + 1).fill(INITIAL_ACCUMULATOR);
  }

  addGradient(hash: number, gradient: number): void {
    this.#gradients[this.#indexes.get(hash)] += gradient;
  }

  step(): void {
    for (let index = 1; index < this.#gradients.length; index++) {
      const gradient = this.#gradients[index];
      if (gradient === 0) continue;
      const hash = this.#hashes[index - 1];
      this.#squares[index] += gradient ** 2;
      this.weights.set(hash, this.weights.get(hash) - (LEARNING_RATE * gradient) / Math.sqrt(this.#squares[index]));
    }
    this.#gradients.fill(0);
  }
}
