import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import type { Site } from '../src/interfaces/test/site.ts';
import { ROOT } from '../test/agent.ts';
import { buildPage } from '../test/crawl.ts';
import { expect, test } from './browser-support.ts';

/** Each round writes a cookie, a fingerprint, a cached page, a result and a snapshot. It prints why it stopped. */
const WRITER = `
  const { createGleaner } = await import(${JSON.stringify(pathToFileURL(join(ROOT, 'src/index.ts')))});
  const [home, host, name, rounds] = process.argv.slice(1);
  await using gleaner = createGleaner({ home, allowPrivate: [host] });
  try {
    for (let round = 0; round < rounds; round++) {
      const given = { url: 'http://' + host + '/' + name + round, sessionId: 'shop', saveSession: true };
      await gleaner.extract({ ...given, selector: 'h1', identifier: name + round, autoSave: true });
      await gleaner.scrape({ ...given, store: true, snapshotName: 'first' });
    }
    console.log('done');
  } catch (error) {
    console.log(error.code);
  }`;

function startWriter(home: string, site: Site, name: string, rounds: number, commandPrefix: string[] = []) {
  site.route({
    '/robots.txt': { status: 404 },
    '*': ({ path }) => ({
      headers: { 'set-cookie': `${path.slice(1)}=1`, 'cache-control': 'max-age=60' },
      body: buildPage(path),
    }),
  });
  const [command, ...args] = [...commandPrefix, process.execPath, '-e', WRITER, home, site.host, name, String(rounds)];
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  return { child, ending: text(child.stdout).then((output) => output.trim()) };
}

const listStores = (home: string) => globSync('**/*.db', { cwd: home }).map((file) => join(home, file));

function queryValue(path: string, sql: string) {
  using database = new DatabaseSync(path);
  return Object.values(database.prepare(sql).get() ?? {})[0];
}

async function expectUsable(home: string, site: Site) {
  expect(await startWriter(home, site, 'after', 1).ending).toBe('done');
  expect(listStores(home).map((path) => queryValue(path, 'PRAGMA integrity_check'))).toEqual(Array(4).fill('ok'));
  const snapshots = globSync('snapshots/*/*/*.json', { cwd: home });
  for (const file of snapshots) expect(JSON.parse(readFileSync(join(home, file), 'utf8')).text).toContain('#');
}

test('two processes share a new home, and lose nothing', async ({ site, project: { directory } }) => {
  const writers = ['a', 'b'].map((name) => startWriter(directory, site, name, 15));
  expect(await Promise.all(writers.map(({ ending }) => ending))).toEqual(['done', 'done']);
  expect(queryValue(join(directory, 'sessions.db'), "SELECT count(*) FROM entries WHERE key LIKE 'cookie %'")).toBe(30);
  expect(queryValue(join(directory, 'fingerprints.db'), 'SELECT count(*) FROM fingerprints')).toBe(30);
  expect(queryValue(join(directory, 'results.db'), 'SELECT count(*) FROM results')).toBeGreaterThanOrEqual(30);
});

test('processes that are killed while they write leave every store usable', async ({
  site,
  project: { directory },
}) => {
  const killAfterRound = async (round: number) => {
    const { child } = startWriter(directory, site, `killed${round}-`, Infinity);
    const exit = once(child, 'exit');
    try {
      await expect.poll(() => site.hits(`/killed${round}-${round}`), { intervals: [3], timeout: 60_000 }).not.toBe(0);
    } finally {
      child.kill('SIGKILL');
    }
    expect(await exit).toEqual([null, 'SIGKILL']);
  };
  await Promise.all([0, 2, 9].map(killAfterRound));
  await expectUsable(directory, site);
});

// A limit on the size of files makes writes fail part-way, as a full disk does.
test('a full disk gives a clear error, and leaves every store usable', async ({ site, project: { directory } }) => {
  test.skip(process.platform !== 'linux', 'Needs prlimit.');
  for (const bytes of [10_000, 100_000]) {
    const { ending } = startWriter(directory, site, `full${bytes}-`, 500, ['prlimit', `--fsize=${bytes}`]);
    expect(await ending).toBe('STORE_UNAVAILABLE');
  }
  await expectUsable(directory, site);
});

test('stores from a newer release are refused or passed over, and never changed', async ({ site, project }) => {
  await startWriter(project.directory, site, 'first', 1).ending;
  const url = site.url('/lamp');
  const earlier = project.open(site.host);
  await earlier.crawl({ start: url });
  await earlier.close();
  const stores = listStores(project.directory);
  for (const path of stores) queryValue(path, 'PRAGMA user_version = 99');
  const before = stores.map((path) => readFileSync(path, 'base64'));

  const gleaner = project.open(site.host);
  for (const call of [
    () => gleaner.scrape({ url, sessionId: 'shop' }),
    () => gleaner.scrape({ url, store: true }),
    () => gleaner.extract({ url, selector: 'h1', autoSave: true }),
    () => gleaner.crawl({ start: url }),
  ])
    await expect(call()).rejects.toThrow('newer Gleaner');
  expect((await gleaner.scrape({ url })).data.markdown).toBe('# /lamp');
  await gleaner.close();

  expect(stores.map((path) => readFileSync(path, 'base64'))).toEqual(before);
});
