import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileJsonPath } from '../extract/json-path.ts';
import { compileManifest } from '../manifest/compile.ts';
import { readManifestPage } from '../manifest/run.ts';
import { Page } from '../page/page.ts';
import { inferUrlTemplate } from './url-template.ts';
import { createExample, matchValue } from './example.ts';
import { formatMember } from './json-paths.ts';
import { createApiSource } from './api-templates.ts';

const url = 'https://shop.example/item/101';
const page = new Page({ body: '<p>', url });
const settings = { seed: 1, numRuns: 150 };
const word = fc.stringMatching(/^[A-Z][a-z]{3,8}$/);
const cents = fc.integer({ min: 1, max: 99_999_999 });

const compileFields = (fields: object, pattern = url) =>
  compileManifest(
    JSON.stringify({ name: 'm', kind: 'html-extract', description: 'Test', urlPatterns: [pattern], fields }),
    'm.json',
  );

async function applyTransforms(value: string, transforms: string[]) {
  const manifest = compileFields({ value: { value, transform: transforms.join('|') || undefined } });
  return ((await readManifestPage(manifest, url, page)).value as { value?: unknown }).value;
}

test('the transforms for one price parse any other price in that format', async () => {
  const locale = fc.constantFrom('en-US', 'en-IN', 'de-DE', 'de-CH', 'fr-FR', 'nl-NL', 'pt-BR', 'sv-SE');
  const property = fc.asyncProperty(
    locale,
    fc.constantFrom('USD', 'EUR'),
    cents,
    cents,
    async (lang, currency, first, second) => {
      const formatPrice = (amount: number) => (amount / 100).toLocaleString(lang, { style: 'currency', currency });
      const { transforms } = matchValue(createExample('price', first / 100), formatPrice(first), page, lang);
      expect(await applyTransforms(formatPrice(second), transforms)).toBe(second / 100);
    },
  );
  await fc.assert(property, settings);
});

test('the transforms for one substring extract the same substring of another text', async () => {
  const frame = fc.constantFrom(
    'Brand: #',
    '# | Shop',
    'by # (maker)',
    '[#]',
    'Size: M | Brand: # | New',
    '3.1. #',
    '$ # *',
  );
  const property = fc.asyncProperty(frame, word, word, async (text, first, second) => {
    fc.pre(!text.toLowerCase().includes(first.toLowerCase()));
    const { transforms } = matchValue(createExample('brand', first), text.replace('#', first), page, 'en');
    expect(await applyTransforms(text.replace('#', second), transforms)).toBe(second);
  });
  await fc.assert(property, settings);
});

test('a number does not match a longer number that contains its digits', async () => {
  const property = fc.property(fc.integer({ min: 1, max: 9999 }), fc.integer({ min: 1, max: 9 }), (number, digit) => {
    for (const text of [`$${digit}${number}`, `$${number}${digit}`, `$${number}.${digit}`])
      expect(matchValue(createExample('price', number), text, page, 'en')).toBeUndefined();
  });
  await fc.assert(property, settings);
});

test('a member path selects its key, whatever characters the key has', async () => {
  const property = fc.property(fc.string(), (key) => {
    expect(compileJsonPath(`$${formatMember(key)}`, 'path')({ [key]: 1 })).toEqual([1]);
  });
  await fc.assert(property, settings);
});

test('the pattern for a URL matches it and similar URLs, and no other host', async () => {
  const path = fc.constantFrom('/item/#', '/p/lamp-#.html', '/item/#/reviews', '/view.php?id=#', '/#', '/a/b/#/');
  const property = fc.property(path, fc.nat(), fc.nat(), (shape, first, second) => {
    const [own, other] = [first, second].map((id) => `https://shop.example${shape.replace('#', String(id))}`);
    const manifest = compileFields({ id: 'x' }, inferUrlTemplate(own, [], page, []).pattern);
    expect([own, other, other.replace('shop', 'bank')].map((one) => Boolean(manifest.match(one)))).toEqual([
      true,
      true,
      false,
    ]);
  });
  await fc.assert(property, settings);
});

test('a token is removed from a request, under any name and at any position', async () => {
  const token = fc.stringMatching(/^[a-z]\d[a-zA-Z\d]{16,30}$/);
  const known = {
    variables: inferUrlTemplate(url, [], page, []).variables,
    traceValue: () => undefined,
    isSecret: () => false,
  };
  const property = fc.property(fc.stringMatching(/^[a-z]{1,8}$/), token, (name, secret) => {
    const request = {
      url: `https://shop.example/api/101?${name}=${secret}`,
      method: 'POST',
      headers: { [`x-${name}`]: secret, authorization: secret },
      body: JSON.stringify({ context: { [name]: secret, list: [secret] } }),
    };
    expect(createApiSource({ request, status: 200, contentType: '', body: '{}' }, 'api', known).request).toEqual({
      urlTemplate: 'https://shop.example/api/{{id}}',
      method: 'POST',
      bodyTemplate: '{"context":{"list":[]}}',
    });
  });
  await fc.assert(property, { ...settings, examples: [['size', 'a1bcdefghijklmnopq']] });
});
