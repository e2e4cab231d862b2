import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import { decodeHTML } from 'entities';
import { startSite } from '../src/interfaces/test/site.ts';
import { buildPage, getPaths, readTable, buildTreeSite } from '../test/crawl.ts';

const MAIN = join(import.meta.dirname, '../src/interfaces/cli/main.ts');
const MANUAL = '/usr/share/doc/postgresql-doc-15/html';
const NGINX = '/usr/sbin/nginx';

// The tests share one directory, and the second compares its table with that of the first.
test.describe.configure({ mode: 'default' });

let directory: string;
test.beforeAll(() => void (directory = mkdtempSync(join(tmpdir(), 'gleaner-crawl-'))));
test.afterAll(() => rmSync(directory, { recursive: true, force: true }));

/** Starts `gleaner crawl`, optionally through `wrapperCommand`. */
function startCrawl(args: string[], wrapperCommand: string[] = []) {
  const [command, ...rest] = [...wrapperCommand, process.execPath, MAIN, 'crawl', ...args];
  const { promise: ended, resolve } = Promise.withResolvers();
  const options = { cwd: directory, env: { ...process.env, GLEANER_HOME: join(directory, 'home') } };
  const child = execFile(command, rest, options, (error, stdout) =>
    resolve({ signal: error?.signal, code: error?.code ?? 0, output: JSON.parse(stdout || 'null') }),
  );
  return { child, ended };
}

const readSortedRows = (name: string) => readTable(join(directory, name)).sort((a, b) => a.url.localeCompare(b.url));
const getFileSize = (name: string) => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0;

async function waitUntilLarger(name: string, bytes: number, child) {
  while (getFileSize(name) <= bytes && child.exitCode === null) await sleep(2);
}

