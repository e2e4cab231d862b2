import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { isPlaceholder, isUnfilled } from './placeholder.ts';
import { getUnfinishedReason } from './unfinished.ts';

const LONG_TEXT = `<p>${'The lamp is made of brass. '.repeat(60)}</p>`;
const getReason = (html, script = '<script src="/app.js"></script>') =>
  getUnfinishedReason(new Page({ body: `<main><h1>Lamp</h1>${LONG_TEXT}${html}</main>${script}` }));

test.each([
  ['<p>Loading reviews…</p>', 'loading message'],
  ['<div id=reviews>Inapakia maoni…</div>', 'loading message'],
  ['<section id=reviews><h2>Maoni</h2><p>Inapakia…</p></section>', 'loading message'],
  ['<div aria-busy=true><div></div></div>', 'aria-busy'],
  ['<div class="card skeleton"><div></div></div>', 'skeleton'],
  ['<table><thead><tr><th>Price</thead><tbody></tbody></table>', 'table body'],
  ['<table><tr><th>Price</tr><tbody></tbody></table>', 'table body'],
  ['<div hx-get=/reviews hx-trigger="load delay:1s">Reviews</div>', 'htmx'],
  ['<product-reviews sku=1></product-reviews>', '<product-reviews>'],
  ['<price-tag><span slot=label>Price</span></price-tag>', '<price-tag>'],
  ['<turbo-frame src=/reviews>Reviews</turbo-frame>', '<turbo-frame>'],
  ['<h2>Price</h2><!--$?--><template id="B:0"></template><p>Soon</p><!--/$-->', 'Suspense'],
  ['<h2>Reviews</h2><div></div><h2>Delivery</h2><p>Free.</p>', 'under a heading'],
  ['<h2>Reviews</h2><!--[-1--><!--]-->', 'under a heading'],
  ['<script>__sveltekit_a1.resolve(1, () => [])</script>', 'streamed promise'],
  ['<sl-format-number value=3></sl-format-number>', '<sl-format-number>'],
  ['<ul><li>Loading…</li></ul>', 'loading message'],
  ['<ul><li class=skeleton></li></ul>', 'skeleton'],
  ['<span x-text=price></span>', 'binding'],
  ['<p>Price: {{ price }}</p>', 'binding'],
  ['<p>Stock: <span id=stock></span></p><script>document.querySelector("#stock").textContent = 3</script>', 'fills'],
])('%s is unfinished', (html, reason) => {
  expect(getReason(html)).toContain(reason);
});

test.each([
  '',
  '<h2>Loading</h2><p>Lift the lamp into the van.</p>',
  '<p>And so on…</p>',
  '<div hidden>Loading…</div><button><span>Loading…</span></button>',
  '<footer><p>Loading…</p></footer>',
  '<h2>Sponsors</h2><div id=ad-slot></div>',
  '<pre><code>{{ price }}</code></pre>',
  '<div hx-get=/more hx-trigger=click>More</div>',
  '<ion-icon name=star></ion-icon><page-section><p>Text</p></page-section>',
  '<div id=top></div><p>Text</p>',
])('%s is complete', (html) => {
  expect(getReason(html)).toBeUndefined();
});

test('a page without scripts is complete', () => {
  expect(getReason('<p>Loading…</p>', '')).toBeUndefined();
});

test('an empty mount point is an app shell', () => {
  expect(getUnfinishedReason(new Page({ body: '<div id=root></div><script src=a.js></script>' }))).toContain('shell');
});

test.each(['Loading…', 'Loading data, please wait', 'Daten werden geladen…', 'Bitte warten', 'データを読み込み中...'])(
  '"%s" is a placeholder',
  (text) => expect(isPlaceholder(text)).toBe(true),
);

test.each(['Loading dock', 'Front loading', 'Downloading…', 'Schokoladen...', '$24.50'])(
  '"%s" is not a placeholder',
  (text) => expect(isPlaceholder(text)).toBe(false),
);

test('a progress message in any language may be unfilled', () => {
  expect([isUnfilled('Inapakia bei…'), isUnfilled('Inapakia bei')]).toEqual([true, false]);
});
