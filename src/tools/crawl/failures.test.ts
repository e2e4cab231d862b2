import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildPage, buildTreeSite, getPaths, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { setUp, startTestSite } from '../../../test/gleaner.ts';

const NO_ROBOTS = { '/robots.txt': { status: 404 } };
const CRAWL_FAILED = { code: 'CRAWL_FAILED' };

describe('outcomes', () => {
  test('a run in which every page answers 502 keeps the table and the earlier crawl, and can be resumed', async () => {
    const { site, gleaner } = await setUp({ ...NO_ROBOTS, '*': buildPage('Old') });
    const params = { urls: [site.url('/a'), site.url('/b')], delay: 0, perHostConcurrency: 2, out: 'rows.csv' };
    const { out, crawl_id: goodId } = await gleaner.crawl(params);
    const table = readFileSync(out, 'utf8');
    site.route({ '*': { status: 502 } });
    const details = { error_rate: 1, errors: { 'HTTP_ERROR 502': { count: 2 } } };
    await expect(gleaner.crawl(params)).rejects.toMatchObject({ ...CRAWL_FAILED, details });
    expect(readFileSync(out, 'utf8')).toBe(table);
    expect(await gleaner.crawl({ crawlId: goodId })).toMatchObject({ ok_pages: 2 });
    site.route({ '*': buildPage('New') });
    await gleaner.crawl({ out, resume: true });
    expect(readTable(out).map((row) => row.title)).toEqual(['New', 'New']);
  });

  test.each([{ each: '.old', field: 'name=css:h1' }, { field: 'name=css:.old' }])(
    'a run without a value (%j) keeps the table, and does not block the next run',
    async (params) => {
      const { crawl, gleaner } = await setUpCrawl({ '/': buildPage('Lamp') });
      const { out } = await crawl('/', { field: 'name=css:h1', out: 'rows.csv' });
      for (const _ of [1, 2]) await expect(crawl('/', { ...params, out })).rejects.toMatchObject(CRAWL_FAILED);
      expect(readTable(out)).toMatchObject([{ name: 'Lamp' }]);
      expect((await gleaner.crawl({ action: 'list' })).total).toBe(2);
    },
  );

  describe('a rerun that has lost data keeps the table', () => {
    const renderList = (ids, next = '') =>
      ids.map((id) => `<li><a href=/item/${id}>Lamp ${id}</a></li>`).join('') +
      (next && `<a class=next href=${next}>Next</a>`);
    const SHOP = {
      '/': renderList([1, 2], '/page/2'),
      '/page/2': renderList([3, 4]),
      ...Object.fromEntries([1, 2, 3, 4].map((id) => [`/item/${id}`, `<h1>Lamp</h1><p class=sku>L-${id}</p>`])),
    };
    const JOB = { each: 'li', field: 'name=css:a', next: 'a.next', out: 'rows.csv' };
    const DETAILS = { follow: 'css:a@href', detailFields: { sku: 'css:.sku' } };

    test('when a next page is 404', async () => {
      const { site, crawl } = await setUpCrawl(SHOP);
      const { out } = await crawl('/', JOB);
      site.route({ '/page/2': { status: 404 } });
      await expect(crawl('/', JOB)).rejects.toThrow('after 2 records where the last run had 4');
      expect(readTable(out)).toHaveLength(4);
      expect(await crawl('/', { ...JOB, maxErrorRate: 0.5 })).toMatchObject({ ok_pages: 1 });
    });

    test('but not when the list has always ended at a 404', async () => {
      const { site, crawl } = await setUpCrawl({ ...SHOP, '/page/2': renderList([3, 4], '/page/3') });
      await crawl('/', JOB);
      site.route({ '/page/2': renderList([3], '/page/3') });
      expect(await crawl('/', JOB)).toMatchObject({ ok_pages: 2 });
    });

    test('when a detail field matches nothing', async () => {
      const { site, crawl } = await setUpCrawl(SHOP);
      const { out } = await crawl('/', { ...JOB, ...DETAILS });
      for (const id of [1, 2, 3, 4]) site.route({ [`/item/${id}`]: `<h1>Lamp</h1><p class=code>L-${id}</p>` });
      await expect(crawl('/', { ...JOB, ...DETAILS })).rejects.toThrow('No row has a value for sku');
      expect(readTable(out).map(({ sku }) => sku)).toEqual(['L-1', 'L-2', 'L-3', 'L-4']);
      expect(await crawl('/', { ...JOB, ...DETAILS, overwrite: true })).toMatchObject({ fill_rates: { sku: 0 } });
    });

    test('when most listed URLs are 404', async () => {
      const { site, gleaner } = await setUpCrawl(SHOP);
      const urls = [1, 2, 3, 4].map((id) => site.url(`/item/${id}`));
      const params = { urls, field: 'sku=css:.sku', delay: 0, out: 'rows.csv' };
      const { out } = await gleaner.crawl(params);
      for (const id of [2, 3, 4]) site.route({ [`/item/${id}`]: { status: 404 } });
      await expect(gleaner.crawl(params)).rejects.toThrow('3 of 4 pages failed');
      expect(readTable(out).every(({ sku }) => sku)).toBe(true);
    });

    test('when the next JSON page is an error object', async () => {
      const { site, crawl } = await setUpCrawl({ '/': { json: { items: [{ id: 1 }], next: '/2' } } });
      site.route({ '/2': { json: { items: [{ id: 2 }] } } });
      const params = { each: '$.items[*]', next: '$.next', out: 'rows.csv' };
      const { out } = await crawl('/', params);
      site.route({ '/2': { json: { error: { message: 'Quota exceeded' } } } });
      await expect(crawl('/', params)).rejects.toThrow('Quota exceeded');
      expect(readTable(out)).toHaveLength(2);
    });
  });

  test.each([
    ['is 404', {}],
    ['is unreachable', { '*': (_request, response) => void response.destroy() }],
    ['is disallowed', { '/robots.txt': 'User-agent: *\nDisallow: /' }],
  ])('a start URL that %s fails, and creates no table', async (_name, routes) => {
    const { crawl, home } = await setUpCrawl(routes);
    await expect(crawl('/', { out: 'rows.csv' })).rejects.toMatchObject(CRAWL_FAILED);
    expect(existsSync(join(home, 'rows.csv'))).toBe(false);
  });

  test('404s are results with a true error rate, and most pages blocked is a failure', async () => {
    const { site, crawl, gleaner } = await setUpCrawl({ '/': buildPage('Home', ['/a', '/b', '/c', '/d.pdf']) });
    expect(await crawl('/')).toMatchObject({
      error_rate: 0.75,
      fill_rates: { error: 0.75 },
      errors: { 'HTTP_ERROR 404': { count: 3, examples: ['/a', '/b', '/c'].map((path) => site.url(path)) } },
      skipped_examples: { file: [site.url('/d.pdf')] },
    });
    expect(await gleaner.crawl({ urls: [site.url('/a')] })).toMatchObject({ statuses: { 404: 1 } });
    site.route({ '*': { status: 403 } });
    await expect(crawl('/')).rejects.toThrow('3 of 4 pages failed');
  });

  test('a crawl that stopped at maxPages outlives 100 finished crawls', async () => {
    const { crawl, gleaner } = await setUpCrawl({ ...buildTreeSite(4), '/one': buildPage('One') });
    const { crawl_id: crawlId } = await crawl('/0', { maxPages: 1 });
    for (let count = 0; count < 102; count++) await crawl('/one');
    expect((await gleaner.crawl({ action: 'list' })).total).toBe(101);
    expect(await gleaner.crawl({ crawlId, resume: true, maxPages: 9 })).toMatchObject({ pages: 4 });
  });
});

