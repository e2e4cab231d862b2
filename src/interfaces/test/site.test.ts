import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createGleaner } from '../../index.ts';
import { startSite } from './site.ts';

function buildHarEntry(url, text, { method = 'GET', status = 200, headers = {}, postData, encoding } = {}) {
  const pairs = Object.entries({ 'Content-Type': 'text/html; charset=latin1', 'Content-Encoding': 'br', ...headers });
  return {
    request: { method, url, postData: postData && { text: postData } },
    response: { status, headers: pairs.map(([name, value]) => ({ name, value })), content: { text, encoding } },
  };
}

test('a HAR file is served with its links on the site, under the routes', async () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'gleaner-site-'));
  const archive = join(directory.path, 'shop.har');
  const entries = [
    buildHarEntry('https://shop.example/', '<a href="https://shop.example/é">//shop.example.org</a>'),
    buildHarEntry('https://shop.example/old', '', { status: 301, headers: { Location: 'https://shop.example/' } }),
    buildHarEntry('https://shop.example/find', 'b25l', { method: 'POST', postData: 'q=1', encoding: 'base64' }),
    buildHarEntry('https://shop.example/find', 'two', { method: 'POST', postData: 'q=2' }),
    buildHarEntry('https://shop.example/mocked', 'recorded'),
    buildHarEntry('https://cdn.example/other', 'another origin'),
  ];
  writeFileSync(archive, `\uFEFF${JSON.stringify({ log: { entries } })}`);
  await using site = await startSite({ '/mocked': 'route' }, { archive });
  const fetchText = async (path, init) => (await fetch(site.url(path), init)).text();

  expect(await fetchText('/old')).toBe(`<a href="${site.url('/é')}">//shop.example.org</a>`);
  expect(await fetchText('/find', { method: 'POST', body: 'q=1' })).toBe('one');
  expect(await fetchText('/mocked')).toBe('route');
  expect((await fetch(site.url('/other'))).status).toBe(404);
});

test('a WARC file is served', async () => {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'gleaner-site-'));
  const archive = join(directory.path, 'shop.warc.gz');
  await using original = await startSite({ '/a?b=1': ({ url }) => `<a href="${url.origin}/c">C</a>` });
  await using gleaner = createGleaner({ home: directory.path, allowPrivate: [original.host] });
  await gleaner.scrape({ url: original.url('/a?b=1'), archive });

  await using site = await startSite({}, { archive });

  expect(await (await fetch(site.url('/a?b=1'))).text()).toBe(`<a href="${site.url('/c')}">C</a>`);
});
