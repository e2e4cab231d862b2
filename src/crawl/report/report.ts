import { hash } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { escapeUTF8 } from 'entities/escape';
import { truncateText } from '../../extract/truncate.ts';
import { collectFindings, type Sample } from './findings.ts';
import { SKIP_REASONS, type SkipReason } from '../frontier.ts';
import { makeSortable, REPORT_STYLE } from './assets.ts';
import { partitionColumns } from '../records/columns.ts';
import { RESERVED_COLUMNS, type Row } from '../row.ts';
import { stringifyCell } from '../sinks/schema.ts';
import type { SinkContext } from '../sink.ts';
import type { Summary } from '../summary.ts';

const MAX_CELL_LENGTH = 200;

/** Trusted HTML. Every other value in a `markup` template is escaped. */
class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type TemplateValue = Markup | string | number | readonly TemplateValue[];

/**
 * Renders a self-contained HTML report. Its Content-Security-Policy blocks all loads and every script except the
 * sorter.
 */
export async function renderReport(
  summary: Summary,
  context: SinkContext,
  requestedColumns: readonly string[],
): Promise<string> {
  const { origin, pages, notes } = summary;
  const { own, builtIn } = partitionColumns(summary.fields, requestedColumns);
  const fields = [...own, ...builtIn];
  const { broken, duplicateTitles, rows } = await collectFindings(context, truncateCells);
  const renderLink = (url: string): Markup =>
    markup`<a href="${url}">${url.startsWith(`${origin}/`) ? url.slice(origin.length) : url}</a>`;
  const renderLinks = (urls: Sample<string>): TemplateValue => [
    urls.items.map((url) => markup`${renderLink(url)}<br>`),
    renderOverflowCount(urls),
  ];
  const script = `(${makeSortable.toString()})()`;
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash('sha256', script, 'base64')}'`;
  const figures = {
    Rows: summary.total_rows,
    Pages: pages,
    'Failed pages': pages - summary.ok_pages,
    'Broken links': broken.total,
    'Duplicate titles': duplicateTitles.total,
    'Still queued': summary.queued,
  };
  const brokenRows = broken.items.map((item) => [
    renderLink(item.url),
    markup`<span class="bad">${item.status || item.error}</span>`,
    renderLinks(item.linkedFrom),
  ]);
  const titleRows = duplicateTitles.items.map(({ title, urls }) => [
    truncateText(title, MAX_CELL_LENGTH),
    urls.total,
    renderLinks(urls),
  ]);
  const pageRows = rows.items.map((row) =>
    fields.map((field) =>
      field === 'url' && /^https?:\/\//.test(row.url) ? renderLink(row.url) : stringifyCell(row[field]),
    ),
  );
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width">
<meta name="referrer" content="no-referrer">
<title>Crawl of ${origin}</title>
<style>${new Markup(REPORT_STYLE)}</style>
<h1>Crawl of ${origin}</h1>
<p class="soft">${summary.crawled.slice(0, 16).replace('T', ' ')} UTC · crawl ${summary.crawl_id}</p>
<div class="figures">${Object.entries(figures).map(([name, count]) => markup`<div><b>${count.toLocaleString('en')}</b>${name}</div>`)}</div>
${notes.length > 0 ? markup`<ul class="notes">${notes.map((note) => markup`<li>${note}</li>`)}</ul>` : ''}
<h2>Rows</h2>
<p class="soft">Click a column to sort by it. Long cells are truncated here, but not in the output file.</p>
<div id="rows">${renderTable(
    fields.map((field) => markup`<button>${field}</button>`),
    pageRows,
  )}</div>
