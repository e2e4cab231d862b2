// Compares mode auto with mode browser on small apps in real frameworks, through the built command.
// Usage: node bench/rendering/run.ts DIRECTORY [APP]. The apps are installed and built in DIRECTORY, once.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createTemporaryDirectory, runCommand } from '../software/instance.ts';
import { APPS } from './apps.ts';
import { PRODUCTS } from './apps/catalog.js';

const COMMAND = join(import.meta.dirname, '../../dist/gleaner.js');
const FIELDS = { name: 'css:h1', price: 'css:.price', review: 'css:.review' };
const [directory, appName] = process.argv.slice(2);
if (!directory) throw new Error('Usage: node bench/rendering/run.ts DIRECTORY [APP]');

/** Runs the command with a new home directory, so that no verdict carries over. */
async function runGleaner(urls: string[], args: string[]) {
  await using stack = new AsyncDisposableStack();
  const cwd = createTemporaryDirectory(stack);
  writeFileSync(join(cwd, 'urls.txt'), urls.join('\n'));
  const options = { cwd, env: { ...process.env, GLEANER_HOME: cwd }, maxBuffer: Infinity };
  const { stdout, stderr } = await runCommand(
    process.execPath,
    [COMMAND, ...args, '--urls-file', 'urls.txt', '--delay', '0', '--timeout-seconds', '60', '--log-format', 'json'],
    options,
  );
  const events = stderr.split('\n').flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
  const renders = events.filter(({ type, mode }) => type === 'request.start' && mode === 'browser');
  const readRows = () =>
    readFileSync(join(cwd, 'out.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return {
    items: args[0] === 'batch' ? JSON.parse(stdout).data : readRows(),
    renderCount: new Set(renders.map(({ url }) => url)).size,
  };
}

async function readFields(urls: string[], mode: string) {
  const fields = Object.entries(FIELDS).flatMap(([name, selector]) => ['--field', `${name}=${selector}`]);
  const { items, renderCount } = await runGleaner(urls, ['crawl', ...fields, '--mode', mode, '--out', 'out.jsonl']);
  return { rows: urls.map((url) => items.find((row) => row.url === url)), renderCount };
}

async function readContent(urls: string[], mode: string) {
  const { items, renderCount } = await runGleaner(urls, [
    'batch',
    '--only-main-content',
    '--format',
    'text',
    '--mode',
    mode,
    '--json',
  ]);
  return { pages: items.map(({ result }) => result?.data.text.split(/\s+/) ?? []), renderCount };
}

function countSharedWords(words: string[], expected: string[]): number {
  const groups = Map.groupBy(expected, (word) => word);
  return words.filter((word) => groups.get(word)?.pop() !== undefined).length;
}

const formatShare = (count: number, total: number) => `${((100 * count) / total).toFixed(2)}%`;

const totals = {
  pages: 0,
  fields: 0,
  agreed: 0,
  correct: 0,
  renderedForFields: 0,
  words: 0,
  shared: 0,
  renderedForContent: 0,
};
const table: Record<string, unknown> = {};
function addRow(name: string, counts: typeof totals) {
  table[name] = {
    'fields agree': formatShare(counts.agreed, counts.fields),
    'fields correct': formatShare(counts.correct, counts.fields),
    'rendered (fields)': formatShare(counts.renderedForFields, counts.pages),
    'words agree': formatShare(counts.shared, counts.words),
    'rendered (content)': formatShare(counts.renderedForContent, counts.pages),
  };
}

for (const app of APPS.filter(({ name }) => appName === undefined || name === appName)) {
  await using stack = new AsyncDisposableStack();
  const origin = await app.start(stack, resolve(directory));
  for (const variant of app.variants) {
    const urls = PRODUCTS.map(({ id }) => `${origin}/${variant}/${id}`);
    const [{ rows: autoRows, renderCount: renderedForFields }, { rows: browserRows }] = [
      await readFields(urls, 'auto'),
      await readFields(urls, 'browser'),
    ];
    const [{ pages: autoPages, renderCount: renderedForContent }, { pages: browserPages }] = [
      await readContent(urls, 'auto'),
      await readContent(urls, 'browser'),
    ];
    const counts = {
      pages: urls.length,
      fields: 0,
      agreed: 0,
      correct: 0,
      words: 0,
      shared: 0,
      renderedForFields,
      renderedForContent,
    };
    for (const { id, name, price, reviews } of PRODUCTS) {
      for (const [field, expected] of Object.entries({ name, price, review: reviews[0] })) {
        counts.fields++;
        counts.agreed += Number(autoRows[id][field] === browserRows[id][field]);
        counts.correct += Number(autoRows[id][field] === expected);
      }
      counts.words += Math.max(autoPages[id].length, browserPages[id].length);
      counts.shared += countSharedWords(autoPages[id], browserPages[id]);
    }
    addRow(`${app.name}, ${variant}`, counts);
    for (const [name, count] of Object.entries(counts)) totals[name] += count;
  }
}
addRow('All', totals);
console.table(table);
process.exitCode = Math.min(totals.agreed / totals.fields, totals.shared / totals.words) < 0.995 ? 1 : 0;
