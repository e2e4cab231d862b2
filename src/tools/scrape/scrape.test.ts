import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { createTextPdf } from '../../../test/pdf.ts';
import { startSite } from '../../interfaces/test/site.ts';
import { callTool } from '../call.ts';
import { extractTool } from '../extract/tool.ts';
import { resultTool } from '../result/tool.ts';
import { Runtime } from '../runtime.ts';
import { getRawFileUrl } from './follow.ts';
import { scrapeTool } from './tool.ts';

const SENTENCE = 'The lamp gives a warm light, and it uses very little power over a long evening. ';
const ARTICLE = `<!doctype html><html lang=en><title>Lamps</title><meta name=author content="Lamp Desk">
  <script type="application/ld+json">{"@type":"Article"}</script><nav><a href=/shop>Shop</a> <a href=/help>Help</a></nav>
  <main><article><h2>Light</h2><p>${SENTENCE.repeat(4)}<p class=price>Price: 40<p>${SENTENCE.repeat(3)}</article></main>`;
const PDF = createTextPdf('Annual <b> sum');

let site, home, runtime;
const createCaller = (name) => (tool, params) => callTool(tool, params, { runtime, caller: name });
const [person, agent] = [createCaller('person'), createCaller('agent')];
const scrape = (path, params, as = person) => as(scrapeTool, { url: site.url(path), ...params });
const scrapeData = async (...call) => (await scrape(...call)).data;
const createResponse = (type, body, headers) => ({ headers: { 'content-type': type, ...headers }, body });
const expectErrorCode = (promise, code) => expect(promise).rejects.toMatchObject({ code });

beforeEach(async () => {
  site = await startSite({ '/': ARTICLE });
  home = mkdtempSync(join(tmpdir(), 'gleaner-'));
  runtime = new Runtime({ home, cwd: home, allowPrivate: [site.host] });
});

afterEach(async () => {
  await runtime[Symbol.asyncDispose]();
  await site[Symbol.asyncDispose]();
  rmSync(home, { recursive: true });
});

describe('formats', () => {
  test('the whole page comes with its facts, links and metadata', async () => {
    const { data, mode } = await scrape('/');
    expect(mode).toBe('fast');
    expect(data.markdown).toContain(`[Shop](${site.url('/shop')})`);
    expect(data).toMatchObject({ title: 'Lamps', author: 'Lamp Desk', metadata: { jsonLd: [{ '@type': 'Article' }] } });
    expect(data.links).toHaveLength(2);
  });

  test.each([{ mode: 'readable' }, { onlyMainContent: true, include: 'nav' }])(
    '%o gives the main content',
    async (params) => {
      const data = await scrapeData('/', params);
      expect(data.markdown).toContain('Price: 40');
      expect(JSON.stringify(data)).not.toContain('Shop');
    },
  );

  test('each format has its field', async () => {
    expect((await scrapeData('/', { format: 'llm' })).text).toMatch(/^Title: Lamps\n[^]*\n\n\[Shop\]/);
    expect((await scrapeData('/', { format: 'html', include: '.price' })).html).toBe('<p class="price">Price: 40</p>');
    expect((await scrapeData('/', { format: 'json' })).json.title).toBe('Lamps');
    const raw = { rawText: ARTICLE, sha256: hash('sha256', ARTICLE), charset: 'UTF-8' };
    expect(await scrapeData('/', { format: 'raw' })).toMatchObject(raw);
  });

  test('raw is the body as served, even of an app shell', async () => {
    const shell = '<div id=root></div><script>root.append("drawn")</script>';
    site.route({ '/app': shell });
    expect(await scrape('/app', { format: 'raw' })).toMatchObject({ mode: 'fast', data: { rawText: shell } });
  });

  test('a long id in JSON keeps its digits', async () => {
    site.route({ '/api': createResponse('application/json', '{"id":1234567890123456789,"n":1.5}') });
    expect((await scrapeData('/api', { format: 'json' })).json).toEqual({ id: '1234567890123456789', n: 1.5 });
  });

  test('a PDF gives its text, and what has none is refused', async () => {
    site.route({
      '/a.pdf': createResponse('application/pdf', PDF),
      '/torn.pdf': createResponse('application/pdf', PDF.subarray(0, 30)),
      '/a.png': createResponse('image/png', Buffer.alloc(99)),
    });
    expect(await scrapeData('/a.pdf')).toMatchObject({
      markdown: 'Annual \\<b> sum',
      title: 'Report',
      pdf: { pageCount: 1 },
    });
    await expectErrorCode(scrape('/torn.pdf'), 'UNSUPPORTED_CONTENT');
    await expectErrorCode(scrape('/a.png'), 'UNSUPPORTED_CONTENT');
  }, 30_000);

  test('a selector that matches nothing is named', async () => {
    expect((await scrape('/', { include: ['.price', '.gone'] })).notes).toEqual(['include: nothing matches .gone.']);
  });

  test.each([{ format: 'raw', include: 'p' }, { maxTokens: 9 }, { saveToFile: true, diff: true }, { exclude: 'p[' }])(
    '%o is refused before any request',
    async (params) => {
      await expectErrorCode(scrape('/', params), 'INPUT_INVALID');
      expect(site.requests).toEqual([]);
    },
  );

  test('a summary is made from the scraped part', async () => {
    const inputs = [];
    const run = async ({ input }) => (inputs.push(input), { data: 'It costs 40.', text: 'It costs 40.' });
    await using withModel = new Runtime({ home, model: { id: 'test', capabilities: ['summarize'], run } });
    const params = { content: ARTICLE, include: '.price', sentences: 1 };
    const { data } = await callTool(scrapeTool, params, { runtime: withModel, caller: 'person' });
    expect([data.summary, inputs]).toEqual(['It costs 40.', ['Price: 40']]);
  });
});

