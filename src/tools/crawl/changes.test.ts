import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildPage, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { createRedirect } from '../../../test/gleaner.ts';
import { isPostgresMissing, startPostgres } from '../../../test/postgres.ts';
import { startWorker } from '../../../test/worker.ts';

/** Serves `pages`, which the test may edit, with ETags. A value that is not a string is the reply itself. */
async function setUpRecrawl(pages, baseParams = {}) {
  const transferredPaths = [];
  const context = await setUpCrawl({
    '*'({ path, headers }) {
      const body = pages[path] ?? { status: 404 };
      if (typeof body !== 'string') return body;
      const etag = `"${hash('sha1', body)}"`;
      if (headers['if-none-match'] === etag) return { status: 304 };
      transferredPaths.push(path);
      return { body, headers: { etag } };
    },
  });
  const recrawl = async (params = {}, options = {}) => {
    transferredPaths.length = 0;
    const summary = await context.crawl(
      '/',
      { out: 'rows.jsonl', changes: 'changes.jsonl', ...baseParams, ...params },
      options,
    );
    const changes = readTable(summary.changes.path);
    const labels = changes
      .map(({ change, key }) => `${change} ${String(key).replace(context.site.url(''), '')}`)
      .sort();
    return { summary, changes, labels };
  };
  return { ...context, recrawl, transferredPaths };
}

const buildListing = (items: Record<string, number>, links = []) =>
  buildPage(
    'Lamps',
    links,
    Object.entries(items)
      .map(([sku, price]) => `<li><b>${sku}</b> <i>${price}</i></li>`)
      .join(''),
  );
const LISTING_PARAMS = { each: 'li', fields: { sku: 'css:b', price: 'css:i' }, columns: 'sku,price', key: 'sku' };

describe.each(['SQLite', ...(isPostgresMissing ? [] : ['PostgreSQL'])])('on %s', (backend) => {
  test('a second run transfers and reports only what changed, and writes the whole table', async () => {
    const pages = {
      '/': buildPage('Home', ['/list']),
      '/list': buildPage('List', ['/a', '/b', '/c']),
      '/a': buildPage('A'),
      '/b': buildPage('B'),
      '/c': buildPage('C'),
    };
    const params = { columns: 'url,title', report: 'report.html' };
    const { site, recrawl, transferredPaths } = await setUpRecrawl(pages, params);
    if (backend === 'PostgreSQL') {
      const postgres = await startPostgres();
      onTestFinished(() => postgres[Symbol.asyncDispose]());
      params.queue = await postgres.createDatabase();
      startWorker({ queue: params.queue }, site.host);
    }
    expect((await recrawl()).summary.changes).toMatchObject({ added: 5 });
    Object.assign(pages, {
      '/list': buildPage('List', ['/a', '/b', '/d']),
      '/a': buildPage('<A2>'),
      '/b': undefined,
      '/d': buildPage('D'),
    });
    const { summary, changes, labels } = await recrawl();
    expect(transferredPaths).toEqual(['/list', '/a', '/d']);
    expect(labels).toEqual(['added /d', 'changed /a', 'removed /b', 'removed /c']);
    expect(changes[0]).toMatchObject({ before: { title: 'A' }, after: { title: '<A2>' } });
    expect(readTable(summary.out).map(({ title }) => title)).toEqual(['Home', 'List', '<A2>', null, 'D']);
    expect(readFileSync(summary.report, 'utf8')).toContain('<del>A</del> <ins>&lt;A2&gt;</ins>');
    expect([(await recrawl()).labels, transferredPaths]).toEqual([[], []]);
  });
});

test('rows behind a failed page or a limit are not removed, and are compared once they are reached', async () => {
  const section = buildPage('Section', ['/child']);
  const pages = {
    '/': buildPage('Home', ['/a', '/b', '/section']),
    '/a': buildPage('A'),
    '/b': buildPage('B'),
    '/section': section,
    '/child': buildPage('Child'),
  };
  const { recrawl } = await setUpRecrawl(pages, { columns: 'url,title' });
  await recrawl();
  expect((await recrawl({ maxPages: 2 })).summary.changes).toMatchObject({ removed: 0, unverified: 3 });
  Object.assign(pages, { '/': buildPage('Home', ['/a', '/section']), '/section': { status: 403 } });
  expect((await recrawl()).labels).toEqual(['removed /b']);
  expect((await recrawl()).labels).toEqual([]);
  Object.assign(pages, { '/section': section, '/child': buildPage('Edited') });
  expect((await recrawl()).labels).toEqual(['changed /child']);
});

