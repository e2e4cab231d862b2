import { GleanerError } from '../../core/errors.ts';
import type { TextSpan } from '../outline.ts';
import { iterateMatches, compileRegex, runWithRegexTimeout } from '../regex.ts';
import { checkLimit, type PatternSource } from './pattern-source.ts';
import { expandSpan } from './literals.ts';

export interface RegexQuery {
  name?: string;
  pattern: string;
  flags?: string;
  captureGroup?: number | string;
  capture?: 'full' | 'first' | 'firstNonEmpty';
  includeContains?: string;
  dedupe?: boolean;
  sort?: boolean;
  maxMatches?: number;
  contextBefore?: number;
  contextAfter?: number;
}

/** `index` is where the whole match starts; `start` and `end` bound `context`. */
export interface RegexMatch extends TextSpan {
  value: string;
  index: number;
  /** Null for a group that took no part in the match. */
  groups: (string | null)[];
  namedGroups: Record<string, string | null>;
  context: string;
  truncated?: true;
}

export interface RegexResult {
  name: string | undefined;
  pattern: string;
  flags: string;
  totalMatches: number;
  truncated: boolean;
  matches: RegexMatch[];
}

interface RawMatch extends TextSpan {
  value: string;
  match: RegExpExecArray;
}

/** Validates `query` and returns a function that runs it. */
export function compileRegexQuery(field: string, query: RegexQuery): (source: PatternSource) => RegexResult {
  const { name, pattern, flags = '', maxMatches = 50 } = query;
  checkLimit(`The length of ${field}.pattern`, pattern.length, 600);
  checkLimit(`${field}.maxMatches`, maxMatches, 100);
  checkLimit(`${field}.contextBefore`, query.contextBefore, 250);
  checkLimit(`${field}.contextAfter`, query.contextAfter, 250);
  const label = name ? `${field} ("${name}")` : field;
  const regex = compileRegex(pattern, flags.includes('g') ? flags : `${flags}g`, label, 'PATTERN_INPUT_INVALID');
  checkCapture(label, regex, query);
  return (source) => {
    let totalMatches = 0;
    let hits: RawMatch[] = [];
    const getTopMatches = (): RawMatch[] => (query.sort ? hits.sort(compareByValue) : hits).slice(0, maxMatches);
    runWithRegexTimeout(regex, () => {
      for (const hit of findMatches(source, regex, query)) {
        if (++totalMatches <= maxMatches || query.sort) hits.push(hit);
        if (hits.length > 1000) hits = getTopMatches();
      }
    });
    const matches = getTopMatches().map((hit) => formatMatch(source, hit));
    return { name, pattern, flags: regex.flags, totalMatches, truncated: totalMatches > maxMatches, matches };
  };
}

function checkCapture(label: string, regex: RegExp, { captureGroup }: RegexQuery): void {
  if (captureGroup === undefined) return;
  // An empty first alternative matches at once, and the match lists every group.
  const emptyMatch = new RegExp(`|${regex.source}`, regex.flags).exec('')!;
  if (Number(captureGroup) < emptyMatch.length || Object.hasOwn(emptyMatch.groups ?? {}, captureGroup)) return;
  const message = `${label}: captureGroup is ${captureGroup}, but /${regex.source}/ has no such group. Add it in parentheses.`;
  throw new GleanerError('PATTERN_INPUT_INVALID', message, { field: label });
}

function* findMatches(source: PatternSource, regex: RegExp, query: RegexQuery): Generator<RawMatch> {
  const { includeContains = '', dedupe, contextBefore = 0, contextAfter = 0 } = query;
  const seen = new Set<string>();
  for (const match of iterateMatches(regex, source.text)) {
    const value = getMatchValue(match, query);
    if (!value || !value.includes(includeContains) || seen.has(value)) continue;
    const span = { start: match.index, end: match.index + match[0].length };
    const { start, end } = expandSpan(source.text, span, contextBefore, contextAfter);
    if (!source.containsNeedle(start, end)) continue;
    if (dedupe) seen.add(value);
    yield { value, match, start, end };
  }
}

function getMatchValue(match: RegExpExecArray, { captureGroup, capture }: RegexQuery): string | undefined {
  if (captureGroup !== undefined) return match.groups?.[captureGroup] ?? match[Number(captureGroup)];
  if (match.length === 1 || !capture || capture === 'full') return match[0];
  return capture === 'first' ? match[1] : match.slice(1).find(Boolean);
}

function compareByValue(a: RawMatch, b: RawMatch): number {
  return a.value < b.value ? -1 : Number(a.value > b.value);
}

function formatMatch(source: PatternSource, { value, match, start, end }: RawMatch): RegexMatch {
  const context = source.text.slice(start, end);
  const truncateGroup = (text: string | undefined): string | null =>
    text === undefined ? null : source.truncate(text);
  return {
    value: source.truncate(value),
    index: match.index,
    groups: match.slice(1).map(truncateGroup),
    namedGroups: Object.fromEntries(
      Object.entries(match.groups ?? {}).map(([name, text]) => [name, truncateGroup(text)]),
    ),
    start,
    end,
    context: source.truncate(context),
    ...source.getTruncationFlag(value, context),
  };
}
