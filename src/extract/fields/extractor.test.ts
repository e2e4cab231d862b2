import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { FieldExtractor } from './extractor.ts';
import { parseFieldSpec, parseFieldSpecs, parseLocator } from './spec.ts';
import { describeUnmatchedField } from './suggest.ts';
import { expandDataRows, getRowHeaders } from './table-columns.ts';

function createPage(body, contentType = 'text/html') {
  return new Page({ body, url: 'https://shop.example/list', contentType });
}

function extractAll(page, each, definitions, types) {
  const extractor = new FieldExtractor(page);
  const specs = parseFieldSpecs(definitions, types);
  const records = extractor.selectItems(parseLocator('each', each)).map((item) => extractor.extractRecord(specs, item));
  return { extractor, records };
}

test('any definition is a field or INPUT_INVALID', async () => {
  const kinds = fc.constantFrom(...'css xpath tag class id meta jsonld regex column constructor'.split(' '), '');
  const property = fc.property(fc.string(), kinds, fc.string(), (name, kind, argument) => {
    let outcome;
    try {
      outcome = parseFieldSpecs([`${name}=${kind}:${argument}`]).length;
    } catch (error) {
      outcome = error.code;
    }
    expect([1, 'INPUT_INVALID']).toContain(outcome);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a field is missing if it is empty, filler or a placeholder, unless it reads raw data', () => {
  const page = createPage('<li><b>A</b><i>$0.00</i><u>Loading…</u></li><li><u>5</u></li>');
  const definitions = ['name=css:b', 'price=css:i', 'stock=css:u', 'sku=css:q', 'brand=meta:brand'];
  const { extractor, records } = extractAll(page, 'li', definitions);
  expect(records[0]).toEqual({ name: 'A', price: '$0.00', stock: null, sku: null, brand: null });
  expect(extractor.missing.sort()).toEqual(['price', 'sku', 'stock']);
  expect([extractor.placeholders, extractor.unmatched]).toEqual([['stock'], ['sku', 'brand']]);
});

test('a field matches its item only if it matches inside no item', () => {
  const links = createPage('<a href="/1">One</a><a href="/2">Two</a>');
  expect(extractAll(links, 'a', ['link=css:a@href']).records).toEqual([
    { link: 'https://shop.example/1' },
    { link: 'https://shop.example/2' },
  ]);
  const tree = createPage('<ul><li>A<ul><li>B</ul></ul>');
  expect(extractAll(tree, 'li', ['child=css:li']).records).toEqual([{ child: 'B' }, { child: null }]);
});

test('types use the locale and the markup, and unreadable values are recorded', () => {
  const page = createPage(`<html lang="de"><li data-kg="1.250"><p><del>1.499 €</del><ins>1.299 €</ins></p>
    <s class="net">9 €</s><b class="net">8 €</b><time datetime="2024-03-05T10:00Z">gestern</time><q>bald</q><em>a</em><em>b</em><a href="/x">x</a>`);
  const definitions = [
    'price=css:p',
    'net=css:.net',
    'kg=css:@data-kg',
    'day=css:time',
    'due=css:q',
    'tags=css:em',
    'link=css:a',
  ];
  const types = { price: 'money', net: 'number', kg: 'number', day: 'date', due: 'date', tags: 'list', link: 'url' };
  const { extractor, records } = extractAll(page, 'li', definitions, types);
  expect(records).toEqual([
    {
      price: 1299,
      price_currency: 'EUR',
      net: 8,
      kg: 1.25,
      day: '2024-03-05',
      due: null,
      tags: ['a', 'b'],
      link: 'https://shop.example/x',
    },
  ]);
  expect(extractor.invalidValues).toEqual([{ field: 'due', type: 'date', text: 'bald' }]);
});

test.each(['$.items[*]', '$.items', "$['items']"])('%s selects JSON items', (each) => {
  const page = createPage('{"items":[{"id":12345678901234567890,"state":"Loading"},{"id":0}]}', 'application/json');
  expect(extractAll(page, each, ['id=json:$.id', 'state=json:state']).records).toEqual([
    { id: '12345678901234567890', state: 'Loading' },
    { id: 0, state: null },
  ]);
});

test('a table is read by its headers', () => {
  const page = createPage(`<table><tr><th colspan=3>Stock<tr><th rowspan=2>Name<th colspan=2>Price<tr><th>Net<th>Gross
    <tr><td rowspan=2><a href="/a">A</a><td>1<td>2<tr><td>3<td>4<tr><td colspan=3>Sold out<tfoot><tr><td>Total<td>4<td>6</table>`);
  const extractor = new FieldExtractor(page);
  const rows = expandDataRows(extractor.selectItems(parseLocator('each', 'table')).map(({ element }) => element));
  expect(getRowHeaders(rows[0])).toEqual(['Name', 'Price Net', 'Price Gross']);
  const specs = parseFieldSpecs(['link=column:Name@href', 'gross=column:price gross']);
  expect(rows.map((element) => extractor.extractRecord(specs, { element }))).toEqual([
    { link: 'https://shop.example/a', gross: '2' },
    { link: 'https://shop.example/a', gross: '4' },
  ]);
});

test.each([
  ['css:.prise', 'Nearest selectors that match: .price.'],
  ['css:#gone h2', 'Nearest selectors that match: h2.'],
  ['css:img@src', 'It has the attributes data-src.'],
  ['meta:og:images', 'og:image.'],
])('the note for %s names what does match', (text, expected) => {
  const page = createPage(
    '<meta property="og:image" content="a"><h2>A</h2><p class="price box">5</p><img data-src="a">',
  );
  expect(describeUnmatchedField(page, parseFieldSpec('x', text))).toContain(expected);
});

test.each([
  ['a blank template', '<li hidden><b></b> <i>$0.00</i> <a href=#>Buy</a>', []],
  ['a template with bindings', '<li class=off><b>{{ name }}</b> <i>${price}</i> <a href="{{ url }}">Buy</a>', []],
  ['an item in a closed tab', '<li class=off><b>Stool</b> <i>$9</i> <a href=/stool>Buy</a>', ['Stool']],
])('of the hidden items, only those with values are records: %s', (_, hiddenItem, expectedNames) => {
  const visibleItems = ['Lamp', 'Desk'].map((name) => `<li><b>${name}</b> <i>$5</i> <a href=/${name}>Buy</a>`);
  const page = createPage(`<style>.off { display: none }</style><ul>${hiddenItem}${visibleItems.join('')}</ul>`);
  const names = extractAll(page, 'li', ['name=css:b']).records.map(({ name }) => name);
  expect(names).toEqual([...expectedNames, 'Lamp', 'Desk']);
});
