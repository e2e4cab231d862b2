// SpreadsheetML is streamed into fflate's ZIP writer: the XLSX libraries that stream are 23 MB or more, and the small
// ones hold the whole sheet in memory.

import { writeFile } from 'node:fs/promises';
import { Zip, ZipDeflate } from 'fflate';
import { escapeUTF8 } from 'entities/escape';
import type { Cells } from '../../row.ts';
import { parseEpochMilliseconds, type StorageColumn, type StorageType, stringifyCell } from '../schema.ts';
import type { TypedFormat, TypedTable } from './format.ts';

type PartContent = Iterable<string> | AsyncIterable<string>;

const MAX_CELL_LENGTH = 32_767;
/** Excel's limit, less the header. */
const MAX_SHEET_ROWS = 1_048_575;
/** Excel keeps 15 significant digits. */
const MAX_EXACT_INTEGER = 1e15;
/** The serial number of 1970-01-01. Serial numbers below 61 are off by Excel's 29 February 1900. */
const UNIX_EPOCH_SERIAL = 25_569;
const MIN_SERIAL = 61;
/** Indexes into `cellXfs`. */
const STYLE = { header: 1, date: 2, datetime: 3 };
/** What XML 1.0 cannot hold, and text that looks like SpreadsheetML's escape for it. */
const ESCAPED_CHARACTER = /[^\t\n\x20-\ufffd]|_(?=x[\da-fA-F]{4}_)/g;

const XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN_NAMESPACE = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;
const STYLES = `<styleSheet ${MAIN_NAMESPACE}>
<numFmts count="2"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/><numFmt numFmtId="165" formatCode="yyyy\\-mm\\-dd\\ hh:mm:ss"/></numFmts>
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="4"><xf numFmtId="0"/><xf numFmtId="0" fontId="1" applyFont="1"/><xf numFmtId="164" applyNumberFormat="1"/><xf numFmtId="165" applyNumberFormat="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;

export const format: TypedFormat = {
  async writeTable(path, table) {
    const sheetCount = Math.max(1, Math.ceil(table.rowCount / MAX_SHEET_ROWS));
    const encoder = new SheetEncoder(table);
    const parts = new Map<string, PartContent>();
    for (const [name, xml] of Object.entries(createPackageParts(sheetCount))) parts.set(name, [XML + xml]);
    for (let id = 1; id <= sheetCount; id++) parts.set(`xl/worksheets/sheet${id}.xml`, encoder.encodeSheet());
    await writeFile(path, compressParts(parts));
    const { truncatedCount } = encoder;
    return [
      truncatedCount > 0 &&
        `${truncatedCount} cells were truncated at Excel's ${MAX_CELL_LENGTH} characters. JSONL and Parquet keep them whole.`,
      sheetCount > 1 && `The rows fill ${sheetCount} sheets, because a sheet holds ${MAX_SHEET_ROWS}.`,
    ].filter((note) => note !== false);
  },
};

