import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as base, expect } from '@playwright/test';
import { startSite } from '../src/interfaces/test/site.ts';
import { buildPage, getPaths, readTable, buildTreeSite } from '../test/crawl.ts';
import { isPostgresMissing, startPostgres } from '../test/postgres.ts';

const MAIN = join(import.meta.dirname, '../src/interfaces/cli/main.ts');
const PASSWORD = 'hunter2-secret';

base.skip(isPostgresMissing, "Needs Debian's postgresql package.");

const test = base.extend({
  postgres: [
    async ({ browserName: _ }, use) => {
      await using postgres = await startPostgres();
      await use(postgres);
    },
    { scope: 'worker' },
  ],
  /** A site, a new database, and simulated machines with one directory each. */
  async farm({ postgres }, use) {
    await using site = await startSite();
    await using stack = new AsyncDisposableStack();
    const root = stack.adopt(mkdtempSync(join(tmpdir(), 'gleaner-farm-')), (path) => rmSync(path, { recursive: true }));
    const queue = await postgres.createDatabase();
    const path = (...names: string[]) => join(root, ...names);
    const start = (machine: string, args: string[], env = {}) => {
      mkdirSync(path(machine), { recursive: true });
      const { promise: ended, resolve } = Promise.withResolvers();
      const options = { cwd: path(machine), env: { ...process.env, ...env, GLEANER_HOME: path(machine, 'home') } };
      const child = execFile(process.execPath, [MAIN, ...args], options, (_, stdout) =>
        resolve(JSON.parse(stdout || '0')),
      );
      let log = '';
      child.stderr.on('data', (text) => (log += text));
      stack.defer(async () => {
        child.kill('SIGKILL');
        await ended;
      });
      return { child, ended, says: (text: string) => waitUntil(() => log.includes(text)) };
    };
    // Each worker sends its name to the crawls that ask for headers.
    const worker = (name: string, args = ['--allow-private', site.host, '--headers', `x-worker=${name}`]) =>
      start(name, ['worker', '--queue', queue, ...args]);
    const crawl = (...args: string[]) => start('desk', ['crawl', '--queue', queue, ...args]);
    const rows = (name: string) => readTable(path('desk', name)).sort((a, b) => a.url.localeCompare(b.url));
    await use({ site, queue, path, start, worker, crawl, rows });
  },
});

const waitUntil = (condition: () => unknown) =>
  expect.poll(condition, { timeout: 45_000, intervals: [10] }).toBeTruthy();
const HEADER_FLAGS = ['--headers', 'x-worker=desk-token'];

test('three workers, one of them killed, give the table and summary of a local crawl', async ({ farm, postgres }) => {
  const { site, start, worker, crawl, rows, queue, path } = farm;
  const tree = buildTreeSite(120);
  site.route({
    '/robots.txt': 'User-agent: *\nDisallow: /staff',
    '/sitemap.xml': site.url('/orphan'),
    '/': buildPage('Home', ['/0', '/gone', '/staff', '/a.pdf', '/old', '/list?page=2']),
    '/old': { status: 301, headers: { location: '/0' } },
    '/orphan': buildPage('Orphan'),
    ...tree,
  });
  const args = [site.url(), '--sitemap', '--delay', '0', '--per-host-concurrency', '6', '--field', 'next=css:a@href'];
  const local = await start('desk', ['crawl', ...args, '--out', 'local.csv']).ended;

  const workers = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, worker(name)]));
  for (const { says: waitForLog } of Object.values(workers)) await waitForLog('Waiting for crawls');
  let killed;
  let running = 0;
  let maxConcurrent = 0;
  const handleRequest = async (request, response) => {
    maxConcurrent = Math.max(maxConcurrent, ++running);
    const isFatal = !killed && request.headers['x-worker'] === 'a' && Number(request.path.slice(1)) > 12;
    if (isFatal) killed = (workers.a.child.kill('SIGKILL'), request);
    await sleep(40);
    running--;
    return isFatal ? void response.destroy() : tree[request.path];
  };
  site.route(Object.fromEntries(Object.keys(tree).map((name) => [name, handleRequest])));
  const before = site.requests.length;
  const shared = await crawl(...args, ...HEADER_FLAGS, '--out', 'shared.csv').ended;

  expect(rows('shared.csv')).toEqual(rows('local.csv'));
  const normalizeSummary = ({ crawled: _, crawl_id: _id, out: _out, rows: _rows, notes, ...rest }) => ({
    ...rest,
    notes: notes.filter((note) => !note.includes('--headers')),
  });
  expect(normalizeSummary(shared)).toEqual(normalizeSummary(local));
  const requests = site.requests.slice(before);
  expect(new Set(requests.flatMap(({ headers }) => headers['x-worker'] ?? []))).toEqual(new Set(['a', 'b', 'c']));
  expect(requests.findLast((request) => request.path === killed.path).at - killed.at).toBeLessThan(30_000);
  expect(maxConcurrent).toBeLessThanOrEqual(6);

  const files = readdirSync(path(), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  for (const text of [...stored, JSON.stringify(shared), await postgres.dump(queue)])
    expect(text).not.toMatch(new RegExp(`${PASSWORD}|desk-token`));
});

