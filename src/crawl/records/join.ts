import { hash } from 'node:crypto';
import { DatabaseSync } from 'node:sqlite';
import type { Cells, PageError, PageRecord } from '../row.ts';
import { DOWNLOAD_LABEL, getListKey, getPosition, type RecordLinks } from './page-data.ts';

/** A row before its columns are chosen. `url`, `status` and `finalUrl` are those of the deepest page that it reached. */
export interface JoinedRecord extends Pick<PageRecord, 'url' | 'status' | 'finalUrl' | 'error'> {
  values: Cells;
  /** `failed` stands for a list page that could not be read, and `empty` for an input row without results. */
  kind: 'record' | 'failed' | 'empty';
}

type PendingRecord = JoinedRecord & Pick<RecordLinks, 'followKey' | 'downloads'>;

const FINISH_BATCH_SIZE = 1000;

/**
 * Joins records with their detail pages and downloads, whichever is committed first (a symmetric hash join). Its state
 * is in a temporary database, so memory does not grow with the crawl.
 */
export class RecordJoin implements Disposable {
  /** Records that were dropped because an earlier page of their list had them. */
  duplicateCount = 0;
  #store: ReturnType<typeof openStore> | undefined;

  readonly #inputColumns: readonly string[];

  constructor(inputColumns: readonly string[] = []) {
    this.#inputColumns = inputColumns;
  }

  addPage(page: PageRecord): JoinedRecord[] {
    if (page.records?.isSuperseded) return [];
    const distinctPage = this.#dropDuplicates(page);
    const output: JoinedRecord[] = [];
    const { stage = 0, input } = getPosition(page);
    if (stage === 0 && page.label !== DOWNLOAD_LABEL) {
      const parent: PendingRecord = { url: page.url, status: 0, values: input ?? {}, kind: 'empty' };
      this.#joinPage(parent, distinctPage, output, input !== undefined);
      return output;
    }
    const store = this.#getStore();
    const key = getListKey(page);
    const { links: _links, markdown: _markdown, learned: _learned, ...stored } = distinctPage;
    store.insertPage.run(key, JSON.stringify(stored));
    for (const { json } of store.matchWaiting.all(key)) {
      const record = JSON.parse(json as string) as PendingRecord;
      if (record.downloads) this.#advance(record, output);
      else this.#joinPage(record, distinctPage, output, true);
    }
    return output;
  }

  /** Yields the records whose detail page or file never arrived, each with an error. */
  *finish(): Generator<JoinedRecord[]> {
    const store = this.#store;
    while (store) {
      const rows = store.takeUnmatched.all(FINISH_BATCH_SIZE).sort((a, b) => Number(a.rowid) - Number(b.rowid));
      if (rows.length === 0) return;
      const output: JoinedRecord[] = [];
      for (const { json, key } of rows) {
        const record = JSON.parse(json as string) as PendingRecord;
        if (record.downloads) this.#advance(this.#addDownloads(record), output);
        else output.push({ ...record, error: createNotFetchedError(key as string) });
      }
      yield output;
    }
  }

  [Symbol.dispose](): void {
    this.#store?.database.close();
    this.#store = undefined;
  }

  #getStore(): ReturnType<typeof openStore> {
    return (this.#store ??= openStore());
  }

