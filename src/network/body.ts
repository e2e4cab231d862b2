import { finished, pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip, createZstdDecompress } from 'node:zlib';
import { GleanerError } from '../core/errors.ts';
import type { TransportResponse } from './transport-message.ts';

export const ACCEPT_ENCODING = 'gzip, br, zstd';

const chunkSize = 128 * 1024;
/** RFC 9659 limits the zstd window to 8 MiB. */
const zstdParams = { [constants.ZSTD_d_windowLogMax]: 23 };
const DECODERS = new Map<string, () => Transform>([
  ['gzip', () => createUnzip({ chunkSize })],
  ['x-gzip', () => createUnzip({ chunkSize })],
  ['deflate', () => createUnzip({ chunkSize })],
  ['br', () => createBrotliDecompress({ chunkSize })],
  ['zstd', () => createZstdDecompress({ chunkSize, params: zstdParams })],
]);
const MAX_CODINGS = 3;

/** Decodes the content codings. An unknown coding, such as "none", is ignored, as in browsers. */
export function decompressBody({ status, headers, body }: TransportResponse, method: string): Readable {
  const codings = headers['content-encoding'];
  if (!codings || method === 'HEAD' || status === 204 || status === 304 || headers['content-length'] === '0')
    return body;
  const decoders = codings.split(',').flatMap((coding) => DECODERS.get(coding.trim().toLowerCase()) ?? []);
  return decoders.slice(-MAX_CODINGS).reduceRight((input, create) => pipeline(input, create(), () => {}), body);
}

/** Yields the chunks of `body`, and throws LIMIT_EXCEEDED past `maxBytes`. */
export async function* limitBodySize(body: Readable, maxBytes: number, url: string): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of body as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > maxBytes) throw createBodyTooLargeError(url, maxBytes);
    yield chunk;
  }
}

/** Reads `body` into an unpooled buffer, which can be transferred to a worker thread, and frees its chunks. */
export function readBody(body: Readable, maxBytes: number, url: string): Promise<Buffer> {
  // Events cost a fraction of an async iterator, and this runs for every page.
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let size = 0;
    body.on('data', (chunk: Uint8Array) => {
      size += chunk.length;
      if (size > maxBytes) body.destroy(createBodyTooLargeError(url, maxBytes));
      else chunks.push(chunk);
    });
    finished(body, (error) => {
      if (error ?? size > maxBytes) return reject(error ?? createBodyTooLargeError(url, maxBytes));
      const buffer = Buffer.allocUnsafeSlow(size);
      chunks.reduce((offset, chunk) => (buffer.set(chunk, offset), offset + chunk.length), 0);
      chunks.forEach(freeBuffer);
      resolve(buffer);
    });
  });
}

/** Whether `bytes` spans its memory, so that it shares none with a pool or with another HTTP/2 stream. */
export function isWholeBuffer(bytes: Uint8Array | string): bytes is Uint8Array<ArrayBuffer> {
  return typeof bytes !== 'string' && bytes.length === bytes.buffer.byteLength && bytes.length > 0;
}

/**
 * Frees the memory of a whole buffer that nothing reads any more. Left to the garbage collector, the bodies of a crawl
 * cause a full collection after every few dozen pages.
 */
export function freeBuffer(bytes: Uint8Array | string): void {
  try {
    if (isWholeBuffer(bytes)) bytes.buffer.transfer(0);
  } catch {
    // Memory that a native module owns cannot be detached.
  }
}

export function createBodyTooLargeError(url: string, maxBytes: number): GleanerError {
  const message = `The body of ${url} is larger than ${maxBytes.toLocaleString('en')} bytes. Raise maxBytes to read it.`;
  return new GleanerError('LIMIT_EXCEEDED', message);
}
