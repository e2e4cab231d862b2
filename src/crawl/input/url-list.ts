import { parse } from 'csv-parse/sync';
import { GleanerError } from '../../core/errors.ts';
import { truncateText } from '../../extract/truncate.ts';
import { parseWebUrl, removeCredentials } from '../../network/request.ts';
import { decodeText, readBytes } from '../../store/text-file.ts';

export interface UrlList {
  urls: string[];
  /** The entries that are not URLs, each with its line number or index. */
  rejected: string[];
}

interface Line {
  number: number;
  cells: string[];
}

const SCHEME = /^https?:\/\//i;
const DELIMITERS = ['\t', ';', ',', '|'];
const ONE_URL = /^https?:\/\/(?!.*[;,|]https?:)[^\s"]*[^\s;,|"]$/i;
/** Matches a URL whose separator is part of a query, of coordinates or of a path that continues after it. */
const SEPARATOR_IN_URL = /^[^;,|]*[?@]|[;,|].*(\/\D|\/$|\.(s?html?|php|aspx?)$)/i;
export const URL_HEADER = /^(page[ _-]?)?(url|uri|link|address|loc|href)s?$/i;
/** A spreadsheet that is an archive or a compound file, not text: .xlsx, .ods or .xls. */
const WORKBOOK_SIGNATURES = ['504b0304', 'd0cf11e0'];
const MAX_REPORTED_ENTRIES = 5;

export function createUrlList(entries: readonly string[]): UrlList {
  return partitionEntries(entries.map((entry, index) => [`entry ${index + 1}`, entry]));
}

/** Reads URLs from a file with one a line, or from the URL column of a spreadsheet saved as text. */
export function readUrlList(path: string): UrlList {
  const bytes = readBytes(path);
  if (WORKBOOK_SIGNATURES.includes(bytes.toString('hex', 0, 4))) {
    throw new GleanerError(
      'FILE_UNREADABLE',
      `${path} is a workbook or an archive. Save the sheet as CSV, or pass it as \`input\`.`,
    );
  }
  return parseUrlList(decodeText(bytes, path));
}

export function parseUrlList(text: string): UrlList {
  const lines = parseLines(text.replace(/\r\n?/g, '\n')).filter(
    ({ cells }) => cells.some(Boolean) && !/^#(?!$)/.test(cells[0]!),
  );
  const firstRow = lines.findIndex(({ cells }) => cells.some((cell) => SCHEME.test(cell)));
  const preamble = lines.slice(0, Math.max(firstRow, 0));
  const column = findUrlColumn(preamble, lines.slice(preamble.length));
  // Lines above the first URL are titles and the header, unless they look like a URL without a scheme.
  const isEntry = ({ cells }: Line, index: number): boolean =>
    index >= preamble.length || /^\S*(\w\.[a-z]{2,}|\/)\S*$/i.test(cells[column] ?? '');
  return partitionEntries(
    lines.filter(isEntry).map(({ number, cells }) => [`line ${number}`, cells[column] || cells.join(' ').trim()]),
  );
}

/** Returns a note that lists the rejected entries, or no note if there are none. */
export function describeRejectedUrls({ rejected }: UrlList): string[] {
  if (rejected.length === 0) return [];
  const more = rejected.length > MAX_REPORTED_ENTRIES ? `, and ${rejected.length - MAX_REPORTED_ENTRIES} more` : '';
  const shown = rejected.slice(0, MAX_REPORTED_ENTRIES).join(', ');
  return [`Not a URL that starts with http:// or https://, and so left out: ${shown}${more}.`];
}

function partitionEntries(entries: [place: string, text: string][]): UrlList {
  const list: UrlList = { urls: [], rejected: [] };
  for (const [location, text] of entries) {
    const url = /\shttps?:\/\//i.test(text.trim()) ? undefined : parseWebUrl(text.trim());
    if (url) list.urls.push(url.href);
    else list.rejected.push(`${location} (${JSON.stringify(truncateText(removeCredentials(text), 80))})`);
  }
  return list;
}

function parseLines(text: string): Line[] {
  const delimiter = detectDelimiter(text);
  const cleanCell = (cell: string): string =>
    cell
      .replace(/\u200b/g, '')
      .trim()
      .replace(/^["'<](.*)["'>]$/s, '$1');
  if (!delimiter) return text.split('\n').map((line, index) => ({ number: index + 1, cells: [cleanCell(line)] }));
  const lines: Line[] = [];
  const on_record = (cells: string[], { lines: number }: { lines: number }): null => {
    lines.push({ number, cells: cells.map(cleanCell) });
    return null;
  };
  try {
    parse(text, { delimiter, relax_quotes: true, relax_column_count: true, on_record });
  } catch (error) {
    const message = `The URL list has a quotation mark that is never closed, after line ${lines.at(-1)?.number ?? 0}. Close or remove it.`;
    throw new GleanerError('INPUT_INVALID', message, {}, { cause: error });
  }
  return lines;
}

/** URLs can contain commas and semicolons, so a delimiter needs support from the header or from most rows. */
function detectDelimiter(text: string): string | undefined {
  const lines = text.split('\n', 200).filter((line) => line.trim() !== '' && !line.startsWith('# '));
  const sample = lines.map((line) => line.trim().replace(/"[^"]*"/g, (cell) => cell.replace(/[\t;,|]/g, '')));
  const rows = sample.filter((line) => /https?:\/\//i.test(line));
  const header = sample[sample.indexOf(rows[0]!) - 1] ?? '';
  // Trimming removed the tabs of empty outer cells from `rows`, so only the header shows them.
  if (header.includes('\t')) return '\t';
  const candidates = DELIMITERS.filter((delimiter) => {
    const rowsWithDelimiter = rows.filter((row) => row.includes(delimiter));
    if (rowsWithDelimiter.length === 0 || header.includes(delimiter)) return rowsWithDelimiter.length > 0;
    if (rowsWithDelimiter.length * 2 >= rows.length && rowsWithDelimiter.some((row) => !ONE_URL.test(row))) return true;
    return (
      rows.length > 1 &&
      rowsWithDelimiter.length === rows.length &&
      !rowsWithDelimiter.every((row) => SEPARATOR_IN_URL.test(row))
    );
  });
  return candidates.find((delimiter) => header.includes(delimiter)) ?? candidates[0];
}

/** Returns the index of the column with a URL header, or else of the first column with the most URLs. */
function findUrlColumn(preamble: Line[], rows: Line[]): number {
  const counts: number[] = [];
  for (const { cells } of rows)
    cells.forEach((cell, index) => (counts[index] = (counts[index] ?? 0) + Number(SCHEME.test(cell))));
  const namedColumns = preamble.flatMap(({ cells }) =>
    cells.flatMap((cell, index) => (URL_HEADER.test(cell) && counts[index] ? [index] : [])),
  );
  return namedColumns[0] ?? counts.reduce((best, count, index) => (count > counts[best]! ? index : best), 0);
}
