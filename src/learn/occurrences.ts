import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { getElementNames, getRolesFromTag, ROLES } from '../extract/adaptive/lexicon.ts';
import { getCurrentText } from '../extract/fields/price-text.ts';
import { getMatchValue } from '../extract/fields/selector.ts';
import { findTitleHeading, getAncestorsAndSelf, getDirectTextNodes } from '../manifest/rules/sole.ts';
import { getAllElements, getElementsByTagName } from '../page/elements.ts';
import { getParentElement } from '../page/matcher.ts';
import type { Page } from '../page/page.ts';
import { selectFirst } from '../page/select.ts';
import { BLOCK_TAGS, getText } from '../page/text.ts';
import { sortByCost } from './candidate.ts';
import { computeNameSimilarity, computeRoleCost, type FieldExample, matchValue, type ValueMatch } from './example.ts';

/** An element's text, text node or attribute that contains an example. */
export interface Occurrence extends ValueMatch {
  element: Element;
  /** What a selector for it must yield, before the transforms. */
  value: string;
  /** The part of `cost` that comes from the transforms. */
  matchCost: number;
  attribute?: string;
  /** A child that is not part of the value, such as a badge or a permalink. */
  excludedChild?: Element;
  /** The position of the value among the element's non-blank text nodes, from 1. */
  textNode?: number;
}

const ATTRIBUTE_COSTS = new Map(
  Object.entries({ href: 0, src: 0, content: 0, datetime: 0, value: 1, title: 1.5, alt: 2, 'aria-label': 2, class: 3 }),
);
const MAX_OCCURRENCES = 500;

/** Returns the occurrences of `example` in the markup, cheapest first. */
export function findOccurrences(page: Page, example: FieldExample): Occurrence[] {
  const lang = getElementsByTagName(page, 'html')[0]?.attribs.lang ?? '';
  const lengths = page.memoize(measureTextLengths);
  const occurrences: Occurrence[] = [];
  const addOccurrence = (element: Element, value: string, cost: number, location: Partial<Occurrence> = {}): void => {
    const match = matchValue(example, value, page, location.attribute ? undefined : lang);
    if (match)
      occurrences.push({ ...match, ...location, element, value, matchCost: match.cost, cost: match.cost + cost });
  };
  const textElements = new Set<Element>();
  for (const element of getAllElements(page)) {
    if (/^(?:script|style|noscript)$/.test(element.name)) continue;
    for (const [attribute, value] of Object.entries(element.attribs)) {
      if (!ATTRIBUTE_COSTS.has(attribute) && !attribute.startsWith('data-')) continue;
      if (!example.probe.test(value) && !example.isUrl) continue;
      const cost = ATTRIBUTE_COSTS.get(attribute) ?? 1.5 - 1.5 * computeNameSimilarity(example, attribute.slice(5));
      addOccurrence(element, getMatchValue(page, element, { css: '', attribute }), cost, { attribute });
    }
    const texts = getDirectTextNodes(element);
    for (const [index, text] of texts.entries()) {
      if (!example.probe.test(text.data)) continue;
      // Words may have inline markup on another page, which would split the text node.
      const cost = /^h[12]$/.test(element.name) ? 1 : /\d/.test(example.text) || example.text.length < 30 ? 0.3 : 0.5;
      if (lengths.get(element)! > text.data.trim().length)
        addOccurrence(element, getText(text), cost, { textNode: index + 1 });
      let node: Element | undefined = element;
      for (; node && lengths.get(node)! <= example.text.length + 300; node = getParentElement(node))
        textElements.add(node);
    }
  }
  for (const element of textElements) {
    const children = element.children.filter(isTag).filter((child) => lengths.get(child)! > 0);
    const textCount = getDirectTextNodes(element).length;
    // A container of several values has the example only incidentally.
    const isContainer =
      children.filter(({ name }) => BLOCK_TAGS.has(name)).length > 1 ||
      (textCount > 1 && selectFirst(element, '> br') !== undefined) ||
      (textCount === 0 && children.length > 1 && children.some((child) => /\p{L}{3}/u.test(getText(child))));
    const [whole, current] = [getText(element), getCurrentText(element)];
    const [transform] = matchValue(example, whole, page, lang)?.transforms ?? [];
    const isQuantity = transform?.startsWith('soleNumber') && children.length === 2 && whole.length < 30;
    const isPartial = transform !== undefined && !isQuantity;
    // A wrapper may contain more values on another page, so the element with the text itself is preferred.
    const isWrapper = textCount === 0 && children.length === 1 && !/^h[12]$/.test(element.name);
    const wrapperCost = !isWrapper ? 0 : selectFirst(element, 'li, tr') ? 2.5 : selectFirst(element, 'a') ? 1.2 : 0.3;
    addOccurrence(element, whole, isContainer && isPartial ? 4 : Math.max(children.length - 1, 0) / 2 + wrapperCost);
    if (current !== whole) addOccurrence(element, current, isContainer ? 2 : 0);
    for (const excludedChild of textCount > 0 && children.length < 3 ? children : [])
      addOccurrence(
        element,
        getCurrentText(element, (child) => child === excludedChild),
        0.4,
        { excludedChild },
      );
  }
  const cheapest = sortByCost(occurrences).slice(0, MAX_OCCURRENCES);
  // An element that contains exactly the example delimits it better than a regex does.
  const exactAncestors = new Set(
    cheapest.flatMap(({ element, attribute, matchCost }) =>
      attribute || matchCost > 0 ? [] : getAncestorsAndSelf(element),
    ),
  );
  for (const occurrence of cheapest) {
    const hasExactRival =
      occurrence.element.name === 'h1' ? exactAncestors.has(occurrence.element) : exactAncestors.size > 0;
    if (occurrence.transforms[0]?.startsWith('match:') && hasExactRival && occurrence.matchCost > 1)
      occurrence.cost += 2.5;
    const { element, adjacentText } = occurrence;
    occurrence.cost += computeAncestorCost(page, element, example) + computeProseCost(occurrence, lengths);
    if (adjacentText?.endsWith(':')) occurrence.cost += computeRoleCost(example, adjacentText);
  }
  return sortByCost(cheapest);
}

