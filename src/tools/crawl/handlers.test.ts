import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildPage, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { createRedirect } from '../../../test/gleaner.ts';

const SHOP = {
  '/': buildPage(
    'Lamps',
    ['/about'],
    '<a class=item href="/item?id=1">1</a><li class=item><a href="/item?id=2">2</a></li>',
  ),
  '/item': ({ url }) => buildPage('Lamp', ['/about'], `<b class=price>$${url.searchParams.get('id')}</b>`),
};
const SHOP_HANDLERS = {
  default: ({ enqueueLinks }) => enqueueLinks({ selector: '.item', label: 'detail', userData: { shop: 'north' } }),
  detail: ({ request, extractFields, emitRecord }) =>
    emitRecord({ ...request.userData, ...extractFields({ price: 'css:.price' }) }),
};
const SHOP_ROWS = [
  { shop: 'north', price: '$1' },
  { shop: 'north', price: '$2' },
];

test('the table holds only emitted records, and only enqueued requests are fetched', async () => {
  const { site, crawl } = await setUpCrawl(SHOP);
  const summary = await crawl('/', { out: 'lamps.csv' }, { handlers: SHOP_HANDLERS });
  expect(readTable(summary.out)).toEqual(SHOP_ROWS);
  expect(summary).toMatchObject({ pages: 3, total_rows: 2, fields: ['shop', 'price'] });
  expect(site.hits('/about')).toBe(0);
});

test('posts forms and reads JSON, with one request for each distinct body', async () => {
  const { site, crawl } = await setUpCrawl({
    '/': buildPage('Search', [], '<form action="/search"></form>'),
    '/search': ({ body }) => createRedirect(`/results?${body.replace('q=b', 'q=a')}`, 303),
    '/results': ({ url }) => ({ json: { query: url.searchParams.get('q') } }),
  });
  const handlers = {
    default({ $, enqueueRequests }) {
      const url = $('form').attr('action');
      enqueueRequests(['a', 'b', 'a', 'é'].map((q) => ({ url, body: new URLSearchParams({ q }), label: 'results' })));
    },
    results: ({ response, emitRecord }) => emitRecord(response.json()),
  };
  expect((await crawl('/', {}, { handlers })).rows).toEqual([{ query: 'a' }, { query: 'a' }, { query: 'é' }]);
  expect(site.requests.find(({ path }) => path === '/search')).toMatchObject({
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
  });
});

test('a handler that throws loses its own output, is reported with its stack, and is retried by resume', async () => {
  const { site, crawl } = await setUpCrawl(SHOP);
  function detail(context) {
    SHOP_HANDLERS.detail(context);
    if (!context.request.url.endsWith('2')) return;
    context.enqueueRequests(['/about']);
    throw new TypeError('No such lamp');
  }
  const { rows, errors } = await crawl('/', { out: 'lamps.jsonl' }, { handlers: { ...SHOP_HANDLERS, detail } });
  expect([rows, site.hits('/about')]).toEqual([[SHOP_ROWS[0]], 0]);
  expect(errors.HANDLER_FAILED).toEqual({
    count: 1,
    message: 'The handler "detail" threw: No such lamp',
    stack: expect.stringContaining('handlers.test.ts'),
    examples: [site.url('/item?id=2')],
  });
  await expect(crawl('/', { out: 'lamps.jsonl', resume: true })).rejects.toThrow('started with handlers');
  const resumed = await crawl('/', { out: 'lamps.jsonl', resume: true }, { handlers: SHOP_HANDLERS });
  expect(readTable(resumed.out)).toEqual(SHOP_ROWS);
});

