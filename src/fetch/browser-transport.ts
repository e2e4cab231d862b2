import { setTimeout as sleep } from 'node:timers/promises';
import type { BrowserJob, Renderer } from '../browser/render-job.ts';
import { GleanerError } from '../core/errors.ts';
import type { HttpTransport } from '../http/http-transport.ts';
import type { AddressFilter } from '../network/address-filter.ts';
import { assertAllowedByRobots } from '../network/robots.ts';
import type { HostSlot } from '../network/throttle.ts';
import type { TransportRequest } from '../network/transport-message.ts';
import { selectUserAgent } from '../network/user-agent.ts';
import type { FetchContext } from './chain.ts';
import type { FetchRequest, FetchResponse, LoginFlow } from './types.ts';

export interface BrowserTransportServices {
  addressFilter: AddressFilter;
  http: HttpTransport;
  createRenderer(): Promise<Renderer>;
  acquireRenderSlot(signal: AbortSignal): Promise<Disposable>;
}

/** The context of one browser attempt. */
export type AttemptContext = FetchContext & { upstream: string | undefined };

/** Makes one attempt in the browser, under the same address filter, robots.txt rules and host scheduler as HTTP. */
export class BrowserTransport implements AsyncDisposable {
  readonly #services: BrowserTransportServices;
  #renderer: Promise<Renderer> | undefined;

  constructor(services: BrowserTransportServices) {
    this.#services = services;
  }

  async render(
    request: TransportRequest,
    steps: FetchRequest['steps'],
    context: AttemptContext,
  ): Promise<FetchResponse> {
    const { deadline } = context;
    const crawlDelayMs = await this.#assertAllowed(request.url, context);
    // The render slot comes first: a page that waited for it inside its host slot would start too close to the next.
    using _renderSlot = await deadline.suspendDuring(this.#services.acquireRenderSlot(deadline.signal));
    const renderer = await this.#getRenderer();
    return await withHostSlot(request, crawlDelayMs, context, ({ delayMs }) =>
      renderer.render({
        ...context.renderSettings,
        ...createJob(context),
        url: request.url.href,
        method: request.method,
        headers: request.headers,
        body: request.body,
        steps,
        selectors: context.selectors ?? [],
        requestOverHttp: (maxBytes) =>
          this.#requestOverHttp(request, { ...context, maxBytes: Math.min(maxBytes, context.maxBytes) }),
        onDebugCapture: context.onDebugCapture,
        encoding: context.options.encoding,
        minIntervalMs: delayMs,
        renewTimeout: () => deadline.restart().remainingMs,
        checkNavigation: (url) => checkRedirect(new URL(url), request.url.host, delayMs, context),
      }),
    );
  }

  /** Makes an API request from inside the page at `from`. Undefined if that page cannot make it. */
  async requestFromPage(
    from: string,
    request: TransportRequest,
    context: AttemptContext,
  ): Promise<FetchResponse | undefined> {
    const { url, method, headers, body } = request;
    const crawlDelayMs = await this.#assertAllowed(url, context);
    const renderer = await this.#getRenderer();
    return withHostSlot(request, crawlDelayMs, context, () =>
      renderer.requestFrom(from, { url: url.href, method, headers, body }, createJob(context)),
    );
  }

  async navigate(
    request: TransportRequest,
    navigatePage: (job: BrowserJob) => Promise<FetchResponse>,
    context: AttemptContext,
  ): Promise<FetchResponse> {
    return withHostSlot(request, 0, context, () => navigatePage(createJob(context)));
  }

  async runLoginFlow(
    flow: LoginFlow,
    context: AttemptContext,
    siteUrls: Iterable<string>,
  ): Promise<string | undefined> {
    return (await this.#getRenderer()).logIn(flow, { ...createJob(context), siteUrls });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await (await this.#renderer?.catch(() => undefined))?.[Symbol.asyncDispose]();
  }

  #requestOverHttp(request: TransportRequest, context: AttemptContext): Promise<FetchResponse> {
    return this.#services.http.send(request, {
      ...context,
      transport: 'fast',
      userAgent: selectUserAgent(context.options, context.session.userAgent, 'fast'),
      isStreamed: false,
      holdsHostSlot: true,
      cache: 'off',
      onRedirect() {
        throw new GleanerError('HTTP_ERROR', `${request.url.href} redirects.`);
      },
    });
  }

  #getRenderer(): Promise<Renderer> {
    return (this.#renderer ??= this.#services.createRenderer());
  }

  /** Resolves to the `Crawl-delay` of robots.txt. */
  async #assertAllowed(url: URL, context: FetchContext): Promise<number> {
    const error = this.#services.addressFilter.getBlockError(url);
    if (error) throw error;
    return assertAllowedByRobots(url, context);
  }
}

async function withHostSlot<Response extends FetchResponse | undefined>(
  { url, rateLimit }: TransportRequest,
  crawlDelayMs: number,
  context: FetchContext,
  send: (slot: HostSlot) => Promise<Response>,
): Promise<Response> {
  using slot = await context.throttle.acquireSlot(url.host, context, crawlDelayMs, rateLimit);
  const response = await send(slot);
  if (response) slot.recordResponse(response);
  return response;
}

/** Applies robots.txt and a crawl's delay to a redirect. The render still holds its slot, so it reserves the time instead. */
async function checkRedirect(url: URL, host: string, delayMs: number, context: FetchContext): Promise<void> {
  const { deadline, throttle } = context;
  await assertAllowedByRobots(url, context);
  if (delayMs === 0 || url.host !== host || !throttle.isQueued) return;
  throttle.reserveInterval(host, 2 * delayMs);
  // The renderer's own timers keep running during this wait.
  await deadline.race(sleep(Math.min(delayMs, deadline.remainingMs / 2)));
}

function createJob({ deadline, upstream }: AttemptContext): BrowserJob {
  return { signal: deadline.signal, remainingMs: deadline.remainingMs, upstream };
}
