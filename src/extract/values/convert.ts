import { parseDate, parseDateTime } from './date.ts';
import { parseMoney } from './money.ts';
import { type NumberOptions, parseInteger, parseNumber } from './number.ts';
import type { ValueType } from './types.ts';

export interface ConversionContext extends NumberOptions {
  baseUrl?: string | undefined;
}

type Converter = (value: string | number | boolean, context: ConversionContext) => unknown;

const TRUE_WORD = /^(?:true|yes|y|1|on|checked|ja|oui|sí|si|sì|sim|tak|ano|да|是|はい|[✓✔☑✅]\ufe0f?)$/iu;
const FALSE_WORD = /^(?:false|no|n|0|off|nein|non|não|nee|nej|nie|ne|нет|否|いいえ|[✗✘✕☐❌]\ufe0f?)$/iu;
/** Unix time from 1973 on. Smaller numbers are more likely years, ids or compact dates. */
const UNIX_SECONDS = /^\d{9,10}(?:\.\d+)?$/;
const UNIX_MILLISECONDS = /^\d{12,13}$/;

const CONVERTERS: Record<Exclude<ValueType, 'list'>, Converter> = {
  number: (value, context) => (typeof value === 'number' ? value : parseNumber(String(value), context)),
  integer(value, context) {
    if (typeof value !== 'number') return parseInteger(String(value), context);
    return Number.isSafeInteger(value) ? value : undefined;
  },
  money: (value, context) =>
    typeof value === 'number' ? { amount: value, currency: undefined } : parseMoney(String(value), context),
  date: (value, context) => parseDate(expandUnixTime(String(value)), context),
  datetime: (value, context) => parseDateTime(expandUnixTime(String(value)), context),
  boolean(value) {
    const text = String(value).trim();
    return TRUE_WORD.test(text) || (FALSE_WORD.test(text) ? false : undefined);
  },
  url(value, { baseUrl }) {
    const text = String(value).trim();
    // Any text resolves against a base URL, so a relative reference must look like one.
    const isReference = /^(?:https?:)?\//i.test(text) || /^\S*[/.?]\S*$/.test(text);
    const url = isReference ? URL.parse(text.replace(/^www\./i, 'https://www.'), baseUrl) : null;
    return url && /^(?:https?|ftp|mailto|tel):$/.test(url.protocol) ? url.href : undefined;
  },
};

/** Converts `value` to `type`. Returns undefined if it is ambiguous or unreadable. `money` gives a `Money`. */
export function convertValue(value: unknown, type: ValueType, context: ConversionContext = {}): unknown {
  if (value === undefined || value === null) return undefined;
  if (type === 'list') return Array.isArray(value) ? value : [value];
  const scalar: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
  const isScalar = typeof scalar === 'string' || typeof scalar === 'number' || typeof scalar === 'boolean';
  return isScalar ? CONVERTERS[type](scalar, context) : undefined;
}

function expandUnixTime(text: string): string {
  const milliseconds = UNIX_SECONDS.test(text) ? Number(text) * 1000 : UNIX_MILLISECONDS.test(text) && Number(text);
  return milliseconds === false ? text : new Date(milliseconds).toISOString().replace('.000', '');
}
