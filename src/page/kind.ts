import { parseJson } from '../store/json.ts';

export type PageKind = 'html' | 'json' | 'xml' | 'text' | 'pdf' | 'binary';

/** The members of a `Page` that sniffing reads. */
interface SniffedPage {
  readonly body: Uint8Array | string;
  readonly contentType: string | undefined;
  readonly charset: string;
  readonly source: string;
}

const SNIFFED_LENGTH = 1024;
const HTML_START = /^(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*<(?:!doctype\s+html|html|head|body)[\s>]/is;
const XML_START = /^<(?:\?xml|rss|feed|urlset|sitemapindex)[\s>]/;
// oxlint-disable-next-line no-control-regex
const CONTROL_CHARACTERS = /[\0-\x08\x0e-\x1a\x1c-\x1f]/g;
const TEXT_TYPE = /^text\/|[/+-](?:javascript|ecmascript|typescript|ya?ml|toml|ndjson|jsonl|sh|sql|csv|markdown)$/;

/** Content sniffing. Servers often send a wrong Content-Type, so an unambiguous signature in the body overrides it. */
export function detectPageKind(page: SniffedPage): PageKind {
  const prefix = decodePrefix(page);
  if (prefix.startsWith('%PDF-')) return 'pdf';
  if (HTML_START.test(prefix)) return 'html';
  if ((prefix.match(CONTROL_CHARACTERS)?.length ?? 0) > prefix.length / 64)
    return getMediaType(page) === 'application/pdf' ? 'pdf' : 'binary';

  const type = getMediaType(page);
  if (/[/+]json$/.test(type)) return 'json';
  const isHtmlType = type === '' || type === 'text/html' || type === 'application/xhtml+xml';
  const isGenericType = type === 'text/plain' || type.endsWith('/octet-stream');
  if (isHtmlType || isGenericType) {
    if (/^[{[]/.test(prefix) && isJson(page.source)) return 'json';
    if (XML_START.test(prefix) && !/<html[\s>]/i.test(prefix)) return 'xml';
    return isHtmlType ? 'html' : 'text';
  }
  if (type === 'application/pdf') return 'pdf';
  if (/[/+]xml$/.test(type)) return 'xml';
  return TEXT_TYPE.test(type) ? 'text' : 'binary';
}

/** The Content-Type without its parameters, in lower case. */
export function getMediaType(page: SniffedPage): string {
  return page.contentType?.split(/[;,]/, 1)[0]!.trim().toLowerCase() ?? '';
}

/** Decodes only the first `SNIFFED_LENGTH` bytes, so that a large binary body is never decoded. */
function decodePrefix(page: SniffedPage): string {
  const { body } = page;
  const isText = typeof body === 'string' || page.charset.startsWith('UTF-16');
  return (
    isText ? page.source.slice(0, SNIFFED_LENGTH) : Buffer.from(body.subarray(0, SNIFFED_LENGTH)).toString()
  ).trimStart();
}

function isJson(text: string): boolean {
  try {
    return parseJson(text) !== undefined;
  } catch {
    // The text exceeds the JSON size limit; it can still be returned unparsed.
    return true;
  }
}
