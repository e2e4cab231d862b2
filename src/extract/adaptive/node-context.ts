import { type Element, isTag, type ParentNode } from 'domhandler';
import { getParentElement } from '../../page/matcher.ts';
import type { PageIndex, TextRun, IndexedNode } from './page-index.ts';
import {
  getClasses,
  hashText,
  classifyValue,
  getElementNames,
  NOTICE,
  NOTICE_NAME,
  ROLES,
  getRolesFromWords,
  getRolesFromTag,
  splitName,
} from './lexicon.ts';

const isCell = ({ name }: Element): boolean => name === 'td';
const LABEL_TAGS = new Set(['dt', 'th', 'label']);

/** Cached for each parent; otherwise a list costs quadratic time. */
const childLists = new WeakMap<ParentNode, Element[]>();
const positions = new WeakMap<Element, number>();

function getChildElements(parent: ParentNode): Element[] {
  return childLists.getOrInsertComputed(parent, () => {
    const children = parent.children.filter(isTag);
    children.forEach((child, index) => positions.set(child, index));
    return children;
  });
}

/** Returns the zero-based index of `element` among its parent's child elements. */
export function getSiblingIndex(element: Element): number {
  getChildElements(element.parent!);
  return positions.get(element)!;
}

/** Returns the short text that directly precedes `node` within its parent. */
export function findCaption({ runs }: PageIndex, node: IndexedNode): TextRun | undefined {
  const run = runs[node.first - 1];
  return run && run.text.length <= 40 && node.first > (node.parent?.first ?? 0) ? run : undefined;
}

/** Returns a caption that its markup or a colon marks as a label. */
export function findLabel(pageIndex: PageIndex, node: IndexedNode): string | undefined {
  const caption = findCaption(pageIndex, node);
  if (!caption) return undefined;
  const holders = pageIndex.nodeByElement.get(caption.element)!.elements;
  const isMarked = holders.some(({ name }) => LABEL_TAGS.has(name)) && !LABEL_TAGS.has(node.elements[0]!.name);
  return isMarked || /.[:：]$/.test(caption.text) ? caption.text : undefined;
}

/** Returns the header text of a table cell's column. */
export function findColumnHeader({ nodeByElement: spotOf }: PageIndex, node: IndexedNode): string | undefined {
  const cell = node.elements.find(isCell) ?? node.parent?.elements.find(isCell);
  const row = cell && getParentElement(cell);
  const table = row && getParentElement(row) && getParentElement(getParentElement(row)!);
  const firstRow = table?.children
    .filter(isTag)
    .find(({ name }) => /^t(?:head|body)$/.test(name))
    ?.children.find(isTag);
  const headerCells = firstRow ? getChildElements(firstRow) : [];
  const hasHeaderRow = headerCells.at(-1)?.name === 'th' && headerCells.length === getChildElements(row!).length;
  return hasHeaderRow ? spotOf.get(headerCells[getSiblingIndex(cell!)]!)!.text : undefined;
}

/** Cached for each element, because the members of a list share their ancestors. */
const roleCache = new WeakMap<Element, number>();

/** Replaces `ROLES.former` for a "regular" price, which is the current price unless another is adjacent. */
const REGULAR = 16;

function parseRoles(words: string): number {
  return getRolesFromWords(words.replaceAll('regular', '')) | (words.includes('regular') ? REGULAR : 0);
}

function getElementRoles(element: Element): number {
  const words = getElementNames(element).flatMap(splitName).join(' ');
  return getRolesFromTag(element) | parseRoles(words) | (NOTICE_NAME.test(words) ? ROLES.notice : 0);
}

