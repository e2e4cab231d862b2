import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from './manifest-project.ts';

const SHOP_ROUTES = {
  '/item/7': `<h1>Lamps</h1><li><a href="/brass">Brass</a><i>€1,200.50</i></li><li><a href="/gone">Tin</a><i>€8</i></li>
    <a rel=next href="/more">More</a>`,
  '/more': '<h1>Lamps</h1><li><a href="/brass">Brass, again</a><i>ask</i></li>',
  '/brass': '<b id=sku>007</b><p data-id="a/1">Small</p><p data-id="2">Large</p>',
  '/stock/a/1': { json: { count: '3' } },
  '/stock/2': { json: { count: 0 } },
};

const SHOP_MANIFEST = `
    kind: html-extract
    fields:
      category: { css: h1 }
      items: { each: li, fields: { name: a, price: i, link: a@href } }
    paginate: { next: 'a[rel=next]' }
    records: items
    types: { price: money, stock: integer }
    follow:
      url: link
      fields:
        sku: '#sku'
        sizes: { each: p, fields: { size: p, id: '@data-id' } }
      records: sizes
      follow:
        url: SITE/stock/{{id}}
        extract: { stock: $.count }`;

test('extract merges each detail into its record, at any depth', async ({
  project: { site, defineManifest, runManifest },
}) => {
  site.route(SHOP_ROUTES);
  defineManifest(SHOP_MANIFEST);

  const { data, notes } = await runManifest();

  const detail = {
    link: site.url('/brass'),
    sku: '007',
    sizes: [
      { size: 'Small', id: 'a/1', stock: 3 },
      { size: 'Large', id: '2', stock: 0 },
    ],
  };
  expect(data.data).toEqual({
    category: 'Lamps',
    items: [
      { name: 'Brass', price: 1200.5, price_currency: 'EUR', ...detail },
      {
        name: 'Tin',
        price: 8,
        price_currency: 'EUR',
        link: site.url('/gone'),
        error: { code: 'HTTP_ERROR', message: expect.any(String) },
      },
      { name: 'Brass, again', ...detail },
    ],
  });
  expect(notes).toEqual([expect.stringContaining('"ask"'), expect.stringContaining('no details')]);
  expect([site.hits('/brass'), site.hits('/stock/2')]).toEqual([1, 1]);
});

test('rateLimit spaces requests, and backoff pauses the host', async ({
  project: { site, defineManifest, runManifest },
}) => {
  site.route({ '/api/1': { json: { backoff: 0.6 } }, '*': { json: {} } });
  defineManifest(`
    kind: api-json
    rateLimit: { requests: 2, seconds: 0.3, backoff: $.backoff }
    request: { urlTemplate: "SITE/api/{{id}}" }
    extract: {}`);

  const start = performance.now();
  await Promise.all([2, 3, 4].map((id) => runManifest(`/item/${id}`)));
  await runManifest('/item/1');
  await runManifest('/item/5');

  const times = site.requests.map(({ at }) => at);
  expect(times[2] - start).toBeGreaterThan(290);
  expect(times[4] - times[3]).toBeGreaterThan(590);
});

test('contact is in the user agent, and selects requestsWithContact', async ({ project }) => {
  const { site, writeFile, defineManifest, runCommand } = project;
  site.route({ '*': { json: {} } });
  writeFile('home', 'config.yaml', 'contact: ops@shop.example');
  defineManifest(`
    kind: api-json-aggregate
    rateLimit: { requests: 1, seconds: 3600, requestsWithContact: 2 }
    requests: { a: { urlTemplate: SITE/a }, b: { urlTemplate: SITE/b } }
    extract: {}`);

  expect(await runCommand('extract', site.url('/item/7'), '--extractor', 'm')).toMatchObject({ code: 0 });

  expect(site.requests[1].headers['user-agent']).toMatch(/Gleaner\/[\d.]+; \+ops@shop\.example\)$/);
});

test('a crawl gives one row for each deepest record, with its parents', async ({ project }) => {
  const { site, cwd, defineManifest, crawlRows, runManifest } = project;
  site.route(SHOP_ROUTES);
  defineManifest(`${SHOP_MANIFEST}\ncolumns: [category, name, price, sku, size, stock, error]`);

  const rows = await crawlRows();

  expect(rows).toHaveLength(5);
  expect(rows.map(Object.values)).toEqual(
    expect.arrayContaining([
      ['Lamps', 'Brass', 1200.5, '007', 'Small', 3, null],
      ['Lamps', 'Brass', 1200.5, '007', 'Large', 0, null],
      ['Lamps', 'Brass, again', null, '007', 'Small', 3, null],
      ['Lamps', 'Brass, again', null, '007', 'Large', 0, null],
      ['Lamps', 'Tin', 8, null, null, null, expect.stringContaining('HTTP_ERROR')],
    ]),
  );
  expect([site.hits('/brass'), site.hits('/stock/2')]).toEqual([1, 1]);

  await runManifest('/item/7', { out: 'lamps.jsonl' });
  expect(readFileSync(join(cwd, 'lamps.jsonl'), 'utf8').trim().split('\n')).toHaveLength(5);
});

