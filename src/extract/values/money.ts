import { findAdjacentCurrency } from './currency.ts';
import { getLocaleConventions } from './locale.ts';
import {
  findNumbers,
  hasUnsupportedNotation,
  normalizeDigits,
  type NumberOptions,
  type NumberToken,
} from './number.ts';

export interface Money {
  amount: number;
  /** An ISO 4217 code, or a shared symbol such as "$" if the locale does not resolve it. */
  currency: string | undefined;
}

interface PriceCandidate {
  amount: number | undefined;
  currency: string | undefined;
  /** The text between the previous number and this one. */
  before: string;
  after: string;
}

/** A price string is short. Longer text is prose, and tokenizing it would only produce a guess. */
const MAX_TEXT_LENGTH = 500;
const FREE = /^(?:free|gratis|grátis|gratuite?|gratuito|kostenlos|zdarma|бесплатно|無料|免费)[.!]?$/iu;
const CURRENT_LABEL =
  /(?<!\p{L})(?:now|sale|current|special|our price|you pay|jetzt|nur|aktueller|maintenant|actuel|ahora|actual|ora|attuale|nu|voor|por|teraz)(?!\p{L})[^\d]{0,16}$/iu;
const FORMER_LABEL =
  /(?<!\p{L})(?:was|rrp|msrp|srp|list|regular|original|old|compare at|retail|statt|uvp|vorher|ursprünglicher|avant|au lieu de|antes|prima|van)(?!\p{L})[^\d]{0,20}$/iu;
const DISCOUNT_LABEL = /(?<!\p{L})(?:save|savings?|sparen|économisez|ahorra|risparmi)(?!\p{L})[^\d]{0,8}$/iu;
const SURCHARGE_SUFFIX = /^\D{0,5}(?:off|shipping|delivery|postage|versand)/iu;
const UNIT_SUFFIX = /^[^\d(]{0,5}(?:\/|per\s|pro\s)/iu;
const THREE_DECIMAL_CURRENCY = /^(?:BHD|IQD|JOD|KWD|LYD|OMR|TND)$/;
const DOT_DECIMAL_CURRENCY = /^(?:\$|USD|GBP|CAD|AUD|NZD|SGD|HKD|CHF|CNY)$/;
const SUPERSCRIPT_DIGITS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** Returns the current price that `text` states. A range, or several unlabelled prices, gives undefined. */
export function parseMoney(text: string, options: NumberOptions = {}): Money | undefined {
  if (FREE.test(text.trim())) return { amount: 0, currency: undefined };
  if (text.length > MAX_TEXT_LENGTH || hasUnsupportedNotation(text)) return undefined;
  let candidates = findCandidates(joinCents(normalizeDigits(text)), options);
  if (candidates.some(isRangeEnd)) return undefined;
  const narrow = (predicate: (candidate: PriceCandidate) => unknown): void => {
    const matching = candidates.filter(predicate);
    if (matching.length > 0) candidates = matching;
  };
  narrow(({ currency }) => currency);
  narrow(({ before, after }) => !DISCOUNT_LABEL.test(before) && !SURCHARGE_SUFFIX.test(after));
  narrow(({ before }) => !FORMER_LABEL.test(before) || CURRENT_LABEL.test(before));
  narrow(({ before }) => CURRENT_LABEL.test(before));
  narrow(({ before }) => !/\([^)]*$/.test(before));
  narrow(({ after }) => !UNIT_SUFFIX.test(after));
  const [first] = candidates;
  if (first?.amount === undefined || candidates.some(({ amount }) => amount !== first.amount)) return undefined;
  return { amount: first.amount, currency: first.currency };
}

/** Rewrites cents that markup or typography separated from the amount: "$119. 95", "12€50", "13^27" and "$13²⁷". */
function joinCents(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/(?<=\d)[.,]?\^(\d\d)(?!\d)/g, '.$1')
    .replace(/(?<=\d)[.,]?([⁰¹²³⁴-⁹]{2})/g, (_, cents: string) => {
      return `.${Array.from(cents, (digit) => SUPERSCRIPT_DIGITS.indexOf(digit)).join('')}`;
    })
    .replace(/^(\D*\d[\d., ]*?) ?([.,]) ?(\d\d)(?=[^\d%]*$)/, '$1$2$3')
    .replace(/^(\D*\d{1,3}(?:[ .]?\d{3})*) ?€ ?(\d\d)(?=[^\d%€]*$)/, '$1,$2 €');
}

function findCandidates(text: string, options: NumberOptions): PriceCandidate[] {
  const tokens = findNumbers(text, options);
  return tokens.flatMap((token, index) => {
    const before = text.slice(tokens[index - 1]?.end ?? 0, token.start);
    const after = text.slice(token.end, tokens[index + 1]?.start);
    if (/^\s?%/.test(after) || (index === 0 && /%\s?$/.test(before))) return [];
    // The symbol of "-$5" is inside the token, and that of "2 $5" belongs to the next number.
    const prefix = before + (/^[-−](\p{Sc})/u.exec(text.slice(token.start))?.[1] ?? '');
    const suffix = index + 1 < tokens.length ? after.replace(/(?<=\s)\p{Sc}$/u, '') : after;
    const isPreviousSuffix =
      index > 0 && /^\s?\S+\s$/.test(before) && !/^\s?\p{Sc}\s$/u.test(text.slice(0, tokens[0]!.start));
    const currency = findAdjacentCurrency(isPreviousSuffix ? '' : prefix, suffix, options.locale);
    return { amount: resolveAmount(token, currency, options), currency, before, after };
  });
}

function isRangeEnd({ before }: PriceCandidate, index: number): boolean {
  return (
    index > 0 &&
    /^[^\d\s]{0,3}\s?[^\d\s]{0,4}\s?(?:[-–—~]|\b(?:to|bis|до)\b)\s?[^\d\s]{0,4}\s?$/u.test(before) &&
    !/^[.,]-/.test(before)
  );
}

/**
 * Resolves one mark before three digits. Prices rarely have three decimals, and templates often declare the wrong
 * language, so the mark is a decimal mark only if the currency's own convention agrees with the locale.
 */
function resolveAmount(token: NumberToken, currency: string | undefined, options: NumberOptions): number | undefined {
  const { value, ambiguity } = token;
  if (!ambiguity || options.decimalMark) return value;
  const { mark, asDecimal, asGrouped } = ambiguity;
  const localeMark = getLocaleConventions(options.locale)?.decimalMark;
  if (THREE_DECIMAL_CURRENCY.test(currency ?? '')) return (localeMark ?? '.') === mark ? asDecimal : asGrouped;
  if (localeMark !== undefined && localeMark !== mark) return asGrouped;
  const isNativeDecimal = mark === '.' ? DOT_DECIMAL_CURRENCY.test(currency ?? '') : currency === 'EUR';
  if (localeMark === undefined) return isNativeDecimal && Math.abs(asDecimal) < 10 ? undefined : asGrouped;
  if (isNativeDecimal || currency === undefined) return asDecimal;
  return currency === 'EUR' && Math.abs(asDecimal) < 10 ? undefined : asGrouped;
}