${renderOverflowCount(rows)}
<div class="columns">
<section><h2>Statuses</h2>${renderStatusTable(summary)}<h2>Skipped URLs</h2>${renderSkippedTable(summary)}</section>
<section><h2>Fill rates</h2>${renderFillRateTable(summary, fields)}</section>
</div>
${renderChanges(summary)}
<section id="broken"><h2>Broken links</h2>${renderTable(['URL', 'Status', 'Linked from'], brokenRows)}${renderOverflowCount(broken)}</section>
<section id="titles"><h2>Duplicate titles</h2>${renderTable(['Title', 'Pages', 'URLs'], titleRows)}${renderOverflowCount(duplicateTitles)}</section>
${rows.total > 0 ? markup`<script>${new Markup(script)}</script>` : ''}
`.text;
}

function renderChanges({ changes }: Summary): TemplateValue {
  if (!changes) return '';
  const { added, changed, removed, unchanged, unverified, sample } = changes;
  const formatChange = (value: unknown): string => truncateText(stringifyCell(value), MAX_CELL_LENGTH);
  const rows = sample.map(({ change, key, before, after }) => [
    change,
    formatChange(key),
    Object.keys(before ?? {}).map(
      (column) =>
        markup`${column}: <del>${formatChange(before![column])}</del> <ins>${formatChange(after![column])}</ins><br>`,
    ),
  ]);
  return markup`<section id="changes"><h2>Changes since the last run</h2>
<p>${added} added, ${changed} changed, ${removed} removed, ${unchanged} unchanged, ${unverified} unverified.</p>
${renderTable(['Change', 'Key', 'Differences'], rows)}${renderOverflowCount({ items: sample, total: added + changed + removed })}</section>`;
}

function renderStatusTable({ statuses, pages }: Summary): Markup {
  const rows = Object.entries(statuses).map(([status, count]) => [
    status === '0' ? 'No response' : `${status} ${STATUS_CODES[status] ?? ''}`,
    markup`<span class="${status.startsWith('2') ? '' : 'bad'}">${renderBar(count / pages)}${count}</span>`,
  ]);
  return renderTable(['Status', 'Pages'], rows);
}

function renderSkippedTable({ skipped }: Summary): Markup {
  const rows = Object.entries(skipped).map(([reason, count]) => [SKIP_REASONS[reason as SkipReason], count]);
  return renderTable(['Reason', 'URLs'], rows);
}

function renderFillRateTable({ fill_rates: rates }: Summary, columns: readonly string[]): Markup {
  const rows = columns
    .filter((column) => !RESERVED_COLUMNS.includes(column))
    .map((column) => [column, [renderBar(rates[column]!), `${Math.round(rates[column]! * 100)}%`]]);
  return renderTable(['Column', 'Rows with a value'], rows);
}

function renderBar(fraction: number): Markup {
  return markup`<span class="bar"><span style="width:${(fraction * 100).toFixed(1)}%"></span></span>`;
}

function renderTable(headers: TemplateValue[], rows: TemplateValue[][]): Markup {
  if (rows.length === 0) return markup`<p class="soft">None.</p>`;
  const body = rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>\n`);
  return markup`<table><thead><tr>${headers.map((header) => markup`<th>${header}</th>`)}</tr></thead><tbody>${body}</tbody></table>`;
}

function renderOverflowCount({ items, total }: Sample<unknown>): TemplateValue {
  return total > items.length ? markup`<span class="soft">and ${total - items.length} more</span>` : '';
}

function truncateCells(row: Row): Row {
  const cells = Object.entries(row).map(([field, value]) => [
    field,
    truncateText(stringifyCell(value), MAX_CELL_LENGTH),
  ]);
  return { ...Object.fromEntries(cells), url: row.url } as Row;
}

function markup(literals: TemplateStringsArray, ...values: TemplateValue[]): Markup {
  return new Markup(String.raw({ raw: literals }, ...values.map(serializeTemplateValue)));
}

function serializeTemplateValue(value: TemplateValue): string {
  if (value instanceof Markup) return value.text;
  return typeof value === 'object' ? value.map(serializeTemplateValue).join('') : escapeUTF8(String(value));
}
