import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { buildPage, getPaths, setUpCrawl } from '../../../test/crawl.ts';
import { setUp, startTestSite } from '../../../test/gleaner.ts';
import { LIMITS } from '../../core/limits.ts';

const buildUrlset = (...urls: string[]) =>
  `<?xml version="1.0"?><urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join('')}</urlset>`;
const buildIndex = (...urls: string[]) =>
  `<sitemapindex>${urls.map((url) => `<sitemap><loc>${url}</loc></sitemap>`).join('')}</sitemapindex>`;

test('detects a sitemap format from its bytes, and reports an unreadable file in a note', async () => {
  const { site, gleaner } = await setUp();
  site.route({
    '/robots.txt': `User-agent: *\nDisallow: /\nSitemap: ${site.url('/index')}`,
    '/index': buildIndex(
      '/map.xml?from=1&amp;to=9',
      '/blank.xml',
      '/empty.xml',
      '/zipped.xml',
      '/plain.xml.gz',
      '/soft.xml',
      '/index',
    ),
    '/map.xml?from=1&to=9': buildUrlset(site.url('/docs/a?x=1&amp;y=2')),
    '/blank.xml': `\n${buildUrlset(site.url('/docs/b'))}`,
    '/empty.xml': '',
    '/zipped.xml': { body: gzipSync(buildUrlset(site.url('/c'), site.url('/docs/b'))) },
    '/plain.xml.gz': `\uFEFF${site.url('/d')}\r\n\r\n${site.url('/e')}`,
    '/soft.xml': buildPage('Not found'),
  });
  const { data, notes } = await gleaner.map({ url: site.url() });
  expect(getPaths(data.urls)).toEqual(['/docs/a?x=1&y=2', '/docs/b', '/c', '/d', '/e']);
  expect(notes).toEqual([expect.stringMatching(/empty\.xml.*is empty/), expect.stringMatching(/soft\.xml.*is a page/)]);
  expect(data.tree).toEqual([{ name: site.host, count: 5, children: [{ name: 'docs', count: 2 }] }]);
  expect(site.hits('/index')).toBe(1);
});

test('reports an oversized tag or index in a note', async () => {
  const { site, gleaner } = await setUp({
    '/robots.txt': 'Sitemap: /tag.xml\nSitemap: /index.xml',
    '/tag.xml': `<urlset><url ${'a '.repeat(1e6)}`,
    '/index.xml': buildIndex(...Array.from({ length: LIMITS.sitemapFiles }, (_, n) => `/${n}.xml`)),
  });
  const { notes } = await gleaner.map({ url: site.url(), maxSitemaps: 2 });
  expect(notes.slice(0, 2)).toEqual([
    expect.stringContaining('over 1 MiB'),
    expect.stringContaining('50,000 sitemaps'),
  ]);
});

test('llms.txt adds titles and URLs, and maxSitemaps reports the unread files', async () => {
  const { site, gleaner } = await setUp({
    '/sitemap.xml': buildIndex('/1.xml', '/2.xml', '/3.xml'),
    '/1.xml': '<urlset><url><loc>/a</loc><lastmod>2026-01-02</lastmod></url></urlset>',
    '/llms.txt': '# Shop\n\n- [Start](/a): where to begin\n- [API (v2)](/api_(v2).md)',
  });
  const { data, notes } = await gleaner.map({ url: site.url(), maxSitemaps: 2 });
  expect(data.urls).toEqual([
    { url: site.url('/a'), source: 'sitemap', sourceUrl: site.url('/1.xml'), lastmod: '2026-01-02', title: 'Start' },
    { url: site.url('/api_(v2).md'), source: 'llms', sourceUrl: site.url('/llms.txt'), title: 'API (v2)' },
  ]);
  expect(notes).toEqual([expect.stringContaining('2 more sitemap files')]);
});

test('never requests a sitemap on a blocked private address', async () => {
  const other = await startTestSite();
  const { site, gleaner } = await setUp({ '/robots.txt': `Sitemap: ${other.url('/sitemap.xml')}` });
  expect((await gleaner.map({ url: site.url() })).notes.join()).toContain('private address');
  await expect(gleaner.map({ url: other.url() })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
  expect(other.requests).toEqual([]);
});

test('a crawl enqueues the sitemap URLs in scope, even when the start URL is 404', async () => {
  const { crawl } = await setUpCrawl({
    '/sitemap.xml': buildUrlset('/orphan', '/item?id=1', '/old/a', 'https://other.example/'),
    '/llms.txt': '[Guide](/guide)',
    '/guide': buildPage('Guide'),
  });
  const { rows, skipped } = await crawl('/', { seedSitemap: true, exclude: '^/old' });
  expect(getPaths(rows)).toEqual(['/', '/orphan', '/item?id=1', '/guide']);
  expect(skipped).toEqual({ excluded: 1, other_host: 1 });
});
