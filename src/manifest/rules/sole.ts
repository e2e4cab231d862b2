import { type AnyNode, type ChildNode, type Element, isTag, isText, type ParentNode, type Text } from 'domhandler';
import { ROLES, getRolesFromWords, getRolesFromTag, splitName } from '../../extract/adaptive/lexicon.ts';
import {
  getSelectorExpression,
  type FieldSelector,
  type FieldMatch,
  matchField,
  getMatchValue,
} from '../../extract/fields/selector.ts';
import { getJsonLd, unwrapValue, getTypes, resolvePath } from '../../extract/metadata/json-ld.ts';
import { listContainers } from '../../extract/json-path.ts';
import { getElementsByTagName } from '../../page/elements.ts';
import {
  findSiblingPrices,
  getCurrentText,
  getElementName,
  hasMoreDescendants,
  isFormerPrice,
  MAX_CARD_CHILDREN,
} from '../../extract/fields/price-text.ts';
import { runWithRegexTimeout } from '../../extract/regex.ts';
import { ElementNode } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { matchesSelector, selectFirst } from '../../page/select.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { isRecord } from '../../core/record.ts';
import { stringifyValue } from '../evaluation-context.ts';

const MAX_FILTERED_NODES = 60;
const STRIKETHROUGH_SELECTOR = /(?:^|[\s>/])(?:del|s|strike)(?![\w-])|line-through/;
const BOILERPLATE_SELECTOR = /(?:^|[\s>/])(?:aside|footer|nav)(?![\w-])/;
const RELATED_ITEMS_HEADING =
  /\b(?:compare with|more (?:from|like|by)|other (?:items|products)|you m(?:ay|ight)|bought|best ?sellers|trending|goes (?:well )?with)\b/;
/** The names of a price that replaces the one beside it. */
export const SALE_PRICE_NAME =
  /\b(?:sale|special|discounted|promo|final|now|current|offer) price\b|\bprice (?:sale|special|now|new)\b/;

export interface SoleOptions {
  /** The list item to search in. */
  scope?: Element | undefined;
  /** A CSS selector for the parts of the text to omit. */
  without?: string | undefined;
  /** Only values that match count. */
  matching?: RegExp | undefined;
  /** Reads this non-blank direct text node of each match, counted from 1, or each of them. */
  textNode?: number | 'each' | undefined;
  /** Whether the first value is the result when the nearest values disagree. */
  first?: boolean | undefined;
}

/**
 * The one current value of a selector. Former prices and related-item containers are skipped, unless the selector names
 * them. Of the remaining matches, those nearest the page's heading must agree.
 */
export function readSoleValue(page: Page, selector: FieldSelector, options: SoleOptions = {}): string | undefined {
  const matches = matchField(page, selector, options.scope);
  // The first h1 is the title, however many follow.
  const isTitle = !options.matching && matches.every((match) => typeof match !== 'string' && match.name === 'h1');
  return selectSoleValue(page, isTitle ? matches.slice(0, 1) : matches, selector, options);
}

