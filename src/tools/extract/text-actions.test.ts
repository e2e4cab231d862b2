import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { createGleaner } from '../../index.ts';
import { startSite } from '../../interfaces/test/site.ts';

const GUIDE = `<!doctype html><title>Lamp</title><nav>SKU-0</nav><main><h1>Lamp</h1>
<h2>Install</h2><p>Version 2.1.0 costs $1,299.00. See <a href="/faq">SKU-7</a>, SKU-3 and SKU-7.</p>
<pre><code class="language-ts">/** Lights a room. */
export function glow(room: string): void {}</code></pre>
<h2>Is it safe?</h2><table><tr><th>Browser<th>Since<tr><td>Firefox<td>90</table></main>`;

const home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-'));
const site = await startSite({
  '/guide': GUIDE,
  '/items': { json: { shop: 'Lux', items: [{ name: 'Lamp', price: '9.50' }, { name: 'Bulb' }] } },
  '/enter': { headers: { 'set-cookie': 'user=ada' }, body: '<p>Welcome</p>' },
  '/me': ({ headers }) => `<h2>greet(${headers.cookie?.slice(5)})</h2>`,
});
const gleaner = createGleaner({ home: home.path, cwd: home.path, allowPrivate: [site.host] });
const url = site.url('/guide');
const extractData = async (params) => (await gleaner.extract(params)).data;

afterAll(async () => {
  await gleaner[Symbol.asyncDispose]();
  await site[Symbol.asyncDispose]();
  home.remove();
});

