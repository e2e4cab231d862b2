import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../../test/gleaner.ts';

const createCountingRoute = (headers) => {
  let count = 0;
  return () => ({ headers, body: `<h1>${++count}</h1>` });
};

test('serves a fresh page to a later run, until refresh', async () => {
  const { heading, open } = await setUp({ '/': createCountingRoute({ 'cache-control': 'max-age=600' }) });
  expect(await heading('/')).toBe('1');
  expect(await heading('/', {}, open())).toBe('1');
  expect(await heading('/', { refresh: true })).toBe('2');
  expect(await heading('/')).toBe('2');
});

test.each([
  ['no-store', { 'cache-control': 'no-store, max-age=600' }],
  ['only an old Last-Modified', { 'last-modified': 'Mon, 01 Jan 2001 00:00:00 GMT' }],
  ['a cookie for a call without a session', { 'cache-control': 'max-age=600', 'set-cookie': 'k=1' }],
  ['Vary: *', { 'cache-control': 'max-age=600', vary: '*' }],
])('refetches a page with %s', async (_, headers) => {
  const { heading } = await setUp({ '/': createCountingRoute(headers) });
  expect([await heading('/'), await heading('/')]).toEqual(['1', '2']);
});

test.each([{ 'Cache-Control': 'no-cache' }, { 'Cache-Control': 'no-store' }, { Pragma: 'no-cache' }])(
  'refetches when the request has %j',
  async (headers) => {
    const { heading } = await setUp({ '/': createCountingRoute({ 'cache-control': 'max-age=600' }) });
    expect([await heading('/', { headers }), await heading('/', { headers })]).toEqual(['1', '2']);
  },
);

test('revalidates by ETag', async () => {
  let etag = '"a"';
  const { site, heading } = await setUp({
    '/': ({ headers }) =>
      headers['if-none-match'] === etag
        ? { status: 304, headers: { etag } }
        : { headers: { etag }, body: `<h1>${etag}</h1>` },
  });
  expect([await heading('/'), await heading('/')]).toEqual(['"a"', '"a"']);
  expect(site.requests.at(-1).headers['if-none-match']).toBe('"a"');
  etag = '"b"';
  expect(await heading('/')).toBe('"b"');
});

test('partitions the cache by session, cookies and credentials', async () => {
  const { heading } = await setUp({
    '/': createCountingRoute({ 'cache-control': 'public, max-age=600' }),
    '/cookie': { headers: { 'set-cookie': 'k=1' }, body: '<h1>Set</h1>' },
  });
  expect(await heading('/', { sessionId: 'a' })).toBe('1');
  expect(await heading('/', { sessionId: 'b' })).toBe('2');
  expect(await heading('/')).toBe('3');
  expect(await heading('/', { headers: { authorization: 'x' } })).toBe('4');
  await heading('/cookie', { sessionId: 'a' });
  expect(await heading('/', { sessionId: 'a' })).toBe('5');
  expect(await heading('/', { sessionId: 'b', clearSession: true })).toBe('2');
  expect(await heading('/', { sessionId: 'b' })).toBe('6');
});

test('invalidates an entry after a POST to its URL, or a browser step in its session', async () => {
  const { heading, gleaner, site, home } = await setUp({
    '/cart': createCountingRoute({ 'cache-control': 'max-age=600' }),
    '/shop': '<button>Add</button>',
  });
  const session = { sessionId: 'a' };
  expect([await heading('/cart', session), await heading('/cart', session)]).toEqual(['1', '1']);
  await gleaner.browser({ ...session, steps: [{ navigate: site.url('/shop') }, { click: 'button' }] });
  expect(await heading('/cart', session)).toBe('2');

  const directory = join(home, '.pi/scraper/verticals');
  const url = site.url('/cart');
  const manifest = { name: 'add', kind: 'pattern', description: 'Adds', urlPatterns: [url], extract: { n: '>(.)<' } };
  mkdirSync(directory, { recursive: true });
  writeFileSync(
    join(directory, 'add.json'),
    JSON.stringify({ ...manifest, request: { urlTemplate: url, method: 'POST' } }),
  );
  await gleaner.extract({ url, extractor: 'add' });
  expect(await heading('/cart', session)).toBe('4');
});
