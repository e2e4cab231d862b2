import { estimateTokenCount } from 'tokenx';
import { GleanerError } from '../../core/errors.ts';
import { truncateText } from '../truncate.ts';

export interface Chunk {
  text: string;
  /** An estimate; each model counts a little differently. */
  tokenCount: number;
  index: number;
}

export interface ChunkOptions {
  maxTokens?: number | undefined;
  overlapTokens?: number | undefined;
}

/** A fragment of the text with its trailing whitespace, so that fragments concatenate to the original. */
interface TextFragment {
  text: string;
  tokens: number;
}

/** Boundaries for splitting an oversized fragment, in order of preference: paragraphs, lines, sentences, words. */
const SPLIT_BOUNDARIES = [/(?<=\n\n)(?!\n)/, /(?<=\n)(?!\n)/, /(?<=[.!?] |[。！？])/, /(?<=\s)(?=\S)/];

/** Splits text between paragraphs, and inside one only if it alone is too large. No chunk exceeds `maxTokens`. */
export function splitIntoChunks(text: string, { maxTokens = 500, overlapTokens }: ChunkOptions): Chunk[] {
  const overlap = overlapTokens ?? Math.min(50, Math.floor(maxTokens / 5));
  if (overlap >= maxTokens) {
    throw new GleanerError('INPUT_INVALID', `overlapTokens (${overlap}) must be less than maxTokens (${maxTokens}).`);
  }
  const chunks: Chunk[] = [];
  let fragments: TextFragment[] = [];
  let tokens = 0;
  const flushChunk = (): void => {
    const chunk = fragments
      .map((fragment) => fragment.text)
      .join('')
      .trimEnd();
    if (chunk) chunks.push({ text: chunk, tokenCount: estimateTokenCount(chunk), index: chunks.length });
  };
  for (const fragment of splitIntoFragments(text, maxTokens)) {
    if (tokens + fragment.tokens > maxTokens) {
      flushChunk();
      fragments = takeOverlap(fragments, Math.min(overlap, maxTokens - fragment.tokens));
      tokens = fragments.reduce((sum, kept) => sum + kept.tokens, 0);
    }
    fragments.push(fragment);
    tokens += fragment.tokens;
  }
  flushChunk();
  return chunks;
}

function* splitIntoFragments(text: string, maxTokens: number, level = 0): Generator<TextFragment> {
  const boundary = SPLIT_BOUNDARIES[level];
  const half = truncateText(text, Math.ceil(text.length / 2));
  for (const part of boundary ? text.split(boundary) : [half, text.slice(half.length)]) {
    // Whitespace that counts as no token in two fragments may count as one when they are joined.
    const tokens = estimateTokenCount(part) + Number(/^\s/.test(part));
    // The estimates for the halves of a word do not add up, so each half takes a whole chunk.
    if (tokens <= maxTokens || (!boundary && part === text))
      yield { text: part, tokens: boundary ? tokens : maxTokens };
    else yield* splitIntoFragments(part, maxTokens, level + 1);
  }
}

/** The longest suffix of a chunk that fits in `tokenBudget`, split at the best available boundary. */
function takeOverlap(fragments: TextFragment[], tokenBudget: number): TextFragment[] {
  const tail: TextFragment[] = [];
  if (tokenBudget <= 0) return tail;
  let remainingTokens = tokenBudget;
  for (const whole of fragments.toReversed()) {
    for (const fragment of [...splitIntoFragments(whole.text, tokenBudget)].reverse()) {
      remainingTokens -= fragment.tokens;
      if (remainingTokens < 0) return tail.reverse();
      tail.push(fragment);
    }
  }
  return tail.reverse();
}
