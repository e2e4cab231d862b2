import { type Element, isTag } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { getAllElements, getElementById } from '../../page/elements.ts';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { stripSchemaPrefix } from './json-ld.ts';

/** An item in the shape of a JSON-LD node: `@type`, `@id` and its properties. A repeated property is a list. */
export interface MicrodataItem {
  [property: string]: string | MicrodataItem | (string | MicrodataItem)[];
}

const URL_ATTRIBUTES = new Map([
  ...['a', 'area', 'link'].map((tag) => [tag, 'href'] as const),
  ...['audio', 'embed', 'iframe', 'img', 'source', 'track', 'video'].map((tag) => [tag, 'src'] as const),
  ['object', 'data'],
]);

/** The page's outermost microdata items, in document order. */
export function getMicrodata(page: Page): MicrodataItem[] {
  return page.memoize(readItems);
}

/** State of one traversal. */
interface MicrodataContext {
  page: Page;
  /** Each item is read once, which breaks `itemref` cycles. */
  visited: Set<Element>;
  remainingVisits: number;
}

function readItems(page: Page): MicrodataItem[] {
  const context = { page, visited: new Set<Element>(), remainingVisits: 2 * LIMITS.elements };
  const scopes = getAllElements(page).filter((element) => hasAttribute(element, 'itemscope'));
  const items: MicrodataItem[] = [];
  // Items with `itemprop` come last, because most of them belong to another item.
  for (const scope of scopes.toSorted((a, b) => Number('itemprop' in a.attribs) - Number('itemprop' in b.attribs))) {
    if (!context.visited.has(scope)) items.push(readItem(context, scope, 0));
  }
  return items;
}

function readItem(context: MicrodataContext, scope: Element, scopeDepth: number): MicrodataItem {
  const { page, visited } = context;
  visited.add(scope);
  const { itemtype, itemid, itemref } = scope.attribs;
  const properties = new Map<string, (string | MicrodataItem)[]>();
  if (itemtype?.trim()) properties.set('@type', splitTokens(itemtype).map(stripSchemaPrefix));
  if (itemid) properties.set('@id', [page.resolveUrl(itemid) ?? itemid]);

  const visit = (element: Element, depth: number): void => {
    if (--context.remainingVisits < 0 || depth > 2 * LIMITS.nestingDepth) {
      throw new GleanerError(
        'LIMIT_EXCEEDED',
        "The page's microdata repeats itself too often to be read. Use selectors for its values.",
      );
    }
    const names = splitTokens(getAttribute(element, 'itemprop'));
    const isItem = hasAttribute(element, 'itemscope');
    if (names.length > 0 && !visited.has(element)) {
      const value = isItem ? readItem(context, element, depth) : getPropertyValue(page, element);
      // Nested properties duplicate their text, so text length counts against the budget.
      if (typeof value === 'string') context.remainingVisits -= (names.length * value.length) / 100;
      // A nested item with two names at each level would grow the output exponentially.
      const isRepeatable = !isItem || scopeDepth === 0;
      for (const name of isRepeatable ? names : names.slice(0, 1))
        properties.getOrInsert(stripSchemaPrefix(name), []).push(value);
    }
    if (!isItem) for (const child of element.children.filter(isTag)) visit(child, depth + 1);
  };
  const referenced = [...new Set(splitTokens(itemref))].flatMap((id) => getElementById(page.document, id) ?? []);
  for (const element of [...scope.children.filter(isTag), ...referenced]) visit(element, scopeDepth + 1);
  return Object.fromEntries([...properties].map(([name, values]) => [name, values.length > 1 ? values : values[0]!]));
}

function getPropertyValue(page: Page, element: Element): string {
  const { name, attribs } = element;
  if (attribs.content !== undefined) return attribs.content.trim();
  const url = attribs[URL_ATTRIBUTES.get(name) ?? ''];
  if (url !== undefined) return page.resolveUrl(url) ?? url;
  return (name === 'data' || name === 'meter' ? attribs.value : attribs.datetime) ?? getText(element);
}

function splitTokens(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}
