// Learns each site from one page, and tries the manifest on its others: node bench/learn/run.ts [--verbose] [--only REGEX]
// With --speed, it times crawls of the sites that are drawn from an API instead.
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { createGleaner } from '../../src/index.ts';
import { startSite } from '../../src/interfaces/test/site.ts';
import { getExamples, SHOPS } from '../../test/shops.ts';
import { createAppSites } from './apps.ts';
import { createManualSites } from './manuals.ts';
import { prepareSites } from './set-up.ts';
import type { BenchmarkSite } from './benchmark-site.ts';
import { HELD_OUT_SHOPS } from './held-out-shops.ts';

const { values: flags } = parseArgs({
  options: {
    only: { type: 'string', default: '' },
    verbose: { type: 'boolean' },
    speed: { type: 'boolean' },
    directory: { type: 'string', default: join(tmpdir(), 'gleaner-bench-learn') },
  },
});

const shops: BenchmarkSite[] = Object.entries({ ...SHOPS, ...HELD_OUT_SHOPS }).map(([name, { routes, pages }]) => ({
  name: `Fixture: ${name}`,
  isReal: false,
  isHeldOut: name in HELD_OUT_SHOPS,
  async start(stack) {
    const site = stack.use(await startSite(routes));
    return pages.map(({ path, expected }) => ({ url: site.url(path), expected }));
  },
}));

/** Rendering is timed on fewer, because it takes so long. */
const TIMED_PAGES = { learned: 500, rendered: 40 };

function logVerbose(text: unknown): undefined {
  if (flags.verbose) console.log(String(text));
}

/** Each value by its path, such as `items.3.price`. */
function flattenValue(value: unknown, path = ''): [string, unknown][] {
  if (typeof value !== 'object' || value === null) return [[path, value ?? undefined]];
  return Object.entries(value).flatMap(([key, inner]) => flattenValue(inner, `${path}.${key}`));
}

async function learnSite(site: BenchmarkSite, stack: AsyncDisposableStack) {
  const [first, ...others] = await site.start(stack);
  const home = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-learn-'))).path;
  const gleaner = stack.use(createGleaner({ home, cwd: home, allowPrivate: [new URL(first!.url).host] }));
  const learned = await gleaner
    .learn({ url: first!.url, name: 'site', examples: getExamples(first!) })
    .catch(logVerbose);
  logVerbose(learned?.data.manifest.replace(/^ *#.*\n/gm, ''));
  return { gleaner, learned, others, home };
}

async function measureAccuracy(site: BenchmarkSite) {
  await using stack = new AsyncDisposableStack();
  const { gleaner, learned, others } = await learnSite(site, stack);
  const counts = { right: 0, absent: 0, wrong: 0 };
  for (const { url, expected: expectedRecord } of others) {
    const result = learned && (await gleaner.extract({ url, extractor: 'site' }).catch(logVerbose));
    const [expected, actual] = [new Map(flattenValue(expectedRecord)), new Map(flattenValue(result?.data.data ?? {}))];
    for (const path of new Set([...expected.keys(), ...actual.keys()])) {
      const [expectedValue, value] = [expected.get(path), actual.get(path)];
      const verdict = value === expectedValue ? 'right' : value === undefined ? 'absent' : 'wrong';
      // That a page without the field gets no value earns nothing.
      if (expectedValue !== undefined || verdict === 'wrong') counts[verdict]++;
      if (verdict !== 'right')
        logVerbose(`  ${verdict}: ${url} ${path} is ${JSON.stringify(value)}, not ${JSON.stringify(expectedValue)}`);
    }
  }
  return { ...counts, browser: learned?.data.requiresBrowser };
}

/** Pages a second, with the manifest and with a render, at the crawl's defaults but for its delay. */
async function measureSpeed(site: BenchmarkSite) {
  await using stack = new AsyncDisposableStack();
  const { gleaner, others, home } = await learnSite(site, stack);
  const pages = Array.from({ length: TIMED_PAGES.learned }, (_, index) => others[index % others.length]!);
  const urls = pages.map(({ url }, index) => `${url}?visit=${index}`);
  const measureRate = async (method: keyof typeof TIMED_PAGES, params: object) => {
    const count = TIMED_PAGES[method];
    const out = join(home, `${method}.jsonl`);
    await gleaner.crawl({ urls: urls.slice(0, 5), delay: 0, out: join(home, `warm-${method}.jsonl`), ...params });
    const start = performance.now();
    await gleaner.crawl({ urls: urls.slice(0, count), maxPages: count, delay: 0, out, ...params });
    const seconds = (performance.now() - start) / 1000;
    const rows = readFileSync(out, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const right = rows.filter(({ url, name }) => name === pages[urls.indexOf(url)]?.expected.name).length;
    if (right < count)
      throw new Error(`${site.name}, ${method}: only ${right} rows are right, such as ${JSON.stringify(rows[0])}`);
    logVerbose(`${method}: ${count} pages in ${seconds.toFixed(2)} s`);
    return count / seconds;
  };
  const learned = await measureRate('learned', { extractor: 'site' });
  const rendered = await measureRate('rendered', { mode: 'browser', field: [`name=css:${site.nameSelector}`] });
  return { learned: Math.round(learned), rendered: Number(rendered.toFixed(1)), times: Math.round(learned / rendered) };
}

const sites = [
  ...createManualSites(join(flags.directory, 'root')),
  ...createAppSites(flags.directory),
  ...shops,
].filter(({ name }) => new RegExp(flags.only, 'i').test(name));
prepareSites(
  flags.directory,
  sites.map(({ name }) => name),
);
if (flags.speed) {
  for (const site of sites) if (site.nameSelector) console.log(site.name, await measureSpeed(site));
  process.exit();
}
const rows = [];
for (const site of sites) {
  if (flags.verbose) console.log(`\n== ${site.name}`);
  rows.push({ ...site, ...(await measureAccuracy(site)) });
}
console.table(Object.fromEntries(rows.map((row) => [row.name, row])), ['right', 'absent', 'wrong', 'browser']);
const groups = {
  All: rows,
  'Real software': rows.filter(({ isReal }) => isReal),
  'Held out': rows.filter(({ isHeldOut }) => isHeldOut),
  Fixtures: rows.filter(({ isReal }) => !isReal),
};
for (const [name, group] of Object.entries(groups)) {
  const [right = 0, absent = 0, wrong = 0] = (['right', 'absent', 'wrong'] as const).map((key) =>
    group.reduce((sum, row) => sum + row[key], 0),
  );
  const total = right + absent + wrong;
  if (total > 0)
    console.log(
      `${name}: ${group.length} sites, ${total} values, ${((100 * right) / total).toFixed(1)}% right, ${absent} absent, ${wrong} wrong`,
    );
}
