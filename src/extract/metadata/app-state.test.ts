import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { getAppState } from './app-state.ts';
import { LiteralReader } from './js-literal.ts';

const readState = (body) => getAppState(new Page({ body }));
const readScriptState = (...scripts) => readState(scripts.map((script) => `<script>${script}</script>`).join(''));

test('reads JSON scripts by id', () => {
  expect(readState('<script id="__NEXT_DATA__" type="application/json">{"props":{"a":"  b"}}</script>')).toEqual({
    __NEXT_DATA__: { props: { a: '  b' } },
  });
});

test.each([
  [`window.__APOLLO_STATE__={"a":1};window["b"] = [2]`, { __APOLLO_STATE__: { a: 1 }, b: [2] }],
  [
    `var config = { a: 'it\\'s\\x21', /* c */ b: !0, c: undefined, d: -.5, };`,
    { config: { a: "it's!", b: true, c: null, d: -0.5 } },
  ],
  [String.raw`window.S = JSON.parse("{\"a\":\"\u00e9\"}")`, { S: { a: 'é' } }],
  [`window.S = JSON.parse(decodeURIComponent('%7B%22a%22%3A1%7D'))`, { S: { a: 1 } }],
  [
    `window.__NUXT__=(function(a,b,c){b.id=a;return {data:[b],n:a,c:c}}(7,{}));`,
    { __NUXT__: { data: [{ id: 7 }], n: 7, c: null } },
  ],
  [`window.A = {price: 5 * 2}; window.B = {a: go()}; window.C = [1].map(f); window.D = {ok: 1}`, { D: { ok: 1 } }],
])('reads only the data literals in %s', (script, state) => {
  expect(readScriptState(script)).toEqual(state);
});

test("rebuilds Nuxt 3's payload", () => {
  const payload = [
    ['ShallowReactive', 1],
    { name: 2, tags: 3, at: 4, self: 1, none: -1 },
    'Lamp',
    ['Set', 2],
    ['Date', '2024-03-05'],
  ];
  expect(readState(`<script id="__NUXT_DATA__" type="application/json">${JSON.stringify(payload)}</script>`)).toEqual({
    __NUXT_DATA__: { name: 'Lamp', tags: ['Lamp'], at: '2024-03-05', self: null, none: null },
  });
});

test('concatenates the chunks of a Next.js App Router stream', () => {
  const pieces = ['1:I[5,[],""]\n2:T3,é\n3:{"pri', 'ce":5}\n'];
  expect(readScriptState(...pieces.map((piece) => `self.__next_f.push(${JSON.stringify([1, piece])})`))).toEqual({
    __next_f: { 2: 'é\n', 3: { price: 5 } },
  });
});

test("rebuilds Remix's stream", () => {
  const stream = JSON.stringify('[{"_1":2},"loaderData",{"_3":4},"price",5]\n');
  expect(
    readScriptState(
      'window.__remixContext = {"basename":"/"};',
      `window.__remixContext.streamController.enqueue(${stream});`,
    ),
  ).toEqual({
    __remixContext: { basename: '/', state: { loaderData: { price: 5 } } },
  });
});

test('omits a payload that expands exponentially', () => {
  const payload = [...Array.from({ length: 60 }, (_, index) => [index + 1, index + 1]), 'x'];
  expect(readState(`<script id="__NUXT_DATA__" type="application/json">${JSON.stringify(payload)}</script>`)).toEqual(
    {},
  );
});

test('treats __proto__ as a key', () => {
  const state = readScriptState('window.S=(function(a){a.__proto__={b:1};return {__proto__:a}}({}))');
  expect(JSON.stringify(state)).toBe('{"S":{"__proto__":{"__proto__":{"b":1}}}}');
});

test('reads any JSON as a literal', async () => {
  await fc.assert(
    fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => {
      const json = JSON.stringify(value, null, 1);
      fc.pre(!/\d{16}/.test(json));
      expect(new LiteralReader(json, 0).read()).toEqual(JSON.parse(json));
    }),
    { seed: 1, numRuns: 300 },
  );
});
