import { validateHeaderName, validateHeaderValue } from 'node:http';
import { unescape } from 'node:querystring';
import { GleanerError } from '../core/errors.ts';
import { type TransportRequest, encodeHeaderValue } from './transport-message.ts';
import type { FetchOptions, HttpRequest } from './types.ts';

/** Set by the transport; a caller's value would break message framing. */
const RESERVED_HEADERS = new Set([
  'connection',
  'content-length',
  'expect',
  'keep-alive',
  'transfer-encoding',
  'upgrade',
]);

function parseHttpUrl(text: string): URL {
  const url = parseWebUrl(text.trim());
  if (url) return url;
  const quotedUrl = JSON.stringify(removeCredentials(text).slice(0, 200));
  throw new GleanerError(
    'INPUT_INVALID',
    `${quotedUrl} is not an http or https URL. Give a whole one, such as https://example.com/.`,
  );
}

/** Validates `request`, and encodes its header values for the wire. */
export function createTransportRequest(request: HttpRequest): TransportRequest {
  const parsed = parseRequest(request);
  for (const [name, value] of Object.entries(parsed.headers)) parsed.headers[name] = encodeHeaderValue(value);
  return parsed;
}

/** Validates a request. The URL's userinfo moves to an Authorization header, so that it appears in no result. */
export function parseRequest({ url: text, method = 'GET', headers: rawHeaders, body }: HttpRequest): TransportRequest {
  const url = parseHttpUrl(text);
  const headers = normalizeHeaders(rawHeaders);
  if (url.username || url.password) {
    const credentials = Buffer.from(unescape(`${url.username}:${url.password}`));
    headers.authorization ??= `Basic ${credentials.toString('base64')}`;
    url.username = url.password = '';
  }
  return { url, method: method.toUpperCase(), headers, body };
}

/** Moves the userinfo of `text` to an Authorization header in `options`, which applies to the whole origin. */
export function moveCredentialsToHeaders<Options extends FetchOptions>(
  text: string,
  options: Options,
): [url: string, Options] {
  const { authorization } = createTransportRequest({ url: text }).headers;
  if (authorization === undefined) return [text, options];
  return [removeCredentials(text), { ...options, headers: { authorization, ...options.headers } }];
}

/** Validates `headers` and lower-cases their names. An error never quotes a value. */
export function normalizeHeaders(headers: Record<string, string> = {}): Record<string, string> {
  const entries = Object.entries(headers).map(([name, value]) => {
    try {
      validateHeaderName(name);
      validateHeaderValue(name, encodeHeaderValue(value));
    } catch {
      const message = `The header ${JSON.stringify(name)} has a character that HTTP forbids, such as a line break.`;
      throw new GleanerError('INPUT_INVALID', message);
    }
    return [name.toLowerCase(), value] as const;
  });
  return Object.fromEntries(entries.filter(([name]) => !RESERVED_HEADERS.has(name)));
}

/** `url` without its userinfo. */
export function removeCredentials(url: string): string {
  return url.replace(/^(\s*(?:https?:[/\\]*|[\w+.-]*:?\/\/))[^/\\?#]*@/i, '$1');
}

export function parseWebUrl(text: string, base?: string): URL | undefined {
  const url = URL.parse(text, base);
  return url?.protocol === 'http:' || url?.protocol === 'https:' ? url : undefined;
}
