/** A regex that selects a value among the matches of a selector. */
export interface ValueFilter {
  pattern: string;
  cost: number;
  /** Whether it matches template text, such as a label or a unit, rather than the format of the value. */
  isLabel?: boolean;
  /** Whether it is loose enough to hold for the field on any page. */
  isGuard?: boolean;
  text: string;
}

/** Returns regexes that match `value` and probably the same field on other pages, from general to specific. */
export function generateValueFilters(
  value: string,
  adjacentText: string | undefined,
  isPageSpecific: (text: string) => boolean,
): ValueFilter[] {
  const filters: ValueFilter[] = [];
  const label = /^\p{L}[\p{L}\d .#/()-]{1,30}[:：](?!\/)/u.exec(value)?.[0];
  if (label) filters.push({ pattern: `^${escapeLiteral(label)}`, cost: 1, isLabel: true, text: label });
  else if (adjacentText && !isPageSpecific(adjacentText)) {
    // "in", of "3 in stock", occurs inside many words.
    const pattern = (/^\p{L}/u.test(adjacentText) ? String.raw`(?<!\p{L})` : '') + escapeLiteral(adjacentText);
    filters.push({ pattern, cost: 3.5, isLabel: true, text: adjacentText });
  }
  if (label || !/\d/.test(value) || value.length > 60) return filters;
  const trimmed = value.replace(/[^\p{L}\d]+$/u, '');
  const shapes: ValueFilter[] = [{ pattern: `^${formatShape(trimmed)}`, cost: 1, text: '' }];
  // Only a code, such as an ISBN, has a fixed number of digits.
  if (/\d{4}/.test(value))
    shapes.push({ pattern: String.raw`^${formatShape(trimmed, true)}(?!\d)`, cost: 1.2, text: '' });
  const guards = /^\P{L}*\d/u.test(value)
    ? [{ pattern: String.raw`^\P{L}*\d`, cost: 1.2, isGuard: true, text: '' }]
    : [];
  // A sequence of words varies more between pages than one of digits and punctuation.
  filters.push(...(/\p{L}/u.test(value) ? [...guards, ...shapes] : [...shapes, ...guards]));
  return filters;
}

/** Returns a regex for any text with the same sequence of numbers, words and punctuation. */
export function formatShape(text: string, keepsDigitCounts = false): string {
  return text.replace(/\d+(?:[.,]\d+)*|\p{L}(?:[\p{L}\p{M} .']*\p{L})?|[^]/gu, (token) => {
    if (/^\d+$/.test(token) && keepsDigitCounts) return String.raw`\d{${token.length}}`;
    return /\d/.test(token)
      ? String.raw`\d[\d.,]*`
      : /\p{L}/u.test(token)
        ? String.raw`\p{L}\D*`
        : escapeLiteral(token);
  });
}

/** A pipe would end a transform, and a space at either end would be trimmed. */
export function escapeLiteral(text: string): string {
  return text.replace(/\s+|[$()*+.?[\\\]^{|}]/g, (token) =>
    token.trim() === '' ? String.raw`\s` : token === '|' ? String.raw`\x7c` : `\\${token}`,
  );
}
