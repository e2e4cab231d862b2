import { type CrawlPlan, hasCustomHandlers } from './plan.ts';
import { getColumnName, getInitialColumns, hasDynamicColumns } from './records/columns.ts';
import { type JoinedRecord, RecordJoin } from './records/join.ts';
import { type Cells, formatPageError, type PageRecord, RESERVED_COLUMNS, type Row } from './row.ts';

export const MAX_COLUMNS = 1000;

/** A row, with what the statistics need even if `columns` leaves it out. */
export interface BuiltRow extends Pick<JoinedRecord, 'url' | 'kind' | 'error'> {
  row: Row;
}

/** Converts committed pages to rows. Every row has every column that is known so far, if only as null. */
export class RowBuilder implements Disposable {
  /** Replaced by a new array when a page adds a column. */
  columns: string[] = [];
  readonly #plan: CrawlPlan;
  readonly #hasRecordsOnly: boolean;
  readonly #hasDynamicColumns: boolean;
  readonly #join: RecordJoin;
  #blankRow: Cells = {};

  constructor(plan: CrawlPlan, columns = getInitialColumns(plan)) {
    this.#plan = plan;
    this.#join = new RecordJoin(plan.reading.input?.columns);
    this.#hasRecordsOnly = hasCustomHandlers(plan);
    this.#hasDynamicColumns = hasDynamicColumns(plan);
    this.#setColumns(columns);
  }

  get duplicateCount(): number {
    return this.#join.duplicateCount;
  }

  addPage(page: PageRecord): BuiltRow[] {
    if (!this.#hasRecordsOnly) return this.#buildRows(this.#join.addPage(page));
    const { url, error, items = [] } = page;
    return items.map((item) => ({ row: this.#selectColumns(item), url, error, kind: error ? 'failed' : 'record' }));
  }

  /** Yields the rows that no page produced: incomplete records, and input rows that made no request. */
  *finish(): Generator<BuiltRow[]> {
    for (const records of this.#join.finish()) yield this.#buildRows(records);
    const rejectedRows = this.#plan.reading.input?.rejectedRows ?? [];
    yield this.#buildRows(rejectedRows.map((rejected) => ({ ...rejected, url: '', status: 0, kind: 'failed' })));
  }

  [Symbol.dispose](): void {
    this.#join[Symbol.dispose]();
  }

  #buildRows(records: readonly JoinedRecord[]): BuiltRow[] {
    const rows: BuiltRow[] = [];
    for (const { url, status, finalUrl = null, error, values, kind } of records) {
      const cells = this.#hasDynamicColumns ? renameReservedKeys(values) : values;
      const row = this.#selectColumns(cells);
      const outcome: Cells = {
        url: url || null,
        status,
        final_url: finalUrl,
        error: error ? formatPageError(error) : null,
      };
      for (const column of RESERVED_COLUMNS) if (column in row) row[column] = outcome[column];
      // Without a column that identifies it, a failed page would be a row of nulls.
      if (kind === 'record' || Object.values(row).some((value) => value !== null)) rows.push({ row, url, error, kind });
    }
    return rows;
  }

  #selectColumns(cells: Cells): Row {
    const { columns, tables } = this.#plan.reading;
    if (this.#hasDynamicColumns && !columns) this.#addColumns(cells);
    const row = { ...this.#blankRow };
    // Without `columns`, JSON rows also keep `tables` and the keys beyond `MAX_COLUMNS`.
    const keepsOtherKeys = !columns && (tables || this.columns.length >= MAX_COLUMNS);
    for (const key in cells) if (keepsOtherKeys || Object.hasOwn(row, key)) row[key] = cells[key] ?? null;
    return row as Row;
  }

  #addColumns(cells: Cells): void {
    const isNew = (key: string): boolean =>
      !Object.hasOwn(this.#blankRow, key) && !(key === 'tables' && this.#plan.reading.tables);
    const added = Object.keys(cells)
      .filter(isNew)
      .slice(0, MAX_COLUMNS - this.columns.length);
    // `error` stays the last column of the built-in table.
    if (added.length > 0) this.#setColumns(this.columns.toSpliced(this.#hasRecordsOnly ? Infinity : -1, 0, ...added));
  }

  #setColumns(columns: string[]): void {
    this.columns = columns;
    this.#blankRow = Object.fromEntries(columns.map((column) => [column, null]));
  }
}

function renameReservedKeys(values: Cells): Cells {
  if (!RESERVED_COLUMNS.some((column) => Object.hasOwn(values, column))) return values;
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [getColumnName(key), value]));
}
