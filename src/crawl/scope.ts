import { unescape } from 'node:querystring';
import { compileRegex, runWithRegexTimeout } from '../extract/regex.ts';
import { getHashRoute } from '../network/hash-route.ts';
import { parseWebUrl } from '../network/request.ts';
import type { DiscoveredRequests, SkipReason } from './frontier.ts';
import type { CrawlPlan, ScopePlan } from './plan.ts';
import type { LeasedRequest } from './request.ts';
import { isCrawlerTrap } from './trap-detection.ts';
import { classifyUnsafeUrl, type UnsafeReason } from './unsafe-links.ts';
import { getHost, removeTrackingParameters } from './urls.ts';

// Extensions that pages also have, such as .js in /wiki/Node.js, are left to the response's content type.
const FILE_EXTENSION = new RegExp(
  `\\.(${`jpe?g png gif webp avif svg ico bmp tiff? heic psd eps zip tar t?gz bz2 xz zst 7z rar pdf docx? xlsx? pptx?
  od[tsp] rtf csv epub mobi mp[34] m4[av] wav og[gv] flac avi mov mkv webm wmv exe msi dmg pkg deb rpm apk iso jar whl
  woff2? [ot]tf eot css ics rss atom`.replace(/\s+/g, '|')})$`,
  'i',
);
/** A wiki's page about a file, as in /wiki/File:Lamp.jpg. */
const NAMESPACED_NAME = /(:|%3A)[^/]*$/i;
const MAX_URL_LENGTH = 2048;
const MAX_CACHED_DECISIONS = 20_000;

interface UrlPattern {
  regex: RegExp;
  needsTimeout: boolean;
  matches(url: URL): boolean;
}

interface ScopeDecision {
  url: string;
  host: string;
  skipReason: SkipReason | undefined;
  isPossibleFile: boolean;
}

/** A page's absolute http(s) links. */
export interface PageLinks {
  /** Links that a selector or `rel` has chosen. The query-string and file rules do not apply to them. */
  selectedUrls: ReadonlySet<string>;
  /** May contain duplicates. */
  otherUrls: readonly string[];
  /** Links whose text or attributes show that they are actions. */
  unsafeUrls: ReadonlyMap<string, UnsafeReason> | undefined;
}

/** Decides which discovered URLs are enqueued. Its only state is a cache. */
export class CrawlScope {
  readonly hasSession: boolean;
  readonly #plan: ScopePlan;
  readonly #seedHosts: string[];
  /** Without a browser, every hash route of a document is the same page. */
  readonly #followsHashRoutes: boolean;
  readonly #include: UrlPattern[];
  readonly #exclude: UrlPattern[];
  readonly #followUnsafe: UrlPattern[];
  readonly #backtrackingRegex: RegExp | undefined;
  /** Most of a page's links are navigation that every page repeats. */
  readonly #decisions = new Map<string, ScopeDecision>();

