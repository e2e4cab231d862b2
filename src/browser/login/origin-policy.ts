import type { Page, Request } from 'playwright';
import { isSameSite } from '../../session/cookies.ts';
import type { ParsedLoginFlow } from './flow.ts';
import { createSetupError } from './secrets.ts';

/**
 * Decides where a flow may type a secret: on its own origins and, if its project is not trusted, only on the sites that
 * the caller named or where those redirect.
 */
export class SecretOriginPolicy {
  readonly #flow: ParsedLoginFlow;
  readonly #siteUrls: URL[];
  readonly #redirectOrigins = new Set<string>();

  constructor(flow: ParsedLoginFlow, siteUrls: Iterable<string> = []) {
    this.#flow = flow;
    const origins = new Set(Iterator.from(siteUrls).flatMap((url) => [URL.parse(url)?.origin ?? 'null']));
    this.#siteUrls = [...origins].flatMap((origin) => URL.parse(origin) ?? []);
  }

  /** Records the HTTP redirects of `page` and its pop-ups. A link does not count: anyone may have posted it. */
  watchRedirects(page: Page): Disposable {
    const recordRedirect = (request: Request): void => {
      const source = request.isNavigationRequest() && request.redirectedFrom();
      if (source && this.#isNamedOrRedirected(source.url())) this.#addRedirect(request.url());
    };
    page.context().on('request', recordRedirect);
    return { [Symbol.dispose]: () => void page.context().off('request', recordRedirect) };
  }

  /** Records where a `navigate` step to `requestedUrl` ended, which covers redirects by script. */
  recordNavigation(requestedUrl: string, finalUrl: string): void {
    if (this.#isNamedOrRedirected(requestedUrl)) this.#addRedirect(finalUrl);
  }

  #addRedirect(url: string): void {
    const { origin } = new URL(url);
    if (origin !== 'null') this.#redirectOrigins.add(origin);
  }

  assertAllowed(origin: string): void {
    if (!this.#flow.origins.includes(origin)) {
      throw createSetupError(
        `The secret was not typed, because the field is on ${origin}. If you trust that, add it to the flow's origins.`,
      );
    }
    if (this.#flow.isTrusted || this.#isNamedOrRedirected(origin)) return;
    throw createSetupError(
      `The secret was not typed on ${origin}, because the call did not name that site and the project is not trusted. Review the flow, then run "gleaner trust" or set GLEANER_TRUST_PROJECT=1.`,
    );
  }

  #isNamedOrRedirected(urlText: string): boolean {
    const url = URL.parse(urlText);
    if (!url) return false;
    return this.#redirectOrigins.has(url.origin) || this.#siteUrls.some((siteUrl) => isSameSite(siteUrl, url));
  }
}