test('key identifies a record that moves between pages, and one that may be on a failed page', async () => {
  const pages = { '/': buildListing({ a: 1, b: 2 }, ['/2']), '/2': buildListing({ c: 3, d: 4 }) };
  const { recrawl } = await setUpRecrawl(pages, LISTING_PARAMS);
  await recrawl();
  Object.assign(pages, { '/': buildListing({ z: 9, a: 5 }, ['/2']), '/2': { status: 403 } });
  expect((await recrawl()).labels).toEqual(['added z', 'changed a']);
  pages['/2'] = buildListing({ b: 2, c: 3 });
  expect((await recrawl()).labels).toEqual(['removed d']);
  await expect(recrawl({ key: 'id' })).rejects.toThrow('the columns are sku, price');
});

test('changed fields and handlers apply to pages that answer 304, and a falling fill rate is reported', async () => {
  const { recrawl, transferredPaths } = await setUpRecrawl({ '/': buildListing({ a: 1 }) });
  await recrawl({ fields: { sku: 'css:b', price: 'css:i' } });
  const { summary } = await recrawl({ fields: { sku: 'css:i', price: 'css:.old' } });
  expect(summary.changes.sample).toMatchObject([
    { before: { sku: 'a', price: '1' }, after: { sku: '1', price: null } },
  ]);
  expect(summary.notes).toContain('The fill rate of "price" fell from 100% to 0% since the last run.');
  const handlers = { default: ({ $, emitRecord }) => emitRecord({ text: $('li').text() }) };
  expect([(await recrawl({}, { handlers })).summary.rows, transferredPaths]).toEqual([[{ text: 'a 1' }], []]);
});

test('a page whose data comes from a script is not unchanged because its shell is', async () => {
  const script = `fetch('/price').then((r) => r.json()).then((price) => (app.innerHTML = '<h1>Lamp</h1><i>' + price + '</i>'))`;
  const pages = { '/': `<div id=app></div><script>${script}</script>`, '/price': { json: 1 } };
  const { recrawl } = await setUpRecrawl(pages, { field: 'price=css:i' });
  await recrawl();
  pages['/price'] = { json: 2 };
  expect((await recrawl()).changes).toMatchObject([{ before: { price: '1' }, after: { price: '2' } }]);
});

test('a 304 from a new redirect target is not taken for the stored page', async () => {
  const { site, recrawl } = await setUpRecrawl({ '/': buildPage('Old') });
  await recrawl();
  site.route({
    '/': createRedirect('/new'),
    '/new': ({ headers }) => (headers['if-none-match'] ? { status: 304 } : buildPage('New')),
  });
  expect((await recrawl()).summary.rows).toMatchObject([{ title: 'New' }]);
});

test('the baseline may be a crawl without changes, survives a resume, and is never a failed run', async () => {
  const pages = { '/': buildPage('Home', ['/a']), '/a': buildPage('A') };
  const { crawl, recrawl } = await setUpRecrawl(pages);
  await crawl('/', { out: 'rows.jsonl' });
  const home = pages['/'];
  pages['/'] = { status: 403 };
  await expect(recrawl()).rejects.toMatchObject({ code: 'CRAWL_FAILED' });
  Object.assign(pages, { '/': home, '/a': buildPage('A2') });
  expect((await recrawl({ maxPages: 1 })).labels).toEqual([]);
  expect((await recrawl({ resume: true, maxPages: 9 })).labels).toEqual(['changed /a']);
});

test('a value from an API is tracked although the HTML had the same value on the first run', async () => {
  const script = `<script>fetch('/api').then((r) => r.json()).then((value) => (price.textContent = value))</script>`;
  const pages = { '/': buildPage('Lamp', [], `<i id="price">30</i>${script}`), '/api': { json: 30 } };
  const { recrawl } = await setUpRecrawl(pages, { fields: { price: 'css:#price' }, columns: 'url,price' });
  await recrawl();
  pages['/api'] = { json: 24 };
  expect((await recrawl()).changes).toMatchObject([{ before: { price: '30' }, after: { price: '24' } }]);
});

test('rows behind a next page that starts to answer 404 are unverified, though a list may always end in a 404', async () => {
  const pages = {
    '/': buildListing({ a: 1, b: 2 }, ['/2']),
    '/2': buildListing({ c: 3 }, ['/3']),
    '/3': buildListing({ d: 4 }, ['/4']),
  };
  const { recrawl } = await setUpRecrawl(pages, { ...LISTING_PARAMS, next: 'a' });
  await recrawl();
  pages['/'] = buildListing({ a: 1 }, ['/2']);
  expect((await recrawl()).labels).toEqual(['removed b']);
  delete pages['/2'];
  await expect(recrawl()).rejects.toThrow('Pagination ended at a failed page');
  expect((await recrawl({ maxErrorRate: 0.5 })).summary.changes).toMatchObject({ removed: 0, unverified: 2 });
  expect((await recrawl()).labels).toEqual(['removed c', 'removed d']);
});