test("a crawl survives its command's exit and a database crash", async ({ farm, postgres }) => {
  const { site, worker, crawl, rows, start } = farm;
  const tree = buildTreeSite(200);
  site.route({ '*': ({ path }) => ({ status: tree[path] ? 200 : 404, body: tree[path], delayMs: 40 }) });
  const first = crawl(
    site.url('/0'),
    '--delay',
    '0',
    '--per-host-concurrency',
    '4',
    '--max-pages',
    '150',
    '--out',
    't.jsonl',
  );
  await first.says('No worker is serving');
  first.child.kill('SIGINT');
  expect((await first.ended).error).toMatchObject({ code: 'ABORTED', message: expect.stringContaining('--resume') });

  const [remainingWorker, stoppedWorker] = [worker('a'), worker('b')];
  await stoppedWorker.says('Working on crawl');
  await waitUntil(() => site.requests.length > 10);
  stoppedWorker.child.kill('SIGTERM');
  expect(await stoppedWorker.ended).toEqual({ status: 'ok' });
  const attached = crawl('--resume', '--out', 't.jsonl');
  const gate = Promise.withResolvers();
  site.route({ '/120': () => gate.promise });
  await waitUntil(() => site.hits('/120') > 0 && readdirSync(farm.path('desk')).includes('t.jsonl'));
  await postgres.stop();
  gate.resolve(tree['/120']);
  await remainingWorker.says('Waiting for it');
  await postgres.start();

  expect(await attached.ended).toMatchObject({ pages: 150, ok_pages: 150, crawl_status: 'done' });
  expect(new Set(getPaths(rows('t.jsonl'))).size).toBe(150);
  expect(await crawl('--action', 'status', '--out', 't.jsonl').ended).toMatchObject({ pages: 150, queued: 50 });
  const { error } = await start('desk', ['crawl', '--resume', '--out', 't.jsonl']).ended;
  expect(error.message).toContain('started with queue');
});

test('the delay and the pause after a 429 hold across workers', async ({ farm }) => {
  const { site, worker, crawl } = farm;
  const replies = [{ status: 429, headers: { 'retry-after': '1' } }];
  site.route({ '*': buildPage('Any'), '/5': () => replies.shift() ?? buildPage('Second try') });
  for (const { says: waitForLog } of [worker('a'), worker('b')]) await waitForLog('Waiting for crawls');
  const urls = Array.from({ length: 12 }, (_, n) => ['--urls', site.url(`/${n}`)]).flat();
  const summary = await crawl(...urls, ...HEADER_FLAGS, '--delay', '0.2', '--per-host-concurrency', '4').ended;

  expect(summary.statuses).toEqual({ 200: 12 });
  const requests = site.requests.filter(({ path }) => path !== '/robots.txt');
  expect(new Set(requests.map(({ headers }) => headers['x-worker'])).size).toBe(2);
  // A busy machine may deliver any one request late, so single gaps prove little.
  expect(requests.at(-1).at - requests[0].at).toBeGreaterThan(11 * 200 + 500);
  const rateLimitedAt = requests.find(({ path }) => path === '/5').at;
  expect(requests.filter(({ at }) => at > rateLimitedAt + 500 && at < rateLimitedAt + 1000)).toEqual([]);
});

