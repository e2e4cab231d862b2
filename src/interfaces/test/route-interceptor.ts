import type { BrowserContext, Page, Request } from '@playwright/test';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import type { FetchRequest, FetchResponse, Middleware } from '../../fetch/types.ts';

/** Chromium adds these to every request. Any other header comes from the test's configuration or routes. */
const BROWSER_HEADER =
  /^(?:accept(?:-language|-encoding)?|user-agent|referer|origin|cookie|cache-control|pragma|sec-.*|:.*)$/;
const OFFLINE_ERROR = 'net::ERR_INTERNET_DISCONNECTED';
const OFFLINE = { offline: true, latency: 0, downloadThroughput: -1, uploadThroughput: -1 };

/**
 * Applies a context's routes and extra headers to HTTP requests. Playwright can match a route only against a page's
 * request, so each request is first made from an offline page: a route answers it there, or else it fails without
 * touching the network, and is then sent by Gleaner's own transport.
 */
export class RouteInterceptor implements AsyncDisposable {
  readonly #context: BrowserContext;
  readonly #extraHeaders: Record<string, string>;
  /** By origin. Each promise resolves when the page's previous request has ended. */
  readonly #pages = new Map<string, Promise<Page>>();
  #leaseCount = 0;

  constructor(context: BrowserContext, extraHeaders: Record<string, string> = {}) {
    this.#context = context;
    this.#extraHeaders = Object.fromEntries(new Headers(extraHeaders));
  }

  readonly handleRequest: Middleware = async (original, next) => {
    // A render is a page of the context, to which its routes already apply.
    if (original.mode === 'browser') return next(original);
    const redirects: string[] = [];
    for (let request = original; redirects.length <= LIMITS.redirects;) {
      const response = await this.#sendOnce(request, next);
      const location = 'location' in response ? response.location : undefined;
      if (location === undefined)
        return { ...response, url: original.url, redirects: [...redirects, ...response.redirects] };
      redirects.push(request.url);
      const url = new URL(location, request.url);
      const headers = url.origin === new URL(request.url).origin ? request.headers : {};
      request = {
        ...request,
        url: url.href,
        headers,
        ...(response.status < 307 && { method: 'GET', body: undefined }),
      };
    }
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `The test's routes redirect ${original.url} more than ${LIMITS.redirects} times.`,
    );
  };

  /** The offline pages stay open until the last lease ends, so that they are not among the test's own. */
  acquire(): AsyncDisposable {
    this.#leaseCount++;
    return { [Symbol.asyncDispose]: async () => (--this.#leaseCount === 0 ? this[Symbol.asyncDispose]() : undefined) };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const pages = [...this.#pages.values()];
    this.#pages.clear();
    await Promise.allSettled(pages.map(async (page) => (await page).close()));
  }

  async #sendOnce(
    request: FetchRequest,
    next: Parameters<Middleware>[1],
  ): Promise<FetchResponse & { location?: string | undefined }> {
    const { url, kind } = request;
    const head = { url, finalUrl: url, redirects: [], mode: 'fast' as const, notes: [] };
    const routed = await this.#requestOffline(request);
    const response = await routed.response();
    if (response) {
      const { 'set-cookie': _cookies, ...headers } = await response.allHeaders();
      const status = response.status();
      const location = status >= 300 && status < 400 ? headers.location : undefined;
      return { ...head, status, headers, location, body: location ? '' : await response.body().catch(() => '') };
    }
    try {
      const cause = routed.failure()?.errorText;
      if (cause !== OFFLINE_ERROR)
        throw new GleanerError('NETWORK_ERROR', `A route of the test aborted ${url}: ${cause}.`);
      const added = Object.entries(routed.headers()).filter(([name]) => !BROWSER_HEADER.test(name));
      return await next({
        ...request,
        headers: { ...this.#extraHeaders, ...Object.fromEntries(added), ...request.headers },
      });
    } catch (error) {
      // A host that exists only in the test's routes has no robots.txt.
      if (kind === 'robots' && error instanceof GleanerError && error.code !== 'ABORTED')
        return { ...head, status: 404, headers: {}, body: '' };
      throw error;
    }
  }

  #requestOffline({ url, method, headers, body }: FetchRequest): Promise<Request> {
    const { origin } = new URL(url);
    const opening = this.#pages.get(origin) ?? this.#openPage(origin);
    const routed = opening.then(async (page) => {
      const [request] = await Promise.all([
        page.waitForEvent('request', { timeout: 0 }),
        page.evaluate(
          ([target, init]) =>
            fetch(target, init)
              .then((response) => response.arrayBuffer())
              .then(
                () => {},
                () => {},
              ),
          [url, { method, headers, body }] as const,
        ),
      ]);
      await request.response();
      return request;
    });
    const released = routed.then(
      () => opening,
      () => opening,
    );
    released.catch(() => {});
    this.#pages.set(origin, released);
    return routed;
  }

  /** Opens an empty document of `origin`, from which a request needs no CORS. */
  async #openPage(origin: string): Promise<Page> {
    const page = await this.#context.newPage();
    const cdp = await this.#context.newCDPSession(page);
    await cdp.send('Network.enable');
    await cdp.send('Network.setBypassServiceWorker', { bypass: true });
    await cdp.send('Network.emulateNetworkConditions', OFFLINE);
    const url = `${origin}/.gleaner`;
    await page.route(url, (route) => route.fulfill({ contentType: 'text/html', body: '<link rel=icon href=data:,>' }));
    await page.goto(url);
    return page;
  }
}
