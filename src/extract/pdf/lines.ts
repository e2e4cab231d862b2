import { escapeText } from 'entities/escape';
import type { PdfTextItem } from './worker.ts';

/** The items of one line that no wide gap separates: a table cell, or the line's part in one column. */
export interface LineSegment {
  items: PdfTextItem[];
  left: number;
  right: number;
}

export interface TextLine {
  /** From left to right. */
  segments: LineSegment[];
  /** The baseline, font size and font of the line's dominant item. */
  y: number;
  size: number;
  font: string;
}

/** Distances are in multiples of the font size. */
export const MIN_SEGMENT_GAP = 0.8;
const MAX_JUSTIFIED_GAP = 2;
const MAX_WORD_WIDTH = 9;
const MIN_WORD_GAP = 0.15;
const MAX_BASELINE_DIFFERENCE = 0.3;
const MAX_SCRIPT_OFFSET = 0.55;
const MAX_SCRIPT_SIZE = 0.85;

const BULLET = /^[•◦▪■●○–*\-\uf0a7\uf0b7]$/;
const LIST_NUMBER = /^(?:\d{1,2}|[a-z])[.)]$/;

/** Groups items by baseline, from top to bottom. */
export function buildLines(items: readonly PdfTextItem[]): TextLine[] {
  const groups: { items: PdfTextItem[]; main: PdfTextItem }[] = [];
  for (const item of items.toSorted((a, b) => a.y - b.y)) {
    const group = groups.at(-1);
    if (!group || !sharesLine(group.main, item)) groups.push({ items: [item], main: item });
    else {
      group.items.push(item);
      const isLarger = item.size * MAX_SCRIPT_SIZE > group.main.size && item.text.length > 1;
      if (isLarger || (item.width > group.main.width && item.size > group.main.size * MAX_SCRIPT_SIZE))
        group.main = item;
    }
  }
  return groups.map(({ items: lineItems, main: { y, size, font } }) => ({
    segments: buildSegments(lineItems, size),
    y,
    size,
    font,
  }));
}

function sharesLine(a: PdfTextItem, b: PdfTextItem): boolean {
  const [smaller, larger] = [Math.min(a.size, b.size), Math.max(a.size, b.size)];
  const isScript = smaller < larger * MAX_SCRIPT_SIZE && smaller > larger * 0.4;
  return Math.abs(a.y - b.y) <= (isScript ? MAX_SCRIPT_OFFSET * larger : MAX_BASELINE_DIFFERENCE * smaller);
}

function buildSegments(items: PdfTextItem[], size: number): LineSegment[] {
  const segments: LineSegment[] = [];
  const justifiedWords = findJustifiedWords(
    items.sort((a, b) => a.x - b.x),
    size,
  );
  for (const item of items) {
    const segment = segments.at(-1);
    const previous = segment?.items.at(-1);
    // Some producers simulate bold by drawing the text twice.
    if (previous?.text === item.text && Math.abs(previous.x - item.x) < item.size * 0.1) continue;
    if (segment && (item.x - segment.right < size * MIN_SEGMENT_GAP || justifiedWords.has(item))) {
      segment.items.push(item);
      segment.right = Math.max(segment.right, item.x + item.width);
    } else segments.push({ items: [item], left: item.x, right: item.x + item.width });
  }
  const [first, second] = segments;
  const marker = segments.length === 2 ? getSegmentText(first!) : '';
  if (!BULLET.test(marker) && !LIST_NUMBER.test(marker)) return segments;
  return [{ items: [...first!.items, ...second!.items], left: first!.left, right: second!.right }];
}

/** The items that follow a stretched space. Justification widens all the spaces of a line equally. */
function findJustifiedWords(items: PdfTextItem[], size: number): Set<PdfTextItem> {
  const gaps = items.map(({ x }, index) => (index === 0 ? 0 : x - items[index - 1]!.x - items[index - 1]!.width));
  const words = new Set<PdfTextItem>();
  for (let start = 1, end = 1; start < items.length; start = end) {
    end++;
    while (end < items.length && Math.abs(gaps[end]! - gaps[start]!) <= size * 0.06) end++;
    const run = items.slice(start, end);
    // The gutters between columns are equal too, but whole lines lie between them.
    const isWord = ({ width }: PdfTextItem): boolean => width < size * MAX_WORD_WIDTH;
    const isProse = run.length >= 2 && run.every(isWord) && run.some(({ text }) => /^\p{Ll}/u.test(text));
    if (isProse && gaps[start]! < size * MAX_JUSTIFIED_GAP) for (const item of run) words.add(item);
  }
  return words;
}

export function getSegmentText({ items }: LineSegment): string {
  return items.map(({ text }) => text).join(' ');
}

/** The segments' text as HTML, with spaces between words and with superscripts marked. */
export function renderSegmentsAsHtml(segments: readonly LineSegment[]): string {
  const items = segments.flatMap((segment) => segment.items);
  const isRightToLeft =
    items.reduce((sum, { isRightToLeft, text }) => sum + (isRightToLeft ? 1 : -1) * text.length, 0) > 0;
  const ordered = isRightToLeft ? items.toReversed() : items;
  const parts = ordered.map((item, index) => {
    const html = escapeText(item.text);
    const previous = ordered[index - 1];
    if (!previous) return html;
    const gap = isRightToLeft ? previous.x - item.x - item.width : item.x - previous.x - previous.width;
    // A large negative gap is text that was drawn over other text.
    if (gap > MIN_WORD_GAP * previous.size || gap < -previous.size) return ` ${html}`;
    const isRaised = item.size < previous.size * MAX_SCRIPT_SIZE && previous.y - item.y > previous.size * 0.15;
    return isRaised ? `<sup>${html}</sup>` : html;
  });
  return parts.join('');
}
