import { findNumbers } from '../../extract/values/number.ts';

const FORMER_PRICE_PREFIX = /\b(?:was|rrp|msrp|uvp|statt|save)[\s:]*\p{Sc}?\s*$/iu;

/** JavaScript's conversion, except that a blank or non-numeric value gives undefined, never 0. */
export function toNumber(value: unknown): number | undefined {
  const scalar: unknown = Array.isArray(value) && value.length === 1 ? value[0] : value;
  if (typeof scalar === 'object' || (typeof scalar === 'string' && scalar.trim() === '')) return undefined;
  const number = Number(scalar);
  return Number.isFinite(number) ? number : undefined;
}

/** The first number in `text`. `decimalMark`, by default a point, decides a single mark before three digits. */
export function parseNumber(text: string, decimalMark: string): number | undefined {
  return findNumbers(text, { decimalMark: decimalMark === ',' ? ',' : '.' })[0]?.value;
}

/** As `parseNumber`, but text with several numbers, such as "$10 to $20", has none. A "-20%" or a "was $25" does not count. */
export function parseSoleNumber(text: string, decimalMark: string): number | undefined {
  const tokens = findNumbers(text, { decimalMark: decimalMark === ',' ? ',' : '.' });
  const candidates = tokens.filter(
    ({ start, end }) =>
      tokens.length === 1 ||
      !(/^\s?%/.test(text.slice(end, end + 2)) || FORMER_PRICE_PREFIX.test(text.slice(Math.max(start - 20, 0), start))),
  );
  return candidates.length === 1 ? candidates[0]!.value : undefined;
}
