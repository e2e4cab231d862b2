import { expect, test } from 'vitest';
import { replaceParameterNames } from './flag-names.ts';
import { createOptions } from './flags.ts';

const options = [
  ...createOptions('keepQuery', { type: 'boolean' }),
  ...createOptions('out', { type: 'string' }),
  ...createOptions('types', { patternProperties: { '': { enum: ['number'] } }, flag: 'type' }),
];

test.each([
  ['Set keepQuery.', 'Set --keep-query.'],
  ['Check `types` and `out`, or log out.', 'Check --type and --out, or log out.'],
  ['"a keepQuery b" at https://shop.example/?a&keepQuery', '"a keepQuery b" at https://shop.example/?a&keepQuery'],
  ['shop.yaml:3:1: unknown key keepQuery', 'shop.yaml:3:1: unknown key keepQuery'],
])('names flags in %j', (message, expected) => {
  expect(replaceParameterNames(message, options)).toBe(expected);
});
