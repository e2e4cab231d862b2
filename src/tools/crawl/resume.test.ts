import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { buildPage, getPaths, readTable, setUpCrawl, buildTreeSite } from '../../../test/crawl.ts';
import { callTool } from '../call.ts';
import { Runtime } from '../runtime.ts';
import { crawlTool } from './tool.ts';

const readSortedPaths = (path: string) => getPaths(readTable(path)).sort();

/** A site of 50 pages whose crawl is cancelled while /5 is loading. */
async function setUpInterruptedCrawl(params = {}) {
  const tree = buildTreeSite(50);
  const stop = new AbortController();
  const context = await setUpCrawl({ ...tree, '/5': () => stop.abort() });
  const error = await context.crawl('/0', params, { signal: stop.signal }).catch((thrown) => thrown);
  context.site.route(tree);
  return { ...context, error, all: Object.keys(tree).sort() };
}

test.each(['rows.csv', 'rows.jsonl'])('resumes a crawl that stopped at maxPages, writing %s', async (out) => {
  const { site, gleaner, crawl } = await setUpCrawl(buildTreeSite(50));
  await crawl('/0', { maxPages: 20, out });
  const summary = await gleaner.crawl({ resume: true, out, maxPages: 100 });
  expect(summary.pages).toBe(50);
  expect(readSortedPaths(summary.out)).toEqual(Object.keys(buildTreeSite(50)).sort());
  expect(site.requests).toHaveLength(51);
});

test('resume repeats a request that was in flight, and follows its links', async () => {
  const { home, gleaner, error, all } = await setUpInterruptedCrawl({ out: 'rows.csv', perHostConcurrency: 4 });
  expect(error).toMatchObject({ code: 'ABORTED', message: expect.stringContaining('--resume') });
  const { crawlId } = error.details;
  expect(await gleaner.crawl({ crawlId })).toMatchObject({ crawl_status: 'paused' });
  expect((await gleaner.crawl({ status: 'paused' })).crawls).toMatchObject([{ crawl_id: crawlId }]);
  await gleaner.crawl({ action: 'resume', crawlId });
  expect(readSortedPaths(join(home, 'rows.csv'))).toEqual(all);
  expect((await gleaner.crawl({ status: 'paused' })).crawls).toEqual([]);
});

test('an unfinished crawl is replaced only with overwrite, and resumed only as it was started', async () => {
  const { crawl, gleaner } = await setUpInterruptedCrawl({ out: 'rows.csv' });
  await expect(crawl('/0', { out: 'rows.csv' })).rejects.toThrow('--overwrite');
  await expect(crawl('/0', { out: 'rows.csv', resume: true, field: 'a=tag:p' })).rejects.toThrow(
    'another value of fields',
  );
  await expect(crawl('/1', { out: 'rows.csv', resume: true })).rejects.toThrow('another value of start');
  expect(readTable((await crawl('/0', { out: 'rows.csv', overwrite: true, maxPages: 2 })).out)).toHaveLength(2);
  expect((await gleaner.crawl({ action: 'list' })).total).toBe(1);
});

test('a crawl that is resumed while its site is down keeps its queue', async () => {
  const { site, open, all } = await setUpInterruptedCrawl({ out: 'rows.csv' });
  site.route({ '/robots.txt': { status: 500 } });
  await expect(open().crawl({ resume: true, out: 'rows.csv' })).rejects.toThrow('--resume');
  site.route({ '/robots.txt': { status: 404 } });
  expect(readSortedPaths((await open().crawl({ resume: true, out: 'rows.csv' })).out)).toEqual(all);
});

test('header values are not stored, and must be given again', async () => {
  const headers = { authorization: 'Bearer s3cret-token' };
  const { home, gleaner, site } = await setUpInterruptedCrawl({ out: 'rows.csv', headers });
  for (const file of readdirSync(join(home, 'crawls')).filter((name) => !name.endsWith('-shm'))) {
    expect(readFileSync(join(home, 'crawls', file), 'latin1')).not.toContain('s3cret');
  }
  await expect(gleaner.crawl({ resume: true, out: 'rows.csv' })).rejects.toThrow('started with headers');
  await gleaner.crawl({ resume: true, out: 'rows.csv', headers });
  expect(site.requests.at(-1).headers.authorization).toBe(headers.authorization);
});

