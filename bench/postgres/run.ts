// node bench/postgres/run.ts [scaling|ceiling] [BACKLOG] [HOSTS]
import { execFile, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Database } from '../../src/crawl/postgres/database.ts';
import { PostgresFrontier } from '../../src/crawl/postgres/frontier.ts';
import { PostgresScheduler } from '../../src/crawl/postgres/scheduler.ts';
import { SharedCrawl } from '../../src/crawl/postgres/shared-crawl.ts';
import { runTaskPool, createAbortScope } from '../../src/crawl/task-pool.ts';
import { startSite } from '../../src/interfaces/test/site.ts';
import { buildPage } from '../../test/crawl.ts';
import { startPostgres } from '../../test/postgres.ts';

const MAIN = join(import.meta.dirname, '../../src/interfaces/cli/main.ts');
const LATENCY_MS = 250;
const CONCURRENCY = 16;
const PAGES_PER_WORKER = 400;

const [part, backlog = '2000', hosts = '1'] = process.argv.slice(2);
const CEILING_PAGES = Math.max(12_000, Number(backlog) / 5);
const range = (length: number, from = 0) => Array.from({ length }, (_, n) => from + n);

await using postgres = await startPostgres({ isDurable: true });
if (part !== 'ceiling') {
  const rates = [];
  for (const workers of [1, 2, 4]) {
    rates.push(await measureThroughput(workers));
    const gain = (rates.at(-1) / rates[0]).toFixed(2);
    console.log(`${workers} workers: ${rates.at(-1).toFixed(1)} pages/s, ${gain}×`);
  }
}
if (part !== 'scaling') await measureQueueThroughput();

/** Real worker processes and the real command, timed from the first request to the command's end. */
async function measureThroughput(workers: number) {
  const pages = workers * PAGES_PER_WORKER;
  const getLinks = (n: number) => range(100, 100 * n + 1).flatMap((child) => (child < pages ? `/${child}` : []));
  await using site = await startSite({
    '/robots.txt': { status: 404 },
    '*': ({ path }) => ({ body: buildPage(path, getLinks(Number(path.slice(1)))), delayMs: LATENCY_MS }),
  });
  using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-bench-'));
  const env = { ...process.env, GLEANER_HOME: home.path };
  const shared = ['--queue', await postgres.createDatabase(), '--allow-private', site.host];
  await using stack = new AsyncDisposableStack();
  const children = range(workers).map(() => spawn(process.execPath, [MAIN, 'worker', ...shared], { env }));
  stack.defer(async () => {
    await Promise.all(children.filter((child) => child.kill()).map((child) => once(child, 'exit')));
  });
  await Promise.all(children.map((child) => once(child.stderr, 'data')));
  const flags = `--delay 0 --concurrency ${CONCURRENCY} --per-host-concurrency 256 --max-pages ${pages}`.split(' ');
  const args = [MAIN, 'crawl', site.url('/0'), ...shared, ...flags, '--out', join(home.path, 'rows.csv')];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  const seconds = (performance.now() - site.requests[0].at) / 1000;
  if (JSON.parse(stdout).ok_pages !== pages) throw new Error(`Pages are missing: ${stdout}`);
  return pages / seconds;
}

/** All that a page costs the database, and no page: a job, a host slot, a row of 1 KB, one new link and 30 known ones. */
async function measureQueueThroughput() {
  const { signal } = createAbortScope();
  const url = await postgres.createDatabase();
  await using database = await Database.open(url, { signal });
  const limits = { maxPages: CEILING_PAGES, concurrency: 128, perHostConcurrency: 256 };
  const plan = { scope: { strategy: 'bfs' }, limits };
  const getUrl = (n: number) => `https://${n % Number(hosts)}.shop.example/catalog/item-${n}`;
  const crawl = new SharedCrawl(database, randomUUID());
  await crawl.create(plan);
  let known = 0;
  const fillStart = performance.now();
  for (; known < Number(backlog); known += 2000) await crawl.addStarts(plan, range(2000, known).map(getUrl));
  console.log(`Queued ${((1000 * known) / (performance.now() - fillStart)).toFixed(0)} URLs/s`);
  await crawl.start(plan);

  const menu = range(30).map(getUrl);
  const cells = { excerpt: randomBytes(450).toString('hex') };
  const runWorker = async () => {
    await using scheduler = new PostgresScheduler(database);
    await using frontier = new PostgresFrontier(crawl, plan, 1);
    const run = async (request) => {
      using _slot = await scheduler.acquire(new URL(request.url).host, {
        delayMs: 0,
        concurrency: limits.perHostConcurrency,
      });
      const discovered = { requests: [...menu, getUrl(known++)], skipped: [] };
      await frontier.completeRequest(request, {
        page: { url: request.url, status: 200, cells },
        discovered,
        notes: [],
      });
    };
    await runTaskPool({ take: () => frontier.leaseRequest(signal), run }, limits.concurrency, createAbortScope());
  };
  const read = new Set();
  const followPages = async () => {
    for await (const pages of crawl.followPages()) for (const { url } of pages) read.add(url);
  };
  const start = performance.now();
  await Promise.all([runWorker(), runWorker(), followPages()]);
  const rate = read.size / ((performance.now() - start) / 1000);
  if (read.size !== CEILING_PAGES) throw new Error(`${read.size} distinct pages were read.`);
  console.log(
    `The queue alone, ${read.size} pages with ${backlog} URLs waiting on ${hosts} host(s): ${rate.toFixed(0)} pages/s`,
  );
  const getBytesPerRow = async (table: string, count: number) =>
    (Number(await postgres.sql(url, `SELECT pg_total_relation_size('${table}')`)) / count).toFixed(0);
  console.log(
    `Bytes: ${await getBytesPerRow('gleaner.pages', read.size)} a row, ${await getBytesPerRow('gleaner.urls', known)} a URL,`,
    `${await getBytesPerRow('gleaner_boss.job_common', known)} a job`,
  );
}
