import { type AnyNode, type Element, type ParentNode, isTag, isText } from 'domhandler';
import { BLOCK_TAGS, collapseWhitespace, getText } from '../../page/text.ts';
import { getElementNames, getRolesFromTag, getRolesFromWords, ROLES, splitName } from '../adaptive/lexicon.ts';

/** A container with more child nodes than this is a list, not a card or a price container. */
export const MAX_CARD_CHILDREN = 30;

/** An element's text without its former prices, and with a decimal mark before raised cents. */
export function getCurrentText(element: Element, isExcluded: (element: Element) => boolean = isFormerPrice): string {
  const containsExcluded = (node: AnyNode): boolean =>
    isTag(node) && (isExcluded(node) || isCents(node) || node.children.some(containsExcluded));
  if (!element.children.some(containsExcluded)) return getText(element);
  const text = element.children.reduce((before, child) => {
    if (!isTag(child)) return isText(child) ? before + child.data : before;
    const own = isExcluded(child) ? '' : getCurrentText(child, isExcluded);
    if (isCents(child) && /\d\s*$/.test(before))
      return before.trimEnd() + (/\.\d{3}\s*$/.test(before) ? ',' : '.') + own;
    return before + (BLOCK_TAGS.has(child.name) ? ` ${own} ` : own);
  }, '');
  return collapseWhitespace(text);
}

const names = new WeakMap<Element, { words: string; roles: number }>();

/**
 * The words and roles of an element's class, id and similar names. Cached, because every match reads all its ancestors.
 */
export function getElementName(element: Element): { words: string; roles: number } {
  return names.getOrInsertComputed(element, () => {
    const words = getElementNames(element).flatMap(splitName).join(' ');
    return { words, roles: getRolesFromWords(words) };
  });
}

export function isFormerPrice(
  element: Element,
  roles = getRolesFromTag(element) | getElementName(element).roles,
): boolean {
  if ((roles & ROLES.former) === 0 || !/\d/.test(getText(element))) return false;
  // A "regular price" that stands alone is the price.
  const isRegular =
    getRolesFromTag(element) === 0 && getRolesFromWords(getElementName(element).words.replaceAll('regular', '')) === 0;
  return !isRegular || findSiblingPrices(element).length > 0;
}

export function findSiblingPrices(element: Element): Element[] {
  if (element.parent!.children.length > MAX_CARD_CHILDREN) return [];
  return element
    .parent!.children.filter(isTag)
    .filter((other) => other !== element && /price/.test(getElementName(other).words) && /\d/.test(getText(other)));
}

/** Whether `root` has more than `limit` descendant nodes. It visits at most that many. */
export function hasMoreDescendants(root: ParentNode, limit: number): boolean {
  const parents = [root];
  for (const { children } of parents) {
    if ((limit -= children.length) < 0) return true;
    parents.push(...children.filter(isTag));
  }
  return false;
}

/** Whether `element` holds the two decimals of a price: by its markup, or because it splits the digits of one. */
function isCents(element: Element): boolean {
  const { name, attribs, children, prev, parent } = element;
  if (children.length > 2 || hasMoreDescendants(element, 3) || !/^\d\d$/.test(getText(element))) return false;
  if (name === 'sup' || /cents|fraction|decimal/i.test(attribs.class ?? '')) return true;
  if (!prev || BLOCK_TAGS.has(name) || hasMoreDescendants(parent!, 20)) return false;
  const text = getText(parent!);
  return /\d$/.test(getText(prev)) && text.length < 20 && /\p{Sc}/u.test(text) && !/[.,]\d\d?(?!\d)/.test(text);
}
