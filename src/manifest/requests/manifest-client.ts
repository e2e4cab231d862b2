import { type ErrorCode, GleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import { redactSecrets } from '../../core/redact.ts';
import { classifyPage } from '../../extract/classification/classify-page.ts';
import { truncateText } from '../../extract/truncate.ts';
import type {
  FetchClient,
  FetchResponse,
  HttpRequest,
  PageExtractor,
  RequestInput,
  ResponseHead,
} from '../../fetch/types.ts';
import { createPage } from '../../network/response.ts';
import { getResponseError } from '../../network/response-errors.ts';
import type { Page } from '../../page/page.ts';
import type { Config } from '../../store/config.ts';
import { parseJson } from '../../store/json.ts';
import { type ServiceRateLimit, waitForRateLimit } from './rate-limit.ts';

const MAX_REASON_LENGTH = 300;

export interface ManifestSource {
  id: string;
  url: string;
  provider: 'api' | 'feed' | 'page';
  accessedAt: string;
}

export interface ManifestClientOptions {
  client: FetchClient;
  tokens?: Config['tokens'];
  withholdsTokens?: () => boolean;
  /** Whether the responses come from a recording, to which no rate limit applies. */
  isReplay?: boolean | undefined;
  /** Sees each request, without its token, as it is sent. */
  onRequest?: ((request: HttpRequest, response: Promise<FetchResponse>) => void) | undefined;
  /** The input page, if the caller has already fetched it. */
  loaded?: FetchResponse | undefined;
}

export interface TextReply {
  response: FetchResponse;
  page: Page;
}

/** A response that was meant to be JSON. An error's body is parsed too, because `throwIf` may explain it. */
export interface JsonReply extends TextReply {
  json: unknown;
  failure: GleanerError | undefined;
}

/** Sends the requests of one run through the fetch chain, with their tokens and rate limit, and lists the sources. */
export class ManifestClient {
  readonly sources: ManifestSource[] = [];
  readonly responses: ResponseHead[] = [];
  readonly notes: string[] = [];
  readonly #input: URL;
  readonly #rateLimit: ServiceRateLimit | undefined;
  readonly #options: ManifestClientOptions;
  readonly #isReplay: boolean;

  /** Set once a token has been withheld, which may explain a failure. */
  #tokenNote: string | undefined;

  constructor(input: URL, rateLimit: ServiceRateLimit | undefined, options: ManifestClientOptions) {
    this.#input = input;
    this.#rateLimit = rateLimit;
    this.#options = options;
    this.#isReplay = options.isReplay ?? options.client.options.replay !== undefined;
  }

  async fetchJson(request: HttpRequest, obeysRobots = false): Promise<JsonReply> {
    const response = await this.#send(
      { ...request, headers: { accept: 'application/json', ...request.headers } },
      obeysRobots,
    );
    const page = createPage(response);
    const json = parseJson(page.source);
    const backoff = this.#isReplay ? undefined : this.#rateLimit?.readBackoff?.(json);
    if (typeof backoff === 'number' && backoff > 0) this.#options.client.pauseHost(request.url, backoff * 1000);
    const error = getResponseError(response, json === undefined ? classifyPage(page) : {}, undefined);
    const parseError = json === undefined ? createNotJsonError(response.finalUrl, page) : undefined;
    const failure = error ? this.#addTokenNote(this.#addReason(error, json, request)) : parseError;
    if (!failure) this.#addSource(response, 'api');
    return { response, page, json, failure };
  }

  /** Fetches a body as it is served. An error page or a challenge throws. */
  async fetchText(request: HttpRequest, provider: ManifestSource['provider'], obeysRobots = false): Promise<TextReply> {
    const response = await this.#send(request, obeysRobots);
    const page = createPage(response);
    const error = getResponseError(response, classifyPage(page), undefined);
    if (error) throw this.#addTokenNote(error);
    this.#addSource(response, provider);
    return { response, page };
  }

  /** Loads a page by the call's mode, which may render it. */
  async loadPage<T>(request: RequestInput, extractor: PageExtractor<T>): Promise<T> {
    const { client } = this.#options;
    const loaded = this.#getLoaded(request);
    const result = loaded && (await extractor.extract(createPage(loaded), loaded));
    const mayRender = loaded?.mode !== 'browser' && (client.options.mode ?? 'auto') === 'auto';
    const { value, response } =
      loaded && result && !(mayRender && result.missing.length > 0)
        ? { value: result.value, response: loaded }
        : await this.#observe(
            request,
            this.#prepare(request).then((prepared) => client.load(prepared, extractor)),
            (reply) => reply.response,
          );
    this.#addSource(response, 'page');
    return value;
  }

  /** Whether the request is for the input page, in browser mode. */
  isRendered(request: HttpRequest): boolean {
    return this.#options.client.options.mode === 'browser' && this.#isInput(request);
  }

  /** The header that carries the user's token for the host of `url`. */
  getTokenHeader(url: string): Record<string, string> | undefined {
    const { protocol, hostname, port } = new URL(url);
    const tokens = new Map(
      Object.entries(this.#options.tokens ?? {}).map(([host, token]) => [host.toLowerCase(), token]),
    );
    const portToken = tokens.get(`${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`);
    const token = portToken ?? tokens.get(hostname);
    if (!token) return undefined;
    if (this.#options.withholdsTokens?.()) {
      this.#tokenNote = `The token for ${hostname} was not sent, because the manifest's project is not trusted. Review the manifest, then run "gleaner trust" or set GLEANER_TRUST_PROJECT=1.`;
      if (!this.notes.includes(this.#tokenNote)) this.notes.push(this.#tokenNote);
      return undefined;
    }
    if (!portToken && protocol === 'http:' && !port) {
      this.notes.push(`The token for ${hostname} was not sent over plain HTTP. To send it, list it as ${hostname}:80.`);
      return undefined;
    }
    return typeof token === 'object'
      ? { [token.header.toLowerCase()]: token.value }
      : { authorization: `Bearer ${token}` };
  }

  #addTokenNote(error: GleanerError): GleanerError {
    return this.#tokenNote ? error.withMessage(`${error.message} ${this.#tokenNote}`) : error;
  }

  /** Adds an API's own reason to its error status: GitHub's 403 is often a rate limit, not a missing login. */
  #addReason(error: GleanerError, json: unknown, { url }: HttpRequest): GleanerError {
    const reason = isRecord(json) ? [json.message, json.error].find((value) => typeof value === 'string') : undefined;
    if (!reason) return error;
    const token = Object.values(this.getTokenHeader(url) ?? {})[0]?.replace(/^Bearer /, '');
    const redacted = truncateText(this.#options.client.redact(redactSecrets(reason, [token])), MAX_REASON_LENGTH);
    return new GleanerError(error.code as ErrorCode, `${error.message} It says: "${redacted}"`, error.details);
  }

  async #send(request: HttpRequest, robots: boolean): Promise<FetchResponse> {
    const loaded = this.#getLoaded(request);
    if (loaded && loaded.mode !== 'browser') return loaded;
    return this.#observe(request, this.#sendApiRequest(request, robots), (response) => response);
  }

  #observe<T>(request: HttpRequest, reply: Promise<T>, getResponse: (reply: T) => FetchResponse): Promise<T> {
    this.#options.onRequest?.(request, reply.then(getResponse));
    return reply;
  }

  async #sendApiRequest(request: HttpRequest, robots: boolean): Promise<FetchResponse> {
    const { client } = this.#options;
    const prepared = await this.#prepare(request);
    // The page's scripts can see a request that is made inside it, so one with a token never is.
    const isInPage =
      client.options.mode === 'browser' &&
      new URL(request.url).origin === this.#input.origin &&
      !this.getTokenHeader(request.url);
    if (!isInPage) return client.request(prepared, { robots });
    return client.request(prepared, { robots, from: this.#input.href }).catch((error: unknown) => {
      // The API may answer though its page does not load. Only a GET is safe to send again.
      if (!isRecoverableError(error) || error.code !== 'NETWORK_ERROR' || !isGet(request)) throw error;
      this.notes.push(`The request was made over HTTP, because the browser failed: ${error.message}`);
      return client.request(prepared, { robots });
    });
  }

  /** Waits for the manifest's rate limit, and adds the token. */
  async #prepare(request: HttpRequest): Promise<RequestInput> {
    const { client } = this.#options;
    const prepared = { ...request, headers: { ...request.headers, ...this.getTokenHeader(request.url) } };
    if (!this.#rateLimit || this.#isReplay) return prepared;
    const { requests, requestsWithContact, windowMs } = this.#rateLimit;
    const requestCount = client.options.contact && !client.options.userAgent ? requestsWithContact : requests;
    await waitForRateLimit(new URL(request.url), requestCount, windowMs, client.signal);
    // A plain interval also goes to the scheduler, which the workers of a crawl share.
    return requestCount === 1 ? { ...prepared, rateLimit: { delayMs: windowMs, concurrency: 1 } } : prepared;
  }

  #getLoaded(request: RequestInput): FetchResponse | undefined {
    const hasHeaders = Object.keys(request.headers ?? {}).length > 0;
    return !hasHeaders && !request.steps?.length && this.#isInput(request) ? this.#options.loaded : undefined;
  }

  #isInput(request: HttpRequest): boolean {
    return isGet(request) && request.url.split('#', 1)[0] === this.#input.href.split('#', 1)[0];
  }

  #addSource({ body: _, ...head }: FetchResponse, provider: ManifestSource['provider']): void {
    this.responses.push(head);
    this.sources.push({
      id: `source-${this.sources.length + 1}`,
      url: head.url,
      provider,
      accessedAt: new Date().toISOString(),
    });
  }
}

export function createNotJsonError(url: string, { contentType }: Page): GleanerError {
  const message = `${url} did not answer with JSON (content type: ${contentType ?? 'none'}). Check the manifest's request.`;
  return new GleanerError('EXTRACTION_FAILED', message, { finalUrl: url });
}

/** Whether `optional` or `fallback` may cover the error. A cancelled call and an internal error are never covered. */
export function isRecoverableError(error: unknown): error is GleanerError {
  return error instanceof GleanerError && error.code !== 'ABORTED' && error.code !== 'INTERNAL_ERROR';
}

function isGet({ method = 'GET', body }: HttpRequest): boolean {
  return method === 'GET' && body === undefined;
}
