import { GleanerError } from '../../core/errors.ts';
import { truncateText } from '../truncate.ts';

/** The input text of the `pattern` operations, with the `contains` filter and the `length` limit. */
export class PatternSource {
  readonly text: string;
  readonly maxLength: number | undefined;
  /** Cached next occurrence of each `contains` string after `from`, so that ascending spans take one pass. */
  readonly #needles: { needle: string; from: number; at: number }[];

  constructor(text: string, contains: readonly string[] = [], maxLength?: number) {
    this.text = text;
    this.maxLength = maxLength;
    this.#needles = contains.map((needle) => ({ needle, from: Infinity, at: -1 }));
  }

  /** True if the span contains a `contains` string, or if there is none. */
  containsNeedle(start: number, end: number): boolean {
    if (this.#needles.length === 0) return true;
    return this.#needles.some((cursor) => {
      if (start < cursor.from || (cursor.at >= 0 && cursor.at < start)) {
        cursor.from = start;
        cursor.at = this.text.indexOf(cursor.needle, start);
      }
      return cursor.at >= 0 && cursor.at + cursor.needle.length <= end;
    });
  }

  /** Truncates `text` to `maxLength`. */
  truncate(text: string): string {
    return truncateText(text, this.maxLength ?? Infinity);
  }

  /** Returns `{ truncated: true }` if any of `texts` exceeds `maxLength`. */
  getTruncationFlag(...texts: (string | undefined)[]): { truncated?: true } {
    return texts.some((text = '') => text.length > (this.maxLength ?? Infinity)) ? { truncated: true } : {};
  }
}

export function checkLimit(field: string, value: number | undefined, limit: number): void {
  if (value === undefined || value <= limit) return;
  const message = `${field} is ${value}, and the limit is ${limit}. Lower it, or make several calls.`;
  throw new GleanerError('PATTERN_LIMIT_EXCEEDED', message, { field });
}