  constructor({ scope, fetch }: CrawlPlan) {
    this.hasSession = fetch.sessionId !== undefined;
    this.#plan = scope;
    this.#seedHosts = [getHost(scope.seed), ...(scope.hostAlias ? [scope.hostAlias.from] : [])];
    this.#followsHashRoutes = ['auto', 'browser'].includes(fetch.mode ?? 'auto');
    this.#include = scope.include.map((pattern) => compilePattern(pattern, 'include'));
    this.#exclude = scope.exclude.map((pattern) => compilePattern(pattern, 'exclude'));
    this.#followUnsafe = (scope.followUnsafe ?? []).map((pattern) => compilePattern(pattern, 'followUnsafe', true));
    const patterns = [...this.#exclude, ...this.#include, ...this.#followUnsafe];
    this.#backtrackingRegex = patterns.find(({ needsTimeout }) => needsTimeout)?.regex;
  }

  /**
   * Returns the host that counts as the site for a request's links. If a start URL redirects to another host, every
   * page found from there is on that host, so the change needs no shared state.
   */
  getSiteHost({ url, depth }: LeasedRequest, finalUrl: string): string {
    const host = getHost(url);
    if (depth > 0) return host;
    return this.#plan.isList || this.#seedHosts.includes(host) ? getHost(finalUrl) : this.#seedHosts[0]!;
  }

  includesHost(host: string, siteHost: string): boolean {
    return host === siteHost || this.#seedHosts.includes(host) || !this.#plan.sameOrigin;
  }

  /** Partitions a page's links into requests and skipped URLs. Links to other hosts are omitted. */
  filterLinks(siteHost: string, { selectedUrls, otherUrls, unsafeUrls }: PageLinks): DiscoveredRequests {
    if (this.#decisions.size > MAX_CACHED_DECISIONS) this.#decisions.clear();
    const discovered: DiscoveredRequests = { requests: [], skipped: [] };
    const hosts = [...new Set([siteHost, ...this.#seedHosts])];
    const addLink = (href: string, decision: ScopeDecision): void => {
      if (!this.includesHost(decision.host, siteHost)) return;
      const unsafeReason = unsafeUrls?.get(href);
      const isUnsafe = unsafeReason !== undefined && !this.#isUnsafeAllowed(new URL(href));
      addDecision(discovered, isUnsafe ? { ...decision, skipReason: unsafeReason } : decision);
    };
    this.#runWithTimeout(() => {
      for (const href of selectedUrls) addLink(href, this.#decide(new URL(href), true, true));
      // Cached decisions are compared by identity, which is cheaper than hashing each URL a second time.
      const added = new Set<ScopeDecision>();
      for (const href of otherUrls) {
        if (this.#plan.sameOrigin && !mentionsAnyHost(href, hosts)) continue;
        const decision = this.#decisions.get(href) ?? this.#decideAndCache(href);
        if (added.size < added.add(decision).size && !selectedUrls.has(href)) addLink(href, decision);
      }
    });
    return discovered;
  }

  /** Partitions the URLs of a sitemap. The site declares them to be pages, so their query strings are kept. */
  filterSitemapUrls(siteHost: string, hrefs: Iterable<string>, discovered: DiscoveredRequests): void {
    this.#runWithTimeout(() => {
      for (const href of hrefs) {
        const url = parseWebUrl(href)!;
        if (this.includesHost(url.host, siteHost)) addDecision(discovered, this.#decide(url, true));
        else discovered.skipped.push([href, 'other_host']);
      }
    });
  }

  /** Returns why the crawl must not request `url` under its session. */
  getUnsafeReason(url: URL): UnsafeReason | undefined {
    if (!this.hasSession) return undefined;
    const route = url.hash ? URL.parse(getHashRoute(url.href).replace(/^#!?\/*/, '/'), url.origin) : null;
    const reason = classifyUnsafeUrl(url) ?? (route ? classifyUnsafeUrl(route) : undefined);
    return reason && !this.#isUnsafeAllowed(url) ? reason : undefined;
  }

  #isUnsafeAllowed(url: URL): boolean {
    return this.#followUnsafe.some((pattern) => pattern.matches(url));
  }

  #decideAndCache(href: string): ScopeDecision {
    const decision = this.#decide(new URL(href), this.#plan.keepQuery);
    // `href` may be a slice of the page's markup, which it would keep in memory. `URL` returns a new string.
    this.#decisions.set(decision.url === href ? decision.url : structuredClone(href), decision);
    return decision;
  }

  #decide(url: URL, keepQuery: boolean, keepFiles = false): ScopeDecision {
    if (url.hash && !this.#followsHashRoutes) url.hash = '';
    removeTrackingParameters(url);
    const isPossibleFile = !keepFiles && FILE_EXTENSION.test(url.pathname);
    return {
      url: url.href,
      host: url.host,
      isPossibleFile,
      skipReason: this.#getSkipReason(url, keepQuery, isPossibleFile),
    };
  }

  #getSkipReason(url: URL, keepQuery: boolean, hasFileExtension: boolean): SkipReason | undefined {
    const unsafeReason = this.getUnsafeReason(url);
    if (unsafeReason) return unsafeReason;
    if (url.href.length > MAX_URL_LENGTH) return 'endless_pattern';
    const isIncluded = this.#include.some((pattern) => pattern.matches(url));
    if (hasFileExtension && !isIncluded && !NAMESPACED_NAME.test(url.pathname)) return 'file';
    if (this.#exclude.some((pattern) => pattern.matches(url))) return 'excluded';
    if (this.#include.length > 0 && !isIncluded) return 'excluded';
    if (url.search !== '' && !keepQuery) return 'query_string';
    return isCrawlerTrap(url) ? 'endless_pattern' : undefined;
  }

  #runWithTimeout(callback: () => void): void {
    if (this.#backtrackingRegex) runWithRegexTimeout(this.#backtrackingRegex, callback);
    else callback();
  }
}

/** The timeout costs a thread for each page. A single quantifier on a single character is fast on any URL. */
function canBacktrack({ source }: RegExp): boolean {
  return /\)[*+{?]|[*+{?].*[*+{?]/.test(source);
}

function mentionsAnyHost(href: string, hosts: readonly string[]): boolean {
  return hosts.some((host) => href.includes(host));
}

function addDecision(
  { requests, skipped }: DiscoveredRequests,
  { url, skipReason, isPossibleFile }: ScopeDecision,
): void {
  if (skipReason) skipped.push([url, skipReason]);
  else requests.push(isPossibleFile ? { url, isPossibleFile } : url);
}

/** A pattern may be written decoded (`/café/`) or as copied from the address bar (`/caf%C3%A9/`). */
function compilePattern(pattern: string, label: string, matchesQuery = false): UrlPattern {
  const isGlob = pattern.includes('://') || pattern.startsWith('*');
  const globParts = pattern.split(/\*+/).map((part) => RegExp.escape(part));
  const regex = compileRegex(isGlob ? `^${globParts.join('.*')}$` : pattern, '', label);
  const matches = (url: URL): boolean => {
    const text = isGlob ? url.href : url.pathname + (matchesQuery ? url.search : '') + url.hash;
    return regex.test(text) || (text.includes('%') && regex.test(unescape(text)));
  };
  // Two wildcards are at most quadratic in `MAX_URL_LENGTH`, which is checked before `include` and `exclude`.
  const isSimpleGlob = isGlob && globParts.length <= 3 && !matchesQuery;
  return { regex, matches, needsTimeout: !isSimpleGlob && canBacktrack(regex) };
}