/** Returns the `ROLES` that a node's markup, caption, heading and ancestors indicate. */
export function getNodeRoles(pageIndex: PageIndex, node: IndexedNode): number {
  let roles = 0;
  for (let element = node.elements.at(-1); element && element.name !== 'body'; element = getParentElement(element)) {
    const holder = pageIndex.nodeByElement.get(element)!;
    const isClose = holder === node || holder.end - holder.first <= 2;
    const elementRoles = roleCache.getOrInsertComputed(element, getElementRoles);
    roles |= isClose ? elementRoles : elementRoles & ROLES.aside;
  }
  roles |= getRolesFromWords(pageIndex.runs[node.first]?.heading?.text ?? '') & ROLES.aside;
  if (node.kind !== 'money' && node.kind !== 'number') {
    return (roles & (ROLES.aside | ROLES.notice)) | (node.length < 120 && NOTICE.test(node.text) ? ROLES.notice : 0);
  }
  const caption = findCaption(pageIndex, node)?.text ?? '';
  // A caption with a number, as in "Was $30", refers to that number, and "Free delivery" refers to none.
  roles |= parseRoles(`${/\d|^free \w+$/.test(caption) ? '' : caption} | ${node.text}`);
  const isMoney = (index: number): boolean => classifyValue(pageIndex.runs[index]?.text ?? '') === 'money';
  if (roles & REGULAR && [node.first - 2, node.first - 1, node.end, node.end + 1].some(isMoney)) roles |= ROLES.former;
  return roles & ~(REGULAR | ROLES.notice);
}

/** Whether two nodes have the same tag path and their parents share a class. */
export function shareTemplate(one: IndexedNode, other: IndexedNode): boolean {
  if (one.path !== other.path) return false;
  const [firstClasses = [], secondClasses = []] = [one, other].map(
    ({ parent }) => parent && getClasses(parent.elements.at(-1)!),
  );
  return firstClasses.length + secondClasses.length === 0 || firstClasses.some((name) => secondClasses.includes(name));
}

export interface RecordSignature {
  /** The keys of the texts that no other record of the list has. */
  keys: number[];
  /** The number of text runs in the record. */
  size: number;
}

/** For a repeated node, such as a card's price, returns the texts that distinguish its record from the others. */
export function getRecordSignature({ runs, nodes: spots }: PageIndex, node: IndexedNode): RecordSignature | undefined {
  const counterparts = spots.filter(
    (other) =>
      other.index === node.index &&
      other.kind === node.kind &&
      other.parent !== node.parent &&
      shareTemplate(node, other),
  );
  let record = node.parent;
  const containsCounterpart = ({ first, end }: IndexedNode): boolean =>
    counterparts.some((counterpart) => counterpart.first >= first && counterpart.end <= end);
  while (record?.parent && !containsCounterpart(record.parent)) record = record.parent;
  if (!record?.parent || record.end - record.first > 40) return undefined;
  const inList = Map.groupBy(runs.slice(record.parent.first, record.parent.end).flatMap(getRunKeys), (key) => key);
  const others = [...runs.slice(record.first, node.first), ...runs.slice(node.end, record.end)];
  const keys = others.flatMap(getRunKeys).filter((key) => inList.get(key)!.length === 1);
  return keys.length > 0 ? { keys, size: record.end - record.first } : undefined;
}

/** Returns the key of a text, and its key without digits, which may change. */
function getRunKeys({ key, text }: TextRun): number[] {
  return /\d/.test(text) && /\p{L}{3}/u.test(text) ? [key, hashText(text.replace(/\d+/g, ''))] : [key];
}

export function isInRecord({ runs }: PageIndex, node: IndexedNode, { keys, size }: RecordSignature): boolean {
  const countRuns = ({ first, end }: IndexedNode): number => end - first;
  let record = node;
  // Inserted notices may have enlarged the record, but a much smaller node is only a part of it.
  while (record.parent && (countRuns(record) < size * 0.6 || countRuns(record.parent) <= size * 1.5))
    record = record.parent;
  const near = runs.slice(Math.max(record.first, node.first - size - 1), Math.min(record.end, node.end + size + 1));
  return near.flatMap(getRunKeys).some((key) => keys.includes(key));
}
