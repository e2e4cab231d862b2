import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { createTempDirectory, createRedirect, setUp, startTestSite } from '../../../test/gleaner.ts';
import { getText } from '../../page/text.ts';
import { Fetcher } from '../fetcher.ts';

const READ_TEXT = { extract: (page) => ({ value: getText(page.document), missing: [] }) };

async function setUpClient(routes, settings = {}, options = {}) {
  const site = await startTestSite(routes);
  const fetcher = new Fetcher({ home: createTempDirectory(), allowPrivate: [site.host] });
  onTestFinished(() => fetcher[Symbol.asyncDispose]());
  const client = fetcher.createClient(options, settings);
  const events = [];
  const subscription = client.events.subscribe((event) => events.push(event));
  onTestFinished(() => subscription[Symbol.dispose]());
  return { site, client, events };
}

test('a middleware sees pages, renders, API requests, downloads and navigations', async () => {
  const seen = [];
  const addHeader = (request, next) => {
    seen.push(`${request.kind} ${request.mode}`);
    return next({ ...request, headers: { ...request.headers, 'X-Run': 'é7' } });
  };
  const echo = ({ headers }) => Buffer.from(headers['x-run'] ?? '', 'latin1').toString();
  const { site, client } = await setUpClient({ '/': echo }, { middleware: [addHeader] });
  const url = site.url();

  expect((await client.load(url, READ_TEXT)).value).toBe('é7');
  expect((await client.load({ url, mode: 'browser' }, READ_TEXT)).value).toBe('é7');
  expect(String((await client.request({ url })).body)).toBe('é7');
  expect(String(Buffer.concat(await Array.fromAsync((await client.stream({ url })).body)))).toBe('é7');
  const navigatePage = async ({ headers }) => ({
    url,
    finalUrl: url,
    status: 200,
    headers: {},
    body: headers['X-Run'],
  });
  expect((await client.navigate(url, navigatePage)).body).toBe('é7');
  expect(seen).toEqual(['page fast', 'page browser', 'api fast', 'download fast', 'navigation browser']);
});

test('a middleware can answer without a request, and must return a response', async () => {
  const answer = async ({ url }) => (url.endsWith('/stub') ? { status: 200, body: '<p>Stub</p>' } : undefined);
  const { site, client } = await setUpClient({}, { middleware: [answer] });
  expect(await client.load(site.url('/stub'), READ_TEXT)).toMatchObject({ value: 'Stub', response: { mode: 'fast' } });
  await expect(client.load(site.url('/other'), READ_TEXT)).rejects.toThrow('must return');
  expect(site.requests).toEqual([]);
});

test('auto sends a POST once, and does not retry it', async () => {
  const { site, client } = await setUpClient({
    '/search': ({ body }) => `<p>${body}</p><script>1</script>`,
    '/broken': { status: 502 },
  });
  const extractor = { extract: (page) => ({ value: getText(page.document), missing: ['price'] }) };
  const post = (path) => client.load({ url: site.url(path), method: 'post', body: 'q=lamp' }, extractor);
  expect((await post('/search')).value).toBe('q=lamp');
  await expect(post('/broken')).rejects.toMatchObject({ details: { httpStatus: 502 } });
  expect([site.hits('/search'), site.hits('/broken')]).toEqual([1, 1]);
});

test("the call's delay holds for robots.txt, pages, redirects, API requests and downloads", async () => {
  const acquired = [];
  const scheduler = {
    acquire: async (_, rateLimit) => (acquired.push(rateLimit), new DisposableStack()),
    pause() {},
  };
  const rateLimit = { delayMs: 2000, concurrency: 3 };
  const { site, client } = await setUpClient({ '/old': createRedirect('/new'), '*': 'Page' }, { rateLimit, scheduler });
  await client.load(site.url('/old'), READ_TEXT);
  await client.request({ url: site.url(), rateLimit: { delayMs: 1000 } });
  await Array.fromAsync((await client.stream({ url: site.url() })).body);
  await client.request({ url: site.url(), rateLimit: { delayMs: 3000, concurrency: 1 } });
  expect(acquired).toEqual([...Array(5).fill(rateLimit), { delayMs: 3000, concurrency: 1 }]);
  expect(site.requests).toHaveLength(6);
});

