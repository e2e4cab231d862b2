import type { Response } from 'playwright';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { Page } from '../../page/page.ts';
import type { ForwardProxy } from '../../network/forward-proxy.ts';
import { readBody } from '../../network/body.ts';
import { decodeHeaderValue } from '../../network/transport-message.ts';
import type { RenderJob } from '../render-job.ts';
import { createRedirectLoopError } from '../errors.ts';
import {
  toHeaderRecord,
  type RequestInterceptor,
  type PausedRequest,
  type NavigationObserver,
} from '../interceptor.ts';

export interface LoadedDocument {
  url: string;
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
}

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const MAX_UNSTREAMED_BYTES = 1024 * 1024;
/** These headers describe the encoded body, or would make Chromium download it. */
const DROPPED_HEADERS = ['content-encoding', 'content-length', 'transfer-encoding', 'content-disposition'];

/**
 * Loads the main-frame documents of one render. Most bodies are read here before Chromium receives them, so that size,
 * type and encoding are checked by the same code as over HTTP.
 */
export class DocumentLoader implements NavigationObserver {
  readonly originHeaders: NavigationObserver['originHeaders'];
  readonly blockedHostnames: NavigationObserver['blockedHostnames'];
  /** Every URL that the main frame requested, in order. */
  readonly urls: string[] = [];
  /** The most recent document response. It has no body if it was streamed to Chromium. */
  document: (Omit<LoadedDocument, 'body'> & { body?: Uint8Array }) | undefined;
  readonly #earlyResult = Promise.withResolvers<LoadedDocument>();
  readonly #job: RenderJob;
  readonly #maxBytes: number;
  readonly #proxy: ForwardProxy | undefined;
  #maxUrlCount = LIMITS.redirects + 1;

  constructor(job: RenderJob, maxBytes: number, proxy: ForwardProxy | undefined, blockedHostnames?: readonly string[]) {
    this.originHeaders = getOriginHeaders(job);
    this.blockedHostnames = blockedHostnames;
    this.#job = job;
    this.#maxBytes = maxBytes;
    this.#proxy = proxy;
    this.#earlyResult.promise.catch(() => {});
  }

  /** Settles when there is nothing to render: resolves with a non-HTML response, or rejects with the load error. */
  get earlyResult(): Promise<LoadedDocument> {
    return this.#earlyResult.promise;
  }

  fail(error: unknown): void {
    this.#earlyResult.reject(error);
  }

  /** Allows a further chain of redirects, for a navigation that a step starts. */
  resetRedirectLimit(): void {
    this.#maxUrlCount = this.urls.length + LIMITS.redirects + 1;
  }

  /** Records a document that did not pass through the interceptor. */
  adoptDocument(document: Omit<LoadedDocument, 'body'>): void {
    if (this.urls.at(-1) !== document.url) this.urls.push(document.url);
    this.document = document;
  }

