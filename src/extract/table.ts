import { type Element, isTag } from 'domhandler';
import { getAttribute } from '../page/nodes.ts';

/** How many slots a grid may have for each row and cell of its markup. */
const SLOTS_PER_ELEMENT = 64;
const MAX_COLSPAN = 1000;
const GROUP_ORDER: Record<string, number> = { thead: -1, tfoot: 1 };

/** A cell's rectangle. `right` and `bottom` are exclusive. */
interface CellArea {
  cell: Element;
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A `<table>`, or an element with an ARIA table role. */
export function isTable(element: Element): boolean {
  const role = getAttribute(element, 'role');
  return element.name === 'table' || role === 'table' || role === 'grid' || role === 'treegrid';
}

export function isHeaderCell(cell: Element): boolean {
  const role = getAttribute(cell, 'role');
  return cell.name === 'th' || role === 'columnheader' || role === 'rowheader';
}

/**
 * A table's cells by row and column; a cell stands in every slot that it spans. Columns in which no cell starts only
 * repeat their neighbour, and are left out. The grid is empty when spans would make it vastly larger than its markup.
 */
export function buildTableGrid(table: Element): (Element | undefined)[][] {
  const groups =
    table.name === 'table'
      ? getRowGroups(table).map((rows) => rows.map((row) => getChildrenByTagName(row, 'td', 'th')))
      : [getAriaRows(table)];
  const rows = groups.flat();
  const maxSlots = SLOTS_PER_ELEMENT * rows.reduce((sum, cells) => sum + cells.length + 1, 0);
  const areas = layOutCells(groups, maxSlots / rows.length);
  if (!areas) return [];
  const lefts = [...new Set(areas.map((area) => area.left))].sort((a, b) => a - b);
  if (lefts.length * rows.length > maxSlots) return [];
  const columnIndexByLeft = new Map(lefts.map((left, column) => [left, column]));
  const grid = rows.map(() => lefts.map((): Element | undefined => undefined));
  for (const { cell, left, right, top, bottom } of areas) {
    for (let column = columnIndexByLeft.get(left)!; (lefts[column] ?? right) < right; column++) {
      for (let row = top; row < bottom; row++) grid[row]![column] ??= cell;
    }
  }
  return grid;
}

export function getChildrenByTagName(parent: Element, ...names: string[]): Element[] {
  return parent.children.filter((child): child is Element => isTag(child) && names.includes(child.name));
}

/** Row groups in rendering order: `thead` first and `tfoot` last, regardless of source order. */
function getRowGroups(table: Element): Element[][] {
  const groups = getChildrenByTagName(table, 'thead', 'tbody', 'tfoot');
  groups.sort((a, b) => (GROUP_ORDER[a.name] ?? 0) - (GROUP_ORDER[b.name] ?? 0));
  return [...groups, table].map((group) => getChildrenByTagName(group, 'tr'));
}

/** The cells of each row. A virtualized grid may split a row over several elements and list them in any order. */
function getAriaRows(table: Element): Element[][] {
  const rows = findTableParts(table, /^(?:row|tr)$/);
  const cellsByRow = Map.groupBy(rows, (row) => getAttribute(row, 'aria-rowindex') ?? row);
  return sortByIndex([...cellsByRow.values()], ([row]) => row!.attribs['aria-rowindex']).map((parts) =>
    sortByIndex(
      parts.flatMap((part) => findTableParts(part, /^(?:(?:grid)?cell|columnheader|rowheader|td|th)$/)),
      (cell) => getAttribute(cell, 'aria-colindex'),
    ),
  );
}

/** The outermost descendants whose role, or else tag name, matches `pattern`. Nested ARIA tables are not searched. */
function findTableParts(parent: Element, pattern: RegExp): Element[] {
  return parent.children.filter(isTag).flatMap((child) => {
    if (pattern.test(getAttribute(child, 'role') ?? child.name)) return [child];
    return child.name !== 'table' && isTable(child) ? [] : findTableParts(child, pattern);
  });
}

function sortByIndex<Item>(items: Item[], getIndex: (item: Item) => string | undefined): Item[] {
  const isIndexed = items.every((item) => getIndex(item) !== undefined);
  return isIndexed ? items.sort((a, b) => Number(getIndex(a)) - Number(getIndex(b))) : items;
}

function layOutCells(groups: Element[][][], maxColumns: number): CellArea[] | undefined {
  const areas: CellArea[] = [];
  let top = 0;
  for (const rows of groups) {
    const groupEnd = top + rows.length;
    let spanningAreas: CellArea[] = [];
    for (const cells of rows) {
      const rowAreas = layOutRow(cells, spanningAreas, top++, groupEnd);
      if (rowAreas.length + spanningAreas.length > maxColumns) return undefined;
      for (const area of rowAreas) areas.push(area);
      spanningAreas = [...spanningAreas, ...rowAreas]
        .filter((area) => area.bottom > top)
        .sort((a, b) => a.left - b.left);
    }
  }
  return areas;
}

/** `spanningAreas` lists the cells that span into this row from earlier rows, left to right. */
function layOutRow(cells: Element[], spanningAreas: CellArea[], top: number, groupEnd: number): CellArea[] {
  let next = 0;
  let right = 0;
  return cells.map((cell) => {
    let left = Math.max(right, Number(getAttribute(cell, 'aria-colindex')) - 1 || 0);
    while (next < spanningAreas.length && spanningAreas[next]!.left <= left)
      left = Math.max(left, spanningAreas[next++]!.right);
    right =
      left + Math.min(parseSpan(getAttribute(cell, 'colspan') ?? getAttribute(cell, 'aria-colspan')) || 1, MAX_COLSPAN);
    // A rowspan of 0 reaches to the end of its group, and none reaches further.
    return {
      cell,
      left,
      right,
      top,
      bottom: Math.min(
        top + (parseSpan(getAttribute(cell, 'rowspan') ?? getAttribute(cell, 'aria-rowspan')) || Infinity),
        groupEnd,
      ),
    };
  });
}

function parseSpan(attribute = '1'): number {
  const span = Number.parseInt(attribute, 10);
  return span >= 0 ? span : 1;
}
