import type { Element } from 'domhandler';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import type { Box } from './box.ts';
import { Hint, HINTS } from './hints.ts';
import { Kind, type TagInfo } from './tags.ts';
import { extendHash } from './words.ts';

/** Semantic class names come first, and utility class lists can be hundreds of characters long. */
const MAX_NAME_LENGTH = 80;

/** Appends the token hashes of an element's tag name, class, id and role to `names`, and sets `box.hints`. */
export function tokenizeNames(element: Element, tag: TagInfo, box: Box, names: number[]): void {
  const { name } = element;
  box.firstName = names.length;
  box.signature = tag.hash;
  names.push(tag.hash);
  let hints = 0;
  const classes = getAttribute(element, 'class');
  const id = getAttribute(element, 'id');
  const role = getAttribute(element, 'role');
  const itemprop = getAttribute(element, 'itemprop');
  const testId = getAttribute(element, 'data-testid');
  // A shadow part's classes name the inside of a generic component, such as `card__footer`, and not its content.
  if (classes !== undefined && !hasAttribute(element, 'part')) {
    const first = names.length;
    splitName(classes, names);
    for (let i = first; i < names.length && i < first + 2; i++) box.signature = extendHash(box.signature, names[i]!);
  }
  if (role !== undefined) splitName(role, names);
  if (itemprop !== undefined) splitName(itemprop, names);
  if (testId !== undefined) splitName(testId, names);
  if (hasAttribute(element, 'style') || hasAttribute(element, 'hidden') || hasAttribute(element, 'aria-hidden'))
    hints |= Hint.mayHide;
  if (hasAttribute(element, 'aria-modal')) hints |= Hint.overlay;
  if (tag.kind === Kind.inline && name.length > 6) splitName(name, names);
  const endOfClass = names.length;
  // The id of a heading or section usually repeats its title (`cookies`, `dates`), so it is not a hint.
  if (id !== undefined && tag.rank === 0) splitName(id, names);
  box.endName = names.length;
  const isSection = id !== undefined && (name === 'section' || classes?.startsWith('sect'));
  for (let i = box.firstName; i < (isSection ? endOfClass : box.endName); i++) hints |= HINTS.get(names[i]!);
  box.hints = hints;
}

/** Splits at case changes and non-letters: `postBody main-2` gives post, body and main. */
function splitName(name: string, hashes: number[]): void {
  const end = Math.min(name.length, MAX_NAME_LENGTH);
  let hash = 0;
  let length = 0;
  let afterLower = false;
  for (let i = 0; i < end; i++) {
    const code = name.charCodeAt(i);
    const lower = code >= 97 && code <= 122;
    if (!lower) {
      const upper = code >= 65 && code <= 90;
      if (afterLower || !upper) {
        if (length > 1) hashes.push(hash);
        hash = length = 0;
      }
      afterLower = false;
      if (!upper) continue;
    } else afterLower = true;
    hash = extendHash(hash, code | 32);
    length++;
  }
  if (length > 1 && end === name.length) hashes.push(hash);
}
