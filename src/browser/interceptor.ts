import { Readable } from 'node:stream';
import type { CDPSession } from 'playwright';
import type { ProxyRoute } from '../network/forward-proxy.ts';

type HeaderEntry = { name: string; value: string };

/** The used subset of CDP's `Fetch.requestPaused` event. */
export interface PausedRequest {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; headers: Record<string, string> };
  responseStatusCode?: number;
  responseHeaders?: HeaderEntry[];
  responseErrorReason?: string;
}

/** Intercepts the requests of one navigation. Requests that it does not handle continue unchanged. */
export interface NavigationObserver {
  /** Headers that are sent with every request to `origin`, and to no other origin. */
  readonly originHeaders?: { origin: string; headers: Record<string, string> } | undefined;
  /** Subresource requests to these hosts fail. */
  readonly blockedHostnames?: readonly string[] | undefined;
  /**
   * Called for each document request of the main frame, including redirects. Resolves to true if it handled the
   * request.
   */
  onRequest?(paused: PausedRequest, interceptor: RequestInterceptor): Promise<boolean>;
  /** Called when a remote browser's request for a main-frame document is refused by the address filter. */
  onBlocked?(url: string): Promise<void> | void;
  onResponse?(paused: PausedRequest, interceptor: RequestInterceptor): Promise<boolean>;
}

/** Substitute for blocked images. On a load error, many pages replace the real `src` with a fallback. */
const TRANSPARENT_GIF = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');
const MEDIA_RESOURCE_TYPES = ['Image', 'Media', 'Font'] as const;
const READ_CHUNK_BYTES = 1024 * 1024;

/**
 * Pauses only those requests of a page that need a decision. Playwright's `route()` and its proxy credentials would
 * pause every request, disable the HTTP cache, and miss redirects.
 */
export class RequestInterceptor {
  readonly #cdp: CDPSession;
  readonly #credentials: ProxyRoute | undefined;
  #mainFrameId: string | undefined;
  #observer: NavigationObserver | undefined;
  #patterns = '';
  #lastAuthRequestId: string | undefined;
  /** Whether images, media and fonts are blocked and document responses are passed to the observer. */
  readonly #blocksMedia: boolean;
  /** If set, every request is paused and checked. */
  readonly #isAllowed: ((url: string) => Promise<boolean>) | undefined;

  constructor(
    cdp: CDPSession,
    credentials: ProxyRoute | undefined,
    blocksMedia: boolean,
    isAllowed?: (url: string) => Promise<boolean>,
  ) {
    this.#isAllowed = isAllowed;
    this.#cdp = cdp;
    this.#credentials = credentials;
    this.#blocksMedia = blocksMedia;
    // These calls fail only when the request or its page no longer exists.
    cdp.on('Fetch.requestPaused', (paused) => void this.#handlePausedRequest(paused).catch(() => {}));
    cdp.on('Fetch.authRequired', ({ requestId, authChallenge }) => {
      void this.#handleAuthChallenge(requestId, authChallenge.source === 'Proxy').catch(() => {});
    });
  }

  async setObserver(observer: NavigationObserver | undefined): Promise<void> {
    this.#observer = observer;
    this.#mainFrameId ??= (await this.#cdp.send('Page.getFrameTree')).frameTree.frame.id;
    const patterns = [
      this.#isAllowed ? { urlPattern: '*' } : { resourceType: 'Document' as const },
      ...(this.#blocksMedia ? [{ resourceType: 'Document' as const, requestStage: 'Response' as const }] : []),
      ...(this.#blocksMedia ? MEDIA_RESOURCE_TYPES.map((resourceType) => ({ resourceType })) : []),
      ...(observer?.originHeaders ? [{ urlPattern: `${observer.originHeaders.origin}/*` }] : []),
      ...(observer?.blockedHostnames ?? []).flatMap((hostname) => [
        { urlPattern: `*://${hostname}/*` },
        { urlPattern: `*://${hostname}:*` },
      ]),
    ];
    if (JSON.stringify(patterns) === this.#patterns) return;
    this.#patterns = JSON.stringify(patterns);
    await this.#cdp.send('Fetch.enable', { patterns, handleAuthRequests: true });
  }

  async fulfillRequest(
    { requestId }: PausedRequest,
    status: number,
    headers: Record<string, string>,
    body: Uint8Array,
  ): Promise<void> {
    await this.#cdp.send('Fetch.fulfillRequest', {
      requestId,
      responseCode: status,
      // Chromium rejects a status code for which it has no reason phrase.
      responsePhrase: 'OK',
      responseHeaders: toHeaderEntries(headers),
      body: body.toBase64(),
    });
  }

  /** Continues a paused request with another method and body. */
  async overrideRequest(
    { requestId, request }: PausedRequest,
    { method, body, headers }: { method: string; body: string | undefined; headers: Record<string, string> },
  ): Promise<void> {
    await this.#cdp.send('Fetch.continueRequest', {
      requestId,
      method,
      postData: body && Buffer.from(body).toBase64(),
      headers: toHeaderEntries({ ...toHeaderRecord(toHeaderEntries(request.headers)), ...headers }),
    });
  }

