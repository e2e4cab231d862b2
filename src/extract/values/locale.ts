import { getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { getMetaContent } from '../metadata/meta-tags.ts';

export interface LocaleConventions {
  tag: string;
  language: string;
  /** Only a region that the tag states. */
  region: string | undefined;
  decimalMark: '.' | ',';
  /** The field order of a numeric date. Undefined for `en` without a region, which is used with both orders. */
  dateOrder: 'dmy' | 'mdy' | 'ymd' | undefined;
}

/** Pages choose the keys, so the cache is bounded. */
const MAX_CACHED_LOCALES = 500;
const conventionsByTag = new Map<string, LocaleConventions | undefined>();

/** Returns the BCP 47 tag that `page` declares. `og:locale` can add a region to `<html lang>`. */
export function getPageLocale(page: Page): string | undefined {
  return page.memoize(readDeclaredLocale);
}

/** Returns the number and date conventions of `tag`, or undefined if `Intl` does not support it. */
export function getLocaleConventions(tag: string | undefined): LocaleConventions | undefined {
  if (!tag) return undefined;
  if (conventionsByTag.size >= MAX_CACHED_LOCALES) conventionsByTag.clear();
  return conventionsByTag.getOrInsertComputed(tag, computeConventions);
}

function readDeclaredLocale(page: Page): string | undefined {
  if (page.kind !== 'html') return undefined;
  const attributes = getElementsByTagName(page, 'html')[0]?.attribs;
  const declared = (attributes?.lang ?? attributes?.['xml:lang'])?.trim().replaceAll('_', '-');
  if (declared?.includes('-')) return declared;
  const openGraph = getMetaContent(page, 'og:locale')?.replaceAll('_', '-');
  return !declared || openGraph?.startsWith(`${declared}-`) ? openGraph : declared;
}

function computeConventions(tag: string): LocaleConventions | undefined {
  let locale: Intl.Locale;
  try {
    locale = new Intl.Locale(tag.replaceAll('_', '-'), { numberingSystem: 'latn', calendar: 'gregory' });
  } catch {
    return undefined;
  }
  if (Intl.NumberFormat.supportedLocalesOf(locale).length === 0) return undefined;
  const { baseName, language, region } = locale;
  const decimalMark = new Intl.NumberFormat(locale).format(1.5).includes(',') ? ',' : '.';
  const order = new Intl.DateTimeFormat(locale)
    .formatToParts(0)
    .flatMap(({ type }) => (type === 'day' || type === 'month' || type === 'year' ? type[0] : []))
    .join('');
  const isKnownOrder = (order === 'dmy' || order === 'mdy' || order === 'ymd') && (language !== 'en' || region);
  return { tag: baseName, language, region, decimalMark, dateOrder: isKnownOrder ? order : undefined };
}
