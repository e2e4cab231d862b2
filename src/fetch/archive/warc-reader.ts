import { brotliDecompressSync, gunzipSync, unzipSync, zstdDecompressSync } from 'node:zlib';
import { AsyncIterReader, WARCParser, type WARCRecord } from 'warcio';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { inspectMember, isGzip, type OpenFile, PREFIX_SIZES, readRange } from './gzip-member.ts';

/** A record's position in its file, compressed if the file is. */
export interface RecordRange {
  offset: number;
  length: number;
}

export interface ScannedRecord extends RecordRange {
  /** Only its WARC headers are readable. */
  record: WARCRecord;
  /** The first bytes of its block. */
  blockPrefix: Buffer;
}

export interface StoredRecord {
  record: WARCRecord;
  /** Lower-case names. */
  httpHeaders: Record<string, string>;
  /** Without transfer or content encoding. */
  body: Uint8Array;
}

const RECORD_SEPARATOR_LENGTH = 4;
const DECOMPRESSORS: Record<string, (bytes: Uint8Array, options: { maxOutputLength: number }) => Buffer> = {
  gzip: unzipSync,
  'x-gzip': unzipSync,
  deflate: unzipSync,
  br: brotliDecompressSync,
  zstd: zstdDecompressSync,
};

/**
 * Yields each complete record of a `.warc` or `.warc.gz` file, in constant memory. A truncated last record, which a
 * killed writer leaves, ends the scan. warcio's own iterator is not used, because it never returns on such a file.
 */
export async function* scanRecords(file: OpenFile): AsyncGenerator<ScannedRecord> {
  const isCompressed = isGzip(readRange(file, 0, 2));
  for (let offset = 0; offset < file.size;) {
    const scanned = await (isCompressed ? scanCompressed : scanUncompressed)(file, offset).catch((error: unknown) => {
      throw createCorruptionError(file, offset, error);
    });
    if (!scanned) return;
    yield scanned;
    offset += scanned.length;
  }
}

async function scanCompressed(file: OpenFile, offset: number): Promise<ScannedRecord | undefined> {
  const member = await inspectMember(file, offset);
  if (!member) return undefined;
  const header = await parseHeader(member.prefix);
  if (!header) throw new Error('expected the end of a WARC header');
  if (member.size > header.size + PREFIX_SIZES[0] / 64) {
    throw new Error('several records share one gzip member. Decompress the file with gunzip');
  }
  return { ...header, offset, length: member.length };
}

async function scanUncompressed(file: OpenFile, offset: number): Promise<ScannedRecord | undefined> {
  for (const size of PREFIX_SIZES) {
    const header = await parseHeader(readRange(file, offset, size));
    if (header) return offset + header.size > file.size ? undefined : { ...header, offset, length: header.size };
    if (offset + size >= file.size) return undefined;
  }
  throw new Error('expected the end of a WARC header');
}

/** Resolves to undefined if `prefix` ends inside the header. */
async function parseHeader(
  prefix: Buffer,
): Promise<(Omit<ScannedRecord, keyof RecordRange> & { size: number }) | undefined> {
  if (!'WARC/'.startsWith(prefix.toString('latin1', 0, 5))) throw new Error('expected a WARC record');
  const length = prefix.indexOf('\r\n\r\n') + 4;
  if (length < 4) return undefined;
  const record = await parseRecord(prefix.subarray(0, length), false);
  if (!/^\d+$/.test(record.warcHeader('Content-Length') ?? '')) throw new Error('expected a Content-Length header');
  return {
    record,
    blockPrefix: prefix.subarray(length),
    size: length + record.warcContentLength + RECORD_SEPARATOR_LENGTH,
  };
}

async function parseRecord(bytes: Uint8Array, parseHttp: boolean): Promise<WARCRecord> {
  const record = await WARCParser.parse(new AsyncIterReader([bytes], null), { parseHttp });
  if (!record) throw new Error('expected a WARC record');
  return record;
}

/** Reads one record that `scanRecords` found. */
export async function readRecord(file: OpenFile, { offset, length }: RecordRange): Promise<StoredRecord> {
  const options = { maxOutputLength: LIMITS.archiveRecordBytes };
  try {
    if (length > options.maxOutputLength) throw new RangeError(`it exceeds ${options.maxOutputLength} bytes`);
    const bytes = readRange(file, offset, length);
    const record = await parseRecord(isGzip(bytes) ? gunzipSync(bytes, options) : bytes, true);
    if (record.warcHeader('WARC-Truncated')) throw new Error('the crawler that wrote it truncated its body');
    const {
      'content-encoding': contentEncoding = '',
      'transfer-encoding': transferEncoding = '',
      'content-length': contentLength,
      'set-cookie': _cookies,
      ...httpHeaders
    } = Object.fromEntries(record.httpHeaders?.headers ?? []) as Record<string, string>;
    let body = await record.readFully();
    if (/chunked/i.test(transferEncoding)) {
      const chunks = new AsyncIterReader([body], null, true);
      body = await chunks.readFully();
      if (chunks.errored) throw new Error('its chunked body is incomplete');
    } else if (record.warcType === 'response' && body.length > 0 && body.length < Number(contentLength)) {
      throw new Error(`its body has ${body.length} of ${contentLength} bytes`);
    }
    return { record, httpHeaders, body: decompressBody(body, contentEncoding.trim().toLowerCase(), options) };
  } catch (error) {
    throw createCorruptionError(file, offset, error);
  }
}

function decompressBody(body: Uint8Array, encoding: string, options: { maxOutputLength: number }): Uint8Array {
  // Browser-based crawlers store the decoded body under the original `content-encoding: gzip`.
  const isDecoded = body.length === 0 || (encoding.endsWith('gzip') && !isGzip(body));
  return isDecoded || !Object.hasOwn(DECOMPRESSORS, encoding) ? body : DECOMPRESSORS[encoding]!(body, options);
}

function createCorruptionError({ path }: OpenFile, offset: number, cause: unknown): GleanerError {
  const message = `Cannot read the WARC record at byte ${offset} of ${path}: ${getErrorMessage(cause)}.`;
  return new GleanerError('FILE_UNREADABLE', message, {}, { cause });
}
