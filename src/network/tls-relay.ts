import { once } from 'node:events';
import { request } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { connect, createSecureContext, type SecureContext, TLSSocket } from 'node:tls';
import { isCertificateError } from './network-error.ts';
import { createSelfSignedCertificate } from './self-signed-certificate.ts';
import type { TlsSettings } from './tls-settings.ts';

/** Connection settings for the forward proxy, in the format of Playwright's `proxy` option. */
export interface ProxyRoute {
  server: string;
  username: string;
  password: string;
}

const HANDSHAKE_TIMEOUT_MS = 30_000;
const ALPN_PROTOCOLS = ['http/1.1'];

/**
 * Chromium and impit accept neither a private CA nor a client certificate. For the origins that need one, the forward
 * proxy terminates their TLS with a key of this process, and makes the verified connection to the server with Node's.
 */
export class TlsRelay {
  readonly spkiHash: string;
  readonly #settings: TlsSettings;
  readonly #serverContext: SecureContext;
  readonly #probes = new Map<string, Promise<boolean>>();
  #privateContext: SecureContext | undefined;

  constructor(settings: TlsSettings) {
    const { key, cert, spkiHash } = createSelfSignedCertificate();
    this.spkiHash = spkiHash;
    this.#settings = settings;
    this.#serverContext = createSecureContext({ key, cert });
  }

  /** Whether `target` has a client certificate, or a server certificate from a private CA. */
  async isNeeded(target: URL, tunnelRoute: ProxyRoute): Promise<boolean> {
    if (this.#settings.hasClientCertificate(target.origin)) return true;
    if (this.#settings.privateCas.length === 0) return false;
    return this.#probes.getOrInsertComputed(target.origin, async () => {
      try {
        this.#privateContext ??= createSecureContext({ ca: this.#settings.privateCas });
        (await connectTls(target, tunnelRoute, this.#privateContext)).destroy();
        return true;
      } catch (error) {
        if (!isCertificateError(error)) this.#probes.delete(target.origin);
        return false;
      }
    });
  }

  /** Connects to `target`. Resolves to the function that joins a client's socket to that connection. */
  async open(target: URL, tunnelRoute: ProxyRoute, onError: (error: Error) => void): Promise<(client: Socket) => void> {
    const server = (await connectTls(target, tunnelRoute, this.#settings.getSecureContext(target.origin))).on(
      'error',
      onError,
    );
    return (socket) => {
      const client = new TLSSocket(socket, {
        isServer: true,
        secureContext: this.#serverContext,
        ALPNProtocols: ALPN_PROTOCOLS,
      });
      pipeline(client, server, client, () => {});
    };
  }
}

/** Connects through the forward proxy, so that the address filter and any upstream proxy apply. */
async function connectTls(
  target: URL,
  route: ProxyRoute,
  secureContext: SecureContext | undefined,
): Promise<TLSSocket> {
  const signal = AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS);
  const tunnel = request(route.server, {
    method: 'CONNECT',
    path: `${target.hostname}:${target.port || 443}`,
    headers: { 'proxy-authorization': `Basic ${btoa(`${route.username}:${route.password}`)}` },
    agent: false,
  });
  let socket: Socket | undefined;
  try {
    const [{ statusCode }, connected] = await once(tunnel.on('error', () => {}).end(), 'connect', { signal });
    socket = (connected as Socket).unref();
    if (statusCode !== 200) throw new Error(`the tunnel failed with status ${statusCode}`);
    const host = target.hostname.replace(/^\[|\]$/g, '');
    const secured = connect({
      socket,
      host,
      servername: isIP(host) ? undefined : host,
      secureContext,
      ALPNProtocols: ALPN_PROTOCOLS,
    });
    await once(
      secured.on('error', () => {}),
      'secureConnect',
      { signal },
    );
    return secured;
  } catch (error) {
    (socket ?? tunnel).destroy();
    throw error;
  }
}
