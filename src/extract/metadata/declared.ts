import { getAllElements } from '../../page/elements.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getCanonicalUrl, getHeadline, getTitle } from './identity.ts';
import { getJsonLd, type JsonLdNode, resolvePath, unwrapValue } from './json-ld.ts';
import { findMainEntities } from './main-entity.ts';
import { getMetaTags } from './meta-tags.ts';
import { getMicrodata } from './microdata.ts';

/** Yields the values of the schema.org `property` of each JSON-LD node that describes the page itself. */
export function readJsonLdProperty(page: Page, property: string): IteratorObject<unknown[]> {
  return readProperty(page, page.memoize(getJsonLdEntities), property);
}

export function readMicrodataProperty(page: Page, property: string): IteratorObject<unknown[]> {
  // Listing the property names is much cheaper than reading every item.
  const isPresent = page.memoize(listItemProperties).includes(property);
  return readProperty(page, isPresent ? page.memoize(getMicrodataEntities) : [], property);
}

/** Yields the contents of the meta tags with each of the lower-case `names`, in that order. */
export function readMetaTags(page: Page, names: readonly string[]): IteratorObject<readonly string[]> {
  const tags = getMetaTags(page);
  return names
    .filter((name) => tags.has(name))
    .map((name) => tags.get(name)!)
    .values();
}

function listItemProperties(page: Page): string {
  let properties = '';
  for (const element of getAllElements(page)) {
    const names = getAttribute(element, 'itemprop');
    if (names !== undefined) properties += ` ${names}`;
  }
  return properties;
}

function readProperty(page: Page, entities: JsonLdNode[], property: string): IteratorObject<unknown[]> {
  return entities
    .values()
    .map((entity) => [resolvePath(page, [entity], [property])[0]].flat().map((value) => unwrapValue(page, value)));
}

function getJsonLdEntities(page: Page): JsonLdNode[] {
  return selectMainEntities(page, getJsonLd(page));
}

function getMicrodataEntities(page: Page): JsonLdNode[] {
  return selectMainEntities(page, getMicrodata(page));
}

function selectMainEntities(page: Page, items: JsonLdNode[]): JsonLdNode[] {
  if (items.length === 0) return items;
  const urls = [page.url, getCanonicalUrl(page)].filter((url) => url !== undefined);
  // Limited to 10, because each lookup scans all nodes with the same `@id`.
  return findMainEntities(page, items, { title: `${getTitle(page)} ${getHeadline(page)}`, urls }).slice(0, 10);
}
