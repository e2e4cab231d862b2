import type { Element } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import type { PageElement } from '../../page/nodes.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { FOREIGN } from '../../page/parser/tags.ts';
import { getText } from '../../page/text.ts';
import { getMetaContent } from './meta-tags.ts';

export function getLanguage(page: Page): string | undefined {
  const { lang, 'xml:lang': xmlLang } = getElementsByTagName(page, 'html')[0]?.attribs ?? {};
  return lang?.trim() || xmlLang?.trim() || getMetaContent(page, 'content-language');
}

export function getSiteName(page: Page): string | undefined {
  return getMetaContent(page, 'og:site_name') ?? getMetaContent(page, 'application-name');
}

export function getHeadline(page: Page): string | undefined {
  return page.memoize(findHeadline);
}

export function getTitle(page: Page): string | undefined {
  // An SVG's <title> is the name of an icon.
  const title = getElementsByTagName(page, 'title').find(
    (element: Element) => !((element as PageElement).flags & FOREIGN),
  );
  return (title && getText(title)) || undefined;
}

/** Returns the `<h1>` that matches the title, else the only `<h1>`, else the title without the site name. */
function findHeadline(page: Page): string | undefined {
  const titles = [getMetaContent(page, 'og:title'), getTitle(page)].filter((title) => title !== undefined);
  const parts = titles[0]?.split(/ [|–—·•»-] /) ?? [];
  const siteNames = [
    getMetaContent(page, 'og:site_name'),
    getTitle(page)
      ?.split(/ [|–—·•»-] /)
      .slice(1)
      .at(-1),
  ];
  const mainPart = findLongest(parts);
  const headings = getElementsByTagName(page, 'h1')
    .slice(0, 10)
    .map(getText)
    .filter((text) => text !== '' && (text === mainPart || !siteNames.includes(text)));
  const matchesTitle = (text: string): boolean =>
    text === parts[0] ||
    (text.length * 2 > (mainPart?.length ?? 0) &&
      titles.some((title) => title.toLowerCase().includes(text.toLowerCase())));
  return (
    findLongest(headings.filter(matchesTitle)) ?? (headings.length === 1 ? headings[0] : (mainPart ?? headings[0]))
  );
}

function findLongest(texts: string[]): string | undefined {
  return texts.toSorted((a, b) => b.length - a.length)[0];
}

export function getCanonicalUrl(page: Page): string | undefined {
  const isCanonical = (link: Element): boolean =>
    /(?:^|\s)canonical(?:\s|$)/i.test(getAttribute(link, 'rel') ?? '') && Boolean(getAttribute(link, 'href')?.trim());
  const href = getElementsByTagName(page, 'link').find(isCanonical)?.attribs.href;
  return href && (page.resolveUrl(href) ?? href.trim());
}
