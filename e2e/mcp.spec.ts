import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect } from '@playwright/test';
import { estimateTokenCount } from 'tokenx';
import { createGleaner } from '../src/index.ts';
import { startSite } from '../src/interfaces/test/site.ts';
import { TOOLS } from '../src/tools/index.ts';
import { parseReply, writeProjectFile } from '../test/agent.ts';
import { SERVER, test } from '../test/mcp.ts';

function expectWithin(tokens: number, { content, structuredContent }) {
  const sent = JSON.stringify([content[0].text, structuredContent]);
  expect(estimateTokenCount(sent)).toBeLessThan(tokens + 10);
  expect(Buffer.byteLength(sent)).toBeLessThan(tokens * 3 + 10);
}

/** The whole of a text whose first part is in `reply`. */
async function readAllParts(call, reply, tokens: number) {
  const { responseId, totalChars } = parseReply(reply).head.data;
  let text = '';
  for (;;) {
    expectWithin(tokens, reply);
    const { head, body } = parseReply(reply);
    text += body;
    if (head.data.nextOffset === undefined) break;
    reply = await call('web_get_result', { responseId, offset: head.data.nextOffset });
  }
  expect(text).toHaveLength(totalChars);
  return text;
}

test('declares every tool in under 10,000 characters, and help lists the other parameters', async ({ connect }) => {
  const { client, call } = await connect();
  const listed = await client.listTools();
  expect(JSON.stringify(listed).length).toBeLessThan(10_000);
  const tools = await Promise.all(Object.values(TOOLS).map((load) => load()));
  expect(listed.tools.map(({ name }) => name)).toEqual(tools.map(({ name }) => name));
  for (const [index, { name, parameters, localOnly = [] }] of tools.entries()) {
    if ('clearSession' in parameters.properties) expect(listed.tools[index].annotations.destructiveHint).toBe(true);
    const explained = parseReply(await call(name, { help: true })).body.match(/^\w+/gm);
    expect(explained).toEqual(Object.keys(parameters.properties).filter((key) => !localOnly.includes(key)));
  }
  expect(parseReply(await call('web_extract', { action: 'list' })).body).toMatch(/^arxiv: .*arxiv\.org/m);
});

for (const mode of ['legacy', 'auto']) {
  test(`gives a page as markdown and as structured content, with ${mode} negotiation`, async ({ connect, site }) => {
    const { call } = await connect([], { versionNegotiation: { mode } });
    const reply = await call('web_scrape', { url: site.url('/lamp'), headers: { 'x-undeclared': 'yes' } });
    expect(parseReply(reply)).toMatchObject({ head: { status: 'ok', mode: 'fast' }, body: '# Brass lamp\n\n49.00' });
    expect(reply.structuredContent).toMatchObject({ httpStatus: 200, data: { markdown: '# Brass lamp\n\n49.00' } });
    expect(site.requests.at(-1).headers['x-undeclared']).toBe('yes');
  });
}

for (const [script, sentence] of Object.entries({
  Latin: 'The "lamp" is made of brass, and its cord is three metres long.',
  'Thai, Chinese and emoji': 'โคมไฟทำจากทองเหลืองและสายไฟยาวสามเมตร这盏灯是黄铜做的😀😀😀😀',
})) {
  test(`pages through 500 sections in ${script} with one fetch`, async ({ connect, site, directory }) => {
    const page = Array.from({ length: 500 }, (_, n) => `<h2>Part ${n}</h2><p>${sentence.repeat(3)}</p>`).join('');
    site.route({ '/long': page });
    const { call } = await connect();
    const first = await call('web_scrape', { url: site.url('/long') });
    await using gleaner = createGleaner({ home: join(directory, 'other') });
    expect(await readAllParts(call, first, 8000)).toBe((await gleaner.scrape({ content: page })).data.markdown);
    const { responseId } = parseReply(first).head.data;
    const found = await call('web_get_result', { responseId, linesMatching: 'Part 499' });
    expect(found.structuredContent.data.matches).toMatchObject([{ text: '## Part 499' }]);
    expect(site.hits('/long')).toBe(1);
  });
}

test('keeps data and batches within a budget that the user sets, and loses nothing', async ({ connect, site }) => {
  const items = Array.from({ length: 300 }, (_, n) => `Item "${n}"`);
  site.route({ '/list': items.map((item) => `<p><a href="/lamp">${item}</a></p>`).join('') });
  const { call } = await connect(['--reply-tokens', '600']);
  const read = async (name, params) => readAllParts(call, await call(name, params), 600);
  const url = site.url('/list');
  const extracted = await read('web_extract', { url, selectors: { name: 'p' }, limit: 300 });
  expect(JSON.parse(extracted).data.fields.name).toEqual(items);
  expect(await read('web_scrape', { url, links: true })).toContain('"text":"Item \\"299\\""');
  expect(await read('web_batch', { urls: [url, site.url('/lamp')] })).toMatch(
    /Item "299"[^]*\n\n# Brass lamp\n\n49.00$/,
  );
});

test('an error has a code and a next step, and the server goes on', async ({ connect, site }) => {
  const { call } = await connect();
  const missing = await call('web_scrape', { url: site.url('/nowhere') });
  expect(missing).toMatchObject({
    isError: true,
    structuredContent: { error: { code: 'HTTP_ERROR', httpStatus: 404 } },
  });
  expect(parseReply(missing).head.next).toContain('web_map');
  const mistyped = await call('web_extract', { url: site.url('/lamp'), limit: 'ten' });
  expect(mistyped.structuredContent.error).toMatchObject({
    code: 'INPUT_INVALID',
    message: expect.stringContaining('limit'),
  });
  await expect(call('web_nothing', {})).rejects.toThrow('no tool');
  expect((await call('web_scrape', { url: site.url('/lamp') })).isError).toBe(false);
});

