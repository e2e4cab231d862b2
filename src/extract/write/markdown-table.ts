import { type AnyNode, type Element, isTag, isText } from 'domhandler';
import { getText } from '../../page/text.ts';
import { isHeaderCell, isTable } from '../table.ts';
import { isGutter } from './code.ts';

export type GridRow = (Element | undefined)[];

/** How much text a table may repeat across spans, for each character and cell that it holds. */
const MAX_REPETITION = 64;

/** Elements that occur in layout tables and not in data tables. */
const LAYOUT_CONTENT: ReadonlySet<string> = new Set(['h1', 'h2', 'pre', 'blockquote', 'article', 'nav']);

/** Whether a table relates data in rows and columns, and does not only arrange the page. */
export function isDataTable(table: Element, grid: GridRow[]): boolean {
  const [first] = grid;
  if (!first || /^(?:presentation|none)$/.test(table.attribs.role ?? '')) return false;
  if (grid.length * first.length < 2 || (first[0] && isGutter(first[0]))) return false;
  const hasHeaders = grid.some((row) => row.some((cell) => cell !== undefined && isHeaderCell(cell)));
  if (hasHeaders && first.length > 1) return true;
  return (hasHeaders || (grid.length > 1 && first.length > 1)) && !table.children.some(hasLayoutContent);
}

function hasLayoutContent(node: AnyNode): boolean {
  return isTag(node) && (LAYOUT_CONTENT.has(node.name) || isTable(node) || node.children.some(hasLayoutContent));
}

/**
 * A GFM table. A spanning cell is repeated in each slot, so that every row stands alone, and stacked header rows are
 * joined. It is undefined when that repetition would dwarf the table.
 */
export function formatTable(grid: GridRow[], writeCell: (cell: Element) => string): string | undefined {
  const written = new Map<Element, string>();
  const write = (cell: Element | undefined): string => (cell ? written.getOrInsertComputed(cell, writeCell) : '');
  const rows = grid.filter((row) => row.some((cell) => write(cell) !== ''));
  const columns = [...(rows[0] ?? []).keys()].filter((column) => rows.some((row) => write(row[column]) !== ''));
  if (rows.length === 0) return '';

  const fullWidthRows = new Set(rows.filter(isFullWidthRow));
  const headerRows = rows.slice(0, countHeaderRows(rows));
  const header = columns.map((column) => {
    const stacked = headerRows.filter((row) => column === columns[0] || !fullWidthRows.has(row));
    return [...new Set(stacked.map((row) => row[column]))].map(write).filter(Boolean).join('<br>');
  });
  const body = rows
    .slice(headerRows.length)
    .map((row) => columns.map((column, index) => (index > 0 && fullWidthRows.has(row) ? '' : write(row[column]))));

  const lines = [header, columns.map(() => '---'), ...body];
  if (getTotalLength(lines.flat()) > MAX_REPETITION * getTotalLength([...written.values()])) return undefined;
  return lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function getTotalLength(cells: string[]): number {
  return cells.reduce((size, cell) => size + cell.length + 3, 0);
}

/** A title or a note across the whole table, which is no column's value. */
function isFullWidthRow(row: GridRow): boolean {
  return row.length > 1 && row.every((cell) => cell === row[0]);
}

/** Real tables stack two or three header rows; more means that `th` was used for styling. */
const MAX_HEADER_ROWS = 4;

function countHeaderRows(rows: GridRow[]): number {
  const count = rows.findIndex((row) => !isHeaderRow(row));
  if (count === 0) return rows.length > 1 && isBoldRow(rows[0]!) && !isBoldRow(rows[1]!) ? 1 : 0;
  if (count === -1 || count > MAX_HEADER_ROWS) return 1;
  // A full-width row below the column headers starts the body's first section.
  return Math.max(1, rows.slice(0, count).findLastIndex((row) => !isFullWidthRow(row)) + 1);
}

function isHeaderRow(row: GridRow): boolean {
  if (row.some((cell) => (cell?.parent?.parent as Element | undefined)?.name === 'thead')) return true;
  // The corner above a column of row headers is often an empty `td`.
  return row.every((cell, column) => !cell || isColumnHeader(cell) || (column === 0 && getText(cell) === ''));
}

function isColumnHeader(cell: Element): boolean {
  return isHeaderCell(cell) && cell.attribs.scope !== 'row' && cell.attribs.role !== 'rowheader';
}

function isBoldRow(row: GridRow): boolean {
  return row.every((cell) => !cell || isBold(cell));
}

function isBold(node: AnyNode): boolean {
  if (!isTag(node)) return !isText(node) || node.data.trim() === '';
  return node.name === 'b' || node.name === 'strong' || node.children.every(isBold);
}
