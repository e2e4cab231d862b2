import { expect, test } from 'vitest';
import { compileRegex, matchRegex } from './regex.ts';

test('matches repeatedly with or without g, up to the limit', () => {
  for (const flags of ['', 'g']) {
    const regex = compileRegex('\\d', flags, 'digit');
    expect(matchRegex(regex, '1 2 3', 2).map(([text]) => text)).toEqual(['1', '2']);
    expect(matchRegex(regex, '4').map(([text]) => text)).toEqual(['4']);
  }
});

test('an invalid regex reports its field and the syntax error', () => {
  expect(() => compileRegex('(a', '', 'sku')).toThrow(/^sku: .*Unterminated group/);
});

test('catastrophic backtracking times out', { timeout: 20_000 }, () => {
  const regex = compileRegex('(a+)+$', 'i', 'sku');
  expect(() => matchRegex(regex, `${'a'.repeat(60)}!`)).toThrow(
    expect.objectContaining({ code: 'LIMIT_EXCEEDED', details: { field: 'sku' } }),
  );
  expect(matchRegex(regex, 'aa')).toHaveLength(1);
});
