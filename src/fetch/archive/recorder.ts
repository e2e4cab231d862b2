import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { replaceSecrets } from '../../core/redact.ts';
import type { ContextMiddleware, FetchContext } from '../chain.ts';
import type { CapturedResponse, FetchRequest, FetchResponse } from '../types.ts';
import type { ArchivedOutcome, ArchivedPageState } from './outcome.ts';
import {
  computeRequestKey,
  getHttpVariant,
  KEY_HEADER,
  REDACTED_HEADER,
  redactSecretFields,
  type ResponseVariant,
} from './request-key.ts';
import type { RecordInput, WarcWriter } from './warc-writer.ts';

const CREDENTIAL_NAME = /auth|token|cookie|secret|key|sess|sid\b|[cx]srf/i;
const FRAMING_HEADERS = new Set([
  'content-encoding',
  'content-length',
  'transfer-encoding',
  'connection',
  'keep-alive',
]);
const ARCHIVED_REQUEST_HEADERS = ['accept', 'accept-language', 'content-type'];
/** These say nothing about the site. */
const UNARCHIVED_CODES = new Set([
  'ABORTED',
  'INTERNAL_ERROR',
  'BROWSER_UNAVAILABLE',
  'STORE_UNAVAILABLE',
  'QUEUE_UNAVAILABLE',
]);
const MIN_SECRET_LENGTH = 8;

/** Appends each response, or the error in its place, to `writer` before the caller sees it. */
export function createRecorder(writer: WarcWriter): ContextMiddleware {
  return async (request, context, next) => {
    const targets: string[] = [];
    let isRedirectRefused = false;
    const onRedirect = async (url: string): Promise<void> => {
      targets.push(url);
      isRedirectRefused = true;
      await context.onRedirect!(url);
      isRedirectRefused = false;
    };
    let response: FetchResponse;
    try {
      response = await next(request, context.onRedirect ? { ...context, onRedirect } : context);
    } catch (error) {
      const builder = new RecordBuilder(request, context);
      // A crawl refuses a redirect to a page that it already has, and a replay must be able to do the same.
      if (isRedirectRefused) await writer.append(builder.buildRedirects([request.url, ...targets]));
      else if (error instanceof GleanerError && !UNARCHIVED_CODES.has(error.code))
        await writer.append(builder.buildError(error));
      throw error;
    }
    // The earlier response that a 304 confirms stays the latest record.
    if (response.status === 304) return response;
    const append = async (body: FetchResponse['body']): Promise<void> => {
      const records = new RecordBuilder(request, context).buildResponse({ ...response, body });
      await writer.append(records);
    };
    if (response.stream && response.status < 300)
      return { ...response, stream: teeStream(response, request.kind === 'robots', append) };
    if (Buffer.byteLength(response.body) <= LIMITS.archiveBodyBytes) await append(response.body);
    else response.notes.push(describeOversizedBody(response));
    return response;
  };
}

/** Passes the stream on, and archives it once it has ended. robots.txt is read only up to a limit, so its prefix counts. */
async function* teeStream(
  response: FetchResponse,
  keepsPrefix: boolean,
  append: (body: Uint8Array) => Promise<void>,
): AsyncGenerator<Uint8Array> {
  let chunks: Uint8Array[] | undefined = [];
  let size = 0;
  for await (const chunk of response.stream!) {
    if ((size += chunk.length) > LIMITS.archiveBodyBytes) chunks = undefined;
    chunks?.push(chunk);
    if (keepsPrefix && size > LIMITS.robotsBytes) await append(Buffer.concat(chunks!));
    yield chunk;
  }
  if (chunks) await append(Buffer.concat(chunks));
  else response.notes.push(describeOversizedBody(response));
}

function describeOversizedBody({ url }: FetchResponse): string {
  return `${url} was not archived: its body exceeds ${LIMITS.archiveBodyBytes} bytes.`;
}

/** Turns the outcome of one request into WARC records that hold no credentials. */
class RecordBuilder {
  readonly #request: FetchRequest;
  readonly #secrets: string[];
  readonly #capturePatterns: readonly string[] | undefined;

