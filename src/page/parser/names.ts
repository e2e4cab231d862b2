import type { MarkupSource } from './markup-source.ts';
import { getTagFlags, type Tag } from './tags.ts';

interface InternedName extends Tag {
  /** The bytes of the name as written in the markup. */
  readonly spelling: readonly number[];
}

const MAX_INTERNED_LENGTH = 64;

/** Interned names by a hash of their spelling. A hit allocates no string, and equal names compare by identity. */
const internTable = Array<InternedName>(8192).fill(createName('', Uint8Array.of(0)));

/** The tag or attribute name between two offsets. */
export function internName(source: MarkupSource, start: number, end: number): Tag {
  const { bytes } = source;
  let hash = 0;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ bytes[index]!, 0x9e3779b1);
  const known = internTable[hash >>> 19]!;
  const { spelling } = known;
  let index = spelling.length === end - start ? start : end + 1;
  while (index < end && bytes[index] === spelling[index - start]) index++;
  if (index === end) return known;
  const name = createName(source.decode(start, end, 'raw'), bytes.subarray(start, end));
  if (end - start <= MAX_INTERNED_LENGTH) internTable[hash >>> 19] = name;
  return name;
}

function createName(text: string, bytes: Uint8Array): InternedName {
  const name = copyString(text.toLowerCase());
  return { name, flags: getTagFlags(name), spelling: [...bytes] };
}

/** Returns a flat copy through a property key; a sliced string would retain the whole page. */
export function copyString(text: string): string {
  return Object.keys({ __proto__: null, [text]: true })[0]!;
}
