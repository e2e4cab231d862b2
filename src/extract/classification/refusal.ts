import type { PageClassification } from './classify-page.ts';
import { isLoginUrl } from './login.ts';

export { isLoginUrl };

export type RefusalKind = 'challenge' | 'login' | 'consent' | 'not-found';

export interface ClassifiedResponse {
  url: string;
  finalUrl: string;
  status: number;
  classification: PageClassification;
}

const CHALLENGE_STATUSES = new Set([202, 401, 403, 405, 429, 503]);
const CONSENT_URL = /consent|cookie[-_]?(?:wall|gate|check|s?\b)|gdpr|privacy[-_]?(?:gate|wall)|zustimmung/i;
const HOME_PATH = /^\/(?:[a-z]{2}(?:[-_][a-z]{2})?\/?)?(?:(?:index|home|default|start|main)(?:\.\w+|\/)?)?$/i;
const PROBE_NAME = 'gleaner-nonexistent-page';

/**
 * Returns why `response` is not the requested content, or undefined if it is. `probe` is the response to
 * `createProbeUrl(response.url)`. Only `challenge` is reported for a status other than 2xx.
 */
export function detectRefusal(response: ClassifiedResponse, probe?: ClassifiedResponse): RefusalKind | undefined {
  const { status, classification } = response;
  const { isChallenge, mayBeChallenge, notFound } = classification;
  if (isChallenge || (mayBeChallenge && CHALLENGE_STATUSES.has(status))) return 'challenge';
  if (status >= 300) return undefined;
  if (isLoginWall(response)) return 'login';
  if (isConsentWall(response)) return 'consent';
  return notFound === 'certain' || (probe && matchesProbe(response, probe)) ? 'not-found' : undefined;
}

/** True if only the response to a nonexistent URL can tell whether `response` is a soft 404. */
export function shouldProbe(response: ClassifiedResponse): boolean {
  if (response.status >= 300 || detectRefusal(response)) return false;
  return response.classification.notFound === 'possible' || isRedirectedToHome(response);
}

/** Replaces the last query value or path segment of `url` with a constant, so that sibling URLs share one probe. */
export function createProbeUrl(url: string): string {
  const probe = new URL(url);
  const parameter = [...probe.searchParams.keys()].at(-1);
  probe.hash = '';
  if (parameter === undefined) {
    const suffix = /(?:\.\w{2,5}|(?<=.)\/)$/.exec(probe.pathname)?.[0] ?? '';
    const path = probe.pathname.slice(0, suffix ? -suffix.length : undefined);
    probe.pathname = path.slice(0, path.lastIndexOf('/') + 1) + PROBE_NAME + suffix;
  } else probe.searchParams.set(parameter, PROBE_NAME);
  return probe.href;
}

function isLoginWall(response: ClassifiedResponse): boolean {
  const { url, finalUrl, classification } = response;
  // A login page is a wall only in place of another page.
  if (classification.login === 'page') return !isLoginUrl(url);
  if (finalUrl === url || isLoginUrl(url) || isConsentUrl(finalUrl)) return false;
  // Any two of: a login control, a login URL and a return URL.
  if (isLoginUrl(finalUrl)) return classification.login !== undefined || hasReturnUrl(response);
  return classification.login !== undefined && hasReturnUrl(response) && !classification.consent;
}

function isConsentWall(response: ClassifiedResponse): boolean {
  const { url, finalUrl, classification } = response;
  if (classification.consent === 'page') return !isConsentUrl(url);
  if (finalUrl === url || isConsentUrl(url)) return false;
  // Any two of: a consent prompt, a consent URL and a return URL.
  return [classification.consent, isConsentUrl(finalUrl), hasReturnUrl(response)].filter(Boolean).length >= 2;
}

function isConsentUrl(url: string): boolean {
  const { hostname, pathname } = new URL(url);
  return CONSENT_URL.test(hostname.split('.')[0] + pathname);
}

/** True if a redirect carried the requested path in its query, as an interstitial does in any language. */
function hasReturnUrl({ url, finalUrl }: ClassifiedResponse): boolean {
  const [requested, final] = [new URL(url), new URL(finalUrl)];
  if (requested.pathname === final.pathname && requested.host === final.host) return false;
  return final.searchParams.entries().some(([name, value]) => {
    const isReturnUrl = /^(?:\/|https?:)/.test(value) && URL.parse(value, url)?.pathname === requested.pathname;
    return isReturnUrl && !/^(?:from|ref|utm_|redirected)/i.test(name);
  });
}

function isRedirectedToHome({ url, finalUrl }: ClassifiedResponse): boolean {
  if (url === finalUrl || isLoginUrl(url)) return false;
  const final = new URL(finalUrl);
  return HOME_PATH.test(final.pathname) && final.search + final.hash === '' && !HOME_PATH.test(new URL(url).pathname);
}

function matchesProbe(response: ClassifiedResponse, probe: ClassifiedResponse): boolean {
  if (isRedirectedToHome(response)) return probe.finalUrl === response.finalUrl;
  const { notFound, contentDigest } = response.classification;
  // A site that ignores the slug redirects the probe to the page itself.
  const isSamePage = probe.finalUrl === response.url;
  return notFound !== undefined && !isSamePage && contentDigest === probe.classification.contentDigest;
}
