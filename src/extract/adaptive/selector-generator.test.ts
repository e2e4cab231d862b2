import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { selectXPath } from '../../page/xpath.ts';
import { generateSelector } from './selector-generator.ts';

test.each([
  ['<b class="css-1x9f2" itemprop="price" it>5</b><b>6</b>', '[itemprop="price"]'],
  ['<b id="p4711" class="cost" it>5</b>', '.cost'],
  ['<main><b class="cost" it>5</b></main><aside><b class="cost">6</b></aside>', 'main .cost'],
  ['<table><tr><th>Height<td>5<tr><th>Weight<td it>6</table>', 'th:contains("Weight") + td'],
  ['<ul class="tags"><li it>a<li it>b</ul><ul><li>c</ul>', '.tags li'],
])('prefers semantic names in %s', (body, expected) => {
  const page = new Page({ body });
  expect(generateSelector(page, selectAll(page.document, '[it]'))).toBe(expected);
});

test('is relative to the scopes', () => {
  const page = new Page({ body: '<b>x</b><p><b>1</b><i>a</i><p><b>2</b><i>b</i>' });
  expect(generateSelector(page, selectAll(page.document, 'p b'), selectAll(page.document, 'p'))).toBe('b');
  expect(generateSelector(page, selectAll(page.document, 'p b'), selectAll(page.document, 'p'), 'xpath')).toBe('.//b');
});

test('matches exactly the given elements, in CSS and in XPath', async () => {
  const piece = fc.constantFrom(
    '<div>',
    '</div>',
    '<b class="a md:b">',
    '</b>',
    '<p id=a>',
    "<i name='\"'>",
    '<dt>x',
    '<dd>',
    '<o:p>',
    '<li class=a>',
  );
  await fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 20 }),
      fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
      (pieces, picks) => {
        const page = new Page({ body: pieces.join('') });
        const all = selectAll(page.document, '*');
        const elements = all.filter((_element, index) => picks.some((pick) => pick % all.length === index));
        const getIndexes = (found) => found.map((element) => all.indexOf(element));
        expect(getIndexes(selectAll(page.document, generateSelector(page, elements)))).toEqual(getIndexes(elements));
        expect(getIndexes(selectXPath(page.document, generateSelector(page, elements, undefined, 'xpath')))).toEqual(
          getIndexes(elements),
        );
      },
    ),
    { seed: 5, numRuns: 300 },
  );
});
