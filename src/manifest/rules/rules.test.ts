import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { compileManifest } from '../compile.ts';
import { readManifestPage } from '../run.ts';

function runRules(
  primitive: string,
  fields: object,
  body: string,
  { url = 'https://shop.example/a', clean }: { url?: string; clean?: object } = {},
) {
  const manifest = {
    name: 'm',
    kind: 'recipe',
    description: 'Test',
    urlPatterns: ['https://:host/:path*'],
    recipe: { primitive, fields, clean },
  };
  return readManifestPage(compileManifest(JSON.stringify(manifest), 'm.json'), url, new Page({ body, url }));
}

test('constants, templates and page facts', async () => {
  const body = `<meta property="og:title" content="Lamp"><h2> </h2><h3>Brass</h3><img class=hero src="/l.png">
    <table><tr><th>SKU<td>L-1</table><i>1</i><i>x</i><i>3</i>
    <script type="application/ld+json">{"@graph":[{"@type":"Product","offers":{"price":"19.95"}}]}</script>
    <script id="__NEXT_DATA__" type="application/json">{"props":{"sizes":[{"id":"S"},{"id":"M"}]}}</script>`;
  const { value, missing } = await runRules(
    'html.extract',
    {
      texts: ['$', 'a | b', '{{host}} | Shop', ' {{path}} ', '{{path}}|uppercase', 1, { value: { css: 'x' } }],
      nested: { object: { title: { meta: ['title', 'og:title'] }, unknown: { nothing: 1 } } },
      material: { selectorText: ['h1', 'h2', 'h3'] },
      image: { css: 'img.hero', attribute: 'src' },
      sku: { xpath: '//th[.="SKU"]/following-sibling::td' },
      numbers: { css: 'i', all: true, transform: 'number' },
      price: { firstOf: [{ css: '.price' }, { jsonLd: 'Product.offers.price' }], transform: 'number' },
      sizes: { each: { state: '__NEXT_DATA__.props.sizes' }, fields: { size: '$.id' } },
      sale: { css: '.sale' },
    },
    body,
  );
  expect(value).toEqual({
    texts: ['$', 'a | b', 'shop.example | Shop', ' a ', 'A', 1, { css: 'x' }],
    nested: { title: 'Lamp' },
    material: 'Brass',
    image: 'https://shop.example/l.png',
    sku: 'L-1',
    numbers: [1, 3],
    price: 19.95,
    sizes: [{ size: 'S' }, { size: 'M' }],
  });
  expect(missing).toEqual(['sale']);
});

test('a field of a record is missing only when no record has it', async () => {
  const fields = {
    rows: { each: 'tr.item', fields: { id: '@data-id', age: '+ tr .age', price: '.price', stock: 'b' } },
  };
  const body =
    '<table><tr class=item data-id=1><td><b>Loading…</b><tr><td class=age>2h<tr class=item data-id=2><td><b>4</b></table>';
  expect(await runRules('html.extract', fields, body)).toMatchObject({
    value: {
      rows: [
        { id: '1', age: '2h' },
        { id: '2', stock: '4' },
      ],
    },
    missing: ['rows.price', 'rows.stock'],
    placeholders: ['rows.stock'],
  });
});

test('clean applies to regexes on HTML, whether they name tags or not', async () => {
  const fields = {
    a: { regex: 'Price: (\\d+)' },
    b: { regex: '<p id=x>(.*?)</p>' },
    c: { regex: 'id=(?<id>\\w)', group: 'id' },
  };
  const clean = { stripTags: true, collapseWhitespace: true };
  const { value } = await runRules('html.extract', fields, '<p id=x>Price: <b>12</b> </p>', { clean });
  expect(value).toEqual({ a: '12', b: 'Price: 12', c: 'x' });
});

test('tokens and sectionList', async () => {
  const text =
    'Indexed (abc) Menu: -OverviewGetting started API! Overview Loading x End. Files: (src/a.ts), README.md; This is b/c';
  const sectionList = {
    afterRegex: 'menu:',
    before: 'End',
    knownPhrases: ['Getting Started'],
    rejectPrefixes: 'Load',
    minLength: 2,
  };
  const fields = {
    files: { tokens: { after: 'Files:', while: 'sourcePath' } },
    none: { tokens: { after: 'Nowhere' } },
    names: { sectionList },
  };
  expect((await runRules('text.extract', fields, text)).value).toEqual({
    files: ['src/a.ts', 'README.md'],
    none: [],
    names: ['Overview', 'Getting Started', 'API'],
  });
});

