import { isRecord } from '../../core/record.ts';
import { getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { getText } from '../../page/text.ts';
import { getJsonLd, getTypes } from '../metadata/json-ld.ts';
import { getMetaContent } from '../metadata/meta-tags.ts';
import { hashLeadingWords } from './block.ts';

/** The features that come from `<head>`. */
export interface HeadSummary {
  titleWords: readonly number[];
  descriptionWords: readonly number[];
  isArticle: boolean;
  /** It declares a publication time or an article type. `og:type` alone is `article` on all pages of many sites. */
  isDated: boolean;
  isProduct: boolean;
  isCollection: boolean;
}

export function summarizeHead(page: Page): HeadSummary {
  const [title] = getElementsByTagName(page, 'title');
  const type = getMetaContent(page, 'og:type')?.toLowerCase() ?? '';
  const items = getJsonLd(page);
  const types = [...items, ...items.flatMap((item) => item['@graph'])].filter(isRecord).flatMap(getTypes).join(' ');
  const hasPublishedTime = getMetaContent(page, 'article:published_time') !== undefined;
  return {
    titleWords: hashLeadingWords(getMetaContent(page, 'og:title') ?? (title ? getText(title) : '')),
    descriptionWords: hashLeadingWords(
      getMetaContent(page, 'description') ?? getMetaContent(page, 'og:description') ?? '',
    ),
    isArticle: type === 'article' || hasPublishedTime,
    isDated: hasPublishedTime || /Article|BlogPosting/.test(types),
    isProduct: type.includes('product') || (/Product/.test(types) && !/Article|Posting/.test(types)),
    isCollection: /CollectionPage|ItemList/.test(types),
  };
}