test.describe('the PostgreSQL manual under nginx', () => {
  test.skip(!process.env.CI && !(existsSync(MANUAL) && existsSync(NGINX)), 'Needs nginx and postgresql-doc-15.');
  test.describe.configure({ mode: 'serial', timeout: 240_000 });
  let nginx;
  let args: string[];

  test.beforeAll(async () => {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address() as AddressInfo;
    await probe[Symbol.asyncDispose]();
    const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${directory};`);
    const config = `daemon off; master_process off; pid nginx.pid; events {}
      http { access_log off; log_not_found off; ${paths.join(' ')} types { text/html html; } server { listen 127.0.0.1:${port}; root ${MANUAL};
        location /copy/ { root ${directory}; access_log ${directory}/copy.log; } } }`;
    writeFileSync(join(directory, 'nginx.conf'), config);
    nginx = spawn(NGINX, ['-p', directory, '-c', 'nginx.conf', '-e', 'stderr'], { stdio: 'inherit' });
    const start = `http://127.0.0.1:${port}/index.html`;
    await expect(() => fetch(start)).toPass();
    args = ['--start', start, '--delay', '0', '--per-host-concurrency', '16', '--max-pages', '5000'];
  });
  test.afterAll(() => nginx?.kill());

  test('every page is reached, with its title', async () => {
    const { output } = await startCrawl([...args, '--out', 'whole.csv']).ended;
    const readTitle = (file: string) => /<title>(.*?)<\/title>/s.exec(readFileSync(join(MANUAL, file), 'utf8'))[1];
    const files = readdirSync(MANUAL).filter((file) => file.endsWith('.html'));
    const expected = Object.fromEntries(
      files.map((file) => [`/${file}`, decodeHTML(readTitle(file)).replace(/\s+/g, ' ').replaceAll('\u200b', '')]),
    );
    const rows = readSortedRows('whole.csv');
    expect(
      Object.fromEntries(getPaths(rows).map((path, index) => [path, rows[index].title.replace(/^'/, '')])),
    ).toEqual(expected);
    expect(output).toMatchObject({ pages: files.length, ok_pages: files.length, queued: 0 });
  });

  test('gives the same table after ten kills at random offsets', async () => {
    const killOffsets = Array.from({ length: 10 }, () => Math.floor(Math.random() * 0.7 * getFileSize('whole.csv')));
    test.info().annotations.push({ type: 'killed after bytes', description: killOffsets.join() });
    for (const bytes of killOffsets.sort((a, b) => a - b)) {
      const { child, ended } = startCrawl([...args, '--out', 'killed.csv', '--resume']);
      await waitUntilLarger('killed.csv', Math.max(bytes, getFileSize('killed.csv')), child);
      await sleep(Math.random() * 20);
      child.kill('SIGKILL');
      expect((await ended).signal).toBe('SIGKILL');
    }
    expect((await startCrawl(['--out', 'killed.csv', '--resume']).ended).code).toBe(0);
    expect(readSortedRows('killed.csv')).toEqual(readSortedRows('whole.csv'));
  });

  test('after ten files are edited, added or deleted, a recrawl transfers and reports only those', async () => {
    const getCopyPath = (name: string) => join(directory, 'copy', `${name}.html`);
    cpSync(MANUAL, join(directory, 'copy'), { recursive: true, preserveTimestamps: true });
    const copyArgs = [...args.with(1, args[1].replace('/index', '/copy/index')), '--include', '^/copy/'];
    copyArgs.push('--out', 'copy.csv', '--changes', 'changes.jsonl');
    await startCrawl(copyArgs).ended;

    const edited = ['sql-select', 'sql-insert', 'tutorial-join', 'index', 'wal-intro'];
    const added = ['new-1', 'new-2'];
    const deleted = ['sql-abort', 'sql-end', 'wal-internals'];
    for (const name of edited)
      writeFileSync(getCopyPath(name), readFileSync(getCopyPath(name), 'utf8').replace('<title>', '<title>Edited '));
    for (const name of added) {
      writeFileSync(getCopyPath(name), buildPage(name));
      appendFileSync(getCopyPath('index'), `<a href="${name}.html">New</a>`);
    }
    for (const name of deleted) rmSync(getCopyPath(name));
    writeFileSync(join(directory, 'copy.log'), '');
    const { output } = await startCrawl(copyArgs).ended;

    const transferred = readFileSync(join(directory, 'copy.log'), 'utf8').matchAll(/GET \/copy\/(\S+)\.html \S+ 200 /g);
    expect([...transferred].map(([, name]) => name).sort()).toEqual([...edited, ...added].sort());
    const changes = readTable(join(directory, 'changes.jsonl')).map(({ change, key }) => [
      /([^/]+)\.html/.exec(key)[1],
      change,
    ]);
    const expected = Object.entries({ changed: edited, added, removed: deleted }).flatMap(([change, names]) =>
      names.map((name) => [name, change]),
    );
    expect(Object.fromEntries(changes)).toEqual(Object.fromEntries(expected));
    expect(output.ok_pages).toBe(readdirSync(join(directory, 'copy')).filter((name) => name.endsWith('.html')).length);
  });
});

test('Ctrl-C while a slow page loads loses nothing', async () => {
  const tree = buildTreeSite(50);
  await using site = await startSite({ ...tree, '/2': () => {} });
  const { child, ended } = startCrawl([
    site.url('/0'),
    '--delay',
    '0',
    '--per-host-concurrency',
    '4',
    '--out',
    'stopped.jsonl',
  ]);
  await waitUntilLarger('stopped.jsonl', 5000, child);
  child.kill('SIGINT');
  expect((await ended).output.error).toMatchObject({ code: 'ABORTED', message: expect.stringContaining('--resume') });
  site.route(tree);
  await startCrawl(['--out', 'stopped.jsonl', '--resume']).ended;
  expect(getPaths(readSortedRows('stopped.jsonl')).sort()).toEqual(Object.keys(tree).sort());
});

// A file size limit makes writes fail part-way, as a full disk does. With many items per page, the table reaches the
// limit before the frontier.
for (const [part, pages, items, code] of [
  ['frontier', 200, 1, 'STORE_UNAVAILABLE'],
  ['table', 6, 200, 'FILE_UNWRITABLE'],
] as const) {
  test(`resumes after a full disk fails a write to the ${part}`, async () => {
    test.skip(process.platform !== 'linux', 'Needs prlimit.');
    const body = `<p>${'Words to fill the excerpt. '.repeat(30)}</p>${'<li>Item</li>'.repeat(items)}`;
    const out = `${part}.jsonl`;
    const route = async ({ path }) => {
      // A table is published with its first rows, so those must fit within the limit.
      if (path !== '/0') await expect.poll(() => getFileSize(out), { timeout: 30_000 }).toBeGreaterThan(0);
      const links = [1, 2, 3].map((k) => `/${3 * Number(path.slice(1)) + k}`);
      return buildPage(`Page ${path}`, links, body);
    };
    await using site = await startSite({ '/robots.txt': { status: 404 }, '*': route });
    const args = [site.url('/0'), '--delay', '0', '--each', 'li', '--field', 'item=css::scope', '--out', out];
    args.push('--max-pages', String(pages));
    const { output } = await startCrawl(args, ['prlimit', '--fsize=400000']).ended;
    expect(output.error).toMatchObject({ code, message: expect.stringContaining('--resume') });
    expect(readFileSync(join(directory, out), 'utf8')).toMatch(/}\n$/);
    await startCrawl([...args, '--resume']).ended;
    const paths = getPaths(readSortedRows(out));
    expect([paths.length, new Set(paths).size]).toEqual([pages * items, pages]);
  });
}

test('a page that exhausts the heap costs one row', async () => {
  const links = Array.from(
    { length: 490_000 },
    (_, n) => `<a href="/item/${'x'.repeat(40)}-${n}">Item number ${n} of the list</a>`,
  );
  await using site = await startSite({
    '/': buildPage('Home', ['/huge', '/small']),
    '/huge': links.join(' '),
    '/small': buildPage('Small'),
  });
  const { output } = await startCrawl(
    [site.url(), '--delay', '0', '--max-pages', '3'],
    ['env', 'NODE_OPTIONS=--max-old-space-size=256'],
  ).ended;
  expect(output.rows).toMatchObject([
    { title: 'Home' },
    { error: expect.stringContaining('LIMIT_EXCEEDED') },
    { title: 'Small' },
  ]);
});

test('a page that kills its process costs one row', async () => {
  await using site = await startSite(buildTreeSite(13));
  writeFileSync(
    join(directory, 'poison.mjs'),
    `export default { default({ request: { url }, emitRecord, enqueueLinks }) {
      if (url.endsWith('/5')) process.kill(process.pid, 'SIGKILL');
      emitRecord({ url });
      enqueueLinks();
    } };`,
  );
  const args = [
    site.url('/0'),
    ...'--delay 0 --per-host-concurrency 4 --handlers poison.mjs --out poison.csv --resume'.split(' '),
  ];
  let result;
  for (let runCount = 0; runCount < 8 && !result?.output; runCount++) result = await startCrawl(args).ended;
  expect(result.output).toMatchObject({ total_rows: 12, errors: { LIMIT_EXCEEDED: { examples: [site.url('/5')] } } });
});

test('the hosts of a URL file may be private, also on resume', async () => {
  await using site = await startSite(buildTreeSite(3));
  writeFileSync(
    join(directory, 'urls.csv'),
    `\uFEFFName;URL\r\nOne;${site.url('/0')}\r\nTwo;none\r\nThree;${site.url('/2')}\r\n`,
  );
  const { output } = await startCrawl([
    '--urls-file',
    'urls.csv',
    '--delay',
    '0',
    '--max-pages',
    '1',
    '--out',
    'listed.csv',
  ]).ended;
  expect(output.notes[0]).toContain('line 3');
  await startCrawl(['--out', 'listed.csv', '--resume', '--max-pages', '9']).ended;
  expect(readSortedRows('listed.csv').map((row) => row.title)).toEqual(['Page 0', 'Page 2']);
});

test('the report shows broken links and duplicate titles, sorts, and runs nothing of a page', async ({
  page: browserPage,
}) => {
  const title = '&lt;img src=x onerror=&quot;document.title=1&quot;&gt;';
  await using site = await startSite({
    '/': buildPage('Home', ['/a', '/b', '/gone']),
    '/a': buildPage(title, ['/gone'], `<p>${'word '.repeat(100)}</p>`),
    '/b': buildPage(title, [], `<p>${'word '.repeat(20)}</p>`),
  });
  await startCrawl([site.url(), '--delay', '0', '--report', 'report.html']).ended;
  await browserPage.setContent(readFileSync(join(directory, 'report.html'), 'utf8'));
  await expect(browserPage.locator('#broken tbody a')).toHaveText(['/gone', '/', '/a']);
  await expect(browserPage.locator('#titles tbody td').first()).toHaveText(decodeHTML(title));
  await expect(browserPage.locator('img')).toHaveCount(0);
  await browserPage.getByRole('button', { name: 'words' }).dblclick();
  await expect(browserPage.locator('#rows td:first-child')).toHaveText(['/a', '/b', '/', '/gone']);
});

test('auto renders only the pages whose fields need it, and follows their rendered links', async () => {
  const text = `<p>${'A lamp for the desk. '.repeat(30)}</p>`;
  const script = `<script>document.querySelector('main').insertAdjacentHTML('beforeend', '<b>$7</b><a href="/late">more</a>')</script>`;
  await using site = await startSite({
    '/': buildPage('Static', ['/scripted'], `${text}<b>$5</b>`),
    '/scripted': buildPage('Scripted', [], text) + script,
    '/late': buildPage('Late', [], `${text}<b>$9</b>`),
  });
  const { output } = await startCrawl([site.url(), '--delay', '0', '--field', 'price=tag:b']).ended;
  expect(output).toMatchObject({ rendered_pages: 1, rows: [{ price: '$5' }, { price: '$7' }, { price: '$9' }] });
});

test('a login that fails stops the crawl, which resumes once it works', async () => {
  const toLogin = { status: 302, headers: { location: '/login' } };
  await using site = await startSite({
    '/': buildPage('Home', ['/private']),
    '/private': ({ headers }) => (headers.cookie === 'user=1' ? buildPage('Private') : toLogin),
    '/login': buildPage('Closed for maintenance'),
  });
  mkdirSync(join(directory, 'sessions'));
  const flow = { version: 1, login: [{ navigate: site.url('/login') }], expiredWhen: { url: '/login' } };
  writeFileSync(join(directory, 'sessions/shop.yaml'), JSON.stringify(flow));
  const { output } = await startCrawl([site.url(), '--delay', '0', '--session-id', 'shop', '--out', 'private.csv'])
    .ended;
  expect(output.error).toMatchObject({ code: 'LOGIN_FAILED', message: expect.stringContaining('--resume') });
  site.route({ '/login': { headers: { 'set-cookie': 'user=1' }, body: buildPage('Welcome') } });
  await startCrawl(['--out', 'private.csv', '--resume']).ended;
  expect(readSortedRows('private.csv').map((row) => row.title)).toEqual(['Home', 'Private']);
});

test('a list that is paged by clicks gives each record once after kills in the list and in its details', async () => {
  let child;
  const fatalPaths = new Set(['/api?page=3', '/lamp/2.1']);
  const killOnce = (path: string) => fatalPaths.delete(path) && child.kill('SIGKILL');
  await using site = await startSite({
    '/': `<ul></ul><button id="more">More</button><script>
      let page = 0;
      (more.onclick = async () => {
        document.querySelector('ul').innerHTML += await (await fetch('/api?page=' + ++page)).text();
        more.disabled = page === 3;
      })()</script>`,
    '/api': ({ path }) => (
      killOnce(path),
      [1, 2].map((index) => `<li><a href="/lamp/${path.at(-1)}.${index}">Lamp</a>`).join('')
    ),
    '/robots.txt': { status: 404 },
    '*': ({ path }) => (killOnce(path), buildPage(path)),
  });
  const flags = '--delay 0 --each li --next #more --follow a --detail-field name=css:h1 --out clicks.csv --resume';
  for (const signal of ['SIGKILL', 'SIGKILL', undefined]) {
    const run = startCrawl([site.url(), ...flags.split(' ')]);
    ({ child } = run);
    expect((await run.ended).signal).toBe(signal);
  }
  const expected = ['1.1', '1.2', '2.1', '2.2', '3.1', '3.2'].map((id) => `/lamp/${id}`);
  expect(readSortedRows('clicks.csv').map(({ name }) => name)).toEqual(expected);
});
