import { describe, expect, test } from 'vitest';
import { buildPage, getPaths, setUpCrawl, buildTreeSite } from '../../../test/crawl.ts';
import { createRedirect, setUp, startTestSite } from '../../../test/gleaner.ts';

const NO_ROBOTS = { '/robots.txt': { status: 404 } };

describe('scope', () => {
  test('fetches each in-scope page once, and counts skipped URLs', async () => {
    const other = await startTestSite();
    const links = [
      '/a',
      '/a#part',
      '/%61',
      '/x/../a',
      '/a?utm_source=mail',
      '/list?page=2',
      '/a.pdf',
      '/staff',
      '/old/b',
      other.url(),
    ];
    const { site, crawl } = await setUpCrawl({
      '/robots.txt': { body: '\uFEFFUser-agent: *\nDisallow: /staff' },
      '/': buildPage('Home', links),
      '/a': '<base href="/files/"><a href="x">x</a><a href="/">home</a>',
      '/files/x': buildPage('X'),
    });
    const { rows, skipped } = await crawl('/', { exclude: '^/old/' });
    expect(getPaths(rows)).toEqual(['/', '/a', '/files/x']);
    expect(site.requests.map(({ path }) => path)).toEqual(['/robots.txt', '/', '/a', '/files/x']);
    expect(skipped).toEqual({ query_string: 1, file: 1, robots_disallowed: 1, excluded: 1 });
    expect(other.requests).toEqual([]);
  });

  test('include takes regexes on the path and globs on the URL', async () => {
    const { crawl } = await setUpCrawl({
      ...NO_ROBOTS,
      '*': buildPage('Any', ['/café/1', '/b?y=2&x=1', '/b?x=1&y=2', '/c']),
    });
    const { rows } = await crawl('/', { include: ['^/café/', '*/b?*'], keepQuery: true });
    expect(getPaths(rows)).toEqual(['/', '/caf%C3%A9/1', '/b?y=2&x=1']);
  });

  test('a redirect of the start URL changes the crawled host and its sitemap', async () => {
    const moved = await startTestSite({
      '/': buildPage('Home', ['/a']),
      '/a': buildPage('A', ['/b']),
      '/b': buildPage('B'),
      '/c': buildPage('C'),
    });
    moved.route({ '/sitemap.xml': moved.url('/c') });
    const { site, open } = await setUp({ '/': createRedirect(moved.url('/'), 301) });
    const summary = await open({ allowPrivate: [site.host, moved.host] }).crawl({
      url: site.url(),
      delay: 0,
      sitemap: true,
    });
    expect(summary.rows.map((row) => row.title)).toEqual(['Home', 'A', 'C', 'B']);
    expect(summary.origin).toBe(moved.url(''));
  });

  test('a start on a private address that is not allowed is an error', async () => {
    const other = await startTestSite();
    const { gleaner } = await setUp();
    await expect(gleaner.crawl({ start: other.url() })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
    expect(other.requests).toEqual([]);
  });

  test('skips sign-out links under a session', async () => {
    const body = '<a href="/bye">Log out</a>';
    const routes = {
      '/': buildPage('Home', ['/users/sign_out', '/leave', '/blog/how-to-log-out-of-things'], body),
      '/leave': createRedirect('/logout'),
    };
    const { site, crawl } = await setUpCrawl(routes);
    const { rows, skipped } = await crawl('/', { sessionId: 'shop' });
    expect(getPaths(rows)).toEqual(['/', '/blog/how-to-log-out-of-things']);
    expect(skipped.sign_out).toBe(3);
    expect(['/bye', '/users/sign_out', '/logout'].map((path) => site.hits(path))).toEqual([0, 0, 0]);
  });

  test('skips state-changing links under a session, unless followUnsafe names them', async () => {
    const links = ['/post?id=1&action=trash&_wpnonce=1f', '/orders/1/cancel', '/go', '/orders?page=2'];
    const { site, crawl } = await setUpCrawl({
      ...NO_ROBOTS,
      '/': buildPage('Home', links, '<a href="/x">Delete</a>'),
      '/go': createRedirect('/orders/2/cancel'),
      '*': buildPage('Any'),
    });
    const params = { sessionId: 'shop', keepQuery: true };
    expect((await crawl('/', params)).skipped).toEqual({ state_changing: 4 });
    expect(site.requests.map(({ path }) => path)).toEqual(['/robots.txt', '/', '/go', '/orders?page=2']);
    const { rows } = await crawl('/', { ...params, followUnsafe: ['action=trash', '*/x'] });
    expect(getPaths(rows)).toEqual(['/', '/x', links[0], '/orders?page=2']);
  });

  test('the bare host and its www form are one site', async () => {
    const { site, open } = await setUp(NO_ROBOTS);
    const [bare, www] = ['shop.test', 'www.shop.test'].map((name) => site.host.replace('127.0.0.1', name));
    site.route({ '*': buildPage('Any', [`http://${www}/`, `http://${www}/a`, `http://${bare}/a`]) });
    const gleaner = open({ allowPrivate: [bare, www], resolver: () => ['127.0.0.1'] });
    const { rows } = await gleaner.crawl({ start: `http://${bare}/`, delay: 0 });
    expect(rows.map(({ url }) => url)).toEqual([`http://${bare}/`, `http://${www}/a`]);
  });

  test('follows rel=next with a query string', async () => {
    const { crawl } = await setUpCrawl({
      '/': buildPage('One', ['?sort=name'], '<a rel=next href="?page=2">2</a>'),
      '/?page=2': `<link rel=next href="?page=3">${buildPage('Two')}`,
      '/?page=3': buildPage('Three'),
    });
    expect((await crawl('/')).rows.map((row) => row.title)).toEqual(['One', 'Two', 'Three']);
  });

  test('reads an included page that is named like a file, and does not download a file', async () => {
    const { site, crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/wiki/File:Lamp.jpg', '/wiki/lamp.jpg']),
      '/wiki/File:Lamp.jpg': buildPage('File:Lamp.jpg'),
      '/wiki/lamp.jpg': { headers: { 'content-type': 'image/jpeg' }, body: 'x' },
    });
    const { rows, skipped } = await crawl('/', { include: '^/wiki/' });
    expect([getPaths(rows), skipped]).toEqual([['/', '/wiki/File:Lamp.jpg'], { file: 1 }]);
    expect(site.requests.at(-1)).toMatchObject({ method: 'HEAD', path: '/wiki/lamp.jpg' });
  });
});

