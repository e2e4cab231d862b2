import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { setUpCrawl, buildTreeSite } from '../../../test/crawl.ts';
import { isPostgresMissing, startPostgres } from '../../../test/postgres.ts';
import { startWorker } from '../../../test/worker.ts';
import { Database } from '../../crawl/postgres/database.ts';

describe.skipIf(isPostgresMissing)('a crawl on a queue', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres[Symbol.asyncDispose]());

  async function setUpQueue(routes) {
    const context = await setUpCrawl(routes);
    const queue = await postgres.createDatabase();
    startWorker({ queue }, context.site.host);
    return { ...context, queue };
  }

  test('initializes an empty database concurrently', async () => {
    const url = await postgres.createDatabase();
    await using stack = new AsyncDisposableStack();
    const open = async () => stack.use(await Database.open(url, { signal: new AbortController().signal }));
    await expect(Promise.all([open(), open(), open(), open()])).resolves.toHaveLength(4);
  });

  test('reports database errors without the password', async () => {
    const { crawl, site } = await setUpCrawl();
    const newer = await postgres.createDatabase();
    await postgres.sql(newer, 'CREATE SCHEMA gleaner; CREATE TABLE gleaner.versions AS SELECT generate_series(1, 99)');
    const causes = {
      'from a newer Gleaner': newer,
      "ENCODING 'UTF8'": await postgres.createDatabase("ENCODING 'LATIN1' TEMPLATE template0"),
      'does not exist': newer.replace('/test_', '/missing_'),
      ENOENT: `${newer}/nowhere`,
      'percent-encoded': newer.replace('hunter2', '1/hunter2'),
    };
    for (const [cause, queue] of Object.entries(causes)) {
      const { message } = await crawl('/', { queue }).catch((error) => error);
      expect(message).toContain(cause);
      expect(message).not.toContain('hunter2');
    }
    expect(site.requests).toEqual([]);
    expect(await postgres.sql(newer, "SELECT count(*) FROM pg_tables WHERE schemaname LIKE 'gleaner%'")).toBe('1');
  });

  test('isolates its rows from another crawl of the same site', async () => {
    const { crawl, queue } = await setUpQueue(buildTreeSite(13));
    const [whole, part] = await Promise.all([crawl('/0', { queue }), crawl('/0', { queue, maxPages: 5 })]);
    expect(whole.rows).toEqual((await crawl('/0')).rows);
    expect(part.rows).toEqual(whole.rows.slice(0, 5));
  });

  test('is kept until another has replaced its table', async () => {
    const { crawl, gleaner, queue } = await setUpQueue(buildTreeSite(13));
    const out = 'rows.csv';
    await crawl('/0', { queue, out, maxPages: 4 });
    await expect(crawl('/gone', { queue, out })).rejects.toThrow('left as it was');
    expect(await gleaner.crawl({ queue, out, resume: true, maxPages: 9 })).toMatchObject({ pages: 9 });
    const { crawl_id: id } = await crawl('/1', { queue, out });
    expect(await postgres.sql(queue, 'SELECT DISTINCT crawl FROM gleaner.pages')).toBe(id);
  });

  test('stops when it is overwritten', async () => {
    const { crawl, gleaner, paramsAt, queue } = await setUpQueue(buildTreeSite(13));
    const out = 'rows.csv';
    const slow = gleaner.crawlRows(paramsAt('/0', { queue, out, delay: 1 }));
    await slow.next();
    await slow.return(undefined);
    await expect(crawl('/gone', { queue, out, overwrite: true })).rejects.toThrow('left as it was');
    expect(await postgres.sql(queue, 'SELECT active_run IS NULL FROM gleaner.crawls')).toBe('t');
  });
});
