import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseHtml, parseXml } from './parse.ts';
import { selectAll } from './select.ts';
import { getText } from './text.ts';
import { validateXPath, selectXPath } from './xpath.ts';

const SHOP = parseHtml(`<!doctype html><html lang=en-GB><h2>Lamps</h2><ul id=lamps>
  <li data-sku=a><b>Red</b> lamp<i>5</i><li data-sku=b class="x sale"><b>Blue</b><i>12</i></ul>
  <h2>Desks</h2><ul><li data-sku=c><b>Oak</b><i>90</i><!--note--></ul><svg viewBox="0 0 1 1"><clipPath id=k /></svg>`);
const selectValues = (scope, expression) =>
  selectXPath(scope, expression).map((item) => (typeof item === 'string' ? item : getText(item)));

test.each([
  ['/html/body/ul/li[1]/b', ['Red', 'Oak']],
  ['(//li)[last()]/b', ['Oak']],
  ['//li[last()]/b', ['Blue', 'Oak']],
  ['//li[position() > 1]/@data-sku', ['b']],
  ['//li[i > 10][1]/b', ['Blue', 'Oak']],
  ['//li[count(b) + 1]/b', ['Blue']],
  ['//LI[contains(@class, "sale")]/preceding-sibling::li/text()', [' lamp']],
  ['//b[.="Oak"]/preceding::h2[1]', ['Desks']],
  ['//b[.="Oak"]/preceding::*[2]', ['12']],
  ['//b[.="Blue"]/following::b | //h2', ['Lamps', 'Desks', 'Oak']],
  ['//i/ancestor::*[2]/@id', ['lamps']],
  ['//@*[. = "c"]/../i', ['90']],
  ['//li[2]/@*', ['b', 'x sale']],
  ['//comment()', ['note']],
  ['//svg/@viewBox | //clipPath/@id', ['0 0 1 1', 'k']],
  ['id("lamps")/li[lang("en")]/i', ['5', '12']],
  ['sum(//i) div count(/node())', ['107']],
  ['concat(name(//li/*), "-", normalize-space(//li))', ['b-Red lamp5']],
  ['boolean(//table)', ['false']],
  ['//table', []],
])('evaluates %s', (expression, expected) => {
  expect(selectValues(SHOP, expression)).toEqual(expected);
});

test('starts a relative path at the scope', () => {
  expect(selectAll(SHOP, 'ul').map((list) => selectValues(list, './/b | (//h2)[1]'))).toEqual([
    ['Lamps', 'Red', 'Blue'],
    ['Lamps', 'Oak'],
  ]);
});

test('matches prefixed names as they are written', () => {
  const feed = parseXml('<rss><dc:creator>Ada</dc:creator></rss>');
  expect(['//dc:creator', '//dc:*', '//*[local-name()="creator"]'].flatMap((path) => selectValues(feed, path))).toEqual(
    ['Ada', 'Ada', 'Ada'],
  );
});

test.each([
  ['//a[', 'brackets'],
  ['//a[ends-with(., "x")]', 'ends-with()'],
  ['//a[@id = $id]', 'variable'],
  ['', 'empty'],
])('rejects %j', (expression, reason) => {
  expect(() => validateXPath(expression)).toThrow(
    expect.objectContaining({ code: 'INPUT_INVALID', message: expect.stringContaining(reason) }),
  );
});

test('every axis agrees with its definition', async () => {
  const contains = (outer, node) => node.parent !== null && (node.parent === outer || contains(outer, node.parent));
  const relations = {
    child: (from, to) => to.parent === from,
    parent: (from, to) => from.parent === to,
    descendant: (from, to) => contains(from, to),
    'descendant-or-self': (from, to) => from === to || contains(from, to),
    ancestor: (from, to) => contains(to, from),
    'ancestor-or-self': (from, to) => from === to || contains(to, from),
    following: (from, to, isLater) => isLater && !contains(from, to),
    preceding: (from, to, isLater) => !isLater && from !== to && !contains(to, from),
    'following-sibling': (from, to, isLater) => isLater && from.parent === to.parent,
    'preceding-sibling': (from, to, isLater) => !isLater && from !== to && from.parent === to.parent,
  };
  const markup = fc.array(fc.constantFrom('<div>', '</div>', '<span>', '</span>', '<br>', 'x'), {
    maxLength: 30,
    size: 'max',
  });
  await fc.assert(
    fc.property(
      markup,
      fc.constantFrom(...Object.keys(relations)),
      fc.constantFrom('*', 'div'),
      fc.nat(2),
      (fragments, axis, name, position) => {
        const document = parseHtml(fragments.join(''));
        const all = selectAll(document, '*');
        const reached = selectAll(document, 'span').flatMap((from) => {
          const onAxis = selectAll(document, name).filter((to) =>
            relations[axis](from, to, all.indexOf(to) > all.indexOf(from)),
          );
          if (/^(?:ancestor|preceding)/.test(axis)) onAxis.reverse();
          return position === 0 ? onAxis : onAxis.slice(position - 1, position);
        });
        const found = selectXPath(document, `//span/${axis}::${name}${position === 0 ? '' : `[${position}]`}`);
        expect(found.map((element) => all.indexOf(element))).toEqual(
          [...all.keys()].filter((index) => reached.includes(all[index])),
        );
      },
    ),
    { seed: 1, numRuns: 1500 },
  );
});
