import { renameSync, rmSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import type { RecordReader } from '../frontier.ts';
import { getPosition } from '../records/page-data.ts';
import type { CrawlRecord } from '../registry.ts';
import type { PageRecord } from '../row.ts';
import { type BuiltRow, RowBuilder } from '../row-builder.ts';
import { CrawlStatistics } from '../statistics.ts';

/**
 * - `gone`: the server says that the page does not exist.
 * - `failed`: its content is unknown.
 * - `unreached`: only an earlier run has read it.
 */
export type PageState = 'ok' | 'gone' | 'failed' | 'unreached';

export interface SnapshotMetadata {
  columns: readonly string[];
  fillRates: Record<string, number>;
}

/** A row is `ok`, `failed` if it stands for a failed page, or `incomplete` if its detail page or download failed. */
const SCHEMA = `PRAGMA journal_mode = OFF;
  CREATE TABLE rows (value TEXT NOT NULL, page_url TEXT NOT NULL, state TEXT NOT NULL);
  CREATE TABLE pages (url TEXT PRIMARY KEY, found_on TEXT, state TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE metadata (value TEXT NOT NULL);
  BEGIN`;

/**
 * Atomically writes a crawl's rows and page states to an SQLite file, against which the next run is compared.
 * `beforePublish` may query and extend the file; `goneNextUrls` are the pages that `next` led to and that do not exist.
 */
export async function writeSnapshot(
  path: string,
  { plan }: CrawlRecord,
  reader: Pick<RecordReader, 'readPages'>,
  beforePublish?: (database: DatabaseSync, goneNextUrls: string[]) => Promise<void>,
): Promise<void> {
  const draftPath = `${path}.partial`;
  rmSync(draftPath, { force: true });
  {
    using database = new DatabaseSync(draftPath);
    database.exec(SCHEMA);
    const insertRow = database.prepare('INSERT INTO rows VALUES (?, ?, ?)');
    // Several requests may have one URL. If any of them failed, so did the page.
    const insertPage = database.prepare(`INSERT INTO pages VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET state = excluded.state WHERE excluded.state = 'failed'`);
    using rowBuilder = new RowBuilder(plan);
    const statistics = new CrawlStatistics(plan.scope.seed);
    const goneNextUrls: string[] = [];
    const addRows = (rows: BuiltRow[]): void => {
      statistics.addRows(rows);
      for (const { row, url, kind, error } of rows)
        insertRow.run(JSON.stringify(row), url, kind === 'failed' ? 'failed' : error ? 'incomplete' : 'ok');
    };
    for await (const pages of reader.readPages()) {
      for (const page of pages) {
        const state = getPageState(page);
        insertPage.run(page.url, page.foundOn ?? null, state);
        if (state === 'gone' && getPosition(page).pageIndex) goneNextUrls.push(page.url);
        addRows(rowBuilder.addPage(page));
      }
    }
    for (const rows of rowBuilder.finish()) addRows(rows);
    // The error row of a missing page is no record.
    database.exec(
      "DELETE FROM rows WHERE state = 'failed' AND page_url IN (SELECT url FROM pages WHERE state = 'gone')",
    );
    const { columns } = rowBuilder;
    const metadata: SnapshotMetadata = { columns, fillRates: statistics.getFillRates(columns) };
    database.prepare('INSERT INTO metadata VALUES (?)').run(JSON.stringify(metadata));
    database.exec('COMMIT');
    await beforePublish?.(database, goneNextUrls);
  }
  renameSync(draftPath, path);
}

export function readMetadata(database: DatabaseSync, schema: 'main' | 'baseline'): SnapshotMetadata {
  return JSON.parse(
    database.prepare(`SELECT value FROM ${schema}.metadata`).get()!.value as string,
  ) as SnapshotMetadata;
}

function getPageState({ error, status }: PageRecord): PageState {
  if (!error) return 'ok';
  // An HTTP_ERROR with status 200 is a "not found" page.
  return error.code === 'HTTP_ERROR' && [200, 404, 410].includes(status) ? 'gone' : 'failed';
}
