// Extracts from selectors and elements the keys by which rules are indexed, so that most rules are never parsed.

import type { Element } from 'domhandler';
import { getAttribute } from '../nodes.ts';

const [HASH, DOT, BACKSLASH] = [0x23, 0x2e, 0x5c];

export interface KeyedSelector {
  text: string;
  /** The hash of an id or class in the last compound, else its tag name, else `[` and an attribute name, else `*`. */
  key: number | string;
  /** The hash of the first id or class, which some element of the document must have. */
  requiredKey: number | undefined;
}

/** The hash ignores ASCII case. A collision only costs a selector test. */
function addToHash(hash: number, code: number): number {
  return (Math.imul(hash, 31) + (code | 0x20)) & 0x3fffffff;
}

function isNameCharacter(code: number): boolean {
  const isLetter = (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
  return isLetter || code === 0x2d || code === 0x5f || (code >= 0x30 && code <= 0x39) || code > 0x7f;
}

/** Splits a selector list at its top-level commas. */
export function splitSelectorList(list: string): KeyedSelector[] {
  const selectors: KeyedSelector[] = [];
  let start = 0;
  let depth = 0;
  let key: KeyedSelector['key'] = '*';
  let requiredKey: number | undefined;
  let isCompoundStart = true;
  for (let index = 0; index <= list.length; index++) {
    const character = index < list.length ? list[index]! : ',';
    const code = character.charCodeAt(0);
    if (character === '"' || character === "'") index = Math.max(index, list.indexOf(character, index + 1));
    else if (character === ']' || character === ')') depth--;
    else if (depth > 0) depth += character === '(' || character === '[' ? 1 : 0;
    else if (character === ',') {
      selectors.push({ text: list.slice(start, index), key, requiredKey });
      start = index + 1;
      requiredKey = undefined;
      isCompoundStart = true;
    } else if (code <= 0x20 || character === '>' || character === '+' || character === '~') isCompoundStart = true;
    else {
      const isTagName = isCompoundStart && isNameCharacter(code);
      if (isCompoundStart) key = '*';
      isCompoundStart = false;
      if (character === '(' || character === '[') depth++;
      const nameStart = index;
      let hash = code;
      for (; index + 1 < list.length; index++) {
        if (list.charCodeAt(index + 1) === BACKSLASH) index++;
        else if (!isNameCharacter(list.charCodeAt(index + 1))) break;
        hash = addToHash(hash, list.charCodeAt(index + 1));
      }
      if (code === DOT || code === HASH) {
        requiredKey ??= hash;
        key = hash;
      } else if (isTagName || (character === '[' && key === '*')) key = list.slice(nameStart, index + 1).toLowerCase();
    }
  }
  return selectors;
}

/** Writes to `keys` the hash of the element's id and of each of its classes, and returns their count. */
export function hashIdAndClasses(element: Element, keys: number[]): number {
  const id = getAttribute(element, 'id');
  const classes = getAttribute(element, 'class');
  let count = 0;
  if (id !== undefined) {
    let hash = HASH;
    for (let index = 0; index < id.length; index++) hash = addToHash(hash, id.charCodeAt(index));
    keys[count++] = hash;
  }
  if (classes === undefined) return count;
  let hash = DOT;
  for (let index = 0; index < classes.length; index++) {
    const code = classes.charCodeAt(index);
    if (code <= 0x20 && hash !== DOT) keys[count++] = hash;
    hash = code <= 0x20 ? DOT : addToHash(hash, code);
  }
  if (hash !== DOT) keys[count++] = hash;
  return count;
}
