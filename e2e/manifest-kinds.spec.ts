import { expect } from '@playwright/test';
import { test } from './manifest-project.ts';

test.describe('kinds', () => {
  test('api-json', async ({ project: { site, defineManifest, runManifest } }) => {
    site.route({ '/api/7': { json: { note: 'First\nSecond line', rows: [{ n: '1.5' }, { n: null, mean: 2 }] } } });
    defineManifest(`
    kind: api-json
    request:
      urlTemplate: SITE/api/{{id}}
      queryPassthrough: [key, unused]
      queryParams: { q: "{{q|encodeURIComponent}}", size: 5 }
    extract: { link: "https://shop.example/{{id}}", note: $.note }
    extractListWrapper: { total: $.rows|count }
    extractList: { path: $.rows, as: levels, fields: { level: $.n | number || $.mean } }
    limits: { note: { maxChars: 8 } }
    preview: { field: note, firstLine: true }`);
    const { data, notes } = await runManifest('/item/7?key=k&q=a%20%26b&id=9');
    expect(data).toEqual({
      extractor: 'm',
      url: site.url('/item/7?key=k&q=a%20%26b&id=9'),
      data: { link: 'https://shop.example/7', note: 'First\nSe', total: 2, levels: [{ level: 1.5 }, { level: 2 }] },
      preview: 'First',
      sources: [
        {
          id: 'source-1',
          url: site.url('/api/7?key=k&q=a+%26b&size=5'),
          provider: 'api',
          accessedAt: expect.any(String),
        },
      ],
    });
    expect(notes).toEqual([expect.stringContaining('cut note')]);
    expect(site.requests.map(({ headers }) => headers.accept)).toEqual(['application/json']);
  });

  test('an HTTP error is an error, which throwIf may explain', async ({
    project: { site, defineManifest, runManifest },
  }) => {
    site.route({
      '/api/1': { status: 404, json: { error: 'No such gauge' } },
      '/api/2': { status: 404, json: {} },
      '/api/3': '<p>Not JSON</p>',
    });
    defineManifest(`
    kind: api-json
    request: { urlTemplate: "SITE/api/{{id}}" }
    throwIf: { path: error }
    extract: { a: $.a }`);
    await expect(runManifest('/item/1')).rejects.toMatchObject({ code: 'EXTRACTION_FAILED', message: 'No such gauge' });
    await expect(runManifest('/item/2')).rejects.toMatchObject({ code: 'HTTP_ERROR', details: { httpStatus: 404 } });
    await expect(runManifest('/item/3')).rejects.toThrow('did not answer with JSON');
  });

  test('api-json-aggregate', async ({ project: { site, defineManifest, runManifest } }) => {
    site.route({ '/repo/7': { json: { name: 'lamp', readme: 'w6Vi\ncmE=' } } });
    defineManifest(`
    kind: api-json-aggregate
    requests:
      repo: { urlTemplate: "SITE/repo/{{id}}" }
      tags: { urlTemplate: "SITE/tags", fallback: [] }
      stats: { urlTemplate: "SITE/stats", optional: true }
    extract:
      name: @.repo.name
      nested: { readme: $.repo.readme|base64, tags: "@.tags", stats: "@.stats", fixed: 1 }`);
    const { data, notes } = await runManifest('/item/7?stats=forged');
    expect(data.data).toEqual({ name: 'lamp', nested: { readme: 'åbra', tags: [], fixed: 1 } });
    expect(notes).toHaveLength(2);
    await expect(runManifest('/item/8')).rejects.toMatchObject({ code: 'HTTP_ERROR' });
  });

  test('api-json-chain', async ({ project: { site, defineManifest, runManifest, extractData } }) => {
    site.route({
      '/all': {
        json: {
          rows: [
            { id: 1, name: 'Other' },
            { id: 2, name: 'AI & Data' },
          ],
        },
      },
      '/rank/2': { json: [9] },
    });
    defineManifest(`
    kind: api-json-chain
    steps:
      - request: { urlTemplate: SITE/all }
        select: $.rows
        find: { where: name, equals: "{{id}}", include: id, transform: slugVariants, errorMessage: "No {{id}}" }
        as: found
      - { request: { urlTemplate: "SITE/rank/{{found}}" }, as: rank }
    extract: { name: "@.found.name", rank: "@.rank[0]" }`);
    expect(await extractData('/item/ai--data')).toEqual({ name: 'AI & Data', rank: 9 });
    expect(await extractData('/item/ai-data')).toEqual({ name: 'AI & Data', rank: 9 });
    await expect(runManifest('/item/none')).rejects.toThrow('No none');
  });

  test('api-xml', async ({ project: { site, defineManifest, extractData } }) => {
    const body = `<?xml version="1.0"?><feed><title>Feed</title><Entry><title>A &amp;\n <i>B</i></title>
      <dc:note><![CDATA[x </dc:note> y]]></dc:note><link rel='self' href='/a'/><link href="/b" rel="cover"/><v>1.10</v></Entry></feed>`;
    site.route({ '/feed': { headers: { 'content-type': 'application/atom+xml' }, body } });
    defineManifest(`
    kind: api-xml
    request: { urlTemplate: SITE/feed, method: POST, headers: { x-client: test }, bodyTemplate: '{"id": {{id}}}' }
    extract:
      raw: xml:first:entry>title
      titles: xml:all:feed>title|clean
      note: xml:first:dc:note
      cover: xml:attr:entry>link[rel=cover]@href
      links: xml:attrs:link@href
      version: xml:first:none || xml:first:v`);
    expect(await extractData()).toEqual({
      raw: 'A &amp;\n <i>B</i>',
      titles: ['Feed', 'A & <i>B</i>'],
      note: 'x </dc:note> y',
      cover: '/b',
      links: ['/a', '/b'],
      version: '1.10',
    });
    expect(site.requests[0]).toMatchObject({ method: 'POST', body: '{"id": 7}', headers: { 'x-client': 'test' } });
  });

  test('selector obeys robots.txt, and pattern does not', async ({
    project: { site, defineManifest, runManifest, extractData },
  }) => {
    site.route({
      '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /item/8' },
      '*': '<h1> Brass\n lamp</h1><p>no</p><p class="price">19.95 or 24.95</p><a href="/next">x</a>',
    });
    defineManifest(`
    kind: selector
    request: { urlTemplate: "SITE/item/{{id}}" }
    extract: { name: h1, price: p.price, link: a@href, none: "#none" }`);
    expect(await extractData()).toEqual({ name: 'Brass lamp', price: '19.95 or 24.95', link: site.url('/next') });
    await expect(runManifest('/item/8')).rejects.toMatchObject({ code: 'ROBOTS_DISALLOWED' });
    defineManifest(`
    kind: pattern
    request: { urlTemplate: "SITE/item/{{id}}" }
    extract: { prices: '\\d+\\.\\d+', link: 'href="(.*?)"', none: zzz }`);
    expect(await extractData('/item/8')).toEqual({ prices: ['19.95', '24.95'], link: '/next' });
  });

  test('html-extract and text-extract', async ({ project: { site, defineManifest, extractData } }) => {
    site.route({
      '/item/7': { status: 302, headers: { location: '/lamp' } },
      '/lamp': '<h1>Lamp</h1>Price: <b>12</b>',
    });
    const fields = `
    clean: { stripTags: true, collapseWhitespace: true }
    fields: { from: "{{url}}", price: { regex: 'Price: (\\d+)', transforms: [number] } }`;
    defineManifest(`kind: html-extract${fields}`);
    expect(await extractData()).toEqual({ from: site.url('/lamp'), price: 12 });
    defineManifest(`kind: text-extract${fields}`);
    expect(await extractData()).toEqual({ from: site.url('/item/7'), price: 12 });
  });

  test('http-workflow', async ({ project: { site, defineManifest, runManifest } }) => {
    const story = 'The lamp was made of brass, and it had stood on the same desk for forty years. '.repeat(5);
    site.route({
      '/item/7': `<title>Lamp</title><script>KEY="k1"</script><article><p>${story}</p></article>`,
      '/player': ({ body }) => ({
        json: {
          sent: JSON.parse(body),
          tracks: [
            { languageCode: 'en', kind: 'asr' },
            { languageCode: 'en', name: { simpleText: 'English' }, baseUrl: site.url('/captions?v=1&fmt=srv3') },
          ],
        },
      }),
      '/captions?v=1':
        '<transcript><text start="0.5" dur="2">it&amp;#39;s</text><text start="3" dur="1">42</text></transcript>',
    });
    defineManifest(`
    kind: http-workflow
    matchOptions: { query: { language: { from: lang, default: en } } }
    steps:
      - fetchText: { url: "{{url}}", as: html, preferPage: true }
      - regex: { from: html, pattern: 'KEY="(\\w+)"', as: key, required: true }
      - regex: { from: html, pattern: nothing, as: key, unless: key }
      - readable: { from: html, urlFrom: url, as: article }
      - postJson: { url: SITE/player, body: { video: { id: "{{id}}", key: "{{key}}" } }, as: player }
      - select: { from: player, path: tracks, transform: youtubeCaptionTrack, as: track }
      - fetchText: { urlFrom: track.baseUrl, stripTranscriptFormat: true, as: xml }
      - transform: { from: xml, transform: youtubeTranscript, trackFrom: track, as: transcript }
      - fetchText: { url: SITE/gone, optional: true, as: gone }
      - extract:
          title: "{{article.title}} | Shop"
          sent: { path: player.sent.video }
          transcript: "@.transcript"
          languages: { jsonWalk: { from: player, collect: [{ walkObjects: { when: { has: languageCode }, emit: { code: languageCode } } }], dedupeBy: code } }
      - fetchText: { url: SITE/never }`);
    const { data, notes } = await runManifest();
    expect(data.data).toEqual({
      title: 'Lamp | Shop',
      sent: { id: '7', key: 'k1' },
      languages: [{ code: 'en' }],
      transcript: {
        languageCode: 'en',
        languageName: 'English',
        isGenerated: false,
        segments: [
          { text: "it's", start: 0.5, duration: 2 },
          { text: '42', start: 3, duration: 1 },
        ],
        text: "it's\n42",
      },
    });
    expect(notes).toEqual([expect.stringContaining('optional step')]);
    expect(site.hits('/never')).toBe(0);
  });

  test('tryJson', async ({ project: { site, defineManifest, runManifest, extractData } }) => {
    site.route({
      '/a/ok': { status: 451 },
      '/b/ok': { json: { n: 1 } },
      '/a/shut': '<p>wall</p>',
      '/b/shut': { status: 451 },
      '/a/gone': { status: 410 },
    });
    defineManifest(`
    kind: http-workflow
    steps:
      - tryJson:
          endpoints: [{ url: "SITE/never", when: none }, { url: "SITE/a/{{id}}" }, { url: "SITE/b/{{id}}" }]
          onStatus: { "451": {}, 410: { code: GONE, message: Deleted, retryable: true } }
          endpointAs: endpoint
          fallback: { tried: "@.attemptedEndpoints" }
    extract: { response: "@.response", endpoint: "@.endpoint" }`);
    expect(await extractData('/item/ok')).toEqual({ response: { n: 1 }, endpoint: site.url('/b/ok') });
    expect(await extractData('/item/shut')).toEqual({
      response: { tried: [site.url('/a/shut'), site.url('/b/shut')] },
    });
    await expect(runManifest('/item/gone')).rejects.toMatchObject({
      code: 'GONE',
      message: 'Deleted',
      details: { retryable: true },
    });
    await expect(runManifest('/item/unlisted')).rejects.toMatchObject({ code: 'HTTP_ERROR' });
  });

  test('code-extract', async ({ project: { site, defineManifest, extractData } }) => {
    const body = '/** Adds. */\nexport function add(a, b) {}\n/** Hidden. */\nconst _cache = 1;';
    site.route({ '/item/a.ts': { headers: { 'content-type': 'video/mp2t' }, body }, '/item/a.js': body });
    defineManifest(`
    kind: code-extract
    extensions: [.ts]
    includePrivate: false`);
    expect(await extractData('/item/a.ts')).toMatchObject({
      file: '/item/a.ts',
      exports: [{ name: 'add', description: 'Adds.' }],
    });
    expect(await extractData('/item/a.js')).toEqual({ file: '/item/a.js', exports: [] });
  });

  test('recipe and builtin', async ({ project: { site, defineManifest, runManifest, extractData } }) => {
    site.route({ '/api': { json: { a: { b: 1 } } }, '/item/7': '<h1>Lamp</h1>' });
    const request = '{ urlTemplate: SITE/api }';
    const recipes = {
      [`http.jsonResource, request: ${request}`]: { a: { b: 1 } },
      [`http.jsonResource, request: ${request}, result: { b: $.a.b }`]: { b: 1 },
      [`http.jsonChain, steps: [{ request: ${request}, select: $.a, as: a }]`]: { id: '7', a: { b: 1 } },
      [`http.jsonParallel, requests: { r: ${request} }, result: { b: "@.r.a.b" }`]: { b: 1 },
      'http.workflow, steps: [{ select: { from: id, transform: number, as: n } }]': {
        id: '7',
        n: 7,
        url: site.url('/item/7'),
      },
      [`json.extract, request: ${request}, fields: { b: { path: a.b } }`]: { b: 1 },
      'html.extract, fields: { name: { selectorText: h1 } }': { name: 'Lamp' },
      'text.extract, fields: { name: { regex: ">(.+)<" } }': { name: 'Lamp' },
      'code.docstrings': { file: '/item/7', exports: [] },
    };
    for (const [recipe, expected] of Object.entries(recipes)) {
      defineManifest(`kind: recipe\nrecipe: { primitive: ${recipe} }`);
      expect(await extractData(), recipe).toEqual(expected);
    }
    defineManifest('kind: recipe\nrecipe: { primitive: html.extrakt }');
    await expect(runManifest()).rejects.toThrow('Did you mean "html.extract"?');
    defineManifest('kind: builtin\nhandler: builtin.m');
    await expect(runManifest()).rejects.toThrow('runs nothing');
  });
});
