import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, expectTypeOf, test } from 'vitest';
import { getPaths, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { createTempDirectory } from '../../../test/gleaner.ts';

const renderCard = (name, href = `/lamp/${name}`) => `<li class="card"><a href="${href}">${name}</a><b>$1,200</b></li>`;
const renderList = (cards, next = '') =>
  `<html lang="en-US"><a href="/about">About</a><ul>${cards.join('')}</ul>${next && `<a class="next" href="${next}">Next</a>`}`;
const getQuery = ({ path }) => Object.fromEntries(new URLSearchParams(path.split('?')[1]));
const renderDetail = ({ path }) => `<title>Lamp</title><i id="sku">00${path.at(-1)}</i>`;
const LIST = { each: '.card', next: 'a.next', fields: { name: 'css:a', price: 'css:b' } } as const;
const DETAILS = { ...LIST, follow: 'css:a@href', detailFields: { sku: 'css:#sku' } } as const;

const SHOP = {
  '/robots.txt': 'User-agent: *\nDisallow: /lamp/e',
  '/list': (request) =>
    getQuery(request).page === '2'
      ? renderList([renderCard('a'), renderCard('c', '/lamp/b'), renderCard('d'), renderCard('e')])
      : renderList([renderCard('a'), renderCard('b')], '?page=2'),
  '/lamp/d': { status: 404 },
  '*': renderDetail,
};

const sortByName = (rows) => rows.toSorted((first, second) => first.name.localeCompare(second.name));

describe('listing to detail', () => {
  test('each record is written once, a shared detail page is fetched once, and a failed one keeps its record', async () => {
    const { site, crawl } = await setUpCrawl(SHOP);
    const { rows, fields, notes } = await crawl('/list', { ...DETAILS, types: { price: 'money' } });
    expect(fields).toEqual(['url', 'name', 'price', 'price_currency', 'sku', 'error']);
    expect(sortByName(rows)).toMatchObject([
      { url: site.url('/lamp/a'), name: 'a', price: 1200, price_currency: 'USD', sku: '00a', error: null },
      { name: 'b', sku: '00b' },
      { name: 'c', sku: '00b' },
      { name: 'd', price: 1200, sku: null, error: expect.stringMatching(/^HTTP_ERROR/) },
      { name: 'e', sku: null, error: expect.stringMatching(/^ROBOTS_DISALLOWED/) },
    ]);
    expect([site.hits('/lamp/b'), site.hits('/about')]).toEqual([1, 0]);
    expect(notes.join()).toContain('Dropped 1 duplicate record');
  });

  test('columns selects and orders, also built-in columns of the detail page', async () => {
    const { gleaner, site } = await setUpCrawl(SHOP);
    const { rows } = await gleaner.crawl({
      ...DETAILS,
      start: site.url('/list'),
      delay: 0,
      types: { price: 'number' },
      columns: ['sku', 'title', 'price'],
    });
    expect(Object.entries(rows[0])).toEqual([
      ['sku', '00a'],
      ['title', 'Lamp'],
      ['price', 1200],
    ]);
    expectTypeOf(rows[0]).toEqualTypeOf<{ sku: string | null; title: string | null; price: number | null }>();
  });

  test('records cut off by maxPages say so, and a resumed crawl completes them', async () => {
    const { crawl } = await setUpCrawl(SHOP);
    const out = join(createTempDirectory(), 'lamps.json');
    const readRows = () => sortByName(JSON.parse(readFileSync(out, 'utf8')));
    await crawl('/list', { ...DETAILS, out, maxPages: 2 });
    expect(readRows()).toMatchObject([
      { sku: '00a' },
      { sku: null, error: expect.stringContaining('was not fetched') },
    ]);
    await crawl('/list', { out, resume: true });
    expect(readRows().map(({ sku }) => sku)).toEqual(['00a', '00b', '00b', null, null]);
  });

  test('a field that matches on no page names the nearest selector', async () => {
    const { crawl } = await setUpCrawl(SHOP);
    const { notes } = await crawl('/list', { ...DETAILS, detailFields: { code: 'css:#skus' } });
    expect(notes[0]).toBe('"code" matched nothing on any page. Nearest selectors that match: #sku.');
  });
});

describe('next', () => {
  test('stops when a server repeats its last page, and keeps equal rows of different pages', async () => {
    const { crawl } = await setUpCrawl({
      '/list': (request) => {
        const page = Number(getQuery(request).page ?? 1);
        return renderList([`<li>5</li><li>${Math.min(page, 2)}</li>`], `?page=${page + 1}`);
      },
    });
    const { rows, pages } = await crawl('/list', { each: 'li', next: '.next', field: 'amount=css:li' });
    expect([rows.map(({ amount }) => amount), pages]).toEqual([['5', '1', '5', '2'], 3]);
  });

  test.each([
    ['$.links.next', (next) => ({ json: { links: { next: next && `/api?after=${next}` } } })],
    ['after=$.cursor', (next) => ({ json: { cursor: next } })],
    [undefined, (next) => ({ headers: next ? { link: `</api?after=${next}>; rel="next"` } : {} })],
  ])('%s pages through a JSON API', async (next, addPager) => {
    const { crawl } = await setUpCrawl({
      '/api': (request) => {
        const id = Number(getQuery(request).after ?? 0) + 1;
        const { json, headers } = addPager(id < 3 ? id : null);
        return { headers, json: { ...json, items: [{ id, status: 'new' }] } };
      },
    });
    const { rows } = await crawl('/api', { each: '$.items[*]', next, columns: 'id,data_status' });
    expect(rows).toEqual([1, 2, 3].map((id) => ({ id, data_status: 'new' })));
  });

  test('an unfollowed pager and a larger stated total are reported', async () => {
    const { crawl } = await setUpCrawl({
      '/list': `${renderList([renderCard('a')])}<p>Showing 1 to 1 of 30</p><button id="more">Load more</button>`,
    });
    const { notes } = await crawl('/list', { each: '.card', field: 'name=css:a', maxDepth: 0 });
    expect(notes.join()).toMatch(/has 30 records, but the result has 1.*`next` "#more"/);
  });
});

test('every input row is accounted for, and its value is escaped', async () => {
  const { site, crawl } = await setUpCrawl({
    '/search': (request) => {
      const term = getQuery(request).q;
      if (term === 'gone') return { status: 404 };
      return renderList(
        term === 'none' ? [] : [renderCard(`${term.length}-${getQuery(request).page ?? 1}`)],
        getQuery(request).page ? '' : `?q=${encodeURIComponent(term)}&page=2`,
      );
    },
  });
  const input = join(createTempDirectory(), 'terms.csv');
  writeFileSync(input, '\uFEFFSpring terms\r\n;\r\nSearch Term;name\r\na&b #c;007\r\nnone;x\r\n;\r\ngone;y\r\n;z\r\n');
  const { rows } = await crawl('/', {
    ...LIST,
    start: `${site.url('/search')}?q={{search_term}}`,
    input,
    columns: 'Search Term,input_name,name,error',
  });
  expect(rows.map(Object.values).toSorted((first, second) => first[1].localeCompare(second[1]))).toEqual([
    ['a&b #c', '007', '6-1', null],
    ['a&b #c', '007', '6-2', null],
    ['none', 'x', null, null],
    ['gone', 'y', null, expect.stringMatching(/^HTTP_ERROR/)],
    [null, 'z', null, expect.stringMatching(/Line 8.*is empty/)],
  ]);
});

test('a JSON key does not replace the input column of the same name', async () => {
  const { site, gleaner } = await setUpCrawl({ '/api': { json: [{ id: 9 }] } });
  const input = join(createTempDirectory(), 'urls.csv');
  writeFileSync(input, `id,Link\n007,${site.url('/api')}`);
  expect((await gleaner.crawl({ input, each: '$[*]' })).rows).toMatchObject([{ id: '007', data_id: 9 }]);
});

test('with each, content is the item and not the page', async () => {
  const { crawl } = await setUpCrawl({ '/': '<ul><li><b>One</b></li><li>Two</li></ul>' });
  const { rows } = await crawl('/', { each: 'li', field: 'name=css:li', format: 'markdown' });
  expect(rows.map(({ content }) => content.trim())).toEqual([
    expect.stringMatching(/^(- )?\*\*One\*\*$/),
    expect.stringMatching(/^(- )?Two$/),
  ]);
});

describe('quality checks', () => {
  test.each([
    [{ require: 'sku' }, /"sku" has a value in 3 of 5 records.*Examples: .*\/lamp\/[de]/],
    [{ minRows: 6 }, /gave 5 records/],
    [{ maxErrorRate: 0.1 }, /2 of 5 records failed/],
  ])('%j keeps the last good table, and writes the rejected rows', async (check, message) => {
    const { crawl } = await setUpCrawl(SHOP);
    const out = join(createTempDirectory(), 'lamps.csv');
    await crawl('/list', { ...LIST, out, require: 'name,price=0.9' });
    const error = await crawl('/list', { ...DETAILS, ...check, out }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'QUALITY_CHECK_FAILED', message: expect.stringMatching(message) });
    expect(getPaths(readTable(out))[0]).toBe('/list');
    expect(readTable(error.details.rejected)[0].sku).toBe('00a');
  });
});

