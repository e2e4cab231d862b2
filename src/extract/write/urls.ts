import { type AnyNode, type Element, isTag, isText } from 'domhandler';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { isHidden } from '../../page/visibility.ts';
import { getChildrenByTagName } from '../table.ts';

/** URL schemes that run code or are meaningless outside the page. */
const UNSAFE_SCHEME = /^(?:javascript|vbscript|data|blob|file|about):/;
const LONG_URL_LENGTH = 200;
const MAX_REPEATED_CHARS = 100_000;
const LAZY_SOURCE_ATTRIBUTES = ['data-src', 'data-lazy-src', 'data-original', 'data-lazy', 'data-original-src'];
const PLAYER_PERMISSION = /fullscreen|autoplay|encrypted-media|picture-in-picture/;
const PLAYER_URL = /[/.](?:embed|player|videos?)[/.?]/i;
const PLACEHOLDER_SOURCE =
  /^\s*(?:$|data:|about:|#)|(?:blank|spacer|placeholder|transparent|pixel|lazy|loading|1x1)[\w-]{0,20}\.(?:gif|png|svg)/i;

/** The absolute URL of `href` (unchanged if the page has no URL), or undefined for an unsafe scheme. */
export function resolveSafeUrl(page: Page, href: string | undefined): string | undefined {
  if (href === undefined) return undefined;
  const absolute = page.resolveUrl(href);
  if (absolute !== undefined) return UNSAFE_SCHEME.test(absolute) ? undefined : absolute;
  if (page.url !== undefined) return undefined;
  const relative = href.trim().replace(/[\t\n\r]/g, '');
  return relative !== '' && !/^[^/?#]*:/.test(relative) ? relative : undefined;
}

/** The URL of a link, or undefined if it has no usable target. */
export function getLinkUrl(page: Page, link: Element): string | undefined {
  const href = getAttribute(link, 'href');
  const url = href === '#' || href === '' ? undefined : resolveSafeUrl(page, href);
  if (url === undefined || url.length < LONG_URL_LENGTH) return url;
  // Markdown repeats the URL for each block inside the link.
  return url.length * selectAll(link, '*').length > MAX_REPEATED_CHARS ? undefined : url;
}

/** The URL that an `img` displays after lazy loading. Undefined for a tracking pixel. */
export function getImageUrl(page: Page, image: Element): string | undefined {
  const source = findImageSource(image);
  const isPixel = isPixelSize(getAttribute(image, 'width')) && isPixelSize(getAttribute(image, 'height'));
  return isPixel && source === getAttribute(image, 'src') ? undefined : resolveSafeUrl(page, source);
}

function findImageSource(image: Element): string | undefined {
  const src = getAttribute(image, 'src');
  const candidates = [
    ...LAZY_SOURCE_ATTRIBUTES.map((name) => getAttribute(image, name)),
    findLargestCandidate(getAttribute(image, 'data-srcset') ?? getAttribute(image, 'data-lazy-srcset')),
    findNoscriptFallback(image)?.attribs.src,
    src,
  ];
  const source =
    candidates.find(isContentSource) ?? [image, ...getPictureSources(image)].map(getSrcsetUrl).find(isContentSource);
  // Without another candidate, a file with a placeholder-like name and alt text may be the actual image.
  return source ?? (getAttribute(image, 'alt') && src ? src : undefined);
}

function isContentSource(source: string | undefined): boolean {
  return source !== undefined && !PLACEHOLDER_SOURCE.test(source);
}

function isPixelSize(size: string | undefined): boolean {
  return size === '0' || size === '1';
}

function getPictureSources({ parent }: Element): Element[] {
  return parent && isTag(parent) && parent.name === 'picture' ? getChildrenByTagName(parent, 'source') : [];
}

function getSrcsetUrl({ attribs }: Element): string | undefined {
  return findLargestCandidate(attribs['data-srcset'] ?? attribs.srcset);
}

/** A URL in a srcset may contain commas; only a trailing comma is a separator. */
function findLargestCandidate(srcset: string | undefined): string | undefined {
  if (srcset === undefined) return undefined;
  let largest: { url?: string; size: number } = { size: 0 };
  for (const [, url, descriptor = ''] of srcset.matchAll(/([^\s,](?:\S*[^\s,])?)(?:\s+([^,]*))?/g)) {
    const size = Number.parseFloat(descriptor) || 1;
    if (size > largest.size) largest = { url, size };
  }
  return largest.url;
}

/** The `noscript` fallback that follows a lazily loaded image. */
function findNoscriptFallback(image: Element): Element | undefined {
  let next: AnyNode | null = image.next;
  if (next && isText(next) && next.data.trim() === '') next = next.next;
  return next && isTag(next) && next.name === 'noscript' ? getChildrenByTagName(next, 'img')[0] : undefined;
}

/** The images in a `noscript` that is not the fallback of a preceding image. */
export function getFallbackImages(noscript: Element): Element[] {
  const before = noscript.prev && isText(noscript.prev) ? noscript.prev.prev : noscript.prev;
  return before && isTag(before) && before.name === 'img' ? [] : getChildrenByTagName(noscript, 'img');
}

/** The URL of an embedded player: a `<video>` or `<audio>`, or an `<iframe>` that is set up to play media. */
export function getMediaUrl(page: Page, element: Element): string | undefined {
  const { name } = element;
  if (name !== 'iframe' && name !== 'video' && name !== 'audio') return undefined;
  const { attribs } = element;
  const sources = [...LAZY_SOURCE_ATTRIBUTES, 'src'].map((attribute) => attribs[attribute]);
  const source = sources.find(isContentSource) ?? getChildrenByTagName(element, 'source')[0]?.attribs.src;
  const isPlayer =
    name === 'iframe'
      ? attribs.allowfullscreen !== undefined ||
        PLAYER_PERMISSION.test(attribs.allow ?? '') ||
        PLAYER_URL.test(source ?? '')
      : // A looping video without controls is a background.
        attribs.controls !== undefined || attribs.loop === undefined;
  if (!source || !isPlayer || isPixelSize(attribs.width) || isPixelSize(attribs.height)) return undefined;
  return isHidden(element) ? undefined : resolveSafeUrl(page, source);
}
