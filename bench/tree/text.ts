// Compares the words that Gleaner reads in a response with Chromium's innerText and accessibility tree.
// node bench/tree/text.ts [--every N] [--offset N] [--examples N] [--cache DIRECTORY]

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { toText } from '../../src/extract/write/text.ts';
import { getAllElements, getElementsByTagName } from '../../src/page/elements.ts';
import { Page } from '../../src/page/page.ts';
import { isHidden } from '../../src/page/visibility.ts';
import { readHtml, readLabels, readSwdeSites } from '../corpus.ts';
import { openOfflineTab } from './offline-tab.ts';

const stringOption = { type: 'string' } as const;
const { values } = parseArgs({
  options: { every: stringOption, offset: stringOption, examples: stringOption, cache: stringOption },
});
const [every, offset, exampleCount] = [values.every ?? 1, values.offset ?? 0, values.examples ?? 0].map(Number);

const DESCRIPTIONS = {
  fused: 'Gleaner joins words that innerText separates',
  split: 'Gleaner separates words that innerText joins',
  missing: 'In innerText and the accessibility tree, but not read',
  duplicate: 'In innerText only (aria-hidden), and not read',
  extra: 'Read as visible, but in neither',
  collapsed: 'Hidden, and read on purpose (closed tabs and menus)',
};
type DifferenceClass = keyof typeof DESCRIPTIONS;

function* iteratePages() {
  for (const variable of ['WCXB_DIR', 'ARTICLES_DIR'] as const) {
    for (const { id } of readLabels(variable))
      yield { id: `${variable.slice(0, -4)}-${id}`, read: () => new Page({ body: readHtml(id, variable) }).source };
  }
  // The pages of one SWDE site share a template, so a few represent it.
  for (const { site, pages } of readSwdeSites()) {
    for (const { id, html } of pages.slice(0, 3)) yield { id: `${site}-${id}`, read: () => html };
  }
}

/** Runs in the page. Removes what differs only because scripts are off, and opens `<details>` as Gleaner does. */
function readInnerText() {
  for (const element of document.querySelectorAll('noscript')) element.remove();
  for (const details of document.querySelectorAll('details')) {
    details.removeAttribute('name');
    details.open = true;
  }
  const style = document.head.appendChild(document.createElement('style'));
  style.textContent = '* { content-visibility: visible !important }';
  return document.body?.innerText ?? '';
}

await using chromium = await openOfflineTab();
const devTools = await chromium.tab.context().newCDPSession(chromium.tab);

async function readInChromium(id: string, html: string): Promise<{ innerText: string; accessibleText: string }> {
  const cachePath = values.cache && join(values.cache, `${id}.json`);
  if (cachePath && existsSync(cachePath)) return JSON.parse(readFileSync(cachePath, 'utf8'));
  await chromium.load(html);
  const innerText = await chromium.tab.evaluate(readInnerText);
  const { nodes } = await devTools.send('Accessibility.getFullAXTree');
  const names = nodes.filter(({ role }) => /^(?:StaticText|option)$/.test(role?.value)).map(({ name }) => name?.value);
  const result = { innerText, accessibleText: names.join(' ') };
  if (cachePath) {
    mkdirSync(values.cache!, { recursive: true });
    writeFileSync(cachePath, JSON.stringify(result));
  }
  return result;
}

/** Upper case cancels `text-transform`, and NFKC the superscript digits. */
function splitWords(text: string): string[] {
  const normalized = text.replace(/[\xad\u200b\u2060\ufeff]/g, '').normalize('NFKC');
  return normalized.toUpperCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

function countWords(words: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

function takeWord(counts: Map<string, number>, word: string): boolean {
  const count = counts.get(word) ?? 0;
  counts.set(word, Math.max(0, count - 1));
  return count > 0;
}

/** The multiset difference, in the order of `words`. */
function subtractWords(words: string[], others: string[]): string[] {
  const counts = countWords(others);
  return words.filter((word) => !takeWord(counts, word));
}

/** Finds the runs of consecutive `parts` that concatenate to one of `wholes`, and removes both from their counts. */
function takeConcatenations(parts: string[], partCounts: Map<string, number>, wholes: Map<string, number>): string[] {
  const runs: string[] = [];
  for (let start = 0; start < parts.length; start++) {
    for (let length = 2; length <= 12 && start + length <= parts.length && partCounts.get(parts[start]); length++) {
      const run = parts.slice(start, start + length);
      if (!takeWord(wholes, run.join(''))) continue;
      for (const part of run) takeWord(partCounts, part);
      runs.push(run.join('|'));
      start += length - 1;
      break;
    }
  }
  return runs;
}

function classifyDifferences(page: Page, expected: string[], accessible: string[]): Record<DifferenceClass, string[]> {
  const roots = [page.document];
  const actual = splitWords(toText({ roots, omit: new Set(getElementsByTagName(page, 'math')) }));
  const hiddenOrMath = getAllElements(page).filter((element) => element.name === 'math' || isHidden(element));
  const visible = splitWords(toText({ roots, omit: new Set(hiddenOrMath) }));
  const unread = countWords(subtractWords(expected, actual));
  const unexpected = countWords(subtractWords(visible, expected));
  const fused = takeConcatenations(expected, unread, unexpected);
  const split = takeConcatenations(visible, unexpected, unread);
  const notRead = expected.filter((word) => takeWord(unread, word));
  const accessibleUnread = countWords(subtractWords(accessible, actual));
  const { missing = [], duplicate = [] } = Object.groupBy(notRead, (word) =>
    takeWord(accessibleUnread, word) ? 'missing' : 'duplicate',
  );
  const extra = subtractWords(
    visible.filter((word) => takeWord(unexpected, word)),
    subtractWords(accessible, expected),
  );
  return { fused, split, missing, duplicate, extra, collapsed: subtractWords(actual, visible) };
}

const results: { id: string; differences: Record<DifferenceClass, string[]> }[] = [];
let wordCount = 0;
for (const { id, read } of iteratePages().filter((_, index) => index % every === offset)) {
  const html = read();
  const { innerText, accessibleText } = await readInChromium(id, html);
  const expected = splitWords(innerText);
  // Some pages hide everything until a script has run.
  if (expected.length === 0) continue;
  wordCount += expected.length;
  const page = new Page({ body: html, contentType: 'text/html' });
  results.push({ id, differences: structuredClone(classifyDifferences(page, expected, splitWords(accessibleText))) });
}

console.log(`Chromium ${chromium.version}: ${results.length} pages, ${wordCount} words of innerText`);
const table = Object.entries(DESCRIPTIONS).map(([name, description]) => {
  const pages = results
    .map(({ id, differences }) => ({ id, words: differences[name] }))
    .filter(({ words }) => words.length > 0);
  for (const { id, words } of pages.sort((a, b) => b.words.length - a.words.length).slice(0, exampleCount)) {
    console.log(`${name} ${id} (${words.length}): ${words.slice(0, 12).join(' ').slice(0, 160)}`);
  }
  const words = pages.reduce((sum, page) => sum + page.words.length, 0);
  return { description, pages: pages.length, words, '%': Number(((100 * words) / wordCount).toFixed(3)) };
});
console.table(table);
