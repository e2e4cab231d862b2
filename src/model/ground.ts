/** Offsets into the model's input; `end` is exclusive. */
export interface SourceSpan {
  start: number;
  end: number;
}

/**
 * A text with case, whitespace and Markdown punctuation normalized, and the offsets of its characters in the original.
 */
interface FoldedText {
  text: string;
  origins: Int32Array;
}

const NUMBER = /\d+(?:[.,]\d+)*/g;
/** Letters of the scripts that put spaces between words. */
const LETTER = /[\p{sc=Latn}\p{sc=Cyrl}\p{sc=Grek}]/u;

/** Finds a model's values in the text that it read. */
export class Grounder {
  readonly #text: string;
  #folded: FoldedText | undefined;
  #numbers: Map<number, SourceSpan[]> | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  /**
   * Returns the first occurrence of `value` at or after `from`, else its first occurrence. Partial words and numbers do
   * not match.
   */
  find(value: unknown, from = 0): SourceSpan | null {
    if (typeof value === 'number') return this.#findNumber(value, from);
    const needle = typeof value === 'string' ? value.trim() : typeof value === 'boolean' ? String(value) : '';
    if (needle === '') return null;
    return this.#findExact(needle, from) ?? this.#findExact(needle, 0) ?? this.#findFolded(needle, from);
  }

  #findExact(needle: string, from: number): SourceSpan | null {
    for (let start = this.#text.indexOf(needle, from); start >= 0; start = this.#text.indexOf(needle, start + 1)) {
      const span = { start, end: start + needle.length };
      if (isWholeToken(this.#text, span)) return span;
    }
    return null;
  }

  #findFolded(value: string, from: number): SourceSpan | null {
    const { text, origins } = (this.#folded ??= foldText(this.#text));
    const needle = foldText(value).text.trim();
    let first: SourceSpan | null = null;
    for (
      let matchIndex = needle ? text.indexOf(needle) : -1;
      matchIndex >= 0;
      matchIndex = text.indexOf(needle, matchIndex + 1)
    ) {
      if (!isWholeToken(text, { start: matchIndex, end: matchIndex + needle.length })) continue;
      const last = origins[matchIndex + needle.length - 1]!;
      const span = { start: origins[matchIndex]!, end: last + (this.#text.codePointAt(last)! > 0xffff ? 2 : 1) };
      if (span.start >= from) return span;
      first ??= span;
    }
    return first;
  }

  /** By value, so that 1299 is found in "$1,299.00", and 5 is not found in "15" or "2.5". */
  #findNumber(value: number, from: number): SourceSpan | null {
    const spans = (this.#numbers ??= indexNumbers(this.#text)).get(value) ?? [];
    return spans.find(({ start }) => start >= from) ?? spans[0] ?? this.#findExact(String(value), 0);
  }
}

function indexNumbers(text: string): Map<number, SourceSpan[]> {
  const numbers = new Map<number, SourceSpan[]>();
  for (const { 0: digits, index } of text.matchAll(NUMBER)) {
    if (isFraction(text, index)) continue;
    const sign = getSignLength(text, index);
    const span = { start: index - sign, end: index + digits.length };
    for (const magnitude of parseAllLocales(digits)) numbers.getOrInsert(sign ? -magnitude : magnitude, []).push(span);
  }
  return numbers;
}

/**
 * Returns each possible value of `digits`: "1.299" is ambiguous between locales, and the model may have parsed it
 * either way.
 */
function parseAllLocales(digits: string): Set<number> {
  // No one writes five as "5,000" or "5.000".
  if (/^[1-9]\d{0,2}[.,]\d\d0$/.test(digits)) return new Set([Number(digits.replace(/[.,]/, ''))]);
  const values = new Set<number>();
  if (/^(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d+)?$/.test(digits)) values.add(Number(digits.replaceAll(',', '')));
  if (/^(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d+)?$/.test(digits)) {
    values.add(Number(digits.replaceAll('.', '').replace(',', '.')));
  }
  return values;
}

/**
 * Returns the length of the minus sign, with an optional currency symbol, before `index`. The dash in "3-5" is not a
 * sign.
 */
function getSignLength(text: string, index: number): number {
  return /(?<![\p{L}\p{N}%-])[-−]\p{Sc}?$/u.exec(text.slice(Math.max(0, index - 3), index))?.[0].length ?? 0;
}

/** As in ".5", where a full stop follows no word. */
function isFraction(text: string, index: number): boolean {
  return text[index - 1] === '.' && /^[\s$(]?$/.test(text[index - 2] ?? '');
}

function isWholeToken(text: string, { start, end }: SourceSpan): boolean {
  const before = text.slice(Math.max(0, start - 2), start);
  const after = text.slice(end, end + 2);
  const [first, last] = [text[start]!, text[end - 1]!];
  if (/\d/.test(first) && (/\d[.,]?$/.test(before) || getSignLength(text, start) || isFraction(text, start)))
    return false;
  if (/\d/.test(last) && /^[.,]?\d/.test(after)) return false;
  if (first === '-' && /\d$/.test(before)) return false;
  return (
    !(LETTER.test(first) && LETTER.test(before.slice(-1))) && !(LETTER.test(last) && LETTER.test(after.slice(0, 1)))
  );
}

function foldText(original: string): FoldedText {
  // Lower case is at most twice as long: "İ" becomes two code units.
  const origins = new Int32Array(original.length * 2);
  let text = '';
  let offset = 0;
  let afterSpace = false;
  for (const character of original) {
    const isSpace = /\s/.test(character);
    const isDropped = isSpace ? afterSpace : '\\*_`'.includes(character);
    if (!isDropped) {
      const folded = isSpace ? ' ' : character.toLowerCase().replace('ς', 'σ').replace('’', "'");
      origins.fill(offset, text.length, text.length + folded.length);
      text += folded;
      afterSpace = isSpace;
    }
    offset += character.length;
  }
  return { text, origins };
}