test('a failed quality check writes the report, with the failure and the rejected rows', async () => {
  const { crawl } = await setUpCrawl(SHOP);
  const report = join(createTempDirectory(), 'lamps.html');
  await expect(crawl('/list', { ...DETAILS, minRows: 6, report })).rejects.toThrow(report);
  expect(readFileSync(report, 'utf8')).toMatch(/QUALITY_CHECK_FAILED: The crawl gave 5 records.*<td>00a</s);
});

test('a crawl whose every record has an error keeps the last good table, unless maxErrorRate allows it', async () => {
  const { crawl, site } = await setUpCrawl(SHOP);
  const out = join(createTempDirectory(), 'lamps.csv');
  await crawl('/list', { ...DETAILS, out });
  const goodTable = readFileSync(out, 'utf8');
  site.route({ '*': { status: 404 } });
  await expect(crawl('/list', { ...DETAILS, out })).rejects.toMatchObject({
    code: 'CRAWL_FAILED',
    message: expect.stringContaining('Every record has an error'),
  });
  expect(readFileSync(out, 'utf8')).toBe(goodTable);
  expect((await crawl('/list', { ...DETAILS, maxErrorRate: 1 })).total_rows).toBe(5);
});

test('pagination that ends at a blocked page is reported, and does not replace a good table', async () => {
  const { crawl, site } = await setUpCrawl(SHOP);
  const out = join(createTempDirectory(), 'lamps.csv');
  await crawl('/list', { ...LIST, out });
  site.route({ '/list': (request) => (getQuery(request).page ? { status: 403 } : SHOP['/list'](request)) });
  const { notes } = await crawl('/list', LIST);
  expect(notes.join()).toMatch(/1 page failed.*Pagination ended at a failed page.*page=2/);
  await expect(crawl('/list', { ...LIST, out })).rejects.toMatchObject({ code: 'CRAWL_FAILED' });
  expect(readTable(out)).toHaveLength(5);
  site.route(SHOP);
  expect((await crawl('/list', { out, resume: true })).total_rows).toBe(5);
});

