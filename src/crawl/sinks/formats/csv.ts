import { stringify } from 'csv-stringify/sync';
import { stringifyCell } from '../schema.ts';
import type { LineFormat } from './format.ts';

/** The characters that start a spreadsheet formula, including their full-width forms. */
const FORMULA_START = /^(\s*[=+\-@＝＋－＠]|[\t\r])/;
const SIGNED_NUMBER = /^[+-](\d[\d.,]*|\.\d+)(e[+-]?\d+)?%?$/i;
const OPTIONS = { record_delimiter: '\r\n', quoted_match: /[\r\n;\t]/ };

export const format: LineFormat = {
  // Without the BOM, Excel reads the file in the system's code page.
  encodeHeader: (columns) => stringify([columns.map(encodeCell)], { ...OPTIONS, bom: true }),
  encodeRows: (rows, columns) =>
    stringify(
      rows.map((row) => columns.map((column) => encodeCell(row[column]))),
      // An unquoted empty cell would be a blank line in a table of one column, which readers skip.
      { ...OPTIONS, quoted_empty: columns.length === 1 || undefined },
    ),
};

/** Removes the apostrophe that `encodeCell` puts before a formula. */
export function decodeCell(text: string): string {
  return text.startsWith("'") && FORMULA_START.test(text.slice(1)) ? text.slice(1) : text;
}

/** An apostrophe keeps text from being run as a formula. A number keeps its sign, and so stays a number. */
function encodeCell(value: unknown): string {
  const text = stringifyCell(value).replaceAll('\0', '\uFFFD');
  return FORMULA_START.test(text) && !SIGNED_NUMBER.test(text) ? `'${text}` : text;
}
