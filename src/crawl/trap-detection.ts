import { crc32 } from 'node:zlib';
import { getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';
import { getExcerpt } from '../extract/content/summary.ts';
import type { PageContext } from './handler.ts';
import { getRequestUrl, isIdentifiedByUrl, toRequest } from './request.ts';

const MAX_PATH_SEGMENTS = 20;
const MAX_QUERY_PARAMETERS = 12;
/** Number of consecutive duplicate pages after which a series is a trap. */
const MAX_DUPLICATES = { calendar: 20, other: 46 };
/** Pages are compared only beyond this position in a series. Few are, so most pages need no content extraction. */
const UNCOMPARED_PAGES = 4;
/** A calendar alternates among a few layouts: year, month, week and day. */
const MAX_DIGESTS = 4;
const MAX_COMPARED_CHARACTERS = 50_000;

const REPEATED_SEGMENTS = /((?:\/[^/]+){1,4})\1\1(?=\/|$)/;
const CALENDAR_WORD = /(?<![a-z])(calendars?|cal|kalender|agenda|year|month|week|day|date)(?![a-z]).*\d/i;
const DATE_IN_PATH = /(?<!\d)(1[89]|2\d)\d\d[-/](0?[1-9]|1[0-2])([-/]\d\d?)?(?=\/?($|[?&]))/;
const MONTH_NAME = String.raw`\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`;
const DATE_IN_TEXT = new RegExp(
  String.raw`(?:\b\d\d?\.? )?${MONTH_NAME}(?: \d\d?\b)?(?:,? \d{4})?|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b\d{1,4}([-/.])\d\d?\1\d{1,4}\b`,
  'gi',
);
const INTEGER = /(?<![\d.,])\d+(?![.,]?\d)/g;
const EMPTY_LISTING = /\bno (more )?(results|items|products|posts|articles|entries|events|matches)\b|nothing found/i;

/** Whether the URL alone shows a loop, such as a relative link that appends a path segment on every page. */
export function isCrawlerTrap({ pathname, search }: URL): boolean {
  if (pathname.split('/').length > MAX_PATH_SEGMENTS + 1) return true;
  // Numbers repeat in valid paths, such as /2001/01/01/01 and /section/1/1/1.
  if (/[^\d/]/.test(REPEATED_SEGMENTS.exec(pathname)?.[1] ?? '')) return true;
  const parameters = search.split('&');
  return parameters.length > MAX_QUERY_PARAMETERS || parameters.length - new Set(parameters).size > 1;
}

/**
 * Ends a series of similar URLs, such as "next month" or `?page=N` past the last page, after many consecutive pages
 * with the same content, records and other links. A series whose pages differ may have any length. The state is the
 * trail `series:length:duplicateCount:digests`, which each page passes to its links.
 */
export function applyTrapDetection({ page, request, output }: PageContext, requestedColumns: string[]): void {
  const series = getSeries(page.url!);
  if (series === undefined || page.kind !== 'html' || !isIdentifiedByUrl(request)) return;
  const seriesId = computeDigest(series);
  const trail = request.trail?.split(':') ?? [];
  const [, previousLength = 0, previousDuplicates = 0, ...digests] = trail[0] === seriesId ? trail : [];
  const length = (Number(previousLength) || 0) + 1;
  output.trail = `${seriesId}:${length}`;
  if (length <= UNCOMPARED_PAGES) return;

  const { inSeries = [], others = [] } = Object.groupBy(output.requests, (input) =>
    isIdentifiedByUrl(toRequest(input)) && getSeries(getRequestUrl(input)) === series ? 'inSeries' : 'others',
  );
  if (inSeries.length === 0) return;
  const seriesUrls = inSeries.map(getRequestUrl);
  const { cells = {}, items } = output.result;
  const requestedValues = [items, requestedColumns.map((column) => cells[column])];
  const digest = computeDigest(JSON.stringify([getComparedText(page, series, seriesUrls), requestedValues, others]));
  const isDuplicate = digests.includes(digest);
  const duplicateCount = isDuplicate ? (Number(previousDuplicates) || 0) + 1 : 0;
  output.trail += `:${duplicateCount}:${(isDuplicate ? digests : [digest, ...digests].slice(0, MAX_DIGESTS)).join(':')}`;
  if (duplicateCount < (series === 'calendar' ? MAX_DUPLICATES.calendar : MAX_DUPLICATES.other)) return;
  output.requests = others;
  for (const url of seriesUrls) output.skipped.push([url, 'endless_pattern']);
}

/** Returns the path and query with numbers and ids masked, or undefined if they contain none. */
function getSeries(url: string): string | undefined {
  const path = getPathAndQuery(url);
  if (!/\d/.test(path)) return undefined;
  if (CALENDAR_WORD.test(path) || DATE_IN_PATH.test(path)) return 'calendar';
  return path.replace(/-?[a-z\d]+/gi, (word) => (/\d/.test(word) ? '#' : word));
}

/** An empty calendar or listing still shows its position in the series, which is removed. Other numbers are content. */
function getComparedText(page: Page, series: string, seriesUrls: string[]): string {
  const title = getElementsByTagName(page, 'title').slice(0, 1).map(getText).join('');
  const text = `${title} ${getExcerpt(page, MAX_COMPARED_CHARACTERS)}`;
  const isCalendar = series === 'calendar';
  if (!isCalendar && !EMPTY_LISTING.test(text)) return text;
  const getIntegers = (source: string): number[] => (source.match(INTEGER) ?? []).map(Number);
  const linkedNumbers = seriesUrls.flatMap((url) => getIntegers(getPathAndQuery(url)));
  const positions = new Set([
    ...getIntegers(getPathAndQuery(page.url!)),
    ...(isCalendar ? linkedNumbers.filter((number) => number >= 1000) : linkedNumbers),
  ]);
  const undatedText = text.replace(DATE_IN_TEXT, '');
  const integers = getIntegers(undatedText);
  // Three consecutive integers are part of a month's grid, or of a list of page numbers.
  const startsRun = (index: number): boolean =>
    integers[index + 1] === integers[index]! + 1 && integers[index + 2] === integers[index]! + 2;
  const values = integers.filter(
    (number, index) => !positions.has(number) && !startsRun(index) && !startsRun(index - 1) && !startsRun(index - 2),
  );
  return `${undatedText.replace(INTEGER, '').replace(/\s+/g, '')} ${values.join(' ')}`;
}

function getPathAndQuery(url: string): string {
  return url.slice(url.indexOf('/', 'https://'.length));
}

function computeDigest(text: string): string {
  return crc32(text).toString(36);
}
