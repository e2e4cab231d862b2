import { getLocaleConventions } from './locale.ts';

export interface NumberOptions {
  /** A BCP 47 tag. */
  locale?: string | undefined;
  /** Overrides the decimal mark of `locale`. */
  decimalMark?: '.' | ',' | undefined;
}

export interface NumberToken {
  /** Undefined if the digit groups are malformed, as in a version number, or if the token is ambiguous. */
  value: number | undefined;
  start: number;
  end: number;
  /** Both readings of a token with one mark before three digits, such as "1,234". */
  ambiguity?: { mark: '.' | ','; asDecimal: number; asGrouped: number };
}

/** Powers of ten for magnitude words. Single letters count only when they touch the digits. */
const MAGNITUDES: [exponent: number, pattern: string][] = [
  [3, String.raw`[kK]|\s?(?:[Tt]housand|Tsd|тыс|tys)|\s?[千천]`],
  [4, String.raw`\s?[万萬만]`],
  [5, String.raw`\s?[Ll]a(?:kh|c)s?`],
  [6, String.raw`M|\s?(?:[Mm]ill?i[oó]n(?:s|en|es|e|i)?|[Mm]ill[oó]n(?:es)?|Mio|mln|mn|млн)`],
  [7, String.raw`\s?(?:[Cc]rores?|Cr)`],
  [8, String.raw`\s?[億亿억]`],
  [9, String.raw`B|\s?(?:billions?|Billion|bn|Mrd|[Mm]illiard(?:s|en?)?|mld|млрд)`],
  [12, String.raw`\s?[Tt]rillions?`],
];
const MAGNITUDE = new RegExp(`(?:${MAGNITUDES.map(([, pattern]) => `(${pattern})`).join('|')})(?![A-Za-zÀ-ӿ])`, 'y');

// A sign counts only where it cannot be a hyphen, and a space separates groups only before exactly three digits.
const NUMBER =
  /((?<![\p{L}\p{N}]|\d\s?\p{Sc}?\s?)[-−]\p{Sc}?)?((?<![\p{L}\p{N}.])\.\d+|\d{1,3}(?:\s\d{3}(?!\d))+(?:[.,]\d+)*|\d+(?:[.,]\d+|['’]\d{3}(?!\d))*)(?:[eE]([-+]?\d{1,3})(?![\p{L}\d]))?/gu;
const PLAIN_INTEGER = /^-?\d{1,15}$/;
/** Vulgar fractions, and the notations that accountants use for a negative number but others do not. */
const UNSUPPORTED_NOTATION = /[¼-¾⅐-⅞]|^\(\D{0,4}[\d.,]+[.,]\d\d\D{0,4}\)$|[.,]\d\d-$|^–\d/;
const DIGIT_ZEROS = [0x660, 0x6f0, 0x966, 0x9e6, 0xe50, 0xff10];
const FOREIGN_CHARACTER = /[٠-٩۰-۹०-९০-৯๐-๙０-９٫٬．，－]/g;
const FOREIGN_MARKS: Record<string, string> = { '٫': '.', '٬': "'", '．': '.', '，': ',', '－': '-' };

/** Returns the one number in `text`. Text with several numbers, or with an ambiguous one, gives undefined. */
export function parseNumber(text: string, options?: NumberOptions): number | undefined {
  return PLAIN_INTEGER.test(text) ? Number(text) : findSoleNumber(text, options)?.value;
}

/** As `parseNumber`, for whole numbers. Without a locale, "1,234" and "1.234" can then only be 1234. */
export function parseInteger(text: string, options?: NumberOptions): number | undefined {
  if (PLAIN_INTEGER.test(text)) return Number(text);
  const token = findSoleNumber(text, options);
  const value = token?.value ?? token?.ambiguity?.asGrouped;
  return Number.isSafeInteger(value) ? value : undefined;
}

/** Returns every number token of `text`, in order. */
export function findNumbers(text: string, options: NumberOptions = {}): NumberToken[] {
  const normalized = normalizeDigits(text);
  return Array.from(normalized.matchAll(NUMBER), ({ 0: whole, 1: sign, 2: digits, 3: power, index: start }) => {
    MAGNITUDE.lastIndex = start + whole.length;
    const magnitude = MAGNITUDE.exec(normalized);
    const exponent = Number(power ?? 0) + (magnitude ? MAGNITUDES[magnitude.slice(1).findIndex(Boolean)]![0] : 0);
    const end = start + whole.length + (magnitude?.[0].length ?? 0);
    return { start, end, ...evaluateDigits(sign ? '-' : '', digits!, exponent, options) };
  });
}

export function hasUnsupportedNotation(text: string): boolean {
  return UNSUPPORTED_NOTATION.test(text.trim());
}

/** Maps the digits and separators of other scripts to ASCII. Offsets are preserved. */
export function normalizeDigits(text: string): string {
  return text.replace(FOREIGN_CHARACTER, (character) => {
    const code = character.charCodeAt(0);
    return FOREIGN_MARKS[character] ?? String(code - DIGIT_ZEROS.findLast((zero) => zero <= code)!);
  });
}

function findSoleNumber(text: string, options: NumberOptions | undefined): NumberToken | undefined {
  if (hasUnsupportedNotation(text)) return undefined;
  const tokens = findNumbers(text, options);
  // The 2 of "85 m2" belongs to the unit.
  const candidates = tokens.length > 1 ? tokens.filter(({ start }) => !/[a-z]/i.test(text[start - 1] ?? '')) : tokens;
  return candidates.length === 1 ? candidates[0] : undefined;
}

function evaluateDigits(
  sign: string,
  digits: string,
  exponent: number,
  options: NumberOptions,
): Pick<NumberToken, 'value' | 'ambiguity'> {
  const groups = digits.split(/\D/);
  const marks: string[] = digits.match(/\D/g) ?? [];
  const toNumber = (whole: string[], fraction = ''): number =>
    Number(`${sign}${whole.join('')}.${fraction}e${exponent}`);
  const mark = marks.at(-1);
  const canBeDecimal = (mark === '.' || mark === ',') && marks.indexOf(mark) === marks.length - 1;
  if (canBeDecimal && marks.length === 1 && /^[1-9]\d{0,2}\D\d{3}$/.test(digits)) {
    const ambiguity = { mark, asDecimal: toNumber([groups[0]!], groups[1]), asGrouped: toNumber(groups) } as const;
    const decimalMark = options.decimalMark ?? getLocaleConventions(options.locale)?.decimalMark;
    return { value: decimalMark && (mark === decimalMark ? ambiguity.asDecimal : ambiguity.asGrouped), ambiguity };
  }
  const fraction = canBeDecimal ? groups.pop() : '';
  const value = toNumber(groups, fraction);
  const isExact = exponent === 0 ? Math.abs(value) <= Number.MAX_SAFE_INTEGER : Number.isFinite(value);
  return { value: isExact && hasValidGroups(groups) ? value : undefined };
}

/** Dates and versions have marks too, but not between groups of three digits (or of two, in India). */
function hasValidGroups(groups: string[]): boolean {
  return groups.every(
    ({ length }, index) => index === 0 || length === 3 || (length === 2 && index < groups.length - 1),
  );
}
