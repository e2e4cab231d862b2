import type { Element } from 'domhandler';
import { getLinkUrls } from '../extract/links.ts';
import { getHashRoute } from '../network/hash-route.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { getAttribute } from '../page/nodes.ts';
import type { Page } from '../page/page.ts';
import { selectAll } from '../page/select.ts';
import type { PageContext } from './handler.ts';
import type { CrawlRequest } from './request.ts';
import { toRequest } from './request.ts';
import type { CrawlScope } from './scope.ts';
import { classifyUnsafeElement } from './unsafe-links.ts';
import { getHost } from './urls.ts';

const PAGINATION_REL = /(^|\s)(next|prev|previous)(\s|$)/i;

/** Returns the page's http(s) links, with duplicates and without in-page anchors. */
export function getWebLinks(page: Page): string[] {
  return page.memoize(findWebLinks);
}

/** Adds the page's links to `output`: those that `selector` matches, or all. A page on another site adds none. */
export function discoverLinks(
  { page, request, response, output }: PageContext,
  scope: CrawlScope,
  selector: string | undefined,
  options: Omit<CrawlRequest, 'url'>,
): void {
  const siteHost = scope.getSiteHost(request, page.url!);
  if (page.kind !== 'html' || (request.depth > 0 && !scope.includesHost(getHost(page.url!), siteHost))) return;
  // Selected links and pagination are followed whatever their query string.
  const selectedUrls = resolveLinks(
    page,
    selector === undefined ? findPaginationLinks(page) : selectLinks(page, selector),
  );
  const otherUrls =
    selector === undefined
      ? [
          ...getWebLinks(page),
          ...resolveLinks(page, getElementsByTagName(page, 'frame')),
          ...(response.discoveredUrls ?? []),
        ]
      : [];
  const { requests, skipped } = scope.filterLinks(siteHost, {
    selectedUrls: new Set(selectedUrls),
    otherUrls,
    unsafeUrls: scope.hasSession ? findUnsafeLinks(page) : undefined,
  });
  const copiedOptions = Object.keys(options).length > 0 ? structuredClone(options) : undefined;
  for (const input of requests) output.requests.push(copiedOptions ? { ...toRequest(input), ...copiedOptions } : input);
  for (const skip of skipped) output.skipped.push(skip);
  if (request.depth === 0 && requests.length + skipped.length === 0 && selectedUrls.length + otherUrls.length > 0) {
    const example = selectedUrls[0] ?? otherUrls[0];
    output.notes.push(`A start page links only to other hosts, such as ${example}. \`sameOrigin\` false follows them.`);
  }
}

function findWebLinks(page: Page): string[] {
  const documentUrl = page.url?.split('#', 1)[0] ?? '';
  const isInPageAnchor = (url: string): boolean =>
    url.length > documentUrl.length &&
    url[documentUrl.length] === '#' &&
    url.startsWith(documentUrl) &&
    !getHashRoute(url);
  return getLinkUrls(page).filter((url) => isWebUrl(url) && !isInPageAnchor(url));
}

function findPaginationLinks(page: Page): Element[] {
  return ['a', 'link'].flatMap((tag) => getElementsByTagName(page, tag).filter(isPaginationLink));
}

function isPaginationLink(element: Element): boolean {
  const rel = getAttribute(element, 'rel');
  return rel !== undefined && PAGINATION_REL.test(rel);
}

function selectLinks(page: Page, selector: string): Element[] {
  return selectAll(page.document, selector).flatMap((element) =>
    element.attribs.href === undefined ? selectAll(element, 'a[href]') : element,
  );
}

function findUnsafeLinks(page: Page): Map<string, 'sign_out' | 'state_changing'> {
  const reasons = new Map<string, 'sign_out' | 'state_changing'>();
  for (const anchor of getElementsByTagName(page, 'a')) {
    const reason = classifyUnsafeElement(anchor);
    if (reason) for (const url of resolveLinks(page, [anchor])) reasons.set(url, reason);
  }
  return reasons;
}

function resolveLinks(page: Page, elements: readonly Element[]): string[] {
  return elements
    .flatMap(({ attribs: { href, src } }) => ((href ?? src) && page.resolveUrl((href ?? src)!)) || [])
    .filter(isWebUrl);
}

function isWebUrl(url: string): boolean {
  return /^https?:\/\//.test(url);
}
