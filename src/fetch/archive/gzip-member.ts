import { closeSync, createReadStream, fstatSync, openSync, readSync } from 'node:fs';
import { promisify } from 'node:util';
import { constants, crc32, createInflateRaw, deflateRaw, inflateRawSync } from 'node:zlib';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';

/** An open file whose size is known. */
export interface OpenFile {
  path: string;
  descriptor: number;
  size: number;
}

export interface GzipMember {
  /** The compressed length in bytes, with the header and trailer. */
  length: number;
  /** The uncompressed length, modulo 2^32. */
  size: number;
  /** The first uncompressed bytes. */
  prefix: Buffer;
}

/** A gzip header whose extra field has one `sl` (skip length) subfield of 8 bytes, as wget writes it. */
const HEADER = Buffer.from('1f8b08040000000000030c00736c0800', 'hex');
export const SKIP_HEADER_LENGTH = HEADER.length + 8;
const TRAILER_LENGTH = 8;
const [FHCRC, FEXTRA, FNAME, FCOMMENT] = [2, 4, 8, 16];
/** Most WARC headers fit the first size. The second is the limit. */
export const PREFIX_SIZES = [2048, 256 * 1024] as const;

export function openFile(path: string): OpenFile & Disposable {
  try {
    const descriptor = openSync(path, 'r');
    return { path, descriptor, size: fstatSync(descriptor).size, [Symbol.dispose]: () => closeSync(descriptor) };
  } catch (error) {
    throw new GleanerError('FILE_UNREADABLE', `Cannot read ${path}: ${getErrorMessage(error)}.`);
  }
}

export function readRange({ descriptor, size }: OpenFile, offset: number, length: number): Buffer {
  const buffer = Buffer.allocUnsafe(Math.max(Math.min(length, size - offset), 0));
  return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, offset));
}

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b;
}

/** Compresses one gzip member that states its own length, so that a scan can skip it without inflating it. */
export async function compressMember(bytes: Uint8Array): Promise<Buffer> {
  const deflated = await promisify(deflateRaw)(bytes);
  const member = Buffer.concat([HEADER, Buffer.alloc(8), deflated, Buffer.alloc(TRAILER_LENGTH)]);
  member.writeUInt32LE(member.length, HEADER.length);
  member.writeUInt32LE(bytes.length, HEADER.length + 4);
  member.writeUInt32LE(crc32(bytes), member.length - 8);
  member.writeUInt32LE(bytes.length, member.length - 4);
  return member;
}

/** The length that the member at `offset` states in its `sl` subfield. */
export function readSkipLength(file: OpenFile, offset: number): number | undefined {
  const header = readRange(file, offset, SKIP_HEADER_LENGTH);
  const hasSubfield =
    header.length === SKIP_HEADER_LENGTH &&
    isGzip(header) &&
    header[3] === FEXTRA &&
    header.subarray(10, 14).equals(HEADER.subarray(10, 14));
  const length = hasSubfield ? header.readUInt32LE(HEADER.length) : 0;
  return length > SKIP_HEADER_LENGTH + TRAILER_LENGTH ? length : undefined;
}

/** Measures the member at `offset`. Resolves to undefined if the file ends inside it, and rejects if it is corrupt. */
export async function inspectMember(file: OpenFile, offset: number): Promise<GzipMember | undefined> {
  const length = readSkipLength(file, offset);
  if (length === undefined) return inflateToEnd(file, offset);
  if (offset + length > file.size) return undefined;
  let prefix = Buffer.alloc(0);
  for (const size of PREFIX_SIZES) {
    const deflated = readRange(file, offset + SKIP_HEADER_LENGTH, Math.min(size, length - SKIP_HEADER_LENGTH));
    prefix = inflateRawSync(deflated, { finishFlush: constants.Z_SYNC_FLUSH });
    if (prefix.includes('\r\n\r\n')) break;
  }
  return { length, size: readRange(file, offset + length - 4, 4).readUInt32LE(), prefix };
}

async function inflateToEnd(file: OpenFile, offset: number): Promise<GzipMember | undefined> {
  const headerLength = measureHeader(readRange(file, offset, PREFIX_SIZES[0]));
  if (headerLength === undefined || offset + headerLength >= file.size) return undefined;
  const source = createReadStream(file.path, { start: offset + headerLength, end: file.size - 1 });
  const inflate = source.on('error', (error) => inflate.destroy(error)).pipe(createInflateRaw({ chunkSize: 65_536 }));
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of inflate as AsyncIterable<Buffer>) {
      if (size < PREFIX_SIZES[1]) chunks.push(chunk);
      size += chunk.length;
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR') return undefined;
    throw error;
  } finally {
    source.destroy();
  }
  const length = headerLength + inflate.bytesWritten + TRAILER_LENGTH;
  return offset + length > file.size ? undefined : { length, size: size % 2 ** 32, prefix: Buffer.concat(chunks) };
}

/** The length of an RFC 1952 header, or undefined if `bytes` end inside it. */
function measureHeader(bytes: Buffer): number | undefined {
  if (bytes.length >= 2 && !isGzip(bytes)) throw new Error('expected a gzip header');
  if (bytes.length < 12) return undefined;
  const flags = bytes[3]!;
  let length = flags & FEXTRA ? 12 + bytes.readUInt16LE(10) : 10;
  for (const flag of [FNAME, FCOMMENT]) {
    if (flags & flag && (length = bytes.indexOf(0, length) + 1) === 0) return undefined;
  }
  return flags & FHCRC ? length + 2 : length;
}
