import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../test/gleaner.ts';
import { readConfig } from './config.ts';

function parseConfig(text, encoding = 'utf8') {
  const home = createTempDirectory();
  writeFileSync(join(home, 'config.yaml'), text, encoding);
  return readConfig(home);
}

test.each(['0012345', '123e4567', '0x1F', '1.10', 'true', '12345678901234567890'])('keeps the token %s', (token) => {
  const { tokens, model } = parseConfig(
    `tokens: { a: ${token}, b: { header: k, value: ${token} } }\nmodel: { id: ${token}, contextTokens: 2000 }`,
  );
  expect(tokens).toEqual({ a: token, b: { header: 'k', value: token } });
  expect(model).toEqual({ id: token, contextTokens: 2000 });
});

test.each([
  ['a quoted version', 'version: "1"\ntokens: { a: é }', 'utf8'],
  ['CR line ends', 'version: 1\rtokens:\r  a: é\r', 'utf8'],
  ['UTF-16', '\uFEFFtokens:\r\n  a: é\r\n', 'utf16le'],
])('reads a file with %s', (_name, text, encoding) => {
  expect(parseConfig(text, encoding).tokens).toEqual({ a: 'é' });
});

test('rejects windows-1252 in a value, and ignores it in a comment', () => {
  expect(() => parseConfig('tokens:\n  a: Müller', 'latin1')).toThrow('not valid UTF-8 at line 2');
  expect(parseConfig('# Müller\ntokens: { a: b } # café', 'latin1').tokens).toEqual({ a: 'b' });
});

test('asks for an upgrade only for a later version', () => {
  expect(() => parseConfig('version: 2')).toThrow('Upgrade it');
  expect(() => parseConfig('version: one')).toThrow('must be 1');
});
