// A long crawl under faults. It fails if a row is lost, doubled or wrong, or if anything grows. Needs Linux.
//   node --expose-gc bench/soak/run.ts http|browser [PAGES]
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGleaner } from '../../src/index.ts';
import { FAULTS, MAX_BYTES } from '../../test/bad-servers.ts';
import { measureResidentMegabytes, getProcessTree } from '../measure.ts';
import { getFault } from './site.ts';

const CASES = {
  http: { maxPages: 100_000, mode: 'fast', perHostConcurrency: 64, concurrency: 64, timeoutSeconds: 8 },
  browser: { maxPages: 2000, mode: 'browser', perHostConcurrency: 4, timeoutSeconds: 60 },
} as const;
const PAGES_BETWEEN_KILLS = 130;

const [name = 'http', count] = process.argv.slice(2);
const params = CASES[name as keyof typeof CASES];
const maxPages = Number(count ?? params.maxPages);

using server = spawn(process.execPath, [join(import.meta.dirname, 'site.ts'), name, String(maxPages)], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
const host = `127.0.0.1:${Number(String(await once(server.stdout, 'data')))}`;
using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-soak-'));
// Chromium's profiles go there too, where they can be counted.
process.env.TMPDIR = home.path;
await using gleaner = createGleaner({ home: home.path, allowPrivate: [host] });

const listBrowserPids = () =>
  [...getProcessTree(String(process.pid)).keys()].filter((pid) => ![process.pid, server.pid].includes(Number(pid)));
const countProfiles = () => readdirSync(home.path).filter((file) => file.startsWith('gleaner-chromium')).length;

function takeSample(pages: number) {
  gc!();
  const { heapUsed, rss } = process.memoryUsage();
  const pids = listBrowserPids();
  return {
    pages,
    heapMB: Math.round(heapUsed / 2 ** 20),
    residentMB: Math.round(rss / 2 ** 20),
    handles: readdirSync('/proc/self/fd').length,
    processes: pids.length,
    browserMB: Math.round(measureResidentMegabytes(pids)),
    profiles: countProfiles(),
  };
}

let kills = 0;
/** By turns, the whole browser and only the processes of its pages. */
function killBrowser(): void {
  const victim = kills++ % 2 === 0 ? /^(?!\/bin\/sh|.*--type=).*--user-data-dir/s : /--type=renderer/;
  for (const pid of listBrowserPids()) {
    try {
      if (victim.test(readFileSync(`/proc/${pid}/cmdline`, 'utf8'))) process.kill(Number(pid), 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
  }
}

const samples: ReturnType<typeof takeSample>[] = [];
const onProgress = ({ done }: { done: number }) => {
  if (done >= ((samples.length + 1) * maxPages) / 10) samples.push(takeSample(done));
  if (name === 'browser' && done >= (kills + 1) * PAGES_BETWEEN_KILLS) killBrowser();
};
const out = join(home.path, 'rows.jsonl');
const startedAt = performance.now();
const start = `http://${host}/item/0`;
await gleaner.crawl({ ...params, start, out, delay: 0, textChars: 20, maxBytes: MAX_BYTES, maxPages }, { onProgress });
const seconds = Math.round((performance.now() - startedAt) / 1000);
await gleaner.close();

const lines = readFileSync(out, 'utf8').trimEnd().split('\n');
const rows: { url: string; h1: string | null; error: string | null }[] = lines.map((line) => JSON.parse(line));
const wrong = rows.filter(({ url, h1, error }) => {
  const page = Number(url.split('/').at(-1));
  const fault = name === 'http' ? getFault(page) : undefined;
  return fault && !fault.isTransient
    ? h1 !== null || !error?.startsWith(FAULTS[fault.kind]![0])
    : h1 !== `Item ${page}`;
});
console.table(samples);
const errors = rows.filter(({ error }) => error).length;
console.log(`${rows.length} rows in ${seconds} s: ${errors} errors, ${wrong.length} wrong, ${kills} kills`);

assert.deepEqual([rows.length, new Set(rows.map(({ url }) => url)).size], [maxPages, maxPages], 'rows lost or doubled');
assert.deepEqual(
  wrong.slice(0, 5).map(({ url, error }) => `${url} ${error}`),
  [],
);
assert.deepEqual([listBrowserPids(), countProfiles()], [[], 0], 'a browser or its profile is left');
for (const key of ['heapMB', 'residentMB', 'handles', 'processes', 'browserMB'] as const) {
  const peak = (part: typeof samples) => Math.max(...part.map((values) => values[key]));
  assert.ok(peak(samples.slice(5)) <= 1.25 * peak(samples.slice(0, 5)) + 2, `${key} grows`);
}
