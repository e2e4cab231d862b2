import { formatCount } from '../core/format.ts';
import type { InvalidValueGroup } from '../extract/records/notes.ts';
import type { ApiSurface } from '../extract/surface/surface.ts';
import type { FrontierCounts } from './frontier.ts';
import type { CrawlRecord, CrawlStatus } from './registry.ts';
import { MAX_COLUMNS } from './row-builder.ts';
import type { Cells, Row } from './row.ts';
import { type CrawlStatistics, type ErrorGroup, EXCEL_CELL_LENGTH, MIN_CONTENT_WORDS } from './statistics.ts';
import type { CrawlTable } from './table.ts';

export interface Change {
  change: 'added' | 'changed' | 'removed';
  /** The value of the key column or, for several columns, an object of their values. */
  key: unknown;
  before: Cells | null;
  after: Cells | null;
}

export interface ChangesSummary {
  path: string;
  added: number;
  changed: number;
  removed: number;
  unchanged: number;
  /** Rows of the last run whose pages failed or were not reached. */
  unverified: number;
  /** The first changes. `before` and `after` are set only for a changed row, with the columns that differ. */
  sample: Change[];
}

/** The result of a crawl; schemas/crawl-summary.schema.json describes each key. */
export interface Summary<SampleRow = Row> {
  status: 'ok';
  origin: string;
  crawled: string;
  crawl_id: string;
  crawl_status: CrawlStatus;
  pages: number;
  ok_pages: number;
  total_rows: number;
  rendered_pages: number;
  queued: number;
  statuses: Record<string, number>;
  error_rate: number;
  errors: Record<string, ErrorGroup>;
  skipped: FrontierCounts['skipped'];
  skipped_examples: FrontierCounts['skippedExamples'];
  delay_seconds: number;
  fields: string[];
  out: string | null;
  report?: string;
  fill_rates: Record<string, number>;
  /** The values that `types` could not convert, which are null. */
  invalid_values?: InvalidValueGroup[];
  rows: SampleRow[];
  rows_in_output: number;
  notes: string[];
  changes?: ChangesSummary;
  responseId?: string;
  apiSurface?: ApiSurface;
}

export function buildSummary(
  record: CrawlRecord,
  { statistics, columns, diagnostics, duplicateCount }: CrawlTable,
  counts: FrontierCounts,
  inputNotes: string[] = [],
): Summary {
  const { id, plan, out, report, status, error } = record;
  const { seedPage, sampleRows } = statistics;
  return {
    status: 'ok',
    origin: new URL(seedPage?.finalUrl ?? plan.scope.seed).origin,
    crawled: record.updated,
    crawl_id: id,
    crawl_status: status,
    pages: statistics.pageCount,
    ok_pages: statistics.okPageCount,
    total_rows: statistics.rowCount,
    rendered_pages: statistics.renderedPageCount,
    queued: counts.queued,
    statuses: statistics.statuses,
    error_rate: statistics.getErrorRate(),
    errors: statistics.errors,
    skipped: counts.skipped,
    skipped_examples: counts.skippedExamples,
    delay_seconds: Math.max(plan.limits.delaySeconds, seedPage?.crawlDelaySeconds ?? 0),
    fields: [...columns],
    out,
    ...(report !== null && { report }),
    fill_rates: statistics.getFillRates(columns),
    ...(diagnostics.invalidValues.length > 0 && { invalid_values: diagnostics.invalidValues }),
    rows: sampleRows,
    rows_in_output: sampleRows.length,
    notes: [
      ...inputNotes,
      ...(error ? [error] : []),
      ...diagnostics.getNotes(),
      ...counts.notes.map(([text, count]) => (count > 1 ? `${text} (${count} pages)` : text)),
      ...buildNotes(record, statistics, counts, columns.length),
      ...(duplicateCount > 0
        ? [`Dropped ${formatCount(duplicateCount, 'duplicate record')} that an earlier page of the same list had.`]
        : []),
    ],
  };
}

function buildNotes(
  { plan: { limits, reading }, out }: CrawlRecord,
  statistics: CrawlStatistics,
  { queued, skipped }: FrontierCounts,
  columnCount: number,
): string[] {
  const { pageCount, okPageCount, lostPageCount, emptyPageCount, rowCount, sampleRows, failedNextPage } = statistics;
  const isCsv = out?.toLowerCase().endsWith('.csv');
  const notes = [
    queued > 0 &&
      pageCount >= limits.maxPages &&
      `Stopped at the limit of ${formatCount(limits.maxPages, 'page')} with ${formatCount(queued, 'URL')} still queued. Resume with a higher \`maxPages\` to continue.`,
    lostPageCount > 0 &&
      `${formatCount(lostPageCount, 'page')} failed for a reason that may be temporary. Retry with \`resume\`.`,
    failedNextPage &&
      `Pagination ended at a failed page, so any later pages are missing: ${failedNextPage.error?.message}`,
    okPageCount > 0 &&
      statistics.renderedPageCount === 0 &&
      !statistics.hasContent &&
      `Every page has under ${MIN_CONTENT_WORDS} words and none was rendered, so the site probably needs JavaScript. Try \`mode\` "browser".`,
    skipped.query_string &&
      `Skipped ${formatCount(skipped.query_string, 'link')} with a query string; \`keepQuery\` follows such links.`,
    skipped.endless_pattern && `Skipped ${formatCount(skipped.endless_pattern, 'URL')} of a probable crawler trap.`,
    skipped.state_changing &&
      `Skipped ${formatCount(skipped.state_changing, 'link')} that could change data under the session; \`followUnsafe\` names those to follow.`,
    statistics.invalidRowCount > 0 &&
      `Kept ${formatCount(statistics.invalidRowCount, 'incomplete or invalid record')}, with the cause in the column error. Example: ${statistics.invalidRowUrls[0]}`,
    statistics.emptyInputCount > 0 &&
      `Found no results for ${formatCount(statistics.emptyInputCount, 'input row')}. Such a row has only its own columns.`,
    reading.input?.rejectedRows.length &&
      `Made no request for ${formatCount(reading.input.rejectedRows.length, 'input row')}. ${reading.input.rejectedRows[0]!.error.message}`,
    reading.each &&
      !reading.input &&
      emptyPageCount &&
      `${formatCount(emptyPageCount, 'page')} had no match for "${reading.each}", and so no row.`,
    isCsv && reading.tables && 'CSV cannot hold tables. Write a .jsonl file to keep them.',
    isCsv && statistics.hasLongCell && `Some cells exceed Excel's ${EXCEL_CELL_LENGTH} characters. Use JSONL for them.`,
    isCsv && columnCount >= MAX_COLUMNS && `The CSV has only the first ${MAX_COLUMNS} columns; JSONL has them all.`,
    out === null &&
      rowCount > sampleRows.length &&
      `Only ${sampleRows.length} of ${rowCount} rows are shown. To write them all, resume this \`crawlId\` with \`out\`.`,
  ];
  return notes.filter((note) => typeof note === 'string');
}
