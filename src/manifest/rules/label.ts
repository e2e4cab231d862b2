import { type AnyNode, type ChildNode, type Element, isTag, isText, type ParentNode, Text } from 'domhandler';
import { buildTableGrid } from '../../extract/table.ts';
import type { Page } from '../../page/page.ts';
import { matchesSelector, selectFirst } from '../../page/select.ts';
import { BLOCK_TAGS, getText, NON_RENDERED_TAGS } from '../../page/text.ts';
import { getAncestorsAndSelf, selectSoleValue, type SoleOptions, wrapNodes } from './sole.ts';

export interface LabelQuery {
  label: string;
  /** A CSS selector that an ancestor of the label must match. */
  within?: string | undefined;
  /** A CSS selector for the first of several values, such as `a`. It applies if the value starts with a match. */
  part?: string | undefined;
  /** Whether the value is in the table cell under the label. */
  below?: boolean | undefined;
}

const MAX_LABEL_DEPTH = 5;
const PUNCTUATION_ONLY = /^[\s:：|·•»>–—-]*$/;
const ENDS_IN_COLON = /[:：]\s*$/;

/**
 * Returns a function that reads the value after a label. The label is a whole text node, or its start up to a colon.
 * A final colon in `label` is required. Letter case, other punctuation and a plural "s" are ignored, but an exact match has priority over a plural.
 */
export function compileLabelQuery({ label, within, part, below }: LabelQuery) {
  const words = label.replace(/\(s\)/g, '').match(/[\p{L}\p{M}\d]+/gu) ?? [RegExp.escape(label)];
  const separator = String.raw`[^\p{L}\d:：]`;
  const stem = words.join(`${separator}+`);
  const patterns = [stem, String.raw`${stem.replace(/(?<=\p{L}{3})s$/u, '')}(?:s|\(s\))?`].map(
    (source) => new RegExp(`^${separator}*${source}${separator}*(?:[:：]${/[:：]$/.test(label) ? '' : '|$'})`, 'iu'),
  );
  return (page: Page, options: SoleOptions = {}): string | undefined => {
    const texts = options.scope ? listTextNodes(options.scope) : page.memoize(listPageTextNodes);
    const isWithin = ({ parent }: Text): boolean =>
      !within || getAncestorsAndSelf(parent as Element).some((ancestor) => matchesSelector(ancestor, within));
    for (const pattern of patterns) {
      const values = texts.flatMap((text) => {
        const match = pattern.exec(text.data);
        if (!match || !isWithin(text)) return [];
        const cellBelow = below ? findVerticalNeighbour(text.parent as Element, 1) : undefined;
        const nodes = below ? [cellBelow ?? []].flat() : findValueNodes(text, match[0].length, options.scope);
        return nodes.length > 0 ? selectPart(joinNodes(nodes, text), part) : [];
      });
      if (values.length > 0) return selectSoleValue(page, values, { css: `${within ?? ''} ${label}` }, options);
    }
    return undefined;
  };
}

const tableGrids = new WeakMap<Element, (Element | undefined)[][]>();

/** Returns the table cell above (-1) or below (1) the one that contains `element`. */
export function findVerticalNeighbour(element: Element, direction: 1 | -1): Element | undefined {
  const ancestors = getAncestorsAndSelf(element);
  const cell = ancestors.find(({ name }) => name === 'td' || name === 'th');
  const table = cell && ancestors.find(({ name }) => name === 'table');
  const grid = table ? tableGrids.getOrInsertComputed(table, buildTableGrid) : [];
  const row = grid.findIndex((cells) => cells.includes(cell));
  const neighbour = row < 0 ? undefined : grid[row + direction]?.[grid[row]!.indexOf(cell)];
  return neighbour === cell ? undefined : neighbour;
}

/** The visible, non-blank text nodes of a page, in document order. */
export function listPageTextNodes(page: Page): Text[] {
  return listTextNodes(page.document);
}

