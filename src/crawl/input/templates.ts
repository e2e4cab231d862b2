import { createInputError } from '../../core/errors.ts';

/** Returns the text of a column in the current row. */
export type ColumnLookup = (name: string) => string;

const TEMPLATE = /\{\{\s*([^{}]+?)\s*\}\}/g;

export function listTemplateColumns(text: string): string[] {
  return Array.from(text.matchAll(TEMPLATE), ([, name]) => name!);
}

/** Fills a URL template. Each value is percent-encoded, except one that is the start or the host of the URL. */
export function fillUrlTemplate(template: string, lookUp: ColumnLookup): string {
  return template.replace(TEMPLATE, (_, name: string, offset: number) => {
    const value = lookUp(name);
    const prefix = template.slice(0, offset);
    if (value === '') throw createInputError(`The column "${name}" is empty.`);
    if (prefix === '') return value;
    if (/^https?:\/\/[^/?#]*$/i.test(prefix)) {
      if (/^[\p{L}\d.-]+(?::\d+)?$/u.test(value)) return value;
      throw createInputError(`The column "${name}" is not a host name.`);
    }
    // The URL parser removes dot segments even when they are percent-encoded.
    if (!/[?#]/.test(prefix) && /^\.\.?$/.test(value))
      throw createInputError(`The column "${name}" is not a path segment.`);
    return encodeURIComponent(normalizeText(value));
  });
}

/** Fills the text of a browser step's `field`, with the escaping that the field's language needs. */
export function fillStepTemplate(template: string, field: string, lookUp: ColumnLookup): string {
  if (field === 'url') return fillUrlTemplate(template, lookUp);
  return template.replace(TEMPLATE, (_, name: string, offset: number) =>
    field === 'selector' ? escapeForSelector(lookUp(name), template.slice(0, offset)) : normalizeText(lookUp(name)),
  );
}

/** Pasted text may have no-break spaces and decomposed accents, which a site's search would not match. */
function normalizeText(value: string): string {
  return value.toWellFormed().normalize('NFC').replaceAll('\u00a0', ' ');
}

function escapeForSelector(value: string, prefix: string): string {
  const isQuoted = /["']/.test(prefix.replace(/"[^"]*"|'[^']*'/g, ''));
  if (isQuoted) return value.replace(/["'\\]/g, '\\$&').replace(/[\n\r\f]/g, ' ');
  // Playwright's text engine takes the rest of the selector literally, up to the `>>` that chains another.
  if (prefix.startsWith('text=') && !value.includes('>>') && !/^["'/]/.test(value)) return value;
  return value.replace(/[^\w\u0080-\uffff-]/g, (character) => `\\${character.charCodeAt(0).toString(16)} `);
}
