import { type AnyNode, type Element, isTag, isText } from 'domhandler';
import { collapseWhitespace, NON_RENDERED_TAGS } from '../../page/text.ts';
import { createVisibilityTest } from '../../page/visibility.ts';
import { isUnfilled } from '../classification/placeholder.ts';

/** What this many visible items have in common is taken to be the labels of their template. */
const COMPARED_ITEM_COUNT = 5;
const VALUE_ATTRIBUTE = /^(?:href|src|alt|title|content|value|datetime|data-(?!gleaner-).*)$/;

/**
 * Removes the hidden elements that a script clones to make the items of a list. Such an element has only what all the
 * visible items share, blanks and bindings. Hidden items with values of their own, as in a closed tab, are kept.
 */
export function removeItemTemplates(items: Element[]): Element[] {
  if (items.length < 2) return items;
  const isVisible = createVisibilityTest(items[0]!);
  const visibleItems = items.filter(isVisible);
  if (visibleItems.length === 0 || visibleItems.length === items.length) return items;
  const labels = visibleItems
    .slice(0, COMPARED_ITEM_COUNT)
    .map((item) => collectValues(item))
    .reduce((shared, values) => shared.intersection(values));
  const isTemplate = (item: Element): boolean => collectValues(item).difference(labels).values().every(isUnfilled);
  return items.filter((item) => isVisible(item) || !isTemplate(item));
}

function collectValues(node: AnyNode, values = new Set<string>()): Set<string> {
  if (isText(node)) return values.add(collapseWhitespace(node.data));
  if (!isTag(node) || NON_RENDERED_TAGS.has(node.name)) return values;
  for (const [name, value] of Object.entries(node.attribs))
    if (VALUE_ATTRIBUTE.test(name) && !/^(?:#|true)$/.test(value)) values.add(value);
  for (const child of node.children) collectValues(child, values);
  return values;
}