describe('sources', () => {
  test.each([
    ['<b>a</b> *b*', '**a** \\*b\\*'],
    ['\uFEFF# Notes\n\nUse `<p>`.', '# Notes\n\nUse `<p>`.'],
    ['a < b\r\nc\rd', 'a < b\nc\nd'],
    ['{"a":"<p>b</p>"}', '```json\n{"a":"<p>b</p>"}\n```'],
  ])('content %j', async (content, markdown) => {
    expect((await person(scrapeTool, { content })).data.markdown).toBe(markdown);
  });

  test('a file is read in its declared encoding, and never for an agent', async () => {
    writeFileSync(join(home, 'A.HTM'), Buffer.from('<meta charset=windows-1251><a href=x>\xCF\xF0\xE8</a>', 'latin1'));
    const params = { file: 'A.HTM', baseUrl: 'https://a.example/' };
    expect((await person(scrapeTool, params)).data.markdown).toBe('[При](https://a.example/x)');
    await expectErrorCode(agent(scrapeTool, params), 'INPUT_INVALID');
  });

  test('a file without a declared encoding gets a note, and is read with `encoding`', async () => {
    writeFileSync(join(home, 'a.html'), Buffer.from('<p>caf\xe9', 'latin1'));
    const extracted = await person(extractTool, { file: 'a.html', selectors: { name: 'p' } });
    expect(extracted.notes).toEqual([expect.stringContaining('`encoding`')]);
    expect((await person(scrapeTool, { file: 'a.html' })).notes).toEqual([expect.stringContaining('`encoding`')]);
    const result = await person(scrapeTool, { file: 'a.html', encoding: 'windows-1252' });
    expect(result).toMatchObject({ data: { markdown: 'café' }, notes: [] });
  });

  test('there must be exactly one', async () => {
    await expectErrorCode(scrape('/', { content: 'x' }), 'EXTRACT_SOURCE_AMBIGUOUS');
    await expectErrorCode(person(scrapeTool, {}), 'EXTRACT_INPUT_MISSING');
  });

  test('the command prints standard input as content that cannot act on a terminal', () => {
    const command = [join(import.meta.dirname, '../../interfaces/cli/main.ts'), 'scrape', '-'];
    const options = { input: '<h1>a\x1B[2J</h1>', encoding: 'utf8', env: { ...process.env, GLEANER_HOME: home } };
    expect(spawnSync(process.execPath, command, options).stdout).toBe('# a\uFFFD[2J\n');
  }, 30_000);
});

