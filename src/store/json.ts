import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

/**
 * `JSON.parse` for untrusted text. An integer above 2^53, such as a 64-bit id, becomes a string of its digits instead
 * of being rounded. Throws a SyntaxError for malformed text.
 */
export function parseJsonLossless(text: string): unknown {
  checkSize(text);
  return JSON.parse(text, /[:,[]\s*-?\d{16}|^\s*-?\d{16}/.test(text) ? keepLongInteger : undefined);
}

/** Like `parseJsonLossless`, but returns undefined for malformed text. */
export function parseJson(text: string): unknown {
  try {
    return parseJsonLossless(text);
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function keepLongInteger(_key: string, value: unknown, { source = '' }: { source?: string } = {}): unknown {
  return typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? source : value;
}

/** `{}` takes thirty times its length in memory, and `JSON.parse` cannot be stopped, so brackets are counted first. */
function checkSize(text: string): void {
  // Other text may hold any number of brackets, and the parser refuses it at once.
  if (!/^\s*(\{\s*"|\[\s*[[{"\dtfn-])/.test(text)) return;
  let containers = 0;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = findStringEnd(text, index);
    else if (character === '}' || character === ']') depth--;
    else if (character === '{' || character === '[') {
      if (++depth > LIMITS.nestingDepth) throw createLimitError(`is nested more than ${LIMITS.nestingDepth} deep`);
      if (++containers > LIMITS.jsonContainers)
        throw createLimitError(`has more than ${LIMITS.jsonContainers.toLocaleString('en')} objects and lists`);
    }
  }
}

function findStringEnd(text: string, start: number): number {
  for (let end = start; (end = text.indexOf('"', end + 1)) !== -1;) {
    let backslashes = 0;
    while (text[end - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

function createLimitError(cause: string): GleanerError {
  return new GleanerError(
    'LIMIT_EXCEEDED',
    `The JSON ${cause}. Scrape it with format raw, or keep it with saveToFile.`,
  );
}
