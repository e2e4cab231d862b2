import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, test, vi } from 'vitest';
import rowSchema from '../../../schemas/crawl-row.schema.json' with { type: 'json' };
import summarySchema from '../../../schemas/crawl-summary.schema.json' with { type: 'json' };
import { buildPage, getPaths, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { createRedirect } from '../../../test/gleaner.ts';

const LAMP = `<!doctype html><html lang="nb"><title>Lamp – Shop</title>
<meta name="description" content="A red lamp"><meta name="robots" content="noindex"><meta property="og:type" content="product">
<link rel="canonical" href="/lamp">
<script type="application/ld+json">{broken</script>
<script type="application/ld+json">{"@graph":[{"@type":"Product","offers":{"@type":"Offer","price":19.5}},
  {"@type":"Article","datePublished":"2024-03-05T10:00:00Z","dateModified":"2024-04-01","author":{"name":"Shop staff"}}]}</script>
<main><h1>Red lamp</h1><h2>Details</h2><p>It weighs 3 kg. <span class="md:price">€19.50</span> <b id="7">L-7</b></p>
<img class="hero" src="lamp.jpg" data-stock="12"></main>
<a href="#top">top</a><a href="mailto:a@shop.example">mail</a><a href="/lamp">self</a><a href="https://other.example/">other</a>`;

test('a row holds the built-in columns and every kind of field', async () => {
  const { site, crawl } = await setUpCrawl({ '/lamp': { body: LAMP, headers: { 'x-robots-tag': 'nofollow' } } });
  const fields = {
    weight: 'regex:(\\d+) kg',
    stock: 'rawregex:data-stock="(\\d+)"',
    price: 'jsonld:Product.offers.price',
    kind: 'meta:og:type',
    section: 'tag:h2',
    label: 'class:md:price',
    sku: 'id:7',
    image: 'css:img.hero@src',
    heading: 'xpath://main/h1',
    absent: 'css:.none',
  };
  const summary = await crawl('/lamp', { fields, textChars: 30 });
  expect(summary.rows).toEqual([
    {
      url: site.url('/lamp'),
      status: 200,
      final_url: site.url('/lamp'),
      title: 'Lamp – Shop',
      meta_description: 'A red lamp',
      h1: 'Red lamp',
      lang: 'nb',
      canonical: site.url('/lamp'),
      robots: 'noindex,nofollow',
      published: '2024-03-05',
      modified: '2024-04-01',
      author: 'Shop staff',
      words: expect.any(Number),
      excerpt: expect.stringMatching(/^.{10,30}$/),
      schema_types: 'Article|Offer|Product',
      internal_links: 1,
      external_links: 1,
      images: 1,
      weight: '3',
      stock: '12',
      price: 19.5,
      kind: 'product',
      section: 'Details',
      label: '€19.50',
      sku: 'L-7',
      image: site.url('/lamp.jpg'),
      heading: 'Red lamp',
      absent: null,
      error: null,
    },
  ]);
  expect(summary.fields).toEqual(Object.keys(summary.rows[0]));
  expect(summary.fill_rates).toMatchObject({ price: 1, absent: 0 });
});

test('pages that fail get rows without values, and all fits the published schemas', async () => {
  const { site, crawl } = await setUpCrawl({
    '/': buildPage('Home', ['/old', '/data', '/reset', '/lamp'], '<table><tr><td>1</table>'),
    '/old': createRedirect('/new', 301),
    '/new': { status: 403, body: buildPage('Forbidden') },
    '/data': { json: {} },
    '/reset': (_request, response) => void response.destroy(),
    '/lamp': LAMP,
  });
  const summary = await crawl('/', { tables: true, field: 'price=jsonld:Product.offers.price', timeoutSeconds: 0.5 });
  expect(summary).toMatchObject({
    pages: 5,
    ok_pages: 2,
    statuses: { 0: 1, 200: 3, 403: 1 },
    fill_rates: { price: 0.5 },
  });
  expect(summary.rows[1]).toMatchObject({ status: 403, final_url: site.url('/new'), title: null });
  expect(summary.rows[2]).toMatchObject({ status: 200, words: null, error: expect.stringContaining('not HTML') });
  const validate = addFormats(new Ajv2020({ allowUnionTypes: true }))
    .addSchema(rowSchema)
    .compile(summarySchema);
  expect(validate(summary) || validate.errors).toBe(true);
});

test('each gives a row for every item, with fields relative to it', async () => {
  const items = `<table><tr class=item><td><a href="/a.pdf">A</a> 5 kg<tr><td class=age>2h<tr class=item><td>B</table>`;
  const { site, crawl } = await setUpCrawl({ '/': buildPage('List', ['/about'], items), '/about': buildPage('About') });
  const field = ['title=css:td', 'link=css:a@href', 'age=css:+ tr .age', 'weight=regex:(\\d+) kg'];
  const summary = await crawl('/', { each: 'tr.item', field });
  expect(summary.rows).toMatchObject([
    { title: 'A 5 kg', link: site.url('/a.pdf'), age: '2h', weight: '5', h1: 'List' },
    { title: 'B', link: null, age: null, weight: null },
  ]);
  expect(summary).toMatchObject({ pages: 2, total_rows: 2, fill_rates: { link: 0.5 } });
  expect(summary.notes.join()).toContain('no match for "tr.item"');
});

test('tables have their spans expanded, and say when they are cut', async () => {
  const spans = '<table><tr><th>Region<th>City<tr><td rowspan=2>North<td>Oslo<tr><td>Bodø</table>';
  const { crawl } = await setUpCrawl({
    '/': buildPage('Tables', [], spans + `<table>${'<tr><td>x'.repeat(51)}</table>`.repeat(5)),
  });
  const { rows, notes } = await crawl('/', { tables: true });
  expect(rows[0].tables[0].map(String)).toEqual(['Region,City', 'North,Oslo', 'North,Bodø']);
  expect(rows[0].tables.map((table) => table.length)).toEqual([3, 50, 50, 50, 50]);
  expect(notes.join()).toMatch(/first 5 tables.*first 50 rows/);
});

test('format, compile and the API surface come from the same pages', async () => {
  const { site, gleaner, crawl } = await setUpCrawl({
    '/': buildPage('Widgets', ['/api', '/gone']),
    '/api': buildPage('API', [], '<h2>spin(speed)</h2><p>Spins the <b>widget</b>.</p>'),
  });
  const summary = await crawl('/', { format: 'markdown', compile: true, extract: 'api-surface' });
  expect(summary.rows[1].content).toContain('Spins the **widget**.');
  expect(summary.apiSurface.modules[1].functions).toMatchObject([{ name: 'spin' }]);
  expect(summary.apiSurface.errors).toMatchObject([{ url: site.url('/gone') }]);
  const { data } = await gleaner.getResult({ responseId: summary.responseId });
  expect(data.text).toContain('2. [API](#page-2)');
  expect(data.text).toContain(`Source: <${site.url('/api')}>`);
});

test('a saved field is found again after a redesign', async () => {
  const product = (name: string) =>
    buildPage(
      'Lamp',
      [],
      `<p>A fine lamp.</p><div class="buy"><span class="${name}" itemprop="price">$19.50</span></div>`,
    );
  const { site, crawl } = await setUpCrawl({ '/': product('price') });
  await crawl('/', { field: 'price=css:.price', autoSave: true });
  site.route({ '/': product('amount') });
  const { rows, notes } = await crawl('/', { field: 'price=css:.price', adaptive: true });
  expect(rows[0].price).toBe('$19.50');
  expect(notes.join()).toContain('"price" matched nothing and was relocated');
});

test('a placeholder is never a value', async () => {
  const { crawl } = await setUpCrawl({ '/': buildPage('Lamp', [], '<p class=price>Loading…</p>') });
  const { rows, notes } = await crawl('/', { field: 'price=css:.price', mode: 'fast' });
  expect(rows[0].price).toBeNull();
  expect(notes.join()).toMatch(/placeholder.*probably needs JavaScript/);
});

test('in the CSV no text is a formula, and numbers stay numbers', async () => {
  const cells = ['=1+1', '@SUM(A1)', '-5', '+3.5', '-2+cmd', 'a "b", c', 'Bodø'];
  const { home, crawl } = await setUpCrawl({
    '/': buildPage('Cells', [], cells.map((cell) => `<li>${cell}</li>`).join('')),
  });
  const { out } = await crawl('/', { each: 'li', fields: { ['__proto__']: 'css::scope' }, out: 'rows.csv' });
  expect(readFileSync(join(home, 'rows.csv'), 'utf8')).toMatch(
    /^\uFEFFurl,status,final_url,.*,images,__proto__,error\r\n/,
  );
  const written = readFileSync(out, 'utf8').split('\r\n').slice(1, -1);
  const expected = ["'=1+1", "'@SUM(A1)", '-5', '+3.5', "'-2+cmd", '"a ""b"", c"', 'Bodø'];
  expect(written.map((line, index) => line.endsWith(`,${expected[index]},`))).toEqual(cells.map(() => true));
});

test('worker threads give the rows that the main thread gives', async () => {
  const text = '<p>Some <b>words</b> in a paragraph that is long enough to be content.</p>'.repeat(300);
  const route = ({ path }) =>
    buildPage(
      `Page ${path}`,
      [1, 2, 3].map((k) => `/${3 * Number(path.slice(1)) + k}`),
      text,
    );
  const { crawl } = await setUpCrawl({ '/robots.txt': { status: 404 }, '*': route });
  const onWorker = vi.fn();
  process.once('worker', onWorker);
  const { out } = await crawl('/0', { maxPages: 400, perHostConcurrency: 16, field: 'bold=tag:b', out: 'rows.jsonl' });
  const rows = readTable(out);
  expect(rows.map((row) => [row.title, row.bold])).toEqual(getPaths(rows).map((path) => [`Page ${path}`, 'words']));
  expect(new Set(getPaths(rows)).size).toBe(400);
  expect(onWorker).toHaveBeenCalledTimes(Number(availableParallelism() > 1));
});

test.each([
  [{ field: 'price' }, 'name=kind:argument'],
  [{ field: 'price=money:x' }, 'not a kind'],
  [{ field: 'price=regex:(' }, 'Field "price"'],
  [{ field: 'price=css:[' }, 'Field "price"'],
  [{ field: 'price=jsonld:price' }, 'Type.path'],
  [{ field: ['a=tag:p', 'a=tag:b'] }, 'Two fields'],
  [{ field: 'url=css:a@href' }, 'Rename'],
  [{ include: '(' }, 'include'],
  [{ start: '/catalog' }, 'not absolute'],
  [{ out: 'rows.ods' }, '.csv or .jsonl'],
  [{ limit: 5 }, 'maxPages'],
])('%j is refused before any request', async (params, message) => {
  const { site, crawl } = await setUpCrawl();
  await expect(crawl('/', params)).rejects.toMatchObject({
    code: 'INPUT_INVALID',
    message: expect.stringContaining(message),
  });
  expect(site.requests).toEqual([]);
});
