import { type Element, type ParentNode } from 'domhandler';
import { createArray, getAttribute, isElementNode, memoizeOnTree } from './nodes.ts';

/** A `Page`. Structural, because page.ts imports this module. */
interface ParsedPage {
  readonly document: ParentNode;
}

interface ElementIndex {
  all: Element[];
  byName: Map<string, Element[]>;
}

/** Has the same V8 elements kind as the other lists, unlike `[]`, which would deoptimize their readers. */
const NO_ELEMENTS: readonly Element[] = createArray();

/** Every element of the page, in document order. */
export function getAllElements(page: ParsedPage): readonly Element[] {
  return getElementIndex(page.document).all;
}

/** The elements with this lower-case tag name, in document order. */
export function getElementsByTagName(page: ParsedPage, tag: string): readonly Element[] {
  return getElementIndex(page.document).byName.get(tag) ?? NO_ELEMENTS;
}

export function getElementIndex(document: ParentNode): ElementIndex {
  return memoizeOnTree(document, buildIndex);
}

/** The first element with this id. */
export function getElementById(document: ParentNode, id: string): Element | undefined {
  return memoizeOnTree(document, groupById).get(id)?.[0];
}

function buildIndex(document: ParentNode): ElementIndex {
  const index: ElementIndex = { all: createArray(), byName: new Map() };
  indexChildren(index, document);
  return index;
}

function indexChildren(index: ElementIndex, { children }: ParentNode): void {
  for (let position = 0; position < children.length; position++) {
    const child = children[position]!;
    if (!isElementNode(child)) continue;
    index.all.push(child);
    const sameNameElements = index.byName.get(child.name);
    if (sameNameElements) sameNameElements.push(child);
    else index.byName.set(child.name, createArray(child));
    indexChildren(index, child);
  }
}

function groupById(document: ParentNode): Map<string | undefined, Element[]> {
  return Map.groupBy(getElementIndex(document).all, (element) => getAttribute(element, 'id'));
}