describe('action inference', () => {
  test.each([
    [{ selector: 'h1' }, 'matches'],
    [{ selectors: { title: 'h1' } }, 'fields'],
    [{ extract: 'api-surface' }, 'modules'],
    [{ action: 'pattern', extract: 'api-surface' }, 'modules'],
    [{ extract: 'symbol-ref' }, 'selection'],
    [{ length: 'short' }, 'source'],
    [{ query: 'lamp', markers: [] }, 'blocks'],
  ])('%j gives %s', async (params, key) => {
    expect(await extractData({ content: GUIDE, ...params })).toHaveProperty(key);
  });

  test.each([
    [{ url, selector: 'h1', topN: 2 }, 'INPUT_INVALID', /"topN". It belongs to cosine/],
    [{ query: 'lamp' }, 'EXTRACT_INPUT_MISSING', /url/],
    [{ url, action: 'cosine' }, 'EXTRACT_INPUT_MISSING', /query/],
    [{ url, content: 'a', query: 'lamp' }, 'EXTRACT_SOURCE_AMBIGUOUS', /url and content/],
    [{ url, action: 'regex-extract' }, 'STRATEGY_INPUT_MISSING', /selectors/],
    [{ url, action: 'regex-extract', selectors: { sku: '[' } }, 'INPUT_INVALID', /"sku".*Unterminated/],
    [{ url, regexes: [{ name: 'sku', pattern: '(' }] }, 'PATTERN_INPUT_INVALID', /regexes\[0] \("sku"\)/],
    [{ url, regexes: [{ pattern: 'a', captureGroup: 1 }] }, 'PATTERN_INPUT_INVALID', /no such group/],
    [{ url, markers: [''] }, 'PATTERN_INPUT_INVALID', /markers\[0] is empty/],
    [{ url, excerpts: [{ needle: 'a', before: 7900 }] }, 'PATTERN_LIMIT_EXCEEDED', /8100.*8000/],
    [{ url, include: ['a['] }, 'INPUT_INVALID', /include/],
    [{ url, jsonPaths: ['$.a['] }, 'JSON_PATH_UNSUPPORTED', /jsonPaths\[0]/],
    [{ content: GUIDE, jsonPaths: ['$.a'] }, 'JSON_PARSE_FAILED', /not JSON/],
    [{ content: '{"b":1}', jsonPaths: ['$.a'] }, 'JSON_PATH_NO_MATCH', /keys start with: b/],
  ])('%j is rejected before any request', async (params, code, message) => {
    const before = site.requests.length;
    await expect(gleaner.extract(params)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect(site.requests).toHaveLength(before);
  });

  test('content is preferred to a url, which then only resolves links', async () => {
    const { source, markers } = await extractData({ url: site.url('/never'), content: 'one\r\ntwo', markers: ['two'] });
    expect([source.source, markers, site.hits('/never')]).toEqual([
      'provided',
      [{ marker: 'two', index: 5, found: true }],
      0,
    ]);
  });

  test.each([
    { contains: ['greet'], excerpts: [{ needle: 'greet' }] },
    { action: 'regex-extract', selectors: { user: '\\((\\w+)' } },
    { query: 'greet' },
    { action: 'surface' },
  ])('%j uses the session', async (params) => {
    await gleaner.scrape({ url: site.url('/enter'), sessionId: 'ada' });
    expect(JSON.stringify(await extractData({ url: site.url('/me'), sessionId: 'ada', ...params }))).toContain('ada');
  });
});

describe('pattern', () => {
  test('reads the format in which the operations can match', async () => {
    const { source, sections } = await extractData({
      url,
      sections: [{ start: '## Install', end: '```', includeStart: false }],
    });
    expect(source).toMatchObject({ url, source: 'scrape', sourceFormat: 'markdown', truncated: false });
    expect(sections).toMatchObject([{ found: true, endFound: true, text: expect.stringMatching(/^\s+Version 2.1.0/) }]);
    const links = await extractData({ url, regexes: [{ pattern: 'href="(.*?)"', capture: 'first' }] });
    expect(links.regexes[0].matches[0].value).toBe('/faq');
    expect((await extractData({ url, regexes: [{ pattern: '(?<a>SKU)' }] })).source.sourceFormat).toBe('text');
  });

  test('dedupes and sorts before truncating, and gives the total', async () => {
    const regexes = [{ pattern: 'SKU-(?<id>\\d)', captureGroup: 'id', dedupe: true, sort: true, maxMatches: 2 }];
    const matches = [{ value: '0' }, { value: '3', groups: ['3'], namedGroups: { id: '3' } }];
    expect((await extractData({ url, regexes })).regexes).toMatchObject([
      { flags: 'g', totalMatches: 3, truncated: true, matches },
    ]);
  });

  test('contains filters the other results, and length caps them', async () => {
    const data = await extractData({
      content: `A: red ${'.'.repeat(600)}\nB: blue\n`,
      contains: ['red', 'green'],
      markers: [{ start: 'A:', end: '\n' }, { start: 'B:' }],
      regexes: [{ pattern: '\\w: \\w+' }],
      length: 'short',
    });
    expect(data.contains).toEqual([
      { needle: 'red', index: 3, found: true },
      { needle: 'green', index: -1, found: false },
    ]);
    expect(data.markers).toMatchObject([{ start: 'A:', truncated: true, text: expect.stringMatching(/^.{500}$/) }]);
    expect(data.regexes[0].matches).toMatchObject([{ value: 'A: red' }]);
  });

  test('reads past 250,000 characters, and length "full" lifts the cap on a section', async () => {
    const content = `start${' x'.repeat(150_000)}`;
    expect((await extractData({ content, sections: [{ start: 'start' }] })).sections[0].text).toHaveLength(40_000);
    expect((await extractData({ content, sections: [{ start: 'start' }], length: 'full' })).sections[0].text).toBe(
      content,
    );
  });

  test('jsonPaths gives the values, and their text to the other operations', async () => {
    const data = await extractData({
      url: site.url('/items'),
      jsonPaths: ['$.items[*].name', '$.none'],
      markers: ['Bulb'],
    });
    expect(data.jsonPaths).toMatchObject([{ name: 'name', values: ['Lamp', 'Bulb'] }, { values: [] }]);
    expect(data.source.json.paths).toMatchObject([
      { matched: 2, missing: false },
      { matched: 0, missing: true },
    ]);
    expect(data.markers[0].index).toBe(5);
    const { jsonPaths } = await extractData({ content: '{"id":1234567890123456789}', jsonPaths: ['$.id'] });
    expect(jsonPaths[0].values).toEqual(['1234567890123456789']);
  });

  test('include takes selectors and filters, and lists those that found nothing', async () => {
    const include = [
      'main',
      'aside',
      { type: 'symbol' },
      { type: 'code-block', language: 'typescript' },
      { type: 'table', name: 'zebra' },
    ];
    const { selection, markers } = await extractData({ url, include, markers: ['SKU-0'] });
    expect(markers[0].found).toBe(false);
    expect(selection.unmatched).toEqual(['aside', { type: 'table', name: 'zebra' }]);
    expect(selection.codeBlocks).toMatchObject([{ language: 'ts' }]);
    const symbol = {
      name: 'glow',
      kind: 'function',
      signature: 'export function glow(room: string): void',
      description: 'Lights a room.',
    };
    expect(selection.symbols).toMatchObject([symbol]);
  });

  test.each([
    ['api-reference', ['Install', 'Is it safe?'], 1],
    ['changelog', ['Lamp', 'Install'], 0],
    ['faq', ['Is it safe?'], 0],
    ['compatibility-table', [], 1],
  ])('the preset %s', async (extractSchema, titles, tables) => {
    const { selection } = await extractData({ url, extractSchema });
    expect([selection.sections.map(({ title }) => title), selection.tables.length]).toEqual([titles, tables]);
  });

  test('a JSON Schema is filled, coerced and checked', async () => {
    const regexes = [
      { name: 'price', pattern: '\\$[\\d,.]*\\d' },
      { name: 'skus', pattern: 'SKU-(\\d)', capture: 'first' },
      { pattern: 'Version (?<version>\\S+)' },
    ];
    const properties = {
      price: { type: 'number' },
      skus: { type: 'array', items: { type: 'integer' } },
      version: { type: 'string' },
    };
    expect((await extractData({ url, regexes, extractSchema: { properties } })).object).toEqual({
      price: 1299,
      skus: [0, 7, 3, 7],
      version: '2.1.0',
    });
    await expect(
      gleaner.extract({ url, regexes, extractSchema: { properties, required: ['colour'] } }),
    ).rejects.toThrow(/colour/);
    const jsonPaths = [{ name: 'price', path: '$.items[0].price' }];
    expect((await extractData({ url: site.url('/items'), jsonPaths, extractSchema: { properties } })).object).toEqual({
      price: 9.5,
    });
  });
});

test('regex-extract gives group 1 or the whole match, and the totals of truncated fields', async () => {
  const selectors = { sku: 'sku-(\\d)', price: '\\$\\S+0', none: 'zebra' };
  expect(await extractData({ url, action: 'regex-extract', selectors, flags: 'i', limit: 2 })).toEqual({
    fields: { sku: ['0', '7'], price: ['$1,299.00'], none: [] },
    matchedFields: 2,
    totalSelectors: 3,
    totals: { sku: 4 },
  });
});

test('a placeholder is omitted unless the pattern contains it literally', async () => {
  const content = 'Price: Loading…';
  const selectors = { price: 'Price: (.+)', state: 'Loading…' };
  const { data, notes } = await gleaner.extract({ content, action: 'regex-extract', selectors });
  expect([data.fields, notes.length]).toEqual([{ price: [], state: ['Loading…'] }, 1]);
  const regexes = [{ name: 'price', pattern: selectors.price, capture: 'first' }];
  expect((await extractData({ content, regexes, extractSchema: { type: 'object' } })).object).toEqual({});
});

test('surface reads a README that opens with markup as Markdown', async () => {
  const { modules } = await extractData({
    action: 'surface',
    content: '<p align="center">Lamp</p>\n\n## glow(room)\n\nLights it.',
  });
  expect(modules[0].functions).toMatchObject([{ name: 'glow', description: 'Lights it.' }]);
});
