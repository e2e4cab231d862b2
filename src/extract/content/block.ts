import { Box, findCommonAncestor } from './box.ts';
import { getTagInfo } from './tags.ts';
import { Char, extendHash, getCharKind } from './words.ts';

/** Number of leading words per block that are hashed. Later words are only counted. */
const MAX_HASHED_WORDS = 16;
/** Hash shared by all numeric tokens. */
const NUMBER_HASH = 1;

const { space, upper, digit, unspaced, stop, comma, currency } = Char;

/** The text between two block boundaries (a paragraph, heading or cell) and its statistics. */
export class Block {
  /** Lowest common ancestor of its text nodes. */
  box: Box;
  /** Half-open range in `layout.texts`. */
  firstText = 0;
  endText = 0;
  /** Half-open range of its leading word hashes in `layout.words`. */
  firstWord = 0;
  endWord = 0;
  words = 0;
  linkWords = 0;
  unspacedChars = 0;
  lineBreaks = 0;
  endsSentence = false;
  /** Sentence terminators and commas, which mark prose in any language. */
  punctuation = 0;
  /** Counted over the hashed words only. */
  capitalised = 0;
  numbers = 0;
  prices = 0;

  constructor(box: Box, firstText: number, firstWord: number) {
    this.box = box;
    this.firstText = firstText;
    this.firstWord = firstWord;
  }
}

/** Groups text nodes into blocks and tokenizes them at whitespace. A word can span text nodes. */
export class BlockTokenizer {
  readonly blocks: Block[] = [];
  readonly hashes: number[] = [];
  #block: Block | undefined;
  /** Hash of the current word; 0 between words. */
  #currentHash = 0;

  /**
   * Appends text node `index` to the open block and adds its word count to `box`. Returns false for whitespace-only
   * text.
   */
  appendText(text: string, box: Box, isLink: boolean, index: number): boolean {
    let end = text.length;
    let start = 0;
    while (start < end && getCharKind(text.charCodeAt(start)) === space) start++;
    if (start > 0) this.endWord();
    if (start === end) return false;
    while (getCharKind(text.charCodeAt(end - 1)) === space) end--;

    if (!this.#block) this.blocks.push((this.#block = new Block(box, index, this.hashes.length)));
    const block = this.#block;
    const previousWordCount = block.words;
    this.#countWords(text, this.#hashLeadingWords(text, start, end, block), end, block);
    if (end < text.length) this.endWord();
    block.box = findCommonAncestor(block.box, box);
    block.endText = index + 1;
    block.endsSentence = getCharKind(text.charCodeAt(end - 1)) === stop;
    box.words += block.words - previousWordCount;
    if (isLink) {
      block.linkWords += block.words - previousWordCount;
      box.linkWords += block.words - previousWordCount;
    }
    return true;
  }

  endLine(): void {
    if (!this.#block) return;
    this.endWord();
    this.#block.lineBreaks++;
  }

  endBlock(): void {
    if (!this.#block) return;
    this.endWord();
    this.#block.endWord = this.hashes.length;
    this.#block = undefined;
  }

  /** Returns the offset of the first unprocessed character. */
  #hashLeadingWords(text: string, offset: number, end: number, block: Block): number {
    const { hashes } = this;
    const hashLimit = block.firstWord + MAX_HASHED_WORDS;
    let hash = this.#currentHash;
    for (; offset < end && hashes.length < hashLimit; offset++) {
      const code = text.charCodeAt(offset);
      const kind = getCharKind(code);
      if (kind <= upper) {
        if (hash === 0) block.words++;
        if (hash === 0 && kind === upper) block.capitalised++;
        hash = extendHash(hash, kind === upper && code > 127 ? toLowerCase(code) : code | (code < 128 ? 32 : 0));
      } else if (kind === space) {
        if (hash !== 0) hashes.push(hash);
        hash = 0;
      } else if (kind === digit && hash === 0) {
        block.words++;
        block.numbers++;
        hash = NUMBER_HASH;
      } else if (kind === unspaced) {
        if (hash !== 0) hashes.push(hash);
        hash = 0;
        if (countUnspacedChar(block)) hashes.push(code);
      } else if (kind === currency) block.prices++;
      else if (kind === stop || kind === comma) block.punctuation++;
    }
    this.#currentHash = hash;
    return offset;
  }

  #countWords(text: string, offset: number, end: number, block: Block): void {
    let inWord = this.#currentHash;
    let words = 0;
    for (; offset < end; offset++) {
      const kind = getCharKind(text.charCodeAt(offset));
      if (kind <= digit) {
        if (inWord === 0) words++;
        inWord = 1;
      } else if (kind <= unspaced) {
        inWord = 0;
        if (kind === unspaced) countUnspacedChar(block);
      } else if (kind <= comma) block.punctuation++;
    }
    this.#currentHash = inWord;
    block.words += words;
  }

  endWord(): void {
    if (this.#currentHash === 0) return;
    if (this.hashes.length < this.#block!.firstWord + MAX_HASHED_WORDS) this.hashes.push(this.#currentHash);
    this.#currentHash = 0;
  }
}

/** Counts two characters of an unspaced script as one word. Returns true if this character starts a word. */
function countUnspacedChar(block: Block): boolean {
  if (block.unspacedChars++ % 2 === 1) return false;
  block.words++;
  return true;
}

function toLowerCase(code: number): number {
  return String.fromCharCode(code).toLowerCase().charCodeAt(0);
}

export function hashLeadingWords(text: string): number[] {
  const tokenizer = new BlockTokenizer();
  tokenizer.appendText(text, new Box(0, undefined, getTagInfo('p')), false, 0);
  tokenizer.endBlock();
  return tokenizer.hashes;
}
