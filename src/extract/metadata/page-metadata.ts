import type { Page } from '../../page/page.ts';
import { getAuthor, getDeclaredAuthor } from './author.ts';
import { getDeclaredPublishedDate, getModifiedDate, getPublishedDate } from './dates.ts';
import { getCanonicalUrl, getHeadline, getLanguage, getSiteName, getTitle } from './identity.ts';
import { getMetaContent } from './meta-tags.ts';

export interface PageMetadata {
  /** The `<title>`, as a browser's tab shows it. */
  title: string | undefined;
  /** The title of the content alone, without the site's name. */
  headline: string | undefined;
  description: string | undefined;
  lang: string | undefined;
  /** Absolute. */
  canonical: string | undefined;
  /** Several are joined with commas. */
  author: string | undefined;
  /** YYYY-MM-DD, as the page states it. */
  published: string | undefined;
  modified: string | undefined;
  siteName: string | undefined;
}

/** Finding the byline takes an analysis of the whole page. For one property, call its own function. */
export function getPageMetadata(page: Page, { readsByline = true } = {}): PageMetadata {
  return {
    title: getTitle(page),
    headline: getHeadline(page),
    description:
      getMetaContent(page, 'description') ??
      getMetaContent(page, 'og:description') ??
      getMetaContent(page, 'twitter:description'),
    lang: getLanguage(page),
    canonical: getCanonicalUrl(page),
    author: readsByline ? getAuthor(page) : getDeclaredAuthor(page),
    published: readsByline ? getPublishedDate(page) : getDeclaredPublishedDate(page),
    modified: getModifiedDate(page),
    siteName: getSiteName(page),
  };
}
