import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer as createSecureServer } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createGleaner } from '../src/index.ts';
import { type Site, startSite } from '../src/interfaces/test/site.ts';
import { LIMITS } from '../src/core/limits.ts';
import { parseReply, ROOT } from '../test/agent.ts';
import { FAULTS, MAX_BYTES } from '../test/bad-servers.ts';
import { buildPage, getPaths, readTable } from '../test/crawl.ts';
import { expect, test } from './browser-support.ts';

const MAIN = join(ROOT, 'src/interfaces/cli/main.ts');
const MODES = ['auto', 'fingerprint', 'browser'] as const;
const CODES = Object.fromEntries(Object.entries(FAULTS).map(([name, [code]]) => [`/${name}`, code]));
/** A slow response would hold a test until its timeout, so it is tested separately. */
const { '/drip': _drip, ...QUICK_CODES } = CODES;

function serveFaults(site: Site) {
  for (const [name, [, answer]] of Object.entries(FAULTS))
    site.route({ [`/${name}`]: (_request, response) => answer(response) });
  site.route({ '/good': buildPage('Good') });
}

const getErrorCode = (call: Promise<unknown>) =>
  call.then(
    () => 'ok',
    ({ code }) => code,
  );

async function collectOutcomes(paths: string[], call: (path: string) => Promise<unknown>) {
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await call(path)])));
}

async function startListening(server: ReturnType<typeof createServer>) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The code in each row of a crawl's table. */
function readErrorCodes(table: string) {
  const rows = readTable(table);
  return Object.fromEntries(getPaths(rows).map((path, index) => [path, rows[index].error?.split(':')[0] ?? 'ok']));
}

test.describe('a bad server', () => {
  for (const params of [...MODES.map((mode) => ({ mode })), { saveToFile: true }]) {
    test(`gives the library its error, with ${JSON.stringify(params)}`, async ({ site, project }) => {
      serveFaults(site);
      const gleaner = project.open(site.host);
      const expected = { ...QUICK_CODES, '/good': 'ok' };
      // Chromium shows what it can of a gzip stream that ends early inside a whole response, and does not say so.
      if (params.mode === 'browser') delete expected['/cut-gzip'];
      const scrape = (path: string) =>
        getErrorCode(gleaner.scrape({ url: site.url(path), ...params, maxBytes: MAX_BYTES, timeoutSeconds: 70 }));
      expect(await collectOutcomes(Object.keys(expected), scrape)).toEqual(expected);
      if (params.saveToFile) expect(readdirSync(join(project.directory, 'downloads'))).toEqual(['good.html']);
    });
  }

  test('gives an agent its error, and the MCP server goes on', async ({ site, project }) => {
    serveFaults(site);
    await using stack = new AsyncDisposableStack();
    const client = stack.adopt(new Client({ name: 'test', version: '1' }), (opened) => opened.close());
    const args = [MAIN, 'mcp'];
    const env = { ...process.env, GLEANER_HOME: project.directory, GLEANER_ALLOW_PRIVATE: site.host };
    await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
    const scrape = async (path: string) => {
      const params = { url: site.url(path), mode: 'fast', maxBytes: MAX_BYTES };
      const { head } = parseReply(await client.callTool({ name: 'web_scrape', arguments: params }));
      return head.error?.code ?? head.status;
    };
    expect(await collectOutcomes(Object.keys(QUICK_CODES), scrape)).toEqual(QUICK_CODES);
    expect(await scrape('/good')).toBe('ok');
  });

  test('costs a crawl one row', async ({ site, project }) => {
    serveFaults(site);
    site.route({ '/': buildPage('Home', [...Object.keys(QUICK_CODES), '/good']) });
    const flags = `--mode fast --delay 0 --per-host-concurrency 16 --max-bytes ${MAX_BYTES} --out rows.jsonl`;
    await project.run(['crawl', site.url(), ...flags.split(' ')]);
    expect(readErrorCodes(join(project.directory, 'rows.jsonl'))).toEqual({ ...QUICK_CODES, '/': 'ok', '/good': 'ok' });
  });

  test('cannot hold a call by dripping or stalling a page, a download, a sitemap or robots.txt', async ({
    site,
    project,
  }) => {
    serveFaults(site);
    await using dripping = await startSite({ '*': (_request, response) => FAULTS.drip[1](response) });
    await using gleaner = createGleaner({ home: project.directory, allowPrivate: [site.host, dripping.host] });
    site.route({ '/sitemap.xml': (_request, response) => void response.writeHead(200).write('<urlset>') });
    const shortTimeout = { timeoutSeconds: 1 };
    const calls = [
      ...MODES.map((mode) => gleaner.scrape({ url: site.url('/drip'), mode, ...shortTimeout })),
      gleaner.scrape({ url: site.url('/drip'), saveToFile: true, ...shortTimeout }),
      gleaner.map({ url: site.url(), ...shortTimeout }),
      gleaner.scrape({ url: dripping.url(), ...shortTimeout }),
    ];
    const crawling = gleaner.crawl({ start: dripping.url(), ...shortTimeout }).catch((error) => error);
    expect(await Promise.all(calls.map(getErrorCode))).toEqual(calls.map(() => 'TIMEOUT'));
    expect(await crawling).toMatchObject({ code: 'CRAWL_FAILED', message: expect.stringContaining('TIMEOUT') });
  });

  test('with a protocol error that browsers tolerate is read by auto', async ({ site, project }) => {
    const body = Buffer.concat([gzipSync(buildPage('Whole')), Buffer.from('<!-- cached -->')]);
    site.route({
      '/line-feeds': (_request, { socket }) => void socket.end(`HTTP/1.1 200 OK\ncontent-type: text/html\n\n<h1>Whole`),
      '/after-gzip': { headers: { 'content-encoding': 'gzip' }, body },
    });
    const gleaner = project.open(site.host);
    for (const path of ['/line-feeds', '/after-gzip'])
      expect((await gleaner.scrape({ url: site.url(path) })).data.markdown).toBe('# Whole');
  });

  test('with an untrusted certificate gets no request', async ({ project }) => {
    const request = '-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=127.0.0.1';
    const pem = execFileSync('openssl', ['req', ...request.split(' ')], { stdio: ['ignore', 'pipe', 'ignore'] });
    let requests = 0;
    using stack = new DisposableStack();
    const server = createSecureServer({ key: pem, cert: pem }, (_request, response) => response.end(`${++requests}`));
    const host = await startListening(stack.adopt(server, () => void server.close()));
    const gleaner = project.open(host);
    for (const mode of MODES) {
      await expect(gleaner.scrape({ url: `https://${host}/`, mode, respectRobots: false })).rejects.toMatchObject({
        code: 'NETWORK_ERROR',
        message: expect.stringContaining('certificate'),
      });
    }
    expect(requests).toBe(0);
  });
});