  /** The page keeps its current document. */
  async abortRequest(
    { requestId }: PausedRequest,
    errorReason: 'Aborted' | 'BlockedByClient' = 'Aborted',
  ): Promise<void> {
    await this.#cdp.send('Fetch.failRequest', { requestId, errorReason });
  }

  /** Reads the body of a paused response in one call, without a size limit. */
  async readBody({ requestId }: PausedRequest): Promise<Uint8Array> {
    const { body, base64Encoded } = await this.#cdp.send('Fetch.getResponseBody', { requestId });
    return Buffer.from(body, base64Encoded ? 'base64' : 'utf8');
  }

  /** Streams the decompressed body of a paused response, which must then be fulfilled or aborted. */
  streamBody({ requestId }: PausedRequest): Readable {
    const cdp = this.#cdp;
    return Readable.from(
      (async function* () {
        const { stream: handle } = await cdp.send('Fetch.takeResponseBodyAsStream', { requestId });
        try {
          for (let isDone = false; !isDone;) {
            const { data, base64Encoded, eof } = await cdp.send('IO.read', { handle, size: READ_CHUNK_BYTES });
            yield Buffer.from(data, base64Encoded ? 'base64' : 'utf8');
            isDone = eof;
          }
        } finally {
          void cdp.send('IO.close', { handle }).catch(() => {});
        }
      })(),
      { highWaterMark: 1 },
    );
  }

  async #handlePausedRequest(paused: PausedRequest): Promise<void> {
    const { requestId, resourceType, request } = paused;
    const observer = this.#observer;
    const isResponse = paused.responseStatusCode !== undefined || paused.responseErrorReason !== undefined;
    if (this.#blocksMedia && resourceType === 'Image') {
      return this.fulfillRequest(
        paused,
        200,
        { 'content-type': 'image/gif', 'access-control-allow-origin': '*' },
        TRANSPARENT_GIF,
      );
    }
    if (this.#blocksMedia && (resourceType === 'Media' || resourceType === 'Font')) return this.abortRequest(paused);
    const isMainDocument = resourceType === 'Document' && paused.frameId === this.#mainFrameId;
    if (this.#isAllowed && !isResponse && !(await this.#isAllowed(request.url))) {
      if (isMainDocument) await observer?.onBlocked?.(request.url);
      return this.abortRequest(paused, 'BlockedByClient');
    }
    if (observer && isMainDocument) {
      if (await (isResponse ? observer.onResponse?.(paused, this) : observer.onRequest?.(paused, this))) return;
    } else if (observer?.blockedHostnames?.includes(URL.parse(request.url)?.hostname ?? '')) {
      return this.abortRequest(paused, 'BlockedByClient');
    }
    const originHeaders =
      !isResponse && URL.parse(request.url)?.origin === observer?.originHeaders?.origin
        ? observer?.originHeaders
        : undefined;
    // Header overrides apply to this request only, so a cross-origin redirect does not carry them.
    const headers =
      originHeaders &&
      toHeaderEntries({ ...toHeaderRecord(toHeaderEntries(request.headers)), ...originHeaders.headers });
    await this.#cdp.send('Fetch.continueRequest', { requestId, headers });
  }

  /** The first request of a context is a document. Chromium caches the credentials for all later requests. */
  async #handleAuthChallenge(requestId: string, isProxy: boolean): Promise<void> {
    const { username, password } = this.#credentials ?? {};
    const providesCredentials = isProxy && password !== undefined && requestId !== this.#lastAuthRequestId;
    this.#lastAuthRequestId = requestId;
    await this.#cdp.send('Fetch.continueWithAuth', {
      requestId,
      authChallengeResponse: providesCredentials
        ? { response: 'ProvideCredentials', username, password }
        : { response: this.#credentials ? 'CancelAuth' : 'Default' },
    });
  }
}

function toHeaderEntries(headers: Record<string, string>): HeaderEntry[] {
  return Object.entries(headers).map(([name, value]) => ({ name, value }));
}

/** Lower-cases the names and omits `set-cookie`. */
export function toHeaderRecord(list: readonly HeaderEntry[]): Record<string, string> {
  const byName = Map.groupBy(list, ({ name }) => name.toLowerCase());
  byName.delete('set-cookie');
  return Object.fromEntries([...byName].map(([name, all]) => [name, all.map(({ value }) => value).join(', ')]));
}