  #dropDuplicates(page: PageRecord): PageRecord {
    const { items, records } = page;
    if (!items?.length || records?.digest === undefined) return page;
    const { insertSeen } = this.#getStore();
    // Digests are 64-bit hashes, so one that is combined with the list's is a compact key.
    const listHash = BigInt(`0x${hash('sha1', getListKey(page)).slice(0, 16)}`);
    const isNew = (digest: string): boolean =>
      insertSeen.run(BigInt.asIntN(64, BigInt(`0x${digest}`) ^ listHash)).changes > 0;
    const isNewPage = isNew(records.digest);
    const isKept = items.map((_, index) => {
      const identity = records.links?.[index]?.identity;
      return isNewPage && (identity === undefined || isNew(identity));
    });
    const keptItems = items.filter((_, index) => isKept[index]);
    this.duplicateCount += items.length - keptItems.length;
    return { ...page, items: keptItems, records: { links: records.links?.filter((_, index) => isKept[index]) } };
  }

  /** Adds the paths of the record's files, and the error of the first that failed or is missing. */
  #addDownloads({ downloads = [], ...record }: PendingRecord): PendingRecord {
    for (const [column, key] of downloads) {
      const page = this.#readPages(key)[0];
      const error = page ? page.error : createNotFetchedError(key);
      if (error) record.error ??= error;
      else (record.values[column] as unknown[]).push(page!.cells!.path);
    }
    return record;
  }

  /** Adds the records of `page` to `parent`. With `isOuterJoin`, a list without records keeps `parent` itself. */
  #joinPage(parent: PendingRecord, page: PageRecord, output: JoinedRecord[], isOuterJoin: boolean): void {
    const { url, status, finalUrl, error, items = [{}], records } = page;
    const cells = this.#renameInputKeys(page.cells);
    if (error && !page.items?.length) {
      const kind = parent.kind === 'empty' ? 'failed' : 'record';
      output.push({ url, status, finalUrl, error, values: { ...cells, ...parent.values }, kind });
      return;
    }
    if (items.length === 0 && isOuterJoin && !getPosition(page).pageIndex) {
      output.push({ url, status, finalUrl, error: parent.error, values: parent.values, kind: parent.kind });
    }
    for (const [index, item] of items.entries()) {
      const links = records?.links?.[index];
      const values = { ...cells, ...parent.values, ...this.#renameInputKeys(item) };
      const recordError: PageError | undefined = parent.error ?? links?.error ?? error;
      const kind = error && parent.kind === 'empty' ? 'failed' : 'record';
      const record: PendingRecord = { url, status, finalUrl, error: recordError, values, kind };
      if (links) this.#advance({ ...record, followKey: links.followKey, downloads: links.downloads }, output);
      else output.push(record);
    }
  }

  #advance(record: PendingRecord, output: JoinedRecord[]): void {
    const { downloads, followKey } = record;
    if (!downloads && followKey === undefined) return void output.push(record);
    const { insertWaiting } = this.#getStore();
    if (downloads) {
      // Files arrive roughly in order, so waiting for the last missing one wakes the record only a few times.
      const missing = downloads.findLast(([, key]) => this.#readPages(key).length === 0);
      if (missing) insertWaiting.run(missing[1], JSON.stringify(record), 0);
      else this.#advance(this.#addDownloads(structuredClone(record)), output);
      return;
    }
    const pages = this.#readPages(followKey!);
    // A paginated detail list may yet add pages, so the record waits even if it has matched.
    insertWaiting.run(followKey!, JSON.stringify(record), Number(pages.length > 0));
    for (const page of pages) this.#joinPage(record, page, output, true);
  }

  #readPages(key: string): PageRecord[] {
    const rows = this.#getStore().selectPages.all(key);
    return rows.map(({ json }) => JSON.parse(json as string) as PageRecord);
  }

  /** A page's keys are not known in advance, so one may have the name of an input column. */
  #renameInputKeys(cells: Cells | undefined): Cells | undefined {
    const columns = this.#inputColumns;
    if (!cells || !columns.some((column) => Object.hasOwn(cells, column))) return cells;
    return Object.fromEntries(
      Object.entries(cells).map(([key, value]) => [columns.includes(key) ? `data_${key}` : key, value]),
    );
  }
}

/** `key` is a request's `uniqueKey`: a prefix and the URL. */
function createNotFetchedError(key: string): PageError {
  const url = key.slice(key.indexOf(' ') + 1);
  const message = `${url} was not fetched: the crawl stopped at \`maxPages\` or \`maxDepth\`, or skipped the URL.`;
  return { code: 'LIMIT_EXCEEDED', message };
}

function openStore() {
  // An empty name gives a private database that spills to a temporary file.
  const database = new DatabaseSync('');
  database.exec(`PRAGMA journal_mode = OFF; PRAGMA cache_size = -20000;
    CREATE TABLE pages (key TEXT, json TEXT); CREATE INDEX pages_key ON pages (key);
    CREATE TABLE waiting (key TEXT, json TEXT, is_matched INTEGER); CREATE INDEX waiting_key ON waiting (key);
    CREATE INDEX waiting_unmatched ON waiting (is_matched) WHERE is_matched = 0;
    CREATE TABLE seen (hash INTEGER PRIMARY KEY) WITHOUT ROWID;
    BEGIN`);
  return {
    database,
    insertPage: database.prepare('INSERT INTO pages VALUES (?, ?)'),
    selectPages: database.prepare('SELECT json FROM pages WHERE key = ? ORDER BY rowid'),
    insertWaiting: database.prepare('INSERT INTO waiting VALUES (?, ?, ?)'),
    matchWaiting: database.prepare('UPDATE waiting SET is_matched = 1 WHERE key = ? RETURNING json'),
    takeUnmatched: database.prepare(`DELETE FROM waiting WHERE rowid IN
      (SELECT rowid FROM waiting WHERE is_matched = 0 ORDER BY rowid LIMIT ?) RETURNING rowid, key, json`),
    insertSeen: database.prepare('INSERT OR IGNORE INTO seen VALUES (?)'),
  };
}
