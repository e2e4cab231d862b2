// A crawl through outages, rate limits and poison pages must end with every other page, once, on both frontiers:
//   node bench/soak/outages.ts [sqlite|postgres] [PAGES] [OUTAGE_SECONDS]
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../../test/postgres.ts';
import { createWorkspace } from '../crawl/command.ts';

const [frontier = 'sqlite', pageArgument = '5000', outageSeconds = '300'] = process.argv.slice(2);
const pageCount = Number(pageArgument);
const POISON_PAGES = [Math.floor(pageCount * 0.7), Math.floor(pageCount * 0.9)];
const HANDLERS = `export default {
  default({ $, emitRecord, enqueueLinks }) {
    if ($('.poison').length > 0) process.kill(process.pid, 'SIGKILL');
    emitRecord({ name: $('h1').text() });
    enqueueLinks();
  },
};`;

let servedCount = 0;
let refusal: { status: number; until: number } | undefined;
const server = createServer(({ url = '' }, response) => {
  if (refusal && performance.now() < refusal.until)
    return void response.writeHead(refusal.status, refusal.status === 429 ? { 'retry-after': '2' } : {}).end();
  const page = Number(/^\/item\/(\d+)$/.exec(url)?.[1]);
  if (Number.isNaN(page)) return void response.writeHead(404).end();
  // A poison page is a leaf of this tree, so it hides no other page.
  const children = [2 * page + 1, 2 * page + 2].filter((child) => child < pageCount);
  const links = children.map((child) => `<a href="/item/${child}">Next</a>`).join(' ');
  response.writeHead(200, { 'content-type': 'text/html' });
  response.end(`<h1 class="${POISON_PAGES.includes(page) ? 'poison' : ''}">Item ${page}</h1>${links}`);
  servedCount++;
  if (servedCount === Math.floor(pageCount * 0.1)) refusal = { status: 429, until: performance.now() + 10_000 };
  if (servedCount === Math.floor(pageCount * 0.2)) refusal = { status: 502, until: performance.now() + 20_000 };
  if (servedCount === Math.floor(pageCount * 0.4)) void stopListening(Number(outageSeconds));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const { port } = server.address() as AddressInfo;

async function stopListening(seconds: number): Promise<void> {
  server.close().closeAllConnections();
  await sleep(seconds * 1000);
  server.listen(port, '127.0.0.1');
}

await using postgres = frontier === 'postgres' ? await startPostgres() : undefined;
await using workspace = createWorkspace();
writeFileSync(join(workspace.path, 'handlers.mjs'), HANDLERS);
const shared = ['--handlers', 'handlers.mjs', ...(postgres ? ['--queue', await postgres.createDatabase()] : [])];
let crashCount = 0;
let isDone = false;

/** Restarts a command whenever it is killed, as a service manager would. */
async function superviseProcess(args: string[]) {
  for (; ; crashCount++) {
    const { signal, output } = await workspace.startCommand([...args, ...shared]).exited;
    if (signal === null || isDone) return output;
  }
}

const startedAt = performance.now();
if (postgres) for (const _ of [1, 2]) void superviseProcess(['worker', '--allow-private', `127.0.0.1:${port}`]);
const flags = `--delay 0 --per-host-concurrency 8 --max-pages ${pageCount} --out rows.csv --resume`.split(' ');
const summary = await superviseProcess(['crawl', `http://127.0.0.1:${port}/item/0`, ...flags]);
isDone = true;
server.close().closeAllConnections();

assert.equal(summary.status, 'ok', JSON.stringify(summary));
const expected = Array.from({ length: pageCount }, (_, page) => (POISON_PAGES.includes(page) ? [] : `Item ${page}`));
assert.deepEqual(
  workspace
    .readCsv('rows.csv')
    .map(({ name }) => name)
    .sort(),
  expected.flat().sort(),
);
assert.equal(summary.errors.LIMIT_EXCEEDED.count, POISON_PAGES.length);
const seconds = Math.round((performance.now() - startedAt) / 1000);
console.log(
  `${frontier}: ${summary.total_rows} rows and ${POISON_PAGES.length} poison pages in ${seconds} s, ${crashCount} crashes`,
);