test('a next page that robots.txt disallows is reported', async () => {
  const { crawl } = await setUpCrawl({ ...SHOP, '/robots.txt': 'User-agent: *\nDisallow: /*?page=' });
  const { notes, errors } = await crawl('/list', LIST);
  expect([notes.join(), Object.keys(errors)]).toEqual([
    expect.stringContaining('Pagination ended'),
    ['ROBOTS_DISALLOWED'],
  ]);
});

test('an HTML page in place of the next JSON page is a failure, not the end of the list', async () => {
  const { crawl, site } = await setUpCrawl({
    '/api': { json: { items: [{ id: 1 }], next: '/api/2' } },
    '/api/2': { json: { items: [{ id: 2 }] } },
  });
  const params = { each: '$.items[*]', next: '$.next', out: join(createTempDirectory(), 'items.csv') };
  await crawl('/api', params);
  site.route({ '/api/2': '<h1>Back soon</h1>' });
  await expect(crawl('/api', params)).rejects.toThrow(/Pagination ended.*not the list's next JSON page/);
  expect(readTable(params.out).map(({ id }) => id)).toEqual(['1', '2']);
});

test.each([
  [{ ...LIST, columns: 'name,prise' }, /`columns` names "prise"/],
  [{ ...LIST, types: { cost: 'number' } }, /`types` names "cost"/],
  [{ ...LIST, require: 'sku' }, /`require` names "sku"/],
  [{ ...LIST, require: 'name=95' }, /share from 0 to 1/],
  [{ ...LIST, detailFields: { sku: 'css:i' } }, /Add `follow`/],
  [{ start: 'https://shop.example/?q={{term}}' }, /needs `input`/],
  [{ ...LIST, include: 'lamp' }, /`include` has no effect/],
])('%j is rejected before any request', async (params, message) => {
  const { crawl, site } = await setUpCrawl();
  await expect(crawl('/list', params)).rejects.toThrow(message);
  expect(site.requests).toEqual([]);
});
