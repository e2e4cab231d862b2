import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { MarkupSource, NAME_LENGTH, NAME_START, RANGE_SIZE } from './markup-source.ts';
import { internName } from './names.ts';

export type Attributes = Record<string, string>;

const [QUOTE, APOSTROPHE, SLASH, EQUALS, GREATER_THAN] = [0x22, 0x27, 0x2f, 0x3d, 0x3e];
const EMPTY_SOURCE = new MarkupSource(Buffer.from('>'));

export function isWhitespace(code: number): boolean {
  return code <= 0x20 && (code === 0x20 || code === 0x0a || code === 0x09 || code === 0x0d || code === 0x0c);
}

/** A name's bit in a 32-bit Bloom filter. It ignores ASCII case, and differs for the most common attributes. */
function getNameBit(firstCode: number, length: number): number {
  return 1 << ((firstCode + 30 * length) & 31);
}

/** The attributes of one tag. The tokenizer only records their offsets; they are decoded when something reads them. */
export class AttributeList {
  readonly #source: MarkupSource;
  /** The index of the first attribute in the source. */
  readonly #first: number;
  /** Lets `find` reject most absent names at once. */
  #nameFilter = 0;
  /** The length of the list in the markup, with the tag's `>`. It is -1 if the markup ends inside the tag. */
  length = -1;
  count = 0;
  isSelfClosing = false;

  /** `start` is the offset after the tag name. Without arguments, the list is empty. */
  constructor(source = EMPTY_SOURCE, start = 0) {
    this.#source = source;
    this.#first = source.attributeCount;
    this.#scan(source, start);
  }

  /**
   * A new object without a prototype, so `constructor` and `__proto__` are ordinary attribute names. V8 stores it in
   * dictionary mode, which avoids one hidden class per attribute order.
   */
  parse(): Attributes {
    const attributes = Object.create(null) as Attributes;
    const source = this.#source;
    const ranges = source.attributeRanges;
    for (let index = this.#first; index < this.#first + this.count; index++) {
      const start = ranges[RANGE_SIZE * index + NAME_START]!;
      const { name } = internName(source, start, start + ranges[RANGE_SIZE * index + NAME_LENGTH]!);
      // Of two attributes with one name, the first counts.
      if (index === this.#first || attributes[name] === undefined) attributes[name] = source.getAttributeValue(index);
    }
    return attributes;
  }

  /** Decodes the value of one attribute. `name` is ASCII, in lower case. */
  find(name: string): string | undefined {
    return (this.#nameFilter & getNameBit(name.charCodeAt(0), name.length)) === 0 ? undefined : this.#search(name);
  }

  #search(name: string): string | undefined {
    const source = this.#source;
    const { attributeRanges: ranges, bytes } = source;
    const { length } = name;
    for (let index = this.#first; index < this.#first + this.count; index++) {
      if (ranges[RANGE_SIZE * index + NAME_LENGTH] !== length) continue;
      const start = ranges[RANGE_SIZE * index + NAME_START]!;
      let matched = 0;
      for (; matched < length; matched++) {
        const code = bytes[start + matched]!;
        if ((code >= 0x41 && code <= 0x5a ? code | 0x20 : code) !== name.charCodeAt(matched)) break;
      }
      if (matched === length) return source.getAttributeValue(index);
    }
    return undefined;
  }

  /** The HTML standard's attribute states. */
  #scan(source: MarkupSource, start: number): void {
    const { bytes, markup } = source;
    const { length } = markup;
    for (let index = start; index < length;) {
      let code = bytes[index++]!;
      if (code === GREATER_THAN) {
        this.length = index - start;
        return;
      }
      this.isSelfClosing = code === SLASH;
      if (code === SLASH || isWhitespace(code)) continue;

      const nameStart = index - 1;
      const firstCode = code;
      for (; index < length; index++) {
        code = bytes[index]!;
        if (code <= GREATER_THAN && (code >= EQUALS || code === SLASH || isWhitespace(code))) break;
      }
      const nameLength = index - nameStart;
      while (isWhitespace(code) && ++index < length) code = bytes[index]!;

      let valueStart = index;
      let valueEnd = index;
      if (code === EQUALS && index < length) {
        while (++index < length && isWhitespace((code = bytes[index]!)));
        if (code === QUOTE || code === APOSTROPHE) {
          valueStart = index + 1;
          valueEnd = markup.indexOf(code === QUOTE ? '"' : "'", valueStart);
          if (valueEnd < 0) return;
          index = valueEnd + 1;
        } else {
          valueStart = index;
          while (code !== GREATER_THAN && !isWhitespace(code) && ++index < length) code = bytes[index]!;
          valueEnd = index;
        }
      }
      if (++this.count > LIMITS.attributesPerElement || this.#first + this.count > LIMITS.attributes)
        throw createAttributeLimitError();
      this.#nameFilter |= getNameBit(firstCode, nameLength);
      source.addAttribute(nameStart, nameLength, valueStart, valueEnd);
    }
  }
}

function createAttributeLimitError(): GleanerError {
  const [total, perElement] = [LIMITS.attributes, LIMITS.attributesPerElement].map((limit) =>
    limit.toLocaleString('en'),
  );
  const message = `The page has more than ${total} attributes, or more than ${perElement} on one element. Read it with \`format\` "raw".`;
  return new GleanerError('LIMIT_EXCEEDED', message);
}
