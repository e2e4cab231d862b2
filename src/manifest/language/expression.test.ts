import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Dialect, ManifestNode } from '../manifest-node.ts';
import { createEvaluationContext } from '../evaluation-context.ts';
import { compileExpression, splitExpression } from './expression.ts';
import { compileTemplate } from './template.ts';

const response = {
  text: ' \n First &amp; last \nSecond',
  none: null,
  empty: '',
  zero: 0,
  list: ['a', '', null],
  tree: [
    { path: 'a/b', type: 'blob', meta: { size: 1 } },
    { path: 'a/b/c', type: 'tree' },
  ],
};

function createNode(dialect: Dialect) {
  return new ManifestNode(undefined, { checkAddress: undefined, findings: [], storedNames: new Set() }, [], dialect);
}

function evaluateExpression(text: string, dialect: Dialect = 'single', captures = {}) {
  const context = createEvaluationContext('https://shop.example/a/b', { id: 'a b/c', ...captures });
  context.scope.stored = { n: 1 };
  return compileExpression(text, createNode(dialect))({ ...context, current: response });
}

test.each([
  ['$.none || $.empty || $.zero || 1', 0],
  ['$.missing || n/a', 'n/a'],
  ['$.none || $.empty', undefined],
  ['$.none|number', undefined],
  ['$.empty | number || 5 | number', 5],
  ['$.missing|boolean', false],
  ['$.zero|trueOnly', undefined],
  ['$.text|firstLine|clean', 'First & last'],
  ['$.text|clean|truncate:5', 'First'],
  ['$.text|isLongerThan:5', true],
  ['$.list|length', undefined],
  ['$.zero|truncate:1', 0],
  ['{{url}}|after:/', 'b'],
  ['{{none}}|emptyToUndefined', undefined],
  ['$.zero|unlessCapture:id', undefined],
  ['$.zero|unlessCapture:other', 0],
  ['$.tree|pluck:meta.size|compact', [1]],
  ['$.tree|filterDepth:2|map:p=path,size=meta.size', [{ p: 'a/b', size: 1 }]],
  ['$.tree|filterType:tree,commit|pick:path', [{ path: 'a/b/c' }]],
  ["$.tree[?(@.type == 'x' || @.type == 'tree')].path|first", 'a/b/c'],
  ['/x|absoluteUrl:https://cdn.example', 'https://cdn.example/x'],
  ['x|absoluteUrl', 'https://shop.example/a/x'],
  ['/p/{{ id | encodeURIComponent }}/{{id|encodePathSegments}}|uppercase', '/P/A%20B%2FC/A%20B/C'],
  [
    '{{none|default:x}}{{none|switch:=latest,*=v{value}}}{{id|switch:*=<$value>}}{{id|switch:a b/c=}}',
    'xlatest<a b/c>',
  ],
  ['{{id|nothing}}|nothing', 'a b/c'],
  ['{{constructor}}@.stored', '@.stored'],
  ['@.stored.n', 1],
  ['$5', '$5'],
])('%s', (text, expected) => {
  expect(evaluateExpression(text)).toEqual(expected);
});

test('dialects differ in how they treat blank values', () => {
  expect(['$.none', '$.empty', '$.list|compact'].map((text) => evaluateExpression(text))).toEqual([
    null,
    '',
    ['a', ''],
  ]);
  expect(['$.none', '$.empty', '$.list|compact'].map((text) => evaluateExpression(text, 'multi'))).toEqual([
    undefined,
    undefined,
    ['a'],
  ]);
  expect(evaluateExpression('<{{stored}}>', 'multi')).toBe('<{"n":1}>');
  expect(evaluateExpression('<{{stored}}> | Shop', 'workflow')).toBe('<> | Shop');
});

test.each([
  ['$1,299.50', 1299.5],
  ['1.299,50 €', 1299.5],
  ['1 299 kr', 1299],
  ['19,95', 19.95],
  ['1,299', 1299],
  ['1.299', 1.299],
  ['0,125', 0.125],
  ['₹1,29,999', 129999],
  ['-$5', -5],
  ['SKU-12', 12],
  ['4.5 out of 5', 4.5],
  ['12.10.2024', undefined],
  ['sold out', undefined],
])('parseNumber reads %s', (text, expected) => {
  expect(evaluateExpression('@.text|parseNumber', 'single', { text })).toBe(expected);
});

test('parseNumber accepts a decimal comma argument', () => {
  expect(evaluateExpression('@.text|parseNumber:,', 'single', { text: '1.299' })).toBe(1299);
});

const syntax = fc
  .array(
    fc.constantFrom(...'| || {{ }} { } [ ] $ @ . : , = ? \' " id list map: switch: xml:all: {value} 0'.split(' '), ' '),
  )
  .map((words) => words.join(''));

test('splitExpression round-trips', async () => {
  await fc.assert(
    fc.property(syntax, (text) => {
      expect(
        splitExpression(text)
          .map((words) => words.join('|'))
          .join('||'),
      ).toBe(text);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('any text compiles and evaluates', async () => {
  await fc.assert(
    fc.property(syntax, fc.constantFrom<Dialect>('single', 'multi', 'workflow', 'fields'), (text, dialect) => {
      expect(() => JSON.stringify(evaluateExpression(text, dialect))).not.toThrow();
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a template inserts a value verbatim, without expanding it', async () => {
  await fc.assert(
    fc.property(fc.oneof(syntax, fc.string()), fc.stringMatching(/^[^{}]*$/), (value, literal) => {
      const template = compileTemplate(`${literal}{{ a }}${literal}{{a}}`, createNode('single'));
      expect(template(createEvaluationContext('https://shop.example/', { a: value }))).toBe(
        literal + value + literal + value,
      );
    }),
    { seed: 1 },
  );
});