describe.each([1, 8])('redirects, with perHostConcurrency %i', (perHostConcurrency) => {
  test('URLs that redirect to one target give one row and one request for it', async () => {
    const { site, crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/a', '/b', '/dir', '/dir/']),
      '/a': createRedirect('/target'),
      '/b': createRedirect('/target'),
      '/target': { body: buildPage('Target', ['/target']), delayMs: 20 },
      '/dir': createRedirect('/dir/', 301),
      '/dir/': buildPage('Folder'),
    });
    const { rows, skipped } = await crawl('/', { perHostConcurrency });
    expect(rows.map((row) => String(row.title)).sort()).toEqual(['Folder', 'Home', 'Target']);
    expect([site.hits('/target'), site.hits('/dir/'), skipped.duplicate_redirect]).toEqual([1, 1, 2]);
  });

  test('reports a redirect loop, and keeps pages that share an intermediate redirect', async () => {
    const pending = [];
    const behindGate = (title: string) => {
      let hasPassed = false;
      return ({ path }) =>
        hasPassed ? buildPage(title) : ((hasPassed = true), pending.push(path), createRedirect('/gate'));
    };
    const { crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/ping', '/pong', '/a', '/b']),
      '/ping': createRedirect('/pong'),
      '/pong': createRedirect('/ping'),
      '/a': behindGate('A'),
      '/b': behindGate('B'),
      '/gate': () => createRedirect(pending.shift()),
    });
    const { rows } = await crawl('/', { perHostConcurrency });
    expect(rows.flatMap((row) => row.title ?? []).sort()).toEqual(['A', 'B', 'Home']);
    expect(rows.filter((row) => /redirect/.test(row.error))).toHaveLength(1);
  });
});

describe('limits and order', () => {
  test('maxPages is exact at any concurrency', async () => {
    const { site, crawl } = await setUpCrawl(buildTreeSite(100));
    const { pages, notes, queued } = await crawl('/0', { maxPages: 17, perHostConcurrency: 16 });
    expect([pages, site.requests.length - site.hits('/robots.txt')]).toEqual([17, 17]);
    expect(notes.join()).toContain(`${queued} URLs still queued`);
  });

  test('maxDepth uses the shortest path, even when it is found last', async () => {
    const reached = Promise.withResolvers();
    const { crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/slow', '/1']),
      '/slow': () => reached.promise.then(() => ({ body: buildPage('Slow', ['/3']), delayMs: 50 })),
      '/1': buildPage('1', ['/2']),
      '/2': buildPage('2', ['/3']),
      '/3': () => (reached.resolve(), buildPage('3', ['/4'])),
      '/4': buildPage('4', ['/5']),
    });
    const { rows, skipped } = await crawl('/', { maxDepth: 3, perHostConcurrency: 4 });
    expect(getPaths(rows).sort()).toEqual(['/', '/1', '/2', '/3', '/4', '/slow']);
    expect(skipped).toEqual({ max_depth: 1 });
  });

  test.each([
    ['bfs', ['/', '/a/b/c', '/docs/', '/deep']],
    ['dfs', ['/', '/a/b/c', '/deep', '/docs/']],
    ['best-first', ['/', '/docs/', '/a/b/c', '/deep']],
  ])('strategy %s', async (strategy, order) => {
    const { crawl } = await setUpCrawl({
      '/': buildPage('Home', ['/a/b/c', '/docs/']),
      '/a/b/c': buildPage('C', ['/deep']),
    });
    expect(getPaths((await crawl('/', { strategy })).rows)).toEqual(order);
  });
});