test.each([
  ['Retry-After', { 'retry-after': '0.2' }],
  ['x-ratelimit-reset', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '0.2' }],
])('a 403 with %s pauses the host, and is retried', async (_, headers) => {
  const replies = [{ status: 403, headers }, 'Later'];
  const { site, client, events } = await setUpClient({ '/': () => replies.shift() });
  expect((await client.request({ url: site.url() })).status).toBe(200);
  expect(site.requests[1].at - site.requests[0].at).toBeGreaterThanOrEqual(200);
  expect(events.map(({ type }) => type.replace('request.', '')).join(' ')).toBe(
    'start host.throttle host.pause end retry start end',
  );
  expect(new Set(events.flatMap(({ requestId }) => requestId ?? [])).size).toBe(1);
});

test('after a rate limit that is too long to wait for, the call sends nothing more to the host', async () => {
  const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.round(Date.now() / 1000) + 3600) };
  const { site, client } = await setUpClient({ '/': { status: 403, headers } });
  expect((await client.request({ url: site.url() })).status).toBe(403);
  await expect(client.request({ url: site.url('/next') })).rejects.toMatchObject({
    details: { retryable: true, retryAfterMs: expect.closeTo(3_600_000, -6) },
  });
  expect(site.requests).toHaveLength(1);
});

test.each([
  ['a meta tag', `<meta http-equiv=Refresh content="2; URL='/new'"><h1>Moved</h1>`],
  ['a header', { headers: { refresh: '0; url=/new' }, body: '<h1>Moved</h1>' }],
])('extract and crawl follow a refresh in %s', async (_, stub) => {
  const { site, gleaner, heading } = await setUp({ '/old': stub, '/new': '<h1>Lamp</h1>' });
  expect(await heading('/old', { mode: 'fast' })).toBe('Lamp');
  const rows = await Array.fromAsync(gleaner.crawlRows({ start: site.url('/old'), mode: 'fast', delay: 0 }));
  expect(rows).toMatchObject([{ h1: 'Lamp', final_url: site.url('/new') }]);
});

test('a refresh to another origin carries no credentials', async () => {
  const other = await startTestSite({ '/': '<h1>Other</h1>' });
  const stub = `<meta http-equiv=refresh content="0;url=${other.url()}">`;
  const { heading } = await setUp({ '/': stub }, { allowPrivate: ['127.0.0.1'] });
  expect(await heading('/', { headers: { 'x-api-key': 'hidden' } })).toBe('Other');
  expect(JSON.stringify(other.requests)).not.toContain('hidden');
});

test.each(['auto', 'fast', 'browser'])("%s mode reads a frameset's frames", async (mode) => {
  const { site, gleaner } = await setUp({
    '/': '<title>Manual</title><frameset cols="20%,*"><frame src=docs/menu><frame src=nested><noframes>No frames</noframes></frameset>',
    '/docs/menu': '<a href=intro>Intro</a>',
    '/nested': '<frameset rows="*"><frame src=/text></frameset>',
    '/text': '<h1>Lamp</h1>',
  });
  const { data } = await gleaner.scrape({ url: site.url(), mode });
  expect([data.title, data.markdown]).toEqual(['Manual', `[Intro](${site.url('/docs/intro')})\n\n# Lamp`]);
});

test('--verbose logs events without secrets, and --debug-directory keeps a page that lacks a field', async () => {
  const site = await startTestSite({ '/': '<h1>Lamp</h1><p>Text</p><script>console.error("No stock data")</script>' });
  const home = createTempDirectory();
  const args = ['extract', site.url('/?api_key=hidden-1'), '--selectors', 'price=.price', '--log-format', 'json'];
  const { stderr } = await promisify(execFile)(
    process.execPath,
    [join(import.meta.dirname, '../../interfaces/cli/main.ts'), ...args, '--debug-directory', 'debug'],
    { cwd: home, env: { ...process.env, GLEANER_HOME: home } },
  );
  const events = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events).toContainEqual(expect.objectContaining({ type: 'render.decision', mode: 'browser' }));
  expect(stderr).not.toContain('hidden-1');
  const { path } = events.find(({ type }) => type === 'debug.save');
  expect(readFileSync(path, 'utf8')).toMatch(/Missing fields: price.*No stock data/s);
  expect(readdirSync(join(home, 'debug')).map((name) => name.split('.').at(-1))).toEqual(['html', 'log', 'png']);
});
