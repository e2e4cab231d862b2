import { selectAll as selectWithLibrary } from 'css-select';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHtml } from './parse.ts';
import { validateSelector, matchesSelector, selectAll, selectFirst } from './select.ts';
import { getText } from './text.ts';

const NEWS = parseHtml(`<!doctype html><div><table>
  <tr class=item><td>A</tr><tr><td class=age>2h</tr>
  <tr class=item><td>B <i>hot</i></tr><tr><td class=age>3h</tr></table></div>`);
const selectTexts = (scope, selector) => selectAll(scope, selector).map(getText);

test.each([
  ['table > tbody > tr:nth-child(2 of .item)', ['B hot']],
  ['tr:has(i) + tr', ['3h']],
  ['TD:contains("B hot")', ['B hot']],
  ['td:icontains(a), i', ['A', 'hot']],
  ['.age:first', ['2h']],
  ['tr.item:eq(1) i', ['hot']],
  ['.age:not(:last)', ['2h']],
  ['.AGE', []],
  ['[constructor]', []],
])('selects %s', (selector, expected) => {
  expect(selectTexts(NEWS, selector)).toEqual(expected);
});

test.each([
  ['+ tr .age', ['2h']],
  ['+ tr + tr', ['B hot']],
  ['~ tr > .age', ['2h', '3h']],
  ['> td', ['A']],
  [':scope', ['A']],
  [':scope + tr, td', ['A', '2h']],
  ['.item td', ['A']],
  ['div td', []],
  ['tr', []],
  ['td:first', ['A']],
])('from the first row, selects %s', (selector, expected) => {
  expect(selectTexts(selectFirst(NEWS, '.item'), selector)).toEqual(expected);
});

test('matches an element against combinators', () => {
  expect(selectAll(NEWS, 'tr').map((row) => matchesSelector(row, 'div .item ~ :last-child'))).toEqual([
    false,
    false,
    false,
    true,
  ]);
});

test('ignores the case of classes and ids in quirks mode', () => {
  const html = '<p class=Price id=Sku>5';
  expect(selectTexts(parseHtml(html), '.price#sku')).toEqual(['5']);
  expect(
    selectTexts(parseHtml(`<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">${html}`), '.price'),
  ).toEqual(['5']);
});

test.each([
  ['', 'empty'],
  ['a >', 'ends with a combinator'],
  ['a[href', 'a[href'],
  ['a:shiny', ':shiny'],
  ['li:nth-child(x)', "'x'"],
  ['a::text', '::text'],
  ['//a', 'XPath'],
])('rejects %j', (selector, reason) => {
  expect(() => validateSelector(selector)).toThrow(
    expect.objectContaining({ code: 'INPUT_INVALID', message: expect.stringContaining(reason) }),
  );
});

test('does not backtrack over deep nesting', () => {
  expect(selectAll(parseHtml('<div>'.repeat(500)), `p ${'div '.repeat(12)}`)).toEqual([]);
});

test('agrees with css-select', async () => {
  const markup = fc.array(
    fc.constantFrom('<div>', '<div class=a>', '</div>', '<span>', '<span class=a>', '</span>', '<br>', 'x'),
    { maxLength: 40, size: 'max' },
  );
  const compound = fc
    .tuple(
      fc.constantFrom('div', 'span', '*', '.a'),
      fc.constantFrom(
        ...`|||:first-child|:last-of-type|:only-child|:nth-child(2n)|:nth-last-child(2 of .a)|:nth-of-type(2)|:empty|
        :not(.a > *)|:is(div span, br)|:has(br)|:has(> .a br)|:has(+ span)|:has(~ div > .a)`.split(/\|\s*/),
      ),
    )
    .map((parts) => parts.join(''));
  const selector = fc.tuple(
    compound,
    fc.array(fc.tuple(fc.constantFrom(' ', ' > ', ' + ', ' ~ '), compound), { maxLength: 2 }),
  );
  await fc.assert(
    fc.property(markup, selector, (fragments, parts) => {
      const document = parseHtml(fragments.join(''));
      const all = selectAll(document, '*');
      const toIndexes = (elements) => elements.map((element) => all.indexOf(element));
      const css = parts.flat(2).join('');
      // css-select gives the root element no sibling index, so the comparison starts at the body.
      const expected = selectWithLibrary(`body ${css}`, document);
      expect(toIndexes(selectAll(document, `body ${css}`))).toEqual(toIndexes(expected));
      expect(toIndexes(selectAll(selectFirst(document, 'body'), `:scope ${css}`))).toEqual(toIndexes(expected));
    }),
    { seed: 1, numRuns: 1500 },
  );
});
