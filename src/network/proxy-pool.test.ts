import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Server } from 'proxy-chain';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { subscribeToEvents } from '../core/events.ts';
import { setUp, startTestSite } from '../../test/gleaner.ts';

async function startHttpProxy(password) {
  const requestedUrls = [];
  const server = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction(request) {
      if (password && request.password !== password) return { requestAuthentication: true };
      requestedUrls.push(request.request.url);
      return {};
    },
  });
  await server.listen();
  onTestFinished(() => server.close(true));
  return { host: `127.0.0.1:${server.port}`, requestedUrls };
}

/** RFC 1928, for IPv4 targets and without authentication. */
async function startSocksProxy() {
  const ports = [];
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        ports.push(request.readUInt16BE(8));
        const target = connect(ports.at(-1), '127.0.0.1').on('error', () => socket.destroy());
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        socket.pipe(target).pipe(socket);
      });
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${server.address().port}`, ports };
}

const PAGES = { '*': '<h1>Lamp</h1>' };
const LOOPBACK = { allowPrivate: ['127.0.0.1'] };

describe.each(['fast', 'fingerprint', 'browser'])('in %s mode', (mode) => {
  test('HTTP and SOCKS proxies rotate from call to call', async () => {
    const [http, socks] = [await startHttpProxy('hidden'), await startSocksProxy()];
    const { site, heading } = await setUp(PAGES, LOOPBACK);
    const params = { mode, respectRobots: false, proxy: [`http://ann:hidden@${http.host}`, `socks5://${socks.host}`] };
    expect([await heading('/a', params), await heading('/b', params)]).toEqual(['Lamp', 'Lamp']);
    expect(http.requestedUrls).toEqual([site.url('/a')]);
    expect(socks.ports).toContain(Number(new URL(site.url()).port));
  });

  test('uses http_proxy and no_proxy', async () => {
    const proxy = await startHttpProxy();
    const direct = await startTestSite(PAGES);
    const { site, heading } = await setUp(PAGES, LOOPBACK);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('http_proxy', `http://${proxy.host}`).stubEnv('no_proxy', direct.host);
    for (const url of [site.url(), direct.url()]) await heading(url, { mode, respectRobots: false });
    expect(proxy.requestedUrls).toEqual([site.url()]);
  });

  test('reports a wrong proxy password without revealing it', async () => {
    const proxy = await startHttpProxy('right');
    const { heading } = await setUp(PAGES, LOOPBACK);
    const error = await heading('/', { mode, proxy: `http://ann:hidden@${proxy.host}` }).catch((error) => error);
    expect(error).toMatchObject({ code: 'NETWORK_ERROR', message: expect.stringContaining('credentials') });
    expect(JSON.stringify(error)).not.toContain('hidden');
  });
});

test('the address filter applies to the proxy and to the target', async () => {
  const proxy = await startHttpProxy();
  const { site, heading, open } = await setUp(PAGES);
  const blocked = { code: 'ADDRESS_BLOCKED' };
  await expect(heading('/', { proxy: proxy.host })).rejects.toMatchObject(blocked);
  const behind = open({ allowPrivate: [proxy.host], resolver: () => ['127.0.0.1'] });
  await expect(
    heading(site.url().replace('127.0.0.1', 'shop.test'), { proxy: proxy.host }, behind),
  ).rejects.toMatchObject(blocked);
  expect([proxy.requestedUrls, site.requests]).toEqual([[], []]);
});

test('a proxy that fails cools down, and the others serve its requests', async () => {
  const [working, rejecting] = [await startHttpProxy(), await startHttpProxy('right')];
  const { site, gleaner } = await setUp(PAGES, LOOPBACK);
  const errorEvents = [];
  using _subscription = subscribeToEvents((event) => event.type === 'request.error' && errorEvents.push(event));
  const urls = ['/a', '/b', '/c', '/d'].map((path) => site.url(path));
  const proxy = [rejecting.host, working.host];
  const { data } = await gleaner.batch({ urls, proxy, concurrency: 1, respectRobots: false });
  expect([data.every(({ ok }) => ok), working.requestedUrls, errorEvents.length]).toEqual([true, urls, 1]);
});
