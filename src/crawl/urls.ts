import { getHashRoute } from '../network/hash-route.ts';

/** Query parameters that identify a campaign or a visitor, never a resource. */
const TRACKING_PARAMETER =
  /^(utm_[a-z_]+|gclid|gbraid|wbraid|dclid|fbclid|msclkid|yclid|srsltid|mc_[ce]id|_ga|_gl|phpsessid|jsessionid)(=|$)/i;
const SESSION_IN_PATH = /;jsessionid=[^/;]*/i;
/** A URL without any of these, as most are, has nothing to remove or normalize. */
const SPECIAL_CHARACTER = /[?#%;]/;

/** Removes the tracking parameters, the session id and any fragment but a hash route from `url`. */
export function removeTrackingParameters(url: URL): void {
  if (!SPECIAL_CHARACTER.test(url.href)) return;
  if (url.href.includes('#')) url.hash = getHashRoute(url.href);
  const query = getQueryParameters(url).join('&');
  if (url.href.includes('?')) url.search = query && `?${query}`;
  if (url.pathname.includes(';')) url.pathname = url.pathname.replace(SESSION_IN_PATH, '');
}

/**
 * Returns the deduplication key of a URL. It ignores the scheme, parameter order and redundant percent-encoding. It
 * preserves a trailing slash and the path's letter case, which may be significant to the server.
 */
export function normalizeUrl(href: string, hostAlias?: { from: string; to: string }): string {
  const url = new URL(href);
  const host = url.host === hostAlias?.from ? hostAlias.to : url.host;
  if (!SPECIAL_CHARACTER.test(url.href)) return host + url.pathname;
  // The sort is stable, so the values of one parameter keep their order.
  const query = getQueryParameters(url).map(normalizeEscapes).sort(compareParameterNames).join('&');
  const path = normalizeEscapes(url.pathname.replace(SESSION_IN_PATH, ''));
  return `${host}${path}${query && '?'}${query}${normalizeEscapes(getHashRoute(url.href))}`;
}

/** Returns the deduplication key of a URL from a list, whose scheme and parameters are all significant. */
export function normalizeListedUrl(href: string): string {
  return normalizeEscapes(removeFragment(href));
}

/** Removes the fragment, unless it is a client-side route such as `#/orders`. */
export function removeFragment(href: string): string {
  return /#[!/]/.test(href) ? href : href.split('#', 1)[0]!;
}

export function getHost(href: string): string {
  return new URL(href).host;
}

/** Pairs a host with its `www.` form. Returns undefined for an IP address. */
export function getHostAlias(href: string): { from: string; to: string } | undefined {
  const { host, hostname } = new URL(href);
  if (/^[\d.]+$|^\[/.test(hostname)) return undefined;
  return { from: host.startsWith('www.') ? host.slice('www.'.length) : `www.${host}`, to: host };
}

function getQueryParameters({ search }: URL): string[] {
  if (search === '') return [];
  return search
    .slice(1)
    .split('&')
    .filter((parameter) => parameter !== '' && !TRACKING_PARAMETER.test(parameter));
}

function compareParameterNames(a: string, b: string): number {
  const [first, second] = [a.split('=', 1)[0]!, b.split('=', 1)[0]!];
  return first === second ? 0 : first < second ? -1 : 1;
}

/** RFC 3986, section 6.2.2: decodes unreserved characters, and upper-cases other escapes. */
function normalizeEscapes(text: string): string {
  return text.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = String.fromCharCode(Number.parseInt(escape.slice(1), 16));
    return /[\w.~-]/.test(character) ? character : escape.toUpperCase();
  });
}
