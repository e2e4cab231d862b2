import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { mkdir, open, readFile, rm } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { unescape } from 'node:querystring';
import { parse as parseDisposition } from 'content-disposition';
import { classifyPage, type PageClassification } from '../extract/classification/classify-page.ts';
import { getResponseError } from '../network/response-errors.ts';
import { createPage } from '../network/response.ts';
import { createUnwritableError } from '../store/downloads.ts';
import type { FetchClient, StreamedResponse } from './types.ts';

export interface DownloadedBody {
  response: StreamedResponse;
  /** The name that the server proposes. It is not safe as a path. */
  fileName: string;
  bytes: number;
  sha256: string;
}

/** An HTML body above this size is assumed to be content and is not classified. */
const MAX_CLASSIFIED_BYTES = 1024 * 1024;

const EXTENSIONS_BY_TYPE: Record<string, string> = {
  'text/plain': 'txt',
  'text/markdown': 'md',
  'image/svg+xml': 'svg',
};

/** Streams the body of `url` to `temporaryPath`, which the caller renames. A failure leaves no file. */
export async function streamToFile(
  client: FetchClient,
  url: string,
  temporaryPath: string,
  maxBytes?: number,
): Promise<DownloadedBody> {
  const response = await client.stream({ url }, { robots: true, maxBytes });
  try {
    assertNotErrorPage(response, {});
    await mkdir(dirname(temporaryPath), { recursive: true, mode: 0o700 });
    await rm(temporaryPath, { force: true });
    const written = await writeAndHash(response.body, temporaryPath);
    if (response.headers['content-type']?.includes('html') && written.bytes <= MAX_CLASSIFIED_BYTES) {
      assertNotErrorPage(response, classifyPage(createPage({ ...response, body: await readFile(temporaryPath) })));
    }
    return { response, fileName: getFileName(response), ...written };
  } catch (error) {
    await response.body[Symbol.asyncIterator]().return?.();
    // If the removal fails too, the directory was never usable, and the first error gives the cause.
    await rm(temporaryPath, { force: true }).catch(() => {});
    throw Error.isError(error) && 'syscall' in error ? createUnwritableError(dirname(temporaryPath), error) : error;
  }
}

/** An error page, a challenge or a login wall is not the file that was asked for. */
function assertNotErrorPage(response: StreamedResponse, classification: PageClassification): void {
  const error = getResponseError(response, classification, undefined);
  if (error) throw error;
}

async function writeAndHash(
  body: AsyncIterable<Uint8Array>,
  path: string,
): Promise<Pick<DownloadedBody, 'bytes' | 'sha256'>> {
  const hash = createHash('sha256');
  await using file = await open(path, 'wx');
  let bytes = 0;
  for await (const chunk of body) {
    hash.update(chunk);
    bytes += chunk.length;
    await file.writeFile(chunk);
  }
  await file.sync();
  return { bytes, sha256: hash.digest('hex') };
}

function getFileName({ headers, finalUrl }: StreamedResponse): string {
  const { pathname, hostname } = new URL(finalUrl);
  const proposed = getSuggestedFileName(headers['content-disposition'] ?? '');
  const name = proposed || unescape(pathname.split('/').findLast(Boolean) ?? '');
  if (extname(name)) return name;
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
  const extension = type.includes('/') ? (EXTENSIONS_BY_TYPE[type] ?? /\/(\w+)$/.exec(type)?.[1]) : undefined;
  return `${name || hostname}${extension ? `.${extension}` : ''}`;
}

/** Like a browser, accepts a `filename` in raw or percent-encoded UTF-8, which RFC 6266 does not allow. */
function getSuggestedFileName(header: string): string | undefined {
  const bytes = Buffer.from(header, 'latin1');
  const isRawUtf8 = bytes.toString('latin1') === header && isUtf8(bytes);
  const { filename } = parseDisposition(isRawUtf8 ? bytes.toString() : header).parameters;
  const unescaped = filename === undefined || header.includes('filename*') ? filename : unescape(filename);
  return unescaped?.includes('\ufffd') ? filename : unescaped;
}
