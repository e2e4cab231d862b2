// Measures the built command on a paged JSON API, for each output format:
//   node bench/datasets/scale.ts [RECORD_COUNT] [EXTENSION...]
import { mkdtempDisposableSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { measureProcess } from '../measure.ts';

const PAGE_SIZE = 1000;
const [countArgument = '1000000', ...extensionArguments] = process.argv.slice(2);
const recordCount = Number(countArgument);
const extensions =
  extensionArguments.length > 0 ? extensionArguments : ['csv', 'jsonl', 'json', 'xlsx', 'parquet', 'sqlite'];

await using server = createServer(({ url = '' }, response) => {
  if (!url.startsWith('/items')) return void response.writeHead(404).end();
  const offset = Number(url.split('=')[1] ?? 0);
  const items = Array.from({ length: Math.min(PAGE_SIZE, recordCount - offset) }, (_, index) => {
    const id = offset + index;
    const added = new Date(Date.UTC(2020, 0, 1 + (id % 2000))).toISOString().slice(0, 10);
    return { id, name: `Desk lamp number ${id}`, sku: String(id).padStart(9, '0'), price: `$${id % 900}.50`, added };
  });
  const next = offset + PAGE_SIZE < recordCount ? `/items?offset=${offset + PAGE_SIZE}` : null;
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ items, next }));
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const start = `http://127.0.0.1:${(server.address() as AddressInfo).port}/items`;

const results = [];
for (const extension of extensions) {
  using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-bench-'));
  const out = join(home.path, `records.${extension}`);
  const flags = '--each $.items[*] --next $.next --type price=money --type added=date --delay 0'.split(' ');
  const command = [
    process.execPath,
    join(import.meta.dirname, '../../dist/gleaner.js'),
    'crawl',
    start,
    ...flags,
    '--out',
    out,
  ];
  const { seconds, cpuSeconds, megabytes, stdout } = await measureProcess(command, {
    env: { ...process.env, GLEANER_HOME: home.path },
  });
  results.push({
    format: extension,
    records: JSON.parse(stdout).total_rows,
    seconds: Number(seconds.toFixed(1)),
    'CPU seconds': cpuSeconds,
    'peak MB': Math.round(megabytes),
    'file MB': Math.round(statSync(out).size / 2 ** 20),
  });
}
console.table(results);