test('JSON walks', async () => {
  const body = JSON.stringify({
    head: { label: 'Views', more: { label: '12 Comments' } },
    items: [
      { c: { id: 1, text: { runs: [{ text: 'a' }, { text: 'b' }] }, pin: null } },
      { c: { id: 1 } },
      { c: { id: 2, by: { deep: { name: 'N' } } } },
      { c: { id: 3 } },
    ],
  });
  const emit = {
    id: 'c.id',
    text: { path: 'c.text', transform: 'runsText' },
    pinned: { exists: 'c.pin' },
    by: { transform: { firstStringByKey: ['name'] } },
  };
  const fields = {
    rows: { collect: [{ walkObjects: { when: { has: ['c', 'c.id'] }, emit } }], dedupeBy: 'id', maxItems: 2 },
    count: { walkObjects: { first: { path: 'label', preferIncludes: 'Comments' } } },
    label: { path: 'head.label' },
  };
  expect((await runRules('json.extract', fields, body)).value).toEqual({
    rows: [
      { id: 1, text: 'ab', pinned: true },
      { id: 2, pinned: false, by: 'N' },
    ],
    count: '12 Comments',
    label: 'Views',
  });
});

test('documentation pages', async () => {
  const fields = {
    platform: { kind: 'docsitePlatform' },
    version: { kind: 'docsiteVersion' },
    trail: { kind: 'breadcrumbs', selectors: ['nav a'] },
    sections: { kind: 'headingSections', rootSelectors: ['article', 'main'], contentChars: 12 },
    api: { kind: 'mdnSignature' },
  };
  const body = `<h2>Outside</h2><main><h1 id=top>at()</h1><pre><code class="language-js">at(\n  index)</code></pre>
    <h2><a href="#parameters">Parameters</a></h2><dl><dt><code>index</code> Optional<dd>Where.</dl><h2>Return value</h2>The item.</main>`;
  const runAt = async (url: string) => (await runRules('html.extract', fields, body, { url })).value;
  expect(await runAt('https://developer.mozilla.org/web-api/array_methods/at')).toEqual({
    platform: 'mdn',
    trail: ['Web Api', 'Array Methods'],
    sections: [
      {
        heading: 'at()',
        level: 1,
        anchor: '#top',
        content: 'at( index) …',
        codeBlocks: [{ language: 'js', code: 'at(\n  index)' }],
      },
      { heading: 'Parameters', level: 2, anchor: '#parameters', content: 'index Optio…', codeBlocks: [] },
      { heading: 'Return value', level: 2, content: 'The item.', codeBlocks: [] },
    ],
    api: {
      name: 'at()',
      signature: 'at(\n  index)',
      parameters: [{ name: 'index', description: 'Where.' }],
      returns: { description: 'The item.' },
    },
  });
  expect(await runAt('https://lamp.readthedocs.io/en/2.1/a')).toMatchObject({
    platform: 'readthedocs',
    version: '2.1',
  });
  expect(await runAt('https://lamp.example/docs/next/a')).toMatchObject({ platform: 'unknown', version: 'next' });
  expect(await runAt('https://lamp.example/blog/next')).not.toHaveProperty('version');
});

test.for([
  '<div><h2>A</h2><span>[<a href="/edit">edit</a>]</span></div><p>One</p><div><h2>B</h2></div><p>Two</p>',
  '<section><header><h2>A</h2></header><div>One</div></section><section><h2>B</h2>Two</section><p>Footer</p>',
  '<h2>A</h2><div><p>One</p><div><h2>B</h2><p>Two</p></div></div>',
])('a section ends at the next heading in %s', async (body) => {
  const { value } = await runRules('html.extract', { sections: { kind: 'headingSections' } }, body);
  expect(value.sections.map(({ heading, content }) => [heading, content])).toEqual([
    ['A', 'One'],
    ['B', 'Two'],
  ]);
});

test('value types are transforms, and use the locale of the page', async () => {
  const body = '<html lang="de-DE"><p><del>1.499,00 €</del> 1.299,00 €</p><i>5. März 2024</i><b>1.200</b><b>bald</b>';
  const fields = {
    price: { css: 'p', transform: 'money' },
    day: { css: 'i', transform: 'date' },
    count: { css: 'b', transform: 'integer' },
    texts: { css: 'b', transform: 'list' },
    due: { css: 'b + b', transform: 'date' },
  };
  const { value, notes } = await runRules('html.extract', fields, body);
  expect(value).toEqual({
    price: 1299,
    price_currency: 'EUR',
    day: '2024-03-05',
    count: 1200,
    texts: ['1.200', 'bald'],
  });
  expect(notes).toEqual([expect.stringContaining('as date: "bald"')]);
});
