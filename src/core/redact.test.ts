import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { redactLogText, redactSecrets } from './redact.ts';

test.each([
  ['--prox=http://ann:p@ss@proxy.example:8080', '--prox=http://REDACTED@proxy.example:8080'],
  ['https://token@git.example/a@b', 'https://REDACTED@git.example/a@b'],
  ['https://social.example/@ann and ann@mail.example', 'https://social.example/@ann and ann@mail.example'],
])('redacts only the URL credentials in %s', (text, expected) => {
  expect(redactSecrets(text)).toBe(expected);
});

test('redacts a secret in each encoding', async () => {
  const secret = fc
    .string({ unit: fc.constantFrom(...'abc &"<+%é\\'.split('')), minLength: 4 })
    .map((text) => `x${text}x`);
  const property = fc.property(secret, (value) => {
    const encodings = [
      value,
      encodeURIComponent(value),
      JSON.stringify(value),
      String(new URLSearchParams({ q: value })),
    ];
    expect(encodings.map((text) => redactSecrets(text, [value, undefined, '']))).toEqual([
      'REDACTED',
      'REDACTED',
      '"REDACTED"',
      'q=REDACTED',
    ]);
  });
  await fc.assert(property, { seed: 1 });
});

test('a secret URL parameter is redacted whatever the length of its name', () => {
  const name = `${'a'.repeat(150)}_token_${'b'.repeat(150)}`;
  expect(redactLogText(`/list?${name}=abc&page=2`)).toBe(`/list?${name}=REDACTED&page=2`);
});