describe('crawler traps', () => {
  const addMonths = (path: string, months: number) =>
    `/events/${Temporal.PlainYearMonth.from(path.slice(-7)).add({ months }).toString()}`;
  const getNextPage = (url: URL) => Number(url.searchParams.get('page')) + 1;

  test.each([
    ['a relative link that appends a path segment', '/', () => buildPage('Loop', ['more/'])],
    [
      'an empty calendar',
      '/events/2027-01',
      ({ path }) => buildPage(`Events ${path}`, [addMonths(path, 1), addMonths(path, -1)]),
    ],
    [
      'a listing past its end',
      '/list?page=1',
      ({ url }) => buildPage(`Page ${getNextPage(url) - 1}`, [`?page=${getNextPage(url)}`], 'No results.'),
    ],
    [
      'an empty month grid',
      '/events/2027-01',
      ({ path }) => {
        const month = Temporal.PlainYearMonth.from(path.slice(-7));
        const days = Array.from({ length: month.daysInMonth }, (_, day) => `<td>${day + 1}`).join('');
        const title = month.toPlainDate({ day: 1 }).toLocaleString('en', { month: 'long', year: 'numeric' });
        return buildPage(title, [addMonths(path, 1)], `<table><tr>${days}</table>`);
      },
    ],
    ['a query that grows', '/?a=1', ({ path }) => buildPage(path, [`${path}&a=1`])],
  ])('%s is stopped', async (_name, start, route) => {
    const { crawl } = await setUpCrawl({ ...NO_ROBOTS, '*': route });
    const { pages, skipped, queued } = await crawl(start, { keepQuery: true });
    expect(pages).toBeLessThan(60);
    expect([queued, skipped.endless_pattern > 0]).toEqual([0, true]);
  });

  test.each([
    [
      'a long pagination chain',
      '/list?page=1',
      ({ url }) => buildPage(`Page ${getNextPage(url) - 1}`, [`?page=${getNextPage(url)}`]),
    ],
    [
      'an archive with a rate for each month',
      '/events/2000-01',
      ({ path }) => buildPage('Rate', [addMonths(path, 1)], `1.${path.replace(/\D/g, '')}`),
    ],
    [
      'a series of days with one integer each',
      '/air/day/1',
      ({ path }) => {
        const day = Number(path.split('/').at(-1));
        return buildPage(`Day ${day}`, [`${day + 1}`], `<p>Index: ${40 + ((day * 7) % 53)}</p>`);
      },
    ],
    [
      'a calendar in which only a requested field differs',
      '/events/2000-01',
      ({ path }) => `<meta name=id content="${path}">${buildPage('Events', [addMonths(path, 1)])}`,
    ],
  ])('%s is not a trap', async (_name, start, route) => {
    const { crawl } = await setUpCrawl({ ...NO_ROBOTS, '*': route });
    const { pages, skipped } = await crawl(start, { keepQuery: true, maxPages: 80, field: 'id=meta:id' });
    expect([pages, skipped]).toEqual([80, {}]);
  });
});

describe('politeness', () => {
  test('a longer Crawl-delay overrides delay', async () => {
    const { site, crawl } = await setUpCrawl({
      ...buildTreeSite(3),
      '/robots.txt': 'User-agent: *\nCrawl-delay: 0.15',
    });
    const summary = await crawl('/0', { perHostConcurrency: 4 });
    expect(summary.delay_seconds).toBe(0.15);
    expect(site.requests.at(-1).at - site.requests[0].at).toBeGreaterThan(290);
  });

  test('a page that fails once gives one row', async () => {
    const replies = [{ status: 429, headers: { 'retry-after': '0' } }, buildPage('Second try')];
    const { crawl } = await setUpCrawl({ '/': buildPage('Home', ['/a']), '/a': () => replies.shift() });
    expect((await crawl('/')).rows.map((row) => row.title)).toEqual(['Home', 'Second try']);
  });

  test('a stalled host does not block the other hosts of a list', async () => {
    const finished = Promise.withResolvers();
    const stalled = await startTestSite({ ...NO_ROBOTS, '*': () => finished.promise.then(() => buildPage('Late')) });
    const { site, open } = await setUp({
      ...NO_ROBOTS,
      '/9': () => (finished.resolve(), buildPage('Last')),
      '*': buildPage('Quick', ['/unlisted']),
    });
    const urls = [stalled, site].flatMap((host) => Array.from({ length: 10 }, (_, n) => host.url(`/${n}`)));
    const gleaner = open({ allowPrivate: [site.host, stalled.host] });
    const summary = await gleaner.crawl({
      urls: [...urls, urls[0], 'shop'],
      delay: 0,
      concurrency: 4,
      perHostConcurrency: 4,
    });
    expect(summary).toMatchObject({ pages: 20, ok_pages: 20 });
    expect(summary.notes[0]).toContain('entry 22 ("shop")');
  });
});