  constructor(request: FetchRequest, context: FetchContext) {
    this.#secrets = listSecrets(request, context);
    this.#request = { ...request, url: this.#redact(request.url), body: request.body && this.#redact(request.body) };
    this.#capturePatterns = context.options.captureResponses;
  }

  buildResponse(response: FetchResponse): RecordInput[] {
    const isRendered = response.mode === 'browser' && this.#request.kind !== 'api';
    return isRendered ? this.#buildRender(response) : this.#buildExchange(response);
  }

  /** The transport follows redirects and reports only their URLs, so each is stored as a 302. */
  buildRedirects(urls: readonly string[]): RecordInput[] {
    return urls
      .slice(1)
      .flatMap((location, index) => this.#buildPair(index === 0, urls[index]!, 302, { location }, new Uint8Array()));
  }

  buildError({ code, message, details }: GleanerError): RecordInput[] {
    const variant =
      this.#request.mode === 'browser' && this.#request.kind === 'page' ? 'rendered' : getHttpVariant(this.#request);
    return [this.#buildOutcome(variant, { error: { code, message, details: { ...details, retryable: false } } })];
  }

  #buildExchange({ redirects, finalUrl, status, headers, body }: FetchResponse): RecordInput[] {
    const bytes = typeof body === 'string' ? Buffer.from(body) : body;
    return [
      ...this.buildRedirects([...redirects, finalUrl]),
      ...this.#buildPair(redirects.length === 0, finalUrl, status, headers, bytes),
    ];
  }

  #buildPair(
    isFirstHop: boolean,
    target: string,
    status: number,
    headers: Record<string, string>,
    body: Uint8Array,
  ): RecordInput[] {
    const request = isFirstHop
      ? { ...this.#request, steps: [] }
      : { url: this.#redact(target), method: 'GET', body: undefined };
    const url = new URL(request.url);
    url.hash = '';
    const key = computeRequestKey(request, getHttpVariant(this.#request));
    const response = this.#buildResponseRecord(url.href, status, headers, body, key);
    const requestBody = Buffer.from(redactSecretFields(request.body ?? ''));
    const requestHeaders = Object.entries(this.#request.headers).filter(([name]) =>
      ARCHIVED_REQUEST_HEADERS.includes(name),
    );
    return [
      response,
      {
        type: 'request',
        url: url.href,
        statusline: `${request.method} ${url.pathname}${url.search} HTTP/1.1`,
        warcHeaders: { 'WARC-Concurrent-To': response.warcHeaders!['WARC-Record-ID']!, [KEY_HEADER]: key },
        httpHeaders: {
          host: url.host,
          ...Object.fromEntries(requestHeaders),
          ...(request.body && { 'content-length': String(requestBody.length) }),
        },
        body: requestBody,
      },
    ];
  }

  #buildResponseRecord(
    url: string,
    status: number,
    headers: Record<string, string>,
    original: Uint8Array,
    key: string,
  ): RecordInput {
    const { body, warcHeaders } = this.#buildBody(original, key);
    const httpHeaders = { ...this.#filterHeaders(headers), 'content-length': String(body.length) };
    return {
      type: 'response',
      url,
      statusline: `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? 'Unknown'}`,
      httpHeaders,
      warcHeaders,
      body,
    };
  }

  /** Each DOM is a resource record and each captured response a response record. A metadata record lists them. */
  #buildRender(response: FetchResponse): RecordInput[] {
    const records: RecordInput[] = [];
    const addCapture = ({ url, status, json }: CapturedResponse): { url: string; status: number; key: string } => {
      const key = randomUUID();
      const body = Buffer.from(JSON.stringify(json ?? null));
      records.push(
        this.#buildResponseRecord(this.#redact(url), status, { 'content-type': 'application/json' }, body, key),
      );
      return { url, status, key };
    };
    const addState = (
      url: string,
      content: FetchResponse['body'],
      captures: CapturedResponse[] | undefined,
    ): ArchivedPageState => {
      const key = randomUUID();
      const isDom = typeof content === 'string';
      const { body, warcHeaders } = this.#buildBody(isDom ? Buffer.from(content) : content, key);
      const contentType = isDom
        ? 'text/html; charset=utf-8'
        : (response.headers['content-type'] ?? 'application/octet-stream');
      records.push({
        type: 'resource',
        url: `urn:dom:${this.#redact(url)}`,
        warcHeaders: { ...warcHeaders, 'Content-Type': contentType },
        body,
      });
      return { url, key, isDom, responses: captures?.map(addCapture) };
    };
    const {
      finalUrl,
      redirects,
      status,
      headers,
      notes,
      discoveredUrls,
      failedRequests,
      axTree,
      laterPages = [],
    } = response;
    const states = [
      addState(finalUrl, response.body, response.responses),
      ...laterPages.map((page) => addState(page.url, page.body, page.responses)),
    ];
    const head = {
      finalUrl,
      redirects,
      status,
      headers: this.#filterHeaders(headers),
      notes,
      discoveredUrls,
      failedRequests,
      axTree,
    };
    return [...records, this.#buildOutcome('rendered', { head, states, capturePatterns: this.#capturePatterns })];
  }

  #buildOutcome(variant: ResponseVariant, outcome: ArchivedOutcome): RecordInput {
    const request = variant === 'rendered' ? this.#request : { ...this.#request, steps: [] };
    const warcHeaders = { [KEY_HEADER]: computeRequestKey(request, variant), 'Content-Type': 'application/json' };
    return {
      type: 'metadata',
      url: request.url,
      warcHeaders,
      body: Buffer.from(this.#redact(JSON.stringify(outcome))),
    };
  }

  #buildBody(original: Uint8Array, key: string): { body: Uint8Array; warcHeaders: Record<string, string> } {
    const warcHeaders = { 'WARC-Record-ID': `<urn:uuid:${randomUUID()}>`, [KEY_HEADER]: key };
    if (this.#secrets.length === 0) return { body: original, warcHeaders };
    const encoding = isUtf8(original) ? 'utf8' : 'latin1';
    const text = Buffer.from(original.buffer, original.byteOffset, original.length).toString(encoding);
    const redacted = this.#redact(text);
    return redacted === text
      ? { body: original, warcHeaders }
      : { body: Buffer.from(redacted, encoding), warcHeaders: { ...warcHeaders, [REDACTED_HEADER]: 'true' } };
  }

  #filterHeaders(headers: Record<string, string>): Record<string, string> {
    const entries = Object.entries(headers).filter(
      ([name]) => !FRAMING_HEADERS.has(name) && !CREDENTIAL_NAME.test(name),
    );
    // Chromium joins repeated headers with a newline, which would end the header.
    return Object.fromEntries(entries.map(([name, value]) => [name, this.#redact(value).replace(/[\r\n]+/g, ', ')]));
  }

  #redact(text: string): string {
    return replaceSecrets(text, this.#secrets);
  }
}

/** The credentials that a page may echo. A cookie such as `consent=accepted` is not one, and its word must stay in the text. */
function listSecrets({ headers }: FetchRequest, { session }: FetchContext): string[] {
  const stored = [...session.getCookies(), ...session.getItems()]
    .filter(
      (item) =>
        ('httpOnly' in item && item.httpOnly) ||
        CREDENTIAL_NAME.test(item.name) ||
        !/^(?:[a-z ]{1,15}|\d{1,15})$/i.test(item.value),
    )
    .map(({ value }) => value);
  const sent = Object.entries(headers).flatMap(([name, value]) =>
    CREDENTIAL_NAME.test(name) ? [value, ...value.split(/[ ;=]/)] : [],
  );
  const typed =
    session.id === undefined
      ? []
      : Object.keys(process.env).flatMap((name) => (name.startsWith('GLEANER_SECRET_') ? process.env[name]! : []));
  return [...stored, ...sent, ...typed].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
}