async function* compressParts(parts: Map<string, PartContent>): AsyncGenerator<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((error, chunk) => {
    if (error) throw error;
    chunks.push(chunk);
  });
  for (const [name, content] of parts) {
    const entry = new ZipDeflate(name, { level: 3 });
    zip.add(entry);
    for await (const text of content) {
      if (text !== '') entry.push(Buffer.from(text));
      yield* chunks.splice(0);
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  yield* chunks;
}

/** Encodes consecutive sheets from one stream of rows. */
class SheetEncoder {
  truncatedCount = 0;
  readonly #columns: (StorageColumn & { letters: string })[];
  readonly #batches: AsyncIterator<readonly Cells[]>;
  #pendingRows: readonly Cells[] = [];

  constructor({ columns, batches }: TypedTable) {
    this.#columns = columns.map((column, index) => ({ ...column, letters: getColumnLetters(index) }));
    this.#batches = batches[Symbol.asyncIterator]();
  }

  async *encodeSheet(): AsyncGenerator<string> {
    const widths = this.#columns.map(({ name, type }, index) => {
      const width = Math.min(
        60,
        Math.max(name.length + 2, type === 'string' ? 32 : type.endsWith('timestamp') ? 20 : 12),
      );
      return `<col min="${index + 1}" max="${index + 1}" width="${width}" customWidth="1"/>`;
    });
    const headers = this.#columns.map(
      ({ name, letters }) => `<c r="${letters}1" s="${STYLE.header}"${this.#encodeText(name)}`,
    );
    const frozenHeader = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';
    yield (
      `${XML}<worksheet ${MAIN_NAMESPACE}><sheetViews><sheetView workbookViewId="0">${frozenHeader}</sheetView></sheetViews>` +
      `<cols>${widths.join('')}</cols><sheetData><row r="1">${headers.join('')}</row>`
    );
    for (let rowCount = 0; rowCount < MAX_SHEET_ROWS;) {
      if (this.#pendingRows.length === 0) {
        const batch = await this.#batches.next();
        if (batch.done) break;
        this.#pendingRows = batch.value;
      }
      const rows = this.#pendingRows.slice(0, MAX_SHEET_ROWS - rowCount);
      this.#pendingRows = this.#pendingRows.slice(rows.length);
      yield rows.map((row, index) => this.#encodeRow(row, rowCount + index + 2)).join('');
      rowCount += rows.length;
    }
    yield '</sheetData></worksheet>';
  }

  #encodeRow(row: Cells, rowNumber: number): string {
    let xml = `<row r="${rowNumber}">`;
    for (const { name, type, letters } of this.#columns) {
      const value = row[name];
      if (value !== null && value !== undefined)
        xml += `<c r="${letters}${rowNumber}"${this.#encodeValue(value, type)}`;
    }
    return `${xml}</row>`;
  }

  /** Returns a cell's XML from its type attribute on. */
  #encodeValue(value: unknown, type: StorageType): string {
    if (typeof value === 'boolean') return ` t="b"><v>${Number(value)}</v></c>`;
    if (typeof value === 'number' && Math.abs(value) < MAX_EXACT_INTEGER) return `><v>${value}</v></c>`;
    if (type === 'date' || type.endsWith('timestamp')) {
      const serial = parseEpochMilliseconds(value as string) / 86_400_000 + UNIX_EPOCH_SERIAL;
      if (serial >= MIN_SERIAL) return ` s="${type === 'date' ? STYLE.date : STYLE.datetime}"><v>${serial}</v></c>`;
    }
    return this.#encodeText(stringifyCell(value));
  }

  /** An inline string is never evaluated, so text such as "=1+1" needs no apostrophe. */
  #encodeText(text: string): string {
    if (text.length > MAX_CELL_LENGTH) this.truncatedCount++;
    const escaped = escapeUTF8(text.slice(0, MAX_CELL_LENGTH)).replace(
      ESCAPED_CHARACTER,
      (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`,
    );
    return ` t="inlineStr"><is><t${/^\s|\s$|\n/.test(text) ? ' xml:space="preserve"' : ''}>${escaped}</t></is></c>`;
  }
}

function createPackageParts(sheetCount: number): Record<string, string> {
  const mapSheets = (encode: (sheetNumber: number) => string): string =>
    Array.from({ length: sheetCount }, (_, index) => encode(index + 1)).join('');
  const encodeOverride = (part: string, type: string): string =>
    `<Override PartName="/xl/${part}.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
  const encodeRelationship = (id: number, type: string, target: string): string =>
    `<Relationship Id="rId${id}" Type="${RELATIONSHIPS}/${type}" Target="${target}.xml"/>`;
  const wrapRelationships = (xml: string): string =>
    `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${xml}</Relationships>`;
  const sheets = mapSheets((id) => `<sheet name="records${id > 1 ? ` ${id}` : ''}" sheetId="${id}" r:id="rId${id}"/>`);
  return {
    '[Content_Types].xml':
      `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>` +
      '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
      `${encodeOverride('workbook', 'sheet.main')}${encodeOverride('styles', 'styles')}` +
      `${mapSheets((id) => encodeOverride(`worksheets/sheet${id}`, 'worksheet'))}</Types>`,
    '_rels/.rels': wrapRelationships(encodeRelationship(1, 'officeDocument', 'xl/workbook')),
    'xl/workbook.xml': `<workbook ${MAIN_NAMESPACE} xmlns:r="${RELATIONSHIPS}"><bookViews><workbookView/></bookViews><sheets>${sheets}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': wrapRelationships(
      mapSheets((id) => encodeRelationship(id, 'worksheet', `worksheets/sheet${id}`)) +
        encodeRelationship(sheetCount + 1, 'styles', 'styles'),
    ),
    'xl/styles.xml': STYLES,
  };
}

function getColumnLetters(index: number): string {
  return (index >= 26 ? getColumnLetters(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));
}