describe('meta refresh and alternates', () => {
  const refresh = (content) => `<meta http-equiv=Refresh content="${content}"><p>Moved`;

  test('a meta refresh is followed, unless it has a long delay', async () => {
    site.route({
      '/old': refresh("0; URL='/'"),
      '/slow': refresh('6;url=/'),
      '/full': refresh('0;url=/old') + SENTENCE.repeat(5),
    });
    expect(await scrape('/old')).toMatchObject({
      url: site.url('/old'),
      finalUrl: site.url('/'),
      data: { title: 'Lamps' },
    });
    expect((await scrapeData('/old', { followMetaRefresh: false })).markdown).toBe('Moved');
    expect((await scrapeData('/slow')).markdown).toBe('Moved');
    expect((await scrape('/full')).finalUrl).toBe(site.url('/'));
  });

  test('a loop ends, and a refresh passes the guard', async () => {
    await using other = await startSite({ '/': 'private' });
    site.route({ '/a': refresh('0;url=/b'), '/b': refresh('0;url=/a'), '/out': refresh(`0;url=${other.url()}`) });
    await expectErrorCode(scrape('/a'), 'LIMIT_EXCEEDED');
    await expectErrorCode(scrape('/out'), 'ADDRESS_BLOCKED');
    expect(other.requests).toEqual([]);
  });

  test('an alternate replaces a near-empty page', async () => {
    const thin = (href) => `<link rel=alternate type=text/markdown href=${href}><p>Thin`;
    site.route({ '/a': thin('/a.md'), '/a.md': createResponse('text/markdown', '# Full'), '/b': thin('/gone.md') });
    expect((await scrapeData('/a')).markdown).toBe('# Full');
    expect((await scrapeData('/a', { followAlternates: false })).markdown).toBe('Thin');
    expect(await scrape('/b')).toMatchObject({ data: { markdown: 'Thin' }, notes: [expect.stringContaining('404')] });
  });

  test('a GitHub blob link names a raw file', () => {
    expect(getRawFileUrl('https://github.com/o/r/blob/main/a/b.md#L1')).toBe(
      'https://raw.githubusercontent.com/o/r/main/a/b.md',
    );
    expect(getRawFileUrl('https://github.com/o/r/tree/main/blob/x')).toBeUndefined();
  });
});

describe('downloads', () => {
  test('get a safe name and overwrite nothing', async () => {
    site.route({
      '/get': createResponse('application/pdf', PDF, {
        'content-disposition': "attachment; filename*=UTF-8''..%2F%C3%A5r.pdf",
      }),
    });
    const { file } = await scrapeData('/get', { saveToFile: true });
    expect(file).toEqual({ path: join(home, 'downloads', 'år.pdf'), bytes: PDF.length, sha256: hash('sha256', PDF) });
    expect(readFileSync(file.path)).toEqual(PDF);
    expect(basename((await scrapeData('/get', { saveToFile: true })).file.path)).toBe('år-2.pdf');
  });

  test.each([Buffer.from('отчёт à.pdf').toString('latin1'), encodeURIComponent('отчёт à.pdf')])(
    'decode the file name %s as UTF-8',
    async (filename) => {
      const head = `HTTP/1.1 200 OK\r\ncontent-disposition: attachment; filename="${filename}"\r\ncontent-length: 1\r\n\r\n`;
      site.route({ '/get': (_, response) => void response.socket.end(`${head}a`, 'latin1') });
      expect(basename((await scrapeData('/get', { saveToFile: true })).file.path)).toBe('отчёт à.pdf');
    },
  );

  test('leave nothing behind when they fail', async () => {
    site.route({
      '/torn': (_, response) =>
        void response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy()),
    });
    await expectErrorCode(scrape('/torn', { saveToFile: true }), 'NETWORK_ERROR');
    await expectErrorCode(scrape('/', { saveToFile: { maxBytes: 10 } }), 'LIMIT_EXCEEDED');
    await expectErrorCode(scrape('/gone', { saveToFile: true }), 'HTTP_ERROR');
    site.route({ '/a.pdf': '<title>Just a moment...</title><p>Checking your browser' });
    await expectErrorCode(scrape('/a.pdf', { saveToFile: true }), 'BLOCKED');
    expect(readdirSync(join(home, 'downloads'))).toEqual([]);
  });

  test('use a directory outside downloads only for a person', async () => {
    await expectErrorCode(scrape('/', { saveToFile: { dir: '../out' } }, agent), 'INPUT_INVALID');
    await expectErrorCode(scrape('/', { saveToFile: { dir: home } }, agent), 'INPUT_INVALID');
    expect((await scrapeData('/', { saveToFile: { dir: 'out', filename: 'a.html' } })).file.path).toBe(
      join(home, 'out', 'a.html'),
    );
  });
});