test('each page past a limit costs one row, under a heap of 512 MB', async ({ site, project }) => {
  const gzipResponse = (text: string, type = 'text/html') => ({
    headers: { 'content-type': type, 'content-encoding': 'gzip' },
    body: gzipSync(text, { level: 1 }),
  });
  const routes = {
    '/body': gzipResponse(' '.repeat(LIMITS.bodyBytes + 1)),
    '/elements': gzipResponse('<br>'.repeat(LIMITS.elements + 1)),
    '/attributes': gzipResponse(`<p ${'a '.repeat(1000)}>`.repeat(LIMITS.attributes / 1000 + 1)),
    '/one-tag': gzipResponse(
      `<p ${Array.from({ length: 2 * LIMITS.attributesPerElement }, (_, n) => `a${n}`).join(' ')}>`,
    ),
    '/lines': gzipResponse(`<pre>${'a\r\n'.repeat(LIMITS.documentLines + 1)}`),
  };
  const readable = {
    '/deep': `${'<div>'.repeat(50_000)}Text`,
    '/json-ld': gzipResponse(`<h1>Lamp</h1><script type="application/ld+json">${'{a}'.repeat(3e6)}</script>`),
    '/': buildPage('Home', [...Object.keys(routes), '/deep', '/json-ld']),
  };
  site.route({ ...routes, ...readable });
  const flags = '--mode fast --delay 0 --format markdown --timeout-seconds 60 --out rows.jsonl'.split(' ');
  await project.run(['crawl', site.url(), ...flags], { NODE_OPTIONS: '--max-old-space-size=512' });
  const all = (paths: object, code: string) => Object.fromEntries(Object.keys(paths).map((path) => [path, code]));
  expect(readErrorCodes(join(project.directory, 'rows.jsonl'))).toEqual({
    ...all(routes, 'LIMIT_EXCEEDED'),
    ...all(readable, 'ok'),
  });
});

test('a map that would fill the heap is cut, and says so', async ({ site, project }) => {
  // Each entry is a few bytes, and stands for a long URL.
  const entries = Array.from({ length: 100_000 }, (_, n) => `<url><loc>${n}</loc></url>`);
  const directory = `/${'a'.repeat(5000)}`;
  site.route({ [`${directory}/sitemap.xml`]: `<urlset>${entries.join('')}</urlset>` });
  const args = ['--max-old-space-size=512', MAIN, 'map', site.url(`${directory}/sitemap.xml`)];
  const env = { ...process.env, GLEANER_HOME: project.directory };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env, maxBuffer: Infinity });
  expect(stdout.slice(-200)).toMatch(/Result truncated at \d+ URLs/);
});

