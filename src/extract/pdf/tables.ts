// Finds tables from the alignment of text alone, so that a table needs no ruling lines.

import { getSegmentText, type LineSegment, renderSegmentsAsHtml, type TextLine } from './lines.ts';

interface Interval {
  left: number;
  right: number;
}

interface Column extends Interval {
  /** One bit for each of the table's first 30 lines that has text in this column. */
  lineMask: number;
}

export interface DetectedTable {
  html: string;
  lineCount: number;
}

/** In multiples of the font size. */
const MAX_ROW_GAP = 3.5;
const MAX_WRAPPED_LINE_GAP = 1.35;
const NEARBY_LINE_COUNT = 4;
const MAX_COLUMNS = 100;
const MAX_CONSECUTIVE_SINGLE_CELL_LINES = 6;

const NUMERIC_CELL = /^[^\p{L}]*\d[^\p{L}]*$/u;

/**
 * PDF.js joins cells that are less than two spaces apart into one item. This splits such an item at a space where a
 * nearby row has a gap between two cells.
 */
export function splitJoinedCells(lines: TextLine[]): TextLine[] {
  const isRow = (line: TextLine | undefined): boolean =>
    line !== undefined && line.segments.length > 1 && line.segments.length <= MAX_COLUMNS;
  return lines.map((line, index) => {
    if (!isRow(line)) return line;
    let [start, end] = [index, index + 1];
    while (index - start < NEARBY_LINE_COUNT && isRow(lines[start - 1])) start--;
    while (end - index <= NEARBY_LINE_COUNT && isRow(lines[end])) end++;
    const nearbyRows = lines.slice(start, end).filter(({ segments }) => segments.length > line.segments.length);
    return { ...line, segments: line.segments.flatMap((segment) => splitAtGaps(segment, nearbyRows, line.size)) };
  });
}

function splitAtGaps(segment: LineSegment, rows: TextLine[], size: number): LineSegment[] {
  const { left, right } = segment;
  const spannedCells = rows
    .map(({ segments }) => segments.filter((cell) => cell.left < right && left < cell.right))
    .find((cells) => cells.length > 1);
  const [first, second] = spannedCells ?? [];
  if (!first || !second) return [segment];
  // Characters are assumed to be equally wide.
  const text = getSegmentText(segment);
  const getDistance = (offset: number): number => {
    const x = left + ((right - left) * (offset + 0.5)) / text.length;
    return Math.max(first.right - x, Math.abs(x - second.left) / 4, x - second.left);
  };
  const [offset] = Array.from(text.matchAll(/ /g), (match) => match.index).sort(
    (a, b) => getDistance(a) - getDistance(b),
  );
  if (offset === undefined || getDistance(offset) > size * 0.6) return [segment];
  const createSegment = (part: string, start: number, end: number): LineSegment => ({
    items: [{ ...segment.items[0]!, text: part, x: start, width: end - start }],
    left: start,
    right: end,
  });
  const rest = createSegment(text.slice(offset + 1), second.left, right);
  return [createSegment(text.slice(0, offset), left, Math.max(left, first.right)), ...splitAtGaps(rest, rows, size)];
}

/** The table that starts at `lines[start]`, if there is one. */
export function detectTable(lines: TextLine[], start: number): DetectedTable | undefined {
  const { length } = lines[start]!.segments;
  if (length < 2 || length > MAX_COLUMNS) return undefined;
  let columns: Column[] = [];
  let tableColumns = columns;
  let end = start;
  let rowCount = 0;
  for (let index = start; index < lines.length && index - end <= MAX_CONSECUTIVE_SINGLE_CELL_LINES; index++) {
    const line = lines[index]!;
    const gap = index === start ? 0 : (line.y - lines[index - 1]!.y) / line.size;
    const extended =
      gap <= MAX_ROW_GAP ? addToColumns(columns, line.segments, 1 << Math.min(index - start, 30)) : undefined;
    if (!extended) break;
    columns = extended;
    const isRow = new Set(line.segments.map((segment) => findColumn(columns, segment))).size > 1;
    const isWrappedCell = index === end && gap <= MAX_WRAPPED_LINE_GAP && findColumn(columns, line.segments[0]!) > 0;
    if (isRow) rowCount++;
    if (isRow || isWrappedCell) [end, tableColumns] = [index + 1, columns];
  }
  if (rowCount < 2) return undefined;
  const tableLines = lines.slice(start, end);
  return {
    html: formatRows(buildRows(tableLines, mergeHeaderColumns(tableColumns, tableLines)), tableLines),
    lineCount: end - start,
  };
}

