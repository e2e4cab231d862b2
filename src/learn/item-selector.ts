import { type Element, isTag } from 'domhandler';
import { getClasses } from '../extract/adaptive/lexicon.ts';
import { getColumnHeader } from '../manifest/rules/column.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { getParentElement } from '../page/matcher.ts';
import { selectAll, selectFirst } from '../page/select.ts';
import { type SelectorContext, generateSelectors, STATE_WORDS } from './selector-candidates.ts';
import { type RuleCandidate, sortByCost, type PageSource, WEAK_COST } from './candidate.ts';
import { createExample, normalizeName } from './example.ts';
import { computeAncestorCost } from './occurrences.ts';
import type { CandidatesByField } from './record.ts';

export const ITEMS = createExample('items', '');

/** Returns the selector that matches the most elements with the structural path of `item`, and no others. */
export function inferItemRule(
  source: PageSource,
  item: Element,
  selectorContext: SelectorContext,
  candidatesByField: CandidatesByField,
): RuleCandidate | undefined {
  const { page } = source;
  const fieldSelectors = candidatesByField
    .values()
    .map(([best]) => (best?.rule as { css?: string } | undefined)?.css?.replace(/@[\w-]+$|^:scope ?/g, ''));
  const isDataRow = item.name === 'tr' && item.children.some((cell) => isTag(cell) && getColumnHeader(cell));
  const requiredSelector = isDataRow ? 'td' : (fieldSelectors.find(Boolean) ?? (item.name === 'tr' ? 'td' : undefined));
  const ancestors = getAncestorsAndSelf(item);
  const byTags = [2, 3].map((depth) => ({
    css: ancestors
      .slice(0, depth)
      .map(({ name }) => name)
      .reverse()
      .join(' > '),
    cost: WEAK_COST + depth,
  }));
  const rules = [...generateSelectors(item, selectorContext), ...byTags].flatMap((selector) => {
    // A state class, such as `odd` or `in-stock`, would exclude the items in another state.
    if (STATE_WORDS.test(normalizeName(/\S*$/.exec(selector.css)![0]))) return [];
    const advert = selectAll(page.document, selector.css)
      .flatMap(getClasses)
      .find((name) => /^(?:ads?|sponsored|advert\w*)$/.test(name) && !getClasses(item).includes(name));
    const own = advert ? `${selector.css}:not(.${advert})` : selector.css;
    const all = selectAll(page.document, own);
    // Header rows and advertisements occur among the items.
    const items = requiredSelector ? all.filter((other) => selectFirst(other, requiredSelector)) : all;
    if (items.length < 2 || !items.includes(item) || !isOneList(items)) return [];
    // A tag alone also matches unrelated siblings.
    const kinds = new Set(items.map((other) => getClasses(other)[0]?.replace(/\d+/g, '')));
    if (
      /(?:^| )\w+$/.test(selector.css) &&
      kinds.size > 2 &&
      getClasses(item).some((name) => items.filter((other) => getClasses(other).includes(name)).length > 1)
    )
      return [];
    const css = items.length < all.length ? `${own}:has(${requiredSelector})` : own;
    const hasSiblingItem = items.some((other) => other !== item && other.parent === item.parent);
    return [{ css, count: items.length, cost: selector.cost / 4 + (hasSiblingItem ? 0 : 1) }];
  });
  const [best] = sortByCost(rules).sort((left, right) => right.count - left.count);
  return (
    best && {
      source,
      rule: { css: best.css },
      transforms: [],
      cost: best.cost + computeAncestorCost(page, item, ITEMS),
    }
  );
}

/** Whether the items have one structural path, apart from those nested in another's subtree, as replies are. */
function isOneList(items: readonly Element[]): boolean {
  const [first] = items;
  const path = getStructuralPath(first!);
  const containers = new Set(items.filter((item) => getStructuralPath(item) === path).map(({ parent }) => parent));
  const isReply = (item: Element): boolean =>
    item.name === first!.name &&
    getClasses(first!).some((name) => getClasses(item).includes(name)) &&
    getAncestorsAndSelf(item).some((ancestor) => containers.has(ancestor));
  return items.every((item) => getStructuralPath(item) === path || isReply(item));
}

const pathCache = new WeakMap<Element, string>();

/**
 * Returns the tags and first classes of an element's ancestors. The items of one list share them, even across grid
 * rows.
 */
export function getStructuralPath(element: Element): string {
  const parent = getParentElement(element);
  const above =
    parent &&
    pathCache.getOrInsertComputed(
      parent,
      () => `${getStructuralPath(parent)}.${getClasses(parent)[0]?.replace(/\d+|odd|even/g, '') ?? ''}`,
    );
  return `${above ?? ''}>${element.name}`;
}
