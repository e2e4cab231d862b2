import { execFile, spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, skipUnlessInstalled, test } from './browser-support.ts';

const ROOT = join(import.meta.dirname, '..');
const MANUAL = '/usr/share/doc/postgresql-doc-15/html';
const PAGE = '<h1>Lamp</h1><p data-price="19.95">Cheap</p><a href="/more">More</a>';

const runNode = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: ROOT });

test('npm start shows a data set, a rendered page and a login, and runs any command', async ({ site }) => {
  const { stdout } = await runNode('scripts/start.ts');
  expect(stdout.match(/\$[\d.]+|mode: \w+/g)).toEqual(['$24.50', 'mode: browser', '$44.45', '$8.00', 'mode: fast']);
  expect(stdout).toMatch(/Crystal chandelier.*1249.*00103.*2026-05-02/);
  site.route({ '/': '<h1>Lamp</h1>' });
  expect((await runNode('scripts/start.ts', 'scrape', site.url(), '--format', 'text')).stdout).toBe('Lamp\n');
});

test('every command has help with examples', async () => {
  const { stdout } = await runNode('dist/gleaner.js', '--help');
  const commands = stdout.match(/(?<=^ {2})(?!help|gleaner)[a-z]+/gm);
  expect(commands).toEqual(expect.arrayContaining(['scrape', 'extract', 'crawl', 'learn', 'mcp', 'worker', 'doctor']));
  for (const command of commands) {
    expect((await runNode('dist/gleaner.js', command, '--help')).stdout).toContain(`Examples:\n  gleaner ${command}`);
  }
});

test('flags, repeated flags and --params spell the same call', async ({ site, project }) => {
  site.route({ '/': PAGE, '/robots.txt': 'User-agent: *\nDisallow: /' });
  const selectors = { name: 'h1', price: '[data-price="19.95"]@data-price' };
  const spellings = [
    [
      '--no-respect-robots',
      site.url(),
      '--selectors',
      `name=${selectors.name}`,
      '--selectors',
      `price=${selectors.price}`,
    ],
    ['--respect-robots', 'false', '--url', site.url(), '--selectors', JSON.stringify(selectors)],
    ['--params', JSON.stringify({ url: site.url(), selectors, respectRobots: false })],
  ];
  for (const args of spellings) {
    expect((await project.run(['extract', ...args])).data.fields).toEqual({ name: ['Lamp'], price: ['19.95'] });
  }
});

test('a usage error is one JSON error that names the cause, with exit code 1', async ({ project }) => {
  const usageErrors = [
    [['scrap'], 'INPUT_INVALID', 'Did you mean scrape?'],
    [['scrape', '--content', 'x', '--mode', 'quick'], 'INPUT_INVALID', 'mode must be one of auto'],
    [
      ['scrape', '--content', 'x', '--timeout-seconds', 'soon'],
      'INPUT_INVALID',
      '--timeout-seconds must be of type number',
    ],
    [['scrape', '--params', '{"session_id":"a"}'], 'INPUT_INVALID', 'Did you mean sessionId?'],
    [['scrape', 'shop.example'], 'FILE_UNREADABLE', 'starts with https://'],
  ];
  for (const [args, code, cause] of usageErrors) {
    const { child, output } = project.start(args);
    expect(await output).toEqual({ status: 'error', error: { code, message: expect.stringContaining(cause) } });
    expect(child.exitCode).toBe(1);
  }
});

test('batch exits with 1 only if every URL fails', async ({ site, project }) => {
  site.route({ '/': PAGE });
  for (const [path, exitCode] of [
    ['/', 0],
    ['/gone', 1],
  ]) {
    const { child, output } = project.start(['batch', site.url('/missing'), site.url(path)]);
    expect([(await output).data.length, child.exitCode]).toEqual([2, exitCode]);
  }
});

test('a static manual needs no browser, and doctor says that there is none', async ({ site, project }) => {
  skipUnlessInstalled(MANUAL);
  site.route({ '/sql-select.html': { body: readFileSync(join(MANUAL, 'sql-select.html')) } });
  const env = { GLEANER_BROWSER: join(project.directory, 'missing') };
  const result = await project.run(
    ['extract', site.url('/sql-select.html'), '--selectors', 'name=h2', '--selectors', 'none=.none'],
    env,
  );
  expect(result).toMatchObject({
    mode: 'fast',
    notes: [expect.stringContaining('"none" matched nothing')],
    data: { fields: { name: ['SELECT'], none: [] } },
  });
  const problems = (await project.run(['doctor'], env)).data.checks.filter(({ ok }) => !ok);
  expect(problems).toEqual([{ name: 'browser', ok: false, detail: expect.stringContaining('GLEANER_BROWSER') }]);
});

test('a session is imported, used, shown without its values, exported and cleared', async ({ site, project }) => {
  site.route({ '/': ({ headers }) => `<h1>${headers.cookie === 'id=hidden' ? 'In' : 'Out'}</h1>` });
  project.write(
    'cookies.txt',
    '\uFEFF# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\thidden\r\n',
  );
  const readHeading = async (id) =>
    (await project.run(['extract', site.url(), '--selector', 'h1', '--session-id', id])).data.text;
  await project.run(['sessions', 'import', 'shop', 'cookies.txt']);
  const shown = await project.run(['sessions', 'show', 'shop']);
  expect(shown.data.cookies).toMatchObject([{ name: 'id', httpOnly: true }]);
  expect(JSON.stringify(shown)).not.toContain('hidden');

  await project.run(['sessions', 'export', 'shop', 'state.json']);
  expect(statSync(join(project.directory, 'state.json')).mode & 0o777).toBe(0o600);
  await project.run(['sessions', 'import', 'copy', 'state.json']);
  await project.run(['sessions', 'clear', 'shop']);
  expect([await readHeading('copy'), await readHeading('shop')]).toEqual(['In', 'Out']);
  expect((await project.run(['sessions', 'list'])).data.sessions).toMatchObject([{ id: 'copy', cookies: 1 }]);
});

test('a usage error does not repeat a secret', async ({ project }) => {
  for (const args of [
    ['--prox=http://ann:SECRET@proxy.example'],
    ['--header=authorization=SECRET'],
    ['--content', 'x', 'a', 'SECRET'],
    ['ann:SECRET@shop.example'],
  ]) {
    const output = await project.run(['scrape', ...args]);
    expect(output.status).toBe('error');
    expect(JSON.stringify(output)).not.toContain('SECRET');
  }
});

test('a broken standard error keeps exit code 0, and a full standard output is reported', async () => {
  skipUnlessInstalled('/dev/full');
  const runShell = (redirection) =>
    spawnSync(
      'sh',
      [
        '-c',
        `"$0" dist/gleaner.js scrape --content Lamp --lines-matching $1 ${redirection}`,
        process.execPath,
        redirection.startsWith('2') ? 'Desk' : 'Lamp',
      ],
      { cwd: ROOT, encoding: 'utf8' },
    );
  expect([runShell('2>&-').status, runShell('2>/dev/full').status]).toEqual([0, 0]);
  expect(runShell('>/dev/full')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^Cannot write to standard output: ENOSPC.*\n$/),
  });
});
