import type { Page } from '../../page/page.ts';
import { getAppState } from './app-state.ts';
import { type PageMetadata, getPageMetadata } from './page-metadata.ts';
import { getJsonLd } from './json-ld.ts';
import { getMetaTagsByPrefix } from './meta-tags.ts';
import { type MicrodataItem, getMicrodata } from './microdata.ts';

export interface Metadata extends PageMetadata {
  /** The `og:` tags, keyed without the prefix. */
  openGraph: Record<string, string | string[]>;
  twitter: Record<string, string | string[]>;
  jsonLd: unknown[];
  microdata: MicrodataItem[];
  appState: Record<string, unknown>;
}

/** Returns all of the page's machine-readable metadata. */
export function getMetadata(page: Page): Metadata {
  return {
    ...getPageMetadata(page),
    openGraph: getMetaTagsByPrefix(page, 'og:'),
    twitter: getMetaTagsByPrefix(page, 'twitter:'),
    jsonLd: getJsonLd(page),
    microdata: getMicrodata(page),
    appState: getAppState(page),
  };
}
