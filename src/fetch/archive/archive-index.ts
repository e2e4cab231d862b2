import { hash, randomUUID } from 'node:crypto';
import { existsSync, fstatSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import { GleanerError } from '../../core/errors.ts';
import { type OpenFile, openFile } from './gzip-member.ts';
import {
  computeRequestKey,
  KEY_HEADER,
  type KeyedRequest,
  REDACTED_HEADER,
  type ResponseVariant,
} from './request-key.ts';
import { readRecord, type RecordRange, type ScannedRecord, scanRecords, type StoredRecord } from './warc-reader.ts';

export interface IndexEntry extends RecordRange {
  fileIndex: number;
  /** `WARC-Date`, in milliseconds. */
  time: number;
}

export interface ArchivedResponse {
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
  isRedacted: boolean;
}

/** A smaller archive is indexed in about a second, so its index is not kept. */
const MIN_CACHED_BYTES = 128 * 1024 * 1024;
const MAX_CACHED_INDEXES = 4;
const SCHEMA = `PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
  CREATE TABLE records (key TEXT, id TEXT, concurrent_to TEXT, fileIndex INTEGER, offset INTEGER, length INTEGER, time INTEGER);
  CREATE TEMP TABLE requests (key TEXT, id TEXT, concurrent_to TEXT)`;
/** Other crawlers link a response to its request in either direction, and only the request has the method. */
const LINK_REQUESTS = `
  UPDATE records SET key = requests.key FROM requests WHERE requests.concurrent_to = records.id;
  UPDATE records SET key = requests.key FROM requests WHERE requests.id = records.concurrent_to;
  CREATE INDEX records_by_key ON records (key, time)`;

/** A directory's WARC files, or one file with those of its crawl's workers. */
function listArchiveFiles(path: string): string[] {
  const isDirectory = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const directory = isDirectory ? path : dirname(path);
  const workerPrefix = `${basename(path).replace(/\.warc\.gz$/i, '')}.worker-`;
  const names = (existsSync(directory) ? readdirSync(directory) : []).filter((name) =>
    isDirectory
      ? /\.warc(?:\.gz)?$/i.test(name)
      : name === basename(path) || (name.startsWith(workerPrefix) && /\.warc\.gz$/i.test(name)),
  );
  if (names.length > 0) return names.sort().map((name) => join(directory, name));
  throw new GleanerError(
    'FILE_UNREADABLE',
    `\`replay\` names ${path}, which ${isDirectory ? 'has no .warc or .warc.gz file' : 'does not exist'}.`,
  );
}

/** Finds the latest record of each request. The index is in SQLite, on disk, so memory does not grow with the archive. */
export class ArchiveIndex implements Disposable {
  readonly #resources: DisposableStack;
  readonly #files: OpenFile[];
  readonly #select: StatementSync;

  /** The index of a large archive is kept under `home`. */
  static async open(path: string, home: string | undefined): Promise<ArchiveIndex> {
    using resources = new DisposableStack();
    const files = listArchiveFiles(path).map((file) => resources.use(openFile(file)));
    const isLarge = files.reduce((sum, { size }) => sum + size, 0) >= MIN_CACHED_BYTES;
    const cachePath = isLarge && home !== undefined ? getCachePath(home, files) : undefined;
    const isCached = cachePath !== undefined && existsSync(cachePath);
    // SQLite keeps a database with an empty name in a temporary file.
    const database = resources.use(new DatabaseSync(isCached ? cachePath : '', { readOnly: isCached }));
    if (!isCached) await buildIndex(database, files);
    if (cachePath !== undefined && !isCached) saveIndex(database, cachePath);
    return new ArchiveIndex(database, files, resources.move());
  }

  private constructor(database: DatabaseSync, files: OpenFile[], resources: DisposableStack) {
    this.#resources = resources;
    this.#files = files;
    this.#select = database.prepare(
      'SELECT fileIndex, offset, length, time FROM records WHERE key = ? ORDER BY time DESC, rowid DESC LIMIT 1',
    );
  }

  findEntry(key: string): IndexEntry | undefined {
    return this.#select.get(key) as IndexEntry | undefined;
  }

  readEntry(entry: IndexEntry): Promise<StoredRecord> {
    return readRecord(this.#files[entry.fileIndex]!, entry);
  }

  /** Prefers the response that was recorded for `variant`, and otherwise takes the other HTTP variant. */
  findHttpEntry({ url, method, body }: KeyedRequest, variant: ResponseVariant = 'http'): IndexEntry | undefined {
    const findVariant = (name: ResponseVariant): IndexEntry | undefined =>
      this.findEntry(computeRequestKey({ url, method, body }, name));
    return findVariant(variant) ?? findVariant(variant === 'json' ? 'http' : 'json');
  }

  /** The HTTP message of a response, resource or revisit record. Undefined if a revisit's original is not in the archive. */
  async readResponse({ record, httpHeaders, body }: StoredRecord): Promise<ArchivedResponse | undefined> {
    const status = Number(record.httpHeaders?.statusCode ?? 200);
    if (record.warcType !== 'revisit') {
      const headers = record.warcType === 'resource' ? { 'content-type': record.warcContentType ?? '' } : httpHeaders;
      return { status, headers, body, isRedacted: Boolean(record.warcHeader(REDACTED_HEADER)) };
    }
    const entry = this.findEntry(record.warcPayloadDigest ?? '');
    const stored = entry && (await this.readEntry(entry));
    const original = stored?.record.warcType === 'revisit' ? undefined : stored && (await this.readResponse(stored));
    return original && { ...original, status, headers: { ...original.headers, ...httpHeaders } };
  }

  [Symbol.dispose](): void {
    this.#resources.dispose();
  }
}

/** The origin of the archive's first HTTP record. */
export async function findFirstOrigin(path: string): Promise<string | undefined> {
  using file = openFile(listArchiveFiles(path)[0]!);
  for await (const { record } of scanRecords(file)) {
    const url = URL.parse(record.warcTargetURI ?? '');
    if (url?.protocol.startsWith('http')) return url.origin;
  }
  return undefined;
}

/** Throws FILE_UNREADABLE unless each file that `path` names starts with a WARC record. */
export async function assertReplayable(path: string): Promise<void> {
  for (const filePath of listArchiveFiles(path)) {
    using file = openFile(filePath);
    await scanRecords(file).next();
  }
}

async function buildIndex(database: DatabaseSync, files: OpenFile[]): Promise<void> {
  database.exec(`${SCHEMA}; BEGIN`);
  const insertRecord = database.prepare('INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)');
  const insertRequest = database.prepare('INSERT INTO requests VALUES (?, ?, ?)');
  for (const [fileIndex, file] of files.entries()) {
    for await (const scanned of scanRecords(file)) {
      const { record, offset, length } = scanned;
      const ownKey = record.warcHeader(KEY_HEADER);
      const links = ownKey
        ? [null, null]
        : [record.warcHeader('WARC-Record-ID') ?? null, record.warcHeader('WARC-Concurrent-To') ?? null];
      const position = [fileIndex, offset, length, Date.parse(record.warcDate ?? '') || 0];
      const url = URL.parse(record.warcTargetURI ?? '');
      if (ownKey) {
        if (record.warcType !== 'request') insertRecord.run(ownKey, ...links, ...position);
      } else if (!url?.protocol.startsWith('http')) continue;
      else if (record.warcType === 'request') {
        const key = await computeForeignRequestKey(file, scanned, url.href);
        if (key) insertRequest.run(key, ...links);
      } else if (['response', 'resource', 'revisit'].includes(record.warcType)) {
        insertRecord.run(computeRequestKey({ url: url.href, method: 'GET' }, 'http'), ...links, ...position);
        // A revisit record names its body by this digest.
        if (record.warcType !== 'revisit' && record.warcPayloadDigest)
          insertRecord.run(record.warcPayloadDigest, null, null, ...position);
      }
    }
  }
  database.exec(`${LINK_REQUESTS}; COMMIT`);
}

/** Resolves to undefined for a GET, whose response is already indexed by its URL. */
async function computeForeignRequestKey(
  file: OpenFile,
  scanned: ScannedRecord,
  url: string,
): Promise<string | undefined> {
  if (scanned.blockPrefix.toString('latin1', 0, 4) === 'GET ') return undefined;
  const { record, body } = await readRecord(file, scanned);
  return computeRequestKey(
    { url, method: record.httpHeaders?.method ?? 'GET', body: Buffer.from(body).toString() },
    'http',
  );
}

function getCachePath(home: string, files: OpenFile[]): string {
  const signature = files.map(({ path, descriptor, size }) => [path, size, fstatSync(descriptor).mtimeMs]);
  return join(home, 'archive-indexes', `${hash('sha256', JSON.stringify(signature)).slice(0, 32)}.db`);
}

function saveIndex(database: DatabaseSync, path: string): void {
  const directory = dirname(path);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const older = readdirSync(directory).map((name) => join(directory, name));
  older.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  for (const stale of older.slice(MAX_CACHED_INDEXES - 1)) rmSync(stale, { force: true });
  const temporaryPath = `${path}.${randomUUID()}.tmp`;
  database.prepare('VACUUM INTO ?').run(temporaryPath);
  renameSync(temporaryPath, path);
}
