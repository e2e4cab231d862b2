import { classifyFailure } from './failures.ts';
import { MAX_EXAMPLES } from './frontier.ts';
import { DOWNLOAD_LABEL, getPosition } from './records/page-data.ts';
import type { BuiltRow } from './row-builder.ts';
import type { PageError, PageRecord, Row } from './row.ts';

const MAX_SAMPLE_ROWS = 25;
export const MIN_CONTENT_WORDS = 50;
export const EXCEL_CELL_LENGTH = 32_767;

/** The failed pages that have one cause. `message` and `stack` are those of the first. */
export interface ErrorGroup extends Pick<PageError, 'message' | 'stack'> {
  count: number;
  examples: string[];
}

/** The figures of a finished table that show whether a later run has lost data. */
export interface TableProfile {
  recordCount: number;
  errorRate: number;
  /** Whether the pagination of most lists ended at a failed page, as it does where the last page links to a 404. */
  endsAtFailedPage: boolean;
  /** The columns that have a value in most records. */
  filledColumns: string[];
}

/** The running totals of a crawl's summary, in constant memory. */
export class CrawlStatistics {
  pageCount = 0;
  okPageCount = 0;
  /** Pages that failed for a reason that `classifyFailure` recognizes. */
  lostPageCount = 0;
  /** First pages of top-level lists that were read. */
  listCount = 0;
  /** Top-level lists whose pagination ended at a lost page, so that the pages after it are unknown. */
  interruptedListCount = 0;
  /** The same, at a page that failed for any reason. */
  failedListCount = 0;
  /** The first failed page that `next` led to. */
  failedNextPage: PageRecord | undefined;
  renderedPageCount = 0;
  emptyPageCount = 0;
  rowCount = 0;
  okRowCount = 0;
  /** Records that have an error: a failed detail page or download, or an `outputSchema` violation. */
  invalidRowCount = 0;
  readonly invalidRowUrls: string[] = [];
  firstRowError: PageError | undefined;
  /** Input rows whose page has no record. */
  emptyInputCount = 0;
  hasContent = false;
  hasLongCell = false;
  /** The first start URL's page, which shows where the site redirects to. */
  seedPage: PageRecord | undefined;
  readonly statuses: Record<string, number> = {};
  /** By error code, which for `HTTP_ERROR` is followed by the status. */
  readonly errors: Record<string, ErrorGroup> = {};
  readonly sampleRows: Row[] = [];
  readonly #seed: string;
  readonly #filledCounts = new Map<string, number>();

  readonly #unfilledUrls: Map<string, Set<string>>;

  constructor(seed: string, requiredColumns: readonly string[] = []) {
    this.#unfilledUrls = new Map(requiredColumns.map((column) => [column, new Set()]));
    this.#seed = seed;
  }

  addPage(page: PageRecord): void {
    const { url, status, error } = page;
    const { stage, pageIndex, isClicking } = getPosition(page);
    const isNextPage = Boolean(pageIndex ?? isClicking);
    this.pageCount++;
    this.statuses[status] = (this.statuses[status] ?? 0) + 1;
    if (url === this.#seed) this.seedPage ??= page;
    if (page.mode === 'browser') this.renderedPageCount++;
    if (!error) {
      this.okPageCount++;
      if (!stage && !isNextPage && page.label !== DOWNLOAD_LABEL) this.listCount++;
      if (page.items?.length === 0) this.emptyPageCount++;
      this.hasContent ||= !(Number(page.cells?.words) < MIN_CONTENT_WORDS);
      return;
    }
    const isLost = classifyFailure(page) !== undefined;
    if (isLost) this.lostPageCount++;
    if (isNextPage) this.failedNextPage ??= page;
    if (isNextPage && !stage) this.failedListCount++;
    if (isLost && isNextPage && !stage) this.interruptedListCount++;
    const cause = error.code === 'HTTP_ERROR' ? `HTTP_ERROR ${status}` : error.code;
    const { message, stack } = error;
    const group = (this.errors[cause] ??= { count: 0, message, ...(stack && { stack }), examples: [] });
    if (group.count++ < MAX_EXAMPLES) group.examples.push(url);
  }

  /** Only records count in the fill rates: not the rows of failed pages, nor input rows without results. */
  addRows(rows: readonly BuiltRow[]): void {
    this.rowCount += rows.length;
    for (const { row, url, kind, error } of rows) {
      if (this.sampleRows.length < MAX_SAMPLE_ROWS) this.sampleRows.push(row);
      if (kind === 'empty') this.emptyInputCount++;
      if (kind !== 'record') continue;
      this.okRowCount++;
      this.firstRowError ??= error;
      if (error && this.invalidRowCount++ < MAX_EXAMPLES) this.invalidRowUrls.push(url);
      for (const column in row) {
        const value = row[column];
        if (isBlank(value)) continue;
        this.#filledCounts.set(column, this.getFilledCount(column) + 1);
        this.hasLongCell ||= typeof value === 'string' && value.length > EXCEL_CELL_LENGTH;
      }
      for (const [column, urls] of this.#unfilledUrls)
        if (urls.size < MAX_EXAMPLES && isBlank(row[column])) urls.add(url);
    }
  }

  /** Example URLs of records that lack a required column. */
  getUnfilledUrls(column: string): string[] {
    return [...(this.#unfilledUrls.get(column) ?? [])];
  }

  getFilledCount(column: string): number {
    return this.#filledCounts.get(column) ?? 0;
  }

  getProfile(): TableProfile {
    return {
      recordCount: this.okRowCount,
      errorRate: this.getErrorRate(),
      endsAtFailedPage: this.failedListCount > this.listCount / 2,
      filledColumns: [...this.#filledCounts].flatMap(([column, count]) => (count > this.okRowCount / 2 ? column : [])),
    };
  }

  /** The share of pages that failed, to four decimals. */
  getErrorRate(): number {
    return Math.round((1e4 * (this.pageCount - this.okPageCount)) / (this.pageCount || 1)) / 1e4;
  }

  /** For each column, the share of extracted rows with a value, to two decimals. For `error`, the share of all rows. */
  getFillRates(columns: readonly string[]): Record<string, number> {
    const failedRowCount = this.rowCount - this.okRowCount - this.emptyInputCount;
    const getRate = (column: string): number =>
      column === 'error'
        ? (failedRowCount + this.getFilledCount(column)) / (this.rowCount || 1)
        : this.getFilledCount(column) / (this.okRowCount || 1);
    return Object.fromEntries(columns.map((column) => [column, Math.round(100 * getRate(column)) / 100]));
  }
}

function isBlank(value: unknown): boolean {
  return value === null || value === undefined || value === '' || (Array.isArray(value) && value.length === 0);
}