describe('snapshots', () => {
  const setPrice = (price) =>
    site.route({ '/': createResponse('text/html', ARTICLE.replace('40', price), { 'cache-control': 'max-age=600' }) });

  test('a diff reads the live page as the baseline was read, and keeps the baseline', async () => {
    setPrice(40);
    await scrape('/', { snapshotName: 'price', include: '.price' });
    expect((await scrapeData('/', { diff: true })).diff).toMatchObject({ changed: false, added: [], stale: false });
    setPrice(45);
    for (const diff of [true, { snapshotName: 'price', maxSnapshotAgeSeconds: 0 }]) {
      const changes = { changed: true, removed: ['Price: 40'], added: ['Price: 45'], stale: diff !== true };
      expect((await scrapeData('/', { diff })).diff).toMatchObject(changes);
    }
    await expectErrorCode(scrape('/', { diff: true, format: 'html' }), 'INPUT_INVALID');
    await expectErrorCode(scrape('/', { diff: { snapshotName: 'typo' } }), 'STORED_RESULT_NOT_FOUND');
  });

  test('tags are versions', async () => {
    await scrape('/', { snapshotTag: 'v1' });
    setPrice(45);
    expect((await scrapeData('/', { diff: { compareTag: 'v1', snapshotTag: 'v2' } })).diff.changed).toBe(true);
    const snapshotUrl = site.url('/');
    expect((await person(resultTool, { snapshotUrl })).data.map(({ metadata }) => metadata.snapshotTag)).toEqual([
      'v2',
      'v1',
    ]);
    const { data } = await person(resultTool, { snapshotUrl, snapshotTag: 'v1', linesMatching: 'price' });
    expect(data.matches).toMatchObject([{ text: 'Price: 40' }]);
  });

  test('snapshots and results are isolated by session', async () => {
    const { responseId } = await scrapeData('/', { sessionId: 'a', snapshotName: 'mine', store: true });
    for (const sessionId of ['b', undefined]) {
      expect((await person(resultTool, { snapshotUrl: site.url('/'), sessionId })).data).toEqual([]);
      expect((await scrapeData('/', { sessionId, diff: true })).diff).toBeUndefined();
    }
    await expectErrorCode(person(scrapeTool, { responseId, sessionId: 'b' }), 'STORED_RESULT_NOT_FOUND');
  });
});

describe('stored results', () => {
  test('hold what maxChars cut, and the page for selectors, with no second fetch', async () => {
    const { markdown, truncated, totalChars, responseId } = await scrapeData('/', { maxChars: 100 });
    const whole = (await person(resultTool, { responseId })).data.markdown;
    expect([markdown, truncated, totalChars]).toEqual([whole.slice(0, 100), true, whole.length]);
    expect((await person(resultTool, { responseId, offset: 100 })).data).toEqual({
      text: whole.slice(100),
      offset: 100,
      totalChars,
    });
    const { data } = await person(extractTool, { responseId, selectors: { link: 'nav a@href' } });
    expect(data.fields.link).toEqual([site.url('/shop')]);
    expect(site.hits('/')).toBe(1);
  });

  test('reach an agent in parts that join up', async () => {
    const content = `a${'😀'.repeat(30_000)}`;
    const { responseId } = (await agent(scrapeTool, { content })).data;
    const parts = [(await agent(resultTool, { responseId })).data];
    while (parts.at(-1).nextOffset)
      parts.push((await agent(resultTool, { responseId, offset: parts.at(-1).nextOffset })).data);
    expect(parts.map(({ text }) => text.isWellFormed())).toEqual([true, true, true, true]);
    expect(parts.map(({ text }) => text).join('')).toBe(content);
  });

  test("an agent's line search leaves the content out", async () => {
    const data = await scrapeData('/', { linesMatching: 'price' }, agent);
    expect([data.matches.length, data.markdown, data.links]).toEqual([1, undefined, undefined]);
  });

  test('each failed look-up has its code', async () => {
    await expectErrorCode(person(resultTool, {}), 'GET_RESULT_INPUT_MISSING');
    await expectErrorCode(person(resultTool, { jobId: 'x', responseId: 'y' }), 'JOB_MANIFEST_NOT_FOUND');
    await expectErrorCode(person(resultTool, { responseId: 'y' }), 'STORED_RESULT_NOT_FOUND');
  });
});

test('`metadata: false` keeps the declared author, and skips the search for a byline', async () => {
  const content = ARTICLE.replace('<h2>Light</h2>', '<h1>Lamps</h1><p>Published on 5 March 2024</p>');
  const readFacts = async (params) => {
    const { author, published } = (await person(scrapeTool, { content, ...params })).data;
    return [author, published];
  };
  expect(await readFacts({})).toEqual(['Lamp Desk', '2024-03-05']);
  expect(await readFacts({ metadata: false })).toEqual(['Lamp Desk', undefined]);
});
