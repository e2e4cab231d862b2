import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { test } from './manifest-project.ts';

test.describe('pagination, rendering and adaptive selectors', () => {
  const LIST = `
    kind: html-extract
    fields:
      title: { css: h1 }
      items: { each: li, fields: { name: b, price: { css: i, transform: parseNumber } } }`;

  test('pagination by link, bounded', async ({ project: { site, defineManifest, runManifest } }) => {
    site.route({
      '/item/7': ({ url }) => {
        const page = Number(url.searchParams.get('p') ?? 1);
        return `<h1>Page ${page}</h1><li><b>N${page}</b><i>$1,00${page}.50</i></li>${page < 3 ? `<a rel=next href="?p=${page + 1}">More</a>` : ''}`;
      },
    });
    defineManifest(`${LIST}\npaginate: { next: "a[rel=next]" }`);
    const items = [1, 2, 3].map((n) => ({ name: `N${n}`, price: 1000.5 + n }));
    expect(await runManifest()).toMatchObject({ data: { data: { title: 'Page 1', items } }, notes: [] });
    defineManifest(`${LIST}\npaginate: { next: "a[rel=next]", maxPages: 2 }`);
    expect(await runManifest()).toMatchObject({
      data: { data: { items: items.slice(0, 2) } },
      notes: [expect.stringContaining('cut at 2 pages')],
    });
  });

  test('pagination by number, cursor and Link header', async ({ project: { site, defineManifest, extractData } }) => {
    site.route({
      '/numbered': ({ url }) => ({ json: { rows: [Math.min(Number(url.searchParams.get('page') ?? 1), 2)] } }),
      '/offset/0': { json: { rows: [1] } },
      '/offset/20': { json: { rows: [2] } },
      '/cursor': { json: { rows: [1], next: 'a+b' } },
      '/cursor?after=a%2Bb': { json: { rows: [2], next: null } },
      '/linked': { json: { rows: [1] }, headers: { link: '</linked>; rel="first", </offset/20>; rel="next"' } },
    });
    const strategies = {
      '/numbered': 'param: page',
      '/offset/{{skip}}': 'param: skip, start: 0, step: 20',
      '/cursor': 'param: after, cursor: $.next',
      '/linked': 'next: link-header',
    };
    for (const [path, paginate] of Object.entries(strategies)) {
      defineManifest(
        `kind: api-json\nrequest: { urlTemplate: "SITE${path}" }\nextract: { rows: $.rows }\npaginate: { ${paginate} }`,
      );
      expect(await extractData(), paginate).toEqual({ rows: [1, 2] });
    }
  });

  test('auto renders when a field needs it, and requiresBrowser always', async ({
    project: { site, defineManifest, runManifest },
  }) => {
    const script = `setTimeout(() => { document.querySelector('#price').textContent = '19.95' }, 50)`;
    site.route({
      '/item/7': `<h1>Lamp</h1><p>${'Brass. '.repeat(300)}</p><p id="price">Loading…</p><script>${script}</script>`,
      '/item/8': `<h1>Lamp</h1><p>${'Brass. '.repeat(300)}</p><script>track()</script>`,
    });
    defineManifest('kind: html-extract\nfields: { name: { css: h1 }, sale: { css: .sale, optional: true } }');
    expect(await runManifest('/item/8')).toMatchObject({ mode: 'fast', data: { data: { name: 'Lamp' } } });
    defineManifest('kind: html-extract\nfields: { price: { css: "#price" } }\noutputSchema: { required: [price] }');
    expect(await runManifest()).toMatchObject({ mode: 'browser', data: { data: { price: '19.95' } } });
    await expect(runManifest('/item/7', { mode: 'fast' })).rejects.toThrow("must have required property 'price'");
    defineManifest(
      'kind: text-extract\nrequirements: { requiresBrowser: true }\nfields: { price: { regex: \'"price">(.*?)<\' } }',
    );
    expect(await runManifest()).toMatchObject({ data: { data: { price: '19.95' }, browserFallback: { used: true } } });
  });

  test('adaptive selectors follow a redesign', async ({ project: { site, defineManifest, runManifest } }) => {
    const page = (name: string) =>
      `<main><h1>Brass lamp</h1><p>Price: <span class="${name}" itemprop="price">$19.95</span></p></main>`;
    defineManifest('kind: html-extract\nadaptive: true\nfields: { price: { css: .price } }');
    site.route({ '/item/7': page('price') });
    await runManifest();
    site.route({ '/item/7': page('amount') });
    expect(await runManifest()).toMatchObject({
      data: { data: { price: '$19.95' } },
      notes: [expect.stringContaining('"price" matched nothing and was relocated')],
    });
  });

  test('inline content needs no request', async ({ project: { site, defineManifest, gleaner } }) => {
    defineManifest('kind: html-extract\nfields: { id: "{{id}}", name: { css: h1 } }');
    const { data } = await gleaner.extract({ extractor: 'm', content: '<h1>Lamp</h1>', baseUrl: site.url('/item/7') });
    expect(data.data).toEqual({ id: '7', name: 'Lamp' });
    expect(site.requests).toEqual([]);
  });
});