test.each([
  [({ enqueueRequests }) => enqueueRequests([{ url: '/a', label: 'typo' }]), 'label "typo"'],
  [({ enqueueRequests }) => enqueueRequests([{ url: '/a', headers: { Cookie: 'a=1' } }]), 'credential (Cookie)'],
  [({ enqueueRequests }) => enqueueRequests([{ url: undefined }]), 'Cannot enqueue undefined'],
  [({ emitRecord }) => emitRecord([{ a: 1 }]), 'expects an object'],
])('an invalid call fails in its handler (%#)', async (handler, message) => {
  const { crawl } = await setUpCrawl(SHOP);
  await expect(crawl('/', {}, { handlers: { default: handler } })).rejects.toThrow(message);
});

test('a later record adds a column, and a record may use any column name', async () => {
  const { crawl } = await setUpCrawl(SHOP);
  const handler = ({ emitRecord }) =>
    [{ url: 'a', error: undefined }, { status: 'sold' }].forEach((record) => emitRecord(record));
  const { out } = await crawl('/', { out: 'lamps.csv' }, { handlers: { default: handler } });
  expect(readTable(out)).toEqual([
    { url: 'a', error: '', status: '' },
    { url: '', error: '', status: 'sold' },
  ]);
});

test('middleware, sinks and onEvent see the crawl', async () => {
  const { site, crawl } = await setUpCrawl(SHOP);
  const calls = [];
  const events = [];
  const sink = {
    open: () => void calls.push('open'),
    write: async (rows) => void calls.push(...rows),
    finalize: ({ total_rows }) => void calls.push(total_rows),
    abort: ({ code }) => void calls.push(code),
  };
  const options = {
    handlers: SHOP_HANDLERS,
    middleware: [
      (request, next) => next({ ...request, headers: { ...request.headers, 'x-label': request.label ?? '' } }),
    ],
    sinks: [sink],
    onEvent: (event) => events.push(event),
  };
  await crawl('/', {}, options);
  expect(site.requests.at(-1).headers['x-label']).toBe('detail');
  expect(events).toContainEqual(expect.objectContaining({ type: 'request.end', url: site.url('/item?id=2') }));
  await expect(crawl('/item', {}, options)).rejects.toMatchObject({ code: 'CRAWL_FAILED' });
  expect(calls).toEqual(['open', ...SHOP_ROWS, 2, 'open', 'CRAWL_FAILED']);
});

test('auto commits only the accepted attempt, and mode "browser" provides the tab', async () => {
  const text = `<p>${'A lamp for the desk. '.repeat(30)}</p>`;
  const { crawl } = await setUpCrawl({
    '/': `${buildPage('Lamp', [], `${text}<b>$30</b>`)}<script>document.querySelector('b').textContent = '$24'</script>`,
    '/stock': buildPage('Stock', [], `<button onclick="this.textContent = '7 left'">Show</button>`),
  });
  const handlers = {
    default({ $, emitRecord, enqueueRequests }) {
      emitRecord({ value: $('b').text() });
      enqueueRequests([{ url: '/stock', label: 'stock', mode: 'browser' }]);
    },
    async stock({ browserPage, emitRecord }) {
      await browserPage.click('button');
      emitRecord({ value: await browserPage.textContent('button') });
    },
  };
  expect((await crawl('/', {}, { handlers })).rows).toEqual([{ value: '$24' }, { value: '7 left' }]);
});

test('handlers can come from a module, which is validated', async () => {
  const { home, crawl } = await setUpCrawl(SHOP);
  writeFileSync(
    join(home, 'title.mjs'),
    "export default { default: (c) => c.emitRecord({ title: c.$('h1').text() }) };",
  );
  writeFileSync(join(home, 'named.mjs'), 'export const handlers = {};');
  expect((await crawl('/', { handlers: 'title.mjs' })).rows).toEqual([{ title: 'Lamps' }]);
  await expect(crawl('/', { handlers: 'named.mjs' })).rejects.toThrow('exports that map as its default');
  await expect(crawl('/', { handlers: 'none.mjs' })).rejects.toMatchObject({ code: 'FILE_UNREADABLE' });
  await expect(crawl('/', { handlers: 'title.mjs', field: 'a=tag:p' })).rejects.toThrow('has no effect');
});
