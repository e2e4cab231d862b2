// False refusals, and the share of pages that are rendered as unfinished, on real pages:
// WCXB_DIR=… ARTICLES_DIR=… SWDE_DIR=… node bench/classification/real-pages.ts
import { classifyPage } from '../../src/extract/classification/classify-page.ts';
import { detectRefusal, shouldProbe } from '../../src/extract/classification/refusal.ts';
import { getUnfinishedReason } from '../../src/extract/classification/unfinished.ts';
import { getAllElements } from '../../src/page/elements.ts';
import { Page } from '../../src/page/page.ts';
import { readHtml, readLabels, readSwdeSites } from '../corpus.ts';

function* readPages(): Generator<{ set: string; id: string; page: Page }> {
  for (const set of ['WCXB_DIR', 'ARTICLES_DIR'] as const) {
    for (const { id, url } of readLabels(set)) {
      const pageUrl = URL.parse(url)?.href ?? `https://site.example/${id}`;
      yield { set, id, page: new Page({ body: readHtml(id, set), url: pageUrl, contentType: 'text/html' }) };
    }
  }
  for (const { site, pages } of readSwdeSites()) {
    for (const { id, html } of pages) {
      const page = new Page({ body: html, url: `https://site.example/${id}`, contentType: 'text/html' });
      yield { set: 'SWDE_DIR', id: `${site}/${id}`, page };
    }
  }
}

const table: Record<string, Record<string, number>> = {};
const microseconds = { classifyPage: 0, getUnfinishedReason: 0 };
function measureStage<T>(name: keyof typeof microseconds, run: () => T): T {
  const start = process.threadCpuUsage();
  const result = run();
  const { user, system } = process.threadCpuUsage(start);
  microseconds[name] += user + system;
  return result;
}

let pageCount = 0;
for (const { set, id, page } of readPages()) {
  getAllElements(page);
  const classification = measureStage('classifyPage', () => classifyPage(page));
  const reason = measureStage('getUnfinishedReason', () => getUnfinishedReason(page));
  const response = { url: page.url!, finalUrl: page.url!, status: 200, classification };
  const refusal = detectRefusal(response);
  if (refusal) console.log(`Refused as ${refusal}: ${set} ${id}`);
  const rows = ['pages', refusal && 'refused', shouldProbe(response) && 'probed', reason && 'unfinished'];
  for (const row of [...rows, reason?.replace(/ <.*>/, '')])
    if (row) (table[row] ??= {})[set] = (table[row][set] ?? 0) + 1;
  pageCount++;
}
console.table(table);
for (const [name, total] of Object.entries(microseconds))
  console.log(`${name}: ${Math.round(total / pageCount)} µs per page`);