test.describe('requests', () => {
  test('a capture cannot inject URL or JSON syntax', async ({
    project: { site, other, defineManifest, runManifest },
  }) => {
    site.route({ '*': { json: {} } });
    defineManifest(`
    kind: api-json
    request: { urlTemplate: "SITE/api/{{id}}/info?q={{q}}", method: POST, bodyTemplate: '{"text": "{{q}}", "n": {{n}}}' }
    extract: {}`);
    const q = '", "admin": true, "x": "&admin=1#';
    await runManifest(`/item/a%3Fb%23c/%252e%252e?${new URLSearchParams({ q, n: '1, "admin": true' })}`);
    const [{ url, body }] = site.requests;
    expect(url.pathname).toBe('/api/a%3Fb%23c/%252e%252e/info');
    expect([...url.searchParams]).toEqual([['q', q]]);
    expect(JSON.parse(body)).toEqual({ text: q, n: '1, "admin": true' });
    await expect(runManifest('/item/..%2Fadmin')).rejects.toThrow('was not sent');

    defineManifest('kind: api-json\nrequest: { urlTemplate: "http://{{host}}/api" }\nextract: {}');
    await expect(runManifest(`/item/7?host=${other.host}`)).rejects.toThrow('was not sent');
    defineManifest('kind: http-workflow\nsteps: [{ fetchText: { urlFrom: target } }]');
    await expect(runManifest(`/item/7?target=${other.url()}`)).rejects.toThrow('was not sent');
    expect(other.requests).toEqual([]);
  });

  test('in browser mode, a request is made inside the page', async ({
    project: { site, defineManifest, runManifest },
  }) => {
    site.route({
      '/item/7': '<h1>Lamp</h1><script>document.cookie = "seen=1; path=/"</script>',
      '/api': ({ headers }) => ({ json: { cookie: headers.cookie } }),
    });
    defineManifest('kind: api-json\nrequest: { urlTemplate: SITE/api }\nextract: { cookie: $.cookie }');
    expect(await runManifest('/item/7', { mode: 'browser' })).toMatchObject({
      mode: 'browser',
      data: { data: { cookie: 'seen=1' } },
    });
  });

  test('a token is sent only by a trusted project, and only to its host', async ({
    project: { site, other, writeFile, defineManifest, runManifest, runCommand },
  }) => {
    writeFile('home', 'config.yaml', `tokens: { "${site.host}": { header: x-api-key, value: s3cret-value } }`);
    site.route({ '/a': { status: 302, headers: { location: other.url('/moved') } } });
    defineManifest(`
    kind: api-json-aggregate
    requests: { a: { urlTemplate: SITE/a }, b: { urlTemplate: "${other.url('/b')}" } }
    extract: {}`);
    expect((await runManifest()).notes.join()).toContain('gleaner trust');
    await runCommand('trust');
    await runManifest();
    expect(site.requests.map(({ headers }) => headers['x-api-key'])).toEqual([undefined, 's3cret-value']);
    expect(other.requests.map(({ headers }) => headers['x-api-key'])).toEqual(Array(4).fill(undefined));
  });
});

