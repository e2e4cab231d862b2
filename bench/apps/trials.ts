// Checks the built command against real front-end libraries: node bench/apps/trials.ts [TRIAL...]
import { deepStrictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getProduct } from '../site.ts';
import { bundleApp, startAppServer, TABLE_ROWS } from './server.ts';

using scratch = mkdtempDisposableSync(join(tmpdir(), 'gleaner-trials-'));
const { origin, server } = await startAppServer();
server.unref();

const createRange = (length: number) => Array.from({ length }, (_, index) => index);
let crawlCount = 0;

async function runGleaner(...args: string[]) {
  const command = [join(import.meta.dirname, '../../dist/gleaner.js'), ...args, '--json'];
  const options = { cwd: scratch.path, env: { ...process.env, GLEANER_HOME: scratch.path }, maxBuffer: Infinity };
  return JSON.parse((await promisify(execFile)(process.execPath, command, options)).stdout);
}

async function crawlRows(start: string, ...args: string[]) {
  const out = join(scratch.path, `${++crawlCount}.jsonl`);
  await runGleaner('crawl', start, '--delay', '0', '--max-pages', '1000', '--out', out, ...args);
  return readFileSync(out, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Each trial is named for its app, throws on a wrong result, and returns a summary. */
const TRIALS: Record<string, () => Promise<string>> = {
  async 'datatables pages'() {
    const fields = ['--field', 'name=css:td:nth-child(1)', '--field', 'price=css:td:nth-child(2)'];
    const rows = await crawlRows(`${origin}/datatables/`, '--each', 'tbody tr', '--next', '.next', ...fields);
    deepStrictEqual(
      rows.map(({ name, price }) => ({ name, price })),
      TABLE_ROWS,
    );
    return `${rows.length} of ${TABLE_ROWS.length} rows by the Next button`;
  },

  async 'datatables searches'() {
    const queries = createRange(50).map((index) => `Lamp ${100 + index}`);
    const searches = queries.flatMap((value) => [
      { fill: { selector: 'input', value } },
      { read: { format: 'text', scope: 'tbody' } },
    ]);
    writeFileSync(
      join(scratch.path, 'steps.json'),
      JSON.stringify([{ navigate: `${origin}/datatables/` }, ...searches]),
    );
    const { data } = await runGleaner('browser', 'steps.json');
    deepStrictEqual(
      data.steps.flatMap(({ text }) => text?.match(/Lamp \d+/g) ?? []),
      queries,
    );
    return `${queries.length} of ${queries.length} debounced searches`;
  },

  async 'ag-grid cells'() {
    const selectors = ['--selectors', 'cells=[role=gridcell]', '--selectors', 'headers=[role=columnheader]'];
    const { data } = await runGleaner('extract', `${origin}/ag-grid/`, '--scroll', '--limit', '5000', ...selectors);
    deepStrictEqual(
      data.fields.headers,
      createRange(30).map((column) => `C${column}`),
    );
    deepStrictEqual(
      data.fields.cells,
      createRange(3000).map((index) => `r${Math.floor(index / 30)}c${index % 30}`),
    );
    return '100 rows of 30 columns';
  },

  async 'vue-hash routes'() {
    const rows = await crawlRows(`${origin}/vue-hash/`, '--field', 'price=css:.price');
    const formatProduct = ({ name, price }) => `${name} ${price}`;
    const expected = createRange(150).map(getProduct).map(formatProduct);
    deepStrictEqual(rows.map(({ h1, price }) => formatProduct({ name: h1, price })).sort(), expected.sort());
    return '150 of 150 hash routes, half of them without an href';
  },

  async 'cookieconsent refusal'() {
    const { data } = await runGleaner('extract', `${origin}/cookieconsent/`, '--selectors', 'heading=h1');
    deepStrictEqual(data.fields.heading, ['Analytics: false']);
    return 'content after consent, with analytics refused';
  },
};

const filters = process.argv.slice(2);
for (const [name, runTrial] of Object.entries(TRIALS)) {
  if (filters.length > 0 && !filters.some((filter) => name.includes(filter))) continue;
  await bundleApp(name.split(' ')[0]!);
  try {
    console.log(`${name}: ${await runTrial()}`);
  } catch (error) {
    console.error(`${name}: FAILED: ${error.message.slice(0, 2000)}${error.stdout ?? ''}`);
    process.exitCode = 1;
  }
}
