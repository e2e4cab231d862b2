import { classifyValue, ROLES, getRolesFromWords, splitName } from '../extract/adaptive/lexicon.ts';
import { parseDate } from '../extract/values/date.ts';
import { parseNumber, parseSoleNumber } from '../manifest/language/numbers.ts';
import type { Page } from '../page/page.ts';
import { parseHtml } from '../page/parse.ts';
import { collapseWhitespace, getText } from '../page/text.ts';
import { escapeLiteral, formatShape } from './value-patterns.ts';

export type JsonScalar = string | number | boolean;

/** A value that the user saw on the page. */
export interface FieldExample {
  name: string;
  text: string;
  /** The text as it is compared. */
  normalized: string;
  /** Its numeric interpretations. `1.299` has two. */
  numbers: number[];
  /** Whether the result is a number even if the page has exactly this text. */
  isNumber: boolean;
  /** The number in a text such as `1.5 kg`, which an API may send without its unit. */
  amount?: number | undefined;
  /** Its interpretations as an ISO date. `3/5/2026` has two. */
  days?: string[];
  isUrl?: boolean;
  /** For a proposed column: its values in the first items of the list. */
  otherItems?: FieldExample[];
  /** Matches some text node of any element that contains the example. It is much cheaper than `matchValue`. */
  probe: RegExp;
}

/** The transforms that convert a value on the page to the example. */
export interface ValueMatch {
  transforms: string[];
  cost: number;
  /** A word or symbol adjacent to the value, such as a unit. */
  adjacentText?: string | undefined;
  /** Whether it counts only under a key that is named like the field. */
  requiresNamedKey?: boolean;
}

/** Digits under such a field name are not a quantity: 1.10 is not 1.1. */
const CODE_NAME =
  /\b(?:id|sku|code|version|since|model|release|isbn|ean|upc|gtin|zip|postcode|phone|ref|section|chapter)\b/;
const NAVIGATION_WORDS = /\b(?:breadcrumbs?|nav\w*|menu|toc|featured|popular|trending|recent|cart|basket|prev|next)\b/;
const NAVIGATION_FIELD_WORDS = /\b(?:up|parent|previous|category|department)\b/;
/** Groups of synonymous names. */
const SYNONYMS = [
  'price amount cost cent preis prix precio prezzo prij',
  'stock inventory quantity qty available availability',
  'description summary blurb',
  'brand manufacturer maker vendor',
  'rating score star average',
  'author byline',
  'date published created time',
  'image img photo thumbnail',
  'url link href',
].map((words) => words.split(' '));
const MAX_CONTEXT_LENGTH = 200;

export function createExample(name: string, value: JsonScalar): FieldExample {
  const text = collapseWhitespace(String(value));
  const normalized = normalizeText(text);
  if (typeof value === 'number')
    return { name, text, normalized, numbers: [value], isNumber: true, probe: createProbe(text, [value]) };
  const isFigure = /^-?(?!0\d)\d[\d.,' ]{0,14}$/.test(text) && !CODE_NAME.test(normalizeName(name));
  const interpretations =
    isFigure || classifyValue(normalized) === 'money' ? ['.', ','].map((mark) => parseSoleNumber(text, mark)) : [];
  const numbers = interpretations.filter((number) => number !== undefined);
  const amount = /^\d[\d.,]*(?: ?[%°\p{L}]+){1,2}$/u.test(text) ? parseSoleNumber(text, '') : undefined;
  const [isNumber, isUrl] = [isFigure && numbers.length > 0, /^(?:https?:|[./])/.test(text)];
  return {
    name,
    text,
    normalized,
    numbers,
    isNumber,
    amount,
    isUrl,
    days: parseDays(text),
    probe: createProbe(text, numbers),
  };
}

function createProbe(text: string, numbers: readonly number[]): RegExp {
  const words = (text.match(/\p{L}{1,8}|\d+/gu) ?? []).sort((left, right) => right.length - left.length).slice(0, 3);
  // A thousands separator or another element may precede the last three digits of the integer part.
  const digits = numbers.map((number) => String(Math.trunc(Math.abs(number))).slice(-3));
  return new RegExp([...words, ...digits, ...(text.match(/\d{4}/) ?? [])].join('|'), 'iu');
}

function parseDays(text: string): string[] {
  return text.length > 40 || !/\d{4}/.test(text)
    ? []
    : ['en-US', 'en-GB'].flatMap((locale) => parseDate(text, { locale }) ?? []);
}

function isSameDay({ days = [] }: FieldExample, value: unknown): boolean {
  return days.length > 0 && typeof value === 'string' && parseDays(value).some((day) => days.includes(day));
}

/** Whether a rule's result equals the example. */
export function matchesExample(example: FieldExample, value: unknown, url: string): boolean {
  const { text, normalized, numbers, amount } = example;
  if ((typeof value === 'number' && [...numbers, amount].includes(value)) || isSameDay(example, value)) return true;
  return isScalar(value) && (normalizeText(String(value)) === normalized || value === URL.parse(text, url)?.href);
}

export function isScalar(value: unknown): value is JsonScalar {
  return ['string', 'number', 'boolean'].includes(typeof value);
}

/** Normalizes letter case, whitespace, quotes and dashes, which users do not copy reliably. */
export function normalizeText(text: string): string {
  return collapseWhitespace(text).toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—−]/g, '-');
}

