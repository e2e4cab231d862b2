import { extname, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { GleanerError } from '../core/errors.ts';
import { getDocumentNotes } from '../extract/write/format.ts';
import type {
  ClientSettings,
  FetchClient,
  FetchResponse,
  FetchOptions,
  ExtractionResult,
  FieldSelector,
} from '../fetch/types.ts';
import { createPage } from '../network/response.ts';
import { removeCredentials } from '../network/request.ts';
import { LIMITS } from '../core/limits.ts';
import { Page, type PageSource } from '../page/page.ts';
import { readBytes } from '../store/text-file.ts';
import type { CallContext } from './tool.ts';

export interface SourceParams extends FetchOptions {
  url?: string | undefined;
  content?: string | undefined;
  file?: string | undefined;
  responseId?: string | undefined;
  baseUrl?: string | undefined;
}

export interface SourceReader<T> {
  selectors?: readonly FieldSelector[] | undefined;
  extract(page: Page, response?: FetchResponse): ExtractionResult<T> | Promise<ExtractionResult<T>>;
}

export interface SourceResult<T> {
  value: T;
  page: Page;
  response?: FetchResponse;
  origin: 'provided' | 'scrape' | 'stored';
}

const SOURCES = ['url', 'content', 'file', 'responseId'] as const;

const TYPES_BY_EXTENSION: Record<string, string> = {
  '.html': 'text/html',
  '.htm': 'text/html',
  '.xhtml': 'text/html',
  '.pdf': 'application/pdf',
  '.json': 'application/json',
  '.xml': 'application/xml',
  '.rss': 'application/xml',
  '.atom': 'application/xml',
  '.md': 'text/markdown',
  '.markdown': 'text/markdown',
  '.txt': 'text/plain',
  '.csv': 'text/csv',
};

/** Reads the one document that a call names: a URL, inline content, a file, a stored result or a session's live page. */
export async function readSource<T>(
  params: SourceParams,
  call: CallContext,
  reader: SourceReader<T>,
): Promise<SourceResult<T>> {
  const renderOption = (['steps', 'captureResponses', 'logs'] as const).find((name) => params[name]);
  if (renderOption && params.url === undefined) {
    throw new GleanerError(
      'INPUT_INVALID',
      `\`${renderOption}\` applies to a page that is loaded, and so needs a \`url\`.`,
    );
  }
  const result = await loadAndExtract(params, call, reader);
  const { page, response } = result;
  // The fetcher reports the decoding error of a response itself.
  if (!response && page.decodingError) call.sourceNotes?.push(page.decodingError);
  call.sourceNotes?.push(...(await getDocumentNotes(page)));
  return result;
}

async function loadAndExtract<T>(
  params: SourceParams,
  call: CallContext,
  reader: SourceReader<T>,
): Promise<SourceResult<T>> {
  assertSingleSource(params);
  if (params.url !== undefined) {
    await using client = openClient(params, call);
    const { value, response } = await client.load(params.url, {
      selectors: reader.selectors,
      async extract(page, candidate) {
        const reading = await reader.extract(page, candidate);
        return { ...reading, value: { value: reading.value, page } };
      },
    });
    return { ...value, response, origin: 'scrape' };
  }
  const source = await loadLocalSource(params, call);
  return { ...source, value: (await reader.extract(source.page, source.response)).value };
}

export function openClient(
  options: FetchOptions,
  { runtime, signal }: CallContext,
  settings?: ClientSettings,
): FetchClient {
  return runtime.fetcher.createClient(options, { signal, cache: true, ...settings });
}

export function assertSingleSource(params: SourceParams): void {
  const given = SOURCES.filter((name) => params[name] !== undefined);
  if (given.length > 1) {
    throw new GleanerError('EXTRACT_SOURCE_AMBIGUOUS', `${given.join(' and ')} each name a source. Give only one.`);
  }
}

/** Rejects a text above `LIMITS.lines`, for operations that allocate an object per line. */
export function assertLineLimit(text: string): string {
  if (text.length <= LIMITS.lines || text.split('\n', LIMITS.lines + 1).length <= LIMITS.lines) return text;
  const message = `The text has more than ${LIMITS.lines.toLocaleString('en')} lines. Read it whole, or narrow it first.`;
  throw new GleanerError('LIMIT_EXCEEDED', message);
}

async function loadLocalSource(params: SourceParams, call: CallContext): Promise<Omit<SourceResult<never>, 'value'>> {
  const { content, file, responseId, sessionId, baseUrl } = params;
  const url = baseUrl && removeCredentials(baseUrl);
  if (url !== undefined && !URL.canParse(url)) {
    throw new GleanerError(
      'INPUT_INVALID',
      `baseUrl must be an absolute URL, such as https://example.com/, not ${url}.`,
    );
  }
  if (content !== undefined) return { page: createSniffedPage(content, url), origin: 'provided' };
  if (file !== undefined)
    return { page: await loadFilePage(file, { url, encoding: params.encoding }, call), origin: 'provided' };
  if (responseId !== undefined)
    return { page: await loadStoredPage(responseId, { ...params, baseUrl: url }, call), origin: 'stored' };
  const response = sessionId === undefined ? undefined : await call.runtime.fetcher.getInteractivePage(sessionId);
  if (response) return { page: createPage(response), response, origin: 'scrape' };
  const noLivePage = sessionId === undefined ? '' : `The session ${sessionId} has no open page. `;
  throw new GleanerError('EXTRACT_INPUT_MISSING', `${noLivePage}Give a source: url, content or responseId.`);
}

async function loadFilePage(
  file: string,
  source: Omit<PageSource, 'body'>,
  { caller, runtime }: CallContext,
): Promise<Page> {
  if (caller === 'agent') throw new GleanerError('INPUT_INVALID', 'An agent cannot read local files. Pass content.');
  const body = file === '-' ? await buffer(process.stdin) : readBytes(resolve(runtime.cwd, file));
  const contentType = TYPES_BY_EXTENSION[extname(file).toLowerCase()];
  return contentType
    ? new Page({ ...source, body, contentType })
    : createSniffedPage(body, source.url, source.encoding);
}

async function loadStoredPage(
  responseId: string,
  { sessionId, baseUrl, encoding }: SourceParams,
  call: CallContext,
): Promise<Page> {
  const { createSessionFilter, openResultStore } = await import('./result/open.ts');
  const { page, text, value } = call.runtime.use(openResultStore).get(responseId, createSessionFilter(call, sessionId));
  if (page) return new Page({ ...page, url: baseUrl ?? page.url, encoding });
  return createSniffedPage(text ?? JSON.stringify(value), baseUrl);
}

/** `Page` sniffs PDF, JSON and XML; only an HTML fragment needs detection here. */
function createSniffedPage(body: Uint8Array | string, url: string | undefined, encoding?: string): Page {
  const plain = new Page({ body, url, encoding, contentType: 'text/plain' });
  const isHtml = plain.kind === 'html' || (plain.kind === 'text' && looksLikeHtml(plain.source));
  return isHtml ? new Page({ body, url, encoding, contentType: 'text/html' }) : plain;
}

function looksLikeHtml(text: string): boolean {
  // Markdown may contain HTML tags, so Markdown syntax is tested first.
  if (/^(?:#{1,6} |```)/m.test(text) && !/<(?:pre|script|style)[\s>]/i.test(text.split('```', 1)[0]!)) return false;
  return /^\s*<[a-z!]|<\/[a-z][\w-]*>|<(?:br|p|img|li)[\s/>]/i.test(text);
}