/**
 * `columns` widened to contain `segments`. A segment may join columns that no line uses together, such as a centred
 * header and a short value under it. Undefined if it spans any others.
 */
function addToColumns(columns: Column[], segments: LineSegment[], lineBit: number): Column[] | undefined {
  if (segments.length > MAX_COLUMNS) return undefined;
  let extended = columns;
  for (const { left, right } of segments) {
    const merged = { left, right, lineMask: 0 };
    const overlapping = extended.filter((column) => column.left <= right && left <= column.right);
    for (const column of overlapping) {
      if (merged.lineMask & column.lineMask) return undefined;
      merged.left = Math.min(merged.left, column.left);
      merged.right = Math.max(merged.right, column.right);
      merged.lineMask |= column.lineMask;
    }
    merged.lineMask |= lineBit;
    extended = [...extended.filter((column) => !overlapping.includes(column)), merged];
  }
  return extended.length > MAX_COLUMNS ? undefined : extended.sort((a, b) => a.left - b.left);
}

function findColumn(columns: Interval[], segment: LineSegment): number {
  return columns.findIndex(({ right }) => segment.left <= right);
}

/** A left-aligned header does not overlap its right-aligned values, so they first appear as two columns. */
function mergeHeaderColumns(columns: Interval[], [header, ...body]: TextLine[]): Interval[] {
  const getUsedColumns = (lines: TextLine[]): Set<number> =>
    new Set(lines.flatMap(({ segments }) => segments.map((segment) => findColumn(columns, segment))));
  const [inHeader, inBody] = [getUsedColumns([header!]), getUsedColumns(body)];
  const merged: Interval[] = [];
  let isPreviousMerged = false;
  for (const [index, column] of columns.entries()) {
    const isValuesAfterHeader = !inBody.has(index - 1) && !inHeader.has(index);
    const isHeaderAfterValues = !inHeader.has(index - 1) && !inBody.has(index);
    isPreviousMerged = index > 0 && !isPreviousMerged && (isValuesAfterHeader || isHeaderAfterValues);
    merged.push(isPreviousMerged ? { left: merged.pop()!.left, right: column.right } : column);
  }
  return merged;
}

/** The HTML of each cell. A line that continues wrapped cells is merged into the row above. */
function buildRows(lines: TextLine[], columns: Interval[]): string[][] {
  const gaps = lines.map((line, index) => (index === 0 ? 0 : (line.y - lines[index - 1]!.y) / line.size));
  const rowGap = gaps.toSorted((a, b) => b - a)[lines.length > 3 ? 1 : 0]!;
  const rows: string[][] = [];
  for (const [index, { segments }] of lines.entries()) {
    const byColumn = Map.groupBy(segments, (segment) => findColumn(columns, segment));
    const cells = columns.map((_, column) => renderSegmentsAsHtml(byColumn.get(column) ?? []));
    const previous = rows.at(-1);
    const gap = gaps[index]!;
    // Two numbers in one column are always two rows.
    const hasConflict = segments.some(
      (segment) => NUMERIC_CELL.test(getSegmentText(segment)) && previous?.[findColumn(columns, segment)] !== '',
    );
    const isComplete = !cells.includes('') && !previous?.includes('');
    const isTextOnly = cells[0] === '' && !cells.some((cell) => NUMERIC_CELL.test(cell));
    const isWrapped = gap <= MAX_WRAPPED_LINE_GAP && (isTextOnly || (gap < rowGap * 0.85 && !isComplete));
    if (previous && isWrapped && !hasConflict) {
      rows[rows.length - 1] = previous.map((cell, column) => `${cell} ${cells[column]}`.trim());
    } else rows.push(cells);
  }
  return rows;
}

function formatRows(rows: string[][], lines: TextLine[]): string {
  // A first row that holds a number is data, unless the number is a year. Two columns may be labels and their values.
  const isData = (cell: string): boolean =>
    (NUMERIC_CELL.test(cell) && !/^(?:19|20)\d\d$/.test(cell)) || cell.endsWith(':');
  const differsFromBody = lines[0]!.font !== lines.at(-1)!.font || rows.at(-1)!.some(isData);
  const hasHeader = !rows[0]!.some(isData) && (rows[0]!.length > 2 || differsFromBody);
  const formatRow = (cells: string[], index: number): string =>
    `<tr>${cells.map((cell) => (index === 0 && hasHeader ? `<th>${cell}` : `<td>${cell}`)).join('')}`;
  return `<table>${rows.map(formatRow).join('')}</table>`;
}
