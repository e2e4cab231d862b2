import { checkLimit, type PatternSource } from './pattern-source.ts';
import {
  checkExcerpt,
  checkLiteral,
  checkSection,
  type Excerpt,
  type ExcerptQuery,
  findExcerpts,
  findSection,
  type SectionResult,
  findLiteral,
  type SectionQuery,
} from './literals.ts';
import { isPlaceholderMatch } from './placeholder-match.ts';
import { compileRegexQuery, type RegexResult, type RegexQuery } from './regexes.ts';

export interface PatternOperations {
  markers?: (string | SectionQuery)[];
  contains?: string[];
  excerpts?: ExcerptQuery[];
  sections?: SectionQuery[];
  regexes?: RegexQuery[];
}

/** One array per requested operation. */
export interface PatternResults {
  markers?: ({ marker: string; index: number; found: boolean } | SectionResult)[];
  contains?: { needle: string; index: number; found: boolean }[];
  excerpts?: Excerpt[];
  sections?: SectionResult[];
  regexes?: RegexResult[];
}

const MAX_ENTRIES = { markers: 50, contains: 50, excerpts: 8, sections: 12, regexes: 8 } as const;

/** Validates `operations` before any request is sent, and returns a function that runs them. */
export function compileOperations(operations: PatternOperations): (source: PatternSource) => PatternResults {
  const { markers, contains, excerpts, sections } = operations;
  for (const [name, limit] of Object.entries(MAX_ENTRIES)) {
    checkLimit(`The number of ${name}`, operations[name as keyof PatternOperations]?.length, limit);
  }
  markers?.forEach((marker, index) =>
    typeof marker === 'string' ? checkLiteral(`markers[${index}]`, marker) : checkSection(`markers[${index}]`, marker),
  );
  contains?.forEach((needle, index) => checkLiteral(`contains[${index}]`, needle));
  excerpts?.forEach((excerpt, index) => checkExcerpt(`excerpts[${index}]`, excerpt));
  sections?.forEach((section, index) => checkSection(`sections[${index}]`, section));
  const regexes = operations.regexes?.map((query, index) => compileRegexQuery(`regexes[${index}]`, query));
  return (source) => ({
    ...(markers && { markers: markers.flatMap((marker) => findMarker(source, marker)) }),
    ...(contains && { contains: contains.map((needle) => ({ needle, ...findLiteral(source.text, needle) })) }),
    ...(excerpts && { excerpts: excerpts.flatMap((query) => findExcerpts(source, query)) }),
    ...(sections && { sections: sections.flatMap((query) => findSection(source, query)) }),
    ...(regexes && { regexes: regexes.map((find) => find(source)) }),
  });
}

/** Returns every literal and pattern of the operations. */
export function listSearchTerms({
  markers = [],
  contains = [],
  excerpts = [],
  sections = [],
  regexes = [],
}: PatternOperations): string[] {
  return [
    ...[...markers, ...contains, ...sections].flatMap((entry) =>
      typeof entry === 'string' ? entry : [entry.start, entry.end ?? ''],
    ),
    ...excerpts.map(({ needle }) => needle),
    ...regexes.map(({ pattern }) => pattern),
  ];
}

/** Returns the names of the operations without a match. */
export function listUnmatchedOperations({
  markers = [],
  contains = [],
  excerpts = [],
  sections = [],
  regexes = [],
}: PatternResults): string[] {
  return [
    ...[...markers, ...sections]
      .filter(({ found }) => !found)
      .map((entry) => ('marker' in entry ? entry.marker : entry.start)),
    ...[...contains, ...excerpts].filter(({ found }) => !found).map(({ needle }) => needle),
    ...regexes.filter(({ totalMatches }) => totalMatches === 0).map(({ name, pattern }) => name ?? pattern),
  ];
}

/** Returns the names of the operations whose first result is a placeholder. */
export function listPlaceholderOperations({ sections = [], regexes = [] }: PatternResults): string[] {
  return [
    ...sections.filter(({ text, start }) => isPlaceholderMatch(text, start)).map(({ name, start }) => name ?? start),
    ...regexes
      .filter(({ matches, pattern }) => isPlaceholderMatch(matches[0]?.value ?? '', pattern))
      .map(({ name, pattern }) => name ?? pattern),
  ];
}

function findMarker(source: PatternSource, marker: string | SectionQuery): NonNullable<PatternResults['markers']> {
  return typeof marker === 'string' ? [{ marker, ...findLiteral(source.text, marker) }] : findSection(source, marker);
}
