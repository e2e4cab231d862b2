import { type Element, isTag } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { selectFirst } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';
import { getCurrentText } from '../../extract/fields/price-text.ts';
import { getAncestorsAndSelf, getSoleValue } from './sole.ts';

const headers = new WeakMap<Element, string[]>();

/** `column`: the cell under a header in the current row, or else the one distinct value of that column on the page. */
export function compileColumn(node: ManifestNode): Evaluator {
  const name = node.getString('column');
  return ({ page, element }) => {
    const cells = element ? element.children.filter(isTag) : getElementsByTagName(page!, 'td');
    return (
      getSoleValue(cells.filter((cell) => getColumnHeader(cell) === name).map((cell) => getCurrentText(cell))) ||
      undefined
    );
  };
}

/** The label above a cell, in a table whose first row is all labels. A row with merged cells has none. */
export function getColumnHeader(cell: Element): string | undefined {
  const table = cell.name === 'td' ? getAncestorsAndSelf(cell).find(({ name }) => name === 'table') : undefined;
  if (!table) return undefined;
  const labels = headers.getOrInsertComputed(table, () => {
    const first = selectFirst(table, 'tr')?.children.filter(isTag) ?? [];
    return first.length > 1 && first.every(({ name }) => name === 'th') ? first.map(getText) : [];
  });
  const row = cell.parent!.children.filter(isTag);
  return (row.length === labels.length && labels[row.indexOf(cell)]) || undefined;
}
