import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { compileManifest } from '../compile.ts';
import { readManifestPage } from '../run.ts';

async function runRule(rule: object, body: string) {
  const url = 'https://shop.example/7';
  const written = { name: 'm', kind: 'html-extract', description: 'Test', urlPatterns: ['https://shop.example/:id'] };
  const manifest = compileManifest(JSON.stringify({ ...written, fields: { value: rule } }), 'm.json');
  return ((await readManifestPage(manifest, url, new Page({ body, url }))).value as { value?: unknown }).value;
}

test.for([
  ['<p class=price><del>$25</del> $19</p>', 19],
  ['<b class="price old">$25</b><b class=price>$19</b>', 19],
  ['<p class=price>$19 <i>-20%</i></p>', 19],
  ['<div><b class=price>$5</b></div><main><h1>Lamp</h1><b class=price>$19</b></main>', 19],
  ['<h1>Lamp</h1><div><h2>You may also like</h2><b class=price>$5</b></div>', undefined],
  ['<b class=price>$25</b><b class=price>$19</b>', undefined],
  ['<b class=price>$25</b><b class=sale-price>$19</b>', 19],
  ['<p class=price><b class=regular-price>$19</b></p>', 19],
  ['<p class=price>Was $25, now $19</p>', 19],
  ['<p class=price>$1,019<sup>95</sup></p>', 1019.95],
  ['<h1>Lamp</h1><div><a href=/8>Rug</a><b class=price>$5</b></div>', undefined],
  ['<b class=price>$10 to $20</b>', undefined],
] as const)('the sole number in %s is %s', async ([body, expected]) => {
  expect(await runRule({ css: '.price', sole: true, transform: 'soleNumber' }, body)).toBe(expected);
});

test('a selector that names a former price gets it', async () => {
  expect(await runRule({ css: 'del', sole: true, transform: 'match:\\$(\\d+)' }, '<del>$25</del>')).toBe('25');
});

test('a filter in state compares with a capture', async () => {
  const body = '<script>window.APP = { items: [{ id: 6, cents: 500 }, { id: 7, cents: 1995 }] }</script>';
  expect(await runRule({ state: 'APP.items[?(@.id==$.id)].cents', transform: 'sole|divide:100' }, body)).toBe(19.95);
});

test.for([
  ['<table><tr><th>Colour<td>Red<tr><th>Brand<td>Acme</table>', 'Acme'],
  ['<table><tr><td><b>Brand</b><td>:<td>Acme</table>', 'Acme'],
  ['<dl><dt>Brands<dd>Acme</dl>', 'Acme'],
  ['<p>Size: M<br>BRAND: Acme <i>Tools</i><br>Weight: 2 kg</p>', 'Acme Tools'],
  ['<p><b>Brand</b>: Acme | <b>Size:</b> M</p>', 'Acme'],
  ['<h4>Brand(s)</h4><p>Acme</p>', 'Acme'],
  ['<p>Brand: Acme</p><p>Brands: Others</p>', 'Acme'],
  ['<p>Brand name: Acme</p>', undefined],
  ['<table><tr><td>Brand<td><td>Size<td>M</table>', undefined],
  ['<table><tr><td>Brand<td><tr><td>Size<td>M</table>', undefined],
  ['<p>Brand:<br>Size: M</p>', undefined],
  ['<p>Brand: Acme</p><p>Brand: Other</p>', undefined],
  ['<h1>Lamp</h1><aside>Brand: Other</aside>', undefined],
] as const)('label reads %s as %s', async ([body, expected]) => {
  expect(await runRule({ label: 'Brand' }, body)).toBe(expected);
});

test.for([
  [{ label: 'By', part: 'a' }, '<p>By: <a>Ann</a>, <a>Bo</a></p>', 'Ann'],
  [{ label: 'By', part: 'a' }, '<p>By: Ann and <a>others</a></p>', 'Ann and others'],
  [{ label: 'By', within: 'dt' }, '<p>By: Cy</p><dl><dt>By<dd>Ann</dl>', 'Ann'],
  [{ label: 'By', below: true }, '<table><tr><td rowspan=2>x<td>On<td>By<tr><td>May<td>Ann</table>', 'Ann'],
  [{ label: 'By' }, '<p>By: Ann | <a>Share</a></p>', 'Ann'],
  [{ label: 'By:' }, '<p><b>By</b> Ann</p>', undefined],
  [{ css: 'li', sole: true, matching: '^\\d+-' }, '<li>Oslo<li>555-0100', '555-0100'],
  [{ css: 'p', sole: true, textNode: 2 }, '<p>Oslo<br> <br>555-0100</p>', '555-0100'],
  [{ css: 'p', sole: true, textNode: 'each', matching: '^Fax' }, '<p>Tel 1<br>Fax 2</p>', 'Fax 2'],
  [{ css: 'a', sole: true, first: true }, '<aside><a>Cy</a></aside><a>Ann</a><a>Bo</a>', 'Ann'],
] as const)('%o reads %s', async ([rule, body, expected]) => {
  expect(await runRule(rule, body)).toBe(expected);
});

test('a label yields its own value or nothing, in any layout and order', async () => {
  const layout = fc.constantFrom(
    '<table><tr><th>L<td>V</table>',
    '<dl><dt>L<dd>V</dl>',
    '<b>L:</b> V<br>',
    '<p>L: V</p>',
    '<div><span>L</span><span>V</span></div>',
  );
  const labels = fc.shuffledSubarray(['Size', 'Sizing', 'Net size', 'Colour']);
  const property = fc.asyncProperty(layout, labels, async (template, names) => {
    const body = names.map((name, index) => template.replace('V', `v${index}`).replace('L', name)).join('');
    expect(await runRule({ label: 'Size' }, body)).toBe(
      names.includes('Size') ? `v${names.indexOf('Size')}` : undefined,
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
