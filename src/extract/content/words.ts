/** Words are represented by a hash of their lower-case letters, so that tokenizing allocates no strings. */
export function extendHash(hash: number, code: number): number {
  // 31 bits, so that V8 stores it as a Smi.
  return ((Math.imul(hash ^ code, 0x01000193) + 0x3c6ef372) << 1) >> 1;
}

export function hashWord(word: string): number {
  let hash = 0;
  for (let i = 0; i < word.length; i++) hash = extendHash(hash, word.charCodeAt(i));
  return hash;
}

/** Open-addressing map from word hash to number, several times faster than Map. A missing key gives 0. */
export class WordTable {
  readonly #keys: Int32Array;
  readonly #values: Float32Array;
  readonly #shift: number;

  /** The default value is 1. */
  constructor(hashes: readonly number[], values: readonly number[] = []) {
    this.#shift = Math.clz32(hashes.length + 1) - 2;
    this.#keys = new Int32Array(2 ** (32 - this.#shift));
    this.#values = new Float32Array(this.#keys.length);
    for (let i = 0; i < hashes.length; i++) this.set(hashes[i]!, values[i] ?? 1);
  }

  /** The table does not grow: `hash` must be one of the constructor's `hashes`. */
  set(hash: number, value: number): void {
    const slot = this.#findSlot(hash);
    this.#keys[slot] = hash;
    this.#values[slot] = value;
  }

  get(hash: number): number {
    return this.#values[this.#findSlot(hash)]!;
  }

  #findSlot(hash: number): number {
    const keys = this.#keys;
    let slot = Math.imul(hash, 0x9e3779b1) >>> this.#shift;
    // One well-predicted branch is faster than separate branches for a match and an empty slot.
    while (Number(keys[slot] !== hash) & Number(keys[slot] !== 0)) slot = (slot + 1) & (keys.length - 1);
    return slot;
  }
}

export const Char = {
  lower: 1,
  upper: 2,
  digit: 3,
  space: 4,
  unspaced: 5,
  stop: 6,
  comma: 7,
  currency: 8,
  other: 9,
} as const;

/** Scripts without spaces between words. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const CHAR_PATTERNS: [RegExp, number][] = [
  [/[\s\u200b]/, Char.space],
  [UNSPACED, Char.unspaced],
  [/\p{Lu}/u, Char.upper],
  [/[\p{L}©]/u, Char.lower],
  [/\p{Nd}/u, Char.digit],
  [/\p{Sentence_Terminal}/u, Char.stop],
  [/[,，、،]/, Char.comma],
  [/\p{Sc}/u, Char.currency],
];

const charKinds = new Uint8Array(0x10000);

/** Returns the `Char` category of a UTF-16 code unit. */
export function getCharKind(code: number): number {
  return charKinds[code]! || classifyChar(code);
}

function classifyChar(code: number): number {
  const char = String.fromCharCode(code);
  return (charKinds[code] = CHAR_PATTERNS.find(([pattern]) => pattern.test(char))?.[1] ?? Char.other);
}
