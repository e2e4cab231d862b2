import { hash } from 'node:crypto';
import { zstdCompressSync, zstdDecompressSync } from 'node:zlib';
import type { FetchOptions, FetchRequest, FetchResponse, Middleware } from '../../fetch/types.ts';

/** A larger body is downloaded again on every run. */
const MAX_STORED_BODY_BYTES = 16 * 2 ** 20;
/** RFC 9110, section 8.8.2.2: a file may change again within the second of its `Last-Modified`. */
const LAST_MODIFIED_RESOLUTION_MS = 1000;

export interface StoredResponse {
  /** JSON of the final URL and the headers. */
  head: string;
  /** Compressed with Zstandard. */
  body: Uint8Array;
}

/** Each entry belongs to the crawl that used it last, and is deleted with that crawl. */
export interface ResponseStore {
  /** Returns the entry, which then belongs to this crawl. */
  acquireResponse(key: string): Promise<StoredResponse | undefined>;
  saveResponse(key: string, response: StoredResponse): Promise<void>;
}

/**
 * Creates a middleware that makes GET requests conditional, and replaces a 304 with the stored response. Handlers then
 * run on that body, so changed fields or handlers never get stale records, and `auto` still renders where it must.
 */
export function createRevalidation(store: ResponseStore, { sessionId, locale, userAgent }: FetchOptions): Middleware {
  return async (request, next) => {
    if (!canRevalidate(request)) return next(request);
    const key = hash('sha256', JSON.stringify([request.url, request.headers, sessionId, locale, userAgent]));
    const stored = await store.acquireResponse(key);
    let response: FetchResponse | undefined;
    if (stored) {
      const { finalUrl, headers } = JSON.parse(stored.head) as Pick<FetchResponse, 'finalUrl' | 'headers'>;
      response = await next({ ...request, headers: { ...request.headers, ...getConditionalHeaders(headers) } });
      if (response.status === 304 && response.finalUrl === finalUrl) {
        const notes = [...response.notes, 'Not modified since the last run, so the stored response was read.'];
        // The stored headers describe the body. A 304 may omit them, or send its own `content-length`.
        return { ...response, status: 200, headers, body: zstdDecompressSync(stored.body), notes };
      }
    }
    // A 304 from a new redirect target says nothing about the stored body.
    if (!response || response.status === 304) response = await next(request);
    if (isStorable(response)) {
      const { finalUrl, headers, body } = response;
      await store.saveResponse(key, { head: JSON.stringify({ finalUrl, headers }), body: zstdCompressSync(body) });
    }
    return response;
  };
}

function canRevalidate({ kind, method, mode, headers }: FetchRequest): boolean {
  const isConditional = Object.keys(headers).some((name) => name.startsWith('if-') || name === 'range');
  return (kind === 'page' || kind === 'api') && method === 'GET' && mode !== 'browser' && !isConditional;
}

function isStorable({ status, headers, body }: FetchResponse): boolean {
  if (status !== 200 || typeof body === 'string' || body.length > MAX_STORED_BODY_BYTES) return false;
  return !/\bno-store\b/i.test(headers['cache-control'] ?? '') && getConditionalHeaders(headers) !== undefined;
}

function getConditionalHeaders({
  etag,
  date = '',
  'last-modified': modified = '',
}: Record<string, string>): Record<string, string> | undefined {
  if (etag) return { 'if-none-match': etag };
  const ageMs = (Date.parse(date) || Date.now()) - Date.parse(modified);
  return ageMs >= LAST_MODIFIED_RESOLUTION_MS ? { 'if-modified-since': modified } : undefined;
}
