import { GleanerError } from '../../core/errors.ts';

export interface LineSearchOptions {
  linesMatching: string | readonly string[];
  contextLines?: number | undefined;
  caseSensitive?: boolean | undefined;
}

export interface LineMatch {
  needle: string;
  /** Counted from 1. */
  line: number;
  text: string;
  contextBefore: string[];
  contextAfter: string[];
}

/** The lines that hold a needle, in order; a line that holds two needles is listed for each. */
export function searchLines(text: string, search: LineSearchOptions): LineMatch[] {
  const { linesMatching, contextLines = 0, caseSensitive = false } = search;
  const needles = [...new Set([linesMatching].flat())].map((needle) => {
    if (needle === '') throw new GleanerError('INPUT_INVALID', 'linesMatching holds an empty string. Remove it.');
    return { needle, pattern: new RegExp(RegExp.escape(needle), caseSensitive ? 'u' : 'iu') };
  });
  const lines = text.split(/\r?\n/);
  return lines.flatMap((line, index) =>
    needles
      .filter(({ pattern }) => pattern.test(line))
      .map(({ needle }) => ({
        needle,
        line: index + 1,
        text: line,
        contextBefore: lines.slice(Math.max(0, index - contextLines), index),
        contextAfter: lines.slice(index + 1, index + 1 + contextLines),
      })),
  );
}
