import type { Readable } from 'node:stream';
import type { HttpContext } from './request-context.ts';
import type { RateLimit } from './types.ts';

/** One request on the wire. Header names are lower case. */
export interface TransportRequest {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body?: string | undefined;
  /** The `Crawl-delay` of the host's robots.txt. */
  crawlDelayMs?: number;
  rateLimit?: Partial<RateLimit> | undefined;
}

export interface TransportResponse {
  status: number;
  /** Without `set-cookie`. */
  headers: Record<string, string>;
  setCookies: string[];
  body: Readable;
  /** A sentence for the result's `notes`. */
  note?: string;
}

export type SendRequest = (request: TransportRequest, context: HttpContext) => Promise<TransportResponse>;

/** A middleware of the HTTP transport. It runs for each redirect. */
export type Interceptor = (
  request: TransportRequest,
  context: HttpContext,
  next: SendRequest,
) => Promise<TransportResponse>;

export function discardBody({ body }: { body: Readable }): void {
  body.on('error', () => {}).destroy();
}

/** Node represents header values as latin1 strings, one character for each byte. */
export function decodeHeaderValue(value: string): string {
  return Buffer.from(value, 'latin1').toString();
}

export function encodeHeaderValue(value: string): string {
  return Buffer.from(value).toString('latin1');
}
