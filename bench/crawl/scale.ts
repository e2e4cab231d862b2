// Shows that a crawl's rate and memory do not depend on its size:
//   node bench/crawl/scale.ts pages|sitemap|hosts [number of pages]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGleaner } from '../../src/index.ts';

const CASES = {
  pages: { path: '/small/0', maxPages: 100_000 },
  sitemap: { path: '/small/0', maxPages: 200, sitemap: true, perHostConcurrency: 1 },
  hosts: { path: '/small/0', maxPages: 20_000, perHostConcurrency: 1 },
} as const;

const [name = 'pages', count] = process.argv.slice(2);
const { path, ...params } = CASES[name as keyof typeof CASES];
const maxPages = Number(count ?? params.maxPages);

// In a process of its own, so that serving the pages is not counted as crawling them.
using server = spawn(process.execPath, [join(import.meta.dirname, '../site.ts')], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
const { host, port } = new URL(String(await once(server.stdout, 'data')));
using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-bench-'));
const hosts = name === 'hosts' ? Array.from({ length: 1000 }, (_, n) => `site${n}.test:${port}`) : [];
await using gleaner = createGleaner({ home: home.path, allowPrivate: [host, ...hosts], resolver: () => ['127.0.0.1'] });
const listUrls = () => Array.from({ length: maxPages }, (_, n) => `http://${hosts[n % hosts.length]}/small/${n}`);

const getCpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const takeSample = (done: number) => ({ done, at: performance.now() / 1000, cpu: getCpuSeconds() });
const samples = [takeSample(0)];
const onProgress = ({ done }: { done: number }) => {
  if (done >= (samples.length * maxPages) / 10) samples.push(takeSample(done));
};
const summary = await gleaner.crawl(
  {
    ...(hosts.length > 0 ? { urls: listUrls() } : { start: `http://${host}${path}` }),
    out: join(home.path, 'rows.csv'),
    delay: 0,
    perHostConcurrency: 32,
    ...params,
    maxPages,
  },
  { onProgress },
);

const computeInterval = (from = samples[0]!, to = takeSample(summary.pages)) => ({
  pages: to.done - from.done,
  seconds: Number((to.at - from.at).toFixed(2)),
  'CPU seconds': Number((to.cpu - from.cpu).toFixed(2)),
  'pages a second': Math.round((to.done - from.done) / (to.at - from.at)),
});
console.table({
  'first tenth': computeInterval(samples[0], samples[1]),
  'last tenth': computeInterval(samples.at(-2), samples.at(-1)),
  whole: computeInterval(),
});
console.log(`${summary.ok_pages} pages extracted, ${summary.queued} URLs queued`);
console.log(`Peak memory: ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
