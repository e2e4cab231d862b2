import { isSameOriginOrUpgrade, NON_SENSITIVE_HEADERS } from '../http/redirects.ts';
import { normalizeHeaders } from '../network/request.ts';

/** The `headers` parameter of a call, scoped to the origins that the caller named. */
export class CallHeaders {
  readonly #headers: Record<string, string>;
  /** One URL for each named origin, by host name. */
  readonly #origins = new Map<string, URL[]>();

  /** Without `urls`, the first requested URL names the origin. */
  constructor(headers: Record<string, string> | undefined, urls: Iterable<string> = []) {
    this.#headers = normalizeHeaders(headers);
    if (headers) for (const url of urls) this.#addOrigin(URL.parse(url));
  }

  getHeaders(url: URL): Record<string, string> | undefined {
    if (this.#origins.size === 0) this.#addOrigin(url);
    return this.#origins.get(url.hostname)?.some((named) => isSameOriginOrUpgrade(named, url))
      ? this.#headers
      : undefined;
  }

  /** The values that may be credentials, whole and split into their parts. */
  listSecrets(): string[] {
    return Object.entries(this.#headers)
      .filter(([name]) => !NON_SENSITIVE_HEADERS.includes(name))
      .flatMap(([, value]) => [value, ...value.split(/[ ;=]/)]);
  }

  #addOrigin(url: URL | null): void {
    const urls = url && this.#origins.getOrInsert(url.hostname, []);
    if (urls && !urls.some(({ origin }) => origin === url.origin)) urls.push(url);
  }
}
