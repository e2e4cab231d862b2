import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { brotliCompressSync, gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { WARCParser } from 'warcio';
import { expect, test } from 'vitest';
import { isPostgresMissing, startPostgres } from '../../../test/postgres.ts';
import { startWorker } from '../../../test/worker.ts';
import { createGleaner } from '../../index.ts';
import { startSite } from '../../interfaces/test/site.ts';
import { ArchiveIndex } from './archive-index.ts';
import { computeRequestKey } from './request-key.ts';

async function createWorkspace(routes = {}) {
  const stack = new AsyncDisposableStack();
  const { path: cwd } = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-archive-')));
  const site = stack.use(await startSite(routes));
  const gleaner = stack.use(createGleaner({ home: join(cwd, 'home'), cwd, allowPrivate: [site.host] }));
  const readTitle = async (path, params) =>
    (await gleaner.extract({ url: site.url(path), selectors: { title: 'h1' }, ...params })).data.fields.title[0];
  return {
    cwd,
    site,
    gleaner,
    readTitle,
    path: join(cwd, 'site.warc.gz'),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

function buildRecord(type, url, block, headers = '') {
  const bytes = Buffer.from(block);
  const header = `WARC/1.0\r\nWARC-Type: ${type}\r\nWARC-Target-URI: <${url}>\r\n${headers}Content-Length: ${bytes.length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(header), bytes, Buffer.from('\r\n\r\n')]);
}

function buildResponse(url, body, httpHeaders = '', warcHeaders = '') {
  const head = Buffer.from(`HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n${httpHeaders}\r\n`);
  return buildRecord('response', url, Buffer.concat([head, Buffer.from(body)]), warcHeaders);
}

const archive = 'site.warc.gz';

test('a crawl replays to the same table, and with new fields, without a request', async () => {
  await using workspace = await createWorkspace({
    '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /private' },
    '/': '<h1>Home</h1>' + ['a', 'old', 'again', 'gone', 'private'].map((path) => `<a href="/${path}">x</a>`).join(''),
    '/a': '<h1>A</h1><p>postgresql://user:password@localhost</p>',
    '/old': { status: 301, headers: { location: '/new' } },
    '/again': { status: 301, headers: { location: '/a' } },
    '/new': '<h1>New</h1>',
  });
  const { cwd, site, gleaner, path } = workspace;
  const crawl = (params) => gleaner.crawl({ start: site.url(), concurrency: 1, ...params });
  const readTable = (name) => readFileSync(join(cwd, name), 'utf8');

  const live = await crawl({ archive, out: 'live.csv', delay: 0 });
  const requestCount = site.requests.length;
  const replayed = await crawl({ replay: archive, out: 'replayed.csv', delay: 60 });
  await crawl({ replay: archive, out: 'fields.csv', fields: { text: 'css:p' } });

  expect(readTable('replayed.csv')).toBe(readTable('live.csv'));
  expect(replayed.skipped).toEqual(live.skipped);
  expect(readTable('fields.csv')).toContain('postgresql://user:password@localhost');
  await expect(workspace.readTitle('/other', { replay: archive })).rejects.toMatchObject({ code: 'NOT_IN_ARCHIVE' });
  expect(site.requests).toHaveLength(requestCount);
  const records = await Array.fromAsync(
    WARCParser.iterRecords([readFileSync(path)]),
    (record) => record.warcHeaders.statusline,
  );
  expect(new Set(records)).toEqual(new Set(['WARC/1.1']));
});

test('a render replays with its captured responses', async () => {
  const script = `fetch('/api').then((response) => response.json()).then(({ title }) => (document.querySelector('h1').textContent = title))`;
  await using workspace = await createWorkspace({
    '/': `<h1>Old</h1><script>${script}</script>`,
    '/api': { json: { title: 'New' } },
  });
  const { site, gleaner, readTitle } = workspace;
  await readTitle('/', { archive, mode: 'fast' });
  const capture = { url: site.url(), captureResponses: ['/api'] };
  await gleaner.scrape({ ...capture, archive });
  const requestCount = site.requests.length;

  expect(await readTitle('/', { replay: archive })).toBe('New');
  expect(await readTitle('/', { replay: archive, mode: 'fast' })).toBe('Old');
  expect((await gleaner.scrape({ ...capture, replay: archive })).data.responses).toEqual([
    { url: site.url('/api'), status: 200, json: { title: 'New' } },
  ]);
  await expect(readTitle('/', { replay: archive, steps: [{ click: 'h1' }] })).rejects.toThrow(
    'no render with these `steps`',
  );
  expect(site.requests).toHaveLength(requestCount);
});

test('an archive made under a session is private, and holds no credential', async () => {
  await using workspace = await createWorkspace({
    '/': ({ headers }) => ({
      headers: { 'set-cookie': ['sid=cookie-of-mine', 'consent=accepted'], 'x-auth-token': 'header-of-mine' },
      body: `<h1>accepted cookie-of-mine ${headers.authorization}</h1>`,
    }),
  });
  const { site, gleaner, path, readTitle } = workspace;
  const handlers = {
    default: ({ enqueueRequests }) =>
      enqueueRequests([{ url: '/', method: 'POST', body: 'q=1&password=typed-of-mine', label: 'post' }]),
    post: ({ emitRecord }) => emitRecord({ isDone: true }),
  };

  await gleaner.crawl(
    { start: site.url(), archive, delay: 0, sessionId: 'me', headers: { authorization: 'Bearer token-of-mine' } },
    { handlers },
  );

  expect(gunzipSync(readFileSync(path)).toString()).not.toContain('of-mine');
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(await readTitle('/', { replay: archive })).toBe('accepted REDACTED REDACTED');
  expect(await gleaner.crawl({ start: site.url(), replay: archive }, { handlers })).toMatchObject({ error_rate: 0 });
});

test('a torn last record is ignored by a replay, and removed by the next writer', async () => {
  await using workspace = await createWorkspace({ '*': ({ path }) => `<h1>${path}</h1>` });
  const { path, readTitle } = workspace;
  await readTitle('/a', { archive });
  const { size } = statSync(path);
  await readTitle('/b', { archive });
  truncateSync(path, size + 40);

  expect(await readTitle('/a', { replay: archive })).toBe('/a');
  await readTitle('/c', { archive });
  expect(await readTitle('/c', { replay: archive })).toBe('/c');
  execFileSync('gzip', ['--test', path]);
});

test('an unrelated file is neither appended to nor replayed', async () => {
  await using workspace = await createWorkspace();
  const { site, gleaner, path } = workspace;
  writeFileSync(path, gzipSync('a ledger'));

  await expect(gleaner.crawl({ start: site.url(), archive })).rejects.toMatchObject({ code: 'FILE_UNWRITABLE' });
  await expect(gleaner.crawl({ start: site.url(), replay: archive })).rejects.toMatchObject({
    code: 'FILE_UNREADABLE',
  });
  await expect(gleaner.crawl({ start: site.url(), replay: 'none.warc' })).rejects.toThrow('does not exist');
  expect([gunzipSync(readFileSync(path)).toString(), site.requests]).toEqual(['a ledger', []]);
});

test.for([false, true])("other crawlers' records replay (gzip: %s)", async (isCompressed) => {
  await using workspace = await createWorkspace();
  const { site, path, readTitle } = workspace;
  const records = [
    buildResponse(site.url('/chunked'), '4\r\n<h1>\r\n7\r\nChunked\r\n0\r\n\r\n', 'Transfer-Encoding: chunked\r\n'),
    buildResponse(
      site.url('/brotli'),
      brotliCompressSync('<h1>Brotli'),
      'Content-Encoding: br\r\n',
      'WARC-Payload-Digest: sha1:A\r\n',
    ),
    buildRecord('revisit', site.url('/revisit'), '', 'WARC-Payload-Digest: sha1:A\r\n'),
    buildRecord('response', site.url('/moved'), 'HTTP/1.1 301 Moved\r\nLocation: brotli\r\n\r\n'),
    buildResponse(site.url('/short'), '<h1>Cut', 'Content-Length: 99\r\n'),
    buildRecord(
      'request',
      site.url('/chunked'),
      'POST /chunked HTTP/1.1\r\nHost: x\r\n\r\nq=1',
      'WARC-Record-ID: <urn:1>\r\n',
    ),
    buildResponse(site.url('/chunked'), '<h1>Posted', '', 'WARC-Concurrent-To: <urn:1>\r\n'),
  ];
  for (const record of records) appendFileSync(path, isCompressed ? gzipSync(record) : record);

  const titles = await Promise.all(
    ['/chunked', '/brotli', '/revisit', '/moved'].map((page) => readTitle(page, { replay: archive })),
  );

  expect(titles).toEqual(['Chunked', 'Brotli', 'Brotli', 'Brotli']);
  await expect(readTitle('/short', { replay: archive })).rejects.toThrow('7 of 99 bytes');
  expect(site.requests).toEqual([]);
});

test('a damaged archive gives the recorded body, no record or FILE_UNREADABLE', async () => {
  await using workspace = await createWorkspace({ '/': '<h1>Lamp</h1>' });
  const { cwd, site, path, readTitle } = workspace;
  await readTitle('/', { archive });
  const own = readFileSync(path);
  const foreign = gzipSync(buildResponse(site.url(), '<h1>Lamp</h1>'));
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(own, foreign, gunzipSync(own)),
      edits,
      fc.option(fc.nat()),
      async (original, changes, cut) => {
        const bytes = Buffer.from(original.subarray(0, cut === null ? undefined : cut % original.length));
        for (const [offset, value] of changes) bytes[offset % bytes.length] = value;
        writeFileSync(path, bytes);
        try {
          using index = await ArchiveIndex.open(path, cwd);
          const entry = index.findEntry(computeRequestKey({ url: site.url(), method: 'GET' }, 'http'));
          const body = entry && Buffer.from((await index.readEntry(entry)).body).toString();
          // Only gzip has a checksum.
          if (original[0] === 0x1f) expect([undefined, '<h1>Lamp</h1>']).toContain(body);
        } catch (error) {
          expect(error).toMatchObject({ code: 'FILE_UNREADABLE' });
        }
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test.skipIf(isPostgresMissing)('each PostgreSQL worker writes its own file, and a replay reads them all', async () => {
  await using postgres = await startPostgres();
  await using workspace = await createWorkspace({ '/': '<h1>Home</h1><a href="/a">A</a>', '/a': '<h1>A</h1>' });
  const { cwd, site, gleaner, readTitle } = workspace;
  const queue = await postgres.createDatabase();
  startWorker({ queue }, site.host);

  await gleaner.crawl({ start: site.url(), queue, archive, delay: 0 });

  expect(readdirSync(cwd)).toContainEqual(expect.stringMatching(/^site\.worker-\w+\.warc\.gz$/));
  expect(await readTitle('/a', { replay: archive })).toBe('A');
  expect(site.hits('/a')).toBe(1);
});
