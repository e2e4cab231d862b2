import { GleanerError } from '../core/errors.ts';
import type { AddressFilter } from './address-filter.ts';
import { toNetworkError } from './network-error.ts';
import type { FetchOptions } from './types.ts';

const SCHEMES = /^(https?|socks(4a?|5h?)?):$/;
const FIRST_COOLDOWN_MS = 30_000;
const MAX_COOLDOWN_MS = 600_000;

/** Rotates through the upstream proxies that calls name, and skips those that recently failed. */
export class ProxyPool {
  readonly #addressFilter: AddressFilter;
  /** The next index of each list, so that rotation continues from one call to the next. */
  readonly #nextIndexes = new Map<string, number>();
  readonly #cooldowns = new Map<string, { until: number; durationMs: number }>();

  constructor(addressFilter: AddressFilter) {
    this.#addressFilter = addressFilter;
  }

  /** The next of `proxies` that is not cooling down or, if all are, the next in order. */
  selectProxy(proxies: readonly string[]): string | undefined {
    if (proxies.length < 2) return proxies[0];
    const key = proxies.join(' ');
    const start = this.#nextIndexes.get(key) ?? 0;
    const offset = proxies.findIndex((_, step) => !this.#isCoolingDown(proxies[(start + step) % proxies.length]!));
    const index = (start + Math.max(0, offset)) % proxies.length;
    this.#nextIndexes.set(key, (index + 1) % proxies.length);
    return proxies[index];
  }

  /** Starts a cooldown that doubles with each consecutive failure. Returns its length, unless one is already running. */
  recordFailure(proxy: string): number | undefined {
    if (this.#isCoolingDown(proxy)) return undefined;
    const previousMs = this.#cooldowns.get(proxy)?.durationMs;
    const durationMs = previousMs ? Math.min(MAX_COOLDOWN_MS, previousMs * 2) : FIRST_COOLDOWN_MS;
    this.#cooldowns.set(proxy, { until: performance.now() + durationMs, durationMs });
    return durationMs;
  }

  recordSuccess(proxy: string): void {
    this.#cooldowns.delete(proxy);
  }

  /** Applies the address filter to each proxy, because a `proxy` parameter can come from an agent. */
  async assertAllowed(proxies: readonly string[]): Promise<void> {
    const errors: GleanerError[] = [];
    for (const url of proxies.map(parseProxyUrl)) {
      await this.#addressFilter.resolveAllowedAddresses(url).catch((error) => errors.push(toNetworkError(error, url)));
    }
    // One unresolvable proxy in a list fails on use and cools down.
    const fatal = errors.find(({ code }) => code !== 'NETWORK_ERROR' || errors.length === proxies.length);
    if (fatal) throw fatal;
  }

  #isCoolingDown(proxy: string): boolean {
    return (this.#cooldowns.get(proxy)?.until ?? 0) > performance.now();
  }
}

/** As in curl, a proxy without a scheme is an HTTP proxy. */
export function parseProxyUrl(text: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url?.hostname && SCHEMES.test(url.protocol)) return url;
  // `text` is not quoted, because it may contain a password.
  throw new GleanerError(
    'INPUT_INVALID',
    'proxy must be an http, https, socks4 or socks5 URL, such as http://host:8080.',
  );
}

export function parseProxyList(proxy: FetchOptions['proxy']): string[] {
  return [proxy ?? []].flat().map((text) => parseProxyUrl(text).href);
}