test('a failed start leaves an existing table as it was', async () => {
  const { home, crawl } = await setUpCrawl({ '/': buildPage('Home') });
  const out = join(home, 'rows.csv');
  writeFileSync(out, 'precious');
  await expect(crawl('/typo', { out, overwrite: true })).rejects.toMatchObject({
    code: 'CRAWL_FAILED',
    message: expect.stringContaining('left as it was'),
  });
  await expect(crawl('/', { out, resume: true })).rejects.toMatchObject({ code: 'CRAWL_NOT_FOUND' });
  await expect(crawl('/', { out: 'no/such/directory.csv' })).rejects.toMatchObject({ code: 'FILE_UNWRITABLE' });
  expect([readFileSync(out, 'utf8'), existsSync(`${out}.partial`)]).toEqual(['precious', false]);
  expect(readTable((await crawl('/', { out, overwrite: true })).out)).toMatchObject([{ title: 'Home' }]);
});

test('one crawl never runs twice at once', async () => {
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const { crawl, open, paramsAt } = await setUpCrawl({ '/': () => (arrived.resolve(), released.promise) });
  const first = crawl('/', { out: 'rows.csv' });
  await arrived.promise;
  expect(await open().crawl({ action: 'status', out: 'rows.csv' })).toMatchObject({ crawl_status: 'running' });
  await expect(open().crawl({ resume: true, out: 'rows.csv' })).rejects.toThrow('running already');
  await expect(open().crawl(paramsAt('/', { out: 'rows.csv', overwrite: true }))).rejects.toThrow(
    'Another crawl is writing',
  );
  released.resolve(buildPage('Home'));
  expect((await first).pages).toBe(1);
});

test('crawlRows applies backpressure', async () => {
  const { site, gleaner, paramsAt } = await setUpCrawl(buildTreeSite(150));
  const rows = gleaner.crawlRows(paramsAt('/0', { perHostConcurrency: 4 }));
  expect((await rows.next()).value.title).toBe('Page 0');
  await sleep(500);
  expect(site.requests.length).toBeLessThan(60);
  expect(await Array.fromAsync(rows)).toHaveLength(149);
});

test('leaving the loop, or aborting it, pauses the crawl', async () => {
  const { gleaner, paramsAt } = await setUpCrawl(buildTreeSite(100));
  for await (const _row of gleaner.crawlRows(paramsAt('/0', { out: 'rows.jsonl' }))) break;
  const stop = new AbortController();
  const rows = gleaner.crawlRows({ resume: true, out: 'rows.jsonl' }, { signal: stop.signal });
  await rows.next();
  stop.abort();
  await expect(rows.next()).rejects.toMatchObject({ code: 'ABORTED' });
  expect(readTable((await gleaner.crawl({ resume: true, out: 'rows.jsonl' })).out)).toHaveLength(100);
});

test('an agent writes only new files in the downloads directory, and reads none', async () => {
  const { site, home, paramsAt, crawl } = await setUpCrawl({ '/': buildPage('Home') });
  await using runtime = new Runtime({ home, cwd: home, allowPrivate: [site.host] });
  const asAgent = (params) => callTool(crawlTool, params, { runtime, caller: 'agent' });
  const params = paramsAt('/', { out: '../rows.csv', report: '/report.html' });
  expect(await asAgent(params)).toMatchObject({
    out: join(home, 'downloads/rows.csv'),
    report: join(home, 'downloads/report.html'),
  });
  expect((await asAgent(params)).out).toBe(join(home, 'downloads/rows-2.csv'));
  await expect(asAgent({ urlsFile: 'urls.txt' })).rejects.toMatchObject({ code: 'INPUT_INVALID' });
  const { crawl_id: crawlId } = await crawl('/', { out: 'own.csv' });
  await expect(asAgent({ crawlId, resume: true })).rejects.toThrow('outside the downloads directory');
});
