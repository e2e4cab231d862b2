import { type AnyNode, type Element, isTag } from 'domhandler';
import { getAllElements, getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { selectAll } from '../page/select.ts';
import { getRawText, getText } from '../page/text.ts';

/** A part of a page's tree, without copying or mutating it: the subtrees of `roots`, minus the subtrees of `omit`. */
export interface Region {
  /** In document order; none holds another. */
  roots: readonly AnyNode[];
  omit: ReadonlySet<AnyNode>;
  /** Elements to read even if the page hides them. */
  keep?: ReadonlySet<AnyNode>;
}

/** A `noscript` with up to this much text is a notice, not the page's content. */
const MAX_NOTICE_LENGTH = 500;
/** The maximum text length of an app shell. */
const MAX_SHELL_TEXT_LENGTH = 200;

export function getWholePageRegion(page: Page): Region {
  return { roots: findNoscriptContent(page) ?? [page.document], omit: new Set() };
}

/** Some forums serve an empty app shell, and the whole thread in a `noscript`. */
function findNoscriptContent(page: Page): Element[] | undefined {
  const fallbacks = getElementsByTagName(page, 'noscript').filter(isLong);
  if (fallbacks.length === 0 || getText(page.document).length > MAX_SHELL_TEXT_LENGTH) return undefined;
  const all = new Set(fallbacks);
  return fallbacks.filter((fallback) => !hasAncestorIn(fallback, all));
}

function isLong(element: Element): boolean {
  return getRawText(element).length > MAX_NOTICE_LENGTH && getText(element).length > MAX_NOTICE_LENGTH;
}

/** The elements that match any of the selectors. A match is kept even if the page hides it. */
export function getSelectedRegion(page: Page, selectors: readonly string[]): Region {
  const matched = new Set<AnyNode>(selectors.flatMap((selector) => selectAll(page.document, selector)));
  const omit = new Set<AnyNode>();
  keepRowsInTables(matched, omit);
  return {
    roots: getAllElements(page).filter((element) => matched.has(element) && !hasAncestorIn(element, matched)),
    omit,
    keep: matched,
  };
}

/** Replaces matched rows by their table, and omits the parts of that table that contain no match. */
function keepRowsInTables(matched: Set<AnyNode>, omit: Set<AnyNode>): void {
  const ancestorsOfMatches = new Set<AnyNode>();
  const tables = new Set<Element>();
  for (const node of matched) {
    for (let parent = node.parent; parent && !ancestorsOfMatches.has(parent); parent = parent.parent)
      ancestorsOfMatches.add(parent);
    const table = isRowOrGroup(node) ? findEnclosingTable(node) : undefined;
    if (table && !matched.has(table) && !hasAncestorIn(node, matched)) tables.add(table);
  }
  for (const table of tables) {
    const getUnmatchedChildren = (parent: Element): Element[] =>
      parent.children.filter(isTag).filter((part) => !matched.has(part));
    const others = getUnmatchedChildren(table).flatMap((part) =>
      isRowOrGroup(part) ? getUnmatchedChildren(part) : [part],
    );
    // A match inside another row is not a row, and would bring its neighbours with it.
    if (others.some((part) => ancestorsOfMatches.has(part))) continue;
    for (const part of others) omit.add(part);
    matched.add(table);
  }
}

function isRowOrGroup(node: AnyNode): boolean {
  return isTag(node) && /^(?:tr|thead|tbody|tfoot)$/.test(node.name);
}

function findEnclosingTable({ parent }: AnyNode): Element | undefined {
  if (!parent || !isTag(parent)) return undefined;
  return parent.name === 'table' ? parent : findEnclosingTable(parent);
}

/** The region less the elements that match any of the selectors. */
export function excludeFromRegion(page: Page, region: Region, selectors: readonly string[]): Region {
  const matched = new Set<AnyNode>(selectors.flatMap((selector) => selectAll(page.document, selector)));
  const roots = region.roots.filter((root) => !matched.has(root) && !hasAncestorIn(root, matched));
  return { ...region, roots, omit: matched.union(region.omit) };
}

function hasAncestorIn(node: AnyNode, ancestors: ReadonlySet<AnyNode>): boolean {
  for (let parent = node.parent; parent; parent = parent.parent) if (ancestors.has(parent)) return true;
  return false;
}