  /** Records a document that a service worker served, and applies the checks that interception would have made. */
  async adoptWorkerResponse(response: Response): Promise<void> {
    const [url, status] = [response.url(), response.status()];
    if (this.#proxy?.isProxyErrorStatus(status)) throw await this.#proxy.createError(url, status);
    if (url !== this.#job.url.split('#', 1)[0]) {
      await this.#job.checkNavigation?.(url);
      if (this.urls.length === 0) this.urls.push(this.#job.url);
    }
    this.adoptDocument({ url, status, headers: toHeaderRecord(await response.headersArray()) });
  }

  async onRequest(paused: PausedRequest, interceptor: RequestInterceptor): Promise<boolean> {
    const { url } = paused.request;
    try {
      if (this.urls.push(url) > this.#maxUrlCount) throw createRedirectLoopError(this.urls[0]!);
      if (this.urls.length > 1) await this.#job.checkNavigation?.(url);
      const { method = 'GET', body } = this.#job;
      if (this.urls.length > 1 || method === 'GET') return false;
      await interceptor.overrideRequest(paused, { method, body, headers: this.originHeaders?.headers ?? {} });
      return true;
    } catch (error) {
      this.fail(error);
      await interceptor.abortRequest(paused);
      return true;
    }
  }

  async onBlocked(url: string): Promise<void> {
    this.fail(await this.#proxy?.createError(url));
  }

  async onResponse(paused: PausedRequest, interceptor: RequestInterceptor): Promise<boolean> {
    const { responseStatusCode: status, request } = paused;
    const headers = toHeaderRecord(paused.responseHeaders ?? []);
    if (status === undefined || (REDIRECT_STATUSES.has(status) && headers.location)) return false;
    try {
      if (this.#proxy?.isProxyErrorStatus(status)) throw await this.#proxy.createError(request.url, status);
      if (this.document && isDownload(status, headers)) {
        this.urls.splice(this.urls.lastIndexOf(this.document.url) + 1);
      } else if (isStreamedPage(status, headers) && this.#job.encoding === undefined) {
        this.document = { url: request.url, status, headers };
        return false;
      } else {
        const document = {
          url: request.url,
          status,
          headers,
          body: await this.#readBody(paused, headers, interceptor),
        };
        if (await this.#forwardIfHtml(document, paused, interceptor)) return true;
        this.#earlyResult.resolve(document);
      }
    } catch (error) {
      this.fail(error);
    }
    await interceptor.abortRequest(paused);
    return true;
  }

  async #readBody(
    paused: PausedRequest,
    headers: LoadedDocument['headers'],
    interceptor: RequestInterceptor,
  ): Promise<Uint8Array> {
    const { url } = paused.request;
    const length = getContentLength(headers);
    const isSmall = length !== undefined && length <= Math.min(this.#maxBytes, MAX_UNSTREAMED_BYTES);
    const body = await (isSmall && !headers['transfer-encoding']
      ? interceptor.readBody(paused).catch(() => undefined)
      : readBody(interceptor.streamBody(paused), this.#maxBytes, url));
    if (body && body.length >= (length ?? 0)) return body;
    throw new GleanerError('NETWORK_ERROR', `The body of ${url} was truncated. Try again later.`, { retryable: true });
  }

  async #forwardIfHtml(
    document: LoadedDocument,
    paused: PausedRequest,
    interceptor: RequestInterceptor,
  ): Promise<boolean> {
    const { body, status, headers } = document;
    const { encoding } = this.#job;
    const page = new Page({ body, contentType: headers['content-type'], encoding });
    if (body.length === 0 || page.kind !== 'html') return false;
    this.document = document;
    const type = /xhtml/i.test(headers['content-type'] ?? '') ? 'application/xhtml+xml' : 'text/html';
    // Without a charset, Chromium detects the encoding of a page that declares none.
    const isUndeclared = page.decodingError && !encoding && !/charset/i.test(headers['content-type'] ?? '');
    const contentType = isUndeclared ? type : `${type}; charset=${page.charset}`;
    const forwardedHeaders: Record<string, string> = { ...headers, 'content-type': contentType };
    for (const name of DROPPED_HEADERS) delete forwardedHeaders[name];
    await interceptor.fulfillRequest(paused, status, forwardedHeaders, body);
    return true;
  }
}

export function getOriginHeaders({ url, headers }: RenderJob): NavigationObserver['originHeaders'] {
  const entries = Object.entries(headers).map(([name, value]) => [name, decodeHeaderValue(value)] as const);
  return entries.length > 0 ? { origin: new URL(url).origin, headers: Object.fromEntries(entries) } : undefined;
}

export function getContentLength(headers: LoadedDocument['headers']): number | undefined {
  return headers['content-encoding'] ? undefined : Number(headers['content-length']) || undefined;
}

/** Only Chromium can detect truncation of a body of unknown length, so such a page is not read here. */
function isStreamedPage(status: number, headers: LoadedDocument['headers']): boolean {
  const isPage =
    status === 200 && /^text\/html/i.test(headers['content-type'] ?? '') && !headers['content-disposition'];
  return isPage && getContentLength(headers) === undefined && headers['content-length'] !== '0';
}

/** A download does not replace the current document. */
function isDownload(status: number, headers: Record<string, string>): boolean {
  return (
    status === 204 ||
    /^attachment/i.test(headers['content-disposition'] ?? '') ||
    /^application\/(octet-stream|zip|x-)/i.test(headers['content-type'] ?? '')
  );
}
