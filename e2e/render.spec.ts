import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { startSite } from '../src/interfaces/test/index.ts';
import { expect, findProcesses, test } from './browser-support.ts';

test('the default mode lists the operations of Swagger UI', async ({ site, project }) => {
  const directory = join(import.meta.dirname, '../node_modules/swagger-ui-dist');
  const types = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css' };
  const operation = { responses: { 200: { description: 'OK' } } };
  site.route({
    '/swagger-initializer.js': {
      headers: { 'content-type': 'text/javascript' },
      body: `onload = () => SwaggerUIBundle({ url: '/openapi.json', dom_id: '#swagger-ui', validatorUrl: null })`,
    },
    '/openapi.json': {
      json: {
        openapi: '3.0.3',
        info: { title: 'Shop', version: '1' },
        paths: { '/lamps': { get: operation, post: operation }, '/lamps/{id}': { delete: operation } },
      },
    },
    '*': ({ path }) =>
      existsSync(join(directory, path))
        ? { headers: { 'content-type': types[extname(path)] }, body: readFileSync(join(directory, path)) }
        : { status: 404 },
  });
  const gleaner = project.open(site.host);
  const url = site.url('/index.html');

  const selectors = { methods: '.opblock-summary-method', paths: '.opblock-summary-path@data-path' };
  const { mode, data } = await gleaner.extract({ url, selectors, limit: 10 });

  expect(mode).toBe('browser');
  expect(data.fields).toEqual({ methods: ['GET', 'POST', 'DELETE'], paths: ['/lamps', '/lamps', '/lamps/{id}'] });
  expect((await gleaner.scrape({ url, format: 'text' })).data.text).toContain('DELETE');
});

test('a frame is inlined under trusted types, and the title stays the page’s', async ({ site, project }) => {
  site.route({
    '/': {
      headers: { 'content-security-policy': "require-trusted-types-for 'script'" },
      body: '<title>Outer</title><iframe src=/inner></iframe>',
    },
    '/inner': '<title>Inner</title><p>A framed paragraph.</p>',
  });
  const { data } = await project.open(site.host).scrape({ url: site.url(), mode: 'browser' });
  expect(data).toMatchObject({ title: 'Outer', markdown: expect.stringContaining('A framed paragraph.') });
});

test('scroll loads all of a slow list, and reports truncating an infinite one', async ({ site, project }) => {
  const createListPage = (batches: number, delayMs: number) => `<main></main><script>
    let loaded = 0, isLoading = false;
    const add = () => { document.querySelector('main').insertAdjacentHTML('beforeend', '<p style="height:900px">Batch ' + ++loaded); isLoading = false };
    add();
    onscroll = () => {
      if (isLoading || loaded >= ${batches} || scrollY + innerHeight < document.body.scrollHeight - 50) return;
      isLoading = true;
      setTimeout(add, ${delayMs});
    };
  </script>`;
  site.route({ '/five': createListPage(5, 800), '/endless': createListPage(Infinity, 0) });
  const gleaner = project.open(site.host);
  const extractWithScroll = (path: string, more = {}) =>
    gleaner.extract({
      url: site.url(path),
      selectors: { batches: 'p' },
      limit: 99,
      scroll: true,
      timeoutSeconds: 60,
      ...more,
    });

  const [five, endless] = await Promise.all([
    extractWithScroll('/five'),
    extractWithScroll('/endless', { maxScrolls: 3 }),
  ]);

  expect([five.data.fields.batches.length, five.notes]).toEqual([5, []]);
  expect([endless.data.fields.batches.length, endless.notes]).toEqual([
    4,
    [expect.stringContaining('stopped at `maxScrolls`')],
  ]);
});

test('a page whose network is never idle is read once its content has rendered', async ({ site, project }) => {
  site.route({
    '/': `<script>
      new EventSource('/events');
      setInterval(() => fetch('/poll'), 200);
      setTimeout(() => (document.body.textContent = 'Content'), 300);
    </script><body>`,
    '/events': (_request, response) =>
      void response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n'),
    '/poll': { json: {} },
  });
  const { data } = await project.open(site.host).scrape({ url: site.url() });
  expect(data.markdown).toBe('Content');
  expect(site.hits('/poll')).toBeLessThan(15);
});

