import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileJsonPath } from './json-path.ts';

const shop = {
  '@type': 'Shop',
  'a,b': 1,
  'dist-tags': { latest: '2.0.0' },
  budget: 10,
  items: [
    { name: 'lamp', price: 8, tags: ['brass'] },
    { name: 'desk', price: 90, tags: [] },
    { name: 'rug [red]', price: null },
  ],
};

test.each([
  ['$', [shop]],
  ['$.@type', ['Shop']],
  ["$['a,b']", [1]],
  ['$.dist-tags.latest', ['2.0.0']],
  ['$.items[1].name', ['desk']],
  ['$.items.1.name', ['desk']],
  ['$.items[-1].price', [null]],
  ['$.items[0,1].price', [8, 90]],
  ['$.items[*].tags', [['brass'], []]],
  ['$.items[1:].name', ['desk', 'rug [red]']],
  ['$..price', [8, 90, null]],
  ['$..[0].name', ['lamp']],
  ['$.items[?(@.price > 10)].name', ['desk']],
  ['$.items[?@.price > $.budget].name', ['desk']],
  ["$.items[?(@.name == 'rug [red]')].price", [null]],
  ["$.items[?(@.tags[0] == 'brass')].name", ['lamp']],
  ['$.items[?(@.name.match(/^d/))].price', [90]],
  ['$.items[?(@.tags.length > 0)].name', ['lamp']],
  ['$.items[?(@.price === @root.budget - 2)].name', ['lamp']],
  ['$[?(@property == "dist-" + "tags")].latest', ['2.0.0']],
  ['$.items[9].name', []],
  ['$.constructor', []],
])('%s', (path, expected) => {
  expect(compileJsonPath(path, 'path')(shop)).toEqual(expected);
});

test.each([
  ['$[?@.a]', [{ a: false }, { a: null }, {}], [{ a: false }, { a: null }]],
  ['$[?length(@) > 1]', ['a', 'ab', [1, 2], { a: 1 }, 12], ['ab', [1, 2]]],
  ['$[?count(@.*) == 1]', [[], [1], [1, 2]], [[1]]],
  ["$[?match(@, 'a.')]", ['ab', 'abc', 1], ['ab']],
  ["$[?search(@, 'b')]", ['abc', 'ac'], ['abc']],
  ['$[?value(@..a) == 1]', [{ b: { a: 1 } }, { a: 2 }], [{ b: { a: 1 } }]],
  ['$[?@ == 1]', [1, '1', true], [1]],
  ['$[?@.a == @.b]', [{ a: [1], b: [1] }, { a: 1 }], [{ a: [1], b: [1] }]],
  ['$[?@ < 1]', [null, '0', 0], [0]],
  ['$[::-2]', [1, 2, 3], [3, 1]],
  ['$[0, 1:3, *]', [1, 2], [1, 2, 1, 2]],
  ["$ ['\\u00e9\\n'] .a", { 'é\n': { a: 1 } }, [1]],
  ['$[0]', { 0: 'a' }, []],
  ['$..length', [[], { length: 5 }], [5]],
])('%s follows RFC 9535', (path, json, expected) => {
  expect(compileJsonPath(path, 'path')(json)).toEqual(expected);
});

test('coercesTypes matches numeric keys, array lengths and string captures', () => {
  const json = { id: '7', pages: { 7: 'a' }, items: [{ id: 7 }] };
  const select = (path) => compileJsonPath(path, 'path', { coercesTypes: true })(json);
  expect(['$.pages[7]', '$.items.length', '$.items[?(@.id==$.id)].id'].map(select)).toEqual([['a'], [1], [7]]);
});

test('a filter agrees with Array.prototype.filter', async () => {
  await fc.assert(
    fc.property(fc.array(fc.jsonValue({ maxDepth: 1 })), fc.integer(), (items, bound) => {
      const expected = items.filter((item) => typeof item === 'number' && item >= bound);
      expect(compileJsonPath(`$[?@ >= ${bound}]`, 'path')(items)).toEqual(expected);
    }),
    { seed: 1 },
  );
});

const MALFORMED_PATHS = [
  'items',
  '$items',
  '$.',
  '$..',
  '$.a[',
  '$.a]',
  '$.a[b]',
  '$.a[?(@.b ==)]',
  '$[?length(@)]',
  '$[?size(@) > 1]',
];

test.each(MALFORMED_PATHS)('rejects %s', (path) => {
  expect(() => compileJsonPath(path, 'jsonPaths[0]')).toThrow(
    expect.objectContaining({ code: 'JSON_PATH_UNSUPPORTED', message: expect.stringContaining('jsonPaths[0]') }),
  );
});

test('a quoted key selects any property name', async () => {
  await fc.assert(
    fc.property(fc.array(fc.string()), (keys) => {
      const nested = keys.reduceRight((inner, key) => ({ [key]: inner }), 'leaf');
      const path = compileJsonPath(`$${keys.map((key) => `[${JSON.stringify(key)}]`).join('')}`, 'path');
      expect(path(nested)).toEqual(['leaf']);
      expect(path.single).toBe(true);
    }),
    { seed: 1 },
  );
});

test('rejects a path that selects too many values', () => {
  const deep = JSON.parse(`${'['.repeat(400)}${']'.repeat(400)}`);
  expect(() => compileJsonPath('$..*..*..*..*', 'path')(deep)).toThrow('Narrow it');
});
