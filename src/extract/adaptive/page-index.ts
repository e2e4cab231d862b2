import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, NON_RENDERED_TAGS } from '../../page/text.ts';
import { combineHashes, hashText, type ValueKind, classifyValue } from './lexicon.ts';

/** One visible text node. */
export interface TextRun {
  /** Lower-cased and truncated. */
  text: string;
  key: number;
  element: Element;
  /** The last heading before this run. */
  heading: TextRun | undefined;
}

/**
 * A range of the page's text, with the nested elements that contain exactly that range. Adding or removing a wrapper
 * therefore leaves the tree of nodes unchanged. An element without text, such as an image, is a blank node.
 */
export interface IndexedNode {
  /** Outermost first. */
  elements: Element[];
  parent: IndexedNode | undefined;
  /** Without the blank ones. */
  children: IndexedNode[];
  /** Its index among its parent's children. */
  index: number;
  level: number;
  /** A hash of the tags from the root down. */
  path: number;
  /** Its runs are those from `first` up to `end`. */
  first: number;
  end: number;
  /** The start of its text, in lower case. */
  text: string;
  /** Without spaces. */
  length: number;
  key: number;
  kind: ValueKind;
}

export interface PageIndex {
  runs: TextRun[];
  /** In document order. */
  nodes: IndexedNode[];
  /** The frequency of the key of each run and each blank node. */
  counts: Map<number, number>;
  nodeByElement: Map<Element, IndexedNode>;
}

export const NO_KEY = 0;
const MAX_TEXT_LENGTH = 120;

/** User input is excluded from the index, and therefore from fingerprints. */
const FORM_CONTENT = new Set(['textarea', 'select']);

export function getPageIndex(page: Page): PageIndex {
  return page.memoize(buildPageIndex);
}

export function containsNode(outer: IndexedNode, inner: IndexedNode): boolean {
  let node: IndexedNode | undefined = inner;
  while (node && node.level > outer.level) node = node.parent;
  return node === outer;
}

/** Ignores spaces and final punctuation, so "Price:" equals "Price" and markup may split a text anywhere. */
function computeTextKey(start: string, length: number): number {
  const text = start.replaceAll(' ', '');
  return length > 50 ? combineHashes(hashText(text.slice(0, 50)), length) : hashText(text.replace(/[:.：]$/, ''));
}

/** The key of a textless element is the hash of its URL. */
function computeBlankKey({ attribs }: Element): number {
  const url = attribs['data-src'] ?? attribs.src ?? attribs.href;
  return url ? hashText(url.slice(-200)) : NO_KEY;
}

function buildPageIndex(page: Page): PageIndex {
  const pageIndex: PageIndex = { runs: [], nodes: [], counts: new Map(), nodeByElement: new Map() };
  const { runs, counts, nodeByElement } = pageIndex;
  let characters = 0;
  let heading: TextRun | undefined;

  const addRun = (data: string, element: Element): void => {
    const whole = collapseWhitespace(data);
    if (whole === '') return;
    const text = whole.slice(0, MAX_TEXT_LENGTH).toLowerCase();
    const { length } = whole.replaceAll(' ', '');
    const key = computeTextKey(text, length);
    characters += length;
    runs.push({ text, key, element, heading });
    counts.set(key, (counts.get(key) ?? 0) + 1);
  };

  const visitElement = (element: Element, path: number, isRead: boolean): void => {
    const [first, start] = [runs.length, characters];
    const readsText = isRead && !NON_RENDERED_TAGS.has(element.name) && !FORM_CONTENT.has(element.name);
    for (const child of element.children) {
      if (isTag(child)) visitElement(child, combineHashes(path, hashText(child.name)), readsText);
      else if (readsText && isText(child)) addRun(child.data, element);
    }
    const end = runs.length;
    if (end > first && /^h[1-6]$/.test(element.name)) heading = runs[first];
    const wrapped = element.children.find((child) => {
      const node = isTag(child) && nodeByElement.get(child);
      return node && end > first && node.end - node.first === end - first;
    });
    const node = wrapped ? nodeByElement.get(wrapped as Element)! : createNode(runs, first, path, characters - start);
    node.elements.unshift(element);
    if (node.kind === 'blank') {
      node.key = computeBlankKey(element);
      if (node.key !== NO_KEY) counts.set(node.key, (counts.get(node.key) ?? 0) + 1);
    }
    nodeByElement.set(element, node);
  };

  for (const root of page.document.children.filter(isTag)) visitElement(root, 0, true);
  linkNodes(pageIndex, page.document, undefined);
  return pageIndex;
}

function createNode(runs: readonly TextRun[], first: number, path: number, length: number): IndexedNode {
  const end = runs.length;
  let text = '';
  for (let runIndex = first; runIndex < end && text.length < MAX_TEXT_LENGTH; runIndex++)
    text += (runIndex > first ? ' ' : '') + runs[runIndex]!.text;
  const key = end - first === 1 ? runs[first]!.key : computeTextKey(text, length);
  const kind = classifyValue(text);
  return {
    elements: [],
    parent: undefined,
    children: [],
    index: 0,
    level: 0,
    path,
    first,
    end,
    text,
    length,
    key,
    kind,
  };
}

function linkNodes(pageIndex: PageIndex, container: ParentNode, parent: IndexedNode | undefined): void {
  for (const child of container.children) {
    if (!isTag(child)) continue;
    const node = pageIndex.nodeByElement.get(child)!;
    if (node !== parent) {
      node.parent = parent;
      node.level = parent ? parent.level + 1 : 0;
      node.index = parent?.children.length ?? 0;
      if (node.kind !== 'blank') parent?.children.push(node);
      pageIndex.nodes.push(node);
    }
    linkNodes(pageIndex, child, node.kind === 'blank' ? parent : node);
  }
}