test.describe('layers', () => {
  const buildManifest = (name: string, value: string, pattern = 'SITE/item/:id') =>
    `name: ${name}\nkind: http-workflow\ndescription: Test\nurlPatterns: ["${pattern}"]\nsteps: [{ extract: { from: ${value} } }]\n`;

  test('a higher layer overrides, unless its file is invalid, and edits are reloaded', async ({
    project: { gleaner, writeFile, runManifest, extractData },
  }) => {
    const listCustomManifests = async () => {
      const { extractors, diagnostics } = (await gleaner.extract({ action: 'list' })).data;
      return { extractors: extractors.filter(({ source }) => source !== 'builtin'), diagnostics };
    };
    writeFile('user', 'any-name.yml', `${buildManifest('m', 'user')}order: 1`);
    writeFile('user', 'a.yaml', buildManifest('a', 'user'));
    expect(await extractData()).toEqual({ from: 'user' });

    const path = writeFile('project', 'm.yaml', buildManifest('m', 'project'));
    expect(await extractData()).toEqual({ from: 'project' });
    expect((await listCustomManifests()).extractors).toMatchObject([
      { name: 'm', source: 'project', overridden: true, isDeclarative: true, requiresBrowser: false, capabilities: [] },
      { name: 'a', source: 'user', overridden: false },
    ]);

    writeFile('project', 'm.yaml', buildManifest('m', 'project').replace('http-workflow', 'http-workflw'));
    expect(await runManifest()).toMatchObject({
      data: { data: { from: 'user' } },
      notes: [expect.stringContaining('is invalid')],
    });
    expect((await listCustomManifests()).diagnostics).toEqual([
      {
        severity: 'error',
        field: 'kind',
        file: path,
        line: 2,
        column: 1,
        message: expect.stringContaining('Did you mean "http-workflow"?'),
      },
    ]);
    rmSync(path);
    expect((await listCustomManifests()).diagnostics).toEqual([]);
  });

  test('files saved on Windows, and JSON with comments, load the same', async ({
    project: { site, writeFile, extractData },
  }) => {
    const text = `\uFEFF${buildManifest('m', 'blå', site.url('/item/:id')).replaceAll('\n', '\r\n')}`;
    for (const encoding of ['utf8', 'utf16le'] as const) {
      writeFile('user', 'm.yaml', Buffer.from(text, encoding));
      expect(await extractData()).toEqual({ from: 'blå' });
    }
    writeFile(
      'project',
      'm.example.json',
      `{ // Its name only looks like an example's.
      "name": "m", "kind": "http-workflow", "description": "Test", "urlPatterns": ["SITE/item/:id",],
      "steps": [{ "extract": { "from": "a//b,]" } }], /* The end. */ }`,
    );
    expect(await extractData()).toEqual({ from: 'a//b,]' });
  });

  test('the best match is chosen, and a wrong choice is explained', async ({
    project: { site, gleaner, writeFile },
  }) => {
    writeFile('user', 'wide.yaml', buildManifest('wide', 'wide', 'https://:host/item/:rest*'));
    writeFile('user', 'item.yaml', buildManifest('item', 'item'));
    writeFile('user', 'sale.yaml', buildManifest('sale', 'sale', 'SITE/item/sale'));
    const extract = (path: string, extractor?: string) =>
      gleaner.extract({ action: 'vertical', url: site.url(path), extractor });
    expect((await extract('/item/sale')).data.extractor).toBe('sale');
    expect((await extract('/item/7')).data.extractor).toBe('item');
    expect((await extract('/item/7/8')).data.extractor).toBe('wide');
    await expect(extract('/item/7', 'sale')).rejects.toMatchObject({ code: 'EXTRACTOR_URL_MISMATCH' });
    await expect(extract('/else', 'sale')).rejects.toMatchObject({ code: 'URL_NOT_SUPPORTED' });
    await expect(extract('/else', 'sael')).rejects.toMatchObject({
      code: 'EXTRACTOR_NOT_FOUND',
      message: expect.stringContaining('"sale"'),
    });
  });
});

test('verticals check, test --record and test', async ({
  project: { site, directories, writeFile, defineManifest, runCommand },
}) => {
  writeFile('home', 'config.yaml', `tokens: { "${site.host}": token-of-mine }`);
  site.route({
    '/api/7': ({ headers }) => ({
      headers: { 'set-cookie': 'sid=cookie-of-mine' },
      json: { name: 'Lamp', echo: `${headers.authorization} cookie-of-mine` },
    }),
  });
  const body =
    'kind: api-json\nrequest: { urlTemplate: "SITE/api/{{id}}", queryPassthrough: [key] }\nextract: { name: $.name }';
  const path = defineManifest(body);
  const refused = await runCommand('verticals', 'check', path);
  const diagnostic = { severity: 'error', message: expect.stringContaining('GLEANER_ALLOW_PRIVATE') };
  expect(refused).toMatchObject({ code: 1, json: { data: { diagnostics: [diagnostic, diagnostic] } } });

  await runCommand('trust');
  const recorded = await runCommand('verticals', 'test', 'm', '--record', site.url('/item/7?key=key-of-mine'));
  expect(recorded).toMatchObject({ code: 0, json: { data: { result: { name: 'Lamp' } } } });
  expect(readFileSync(join(directories.project, 'm.example.json'), 'utf8')).not.toContain('of-mine');

  expect(await runCommand('verticals', 'test', 'm')).toMatchObject({
    code: 0,
    json: { data: { tests: [{ passed: true }], diagnostics: [] } },
  });
  defineManifest(body.replace('$.name', '$.title'));
  expect(await runCommand('verticals', 'test', 'm')).toMatchObject({
    code: 1,
    json: { data: { tests: [{ differences: ['result.name: expected "Lamp", got nothing'] }] } },
  });
  expect(site.requests).toHaveLength(1);
});
