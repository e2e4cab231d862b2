import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { parseLenientJson } from './embedded-json.ts';
import { getJsonLd, getJsonLdTypes, getJsonLdValue } from './json-ld.ts';

const createPage = (...blocks) =>
  new Page({ body: blocks.map((block) => `<script type="application/ld+json">${block}</script>`).join('') });

test.each([
  ['a raw line feed', '{"name":"Red\nLamp"}', [{ name: 'Red\nLamp' }]],
  ['a semicolon after it', '{"@type":"Book"};', [{ '@type': 'Book' }]],
  ['a CDATA wrapper', '//<![CDATA[\n{"@type":"Book"}\n//]]>', [{ '@type': 'Book' }]],
  ['a comment wrapper', '<!-- {"a":1} -->', [{ a: 1 }]],
  ['two objects in a row', '{"a":1},\n{"b":2}', [{ a: 1 }, { b: 2 }]],
  ['stray commas and a missing value', '{"a":[1,],"b": ,"c":", }",}', [{ a: [1], b: null, c: ', }' }]],
  ['bad escapes', String.raw`{"a":"it\'s C:\dir"}`, [{ a: String.raw`it's C:\dir` }]],
  ['a missing comma and single quotes', `{"a":1\n'b':'c'}`, [{ a: 1, b: 'c' }]],
  ['unescaped quotes', '{"a":"The "Red" lamp"}', [{ a: 'The "Red" lamp' }]],
  ['entities', '{"a":"Q&amp;A&#39;s","url":"?a&copy=1"}', [{ a: "Q&A's", url: '?a&copy=1' }]],
  ['entities for its own quotes', '{&quot;a&quot;:1}', [{ a: 1 }]],
  ['a number too long for a double', '{"gtin":12345678901234567891}', [{ gtin: '12345678901234567891' }]],
])('reads a block with %s', (_, block, expected) => {
  expect(getJsonLd(createPage(block))).toEqual(expected);
});

test.each([
  ['truncated', '{"price":12'],
  ['ambiguous', '{"price":1,299}'],
  ['too slow to repair', `[${',\\".'.repeat(15_000)}]`],
  ['nested too deeply', `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`],
])('skips only the block that is %s', (_, block) => {
  expect(getJsonLd(createPage(block, '{"a":1}'))).toEqual([{ a: 1 }]);
});

test('wrappers never change a value', async () => {
  await fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })), (value) => {
      const json = JSON.stringify(value);
      expect(parseLenientJson(`/*<![CDATA[*/ ${json}; /*]]>*/`)).toEqual(parseLenientJson(json));
    }),
    { seed: 1, numRuns: 300, examples: [[{ ']]>': '<![CDATA[' }]] },
  );
});

describe('paths', () => {
  const page = createPage(
    JSON.stringify({
      '@graph': [
        { '@type': 'Product', name: 'Teaser', sku: '' },
        {
          '@type': ['https://schema.org/Product', 'Thing'],
          '@id': '#p',
          sku: { '@value': 'L1' },
          offers: [{}, { '@id': '#o' }],
          image: ['a', 'b'],
        },
      ],
    }),
    JSON.stringify([
      {
        '@type': 'Offer',
        '@id': '#o',
        price: 0,
        itemOffered: { '@id': '#p' },
        seller: { '@type': 'Store', name: 'Lux' },
      },
    ]),
  );

  test.each([
    ['Product.name', 'Teaser'],
    ['Product.sku', 'L1'],
    ['Product.offers.price', 0],
    ['Product.offers.itemOffered.offers.seller.name', 'Lux'],
    ['Product.image', ['a', 'b']],
    ['Product.image.1', 'b'],
    ['Store.name', 'Lux'],
    ['*.price', 0],
    ['Product.constructor', undefined],
    ['Book.name', undefined],
  ])('%s', (path, value) => {
    expect(getJsonLdValue(page, path)).toEqual(value);
  });

  test('lists every type', () => {
    expect(getJsonLdTypes(page)).toEqual(['Offer', 'Product', 'Store', 'Thing']);
  });
});
