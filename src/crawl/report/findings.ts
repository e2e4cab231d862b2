import type { Row } from '../row.ts';
import type { SinkContext } from '../sink.ts';
import { normalizeUrl } from '../urls.ts';

/** A list truncated to its first items, with its full length. */
export interface Sample<T> {
  items: T[];
  total: number;
}

export interface BrokenLink {
  url: string;
  status: number;
  error: string;
  linkedFrom: Sample<string>;
}

export interface Findings {
  broken: Sample<BrokenLink>;
  duplicateTitles: Sample<{ title: string; urls: Sample<string> }>;
  rows: Sample<Row>;
}

/** A browser lays out and sorts this many rows in about a second. */
const MAX_ROWS = 2000;
const MAX_FINDINGS = 1000;
const MAX_URLS = 20;
const BROKEN_CODES = ['HTTP_ERROR', 'NETWORK_ERROR', 'TIMEOUT'];

/** Collects the report's broken links, duplicate titles and row sample. `truncateRow` bounds the size of a row. */
export async function collectFindings(context: SinkContext, truncateRow: (row: Row) => Row): Promise<Findings> {
  const findings: Findings = { broken: createSample(), duplicateTitles: createSample(), rows: createSample() };
  for await (const rows of context.readRows())
    for (const row of rows)
      addToSample(findings.rows, findings.rows.total < MAX_ROWS ? truncateRow(row) : row, MAX_ROWS);
  const titles = new Map<string, Sample<string>>();
  for await (const pages of context.readPages()) {
    for (const page of pages) {
      const { url, status, error, cells, foundOn } = page;
      if (typeof cells?.title === 'string')
        addToSample(titles.getOrInsertComputed(cells.title, createSample), url, MAX_URLS);
      if (!error || (status < 400 && !BROKEN_CODES.includes(error.code))) continue;
      const linkedFrom = foundOn ? { items: [foundOn], total: 1 } : createSample<string>();
      addToSample(findings.broken, { url, status, error: error.message, linkedFrom }, MAX_FINDINGS);
    }
  }
  const duplicates = titles.entries().filter(([, urls]) => urls.total > 1);
  for (const [title, urls] of duplicates.toArray().sort((a, b) => b[1].total - a[1].total)) {
    addToSample(findings.duplicateTitles, { title, urls }, MAX_FINDINGS);
  }
  if (findings.broken.total > 0) await addLinkingPages(context, findings.broken.items);
  return findings;
}

async function addLinkingPages(context: SinkContext, broken: BrokenLink[]): Promise<void> {
  const byKey = new Map(broken.map(({ url, linkedFrom }) => [normalizeUrl(url), linkedFrom]));
  const byUrl = new Map<string, Sample<string> | undefined>();
  for await (const pages of context.readPages()) {
    for (const { url, links = [] } of pages) {
      const targets = new Set(
        links.map((link) => byUrl.getOrInsertComputed(link, () => byKey.get(normalizeUrl(link)))),
      );
      for (const sources of targets) if (sources && sources.items[0] !== url) addToSample(sources, url, MAX_URLS);
    }
  }
}

function createSample<T>(): Sample<T> {
  return { items: [], total: 0 };
}

function addToSample<T>(sample: Sample<T>, item: T, limit: number): void {
  if (sample.total++ < limit) sample.items.push(item);
}
