import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { checkFieldSelector, parseFieldSelector, readField } from './selector.ts';

const page = new Page({
  url: 'https://shop.example/a/b/page',
  body: '<base href="/files/"><p><a name="top">Top</a> <a href=" x.pdf " data-Size="2">The\n<b>file</b></a></p>',
});

test.each([
  ['img.hero@src', { css: 'img.hero', attribute: 'src' }],
  ['@href', { css: ':scope', attribute: 'href' }],
  ['a[href$="@shop.example"]', { css: 'a[href$="@shop.example"]' }],
  ['.md\\@lg', { css: '.md\\@lg' }],
])('parses %s', (text, selector) => {
  expect(parseFieldSelector(text)).toEqual(selector);
});

test('an @ inside a quoted value never starts an attribute', async () => {
  await fc.assert(
    fc.property(fc.stringMatching(/^[a-z@ .]*$/), (value) => {
      const css = `a[title="${value}"]`;
      expect(parseFieldSelector(css)).toEqual({ css });
      expect(parseFieldSelector(`${css}@href`)).toEqual({ css, attribute: 'href' });
    }),
    { seed: 5 },
  );
});

test('gives text on one line, and the total beyond the limit', () => {
  expect(readField(page, { css: 'a' })).toEqual({ values: ['Top', 'The file'], total: 2 });
  expect(readField(page, { css: 'a' }, { limit: 1 })).toEqual({ values: ['Top'], total: 2 });
  expect(readField(page, { xpath: '//p/text()' }).total).toBe(0);
});

test('skips elements without the attribute, and resolves links in both languages', () => {
  const link = { values: ['https://shop.example/files/x.pdf'], total: 1 };
  expect(readField(page, { css: 'a', attribute: 'href' })).toEqual(link);
  expect(readField(page, { xpath: '//a/@href' })).toEqual(link);
  expect(readField(page, { xpath: 'string(//a/@href)' })).toEqual(link);
  expect(readField(page, { xpath: '(//a/@href)[1]' })).toEqual(link);
  expect(readField(page, { css: 'a', attribute: 'data-Size' }).values).toEqual(['2']);
  expect(readField(page, { css: 'a', attribute: 'constructor' }).values).toEqual([]);
});

test('reads relative to a scope', () => {
  const [scope] = selectAll(page.document, 'a[href]');
  expect(readField(page, { css: 'b' }, { scope }).values).toEqual(['file']);
  expect(readField(page, parseFieldSelector('@data-size'), { scope }).values).toEqual(['2']);
});

test('the error for a malformed selector names the field', () => {
  expect(() => checkFieldSelector({ css: 'a[' }, 'Field "link"')).toThrow(/^Field "link": "a\["/);
});
