import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { buildPage, buildTreeSite, readTable, setUpCrawl } from '../../../test/crawl.ts';
import { createTempDirectory } from '../../../test/gleaner.ts';

test.each([
  ['out', 'ledger.csv'],
  ['report', 'ledger.html'],
])('%s replaces a foreign file only with overwrite, and keeps its mode', async (parameter, name) => {
  const { crawl, site } = await setUpCrawl(buildTreeSite(1));
  const path = join(createTempDirectory(), name);
  writeFileSync(path, 'balance');
  chmodSync(path, 0o600);
  await expect(crawl('/0', { [parameter]: path })).rejects.toMatchObject({ code: 'FILE_UNWRITABLE' });
  expect(site.requests).toEqual([]);
  await crawl('/0', { [parameter]: path, overwrite: true });
  await crawl('/0', { [parameter]: path });
  expect([readFileSync(path, 'utf8').includes('Page 0'), statSync(path).mode & 0o777]).toEqual([true, 0o600]);
});

test('resuming backs up a table only if it was edited', async () => {
  const { crawl } = await setUpCrawl(buildTreeSite(4));
  const directory = createTempDirectory();
  const out = join(directory, 'pages.csv');
  await crawl('/0', { out, maxPages: 1 });
  await crawl('/0', { out, maxPages: 2, resume: true });
  expect(readdirSync(directory)).toEqual(['pages.csv']);
  writeFileSync(out, readFileSync(out, 'utf8').replace('Page 0', 'Edited'));
  const { notes } = await crawl('/0', { out, resume: true });
  expect([readTable(out).length, readTable(join(directory, 'pages.edited.csv'))[0].title]).toEqual([4, 'Edited']);
  expect(notes.join()).toContain('pages.edited.csv');
});

test('a directory gets one markdown file for each page, and loses the files of removed pages', async () => {
  const { crawl, site } = await setUpCrawl({
    '/': buildPage('Home: no', ['/docs/Intro.html', '/docs/intro', '/..%2F..%2Fcon']),
    '/robots.txt': { status: 404 },
    '*': buildPage('Other'),
  });
  const out = join(createTempDirectory(), 'site/');
  const listFiles = () =>
    readdirSync(out, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.includes('.'))
      .sort();
  await crawl('/', { out, chunks: true });
  expect(listFiles()).toEqual([
    '_.._con.md',
    'chunks.jsonl',
    'docs/Intro.md',
    expect.stringMatching(/^docs\/intro-\w+\.md$/),
    'index.md',
  ]);
  const [, frontMatter, body] = readFileSync(join(out, 'index.md'), 'utf8').split('---\n');
  expect([parseYaml(frontMatter), body]).toMatchObject([
    { url: site.url('/'), title: 'Home: no' },
    expect.stringContaining('# Home'),
  ]);
  expect(readTable(join(out, 'chunks.jsonl'))[0]).toMatchObject({ file: 'index.md', index: 0 });
  site.route({ '/': buildPage('Home') });
  await crawl('/', { out });
  expect(existsSync(join(out, 'docs/Intro.md'))).toBe(false);
});

test('downloads are joined to their records, and a second run makes no duplicates', async () => {
  const { crawl, site } = await setUpCrawl({
    '/': '<li><b>A</b><a href="/a/sheet.pdf"></a><a href="/b/sheet.pdf"></a></li><li><b>B</b><a href="/gone.pdf"></a><a href="/a/sheet.pdf"></a></li><li><b>C</b></li>',
    '/a/sheet.pdf': { headers: { 'content-type': 'application/pdf' }, body: 'first' },
    '/b/sheet.pdf': { headers: { 'content-type': 'application/pdf' }, body: 'second' },
  });
  const downloadDirectory = join(createTempDirectory(), 'files');
  const params = { each: 'li', field: 'name=css:b', download: 'css:a@href', downloadDirectory, maxDepth: 1 };
  const { rows } = await crawl('/', params);
  const byName = Object.fromEntries(
    rows.map(({ name, files, error }) => [name, [files.map((path) => readFileSync(path, 'utf8')), error]]),
  );
  expect(byName).toEqual({
    A: [['first', 'second'], null],
    B: [['first'], expect.stringMatching(/^HTTP_ERROR/)],
    C: [[], null],
  });
  expect(site.hits('/a/sheet.pdf')).toBe(1);
  expect((await crawl('/', params)).rows).toEqual(rows);
  expect(readdirSync(downloadDirectory).sort()).toEqual(
    rows
      .find(({ name }) => name === 'A')
      .files.map((path) => basename(path))
      .sort(),
  );
});

test('a record keeps the files that were saved before maxPages, and is then joined to its detail page', async () => {
  const { crawl } = await setUpCrawl({
    '/': '<a href="/detail"></a><img src="/1.png"><img src="/2.png">',
    '/detail': buildPage('Lamp'),
    '*': { headers: { 'content-type': 'image/png' }, body: 'pixels' },
  });
  const params = {
    field: 'image=css:img',
    download: 'image',
    follow: 'a',
    detailFields: { name: 'css:h1' },
    maxPages: 3,
  };
  const { rows } = await crawl('/', { ...params, downloadDirectory: createTempDirectory() });
  expect(rows).toMatchObject([
    {
      name: 'Lamp',
      files: [expect.stringMatching(/1\.png$/)],
      error: expect.stringContaining('2.png was not fetched'),
    },
  ]);
});