test('a paged API is read to its end, with its steps, token and checks', async ({ project }) => {
  const { site, writeFile, defineManifest, crawlRows, runCommand } = project;
  await runCommand('trust');
  writeFile('home', 'config.yaml', `tokens: { "${site.host}": token-of-mine }`);
  site.route({
    '/category/7': { json: { id: 42 } },
    '/list/42': ({ url, headers }) => {
      const page = Number(url.searchParams.get('page') ?? 1);
      if (!headers.authorization) return { status: 401 };
      return page > 12
        ? { status: 404 }
        : { json: { rows: [{ id: page, day: page === 3 ? null : '2024-03-05T10:00:00Z' }] } };
    },
  });
  const manifest = `
    kind: api-json
    steps: [{ request: { urlTemplate: "SITE/category/{{id}}" }, as: category }]
    request: { urlTemplate: "SITE/list/{{category.id}}" }
    extract: { rows: { each: $.rows, fields: { id: $.id, day: $.day|date } } }
    paginate: { param: page }
    records: rows`;
  defineManifest(manifest);

  const rows = await crawlRows({ columns: ['id', 'day'] });

  expect(rows).toEqual(
    Array.from({ length: 12 }, (_, index) => ({ id: index + 1, day: index === 2 ? null : '2024-03-05' })),
  );
  expect([site.hits('/category/7'), site.hits('/item/7')]).toEqual([1, 0]);
  const failure = { code: 'QUALITY_CHECK_FAILED' };
  defineManifest(`${manifest}\nrequire: day`);
  await expect(crawlRows()).rejects.toMatchObject(failure);
  defineManifest(
    `${manifest}\nmaxErrorRate: 0\noutputSchema: { properties: { rows: { items: { required: [day] } } } }`,
  );
  await expect(crawlRows()).rejects.toMatchObject(failure);
  await expect(crawlRows({ each: 'li' })).rejects.toThrow('`each` has no effect');
});

test('numbered HTML pages end at a 404, and files are downloaded', async ({
  project: { site, cwd, defineManifest, crawlRows },
}) => {
  site.route({
    '/item/7': '<li><a href="/a.txt">A</a></li>',
    '/item/7?page=2': '<li><a href="/b.txt">B</a></li>',
    '/item/7?page=3': { status: 404 },
    '*': { headers: { 'content-type': 'text/plain' }, body: 'file' },
  });
  defineManifest(`
    kind: html-extract
    fields: { items: { each: li, fields: { name: a, file: a@href } } }
    paginate: { param: page }
    records: items
    download: file`);

  const rows = await crawlRows({ downloadDirectory: 'files' });

  expect(rows).toMatchObject([
    { name: 'A', error: null },
    { name: 'B', error: null },
  ]);
  expect(readdirSync(join(cwd, 'files')).filter((name) => name.endsWith('.txt'))).toEqual(['a.txt', 'b.txt']);
});

for (const paginate of ['next: "a[rel=next]"', 'param: page']) {
  test(`without records, a crawl has each item once (${paginate})`, async ({
    project: { site, defineManifest, crawlRows },
  }) => {
    site.route({
      '/item/7': ({ url }) => {
        const page = Number(url.searchParams.get('page') ?? 1);
        return page > 3
          ? { status: 404 }
          : `<li>${page}</li>${page < 3 ? `<a rel=next href="?page=${page + 1}">Next</a>` : ''}`;
      },
    });
    defineManifest(
      `kind: html-extract\nfields: { items: { each: li, fields: { id: li } } }\npaginate: { ${paginate} }`,
    );

    const rows = await crawlRows({ keepQuery: true });

    expect(rows.flatMap(({ items }) => items ?? [])).toEqual([{ id: '1' }, { id: '2' }, { id: '3' }]);
  });
}

test('browserSteps, paginate.click and captureResponses run in extract and in a crawl', async ({ project }) => {
  const { site, defineManifest, extractData, crawlRows } = project;
  const script = `let page = 0;
    async function load() {
      const { name } = await (await fetch('/api?q=' + encodeURIComponent(query.value) + '&page=' + ++page)).json();
      list.innerHTML = '<li>' + name + '</li>';
      more.disabled = page === 3;
    }`;
  site.route({
    '/item/7': `<h1>Search</h1><input id=query><button id=go onclick="load()">Go</button><ul id=list></ul><button id=more onclick="load()">Next</button><script>${script}</script>`,
    '/api': ({ url }) => ({ json: { name: `${url.searchParams.get('q')}-${url.searchParams.get('page')}`, total: 3 } }),
  });
  defineManifest(`
    kind: html-extract
    browserSteps: [{ fill: { selector: '#query', value: '{{id}}' } }, { click: '#go' }]
    captureResponses: /api
    fields:
      total: '@.responses[0].json.total'
      items: { each: li, fields: { name: li } }
    paginate: { click: '#more' }
    records: items`);

  const items = [{ name: '7-1' }, { name: '7-2' }, { name: '7-3' }];
  expect(await extractData()).toEqual({ total: 3, items });
  expect(await crawlRows()).toMatchObject(items);
});