test('a manifest is sent to workers, and a worker reports missing headers, sessions and address grants', async ({
  farm,
}) => {
  const { site, worker, crawl, path } = farm;
  site.route({ '*': buildPage('Kettle', [], '<b>12</b>') });
  const manifest = {
    version: 1,
    name: 'shop',
    description: 'An item',
    kind: 'selector',
    urlPatterns: [site.url('/item/:id')],
    request: { urlTemplate: '{{url}}' },
    extract: { price: 'b' },
  };
  mkdirSync(path('desk', '.pi/scraper/verticals'), { recursive: true });
  writeFileSync(path('desk', '.pi/scraper/verticals/shop.json'), JSON.stringify(manifest));
  const unconfiguredWorker = worker('a', ['--allow-private', site.host]);
  await using unlisted = await startSite();
  const [manifestResult, ...failures] = await Promise.all(
    [
      crawl(site.url('/item/1'), '--extractor', 'shop'),
      crawl(site.url('/private'), ...HEADER_FLAGS),
      crawl(site.url('/private'), '--session-id', 'shop'),
      crawl(unlisted.url()),
      crawl('--urls', unlisted.url()),
    ].map(({ ended }) => ended),
  );
  expect(manifestResult.rows).toMatchObject([{ price: '12' }]);
  expect(failures.map(({ error }) => error.code)).toEqual([
    'INPUT_INVALID',
    'SESSION_NOT_FOUND',
    'ADDRESS_BLOCKED',
    'ADDRESS_BLOCKED',
  ]);
  expect(failures[0].error.message).toContain('Start each worker with its own --headers');
  expect([site.hits('/private'), unlisted.requests.length, unconfiguredWorker.child.exitCode]).toEqual([0, 0, null]);
});

test('each worker logs in from its own flow and environment', async ({ farm, postgres }) => {
  const { site, start, crawl, path, queue } = farm;
  const tree = buildTreeSite(20);
  const form = '<form method="post"><input name="word" type="password"><button>Log in</button></form>';
  const logIn = (word: string) => ({ status: 303, headers: { location: '/0', 'set-cookie': `sid=cookie-of-${word}` } });
  const getCookies = () => new Set(site.requests.flatMap(({ headers }) => headers.cookie ?? []));
  site.route({
    '/robots.txt': { status: 404 },
    '/login': ({ body }) => (body ? logIn(body.replace('word=', '')) : form),
    async '*'({ path, headers }) {
      if (!headers.cookie) return { status: 302, headers: { location: '/login' } };
      // The first worker may not finish the crawl before the second has logged in.
      if (path !== '/0') await waitUntil(() => getCookies().size === 2);
      return tree[path] ?? { status: 404 };
    },
  });
  const fill = { selector: 'input', secret: 'WORD' };
  const login = [{ navigate: site.url('/login') }, { fill }, { click: 'button' }, { waitFor: 'h1' }];
  for (const name of ['a', 'b']) {
    mkdirSync(path(name, 'sessions'), { recursive: true });
    writeFileSync(
      path(name, 'sessions/shop.yaml'),
      JSON.stringify({ version: 1, login, expiredWhen: { url: '/login' } }),
    );
    start(name, ['worker', '--queue', queue, '--allow-private', site.host], { GLEANER_SECRET_WORD: `sesame-${name}` });
  }
  const flags = '--session-id shop --delay 0 --concurrency 1 --per-host-concurrency 4'.split(' ');
  expect(await crawl(site.url('/0'), ...flags).ended).toMatchObject({ pages: 20, ok_pages: 20 });
  expect(getCookies()).toEqual(new Set(['sid=cookie-of-sesame-a', 'sid=cookie-of-sesame-b']));
  expect(await postgres.dump(queue)).not.toContain('sesame');
});

test('workers join a paged listing to its detail pages', async ({ farm }) => {
  const { site, worker, crawl, rows } = farm;
  const renderList = (ids: number[], pager = '') =>
    ids.map((id) => `<li><a href="/lamp/${id}">${id}</a></li>`).join('') + pager;
  site.route({
    '/list': renderList([1, 2], '<a class="next" href="?page=2">Next</a>'),
    '/list?page=2': renderList([2, 3]),
    '*': ({ path }) => buildPage(path),
  });
  for (const name of ['a', 'b']) worker(name);
  const flags =
    '--delay 0 --each li --next .next --field id=css:a --follow a --detail-field name=css:h1 --type id=integer';
  await crawl(site.url('/list'), ...flags.split(' '), '--out', 'lamps.jsonl').ended;
  expect(rows('lamps.jsonl')).toMatchObject([1, 2, 3].map((id) => ({ id, name: `/lamp/${id}`, error: null })));
});
