// A handler crawl posts MediaWiki's search form, pages through the results and reads each article. It must give one
// record for each article after ten kills, on both frontiers: node bench/crawl/mediawiki-search.ts
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startPostgres } from '../../test/postgres.ts';
import { startMediaWiki } from '../software/mediawiki.ts';
import { createWorkspace } from './command.ts';

const KILL_COUNT = 10;
const HANDLERS = `
import { appendFileSync } from 'node:fs';

export const onEvent = ({ type }) => type === 'request.end' && appendFileSync('responses.log', '.');

export default {
  default({ $, enqueueRequests }) {
    const form = $('#searchform');
    const body = new URLSearchParams({ title: form.find('[name=title]').val(), search: 'sanded', fulltext: '1' });
    enqueueRequests([{ url: form.attr('action'), body, label: 'results' }]);
  },
  results({ enqueueLinks }) {
    enqueueLinks({ selector: '.mw-search-result-heading', label: 'article', userData: { query: 'sanded' } });
    enqueueLinks({ selector: 'a.mw-nextlink', label: 'results' });
  },
  article({ request, extractFields, emitRecord }) {
    emitRecord({ ...request.userData, ...extractFields({ title: 'css:h1', price: 'css:.infobox tr:last-child td' }) });
  },
};`;

await using wiki = await startMediaWiki({ pageCount: 200 });
await using postgres = await startPostgres();
const formatRecords = (records) => records.map(({ query, title, price }) => `${query} ${title} ${price}`).sort();
const expected = formatRecords(wiki.pages.map(({ title, price }) => ({ query: 'sanded', title, price: `$${price}` })));

for (const queue of [undefined, await postgres.createDatabase()]) {
  await using workspace = createWorkspace();
  writeFileSync(join(workspace.path, 'handlers.mjs'), HANDLERS);
  const log = join(workspace.path, 'responses.log');
  const countResponses = () => (existsSync(log) ? readFileSync(log).length : 0);
  const shared = ['--handlers', 'handlers.mjs', ...(queue ? ['--queue', queue] : [])];
  const flags = '--delay 0 --per-host-concurrency 3 --max-pages 1000 --out articles.csv --resume'.split(' ');
  const startCrawl = () => workspace.startCommand(['crawl', `${wiki.origin}/index.php/Main_Page`, ...flags, ...shared]);
  const startWorker = () => workspace.startCommand(['worker', '--allow-private', new URL(wiki.origin).host, ...shared]);
  for (let kill = 0; kill < KILL_COUNT; kill++) {
    const processes = [startCrawl(), ...(queue ? [startWorker()] : [])];
    const killAt = countResponses() + 2 + Math.floor(Math.random() * 16);
    while (countResponses() < killAt) await sleep(5);
    await sleep(Math.random() * 50);
    for (const { signal } of await Promise.all(processes.map((child) => child.kill()))) assert.equal(signal, 'SIGKILL');
  }
  if (queue) startWorker();
  const { output } = await startCrawl().exited;
  assert.deepEqual(formatRecords(workspace.readCsv('articles.csv')), expected);
  console.log(
    `${queue ? 'PostgreSQL' : 'SQLite'}: ${output.total_rows} records from ${output.pages} pages after ${KILL_COUNT} kills`,
  );
}