/** Adds a cost to each occurrence that is further from the page's heading than another, since it may be a teaser's. */
export function addDistanceCosts(page: Page, occurrences: readonly Occurrence[]): Occurrence[] {
  const title = findTitleHeading(page);
  const titleAncestors = new Set(getAncestorsAndSelf(title));
  const getSharedDepth = ({ element }: Occurrence): number =>
    getAncestorsAndSelf(element).filter((ancestor) => titleAncestors.has(ancestor)).length;
  const maxDepth = Math.max(
    0,
    ...occurrences.filter(({ attribute, cost }) => !attribute && cost < 2).map(getSharedDepth),
  );
  return sortByCost(
    occurrences.map((occurrence) => {
      const { element, cost } = occurrence;
      if (!title || /^(?:meta|link)$/.test(element.name) || getSharedDepth(occurrence) >= maxDepth) return occurrence;
      const repeatsTitle = getAncestorsAndSelf(element)
        .slice(1, 3)
        .some((ancestor) => !titleAncestors.has(ancestor) && getText(ancestor).includes(getText(title)));
      return { ...occurrence, cost: cost + (repeatsTitle ? 4 : 1.5) };
    }),
  );
}

/** A sentence only mentions the value, and the sentence on another page is about something else. */
function computeProseCost({ element, textNode }: Occurrence, lengths: Map<ParentNode, number>): number {
  const ancestors = getAncestorsAndSelf(element);
  // Even a part of the title is more reliable than a whole text elsewhere.
  if (ancestors.some(({ name }) => name === 'h1')) return -0.8;
  const block = ancestors.find(({ name }) => BLOCK_TAGS.has(name));
  if (!block || !/^(?:p|pre|dd|li)$/.test(block.name) || 'rel' in element.attribs || 'itemprop' in element.attribs)
    return 0;
  const lineCount = block.children.filter((child) => isTag(child) && child.name === 'br').length + 1;
  return lengths.get(block)! / lineCount > (textNode ? 0 : lengths.get(element)!) + 60 ? 2.5 : 0;
}

/** The cost of ancestors that mark `element` as struck out, or as part of another item. Those of `scope` are ignored. */
export function computeAncestorCost(
  page: Page,
  element: Element,
  example: Pick<FieldExample, 'name'>,
  scope?: Element,
): number {
  const headingAncestors = getAncestorsAndSelf(
    scope ?? getElementsByTagName(page, 'h1').at(-1) ?? getElementsByTagName(page, 'body')[0],
  );
  const costs = getAncestorsAndSelf(element)
    .filter((ancestor) => !headingAncestors.includes(ancestor))
    .map((ancestor) => {
      const role = getRolesFromTag(ancestor);
      const tagCost = role === ROLES.aside ? 3 : role * computeRoleCost(example, 'old');
      return Math.max(tagCost, computeRoleCost(example, getElementNames(ancestor).join(' ')));
    });
  return Math.max(0, ...costs);
}

/** The text length of each element, so that the text of large ones is never built. */
function measureTextLengths({ document }: Page): Map<ParentNode, number> {
  const lengths = new Map<ParentNode, number>();
  const measureNode = (parent: ParentNode): number => {
    let length = 0;
    for (const child of parent.children)
      length += isText(child)
        ? child.data.trim().length
        : isTag(child) && !/^s(?:cript|tyle)$/.test(child.name)
          ? measureNode(child)
          : 0;
    lengths.set(parent, length);
    return length;
  };
  measureNode(document);
  return lengths;
}
