import { getLocaleConventions } from './locale.ts';

/** Symbols that name one currency wherever they are used. Keys are in lower case, without a trailing dot. */
const CODES_BY_SYMBOL =
  parsePairs(`€ EUR euro EUR euros EUR £ GBP ￡ GBP £gb GBP $us USD $ca CAD $au AUD us$ USD u$s USD a$ AUD au$ AUD ca$ CAD cdn$ CAD
  nz$ NZD hk$ HKD nt$ TWD s$ SGD mx$ MXN r$ BRL br$ BRL rd$ DOP e£ EGP zł PLN zl PLN kč CZK ft HUF lei RON лв BGN ₽ RUB рублей RUB
  ₴ UAH грн UAH ₸ KZT тг KZT ₺ TRY tl TRY ₹ INR ₩ KRW 원 KRW 円 JPY ₪ ILS ₫ VND đ VND vnđ VND ฿ THB บาท THB ₱ PHP rp IDR
  rm MYR ₦ NGN ৳ BDT ₾ GEL ₼ AZN ֏ AMD ₲ PYG ₡ CRC ksh KES kd KWD rmb CNY sfr CHF дин RSD`);

/** Symbols that several currencies share, by the region of the locale. */
const REGIONAL_CODES = new Map(
  [
    ['$ ＄', 'US USD CA CAD AU AUD NZ NZD MX MXN AR ARS CL CLP CO COP SG SGD HK HKD TW TWD UY UYU'],
    ['¥ ￥ 元', 'JP JPY CN CNY TW TWD'],
    ['kr', 'SE SEK NO NOK DK DKK IS ISK'],
    ['rs ₨', 'IN INR PK PKR LK LKR NP NPR'],
    ['руб р', 'RU RUB BY BYN'],
    ['fr', 'CH CHF'],
    ['r', 'ZA ZAR'],
    ['ريال درهم جنيه', 'SA SAR QA QAR AE AED MA MAD EG EGP'],
  ].flatMap(([symbols, codes]) => symbols!.split(' ').map((symbol) => [symbol, parsePairs(codes!)] as const)),
);

const SYMBOL = String.raw`(?:\p{Sc}(?:US|GB|CA|AU)|[A-Za-z]{0,3}\p{Sc}|[円元원]|\p{L}{1,6})`;
const PREFIX = new RegExp(String.raw`(?:(?<!\p{L})([A-Z]{2,3})\s)?((?<![A-Za-z])${SYMBOL})[.:]?\s?$`, 'u');
const SUFFIX = new RegExp(String.raw`^(?:[.,][-–—]{1,2}|[,:]-?)?\s?(${SYMBOL})(?![A-Za-z])`, 'u');

let isoCodes: Set<string> | undefined;

/**
 * Returns the currency written next to an amount: an ISO 4217 code or, where `locale` does not say which currency a
 * shared symbol means, the symbol itself. `before` and `after` are the text on each side of the amount.
 */
export function findAdjacentCurrency(before: string, after: string, locale: string | undefined): string | undefined {
  const [, country, prefix] = PREFIX.exec(before.slice(-12)) ?? [];
  const candidates = [country && `${country}${prefix}`, prefix, SUFFIX.exec(after.slice(0, 12))?.[1]]
    .map((symbol) => symbol && resolveSymbol(symbol, locale))
    .filter(Boolean);
  // In "$5 CAD" and "CAD $5", the code is more specific than the symbol.
  const code = [country, SUFFIX.exec(after.slice(0, 12))?.[1]].find((text) => text && isIsoCode(text));
  return candidates.length > 0 && code && /^[$¥]$/.test(prefix ?? '') ? code : candidates[0] || undefined;
}

function isIsoCode(text: string): boolean {
  return (isoCodes ??= new Set(Intl.supportedValuesOf('currency'))).has(text);
}

function resolveSymbol(symbol: string, locale: string | undefined): string | undefined {
  if (isIsoCode(symbol)) return symbol;
  const key = symbol.toLowerCase();
  const regionalCodes = REGIONAL_CODES.get(key);
  if (regionalCodes) return regionalCodes.get(getRegion(locale) ?? '') ?? symbol;
  return CODES_BY_SYMBOL.get(key) ?? (/\p{Sc}/u.test(symbol) ? symbol : undefined);
}

/** A language implies its region, except for the languages of many countries. */
function getRegion(locale: string | undefined): string | undefined {
  const conventions = getLocaleConventions(locale);
  if (!conventions || conventions.region || /^(?:en|es|fr|ar)$/.test(conventions.language)) return conventions?.region;
  return new Intl.Locale(conventions.tag).maximize().region;
}

function parsePairs(text: string): Map<string, string> {
  return new Map(Array.from(text.matchAll(/(\S+)\s+(\S+)/g), ([, key, value]) => [key!, value!]));
}