test('the guard lets no connection through that a site or a page asks for', async ({ site, project }) => {
  let connections = 0;
  await using server = createServer((socket) => void (connections++, socket.destroy()));
  const other = await startListening(server);
  const port = other.split(':')[1];
  const tries = `[fetch('http://${other}/'), fetch('http://named.test:${port}/'), fetch('http://0x7f.1:${port}/')]`;
  await using moved = await startSite({ '*': { status: 302, headers: { location: `http://${other}/robots.txt` } } });
  site.route({
    '/robots.txt': `Sitemap: http://${other}/map.xml\nSitemap: /index.xml`,
    '/index.xml': `<sitemapindex><sitemap><loc>http://named.test:${port}/map.xml</loc></sitemap></sitemapindex>`,
    '/shared.js': {
      headers: { 'content-type': 'text/javascript' },
      body: `onconnect = ({ ports }) => Promise.allSettled(${tries}).then(() => ports[0].postMessage(1))`,
    },
    '/': `<iframe src="file://${import.meta.filename}"></iframe><script type="module">
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'turn:${other}?transport=tcp', username: 'a', credential: 'b' }] });
      peer.createDataChannel('data');
      await peer.setLocalDescription();
      await Promise.allSettled([
        ...${tries},
        new Promise((resolve) => (peer.onicecandidateerror = peer.onicecandidate = resolve)),
        new Promise((resolve) => (new WebSocket('wss://named.test:${port}/').onerror = resolve)),
        new Promise((resolve) => (new SharedWorker('/shared.js').port.onmessage = resolve)),
      ]);
      document.body.insertAdjacentHTML('beforeend', '<h1>Tried</h1>');
    </script>`,
  });
  const options = { home: project.directory, allowPrivate: [site.host, moved.host], resolver: () => ['127.0.0.1'] };
  await using gleaner = createGleaner(options);

  const { data } = await gleaner.scrape({ url: site.url(), waitFor: 'h1', timeoutSeconds: 60 });
  const { notes } = await gleaner.map({ url: site.url() });
  const refusals = [moved.url(), `http://named.test:${port}/`, 'file:///'].flatMap((url) =>
    MODES.map((mode) => getErrorCode(gleaner.scrape({ url, mode }))),
  );

  expect(data.markdown).toBe('# Tried');
  expect(notes.filter((note) => note.includes('private address'))).toHaveLength(2);
  expect(await Promise.all(refusals)).toEqual([...Array(6).fill('ADDRESS_BLOCKED'), ...Array(3).fill('INPUT_INVALID')]);
  expect(connections).toBe(0);
});

test.describe('secrets', () => {
  const PRODUCT = buildPage(
    'Lamp',
    ['/other'],
    `<p class="price">49.00</p><p>${'A members-only lamp. '.repeat(30)}</p>`,
  );
  const findFilesContaining = (directory: string, text: RegExp) =>
    readdirSync(directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && text.test(readFileSync(join(entry.parentPath, entry.name), 'latin1')))
      .map(({ name }) => name);

  test('are in no result, error or file, whichever tool is given them', async ({ site, project }) => {
    const headers = { 'set-cookie': 'id=COOKIE_SECRET', 'cache-control': 'max-age=60' };
    site.route({
      '/robots.txt': { status: 404 },
      '/gone': { status: 404, headers },
      '*': ({ headers: { authorization } }) => (authorization ? { headers, body: PRODUCT } : { status: 401 }),
    });
    const gleaner = project.open(site.host);
    const outcomes = [];
    for (const path of ['/lamp', '/gone']) {
      const url = `http://ann:URL_SECRET@${site.host}${path}`;
      const given = { url, headers: { 'x-key': 'HEADER_SECRET' } };
      const calls = [
        () => gleaner.learn({ ...given, name: 'shop', examples: { price: '49.00' }, mode: 'fast' }),
        () => gleaner.extract({ ...given, extractor: 'docsite' }),
        () => gleaner.extract({ ...given, selector: '.price', autoSave: true }),
        ...MODES.map((mode) => () => gleaner.scrape({ ...given, mode, store: true, snapshotName: 'first' })),
        () => gleaner.scrape({ content: PRODUCT, baseUrl: url }),
        () => gleaner.map(given),
        () => gleaner.batch({ urls: [url] }),
        () => gleaner.crawl({ urls: [url] }),
        () => gleaner.crawl({ start: url }),
        () => gleaner.scrape({ url, proxy: 'http://ann:PROXY_SECRET@localhost:9' }),
      ];
      for (const call of calls) outcomes.push(await call().catch((error) => error.toJSON()));
    }
    await gleaner.close();
    expect(outcomes.slice(0, 9).map(({ status }) => status)).toEqual(Array(9).fill('ok'));
    expect(JSON.stringify(outcomes)).not.toMatch(/_SECRET/);
    expect(
      findFilesContaining(project.directory, new RegExp(`_SECRET|${btoa('ann:URL_SECRET').slice(0, 16)}`)),
    ).toEqual([]);
  });

  test('and pages of a session are gone from every file once it is cleared', async ({ site, project }) => {
    site.route({
      '/': { headers: { 'set-cookie': 'id=members-only', 'cache-control': 'max-age=60' }, body: PRODUCT },
      '/bye': buildPage('Bye'),
    });
    const gleaner = project.open(site.host);
    await gleaner.scrape({ url: site.url(), sessionId: 'shop', saveSession: true, store: true, snapshotName: 'first' });
    await gleaner.close();
    expect(findFilesContaining(project.directory, /members-only/)).toHaveLength(4);

    await project.run(['scrape', site.url('/bye'), '--session-id', 'shop', '--clear-session']);

    expect(findFilesContaining(project.directory, /members-only/)).toEqual([]);
  });
});
