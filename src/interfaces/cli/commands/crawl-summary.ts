import { formatCount } from '../../../core/format.ts';
import { partitionColumns } from '../../../crawl/records/columns.ts';
import { stringifyCell } from '../../../crawl/sinks/schema.ts';
import type { Summary } from '../../../crawl/summary.ts';
import { truncateText } from '../../../extract/truncate.ts';
import { listFieldDefinitions } from '../../../tools/record-parameters.ts';
import { formatTable, sanitizeForTerminal } from '../output.ts';

const MAX_PREVIEW_ROWS = 5;
const MAX_CELL_LENGTH = 32;
const MAX_ERROR_GROUPS = 3;

/** Formats a crawl's summary for a terminal: warnings, a preview of the rows, and the totals. */
export function formatCrawlSummary(
  summary: Summary,
  params: Parameters<typeof listFieldDefinitions>[0],
  width: number,
): string {
  const { notes, errors, rows, fill_rates: fillRates, total_rows: rowCount, pages, ok_pages: okPageCount } = summary;
  const errorLines = Object.entries(errors)
    .toSorted(([, first], [, second]) => second.count - first.count)
    .slice(0, MAX_ERROR_GROUPS)
    .map(
      ([cause, { count, examples }]) => `${formatCount(count, 'page')} failed with ${cause}, such as ${examples[0]}`,
    );
  const warnings = [...errorLines, ...notes].map((text) => `Warning: ${text}`);

  const requested = listFieldDefinitions(params).map((definition) => definition.split('=', 1)[0]!.trim());
  const { own, builtIn } = partitionColumns(summary.fields, requested);
  const columns = own.length > 0 ? own : builtIn.filter((name) => ['url', 'status', 'title'].includes(name));
  const headers = columns.map((name) =>
    fillRates[name]! < 1 ? `${name} (${Math.round(fillRates[name]! * 100)}% filled)` : name,
  );
  const preview = rows
    .slice(0, MAX_PREVIEW_ROWS)
    .map((row) => columns.map((name) => truncateText(stringifyCell(row[name]), name === 'url' ? 60 : MAX_CELL_LENGTH)));

  const pageDetails = [
    pages > okPageCount && `${pages - okPageCount} failed`,
    summary.rendered_pages > 0 && `${summary.rendered_pages} rendered`,
    summary.queued > 0 && `${summary.queued} still queued`,
  ].filter(Boolean);
  const totals = [
    `${formatCount(rowCount, 'row')} from ${formatCount(pages, 'page')}${pageDetails.length > 0 ? ` (${pageDetails.join(', ')})` : ''}.`,
    ...[summary.out, summary.report].flatMap((path) => (path ? `Wrote ${path}` : [])),
    ...(summary.responseId ? [`Compiled document: gleaner result ${summary.responseId}`] : []),
    `Crawl ${summary.crawl_id} is ${summary.crawl_status}. --json prints the full summary.`,
  ];
  const table = preview.length > 0 ? formatTable([headers, ...preview], width).trimEnd() : '';
  return `${sanitizeForTerminal([warnings.join('\n'), table, totals.join('\n')].filter(Boolean).join('\n\n'))}\n`;
}