/** Applies the rules of `readSoleValue` to the given matches. `selector` determines which roles are accepted. */
export function selectSoleValue(
  page: Page,
  matches: readonly FieldMatch[],
  selector: FieldSelector,
  { scope, without, matching, textNode, first }: SoleOptions,
): string | undefined {
  const expression = getSelectorExpression(selector);
  const nameRoleMask = ~getRolesFromWords(splitName(expression).join(' '));
  const tagRoleMask = ~(
    (STRIKETHROUGH_SELECTOR.test(expression) ? ROLES.former : 0) |
    (BOILERPLATE_SELECTOR.test(expression) ? ROLES.aside : 0)
  );
  const getRoles = (element: Element): number =>
    (getRolesFromTag(element) & tagRoleMask) | (getElementName(element).roles & nameRoleMask);
  const isFormer = (element: Element): boolean => isFormerPrice(element, getRoles(element));
  const isExcluded = (element: Element): boolean =>
    isFormer(element) || isBadge(element) || (without !== undefined && matchesSelector(element, without));
  const isAside = (element: Element): boolean =>
    ((getRoles(element) | (scope ? 0 : getHeadingRoles(element, page) & nameRoleMask)) & ROLES.aside) !== 0;
  const readsText = selector.attribute === undefined;
  const prefersSalePrice = readsText && (nameRoleMask & tagRoleMask & ROLES.former) !== 0 && /price/i.test(expression);

  const titleAncestors = new Set(
    getAncestorsAndSelf(scope ?? findTitleHeading(page) ?? getElementsByTagName(page, 'body')[0]),
  );
  // A filter is for short values, and reading each container of a deep tree would take quadratic time.
  const isCandidate = (match: FieldMatch): boolean =>
    !matching || !readsText || typeof match === 'string' || !hasMoreDescendants(match, MAX_FILTERED_NODES);
  const all =
    textNode === undefined ? matches.filter(isCandidate) : matches.flatMap((match) => selectTextNodes(match, textNode));
  // A text node has the position of its parent element.
  const selectsTextNodes = typeof all[0] === 'string' && /^\.?\/.*(?:\/|::)text\(\)/.test(expression);
  const owners = selectsTextNodes ? matchField(page, { xpath: `(${expression})/..` }, scope) : [];
  const read = all.map((match, index) => ({
    match: owners.length === all.length ? owners[index] : match,
    value:
      readsText && typeof match !== 'string'
        ? getCurrentText((prefersSalePrice && findSiblingSalePrice(match)) || match, isExcluded)
        : getMatchValue(page, match, selector),
  }));
  const found = (matching ? filterInnermost(read, matching) : read).flatMap(({ match, value }) => {
    const ancestors = getAncestorsAndSelf(match);
    const branch = ancestors.filter((element) => !titleAncestors.has(element));
    if (value === '' || branch.some(isAside) || branch.slice(0, 2).some(isFormer)) return [];
    if (!scope && branch.slice(1, 5).some((container) => isTeaser(container, ancestors, page))) return [];
    return [{ value, branch, sharedDepth: ancestors.length - branch.length }];
  });
  const nearest = found.reduce((maximum, { sharedDepth }) => Math.max(maximum, sharedDepth), 0);
  const near = found.filter(({ sharedDepth }) => sharedDepth === nearest);
  // In a list item, the outermost match wins. On a page, the match outside any list of similar containers, such as
  // reviews.
  const depth = near.reduce((minimum, { branch }) => Math.min(minimum, branch.length), Infinity);
  const containers = new Set(near.flatMap(({ branch }) => branch.slice(1)));
  const rows = Map.groupBy(containers, ({ parent }) => parent);
  const isListed = (container: Element): boolean =>
    rows
      .get(container.parent)!
      .some(
        (other) =>
          other !== container && other.name === container.name && other.attribs.class === container.attribs.class,
      );
  const own = near.filter(({ branch }) => (scope ? branch.length === depth : !branch.slice(1).some(isListed)));
  const values = (own.length > 0 ? own : near).map(({ value }) => value);
  return first ? values[0] : getSoleValue(values);
}

function selectTextNodes(match: FieldMatch, position: number | 'each'): Element[] {
  if (typeof match === 'string') return [];
  const texts = getDirectTextNodes(match);
  return (position === 'each' ? texts : texts.slice(position - 1, position)).map((text) => wrapNodes([text], match));
}

export function getDirectTextNodes({ children }: Element): Text[] {
  return children.filter((child): child is Text => isText(child) && /\S/.test(child.data));
}

/** Keeps the matches whose value `pattern` accepts, without those that contain another. */
function filterInnermost<T extends { match: FieldMatch | undefined; value: string }>(items: T[], pattern: RegExp): T[] {
  const filterItems = (): T[] => items.filter(({ value }) => pattern.test(value));
  // The time limit costs more than the match. Without a repeated group, two quantifiers take at most cubic time.
  const isBounded = !/\)[*+?{]|\|/.test(pattern.source) && pattern.source.split(/[*+]|,\d*\}|(?<!\()\?/).length <= 3;
  const isCheap = isBounded && items.length <= 20 && items.every(({ value }) => value.length <= 200);
  const accepted = isCheap ? filterItems() : runWithRegexTimeout(pattern, filterItems);
  const containers = new Set<unknown>(accepted.flatMap(({ match }) => getAncestorsAndSelf(match).slice(1)));
  return accepted.filter(({ match }) => !containers.has(match));
}

