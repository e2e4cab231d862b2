import type { Element } from 'domhandler';
import { getAllElements, getElementsByTagName } from '../page/elements.ts';
import { getAttribute } from '../page/nodes.ts';
import type { Page } from '../page/page.ts';
import { selectFirst } from '../page/select.ts';
import { collapseWhitespace, getText } from '../page/text.ts';

export interface PageLink {
  /** Absolute, unless the page has no URL of its own. */
  url: string;
  text: string;
  rel?: string;
}

/** Every link of the page in document order, repeats included. Links that only run a script are left out. */
export function getLinks(page: Page): PageLink[] {
  const links: PageLink[] = [];
  for (const anchor of getAnchors(page)) {
    const href = getHref(anchor);
    if (href === undefined) continue;
    const url = page.resolveUrl(href) ?? (page.url === undefined ? href.trim() : undefined);
    if (url === undefined) continue;
    const rel = collapseWhitespace(getAttribute(anchor, 'rel') ?? '');
    links.push({ url, text: getLinkText(anchor), ...(rel && { rel }) });
  }
  return links;
}

/** The absolute URL of each of those links, without the cost of their text. */
export function getLinkUrls(page: Page): string[] {
  const urls: string[] = [];
  for (const anchor of getAnchors(page)) {
    const href = getHref(anchor);
    const url = href === undefined ? undefined : page.resolveUrl(href);
    if (url !== undefined) urls.push(url);
  }
  return urls;
}

function getAnchors(page: Page): readonly Element[] {
  if (getElementsByTagName(page, 'area').length === 0) return getElementsByTagName(page, 'a');
  return getAllElements(page).filter(({ name }) => name === 'a' || name === 'area');
}

function getHref(anchor: Element): string | undefined {
  const href = getAttribute(anchor, 'href');
  return href === undefined || /^\s*javascript:/i.test(href) ? undefined : href;
}

function getLinkText(anchor: Element): string {
  const text = getText(anchor);
  if (text !== '') return text;
  const { alt, title, 'aria-label': label } = anchor.attribs;
  return collapseWhitespace(label || alt || selectFirst(anchor, 'img[alt]')?.attribs.alt || title || '');
}
