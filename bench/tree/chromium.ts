// Compares what selectors find in Gleaner's tree and in Chromium's, with scripts off, over the corpus.
// `--every N` takes every Nth page. Exits 1 when fewer than 99.5% of the page and selector pairs agree.

import { parseArgs } from 'node:util';
import { getAllElements } from '../../src/page/elements.ts';
import { Page } from '../../src/page/page.ts';
import { selectAll } from '../../src/page/select.ts';
import { getRawText } from '../../src/page/text.ts';
import { readHtml, readLabels } from '../corpus.ts';
import { openOfflineTab } from './offline-tab.ts';

const SELECTORS = [
  'table > tbody > tr',
  'body > div',
  'a[href]',
  'li:nth-child(2)',
  'head > meta',
  'h1',
  'h2 + p',
  'p a',
  'div > p:first-child',
  'ul > li > a',
  'img[src]',
  'form input',
  'tr > td:last-child',
  'select > option',
  'svg path',
  'nav a, footer a',
  'div:has(> img)',
  '[class*="title"]',
  '.container',
  'span:not(:empty)',
];
const CONTENT_TYPE = 'text/html; charset=utf-8';

/** Describes each match by its index among the page's elements, its name and the length of its text. */
function queryChromium(selectors: string[]) {
  const indexes = new Map([...document.querySelectorAll('*')].map((element, index) => [element, index]));
  const describe = (element: Element) =>
    `${indexes.get(element)} ${element.tagName.toLowerCase()} ${element.textContent.length}`;
  return selectors.map((selector) => [...document.querySelectorAll(selector)].map(describe).join());
}

function queryGleaner(body: Buffer) {
  const page = new Page({ body, contentType: CONTENT_TYPE });
  const indexes = new Map(getAllElements(page).map((element, index) => [element, index]));
  return SELECTORS.map((selector) =>
    selectAll(page.document, selector)
      .map((element) => `${indexes.get(element)} ${element.name} ${getRawText(element).length}`)
      .join(),
  );
}

const { every } = parseArgs({ options: { every: { type: 'string', default: '1' } } }).values;
// Chromium resolves these only with scripts on or inside shadow roots, so its tree is no reference for them.
const DEFERRED_CONTENT = /<template id="[BP]:|shadowrootmode|data-cfemail/;
const labels = readLabels().filter(
  ({ id }, index) => index % Number(every) === 0 && !DEFERRED_CONTENT.test(readHtml(id).toString()),
);

await using chromium = await openOfflineTab();
let agreed = 0;
for (const { id } of labels) {
  const body = readHtml(id);
  await chromium.load(body);
  const expected = await chromium.tab.evaluate(queryChromium, SELECTORS);
  const actual = queryGleaner(body);
  const differing = SELECTORS.filter((_, index) => actual[index] !== expected[index]);
  agreed += SELECTORS.length - differing.length;
  if (differing.length > 0) console.log(`${id}: ${differing.length} differ, first ${differing[0]}`);
}

const pairs = labels.length * SELECTORS.length;
console.log(
  `Chromium ${chromium.version}, ${labels.length} pages: ${agreed} of ${pairs} pairs agree (${((100 * agreed) / pairs).toFixed(2)}%)`,
);
if (agreed / pairs < 0.995) process.exitCode = 1;