/** Returns a detached element that reads as `nodes` and has the ancestors of `parent`. The tree is not changed. */
export function wrapNodes(nodes: ChildNode[], parent: ParentNode): Element {
  return Object.assign(new ElementNode('#value', {}, 0), { children: nodes, parent });
}

/** The value at `Type.path`. Of several nodes of that type, only the one that is named as the page's heading counts. */
export function readSoleJsonLdValue(page: Page, path: string): unknown {
  const [type, ...keys] = path.split('.');
  const inLists = new Set(listContainers(resolvePath(page, listContainers(getJsonLd(page)), ['itemListElement'])));
  const nodes = listContainers(getJsonLd(page))
    .filter(isRecord)
    .filter((node) => !inLists.has(node) && (type === '*' || getTypes(node).includes(type!)));
  const titles = getElementsByTagName(page, 'h1').map(getText);
  const titled = nodes.filter(({ name, headline }) =>
    titles.includes(collapseWhitespace(stringifyValue(headline ?? name))),
  );
  const values = resolvePath(page, titled.length > 0 ? titled : nodes, keys);
  return getSoleValue(values.flat().map((value) => unwrapValue(page, value)));
}

/** The one distinct value, if there is just one. */
export function getSoleValue<T>(values: readonly T[]): T | undefined {
  return values.length === 1 || new Set(values.map(stringifyValue)).size === 1 ? values[0] : undefined;
}

/** The page's h1, if it has exactly one. */
export function findTitleHeading(page: Page): Element | undefined {
  const headings = getElementsByTagName(page, 'h1');
  return headings.length === 1 ? headings[0] : undefined;
}

/** The element and its ancestors. */
export function getAncestorsAndSelf(start: FieldMatch | undefined): Element[] {
  const ancestors: Element[] = [];
  for (let node: AnyNode | null = typeof start === 'object' ? start : null; node && isTag(node); node = node.parent)
    ancestors.push(node);
  return ancestors;
}

function findSiblingSalePrice(element: Element): Element | undefined {
  return findSiblingPrices(element).find(
    (other) => other.name === element.name && SALE_PRICE_NAME.test(getElementName(other).words),
  );
}

function isBadge(element: Element): boolean {
  return /^h\d$/.test((element.parent as Element).name) && /\bbadge\b/.test(getElementName(element).words);
}

/** A card for another page: its heading is a link or is in one, or it holds a bare link to a page like this one. */
function isTeaser(container: Element, ancestors: Element[], page: Page): boolean {
  if (container.children.length > MAX_CARD_CHILDREN) return false;
  const linksToOtherPage = (link?: Element): boolean => /^[^#]+$/.test(link?.attribs.href ?? '');
  const parts = container.children.filter(isTag).filter((child) => !ancestors.includes(child));
  const heading = parts.find(({ name }) => /^h[2-6]$/.test(name));
  const link = heading && selectFirst(heading, 'a');
  if (heading && (linksToOtherPage(container) || (linksToOtherPage(link) && getText(link!) === getText(heading))))
    return true;
  const hasSameTemplate = ({ attribs }: Element): boolean => {
    const target = page.resolveUrl(attribs.href!);
    const getUrlTemplate = (url = ''): string => url.replace(/(?<!\/)\/[^/.]*\d[^/.]*$/, '/\0');
    return target !== page.url && getUrlTemplate(target) === getUrlTemplate(page.url);
  };
  return [container, ...parts].some((part) => linksToOtherPage(part) && hasSameTemplate(part));
}

/** The roles implied by a container's heading, such as "You may also like". */
function getHeadingRoles({ children }: Element, page: Page): number {
  const first = children.find(isTag);
  const text = first && /^h[2-6]$/.test(first.name) ? getText(first).toLowerCase() : '';
  const roles = RELATED_ITEMS_HEADING.test(text) ? ROLES.aside : getRolesFromWords(text);
  // The page itself may be about a "Banner stand".
  return roles && !getElementsByTagName(page, 'title').some((title) => getText(title).toLowerCase().includes(text))
    ? roles
    : 0;
}
