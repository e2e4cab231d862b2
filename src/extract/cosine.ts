import { alignToCodePoint } from './truncate.ts';
import type { TextSpan } from './outline.ts';

export interface RankedBlock {
  index: number;
  text: string;
  score: number;
  charStart: number;
  charEnd: number;
}

const BLOCK_LENGTH = 512;

/** Block boundaries in order of preference, each with its lookahead in characters. */
const BREAKS = [
  { pattern: /\n\r?\n/, reach: 100 },
  { pattern: /[.!?](?=\s)|[。！？।؟]/, reach: 50 },
  { pattern: /\s/, reach: 30 },
];

/** Scripts without spaces between words, and Korean, which is agglutinative. */
const UNSPACED = String.raw`[[\p{L}\p{M}]&&[${['Han', 'Hira', 'Kana', 'Hang', 'Thai', 'Laoo', 'Khmr', 'Mymr', 'Tibt']
  .map((script) => `\\p{sc=${script}}`)
  .join('')}ー]]`;
const LETTER = String.raw`[[\p{L}\p{M}\p{N}]--${UNSPACED}]`;
const TOKEN = new RegExp(`${UNSPACED}+|${LETTER}+(?:['\\-]${LETTER}+)*`, 'gv');
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, 'v');

/** Every block of a text, ranked by the cosine of its TF-IDF vector with the query's; ties stay in order. */
export function rankBlocks(text: string, query: string): RankedBlock[] {
  const spans = splitBlocks(text);
  const vocabulary = new Map<string, number>();
  const blocks = spans.map(({ start, end }) =>
    tokenizeTerms(text.slice(start, end)).map((term) => vocabulary.getOrInsert(term, vocabulary.size)),
  );
  const inverseDocumentFrequency = new Float64Array(vocabulary.size);
  for (const terms of blocks) for (const term of new Set(terms)) inverseDocumentFrequency[term]!++;
  inverseDocumentFrequency.forEach(
    (documentFrequency, term) =>
      (inverseDocumentFrequency[term] = Math.log((blocks.length + 1) / (documentFrequency + 1)) + 1),
  );

  const queryTerms = tokenizeTerms(query).flatMap((term) => vocabulary.get(term) ?? []);
  const queryVector = computeUnitVector(queryTerms, inverseDocumentFrequency);
  const computeScore = (terms: number[]): number => {
    if (!terms.some((term) => queryVector.has(term))) return 0;
    const vector = computeUnitVector(terms, inverseDocumentFrequency);
    const cosine = vector.entries().reduce((sum, [term, weight]) => sum + weight * (queryVector.get(term) ?? 0), 0);
    return Math.round(cosine * 1e6) / 1e6;
  };
  return spans
    .map(({ start, end }, index) => ({
      index,
      text: text.slice(start, end),
      score: computeScore(blocks[index]!),
      charStart: start,
      charEnd: end,
    }))
    .sort((a, b) => b.score - a.score);
}

/** Returns lower-case words of two or more characters, and character bigrams for unspaced scripts. */
export function tokenizeTerms(text: string): string[] {
  const terms: string[] = [];
  for (const token of text.normalize('NFKC').toLowerCase().replaceAll('’', "'").match(TOKEN) ?? []) {
    if (token.charCodeAt(0) < 0x80 || !STARTS_UNSPACED.test(token)) {
      if (token.length > 1) terms.push(token);
      continue;
    }
    let previous = '';
    for (const character of token) {
      if (previous) terms.push(previous + character);
      // One Chinese character or Korean syllable is often a word.
      if (/[\p{sc=Han}\p{sc=Hang}]/u.test(character)) terms.push(character);
      previous = character;
    }
  }
  return terms;
}

/** Dividing by the number of terms, for their relative frequency, would not change the direction. */
function computeUnitVector(terms: number[], inverseDocumentFrequency: Float64Array): Map<number, number> {
  const vector = new Map<number, number>();
  for (const term of terms) vector.set(term, (vector.get(term) ?? 0) + inverseDocumentFrequency[term]!);
  const length = Math.sqrt(vector.values().reduce((sum, weight) => sum + weight ** 2, 0));
  for (const [term, weight] of vector) vector.set(term, weight / length);
  return vector;
}

function splitBlocks(text: string): TextSpan[] {
  const spans: TextSpan[] = [];
  const visible = /\S/g;
  for (let first = visible.exec(text); first; first = visible.exec(text)) {
    const start = first.index;
    visible.lastIndex = findBlockEnd(text, start + BLOCK_LENGTH);
    spans.push({ start, end: start + text.slice(start, visible.lastIndex).trimEnd().length });
  }
  return spans;
}

function findBlockEnd(text: string, minEnd: number): number {
  if (minEnd >= text.length) return text.length;
  for (const { pattern, reach: lookahead } of BREAKS) {
    const found = text.slice(minEnd, minEnd + lookahead + 1).search(pattern);
    if (found >= 0) return minEnd + found + 1;
  }
  return alignToCodePoint(text, minEnd);
}
