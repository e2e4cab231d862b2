import type { ConsoleMessage, Page, Request, Response, WebSocket } from 'playwright';
import { redactLogText } from '../core/redact.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';
import type { RenderDetails } from '../network/types.ts';
import { isSameSite, loadTrackerMatcher } from './third-parties.ts';

type FailedRequest = NonNullable<RenderDetails['failedRequests']>[number];

const DATA_RESOURCE_TYPES = new Set(['fetch', 'xhr', 'eventsource']);
const MAX_LOG_ENTRIES = 200;
const MAX_ENTRY_LENGTH = 1000;
const MAX_LISTED_FAILURES = 5;

/** Records the requests and console messages of a page until it is disposed of. */
export class PageMonitor implements Disposable {
  /** The latest entries, such as `error: Uncaught TypeError…`. */
  readonly consoleLog: string[] = [];
  /** The latest document and data requests, and all failed ones, such as `GET 200 https://…`. */
  readonly requestLog: string[] = [];
  /** The hostnames of all requests. */
  readonly hostnames = new Set<string>();
  readonly #page: Page;
  readonly #proxy: ForwardProxy | undefined;
  readonly #onDataResponse: ((request: Request) => void) | undefined;
  readonly #requests = new WeakSet<Request>();
  readonly #dataHostnames: string[] = [];
  readonly #blockedHosts = new Set<string>();
  /** By method and URL, so that a successful retry removes its failure. */
  readonly #failures = new Map<string, FailedRequest & { isScript: boolean }>();

  constructor(page: Page, proxy: ForwardProxy | undefined, onDataResponse?: (request: Request) => void) {
    this.#page = page;
    this.#proxy = proxy;
    this.#onDataResponse = onDataResponse;
    this.#setListeners('on');
  }

  /** Returns the failed data and script requests, except for those to trackers and third-party scripts. */
  async getFailedRequests(): Promise<FailedRequest[]> {
    const failures = [];
    for (const { isScript, ...failure } of this.#failures.values()) {
      const { hostname } = new URL(failure.url);
      if (this.#isFirstParty(hostname) || !(isScript || (await loadTrackerMatcher())(hostname))) failures.push(failure);
    }
    return failures;
  }

  async summarize(): Promise<Pick<RenderDetails, 'dataRequestCount' | 'failedRequests'> & { notes: string[] }> {
    const failedRequests = await this.getFailedRequests();
    const notes = [];
    if (failedRequests.length > 0) {
      const listed = failedRequests
        .slice(0, MAX_LISTED_FAILURES)
        .map(({ url, status, error }) => `${url} (${status ?? error})`);
      const rest = failedRequests.length > listed.length ? `, and ${failedRequests.length - listed.length} more` : '';
      notes.push(`Requests of the page failed, so its content may be incomplete: ${listed.join(', ')}${rest}.`);
    }
    if (this.#blockedHosts.size > 0) {
      const hosts = [...this.#blockedHosts].slice(0, MAX_LISTED_FAILURES).join(', ');
      notes.push(
        `The page's requests to ${hosts} were refused. If you trust a private address, add it to \`allowPrivate\`.`,
      );
    }
    const dataRequestCount = this.#dataHostnames.filter((hostname) => this.#isFirstParty(hostname)).length;
    return { notes, dataRequestCount, ...(failedRequests.length > 0 && { failedRequests }) };
  }

  /** Forgets the failures so far, so that each is reported once. */
  clearFailures(): void {
    this.#failures.clear();
    this.#blockedHosts.clear();
    this.#dataHostnames.length = 0;
  }

  [Symbol.dispose](): void {
    this.#setListeners('off');
  }

  #setListeners(method: 'on' | 'off'): void {
    this.#page[method]('request', this.#onRequest);
    this.#page[method]('response', this.#onResponse);
    this.#page[method]('requestfailed', this.#onRequestEnd);
    this.#page[method]('websocket', this.#onWebSocket);
    this.#page[method]('console', this.#onConsole);
    this.#page[method]('pageerror', this.#onPageError);
  }

  #isFirstParty(hostname: string): boolean {
    return isSameSite(hostname, URL.parse(this.#page.url())?.hostname ?? '');
  }

  readonly #onRequest = (request: Request): void => {
    const url = URL.parse(request.url());
    if (!url?.host) return;
    this.hostnames.add(url.hostname);
    const type = request.resourceType();
    if (type === 'image') return;
    if (DATA_RESOURCE_TYPES.has(type)) this.#dataHostnames.push(url.hostname);
    if (this.#proxy?.addressFilter.getBlockError(url)) this.#blockedHosts.add(url.host);
    else this.#requests.add(request);
  };

  readonly #onResponse = (response: Response): void => this.#onRequestEnd(response.request());

  /** Called when the headers arrive, because a page need not read the body, and again if the request then fails. */
  readonly #onRequestEnd = (request: Request): void => {
    if (!this.#requests.has(request)) return;
    const type = request.resourceType();
    const isData = DATA_RESOURCE_TYPES.has(type);
    const status = request.existingResponse()?.status();
    const error = /ERR_(?!ABORTED|BLOCKED_BY_CLIENT)\w+/.exec(request.failure()?.errorText ?? '')?.[0];
    const hasErrorStatus = status !== undefined && status >= 400;
    if (request.failure() && !error) return;
    if (isData && !error) this.#onDataResponse?.(request);
    if (!isData && type !== 'document' && !hasErrorStatus && !error) return;
    const url = redactUrl(request.url());
    appendEntry(this.requestLog, `${request.method()} ${error ?? status} ${url}`);
    if (!isData && type !== 'script') return;
    const key = `${request.method()} ${url}`;
    const isScript = type === 'script';
    if (hasErrorStatus && this.#proxy?.isProxyErrorStatus(status))
      this.#failures.set(key, { url, error: 'unreachable', isScript });
    else if (hasErrorStatus) this.#failures.set(key, { url, status, isScript });
    else if (error) this.#failures.set(key, { url, error, isScript });
    else this.#failures.delete(key);
  };

  readonly #onWebSocket = (socket: WebSocket): void => {
    const url = redactUrl(socket.url());
    this.#dataHostnames.push(new URL(url).hostname);
    appendEntry(this.requestLog, `WEBSOCKET ${url}`);
    socket.on('socketerror', () => this.#failures.set(url, { url, error: 'WebSocket error', isScript: false }));
  };

  readonly #onConsole = (message: ConsoleMessage): void =>
    appendEntry(this.consoleLog, `${message.type()}: ${message.text()}`);

  readonly #onPageError = (error: Error): void => appendEntry(this.consoleLog, `error: Uncaught ${String(error)}`);
}

function appendEntry(log: string[], entry: string): void {
  if (log.push(entry.slice(0, MAX_ENTRY_LENGTH)) > MAX_LOG_ENTRIES) log.shift();
}

/** Masks the credentials of `url`, and the query parameters whose names suggest a secret. */
export function redactUrl(url: string): string {
  return redactLogText(url.slice(0, MAX_ENTRY_LENGTH));
}