function listTextNodes(parent: ParentNode, texts: Text[] = []): Text[] {
  for (const child of parent.children) {
    if (isText(child) && /\S/.test(child.data)) texts.push(child);
    else if (isTag(child) && !NON_RENDERED_TAGS.has(child.name) && child.name !== 'select') listTextNodes(child, texts);
  }
  return texts;
}

/** Returns the rest of the label's line or, if that is empty, the next block or line. */
function findValueNodes(text: Text, labelLength: number, scope: Element | undefined): ChildNode[] {
  const remainder = text.data.slice(labelLength);
  if (!PUNCTUATION_ONLY.test(remainder)) return [new Text(remainder), ...takeLine(text.next)];
  let label: AnyNode = text;
  for (let depth = 0; depth < MAX_LABEL_DEPTH && label !== scope; depth++) {
    const skipped: string[] = [];
    let next: ChildNode | null = label.next;
    for (; next && isBlankNode(next); next = next.next)
      if (isTag(next) && getText(next) === '') skipped.push(next.name);
    // The first cell after an empty value belongs to the next label, unless the empty cell is a spacer.
    const hasEmptyValue = skipped.some((name) => name === 'td' || name === 'dd');
    if (next) {
      const nodes = isTag(next) && BLOCK_TAGS.has(next.name) ? [next] : [next, ...takeLine(next.next)];
      const startsNewLine = skipped.includes('br') || (isTag(next) && /^(?:li|p)$/.test(next.name));
      const isNextField =
        isLabelNode(next, label) ||
        (hasEmptyValue && hasContentAfter(next)) ||
        (startsNewLine && /^[\p{L} ]{2,30}[:：]/u.test(getText(next)));
      return isNextField ? [] : nodes;
    }
    const parent: ParentNode | null = label.parent;
    if (hasEmptyValue || !parent || !isTag(parent)) break;
    // A row with several cells is a header row or a complete record.
    if (parent.name === 'tr' && getText(parent) !== getText(label)) break;
    label = parent;
  }
  return [];
}

function isBlankNode(node: ChildNode): boolean {
  if (isText(node)) return PUNCTUATION_ONLY.test(node.data);
  return !isTag(node) || NON_RENDERED_TAGS.has(node.name) || PUNCTUATION_ONLY.test(getText(node));
}

function hasContentAfter({ next }: ChildNode): boolean {
  while (next && isBlankNode(next)) next = next.next;
  return next !== null;
}

function isLabelNode(node: ChildNode, previousLabel?: AnyNode): boolean {
  const text = getText(node);
  if (text.length <= 40 && ENDS_IN_COLON.test(text)) return true;
  if (!isTag(node)) return false;
  const isSameHeading = /^h\d$/.test(node.name) && node.name === (previousLabel as Element | undefined)?.name;
  return (
    node.name === 'dt' || isSameHeading || (node.next !== null && isText(node.next) && /^\s*[:：]/.test(node.next.data))
  );
}

/** Returns the inline siblings from `start` up to a line break or another label. */
function takeLine(start: ChildNode | null): ChildNode[] {
  const nodes: ChildNode[] = [];
  for (let node = start; node && !(isTag(node) && BLOCK_TAGS.has(node.name)) && !isLabelNode(node); node = node.next)
    nodes.push(node);
  return nodes;
}

function selectPart(value: Element, part: string | undefined): Element {
  if (!part) return value;
  for (const element of value.children.filter(isTag)) {
    const match = matchesSelector(element, part) ? element : selectFirst(element, part);
    if (match && getText(match) !== '' && getText(value).startsWith(getText(match))) return match;
  }
  return value;
}

/** Returns one element for the nodes of a value, without the colon before it or anything after a separator. */
function joinNodes(nodes: ChildNode[], label: Text): Element {
  const trimmed: ChildNode[] = [];
  for (const node of nodes) {
    const parts =
      isText(node) && node.data.replace(trimmed.length === 0 ? /^\s*[:：]/ : /^/, '').split(/(?<!\S)[|·•](?!\S)/);
    trimmed.push(parts ? new Text(parts[0]!) : node);
    if (parts && parts.length > 1) break;
  }
  return wrapNodes(trimmed, nodes[0]!.parent ?? label.parent!);
}