export function normalizeName(name: string): string {
  return splitName(name).join(' ');
}

/**
 * Returns 1 if a key, class or label equals the field's name, about 0.5 if they share a word or a synonym, and else 0.
 */
export function computeNameSimilarity(example: Pick<FieldExample, 'name'>, name: string): number {
  const getStems = (text: string): string[] =>
    splitName(text).map((word) => word.replace(/^title$/, 'name').replace(/s$/, ''));
  const [own, other] = [getStems(example.name), getStems(name)];
  if (own.join('') === other.join('')) return 1;
  if (own.some((word) => other.includes(word))) return 0.5;
  const meanings = SYNONYMS.filter((words) => own.some((word) => words.includes(word)));
  return meanings.flat().some((word) => other.includes(word)) ? 0.4 : 0;
}

/**
 * The cost of a name that indicates another item's value, a former price or a fee, unless the field's name does too.
 */
export function computeRoleCost(example: Pick<FieldExample, 'name'>, name: string): number {
  const [own, words] = [normalizeName(example.name), normalizeName(name)];
  const roles = getRolesFromWords(words) & ~getRolesFromWords(own);
  if (
    roles & ROLES.aside ||
    (NAVIGATION_WORDS.test(words) && !NAVIGATION_WORDS.test(own) && !NAVIGATION_FIELD_WORDS.test(own))
  )
    return 4;
  // A "total" or "previous" name is a strong signal only for a price.
  return roles === 0 ? 0 : computeNameSimilarity(example, 'price') > 0 ? 4 : 1;
}

