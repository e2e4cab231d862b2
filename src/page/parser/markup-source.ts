import { decodeHTML, decodeHTMLAttribute } from 'entities/decode';

/** How a range of markup is decoded. `raw` keeps character references, and `blank` is known to be only whitespace. */
export type TextKind = 'raw' | 'text' | 'attribute' | 'blank';

const SPECIAL_BYTE = /[&\r\x80-\xff]/;
/** A longer range is decoded in less time than it takes to search it for those bytes. */
const MAX_TESTED_LENGTH = 200;
const OTHER_REFERENCE = /&(?!amp;)/;

/** The integers of one attribute in `attributeRanges`. */
export const [NAME_START, NAME_LENGTH, VALUE_START, VALUE_END, RANGE_SIZE] = [0, 1, 2, 3, 4];

/**
 * UTF-8 markup that is decoded range by range, on demand. All of HTML's syntax is ASCII, so it can be tokenized as
 * bytes, and the scripts and attributes that make up most of a page are never decoded unless something reads them.
 */
export class MarkupSource {
  readonly bytes: Buffer;
  /** One character for each byte. A string is searched and sliced faster than a buffer. */
  readonly markup: string;
  /** The offsets of every attribute so far, in source order. */
  attributeRanges: Int32Array;
  attributeCount = 0;
  /** For each attribute, its value once it has been decoded. */
  readonly #attributeValues: (string | undefined)[];

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.markup = bytes.toString('latin1');
    const capacity = 4 + (Math.min(bytes.length, 2 ** 20) >> 7);
    this.attributeRanges = new Int32Array(RANGE_SIZE * capacity);
    this.#attributeValues = Array<undefined>(capacity).fill(undefined);
  }

  addAttribute(nameStart: number, nameLength: number, valueStart: number, valueEnd: number): void {
    const offset = RANGE_SIZE * this.attributeCount++;
    let ranges = this.attributeRanges;
    if (offset === ranges.length) {
      ranges = new Int32Array(2 * offset);
      ranges.set(this.attributeRanges);
      this.attributeRanges = ranges;
      this.#attributeValues.length *= 2;
    }
    ranges[offset + NAME_START] = nameStart;
    ranges[offset + NAME_LENGTH] = nameLength;
    ranges[offset + VALUE_START] = valueStart;
    ranges[offset + VALUE_END] = valueEnd;
  }

  getAttributeValue(index: number): string {
    const ranges = this.attributeRanges;
    const offset = RANGE_SIZE * index;
    return (this.#attributeValues[index] ??= this.decode(
      ranges[offset + VALUE_START]!,
      ranges[offset + VALUE_END]!,
      'attribute',
    ));
  }

  /** The range as text, with newlines normalized and, unless it is `raw`, character references resolved. */
  decode(start: number, end: number, kind: TextKind): string {
    const text = this.markup.slice(start, end);
    const isPlain = end - start <= MAX_TESTED_LENGTH && !SPECIAL_BYTE.test(text);
    return isPlain ? text : this.#decodeSpecial(text, start, kind);
  }

  #decodeSpecial(undecoded: string, start: number, kind: TextKind): string {
    let text = this.bytes.toString('utf8', start, start + undecoded.length);
    if (undecoded.includes('\r')) text = text.replaceAll('\r\n', '\n').replaceAll('\r', '\n');
    if (kind === 'raw' || !undecoded.includes('&')) return text;
    // Most references are the `&amp;` of a URL's query.
    if (!OTHER_REFERENCE.test(undecoded)) return text.replaceAll('&amp;', '&');
    return kind === 'text' ? decodeHTML(text) : decodeHTMLAttribute(text);
  }
}
