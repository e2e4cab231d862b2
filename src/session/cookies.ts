import { createRequire } from 'node:module';
import type * as Tough from 'tough-cookie';

const require = createRequire(import.meta.url);
const loadToughCookie = (): typeof Tough => require('tough-cookie') as typeof Tough;

/** A cookie in Playwright's format, which is also the stored format. */
export interface Cookie {
  name: string;
  value: string;
  /** With a leading dot when subdomains get the cookie too. */
  domain: string;
  path: string;
  /** Seconds since the epoch, or -1 for a cookie without an expiry. */
  expires: number;
  httpOnly: boolean;
  secure: boolean;
  sameSite?: 'Strict' | 'Lax' | 'None';
  /** The top-level site of a partitioned cookie. */
  partitionKey?: string;
}

/** Chromium's cookie limits. */
const MAX_COOKIE_CHARS = 4096;
const MAX_COOKIES_PER_DOMAIN = 180;
const MAX_LIFETIME_SECONDS = 400 * 86_400;

/** `no_restriction` is how browser extensions spell None. */
export const SAME_SITE = new Map<string, Cookie['sameSite']>(
  Object.entries({ strict: 'Strict', lax: 'Lax', none: 'None', no_restriction: 'None' } as const),
);

/** Returns the identity of a cookie: domain, path, name and partition. */
export function getCookieKey({ domain, path, name, partitionKey }: Cookie): string {
  return JSON.stringify([domain, path, name, partitionKey]);
}

export function isExpired({ expires }: Cookie): boolean {
  return expires !== -1 && expires * 1000 <= Date.now();
}

/** Parses `Set-Cookie` headers and returns the cookies that RFC 6265 accepts. A deletion is an expired cookie. */
export function parseSetCookies(headers: readonly string[], url: string): Cookie[] {
  const validatingJar = new (loadToughCookie().CookieJar)(undefined, { looseMode: true });
  return headers.flatMap((header) => {
    const cookie = validatingJar.setCookieSync(header, url, { ignoreError: true });
    // tough-cookie takes the default from the decoded path, which no request's path would then match.
    if (cookie?.pathIsDefault) cookie.path = loadToughCookie().defaultPath(new URL(url).pathname);
    return cookie && cookie.key.length + cookie.value.length <= MAX_COOKIE_CHARS ? [convertToughCookie(cookie)] : [];
  });
}

function convertToughCookie(cookie: Tough.Cookie): Cookie {
  // An absolute time, because tough-cookie counts Max-Age from the last use.
  const expiry = cookie.expiryTime() ?? Infinity;
  const maxExpiry = Date.now() / 1000 + MAX_LIFETIME_SECONDS;
  const domain = cookie.cdomain() ?? '';
  const isHostOnly = cookie.hostOnly || /^[\d.]+$|:/.test(domain);
  const sameSite = SAME_SITE.get(cookie.sameSite ?? '');
  return {
    name: cookie.key,
    value: cookie.value,
    domain: isHostOnly ? bracketIpv6Host(domain) : `.${domain}`,
    path: cookie.path ?? '/',
    expires: expiry === Infinity ? -1 : Math.max(0, Math.min(expiry / 1000, maxExpiry)),
    httpOnly: cookie.httpOnly,
    secure: cookie.secure,
    ...(sameSite && { sameSite }),
  };
}

/** Returns undefined for an IP address or a public suffix. */
export function getRegistrableDomain(hostname: string): string | undefined {
  return loadToughCookie().getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true });
}

/** Whether `url` is on the site of `siteUrl`: the same origin or, without leaving HTTPS, the same registrable domain. */
export function isSameSite(siteUrl: URL, url: URL): boolean {
  if (siteUrl.origin === url.origin) return true;
  // Unrelated programs share a host on different ports.
  if (siteUrl.port !== url.port || (siteUrl.protocol === 'https:' && url.protocol !== 'https:')) return false;
  const domain = getRegistrableDomain(url.hostname);
  return domain !== undefined && domain === getRegistrableDomain(siteUrl.hostname);
}

function bracketIpv6Host(host: string): string {
  return host.includes(':') ? `[${host}]` : host;
}

/**
 * Cookies by domain, in insertion order. tough-cookie's store merges a host-only cookie with a domain cookie of the
 * same name; Chromium keeps both, and the two transports must agree.
 */
export class CookieJar {
  readonly #domains = new Map<string, Map<string, Cookie>>();

  listCookies(): Cookie[] {
    const cookies = this.#domains.values().flatMap((domainCookies) => domainCookies.values());
    return cookies.filter((cookie) => !isExpired(cookie)).toArray();
  }

  /** Stores `cookie` and returns the cookie that is evicted when the domain is at its limit. */
  setCookie(cookie: Cookie): Cookie | undefined {
    const domainCookies = this.#domains
      .getOrInsertComputed(cookie.domain, () => new Map())
      .set(getCookieKey(cookie), cookie);
    const oldest = domainCookies.size > MAX_COOKIES_PER_DOMAIN ? domainCookies.values().next().value : undefined;
    if (oldest) this.removeCookie(oldest);
    return oldest;
  }

  removeCookie(cookie: Cookie): void {
    this.#domains.get(cookie.domain)?.delete(getCookieKey(cookie));
  }

  /** Returns the cookies that a browser sends on a navigation to the URL, longest path first. */
  matchCookies({ hostname, pathname, protocol }: URL): Cookie[] {
    if (this.#domains.size === 0) return [];
    const isSecure = protocol === 'https:' || /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(hostname);
    const labels = hostname.split('.');
    return [hostname, ...labels.map((_, index) => `.${labels.slice(index).join('.')}`)]
      .flatMap((domain) => this.#domains.get(domain)?.values().toArray() ?? [])
      .filter((cookie) => (isSecure || !cookie.secure) && !isExpired(cookie))
      .filter((cookie) => loadToughCookie().pathMatch(pathname, cookie.path) && isInPartition(cookie, hostname))
      .sort((a, b) => b.path.length - a.path.length);
  }
}

function isInPartition({ partitionKey }: Cookie, hostname: string): boolean {
  return !partitionKey || `.${hostname}`.endsWith(`.${URL.parse(partitionKey)?.hostname}`);
}
