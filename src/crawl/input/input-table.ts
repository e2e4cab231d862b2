import { extname } from 'node:path';
import { parse } from 'csv-parse/sync';
import { createInputError, GleanerError, getErrorMessage } from '../../core/errors.ts';
import { isBlank, isRecord } from '../../core/record.ts';
import { parseJson } from '../../store/json.ts';
import { decodeText, readBytes } from '../../store/text-file.ts';
import { decodeCell } from '../sinks/formats/csv.ts';

export interface InputRow {
  /** The line of a text file, or the row of a sheet. */
  lineNumber: number;
  values: Record<string, unknown>;
}

export interface InputTable {
  columns: string[];
  rows: InputRow[];
}

interface CellRow {
  lineNumber: number;
  cells: unknown[];
}

/** Recognizes the header among the titles and notes above it. */
export interface HeaderTest {
  /** What the header must contain, for the error message. */
  description: string;
  matches(normalizedNames: string[]): boolean;
}

const DELIMITERS = [',', ';', '\t', '|'];
const HEADER_SEARCH_ROWS = 50;
const ZIP_SIGNATURE = '504b0304';
const COMPOUND_FILE_SIGNATURE = 'd0cf11e0';

/** Reads a CSV, TSV, XLSX, JSONL or JSON file. The format is detected from the contents. */
export async function readInputTable(path: string, headerTest: HeaderTest): Promise<InputTable> {
  const bytes = readBytes(path);
  const signature = bytes.toString('hex', 0, 4);
  if (signature === COMPOUND_FILE_SIGNATURE) {
    throw new GleanerError('FILE_UNREADABLE', `${path} is an .xls or encrypted workbook. Save it as .xlsx or CSV.`);
  }
  if (signature === ZIP_SIGNATURE) return buildTable(await readSheets(bytes, path), headerTest, path);
  const text = decodeText(bytes, path);
  const isJson = /^\.(?:jsonl?|ndjson)$/i.test(extname(path)) || /^\s*(?:\[\s*)?\{\s*"/.test(text);
  if (!isJson) return buildTable([parseDelimited(text.replace(/\r\n?/g, '\n'), headerTest, path)], headerTest, path);
  const table = parseJsonRows(text, path);
  if (!headerTest.matches(table.columns.map(normalizeColumnName)))
    throw createHeaderError(path, headerTest, table.columns);
  return table;
}

/** Column names are compared ignoring case, and the difference between spaces, hyphens and underscores. */
export function normalizeColumnName(name: unknown): string {
  return String(name as string)
    .normalize('NFC')
    .toLowerCase()
    .replace(/[\s_\u200b\ufeff-]+/g, ' ')
    .trim();
}

async function readSheets(bytes: Buffer, path: string): Promise<CellRow[][]> {
  const { default: readWorkbook } = await import('read-excel-file/node');
  try {
    const sheets = await readWorkbook(bytes);
    return sheets.map(({ data }) =>
      data.map((cells, index) => ({ lineNumber: index + 1, cells: cells.map(convertSheetCell) })),
    );
  } catch (error) {
    const message = `${path} is not a readable .xlsx workbook: ${getErrorMessage(error)}. Save it as .xlsx or CSV.`;
    throw new GleanerError('FILE_UNREADABLE', message, {}, { cause: error });
  }
}

function convertSheetCell(cell: unknown): unknown {
  // Excel shows 15 significant digits, and stores binary noise after them.
  if (typeof cell === 'number') return Number(cell.toPrecision(15));
  if (!(cell instanceof Date)) return cell;
  return new Date(Math.round(cell.getTime() / 1000) * 1000).toISOString().replace(/(?:T00:00:00)?\.000Z$/, '');
}

/** Uses the delimiter that splits the header into the most columns. A header of one column has no delimiter. */
function parseDelimited(text: string, headerTest: HeaderTest, path: string): CellRow[] {
  const parseRows = (delimiter: string, rowLimit?: number): CellRow[] => {
    const rows: CellRow[] = [];
    const on_record = (cells: string[], { lines }: { lines: number }): null => {
      rows.push({ lineNumber: lines, cells: cells.map((cell) => decodeCell(cell.trim())) });
      return null;
    };
    const sample = rowLimit === undefined ? text : text.split('\n', rowLimit).join('\n');
    try {
      parse(sample, { delimiter, relax_quotes: true, relax_column_count: true, ltrim: delimiter !== '\t', on_record });
    } catch (error) {
      const message = `${path} has a quotation mark that is never closed, after line ${rows.at(-1)?.lineNumber ?? 0}. Close or remove it.`;
      if (rowLimit === undefined) throw new GleanerError('INPUT_INVALID', message, {}, { cause: error });
    }
    return rows;
  };
  const widths = DELIMITERS.map(
    (delimiter) => findHeader(parseRows(delimiter, HEADER_SEARCH_ROWS), headerTest)?.cells.length ?? 0,
  );
  const maxWidth = Math.max(...widths);
  return parseRows(maxWidth === 1 ? '\0' : DELIMITERS[widths.indexOf(maxWidth)]!);
}

/** Of the rows that pass the test, a title that repeats a column name is narrower than the header. */
function findHeader(rows: CellRow[], headerTest: HeaderTest): CellRow | undefined {
  const countNames = ({ cells }: CellRow): number => cells.filter((cell) => !isBlank(cell)).length;
  const [first, second] = rows
    .slice(0, HEADER_SEARCH_ROWS)
    .filter(({ cells }) => headerTest.matches(cells.map(normalizeColumnName)));
  return first && second && countNames(first) === 1 && countNames(second) > 1 ? second : first;
}

function buildTable(sheets: CellRow[][], headerTest: HeaderTest, path: string): InputTable {
  const sheet = sheets.find((rows) => findHeader(rows, headerTest));
  if (!sheet) {
    const firstRow = sheets[0]?.find(({ cells }) => !cells.every(isBlank));
    throw createHeaderError(path, headerTest, firstRow?.cells.filter((cell) => !isBlank(cell)) ?? []);
  }
  const header = findHeader(sheet, headerTest)!;
  const isRepeatedHeader = (cells: unknown[]): boolean =>
    header.cells.length > 1 && header.cells.every((name, index) => cells[index] === name);
  const dataRows = sheet
    .slice(sheet.indexOf(header) + 1)
    .filter(({ cells }) => !cells.every(isBlank) && !isRepeatedHeader(cells));
  const overflow = dataRows.find(({ cells }) => !cells.slice(header.cells.length).every(isBlank));
  if (overflow) {
    throw createInputError(
      `${path}, line ${overflow.lineNumber}: the row has more cells than the header. Quote any value that contains the delimiter.`,
    );
  }
  const usedNames = new Set<string>();
  const columns = header.cells.flatMap((cell, index) => {
    if (isBlank(cell) && dataRows.every(({ cells }) => isBlank(cells[index]))) return [];
    const name = isBlank(cell) ? `column_${index + 1}` : String(cell as string).trim();
    if (usedNames.has(normalizeColumnName(name))) {
      throw createInputError(`${path}, line ${header.lineNumber}: two columns are named "${name}". Rename one.`);
    }
    usedNames.add(normalizeColumnName(name));
    return { name, index };
  });
  const rows = dataRows.map(({ lineNumber, cells }) => ({
    lineNumber,
    values: Object.fromEntries(columns.map(({ name, index }) => [name, isBlank(cells[index]) ? null : cells[index]])),
  }));
  return { columns: columns.map(({ name }) => name), rows };
}

function parseJsonRows(text: string, path: string): InputTable {
  const document = /^\s*\[/.test(text) ? parseJson(text) : undefined;
  const entries: [lineNumber: number, value: unknown][] = Array.isArray(document)
    ? document.map((value, index) => [index + 1, value])
    : text.split(/\r\n?|\n/).flatMap((line, index) => (line.trim() ? [[index + 1, parseJson(line)]] : []));
  const columns = new Set<string>();
  const rows = entries.map(([lineNumber, values]) => {
    if (!isRecord(values)) {
      throw createInputError(
        `${path}, ${Array.isArray(document) ? 'item' : 'line'} ${lineNumber}: expected one JSON object.`,
      );
    }
    for (const name of Object.keys(values)) columns.add(name);
    return { lineNumber, values };
  });
  return { columns: [...columns], rows };
}

function createHeaderError(path: string, { description }: HeaderTest, names: unknown[]): GleanerError {
  const found =
    names.length > 0 ? `Its first row has: ${names.slice(0, 20).join(', ').slice(0, 300)}.` : 'It is empty.';
  return createInputError(`${path} has no header with ${description}. ${found}`);
}
