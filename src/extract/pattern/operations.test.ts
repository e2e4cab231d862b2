import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { PatternSource } from './pattern-source.ts';
import { parseSingleNumber } from './object.ts';
import { compileOperations } from './operations.ts';

const unit = fc.constantFrom('a', 'B', 'İ', '😀', '.', '(', ' ', '\n');
const text = fc.string({ unit, size: 'medium' });
const literal = fc.string({ unit, minLength: 1, maxLength: 2 });

test('every text equals the slice at its offsets and is well formed', async () => {
  const property = fc.property(
    text,
    literal,
    literal,
    fc.option(fc.integer({ min: 5, max: 20 }), { nil: undefined }),
    (source, start, end, cap) => {
      const { sections, excerpts, regexes } = compileOperations({
        sections: [{ start, end }],
        excerpts: [{ needle: start, before: 7, after: 9, maxOccurrences: 10 }],
        regexes: [{ pattern: RegExp.escape(start), flags: 'u', contextBefore: 3, contextAfter: 3 }],
      })(new PatternSource(source, [], cap));
      const [section] = sections;
      expect(section.startIndex).toBe(source.indexOf(start));
      expect(source.slice(section.startIndex, section.endIndex).startsWith(section.text)).toBe(true);
      expect(section.truncated).toBe(section.text.length < section.endIndex - section.startIndex);
      for (const excerpt of excerpts.filter(({ found }) => found)) {
        expect(source.slice(excerpt.start, excerpt.end)).toBe(excerpt.text);
        expect(excerpt.text.toLowerCase()).toContain(start.toLowerCase());
        expect(excerpt.text.isWellFormed()).toBe(true);
      }
      expect(regexes[0].totalMatches).toBe(source.split(start).length - 1);
      for (const match of regexes[0].matches) expect(source.startsWith(match.context, match.start)).toBe(true);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('contains keeps exactly the spans with a needle, in any query order', async () => {
  const spans = fc.array(fc.tuple(fc.nat(60), fc.nat(20)));
  const property = fc.property(
    text,
    fc.array(literal, { minLength: 1, maxLength: 3 }),
    spans,
    (source, needles, queriedSpans) => {
      const patternSource = new PatternSource(source, needles);
      for (const [start, length] of queriedSpans) {
        const expected = needles.some((needle) => source.slice(start, start + length).includes(needle));
        expect(patternSource.containsNeedle(start, start + length)).toBe(expected);
      }
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('parses a price formatted for a locale', async () => {
  const property = fc.property(
    fc.integer({ min: -1e9, max: 1e9 }),
    fc.constantFrom('en-US', 'de-DE', 'fr-FR'),
    (cents, locale) => {
      expect(parseSingleNumber((cents / 100).toLocaleString(locale, { style: 'currency', currency: 'EUR' }))).toBe(
        cents / 100,
      );
    },
  );
  await fc.assert(property, { seed: 1 });
});

test.each(['3 of 5', '1.2.3', '$5k', '1.299 €', '2 million', '.5', 'none', '12345678901234567890'])(
  'rejects the ambiguous number "%s"',
  (written) => {
    expect(parseSingleNumber(written)).toBeUndefined();
  },
);
