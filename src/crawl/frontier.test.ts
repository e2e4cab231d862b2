import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createTempDirectory } from '../../test/gleaner.ts';
import { isPostgresMissing, startPostgres } from '../../test/postgres.ts';
import { Database } from './postgres/database.ts';
import { PostgresFrontier } from './postgres/frontier.ts';
import { SharedCrawl } from './postgres/shared-crawl.ts';
import { SqliteFrontier } from './sqlite/frontier.ts';
import { createAbortScope, runTaskPool } from './task-pool.ts';

const { signal } = createAbortScope();
const toUrl = (path: string) => new URL(path, 'http://shop.example').href;
const getPath = ({ url }) => url.replace('http://shop.example', '');
const toDiscovered = (inputs, skipped = []) => ({
  requests: inputs.map((input) => (typeof input === 'string' ? toUrl(input) : input)),
  skipped,
});
const createOutcome = (request, paths = [], pageProperties = {}) => {
  const discovered = toDiscovered(paths);
  const page = { url: request.url, status: 200, links: discovered.requests, ...pageProperties };
  return { page, discovered, notes: [] };
};

let postgres;
let database: Database;
beforeAll(async () => {
  if (isPostgresMissing) return;
  postgres = await startPostgres();
  database = await Database.open(await postgres.createDatabase(), { signal });
});
afterAll(async () => {
  await database?.[Symbol.asyncDispose]();
  await postgres?.[Symbol.asyncDispose]();
});

// Each returns a function that starts another run of the same crawl.
const BACKENDS = {
  SQLite() {
    const path = join(createTempDirectory(), 'crawl.db');
    return async (plan, starts) => {
      const frontier = new SqliteFrontier(path, plan);
      await frontier.addRequests(starts);
      onTestFinished(() => frontier[Symbol.dispose]());
      return { frontier, reader: frontier, close: async () => frontier.close() };
    };
  },
  PostgreSQL() {
    const crawl = new SharedCrawl(database, randomUUID());
    let run = 0;
    return async (plan, starts) => {
      await crawl.create(plan);
      await crawl.addStarts(plan, starts.requests);
      await crawl.start(plan);
      const frontier = new PostgresFrontier(crawl, plan, ++run);
      const close = () => frontier[Symbol.asyncDispose]();
      onTestFinished(close);
      return { frontier, reader: crawl, close };
    };
  },
};

