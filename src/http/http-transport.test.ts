import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { brotliCompressSync, gzipSync, zstdCompressSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createRedirect, setUp, startTestSite, createTempDirectory } from '../../test/gleaner.ts';

async function listenOnLoopback(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

const CODINGS = { gzip: gzipSync, br: brotliCompressSync, zstd: zstdCompressSync };

describe.each(['fast', 'fingerprint'])('in %s mode', (mode) => {
  test.each(Object.entries(CODINGS))('decodes %s, and rejects a truncated body', async (coding, compress) => {
    const body = compress(`<h1>Lamp</h1>${Array.from({ length: 5000 }, (_, n) => n * 7919).join(' ')}`);
    const headers = { 'content-encoding': coding };
    const { heading } = await setUp({ '/': { headers, body }, '/cut': { headers, body: body.subarray(0, -200) } });
    expect(await heading('/', { mode })).toBe('Lamp');
    await expect(heading('/cut', { mode })).rejects.toMatchObject({ code: 'NETWORK_ERROR' });
  });

  test.each([
    [
      'text/html',
      '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">',
      'cff0e8e2e5f2',
      'Привет',
    ],
    ['text/html; charset=Shift_JIS', '', '93fa967b', '日本'],
    ['text/html; charset="gbk"', '', 'd6d0cec4', '中文'],
  ])('reads %s %s', async (type, meta, hex, text) => {
    const body = Buffer.concat([Buffer.from(`${meta}<h1>`), Buffer.from(hex, 'hex')]);
    const { heading } = await setUp({ '/': { headers: { 'content-type': type }, body } });
    expect(await heading('/', { mode })).toBe(text);
  });

  test('sends a cookie that a redirect sets', async () => {
    const { heading } = await setUp({
      '/enter': createRedirect('/inside', 302, { 'set-cookie': ['k=1', 'j=2; Expires=Wed, 01 Jan 2070 00:00:00 GMT'] }),
      '/inside': ({ headers }) => (headers.cookie ? `<h1>${headers.cookie}</h1>` : { status: 403 }),
    });
    expect(await heading('/enter', { mode, sessionId: 's' })).toBe('k=1; j=2');
    expect(await heading('/inside', { mode, sessionId: 's' })).toBe('k=1; j=2');
    await expect(heading('/inside', { mode })).rejects.toMatchObject({ details: { httpStatus: 403 } });
  });

  test('stops a compression bomb at maxBytes', async () => {
    const { heading } = await setUp({
      '/': { headers: { 'content-encoding': 'gzip' }, body: gzipSync(Buffer.alloc(20e6, 32)) },
    });
    await expect(heading('/', { mode, maxBytes: 1e6 })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
  });

  test('never returns part of a body', async () => {
    const { heading } = await setUp({
      '/reset': (_, response) => void response.writeHead(200).write('<h1>Half</h1>', () => response.destroy()),
      '/short': (_, response) =>
        void response.writeHead(200, { 'content-length': 999 }).write('<h1>Half</h1>', () => response.socket.end()),
      '/drip': (_, response) => void response.writeHead(200).write('<h1>Half</h1>'),
    });
    await expect(heading('/reset', { mode })).rejects.toMatchObject({ code: 'NETWORK_ERROR' });
    await expect(heading('/short', { mode })).rejects.toMatchObject({ code: 'NETWORK_ERROR' });
    await expect(heading('/drip', { mode, timeoutSeconds: 0.3 })).rejects.toMatchObject({ code: 'TIMEOUT' });
  });

  test('applies the address filter to every redirect', async () => {
    const other = await startTestSite({ '/': '<h1>Private</h1>' });
    const { heading } = await setUp({ '/': createRedirect(other.url()), '/file': createRedirect('file:///tmp/x') });
    await expect(heading('/', { mode })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
    await expect(heading('/file', { mode })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
    expect(other.requests).toEqual([]);
  });

  test('checks the address that it connects to, not an earlier DNS result', async () => {
    const other = await startTestSite({ '/': '<h1>Private</h1>' });
    const port = other.host.split(':')[1];
    const answers = ['127.0.0.2', '127.0.0.1'];
    const resolver = () => [answers.length > 1 ? answers.shift() : answers[0]];
    const { heading } = await setUp({}, { allowPrivate: [`127.0.0.2:${port}`], resolver });
    const loading = heading(`http://shop.test:${port}/`, { mode, respectRobots: false });
    await expect(loading).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
    expect(other.requests).toEqual([]);
  });
});

test('reports an error page behind a redirect, with the chain', async () => {
  const { site, heading } = await setUp({
    '/old': createRedirect('/new', 301),
    '/new': { status: 403, body: '<h1>No</h1>' },
  });
  await expect(heading('/old')).rejects.toMatchObject({
    code: 'HTTP_ERROR',
    details: { httpStatus: 403, finalUrl: site.url('/new'), redirects: [site.url('/old')] },
  });
});

test('follows a Location in raw UTF-8, and stops a loop', async () => {
  const { heading } = await setUp({
    '/': createRedirect(Buffer.from('/blå').toString('latin1')),
    '/bl%C3%A5': '<h1>Blue</h1>',
    '/loop': createRedirect('/loop'),
  });
  expect(await heading('/')).toBe('Blue');
  await expect(heading('/loop')).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});

test('sends credentials only to their origin, and omits them from the result', async () => {
  const other = await startTestSite({ '/': '<h1>Other</h1>' });
  const { site, gleaner } = await setUp({ '/': createRedirect(other.url()) }, { allowPrivate: ['127.0.0.1'] });
  const result = await gleaner.scrape({ url: `http://ann:p%40ss@${site.host}/`, headers: { 'X-Api-Key': 'hidden' } });
  expect(site.requests.at(-1).headers).toMatchObject({
    authorization: `Basic ${btoa('ann:p@ss')}`,
    'x-api-key': 'hidden',
  });
  expect(JSON.stringify([result, other.requests, site.requests[0]])).not.toMatch(/authorization|hidden|ann:/);
});

test('rejects a header value with CRLF, without quoting it', async () => {
  const { heading } = await setUp();
  const error = await heading('/', { headers: { token: 'hidden\r\nx: y' } }).catch((error) => error);
  expect(error.code).toBe('INPUT_INVALID');
  expect(error.message).not.toContain('hidden');
});

test('retries a transient error, but not a 404', async () => {
  const replies = [{ status: 502 }, { status: 500 }, '<h1>Third</h1>'];
  const { site, heading } = await setUp({ '/': () => replies.shift() });
  expect(await heading('/')).toBe('Third');
  await expect(heading('/gone')).rejects.toMatchObject({ details: { httpStatus: 404 } });
  expect(site.hits('/gone')).toBe(1);
});

test('honours Retry-After, unless it exceeds the remaining timeout', async () => {
  const replies = [{ status: 429, headers: { 'retry-after': '1' } }, '<h1>Later</h1>'];
  const { site, heading } = await setUp({
    '/': () => replies.shift(),
    '/long': { status: 429, headers: { 'retry-after': '60' } },
  });
  expect(await heading('/')).toBe('Later');
  expect(site.requests[2].at - site.requests[1].at).toBeGreaterThanOrEqual(1000);
  await expect(heading('/long')).rejects.toThrow('wait 60 s');
});

test('stops when the caller aborts', async () => {
  const stop = new AbortController();
  const { site, gleaner } = await setUp({ '/': () => stop.abort() });
  await expect(gleaner.scrape({ url: site.url() }, { signal: stop.signal })).rejects.toMatchObject({ code: 'ABORTED' });
});

test('uses HTTP/2, and requires a trusted certificate', async () => {
  const [key, cert] = ['key', 'cert'].map((name) => join(createTempDirectory(), name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  });
  const tls = { key: readFileSync(key), cert: readFileSync(cert), allowHTTP1: true };
  const host = await listenOnLoopback(
    createSecureServer(tls, (request, response) => response.end(`<h1>${request.httpVersion}</h1>`)),
  );
  const { heading, open } = await setUp({}, { allowPrivate: [host] });
  await expect(heading(`https://${host}/`)).rejects.toThrow('certificate is not trusted');
  const trusted = getCACertificates();
  onTestFinished(() => setDefaultCACertificates(trusted));
  setDefaultCACertificates([tls.cert]);
  expect(await heading(`https://${host}/`, {}, open())).toBe('2.0');
});

test("fingerprint mode offers a browser's cipher suites, and fast mode does not", async () => {
  const clientHellos = [];
  const host = await listenOnLoopback(
    createServer((socket) => socket.once('data', (hello) => (clientHellos.push(hello), socket.destroy()))),
  );
  const { heading } = await setUp({}, { allowPrivate: [host] });
  const getFirstCipherSuite = async (mode) => {
    await expect(heading(`https://${host}/`, { mode, respectRobots: false })).rejects.toMatchObject({
      code: 'NETWORK_ERROR',
    });
    const hello = clientHellos.at(-1);
    return hello.readUInt16BE(44 + hello[43] + 2);
  };
  // Chrome starts its list with a GREASE value (RFC 8701).
  expect((await getFirstCipherSuite('fingerprint')) & 0x0f0f).toBe(0x0a0a);
  expect((await getFirstCipherSuite('fast')) & 0x0f0f).not.toBe(0x0a0a);
});