/** Returns how `value` converts to the example, if it does. `lang` is the locale of displayed text; data has none. */
export function matchValue(
  example: FieldExample,
  value: JsonScalar,
  page: Pick<Page, 'resolveUrl'>,
  lang?: string,
): ValueMatch | undefined {
  if (typeof value !== 'string') {
    const isSame = String(value) === example.normalized || example.numbers.includes(value as number);
    if (value === example.amount) return { transforms: [], cost: 1, requiresNamedKey: true };
    return isSame ? { transforms: [], cost: 0 } : matchCents(example, Number(value), []);
  }
  if (value.length > example.text.length * 3 + MAX_CONTEXT_LENGTH) return undefined;
  const text = collapseWhitespace(value);
  if (example.isNumber) return matchNumber(example, text, lang);
  const normalized = normalizeText(text);
  if (normalized === example.normalized)
    return { transforms: text === value ? [] : ['clean'], cost: text === example.text ? 0 : 0.5 };
  // Link text that happens to resolve to the URL is not a URL on the next item.
  if (lang === undefined && /^https?:/.test(example.text) && page.resolveUrl(text) === example.text)
    return { transforms: ['absoluteUrl'], cost: 0 };
  if (/^[./]/.test(example.text) && page.resolveUrl(example.text) === text) return { transforms: [], cost: 0 };
  if (lang === undefined && /<\w|&#?\w+;/.test(text) && normalizeText(getText(parseHtml(text))) === example.normalized)
    return { transforms: ['htmlText'], cost: 0.5 };
  const asNumber = example.numbers.length > 0 ? matchNumber(example, text, lang) : undefined;
  const asDay = isSameDay(example, text) ? { transforms: [], cost: lang === undefined ? 1.5 : 4 } : undefined;
  return (
    matchSubstring(example, text, normalized) ??
    (asNumber && { ...asNumber, cost: asNumber.cost + (lang === undefined ? 0.5 : 4) }) ??
    asDay
  );
}

function matchCents({ numbers }: FieldExample, cents: number | undefined, before: string[]): ValueMatch | undefined {
  const isCents = Number.isInteger(cents) && cents! > 1 && numbers.includes(cents! / 100);
  return isCents ? { transforms: [...before, 'divide:100'], cost: 0.7 } : undefined;
}

function matchNumber(example: FieldExample, text: string, lang: string | undefined): ValueMatch | undefined {
  if (!/\d/.test(text)) return undefined;
  const mark = inferDecimalMark(text, lang);
  const argument = mark === ',' ? ':,' : '';
  const sole = parseSoleNumber(text, mark);
  const words = text.replace(/[^\p{L}\p{Sc}]+/gu, ' ').trim();
  if (sole !== undefined && example.numbers.includes(sole)) {
    const isInCode = /\p{L}[-_/]?\d|\//u.test(text) && classifyValue(text.toLowerCase()) !== 'money';
    const adjacentText = /^[^\d:]{2,30}:|\p{L}{2,}(?=[\s:(]*\d)|(?<=\d\s?)\p{L}+?(?=s?(?!\p{L}))|\p{Sc}/u.exec(
      text,
    )?.[0];
    return { transforms: [`soleNumber${argument}`], cost: words.length / 30 + (isInCode ? 3 : 0), adjacentText };
  }
  if (/^\D*\d+\D*$/.test(text))
    return lang === undefined && words.length <= 3 ? matchCents(example, sole, ['soleNumber']) : undefined;
  const among = text
    .matchAll(/(?<![\p{L}\d.,])\d(?:[\d.,]*\d)?/gu)
    .find(([digits]) => example.numbers.includes(parseNumber(digits, mark)!));
  const match = among && buildRegexMatch(text, among.index, among[0], [String.raw`(\d[\d.,\s]*)`]);
  return match && { ...match, transforms: [...match.transforms, `parseNumber${argument}`] };
}

/** The example page's number format determines how `1.299` is parsed on other pages. */
function inferDecimalMark(text: string, lang: string | undefined): string {
  const mark = /\d([.,])\d{1,2}(?![\d.,]*\d)/.exec(text)?.[1];
  const language = /^[a-z]{2,3}(?:-[a-z]{2})?(?![a-z])/i.exec(lang ?? '')?.[0];
  return mark ?? (language ? (0.5).toLocaleString(language, { numberingSystem: 'latn' })[1]! : '.');
}

function matchSubstring(example: FieldExample, text: string, normalized: string): ValueMatch | undefined {
  const start = normalized.indexOf(example.normalized);
  const end = start + example.normalized.length;
  const splitsWord = (index: number): boolean =>
    /^(?:[\p{Lu}\p{Ll}_]{2}|\d\d)$/u.test(text.slice(Math.max(index - 1, 0), index + 1));
  if (start < 0 || splitsWord(start) || splitsWord(end)) return undefined;
  const match = buildRegexMatch(text, start, text.slice(start, end), ['(.+)', '(.+?)']);
  return match && { ...match, cost: match.cost + (text.includes(example.text) ? 0 : 3) };
}

/**
 * Builds a regex that extracts `part` by its delimiters. A delimiter is punctuation, a label or one word. Where the
 * rest of the text contains a number, it is data, and only its format is used.
 */
function buildRegexMatch(text: string, start: number, part: string, groups: string[]): ValueMatch | undefined {
  const [left, right] = [text.slice(0, start), text.slice(start + part.length)];
  const before = /(?:[\p{L} ]+:|[^\s\p{L}\d]+|\S+)?\s*$/u.exec(left)![0].trimStart();
  const after = /^\s*(?:\p{L}+?(?=s?(?!\p{L}))|[^\s\p{L}\d]+ ?|\d)?/u.exec(right)![0];
  const isData = (delimiter: string, rest: string): boolean =>
    /^\s*[\p{Lu}\d][^:]*$|\d/u.test(delimiter) && /\d/.test(rest);
  // A section number may start with an appendix letter, or be missing.
  const opening =
    /^\d[\d.]*\s$/.test(left) && !right
      ? String.raw`^(?:[A-Z]?[\d.]+\s)?`
      : isData(before, left)
        ? `^${formatShape(left)}`
        : `${before === left ? '^' : ''}${escapeLiteral(before)}`;
  // What follows a separator may be missing on another page, as in "Brand: Acme | Size: M".
  const isOptional = groups.length > 1 && /^\s*[|·•;(]/.test(after);
  const closing = isData(after, right) ? `${formatShape(right)}$` : right === '' ? '$' : escapeLiteral(after);
  const pattern = [
    ...(isOptional ? [`${opening}(.+?)(?:${closing}.*)?$`] : []),
    ...groups.map((group) => opening + group + closing),
  ].find((source) => new RegExp(source, 'u').exec(text)?.[1]?.trim() === part);
  if (pattern === undefined) return undefined;
  const isLabelled = /:\s*$/.test(before) && (!right || isOptional);
  const adjacentText = /\p{L}[\p{L} ]*:?/u
    .exec(`${isData(before, left) ? '' : before}\n${isData(after, right) ? '' : after}`)?.[0]
    .trim();
  const cost = isLabelled ? 0.5 : 1.5 + (left.length + right.length) / 50 + (isData(after, right) ? 1.5 : 0);
  return { transforms: [`match:${pattern}`], cost, adjacentText };
}
