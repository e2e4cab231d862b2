import type { IncomingHttpHeaders } from 'node:http';
import type { SecureContext } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import type { Dispatcher } from 'undici';
import undiciRequest from 'undici/lib/api/api-request.js';
import buildConnector from 'undici/lib/core/connect.js';
import Agent from 'undici/lib/dispatcher/agent.js';
import Pool from 'undici/lib/dispatcher/pool.js';
import { LIMITS } from '../core/limits.ts';
import { getErrorMessage } from '../core/errors.ts';
import type { TlsSettings } from '../network/tls-settings.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';
import type { AddressFilter } from '../network/address-filter.ts';
import type { HttpContext } from '../network/request-context.ts';
import { ACCEPT_ENCODING, decompressBody } from '../network/body.ts';
import type { ImpersonatingClient } from './fingerprint.ts';
import { type TransportResponse, discardBody, type TransportRequest } from '../network/transport-message.ts';

/** `Deadline` enforces the timeout, so undici's own timeouts are disabled. */
const CONNECTION_OPTIONS = {
  maxHeaderSize: LIMITS.headerBytes,
  headersTimeout: 0,
  bodyTimeout: 0,
  connectTimeout: 60_000,
};

const MAX_CACHED_ORIGINS = 1000;

/** Sends one request: directly to a filtered address, or through the forward proxy. */
export class HttpDispatcher implements AsyncDisposable {
  readonly #forwardProxy: () => Promise<ForwardProxy>;
  readonly #getTls: () => TlsSettings;
  /** The origins whose certificates impit rejected, and that a private CA may have issued. */
  readonly #relayedOrigins = new Set<string>();
  readonly #environmentProxies = new Map<string, boolean>();
  readonly #directAgent: Agent;
  readonly #proxyAgents = new Map<string, Dispatcher>();
  #impersonatingClient: Promise<ImpersonatingClient> | undefined;

  constructor(addressFilter: AddressFilter, forwardProxy: () => Promise<ForwardProxy>, getTls: () => TlsSettings) {
    this.#getTls = getTls;
    this.#forwardProxy = forwardProxy;
    this.#directAgent = new Agent({
      factory: (origin) =>
        new Pool(origin, {
          ...CONNECTION_OPTIONS,
          connect: createConnector(addressFilter, new URL(origin), this.#getSecureContext(new URL(origin))),
        }),
    });
  }

  async send(outgoing: TransportRequest, context: HttpContext): Promise<TransportResponse> {
    const { signal } = context.deadline;
    if (context.transport === 'fast' && !context.upstream && !this.#hasEnvironmentProxy(outgoing.url.origin)) {
      return dispatchRequest(this.#directAgent, outgoing, signal);
    }
    const proxy = await this.#forwardProxy();
    const result = await this.#sendThroughProxy(proxy, outgoing, context).catch(async (error: unknown) => {
      const status = getTunnelErrorStatus(error);
      throw status === undefined ? error : await proxy.createError(outgoing.url.href, status || undefined);
    });
    if (!proxy.isProxyErrorStatus(result.status)) return result;
    discardBody(result);
    throw await proxy.createError(outgoing.url.href, result.status);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#directAgent, ...this.#proxyAgents.values()].map((agent) => agent.destroy()));
  }

  async #sendThroughProxy(
    proxy: ForwardProxy,
    outgoing: TransportRequest,
    { transport, upstream, deadline: { signal } }: HttpContext,
  ): Promise<TransportResponse> {
    if (transport === 'fingerprint') return this.#impersonate(proxy, outgoing, upstream, signal);
    const { ProxyAgent } = await import('undici');
    const { server, username, password } = proxy.getRoute(upstream, 'never');
    const { origin } = outgoing.url;
    const secureContext = this.#getSecureContext(outgoing.url);
    const key = `${username} ${secureContext && (!this.#getTls().hasClientCertificate(origin) || origin)}`;
    const agent = this.#proxyAgents.getOrInsertComputed(key, () => {
      const token = `Basic ${btoa(`${username}:${password}`)}`;
      return new ProxyAgent({ ...CONNECTION_OPTIONS, uri: server, token, requestTls: { secureContext } });
    });
    return dispatchRequest(agent, outgoing, signal);
  }

  async #impersonate(
    proxy: ForwardProxy,
    outgoing: TransportRequest,
    upstream: string | undefined,
    signal: AbortSignal,
  ): Promise<TransportResponse> {
    const client = await (this.#impersonatingClient ??= import('./fingerprint.ts').then(
      ({ ImpersonatingClient }) => new ImpersonatingClient(),
    ));
    const tls = this.#getTls();
    const { origin } = outgoing.url;
    if (!tls.hasClientCertificate(origin) && !this.#relayedOrigins.has(origin)) {
      try {
        return await client.send(proxy.getRoute(upstream, 'never'), outgoing, signal, false);
      } catch (error) {
        if (!/InvalidCertificate/.test(getErrorMessage(error)) || tls.privateCas.length === 0) throw error;
        this.#relayedOrigins.add(origin);
      }
    }
    return client.send(proxy.getRoute(upstream, 'always'), outgoing, signal, true);
  }

  /** Cached, because reading `process.env` is slow. */
  #hasEnvironmentProxy(origin: string): boolean {
    if (this.#environmentProxies.size >= MAX_CACHED_ORIGINS) this.#environmentProxies.clear();
    return this.#environmentProxies.getOrInsertComputed(origin, () => getProxyForUrl(origin) !== '');
  }

  #getSecureContext({ protocol, origin }: URL): SecureContext | undefined {
    return protocol === 'https:' ? this.#getTls().getSecureContext(origin) : undefined;
  }
}