test('nothing that a page requests reaches a server that is not allowed', async ({ site, project }) => {
  await using other = await startSite({ '*': 'private' });
  const otherUrl = other.url('/');
  site.route({
    '/': `<link rel=stylesheet href=${otherUrl}style><link rel=prefetch href=${otherUrl}prefetch><script src=${otherUrl}script></script>
      <iframe src=${otherUrl}frame></iframe><iframe src=/away></iframe><p>Page</p><script>
        fetch('${otherUrl}fetch'); fetch('/away'); navigator.sendBeacon('${otherUrl}beacon'); window.open('${otherUrl}popup');
        new EventSource('${otherUrl}events'); new WebSocket('ws://${other.host}/socket'); new Worker('/worker.js');
      </script>`,
    '/worker.js': {
      headers: { 'content-type': 'text/javascript' },
      body: `fetch('${otherUrl}worker').catch(() => fetch('/tried'))`,
    },
    '/away': { status: 302, headers: { location: otherUrl } },
    '/leaves': `<script>location = '${otherUrl}'</script>`,
    '/secure': { status: 302, headers: { location: `https://${other.host}/` } },
  });
  const gleaner = project.open(site.host);
  const scrape = (path: string) => gleaner.scrape({ url: site.url(path), mode: 'browser', respectRobots: false });

  const { data, notes } = await scrape('/');
  for (const path of ['/away', '/leaves', '/secure'])
    await expect(scrape(path)).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });

  expect([data.markdown, notes.join()]).toEqual(['Page', expect.stringContaining(other.host)]);
  await expect.poll(() => site.hits('/tried')).toBe(1);
  expect(other.requests).toEqual([]);
});

test('without Chromium, the error gives the command and HTTP still works', async ({ site, project }) => {
  site.route({ '/': '<h1>Static</h1>' });
  const env = { GLEANER_BROWSER: join(project.directory, 'none') };
  const { error } = await project.run(['scrape', site.url(), '--mode', 'browser'], env);
  expect(error).toMatchObject({ code: 'BROWSER_UNAVAILABLE', message: expect.stringContaining('playwright install') });
  expect((await project.run(['scrape', site.url()], env)).data.markdown).toBe('# Static');
});

test.describe('processes', () => {
  test.skip(process.platform === 'win32', 'Needs ps.');
  const WAITING = '<p>Waiting</p><script>fetch("/ready")</script>';

  test('no browser or profile outlives a parent that is killed', async ({ site, project }) => {
    site.route({ '/': WAITING });
    const listProfiles = () => readdirSync(project.directory).filter((name) => name.startsWith('gleaner-chromium'));
    const { child } = project.start(['scrape', site.url(), '--wait-for', '#never', '--timeout-seconds', '60']);
    await expect.poll(() => site.hits('/ready'), { timeout: 30_000 }).toBe(1);
    expect(listProfiles()).toHaveLength(1);

    child.kill('SIGKILL');

    await expect.poll(() => [...listProfiles(), ...findProcesses(project.directory)], { timeout: 20_000 }).toEqual([]);
  });

  test('a browser that crashes is replaced, and its page is tried again', async ({ site, project }) => {
    site.route({ '/': () => (site.hits('/') === 1 ? WAITING : '<h1>Again</h1>') });
    const { output } = project.start(['scrape', site.url(), '--wait-for', 'h1', '--timeout-seconds', '60']);
    await expect.poll(() => site.hits('/ready'), { timeout: 30_000 }).toBe(1);

    // The command's Chromium process, identified by its profile in this test's directory.
    const browserProcesses = findProcesses(`--user-data-dir=${project.directory}`).filter(
      ({ command }) => !/^\/bin\/sh|--type=/.test(command),
    );
    for (const { pid } of browserProcesses) process.kill(pid, 'SIGKILL');

    expect((await output).data.markdown).toBe('# Again');
  });
});
