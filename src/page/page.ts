import type { Document } from 'domhandler';
import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { getElementsByTagName } from './elements.ts';
import {
  decodeBytes,
  encodeQuery,
  encodeUtf8,
  isValidEncoding,
  sniffEncoding,
  toBuffer,
  validateEncoding,
} from './encoding.ts';
import { detectPageKind, getMediaType, type PageKind } from './kind.ts';
import { parseHtml, parseXml } from './parse.ts';

export type { PageKind };

export interface PageSource {
  /** Bytes as served, or text that is already decoded (inline content, a rendered DOM). */
  body: Uint8Array | string;
  /** Where the body came from, after redirects. Relative links stay relative without it. */
  url?: string | undefined;
  /** The Content-Type header. */
  contentType?: string | undefined;
  /** An encoding label that overrides the header and the page's own declaration. */
  encoding?: string | undefined;
}

// Most links are already as the URL parser would write them, and testing for that is several times cheaper than parsing.
const SUFFIX = String.raw`(?:[?#][\w!#$%&(-/:;=?@[\]~]*)?`;
const PATH = String.raw`(?=/)(?:/[\w!$&(-\-:;=@~][\w!$%&(-.:;=@~]*){0,30}/?${SUFFIX}`;
const PLAIN_PATH = new RegExp(`^${PATH}$`);
const PLAIN_URL = new RegExp(String.raw`^https?://(?:(?!xn--)[a-z\d-]+\.){1,9}[a-z]+${PATH}$`);

/** One document, decoded once and parsed once, each on first use. Nothing may change its tree. */
export class Page {
  readonly body: Uint8Array | string;
  readonly url: string | undefined;
  readonly contentType: string | undefined;
  readonly encoding: string | undefined;
  readonly #memoCache = new Map<(page: Page) => unknown, unknown>();
  #document: Document | undefined;

  constructor({ body, url, contentType, encoding }: PageSource) {
    if (encoding !== undefined) validateEncoding(encoding);
    this.body = body;
    this.url = url;
    this.contentType = contentType;
    this.encoding = encoding;
  }

  /** Computes `derive(page)` once for this page; `derive` must be a module-level function. */
  memoize<T>(derive: (page: Page) => T): T {
    let value = this.#memoCache.get(derive);
    if (value === undefined && !this.#memoCache.has(derive)) this.#memoCache.set(derive, (value = derive(this)));
    return value as T;
  }

  get kind(): PageKind {
    return this.memoize(detectPageKind);
  }

  /** The body as text. */
  get source(): string {
    return this.memoize(decodeSource);
  }

  get charset(): string {
    return this.memoize(sniffCharset);
  }

  /** A message for the user if the body is text with bytes that are invalid in `charset`. */
  get decodingError(): string | undefined {
    return this.memoize(describeDecodingError);
  }

  get document(): Document {
    return (this.#document ??= parseDocument(this));
  }

  /** A link as a browser would follow it, `<base href>` included; undefined when it is not a URL. */
  resolveUrl(href: string): string | undefined {
    const base = this.memoize(getBaseUrl);
    if (href[0] === '/' && base?.root !== undefined && PLAIN_PATH.test(href)) return base.root + href;
    if (href[0] === 'h' && PLAIN_URL.test(href)) return href;
    const url = URL.parse(href, base?.url)?.href;
    const hasLegacyQuery = url?.startsWith('http') && href.includes('?') && !this.charset.startsWith('UTF-');
    return hasLegacyQuery ? URL.parse(encodeQuery(href.trim(), this.charset), base?.url)?.href : url;
  }
}

function sniffCharset(page: Page): string {
  const label = page.encoding ?? /;\s*charset\s*=\s*["']?([^\s"';,]+)/i.exec(page.contentType ?? '')?.[1];
  // A string is already decoded; its charset only determines how the queries of its links are encoded.
  if (typeof page.body === 'string') return sniffEncoding(new Uint8Array(), label, 0);
  // Browsers honour a meta tag anywhere in the head. One that a JSON string quotes means nothing.
  return sniffEncoding(page.body, label, getMediaType(page).endsWith('json') ? 4 : 65_536);
}

function describeDecodingError(page: Page): string | undefined {
  const { body, charset, kind } = page;
  if (typeof body === 'string' || kind === 'pdf' || kind === 'binary' || isValidEncoding(body, charset))
    return undefined;
  return `The body has bytes that are not valid ${charset}, which became U+FFFD. Its encoding is undeclared or declared wrongly: set \`encoding\`, for example to windows-1252.`;
}

/** Limits the line count, because splitting or normalizing many short lines takes many times their size in memory. */
function decodeSource(page: Page): string {
  const text = decodeBody(page);
  const { documentLines: maxLines } = LIMITS;
  const exceedsLineLimit = (end: string): boolean => text.split(end, maxLines + 1).length > maxLines;
  if (text.length <= maxLines || !['\n', '\r'].some(exceedsLineLimit)) return text;
  const message = `The document has more than ${maxLines.toLocaleString('en')} lines. Keep it with saveToFile.`;
  throw new GleanerError('LIMIT_EXCEEDED', message);
}

function decodeBody(page: Page): string {
  const { body } = page;
  if (typeof body === 'string') return body.startsWith('\ufeff') ? body.slice(1) : body;
  return decodeBytes(body, page.charset);
}

function parseDocument(page: Page): Document {
  if (page.kind === 'xml') return parseXml(page.source);
  return parseHtml(getMarkup(page), { isXhtml: getMediaType(page) === 'application/xhtml+xml' });
}

/** The body as UTF-8. One that already is stays undecoded, so that the parser decodes only what is read. */
function getMarkup(page: Page): Buffer {
  const { body } = page;
  // Only `source` enforces the line limit, which a shorter body cannot exceed.
  const isUsable = typeof body !== 'string' && page.charset === 'UTF-8' && body.length <= LIMITS.documentLines;
  const bytes = isUsable ? toBuffer(body) : encodeUtf8(page.source);
  // A browser drops NUL from text.
  if (bytes.includes(0)) return encodeUtf8(page.source.replaceAll('\0', ''));
  return isUsable && bytes.toString('latin1', 0, 3) === '\xef\xbb\xbf' ? bytes.subarray(3) : bytes;
}

/** The document base URL and, for an HTTP URL, its prefix before the path. */
function getBaseUrl(page: Page): { url: string; root: string | undefined } | undefined {
  const href = getElementsByTagName(page, 'base').find(({ attribs }) => attribs.href !== undefined)?.attribs.href;
  const declared = href === undefined ? null : URL.parse(href, page.url);
  const url =
    declared && !/^(?:data|javascript):/.test(declared.href) ? declared.href : URL.parse(page.url ?? '')?.href;
  return url === undefined ? undefined : { url, root: /^https?:\/\/[^/]+/.exec(url)?.[0] };
}