function createConnector(
  addressFilter: AddressFilter,
  origin: URL,
  secureContext: SecureContext | undefined,
): ReturnType<typeof buildConnector> {
  const connect = buildConnector({
    secureContext,
    lookup: addressFilter.createLookup(origin),
    timeout: CONNECTION_OPTIONS.connectTimeout,
  });
  return (options, callback) =>
    connect(options, (...result) => {
      // undici treats ECONNRESET as the end of a body without Content-Length.
      result[1]?.prependListener('error', (error: NodeJS.ErrnoException) => {
        if (error.code === 'ECONNRESET') error.code = 'UND_ERR_SOCKET';
      });
      callback(...result);
    });
}

async function dispatchRequest(
  dispatcher: Dispatcher,
  { url, method, headers, body }: TransportRequest,
  signal: AbortSignal,
): Promise<TransportResponse> {
  const response = await undiciRequest.call(dispatcher, {
    origin: url.origin,
    path: url.pathname + url.search,
    method,
    headers: { 'accept-encoding': ACCEPT_ENCODING, ...headers },
    body,
    signal,
  });
  const result: TransportResponse = {
    status: response.statusCode,
    headers: flattenHeaders(response.headers),
    setCookies: toArray(response.headers['set-cookie']),
    body: response.body,
  };
  result.body = decompressBody(result, method);
  return result;
}

/** One value for each header, without `set-cookie`. */
function flattenHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  const flat: Record<string, string> = {};
  for (const name in headers) {
    const value = headers[name] ?? '';
    if (name === 'set-cookie') continue;
    if (typeof value === 'string') flat[name] = value;
    else if (name === 'location') flat[name] = value[0]!;
    else flat[name] = name === 'content-type' ? value.at(-1)! : value.join(', ');
  }
  return flat;
}

function toArray(value: string | string[] = []): string[] {
  return typeof value === 'string' ? [value] : value;
}

/** The status of the forward proxy's response to CONNECT, or 0 if the client does not report it. */
function getTunnelErrorStatus(error: unknown): number | undefined {
  if (!Error.isError(error)) return undefined;
  if (error.name === 'ProxyTunnelError') return (error as { status?: number }).status ?? 0;
  const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
  return status === undefined ? undefined : Number(status);
}