describe('transient failures', () => {
  test('an outage pauses its host while another continues, and costs no page', async () => {
    const other = await startTestSite({ ...NO_ROBOTS, '*': buildPage('Other') });
    const { site, open } = await setUp(NO_ROBOTS);
    let pauseCount = 0;
    let otherCountAtRecovery;
    site.route({ '*': () => (site.requests.length > 4 && pauseCount < 2 ? { status: 502 } : buildPage('Up')) });
    const onEvent = ({ type }) => {
      if (type === 'host.pause' && ++pauseCount === 2) otherCountAtRecovery = other.requests.length;
    };
    const urls = [site, other].flatMap((host) => Array.from({ length: 8 }, (_, n) => host.url(`/${n}`)));
    const summary = await open({ allowPrivate: [site.host, other.host] }).crawl({ urls, delay: 0 }, { onEvent });
    expect([summary.ok_pages, otherCountAtRecovery]).toEqual([16, 9]);
  });

  test('an outage beyond maxOutageSeconds stops the crawl with its queue intact', async () => {
    const tree = buildTreeSite(13);
    const { site, crawl } = await setUpCrawl(NO_ROBOTS);
    site.route({ '*': ({ path }) => (site.requests.length > 2 ? { status: 502 } : tree[path]) });
    const params = { out: 'rows.csv', maxOutageSeconds: 0, resume: true };
    await expect(crawl('/0', params)).rejects.toMatchObject({ ...CRAWL_FAILED, message: /unavailable/ });
    site.route(tree);
    expect(await crawl('/0', params)).toMatchObject({ pages: 13, ok_pages: 13 });
  });

  test('a failing page gets a final pass, and another attempt on resume', async () => {
    const { site, crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/flaky', '/broken', '/last']),
      '/flaky': () => (site.hits('/last') > 0 ? buildPage('Flaky', ['/child']) : { status: 500 }),
      '/broken': { status: 500 },
      '/last': buildPage('Last'),
      '/child': buildPage('Child'),
    });
    const params = { out: 'rows.csv', resume: true };
    const { rows, out } = await crawl('/', params);
    expect(getPaths(rows)).toEqual(['/', '/last', '/flaky', '/broken', '/child']);
    site.route({ '/broken': buildPage('Repaired') });
    await crawl('/', params);
    expect(readTable(out).map((row) => row.title)).toEqual(['Home', 'Last', 'Flaky', 'Child', 'Repaired']);
  });

  test('a sitemap that fails transiently is read in the final pass', async () => {
    const { site, crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/a']),
      '/sitemap.xml': () => (site.hits('/a') > 0 ? site.url('/orphan') : { status: 500 }),
      '/orphan': buildPage('Orphan'),
    });
    expect(getPaths((await crawl('/', { sitemap: true })).rows)).toEqual(['/', '/a', '/orphan']);
  });
});

test('pages that relied on a refuted rendering prediction are read again, and written once', async () => {
  const script = `fetch('/price?path=' + location.pathname).then((r) => r.json()).then((p) => (price.textContent = p))`;
  const { site, gleaner } = await setUp({
    ...NO_ROBOTS,
    '/app.js': { headers: { 'content-type': 'text/javascript' }, body: script },
    // The first page, which `auto` verifies, is the only one whose script leaves the price unchanged.
    '/price': ({ url }) => ({ json: url.searchParams.get('path') === '/item/0' ? '$30' : '$24' }),
    '*': buildPage('Lamp', [], `<p>${'A desk lamp. '.repeat(50)}</p><b id=price>$30</b><script src=/app.js></script>`),
  });
  const urls = Array.from({ length: 14 }, (_, n) => site.url(`/item/${n}`));
  const { out, notes } = await gleaner.crawl({ urls, delay: 0, field: 'price=css:b', out: 'rows.csv' });
  expect(readTable(out).map(({ price }) => price)).toEqual(['$30', ...Array(13).fill('$24')]);
  expect(notes.join()).toContain('pages again');
});