for (const [name, createBackend] of Object.entries(BACKENDS)) {
  describe.skipIf(name === 'PostgreSQL' && isPostgresMissing)(`the frontier on ${name}`, () => {
    async function openFrontier(
      starts,
      { strategy = 'bfs', isList = false, ...given } = {},
      startRun = createBackend(),
    ) {
      const limits = { maxPages: 1000, perHostConcurrency: 1, concurrency: 8, ...given };
      const { frontier, reader, close } = await startRun({ scope: { strategy, isList }, limits }, toDiscovered(starts));
      const lease = () => frontier.leaseRequest(signal);
      /** Processes every remaining request, and returns the crawl's counts and pages. */
      const drain = async (process) => {
        const following = Array.fromAsync(reader.followPages());
        const run = async (request) => frontier.completeRequest(request, await process(request));
        await runTaskPool({ take: lease, run }, limits.concurrency, createAbortScope());
        await close();
        const pages = (await Array.fromAsync(reader.readPages())).flat();
        const isFinal = (page) => !page.predictions;
        expect((await following).flat().filter(isFinal)).toEqual(pages.filter(isFinal));
        return { ...(await reader.getCounts()), paths: pages.map(getPath), records: pages };
      };
      const crawlSite = (site) => drain((request) => createOutcome(request, site[getPath(request)]));
      const resume = (newLimits = {}) => openFrontier([], { ...given, ...newLimits }, startRun);
      return { frontier, lease, close, drain, crawlSite, resume };
    }
    const getChildren = (request) => [1, 2, 3].map((k) => `/${3 * Number(getPath(request).slice(1)) + k}`);

    test.each([
      ['bfs', ['/', '/a/b/c', '/docs/', '/z', '/deep']],
      ['dfs', ['/', '/a/b/c', '/deep', '/docs/', '/z']],
      ['best-first', ['/', '/docs/', '/z', '/a/b/c', '/deep']],
    ])('leases each URL once, in %s order', async (strategy, order) => {
      const { crawlSite } = await openFrontier(['/'], { strategy });
      const site = { '/': ['/a/b/c', '/docs/', '/z'], '/a/b/c': ['/deep', '/', '/%7A'] };
      expect(await crawlSite(site)).toMatchObject({ paths: order, pages: 5, queued: 0 });
    });

    test('stores a whole request, and deduplicates by method, body, steps and uniqueKey', async () => {
      const url = toUrl('/search');
      const post = { url, method: 'POST', body: 'q=1', headers: { a: 'b' }, label: 'x', userData: { text: '\0 😀' } };
      const distinct = [
        { url },
        post,
        { ...post, body: 'q=2' },
        { url, steps: [{ click: 'a' }] },
        { url, uniqueKey: 'k' },
      ];
      const { drain } = await openFrontier([
        ...distinct,
        url,
        { ...post, label: 'y' },
        { url: toUrl('/b'), uniqueKey: 'k' },
      ]);
      const leased = [];
      await drain((request) => (leased.push(request), createOutcome(request)));
      expect(leased).toMatchObject(distinct);
    });

    test('stops at exactly maxPages, not counting skips, and continues under a higher limit', async () => {
      const { drain, resume } = await openFrontier(['/0'], { maxPages: 17, perHostConcurrency: 8 });
      const process = (request) =>
        getPath(request) === '/3'
          ? { skipped: 'robots_disallowed', notes: [] }
          : createOutcome(request, getChildren(request));
      const first = await drain(process);
      expect(first).toMatchObject({ pages: 17, queued: 34, skipped: { robots_disallowed: 1 } });
      const { paths } = await (await resume({ maxPages: 40 })).drain(process);
      expect([paths.slice(0, 17), new Set(paths).size, paths.length]).toEqual([first.paths, 40, 40]);
    });

    test('a deferred request keeps its share of maxPages, and is leased in the final pass', async () => {
      const { drain } = await openFrontier(['/0'], { maxPages: 6, strategy: 'bfs' });
      const { paths } = await drain((request) =>
        getPath(request) === '/1' && request.failureCount === 0
          ? { isDeferred: true, notes: [] }
          : createOutcome(request, getChildren(request)),
      );
      expect(paths).toEqual(['/0', '/2', '/3', '/7', '/8', '/1']);
    });

    test('resume replaces the pages that failed transiently, and keeps a 404', async () => {
      const statuses = { '/busy': 503, '/gone': 404, '/last': 502 };
      const { drain, resume } = await openFrontier(['/busy', '/ok', '/gone', '/last']);
      await drain((request) => {
        const status = statuses[getPath(request)];
        return createOutcome(request, [], status && { status, error: { code: 'HTTP_ERROR', message: '\0' } });
      });
      const { paths, pages } = await (await resume()).crawlSite({ '/busy': ['/child'] });
      expect([paths, pages]).toEqual([['/ok', '/gone', '/busy', '/last', '/child'], 5]);
    });

    test('reads again the pages that relied on a refuted prediction', async () => {
      const { drain } = await openFrontier(['/a', '/b', '/sample', '/late'], { maxPages: 4 });
      const { records, pages } = await drain((request) => {
        const path = getPath(request);
        if (path === '/sample') return { ...createOutcome(request), refutedPredictions: ['items'] };
        return createOutcome(
          request,
          [],
          request.skipPredictions ? {} : { predictions: [path === '/b' ? 'other' : 'items'] },
        );
      });
      expect(records.map((page) => `${getPath(page)} ${page.predictions ?? 'verified'}`)).toEqual([
        '/b other',
        '/sample verified',
        '/a verified',
        '/late verified',
      ]);
      expect(pages).toBe(4);
    });

    test('maxDepth uses the shortest path, even when it is found last', async () => {
      const { frontier, lease, crawlSite } = await openFrontier(['/', '/slow'], { maxDepth: 2, perHostConcurrency: 2 });
      const [home, slow] = [await lease(), await lease()];
      await frontier.completeRequest(home, createOutcome(home, ['/1']));
      for (const next of ['/2', '/3']) {
        const request = await lease();
        await frontier.completeRequest(request, createOutcome(request, [next]));
      }
      await frontier.completeRequest(slow, createOutcome(slow, ['/2']));
      const { paths, skipped, skippedExamples } = await crawlSite({ '/3': ['/4'] });
      expect([paths.sort(), skipped]).toEqual([['/', '/1', '/2', '/3', '/slow'], { max_depth: 1 }]);
      expect(skippedExamples).toEqual({ max_depth: [toUrl('/4')] });
    });

    test('applies a changed maxDepth on resume', async () => {
      const chain = { '/': ['/1', '/b'], '/1': ['/2'], '/2': ['/3'] };
      const first = await openFrontier(['/'], { maxPages: 2 });
      await first.crawlSite(chain);
      const lower = await (await first.resume({ maxPages: 9, maxDepth: 1 })).crawlSite(chain);
      expect(lower).toMatchObject({ paths: ['/', '/1', '/b'], skipped: { max_depth: 1 } });
      const higher = await (await first.resume({ maxPages: 9 })).crawlSite(chain);
      expect([higher.paths.slice(3), higher.skipped]).toEqual([['/2', '/3'], {}]);
    });

    test('leases a released request again, without counting a crash', async () => {
      const { frontier, lease, close, resume } = await openFrontier(['/a', '/b'], { perHostConcurrency: 2 });
      const [first, second] = [await lease(), await lease()];
      await frontier.completeRequest(first, createOutcome(first));
      await frontier.recordAttempt(second);
      await close();
      expect(await (await resume()).lease()).toMatchObject({ url: second.url, crashCount: 0 });
    });

    test('a saturated host does not block the others', async () => {
      const backlog = Array.from({ length: 30 }, (_, n) => `/${n}`);
      const { lease } = await openFrontier([...backlog, 'http://b.example/', 'http://c.example/'], { isList: true });
      const requests = [await lease(), await lease(), await lease()];
      expect(new Set(requests.map(getPath))).toEqual(new Set(['/0', 'http://b.example/', 'http://c.example/']));
    });

    test('grants a redirect target to one request, and lets one report a loop', async () => {
      const { frontier, lease } = await openFrontier(['/a', '/b', '/ping', '/pong'], { perHostConcurrency: 4 });
      const [a, b, ping, pong] = [await lease(), await lease(), await lease(), await lease()];
      expect(await frontier.claimRedirect(a, toUrl('/target'), signal)).toBe(true);
      const secondClaim = frontier.claimRedirect(b, toUrl('/target'), signal);
      await frontier.completeRequest(a, createOutcome(a, [], { finalUrl: toUrl('/target') }));
      expect(await secondClaim).toBe(false);
      expect(await frontier.claimRedirect(ping, pong.url, signal)).toBe(false);
      expect(await frontier.claimRedirect(pong, ping.url, signal)).toBe(true);
    });

    test('a request without a page enqueues one level down, and is not a referrer', async () => {
      const { frontier, drain } = await openFrontier(['/']);
      const leased = [];
      const { paths } = await drain(async (request) => {
        leased.push([request.label, request.depth, request.foundOn, request.trail]);
        if (request.label) return frontier.addRequests(toDiscovered(['/listed']), request).then(() => ({ notes: [] }));
        if (request.depth > 0) return createOutcome(request);
        const starts = [{ url: request.url, label: 'sitemaps', uniqueKey: 'sitemaps' }];
        return { ...createOutcome(request), starts, discovered: { ...toDiscovered(['/a']), trail: 'x' } };
      });
      expect(paths).toEqual(['/', '/a', '/listed']);
      expect(leased.slice(1)).toEqual([
        ['sitemaps', 0, undefined, undefined],
        [undefined, 1, toUrl('/'), 'x'],
        [undefined, 1, undefined, undefined],
      ]);
    });

    test('stores any text, and counts notes and distinct skips', async () => {
      const longPath = `/${Array.from({ length: 300 }, () => randomUUID()).join('')}`;
      const cells = { title: `\0 '"\\ $1 😀` };
      const skipped = [
        [toUrl('/a.pdf'), 'file'],
        [toUrl(longPath), 'excluded'],
      ];
      const { drain } = await openFrontier(['/', longPath]);
      const counts = await drain(({ url }) => ({
        page: { url, status: 200, cells },
        discovered: toDiscovered([], skipped),
        notes: [cells.title],
      }));
      expect(counts.records.map((page) => page.cells)).toEqual([cells, cells]);
      expect([counts.skipped, counts.skippedExamples]).toEqual([{ file: 1 }, { file: [toUrl('/a.pdf')] }]);
      expect(counts.notes).toEqual([[cells.title, 2]]);
    });
  });
}
