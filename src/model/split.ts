import { estimateTokenCount } from 'tokenx';

export interface TextChunk {
  /** Offset of `text` in the input. Chunks are contiguous. */
  start: number;
  text: string;
  /** The header of the Markdown table that this part starts in the middle of, or nothing. */
  header: string;
}

/** Where a part may end, best first: before a heading, then after a paragraph, a line, a sentence or a word. */
const BREAKS = [/\n(?=#{1,6} )/g, /\n\r?\n/g, /\n/g, /[.!?] |[。！？]/g, /\s/g];
const TABLE_HEADER = /^\|.*\n\|[-:| ]+\r?\n/gm;
const MAX_CHARS_PER_TOKEN = 4;

/** Splits a text into parts of about `tokens` at most. */
export function* splitText(text: string, tokens: number): Generator<TextChunk> {
  let header = '';
  for (let start = 0; start < text.length;) {
    const part = takeFirstChunk(text.slice(start), tokens);
    yield { start, text: part, header };
    start += part.length;
    const activeHeader =
      part.endsWith('|\n') && text[start] === '|' ? (part.match(TABLE_HEADER)?.at(-1) ?? header) : '';
    header = activeHeader.length <= tokens ? activeHeader : '';
  }
}

function takeFirstChunk(text: string, tokens: number): string {
  let part = text.slice(0, Math.max(2, tokens * MAX_CHARS_PER_TOKEN));
  for (let count = estimateTokenCount(part); count > tokens && part.length > 2; count = estimateTokenCount(part)) {
    part = part.slice(0, Math.max(2, (0.95 * part.length * tokens) / count));
  }
  if (part.length === text.length) return part;
  const half = Math.floor(part.length / 2);
  for (const pattern of BREAKS) {
    const last = Array.from(part.slice(half).matchAll(pattern)).at(-1);
    if (last) return part.slice(0, half + last.index + last[0].length);
  }
  return part.replace(/[\ud800-\udbff]$/, '');
}
