import { getLocaleConventions, type LocaleConventions } from './locale.ts';
import { findMonth, findMonthInAnyLanguage } from './month-names.ts';
import { normalizeDigits } from './number.ts';

export interface DateOptions {
  /** A BCP 47 tag. */
  locale?: string | undefined;
}

interface DateMatch {
  /** Undefined if the text is shaped like a date but is ambiguous or impossible. */
  date: string | undefined;
  start: number;
  end: number;
}

const MAX_TEXT_LENGTH = 300;
/** A two-digit year is read only up to this many years ahead; beyond that its century is unknown. */
const MAX_YEARS_AHEAD = 10;
const BUDDHIST_ERA_OFFSET = 543;

const ISO_DATE = /^((?:19|20)\d\d)-(\d\d)-(\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?$/;
const YEAR_FIRST =
  /(?<![\d.])(\d{4})\s?(?:([-/.])\s?(\d\d?)\2|[年년]\s?(\d\d?)\s?[月월])\s?(\d\d?)(?!\d)|^(\d{4})(\d\d)(\d\d)(?=T|$)/g;
const YEAR_LAST = /(?<![\d.:/-])(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d?)(?![\d:]|[./-]\d)/g;
const VIETNAMESE = /(\d\d?) (?:tháng|thg) (\d\d?),? (?:năm )?(\d{4})/gi;
const NAME = String.raw`(?<name>\p{L}[\p{L}\p{M}.]{1,14})`;
const DAY = String.raw`(?<![\d:])(?<day>\d\d?)(?:st|nd|rd|th|er|[º°.])?`;
const YEAR = String.raw`(?<year>\d{4})(?!\d)`;
const NAMED_FORMS = [
  String.raw`${DAY}[ /-]?(?:(?:of|de) |d['’]|ב)?${NAME}[,،]?[ /-]?(?:del? )?(?:${YEAR}|(?<=-)(?<year>\d\d)(?![\d:]))`,
  String.raw`(?<!\p{L})${NAME}[ -]${DAY}(?:,? |[,-])(?:\d\d:\d\d:\d\d (?:\S+ )?)?${YEAR}`,
  String.raw`(?<!\d)${YEAR}(?:\.| m\.|\. gada)?[ -]${NAME}[ -]${DAY}(?![\d:])`,
].map((pattern) => new RegExp(pattern, 'giu'));
/** The first day of "3–5 May 2024" or "May 3 – June 5, 2024". */
const RANGE_START = /(?<![\d:.])\d\d?(?:st|nd|rd|th|\.)?(?: \p{L}{3,9})? ?(?:[-–—]|to|bis) ?$/u;

const TIME =
  /(?<![\d:+-])(?<hour>\d\d?)(?:(?::|h|[時时시] ?|\.(?=\d\d ?(?:Uhr|[ap]\.?m)))(?<minute>\d\d)(?::(?<second>\d\d)(?:[.,](?<fraction>\d+))?)?|(?= ?[ap]\.?m\b))(?!\d) ?(?<meridiem>[ap]\.? ?m\b\.?)? ?(?:Uhr )?\(?(?<zone>(?:GMT|UTC)?[+−-]\d\d(?::?\d\d)?(?![\d:])|(?:GMT|UTC)[+−-]\d\b|[A-Z]{1,4}\b)?/giu;
/** "10:00-12:00", which would otherwise read as a time with an offset. */
const TIME_RANGE = /(?<![T:\d])\d\d?:\d\d ?- ?\d\d?:\d\d/;
/** Abbreviations with one meaning. CST, IST and BST have several, so they give a local time. */
const ZONE_HOURS = new Map(
  `Z:0 UT:0 UTC:0 GMT:0 CET:1 MEZ:1 CEST:2 MESZ:2 EET:2 EEST:3 MSK:3 JST:9 KST:9 AEST:10 AEDT:11 EDT:-4 EST:-5 CDT:-5
  MDT:-6 MST:-7 PDT:-7 PST:-8`
    .split(/\s+/)
    .map((entry) => [entry.split(':')[0]!, Number(entry.split(':')[1])]),
);

/** Returns the one calendar date that `text` states, as YYYY-MM-DD, without converting between time zones. */
export function parseDate(text: string, options: DateOptions = {}): string | undefined {
  const [, year, month, day] = ISO_DATE.exec(text) ?? [];
  // Most dates are machine-readable ones, which need no locale unless the year is of another era.
  if (year) return formatDate(year, Number(month), Number(day));
  return findSoleDate(normalizeText(text), options)?.date;
}

/** Returns the date and time that `text` states in ISO 8601, with an offset only if the text has one. */
export function parseDateTime(text: string, options: DateOptions = {}): string | undefined {
  const normalized = normalizeText(text).replace(/^(\d{8}T\d\d)(\d\d)(\d\d)/, '$1:$2:$3');
  const match = findSoleDate(normalized, options);
  if (!match?.date) return undefined;
  // The time of "Tue Mar 5 10:00:00 UTC 2024" is inside the date.
  const dateText = normalized.slice(match.start, match.end);
  const remainder = dateText.includes(':') ? dateText : normalized.replace(dateText, ' ');
  const times = [...remainder.matchAll(TIME)];
  const time = times.length === 1 && !TIME_RANGE.test(remainder) ? formatTime(times[0]!.groups!, remainder) : undefined;
  return time && `${match.date}T${time}`;
}

function normalizeText(text: string): string {
  if (text.length > MAX_TEXT_LENGTH) return '';
  return normalizeDigits(text)
    .replace(/[\u200e\u200f]/g, '')
    .replaceAll('॰', '.')
    .replace(/\s+/g, ' ')
    .trim();
}

function findSoleDate(text: string, { locale }: DateOptions): DateMatch | undefined {
  const conventions = getLocaleConventions(locale);
  const numeric = findNumericDates(text, conventions);
  let named = findNamedDates(text, conventions, (word) => findMonth(word, conventions?.language));
  if (numeric.length + named.length === 0) named = findNamedDates(text, conventions, findMonthInAnyLanguage);
  const [first, ...others] = [...numeric, ...named];
  if (!first || others.some(({ date }) => date !== first.date)) return undefined;
  return RANGE_START.test(text.slice(0, first.start)) ? undefined : first;
}

/** Like `matchAll`, which copies the pattern on each call and so takes longer than the search. */
function findMatches(text: string, pattern: RegExp): RegExpExecArray[] {
  const matches = [];
  for (let match; (match = pattern.exec(text));) matches.push(match);
  return matches;
}

function findNumericDates(text: string, conventions: LocaleConventions | undefined): DateMatch[] {
  const yearFirst = findMatches(text, YEAR_FIRST).map((match) => {
    const [year, month, day] = match.slice(1).filter((part) => /\d/.test(part ?? ''));
    return toDateMatch(match, formatDate(year!, Number(month), Number(day), conventions));
  });
  const yearLast = findMatches(text, YEAR_LAST).map((match) => toDateMatch(match, resolveOrder(match, conventions)));
  const vietnamese = findMatches(text, VIETNAMESE).map((match) =>
    toDateMatch(match, formatDate(match[3]!, Number(match[2]), Number(match[1]), conventions)),
  );
  return [...yearFirst, ...yearLast, ...vietnamese];
}

/** Reads "05/03/2024" by the only valid order, else by the locale. Dots imply that the day is first. */
function resolveOrder(match: RegExpExecArray, conventions: LocaleConventions | undefined): string | undefined {
  const [, first = '', separator, second = '', year = ''] = match;
  const order = conventions?.dateOrder;
  if (year.length <= 2 && order === 'ymd') return formatDate(first, Number(second), Number(year), conventions);
  if (year.length === 1 || (year.length === 2 && order === undefined)) return undefined;
  const dayFirst = formatDate(year, Number(second), Number(first), conventions);
  const monthFirst = formatDate(year, Number(first), Number(second), conventions);
  if (!dayFirst || !monthFirst || dayFirst === monthFirst) return dayFirst ?? monthFirst;
  if (separator === '.') return order === 'mdy' ? undefined : dayFirst;
  return order === 'dmy' ? dayFirst : order === 'mdy' ? monthFirst : undefined;
}

function findNamedDates(
  text: string,
  conventions: LocaleConventions | undefined,
  lookUpMonth: (word: string) => number | undefined,
): DateMatch[] {
  const matches: DateMatch[] = [];
  for (const form of NAMED_FORMS) {
    for (const match of findMatches(text, form)) {
      const { name = '', day, year = '' } = match.groups!;
      const month = lookUpMonth(name);
      const overlaps = matches.some(({ start, end }) => match.index < end && match.index + match[0].length > start);
      if (month && !overlaps) matches.push(toDateMatch(match, formatDate(year, month, Number(day), conventions)));
    }
  }
  return matches;
}

function toDateMatch({ 0: text, index }: RegExpExecArray, date: string | undefined): DateMatch {
  return { date, start: index, end: index + text.length };
}

function formatDate(yearText: string, month: number, day: number, conventions?: LocaleConventions): string | undefined {
  let year = Number(yearText);
  if (yearText.length <= 2 && (year += 2000) > new Date().getFullYear() + MAX_YEARS_AHEAD) return undefined;
  if (conventions?.language === 'th' && year > 2400) year -= BUDDHIST_ERA_OFFSET;
  // Persian and Hijri years are below 1500.
  if (year < (/^(?:fa|ar)$/.test(conventions?.language ?? '') ? 1500 : 1000)) return undefined;
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return exists ? `${year}-${padNumber(month)}-${padNumber(day)}` : undefined;
}

function formatTime(parts: Record<string, string | undefined>, text: string): string | undefined {
  const { minute = '00', second = '00', fraction, zone } = parts;
  const meridiem = parts.meridiem?.[0]?.toLowerCase() ?? findMeridiemWord(text);
  let hour = Number(parts.hour);
  if (meridiem && hour <= 12) hour = (hour % 12) + (meridiem === 'p' ? 12 : 0);
  if (hour > 23 || Number(minute) > 59 || Number(second) > 59) return undefined;
  const milliseconds = fraction ? `.${fraction.slice(0, 3).padEnd(3, '0')}` : '';
  return `${padNumber(hour)}:${minute}:${second}${milliseconds}${zone ? formatOffset(zone) : ''}`;
}

function findMeridiemWord(text: string): string | undefined {
  if (/午後|下午|晚上|오후|μ\.μ|\d م(?!\p{L})/u.test(text)) return 'p';
  return /午前|上午|오전|π\.μ|\d ص(?!\p{L})/u.test(text) ? 'a' : undefined;
}

function formatOffset(zone: string): string {
  const [, sign, hours, minutes = '00'] = /([+−-])(\d\d?):?(\d\d)?$/.exec(zone) ?? [];
  const offset = sign ? Number(hours) : ZONE_HOURS.get(zone);
  if (offset === undefined) return '';
  if (offset === 0 && minutes === '00') return 'Z';
  return `${(sign ? sign === '+' : offset > 0) ? '+' : '-'}${padNumber(Math.abs(offset))}:${minutes}`;
}

function padNumber(value: number): string {
  return String(value).padStart(2, '0');
}