test('no parameter reads a file, writes outside downloads or widens the guard', async ({
  connect,
  site,
  directory,
}) => {
  await using other = await startSite({ '*': '<h1>Private</h1>' });
  site.route({ '/away': { status: 302, headers: { location: other.url() } } });
  writeProjectFile(directory, 'secret.txt', other.url());
  const { call } = await connect();
  const file = join(directory, 'secret.txt');
  for (const [name, params, code] of [
    ['web_scrape', { file }, 'INPUT_INVALID'],
    ['web_scrape', { url: `file://${file}` }, 'INPUT_INVALID'],
    ['web_extract', { file, selector: 'body' }, 'INPUT_INVALID'],
    ['web_batch', { urlsFile: file }, 'INPUT_INVALID'],
    ['web_crawl', { urlsFile: file }, 'INPUT_INVALID'],
    ['web_browser', { steps: [{ navigate: `file://${file}` }] }, 'INPUT_INVALID'],
    ['web_scrape', { url: other.url(), allowPrivate: [other.host] }, 'INPUT_INVALID'],
    ['web_scrape', { url: other.url() }, 'ADDRESS_BLOCKED'],
    ['web_scrape', { url: site.url('/away') }, 'ADDRESS_BLOCKED'],
    ['web_scrape', { url: site.url('/lamp'), proxy: other.url() }, 'ADDRESS_BLOCKED'],
    ['web_map', { url: other.url() }, 'ADDRESS_BLOCKED'],
    ['web_crawl', { start: other.url() }, 'ADDRESS_BLOCKED'],
  ]) {
    expect(parseReply(await call(name, params)).head.error?.code, JSON.stringify([name, params])).toBe(code);
  }
  expect(other.requests).toEqual([]);
  const { structuredContent } = await call('web_crawl', {
    urls: [site.url('/lamp')],
    out: join(directory, 'rows.csv'),
  });
  expect(structuredContent.out).toBe(join(directory, 'home/downloads/rows.csv'));
  const allowed = await connect(['--allow-private', other.host]);
  expect(parseReply(await allowed.call('web_scrape', { url: other.url() })).body).toBe('# Private');
});

test('reports the progress of a crawl, and stops it when the call is cancelled', async ({ connect, site }) => {
  const stalled = Promise.withResolvers();
  site.route({ '/stall': (_request, response) => stalled.resolve({ closed: once(response, 'close') }) });
  const { call } = await connect();
  const cancel = new AbortController();
  const seen = [];
  const crawl = { urls: [site.url('/lamp'), site.url('/stall')], delay: 0, timeoutSeconds: 600 };
  const crawling = call('web_crawl', crawl, { signal: cancel.signal, onprogress: (progress) => seen.push(progress) });
  const { closed } = await stalled.promise;
  await expect.poll(() => seen).toContainEqual(expect.objectContaining({ total: 2 }));
  cancel.abort();
  await expect(crawling).rejects.toThrow();
  await closed;
  await expect.poll(async () => (await call('web_crawl', { action: 'list' })).content[0].text).toContain('paused');
});

test('a screenshot is an image, unless models would refuse it', async ({ connect, site }) => {
  site.route({ '/tall': '<h1 style="height: 9000px">Tall</h1>' });
  const { call } = await connect();
  const { content, structuredContent } = await call('web_browser', {
    sessionId: 'shop',
    steps: [{ navigate: site.url('/tall') }, 'screenshot'],
  });
  expect(structuredContent).toBeUndefined();
  const data = readFileSync(parseReply({ content }).head.data.blobPath, 'base64');
  expect(content.slice(1)).toEqual([{ type: 'image', mimeType: 'image/png', data }]);
  const tall = await call('web_browser', { sessionId: 'shop', action: 'screenshot', fullPage: true });
  expect(tall.content).toMatchObject([{ text: expect.stringContaining('does not fit this reply') }]);
});

for (const [how, end] of Object.entries({
  'its input closes': (_parent, input) => input.close(),
  'its parent dies': (parent) => parent.kill('SIGKILL'),
})) {
  test(`the server and its browser are gone when ${how}`, async ({ site, directory, env }) => {
    // The input is a named pipe, which stays open when the shell dies. The directory's name marks every process.
    const pipe = join(directory, 'input');
    execFileSync('mkfifo', [pipe]);
    const line = '"$@" < "$0"; :';
    const command = [process.execPath, `--title=${directory}`, ...SERVER];
    const parent = spawn('sh', ['-c', line, pipe, ...command], { env: { ...env, TMPDIR: directory } });
    await using input = await open(pipe, 'w');
    const params = { name: 'web_scrape', arguments: { url: site.url('/app') } };
    await input.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`);
    const [answer] = await once(createInterface(parent.stdout), 'line');
    expect(JSON.parse(answer).result.structuredContent.mode).toBe('browser');
    const processes = () =>
      execFileSync('ps', ['-Aww', '-o', 'args'], { encoding: 'utf8' })
        .split('\n')
        .filter((command) => command.includes(directory));
    expect(processes().join()).toContain('--user-data-dir');
    await end(parent, input);
    await expect.poll(processes, { timeout: 20_000 }).toEqual([]);
    expect(readdirSync(directory).filter((name) => name.startsWith('gleaner-'))).toEqual([]);
  });
}
