import { type Element, isTag } from 'domhandler';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { buildTableGrid, isTable } from '../table.ts';

type GridRow = (Element | undefined)[];

interface TableIndex {
  /** One unique, non-empty name for each column. */
  headers: string[];
  columnByHeader: Map<string, number>;
  /** The data rows: no header, footer or section label. */
  cellsByRow: Map<Element, GridRow>;
}

const indexes = new WeakMap<Element, TableIndex>();

/** Replaces each table in `elements` with its data rows, and drops the rows that hold no data. */
export function expandDataRows(elements: readonly Element[]): Element[] {
  return elements.flatMap((element) => {
    if (isTable(element)) return [...getTableIndex(element).cellsByRow.keys()];
    return !isRowElement(element) || findTableIndex(element)?.cellsByRow.has(element) ? element : [];
  });
}

/** Returns the column names of the table that contains `row`. */
export function getRowHeaders(row: Element): readonly string[] {
  return findTableIndex(row)?.headers ?? [];
}

/** Returns the cell of `row` under `header`, which is compared ignoring case and whitespace. */
export function findCell(row: Element, header: string): Element | undefined {
  const index = findTableIndex(row);
  return index?.cellsByRow.get(row)?.[index.columnByHeader.get(normalizeHeader(header)) ?? -1];
}

function findTableIndex(row: Element): TableIndex | undefined {
  const table = findAncestor(row, isTable);
  return table && getTableIndex(table);
}

function getTableIndex(table: Element): TableIndex {
  return indexes.getOrInsertComputed(table, () => {
    // A cell that spans every column is a title or a section label.
    const rows = buildTableGrid(table).filter((row) => row.length === 1 || row.some((cell) => cell !== row[0]));
    const firstDataRow = rows.findIndex((row) => !isHeaderRow(row));
    const headerCount = firstDataRow === -1 ? rows.length : Math.max(firstDataRow, 1);
    const headers = createHeaders(rows.slice(0, headerCount));
    const cellsByRow = new Map<Element, GridRow>();
    for (let index = headerCount; index < rows.length; index++) {
      const row = rows[index]!;
      const ownCell = row.find((cell, column) => cell && cell !== rows[index - 1]![column]);
      const element = ownCell && findAncestor(ownCell, isRowElement);
      if (element && !isHeaderRow(row) && (element.parent as Element).name !== 'tfoot') cellsByRow.set(element, row);
    }
    const columnByHeader = new Map(headers.map((header, column) => [normalizeHeader(header), column]));
    return { headers, columnByHeader, cellsByRow };
  });
}

/** Joins the labels above each column. An empty name becomes `column_N`, and a repeated one gets `_2`. */
function createHeaders(headerRows: GridRow[]): string[] {
  const counts = new Map<string, number>();
  return (headerRows[0] ?? []).map((_, column) => {
    const cells = [...new Set(headerRows.flatMap((row) => row[column] ?? []))];
    const name = collapseWhitespace(cells.map(getText).join(' ')) || `column_${column + 1}`;
    const count = (counts.get(normalizeHeader(name)) ?? 0) + 1;
    counts.set(normalizeHeader(name), count);
    return count > 1 ? `${name}_${count}` : name;
  });
}

function isHeaderRow(row: GridRow): boolean {
  const isHeaderCell = (cell: Element | undefined): boolean =>
    cell?.name === 'th' || cell?.attribs.role === 'columnheader' || (cell?.parent?.parent as Element)?.name === 'thead';
  // The corner of a cross table is an empty data cell.
  return row.every(
    (cell, column) => isHeaderCell(cell) || (column === 0 && row.length > 2 && (!cell || !getText(cell))),
  );
}

function normalizeHeader(header: string): string {
  return collapseWhitespace(header).toLowerCase();
}

function isRowElement({ name, attribs }: Element): boolean {
  return name === 'tr' || attribs.role === 'row';
}

function findAncestor(element: Element, predicate: (ancestor: Element) => boolean): Element | undefined {
  for (let node = element.parent; node && isTag(node); node = node.parent) if (predicate(node)) return node;
  return undefined;
}
