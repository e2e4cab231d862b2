import type { Page } from '../../page/page.ts';
import { parseDate } from '../values/date.ts';
import { getPageLocale } from '../values/locale.ts';
import { readJsonLdProperty, readMetaTags, readMicrodataProperty } from './declared.ts';
import { getCanonicalUrl } from './identity.ts';
import { type DateCandidate, findVisibleDates } from './visible-dates.ts';

interface DeclaredDate {
  date: string;
  text: string;
}

const PUBLISHED_TAGS =
  `article:published_time og:article:published_time og:published_time article:published datepublished
  citation_publication_date citation_date dc.date.issued dcterms.issued parsely-pub-date sailthru.date pubdate publishdate
  publish_date publish-date published published_time published-time publication_date dcterms.created dc.date.created`.split(
    /\s+/,
  );
/** These also hold the date of the last change, or of the request. */
const GENERIC_DATE_TAGS = ['dc.date', 'dcterms.date', 'date'];
const MODIFIED_TAGS = `article:modified_time og:article:modified_time og:updated_time og:modified_time article:modified
  datemodified dcterms.modified dc.date.modified last-modified`.split(/\s+/);

const URL_DAY = /(?<![\da-z])((?:19|20)\d\d)([/_-]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?=[/_.-]|$)/;
const URL_MONTH = /\/((?:19|20)\d\d)\/(0[1-9]|1[0-2])\//;
/** Such a timestamp can be on another day in the publisher's time zone, which only the byline or the URL states. */
const UTC_NEAR_MIDNIGHT = /T(?:0[0-7]|1[4-9]|2\d):[\d:.]+(?:Z|\+00:?00)$/;
const MIN_SCORE = 2.5;
/** A displayed date with this score outranks a generic meta tag and the URL. */
const CERTAIN_SCORE = 4;

/** Returns the day of publication as YYYY-MM-DD, from structured data, the byline or the URL. */
export function getPublishedDate(page: Page): string | undefined {
  return page.memoize(findPublishedDate);
}

/** Like `getPublishedDate`, without the analysis of the page that finds its byline. */
export function getDeclaredPublishedDate(page: Page): string | undefined {
  return findPublishedDate(page, false);
}

/** Returns the day of the last change as YYYY-MM-DD, from structured data. */
export function getModifiedDate(page: Page): string | undefined {
  return findDeclaration(page, 'dateModified', MODIFIED_TAGS)?.date;
}

function findPublishedDate(page: Page, readsByline = true): string | undefined {
  const declared = findDeclaration(page, 'datePublished', PUBLISHED_TAGS);
  if (declared && !UTC_NEAR_MIDNIGHT.test(declared.text)) return declared.date;
  const path = URL.parse(getCanonicalUrl(page) ?? '')?.pathname ?? URL.parse(page.url ?? '')?.pathname ?? '';
  const [, year, , month, day] = URL_DAY.exec(path) ?? [];
  const urlDate = year && parseDate(`${year}-${month}-${day}`);
  const urlPrefix = urlDate ?? URL_MONTH.exec(path)?.slice(1).join('-');
  const best = readsByline ? pickBestDate(page, urlPrefix, declared !== undefined) : undefined;
  const certainDate = best && best.score >= CERTAIN_SCORE ? best.date : undefined;
  if (declared)
    return [certainDate, urlDate].find((date) => date && isLocalDayOf(date, declared.text)) ?? declared.date;
  return certainDate ?? urlDate ?? parseFirstDate(page, readMetaTags(page, GENERIC_DATE_TAGS))?.date ?? best?.date;
}

/** True if `timestamp` falls on `date` in some time zone from UTC-8 to UTC+10. */
function isLocalDayOf(date: string, timestamp: string): boolean {
  const hours = (Date.parse(timestamp) - Date.parse(date)) / 3_600_000;
  return hours >= -10 && hours < 32;
}

function pickBestDate(
  page: Page,
  urlPrefix: string | undefined,
  onlyBesideHeadline: boolean,
): DateCandidate | undefined {
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  let best: DateCandidate | undefined;
  for (const candidate of findVisibleDates(page, onlyBesideHeadline)) {
    const { date } = candidate;
    if (candidate.isModified || (date && (date > tomorrow || date < '1991'))) continue;
    if (date && urlPrefix) candidate.score += date.startsWith(urlPrefix) ? 2 : -2;
    if (candidate.score >= MIN_SCORE && candidate.score > (best?.score ?? 0)) best = candidate;
  }
  return best;
}

function findDeclaration(page: Page, property: string, tags: readonly string[]): DeclaredDate | undefined {
  return (
    parseFirstDate(page, readJsonLdProperty(page, property)) ??
    parseFirstDate(page, readMetaTags(page, tags)) ??
    parseFirstDate(page, readMicrodataProperty(page, property))
  );
}

function parseFirstDate(page: Page, declarations: IteratorObject<readonly unknown[]>): DeclaredDate | undefined {
  for (const text of declarations.flatMap((values) => values)) {
    const date = typeof text === 'string' && parseDeclaredDate(page, text);
    if (date) return { date, text };
  }
  return undefined;
}

function parseDeclaredDate(page: Page, text: string): string | undefined {
  // The locale matters only outside ISO 8601, and loading its conventions takes milliseconds.
  const date = /^\d{4}-\d\d-\d\d/.test(text)
    ? parseDate(text.slice(0, 10))
    : parseDate(text, { locale: getPageLocale(page) });
  // Templates print the epoch for a missing date.
  return date === '1970-01-01' ? undefined : date;
}
