import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../core/limits.ts';
import { parseJson } from './json.ts';

const buildNestedArray = (depth: number, inner = '1') => `${'['.repeat(depth)}${inner}${']'.repeat(depth)}`;

test('rejects JSON that exceeds the depth or container limit', () => {
  expect(parseJson(buildNestedArray(LIMITS.nestingDepth))).toBeDefined();
  expect(() => parseJson(buildNestedArray(LIMITS.nestingDepth + 1))).toThrow('nested more than');
  expect(() => parseJson(`[${'{},'.repeat(LIMITS.jsonContainers)}1]`)).toThrow('objects and lists');
});

test('text with many brackets is not mistaken for oversized JSON', () => {
  expect(parseJson(`[Intro] ${'('.repeat(9)}${'{'.repeat(999)}`)).toBeUndefined();
});

test('brackets inside strings do not affect the depth', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}"\\a'.split('')) }).map((value) => JSON.stringify(value));
  const property = fc.property(text, (string) => {
    expect(parseJson(buildNestedArray(LIMITS.nestingDepth, string))).toBeDefined();
    expect(() => parseJson(buildNestedArray(LIMITS.nestingDepth, `${string},[]`))).toThrow('nested more than');
  });
  await fc.assert(property, { seed: 1 });
});
