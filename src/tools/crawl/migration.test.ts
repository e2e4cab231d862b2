import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { getPaths, readTable } from '../../../test/crawl.ts';
import { setUp } from '../../../test/gleaner.ts';
import { isPostgresMissing, startPostgres } from '../../../test/postgres.ts';
import { HOST, PAGES, startReleaseSite } from '../../../test/release-0.1/site.ts';
import { startWorker } from '../../../test/worker.ts';

const FIXTURES = join(import.meta.dirname, '../../../test/release-0.1');

async function setUpReleaseHome() {
  const { home, open } = await setUp();
  const index = join(home, 'crawls/index.db');
  mkdirSync(join(home, 'crawls'));
  copyFileSync(join(FIXTURES, 'crawl-index.db'), index);
  using database = new DatabaseSync(index);
  const [localId, sharedId] = database
    .prepare('SELECT id FROM crawls ORDER BY started')
    .all()
    .map(({ id }) => id as string);
  copyFileSync(join(FIXTURES, 'crawl-frontier.db'), join(home, `crawls/${localId}.db`));
  return { gleaner: open({ allowPrivate: [HOST] }), localId, sharedId };
}

async function expectCompleteResume(gleaner, params) {
  await using site = await startReleaseSite();
  expect(await gleaner.crawl(params)).toMatchObject({ pages: 6, ok_pages: 5, skipped: { file: 1 } });
  const summary = await gleaner.crawl({ ...params, resume: true, out: 'rows.csv' });
  const rows = readTable(summary.out);
  expect(getPaths(rows).sort()).toEqual(Object.keys(PAGES).sort());
  expect(rows.filter((row) => row.heading !== row.title || row.error)).toEqual([]);
  expect(summary).toMatchObject({ queued: 0, skipped: { file: 1 } });
  expect(site.paths.filter((path) => ['/0', '/1', '/3', '/4', '/5'].includes(path))).toEqual([]);
}

test('resumes a killed SQLite crawl of release 0.1', async () => {
  const { gleaner, localId } = await setUpReleaseHome();
  await expectCompleteResume(gleaner, { crawlId: localId });
});

test.skipIf(isPostgresMissing)('resumes a PostgreSQL crawl of release 0.1, whose worker was killed', async () => {
  const { gleaner, sharedId } = await setUpReleaseHome();
  const postgres = await startPostgres();
  onTestFinished(() => postgres[Symbol.asyncDispose]());
  const queue = await postgres.createDatabase();
  await postgres.restore(queue, gunzipSync(readFileSync(join(FIXTURES, 'queue.sql.gz'))));
  const crawl = (params) => (params.resume && startWorker({ queue }, HOST), gleaner.crawl(params));
  await expectCompleteResume({ crawl }, { crawlId: sharedId, queue });
});
