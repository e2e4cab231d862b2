import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, setUp } from '../../../test/gleaner.ts';
import { getExamples, SHOPS } from '../../../test/shops.ts';
import { renderApp, TOKEN } from '../../../test/shops/catalog.ts';

/** One page does not determine these rules. The benchmark counts their errors. */
const UNSOLVED = [
  'JSON-LD with the price before the sale',
  'titles that are cut, and a pager',
  'a list with a featured copy above it',
];
/** Starting a browser for each of the others would take a minute; the benchmark covers them. */
const RENDERED = [
  'GraphQL',
  'a form post',
  'a token that the API does not need',
  'an API that needs a token',
  'a GraphQL connection',
  'a list API by an id from the page',
  'an id that a script works out',
];

const runsScripts = ({ routes, pages }) => /fetch\(/.test(JSON.stringify(routes[pages[0].path]) ?? '');
const names = Object.keys(SHOPS).filter(
  (name) => !UNSOLVED.includes(name) && (RENDERED.includes(name) || !runsScripts(SHOPS[name])),
);
const EMBEDDED = [
  'state keyed by id, in cents',
  'a list price that equals the price',
  'the item among its variants',
  'props in an attribute',
];

test.for([...names, ...EMBEDDED])('learns from one page: %s', async (name) => {
  const { routes, pages, requiresBrowser = false } = SHOPS[name];
  const { site, gleaner } = await setUp(routes);
  const { data } = await gleaner.learn({ url: site.url(pages[0].path), name: 'shop', examples: getExamples(pages[0]) });
  expect(data.requiresBrowser).toBe(requiresBrowser);
  expect(data.manifest + readFileSync(data.exampleFile, 'utf8')).not.toContain(TOKEN);
  for (const { path, expected } of pages.slice(0, requiresBrowser ? 2 : undefined)) {
    const result = await gleaner.extract({ url: site.url(path), extractor: 'shop' });
    expect(result.data.data).toEqual(expected);
    expect(result.mode).toBe(requiresBrowser ? 'browser' : 'fast');
  }
});

const LAMP = '<h1>Brass lantern</h1><b class=price>$19.95</b>';
const renderState = (value: object) =>
  `<p>Lamps</p><script>window.__APP__ = ${JSON.stringify({ product: value })}</script>`;

test('yields no price when JSON-LD and the markup disagree', async () => {
  const { routes, pages } = SHOPS['JSON-LD with the price before the sale'];
  const { site, gleaner } = await setUp(routes);
  await gleaner.learn({ url: site.url(pages[0].path), name: 'shop', examples: getExamples(pages[0]) });
  const { data, notes } = await gleaner.extract({ url: site.url('/item/102'), extractor: 'shop' });
  expect([data.data, notes]).toEqual([{ name: 'Oak stool' }, ['The page has no value for price.']]);
});

test('reports two keys that contain the example, and resolves them with another page', async () => {
  const { site, gleaner } = await setUp({
    '/item/1': renderState({ a: 250, b: 250 }),
    '/item/2': renderState({ a: 250, b: 75 }),
  });
  const params = { url: site.url('/item/1'), examples: { pages: 250 } };
  expect((await gleaner.learn({ ...params, name: 'guess' })).notes).toEqual([
    expect.stringContaining('same value as b'),
  ]);
  const { data, notes } = await gleaner.learn({ ...params, name: 'checked', also: [site.url('/item/2')] });
  expect([data.also[0].data, notes]).toEqual([{ pages: 75 }, []]);
});

test('finds a date and a weight whose data format differs from the displayed one', async () => {
  const sent = { publishedAt: '2026-03-05T09:30:00Z', weight: 1.5 };
  const { site, gleaner } = await setUp({ '/item/1': renderState(sent) });
  const { data } = await gleaner.learn({
    url: site.url('/item/1'),
    examples: { date: 'March 5, 2026', weight: '1.5 kg' },
  });
  expect(data.data).toEqual({ date: sent.publishedAt, weight: 1.5 });
});

test('learns the list under a featured item when list is true', async () => {
  const { routes, pages } = SHOPS['a list with a featured copy above it'];
  const { site, gleaner } = await setUp(routes);
  const { data } = await gleaner.learn({ url: site.url(pages[0].path), examples: getExamples(pages[0]), list: true });
  expect(data.data).toEqual(pages[0].expected);
});

test('proposes the main list, with names for its columns and its pagination', async () => {
  const { site, gleaner } = await setUp({
    ...SHOPS['cards with a next link'].routes,
    '/api': {
      json: {
        rows: [
          { id: 1, name: 'Lamp' },
          { id: 2, name: 'Rug' },
        ],
      },
    },
  });
  const { items } = (await gleaner.learn({ url: site.url('/shop/home'), name: 'cards' })).data.data;
  expect(items).toHaveLength(9);
  expect(items[1]).toEqual({ title: 'Oak stool', price: 45, url: site.url('/item/102') });
  expect((await gleaner.learn({ url: site.url('/api'), name: 'rows' })).data.data.items).toEqual([
    { id: 1, name: 'Lamp' },
    { id: 2, name: 'Rug' },
  ]);
});

test('shows the nearest values for an example that is not there, and saves nothing', async () => {
  const { site, gleaner, home } = await setUp({ '/item/1': LAMP });
  await expect(
    gleaner.learn({ url: site.url('/item/1'), examples: { name: 'Brass lamp', price: 19.59 } }),
  ).rejects.toMatchObject({
    code: 'EXAMPLE_NOT_FOUND',
    details: { candidates: { name: ['Brass lantern'], price: ['$19.95'] } },
  });
  expect(existsSync(join(home, '.pi'))).toBe(false);
});

test('replaces a manifest, or shadows a built-in one, only with overwrite', async () => {
  const { site, gleaner } = await setUp({ '/item/1': LAMP });
  const learnShop = (more: object) =>
    gleaner.learn({ url: site.url('/item/1'), name: 'shop', examples: { price: 19.95 }, ...more });
  const { file, manifest } = (await learnShop({ examples: { name: 'Brass lantern' } })).data;
  for (const name of ['shop', 'arxiv'])
    await expect(learnShop({ name })).rejects.toMatchObject({ code: 'FILE_UNWRITABLE' });
  await expect(learnShop({ name: '../shop' })).rejects.toMatchObject({ code: 'INPUT_INVALID' });
  expect(readFileSync(file, 'utf8')).toBe(manifest);
  expect((await learnShop({ overwrite: true })).data.data).toEqual({ price: 19.95 });
});

test('does not save a manifest that fails on a second visit', async () => {
  let visits = 0;
  const { site, gleaner } = await setUp({ '/item/1': () => `<b class=views>${100 + visits++}</b>` });
  await expect(gleaner.learn({ url: site.url('/item/1'), examples: { views: 100 } })).rejects.toThrow('second visit');
});

test('keeps a cookie out of a request that repeats it', async () => {
  const { site, gleaner } = await setUp({
    '/item/1': {
      body: renderApp(`const item = await get('/api/' + last + '?u=' + document.cookie.slice(4))`),
      headers: { 'set-cookie': 'sid=abcdefghijkl' },
    },
    '/api/1': { json: { name: 'Lamp', price: 3.5 } },
  });
  const { data } = await gleaner.learn({ url: site.url('/item/1'), examples: { price: 3.5 } });
  expect(data.manifest).toContain('/api/{{id}}\n');
});

test("redacts the page's tokens from the example file", async () => {
  const body = `${LAMP}<meta name="csrf-token" content="${TOKEN}a"><script>var config = { apiKey: '${TOKEN}b' }</script><!-- c00kie-value, s3cret-header -->`;
  const { site, gleaner } = await setUp({ '/item/1': { body, headers: { 'set-cookie': 'sid=c00kie-value' } } });
  const { data } = await gleaner.learn({
    url: site.url('/item/1'),
    examples: { price: 19.95 },
    headers: { 'x-api-key': 's3cret-header' },
  });
  expect(data.manifest + readFileSync(data.exampleFile, 'utf8')).not.toMatch(new RegExp(`${TOKEN}|c00kie|s3cret`));
});

test('does not take a page with navigation links for a listing', async () => {
  const menu = '<p class=menu>Next: <a href=/doc/b>Beta</a>, Up: <a href=/doc/index>Manual</a></p>';
  const { site, gleaner } = await setUp({
    '/doc/a': `${menu}<h3>1.2 Alpha</h3>${menu}`,
    '/doc/b': '<p>Previous: <a href=/doc/a>Alpha</a></p>',
    '/doc/index': '<ul><li><a href=/doc/a>Alpha</a></ul>',
  });
  const examples = { title: 'Alpha', up: 'Manual' };
  expect((await gleaner.learn({ url: site.url('/doc/a'), examples })).data.data).toEqual(examples);
});

test('keeps a page that was read with a session out of the project', async () => {
  const project = createTempDirectory();
  const { site, gleaner, home } = await setUp(
    { '/item/1': `${LAMP}<p>Private note</p><a href=/item/2>Other</a>` },
    { cwd: project },
  );
  const { data } = await gleaner.learn({
    url: site.url('/item/1'),
    sessionId: 'me',
    examples: { name: 'Brass lantern' },
  });
  expect(dirname(data.exampleFile)).toBe(join(home, 'examples'));
  expect(statSync(data.exampleFile).mode & 0o777).toBe(0o600);
  expect(readdirSync(dirname(data.file))).toEqual([basename(data.file)]);
  expect(data.manifest).not.toContain('Brass lantern');
  expect(site.requests.map(({ path }) => path)).not.toContain('/item/2');
});

test.for([
  ['links', '<a href=/item/2>Two</a><a href=/item/3>Three</a><a href=/cart/2>Cart</a>', {}],
  ['the sitemap', '', { '/sitemap.xml': ({ url }) => `<urlset><url><loc>${url.origin}/item/2</loc></url></urlset>` }],
] as const)('finds sibling pages in %s, and rejects a rule that is constant on them', async ([, links, routes]) => {
  const renderItem = (brand: string) => `<h1>Item</h1><p class=brand>Acme</p><p class=maker>${brand}</p>${links}`;
  const { site, gleaner } = await setUp({
    '/robots.txt': { body: 'User-agent: *\nDisallow: /item/3', headers: { 'content-type': 'text/plain' } },
    '/item/1': renderItem('Acme'),
    '/item/2': renderItem('Nordlys'),
    ...routes,
  });
  const params = { url: site.url('/item/1'), name: 'shop', examples: { brand: 'Acme' } };
  expect((await gleaner.learn(params)).data.siblings).toEqual([site.url('/item/2')]);
  expect((await gleaner.extract({ url: site.url('/item/2'), extractor: 'shop' })).data.data).toEqual({
    brand: 'Nordlys',
  });
  expect(site.requests.filter(({ path }) => /^\/(?:cart|item\/3)/.test(path))).toEqual([]);
  expect((await gleaner.learn({ ...params, siblings: 0, overwrite: true })).data.siblings).toEqual([]);
});

test.for([
  [
    'a plural label',
    '<p>Director: <a href=/a>Ann Lee</a></p>',
    '<p>Directors: <a href=/b>Bo Kim</a>, <a href=/c>Cy Ray</a></p>',
  ],
  [
    'an optional row',
    '<div id=facts><p>Ann Lee</p><p>1999</p></div>',
    '<div id=facts><p>Bo Kim</p><p>2004</p><p>Colour</p></div>',
  ],
  ['a date after the value', '<p class=credit>Ann Lee June 2010</p>', '<p class=credit>Bo Kim March 2004</p>'],
  ['another label', '<p>Director: <b id=director>Ann Lee</b></p>', '<p>Directed by <b id=director>Bo Kim</b></p>'],
])('generalizes to a page with %s', async ([, first, second]) => {
  const { site, gleaner } = await setUp({ '/film/1': `<h1>One</h1>${first}`, '/film/2': `<h1>Two</h1>${second}` });
  await gleaner.learn({ url: site.url('/film/1'), name: 'film', list: false, examples: { director: 'Ann Lee' } });
  expect((await gleaner.extract({ url: site.url('/film/2'), extractor: 'film' })).data.data).toEqual({
    director: 'Bo Kim',
  });
});
