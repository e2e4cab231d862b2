import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { type HttpMethod, Impit } from 'impit';
import type { ProxyRoute } from '../network/forward-proxy.ts';
import type { TransportResponse, TransportRequest } from '../network/transport-message.ts';

/** The newest profile in impit; plain 'chrome' is Chrome 124. */
const BROWSER = 'chrome157';
const ONE_DAY_MS = 86_400_000;

/** HTTP with Chrome's TLS fingerprint and headers. impit has no DNS hook, so it always uses the forward proxy. */
export class ImpersonatingClient {
  readonly #clients = new Map<string, Impit>();

  /** `isRelayed` requires a route that always uses the TLS relay, which then verifies the server. */
  async send(
    route: ProxyRoute,
    { url, method, headers, body }: TransportRequest,
    signal: AbortSignal,
    isRelayed: boolean,
  ): Promise<TransportResponse> {
    const proxyUrl = Object.assign(new URL(route.server), { username: route.username, password: route.password }).href;
    const createClient = (): Impit =>
      new Impit({
        browser: BROWSER,
        proxyUrl,
        followRedirects: false,
        timeout: ONE_DAY_MS,
        ignoreTlsErrors: isRelayed,
      });
    const client = this.#clients.getOrInsertComputed(proxyUrl, createClient);
    const response = await client.fetch(url, { method: method as HttpMethod, headers, body, signal });
    return {
      status: response.status,
      headers: Object.fromEntries([...response.headers].filter(([name]) => name !== 'set-cookie')),
      setCookies: response.headers.getSetCookie(),
      body: Readable.fromWeb(response.body as ReadableStream, { signal }),
    };
  }
}
