import { GleanerError } from '../../core/errors.ts';
import { alignToCodePoint, truncateText } from '../truncate.ts';
import type { TextSpan } from '../outline.ts';
import { checkLimit, type PatternSource } from './pattern-source.ts';

export interface SectionQuery {
  name?: string;
  start: string;
  end?: string;
  includeStart?: boolean;
  includeEnd?: boolean;
  caseSensitive?: boolean;
  maxChars?: number;
}

export interface SectionResult {
  name: string | undefined;
  start: string;
  end: string | undefined;
  /** Offsets of the untruncated section; -1 if it is not found. */
  startIndex: number;
  endIndex: number;
  found: boolean;
  endFound: boolean;
  truncated: boolean;
  text: string;
}

export interface ExcerptQuery {
  needle: string;
  before?: number;
  after?: number;
  caseSensitive?: boolean;
  maxOccurrences?: number;
}

export interface Excerpt extends TextSpan {
  needle: string;
  index: number;
  /** From 1; 0 when the needle is not found. */
  occurrence: number;
  found: boolean;
  text: string;
  truncated?: true;
}

const MAX_LITERAL_LENGTH = 2000;
const MAX_SECTION_LENGTH = 40_000;
const DEFAULT_CONTEXT_LENGTH = 200;

export function checkLiteral(field: string, literal: string): void {
  if (literal === '') {
    throw new GleanerError('PATTERN_INPUT_INVALID', `${field} is empty. Give the text to look for.`, { field });
  }
  checkLimit(`The length of ${field}`, literal.length, MAX_LITERAL_LENGTH);
}

export function checkSection(field: string, { start, end, maxChars }: SectionQuery): void {
  checkLiteral(`${field}.start`, start);
  if (end) checkLiteral(`${field}.end`, end);
  checkLimit(`${field}.maxChars`, maxChars, MAX_SECTION_LENGTH);
}

export function checkExcerpt(field: string, query: ExcerptQuery): void {
  const { needle, before = DEFAULT_CONTEXT_LENGTH, after = DEFAULT_CONTEXT_LENGTH, maxOccurrences } = query;
  checkLiteral(`${field}.needle`, needle);
  checkLimit(`${field}.before + after`, before + after, 8000);
  checkLimit(`${field}.maxOccurrences`, maxOccurrences, 10);
}

export function findLiteral(text: string, literal: string): { index: number; found: boolean } {
  const index = text.indexOf(literal);
  return { index, found: index >= 0 };
}

/** Returns one result, also if `start` is not found. Returns none if `contains` filters the section out. */
export function findSection(source: PatternSource, query: SectionQuery): SectionResult[] {
  const { text } = source;
  const { name, start, end, includeStart = true, includeEnd = false, caseSensitive = true } = query;
  const [startMatch] = findOccurrences(text, start, caseSensitive);
  if (!startMatch) {
    return [
      { name, start, end, startIndex: -1, endIndex: -1, found: false, endFound: false, truncated: false, text: '' },
    ];
  }
  const [endMatch] = end ? findOccurrences(text, end, caseSensitive, startMatch.end) : [];
  const startIndex = includeStart ? startMatch.start : startMatch.end;
  const endIndex = (includeEnd ? endMatch?.end : endMatch?.start) ?? text.length;
  if (!source.containsNeedle(startIndex, endIndex)) return [];
  const kept = source.truncate(
    truncateText(text.slice(startIndex, endIndex), query.maxChars ?? source.maxLength ?? MAX_SECTION_LENGTH),
  );
  const truncated = kept.length < endIndex - startIndex;
  return [{ name, start, end, startIndex, endIndex, found: true, endFound: Boolean(endMatch), truncated, text: kept }];
}

export function findExcerpts(source: PatternSource, query: ExcerptQuery): Excerpt[] {
  const { text } = source;
  const {
    needle,
    before = DEFAULT_CONTEXT_LENGTH,
    after = DEFAULT_CONTEXT_LENGTH,
    caseSensitive = false,
    maxOccurrences = 1,
  } = query;
  const excerpts: Excerpt[] = [];
  let occurrence = 0;
  for (const hit of findOccurrences(text, needle, caseSensitive)) {
    occurrence++;
    const fullSpan = expandSpan(text, hit, before, after);
    if (!source.containsNeedle(fullSpan.start, fullSpan.end)) continue;
    // Under `maxLength`, both contexts shrink proportionally so that the needle is included.
    const availableLength = Math.max(0, (source.maxLength ?? Infinity) - (hit.end - hit.start));
    const share = Math.min(1, (availableLength - 1) / (fullSpan.end - fullSpan.start - (hit.end - hit.start)));
    const mark = source.getTruncationFlag(text.slice(fullSpan.start, fullSpan.end));
    const scaleContext = (length: number): number => Math.max(0, Math.floor(length * share));
    const span = mark.truncated
      ? expandSpan(text, hit, scaleContext(hit.start - fullSpan.start), scaleContext(fullSpan.end - hit.end))
      : fullSpan;
    const excerpt = source.truncate(text.slice(span.start, span.end));
    excerpts.push({ needle, index: hit.start, occurrence, found: true, ...span, text: excerpt, ...mark });
    if (excerpts.length === maxOccurrences) break;
  }
  return occurrence > 0 ? excerpts : [{ needle, index: -1, occurrence, found: false, start: -1, end: -1, text: '' }];
}

export function expandSpan(text: string, { start, end }: TextSpan, before: number, after: number): TextSpan {
  return {
    start: before ? alignToCodePoint(text, Math.max(0, start - before)) : start,
    end: after ? alignToCodePoint(text, Math.min(text.length, end + after)) : end,
  };
}

/** A regex ignores case without changing offsets, which `toLowerCase` does not: "İ" becomes two code units. */
function* findOccurrences(text: string, literal: string, caseSensitive: boolean, from = 0): Generator<TextSpan> {
  const lines = literal.split(/\r?\n/).map((line) => RegExp.escape(line));
  const pattern = new RegExp(lines.join('\\r?\\n'), caseSensitive ? 'g' : 'giu');
  pattern.lastIndex = from;
  for (const { 0: hit, index } of text.matchAll(pattern)) yield { start: index, end: index + hit.length };
}
