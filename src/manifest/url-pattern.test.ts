import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ManifestNode } from './manifest-node.ts';
import { compileMatcher } from './url-pattern.ts';

function matchCaptures(pattern: string | string[], url: string, matchOptions = {}) {
  const compilation = { checkAddress: undefined, findings: [], storedNames: new Set<string>() };
  const urlPatterns = [pattern].flat().map((text) => `https://${text}`);
  return compileMatcher(new ManifestNode({ urlPatterns, matchOptions }, compilation))(new URL(`http://${url}`))
    ?.captures;
}

test.each([
  ['Shop.example/a/:id?x=:y', 'shop.example:81//a/7/#top', { id: '7' }],
  ['shop.example/a', 'www.shop.example/a', undefined],
  ['shop.example/a', 'shop.example/A', undefined],
  ['shop.example:81/a', 'shop.example:81/a', {}],
  ['shop.example:81/a', 'shop.example/a', undefined],
  [':site/:id', 'a.b.example/7', { site: 'a.b.example', id: '7' }],
  [':zone.maps.example', 'eu.maps.example', { zone: 'eu' }],
  [':zone.maps.example', 'a.eu.maps.example', undefined],
  ['*.maps.example', 'a.eu.maps.example', {}],
  ['*.maps.example', 'maps.example', undefined],
  ['x.example/:id.json', 'x.example/7.json', { 'id.json': '7.json' }],
  ['x.example/:a+/v/:b+', 'x.example/1/2/v/3/v/4', { a: '1/2', b: '3/v/4' }],
  ['x.example/a/:rest*', 'x.example/a', { rest: '' }],
  ['x.example/a/:rest+', 'x.example/a', undefined],
  ['x.example/:file*.csv', 'x.example/a/b.csv', { file: 'a/b.csv' }],
  ['x.example/:file*.csv', 'x.example/a.csv/b', undefined],
  ['x.example/*tail', 'x.example/a', undefined],
  ['bücher.example/blå', 'bücher.example/blå', {}],
  ['x.example/:id', 'x.example/%E0%A4%A', undefined],
  [':host/:id', 'x.example/7?id=8&host=y&q=1&q=2', { host: 'x.example', id: '7', q: '2' }],
])('%s on %s', (pattern, url, expected) => {
  expect(matchCaptures(pattern, url)).toEqual(expected);
});

test('matchOptions apply in order, and a rejection skips the remaining patterns', () => {
  const options = {
    defaults: { sort: 'hot', id: 'unused' },
    query: { period: { from: 'p', default: 'day', enum: ['day', 'week'] }, lang: {} },
    exclude: { id: ['docs'] },
  };
  const match = (path: string) => matchCaptures(['x.example/:id+', 'x.example/:other+'], `x.example/${path}`, options);
  expect(match('docsy')).toEqual({ id: 'docsy', sort: 'hot', period: 'day' });
  expect(match('a?p=week')).toMatchObject({ period: 'week' });
  expect(['a?p=year', 'docs', 'docs/a'].map(match)).toEqual([undefined, undefined, undefined]);
});

test('captures round-trip URL segments', async () => {
  const segment = fc.string({ unit: 'grapheme', minLength: 1 }).filter((text) => !/^\.\.?$/.test(text));
  await fc.assert(
    fc.property(segment, fc.array(segment), (one, many) => {
      const path = [one, 'x', ...many].map(encodeURIComponent).join('/');
      expect(matchCaptures('x.example/:one/x/:many*', `x.example/${path}`)).toEqual({ one, many: many.join('/') });
    }),
    { seed: 1 },
  );
});

test('a pattern matches like the equivalent lazy regex', async () => {
  const forms = { a: '/a', b: '/b', ':': '(/[ab])', '+': '((?:/[ab])+?)', '*': '((?:/[ab])*?)' };
  const patterns = fc.array(fc.constantFrom(...Object.keys(forms)), { maxLength: 5 });
  await fc.assert(
    fc.property(patterns, fc.array(fc.constantFrom('/a', '/b'), { maxLength: 6 }), (parts, segments) => {
      const pattern = parts.map((part, index) => (/[ab]/.test(part) ? part : `:n${index}${part.replace(':', '')}`));
      const groups = new RegExp(`^${parts.map((part) => forms[part]).join('')}$`).exec(segments.join(''));
      const captures = matchCaptures(`x.example/${pattern.join('/')}`, `x.example${segments.join('')}`);
      expect(captures && Object.values(captures)).toEqual(groups?.slice(1).map((group) => group.slice(1)));
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('many wildcards do not backtrack exponentially', () => {
  expect(matchCaptures(`x.example${'/:a*'.repeat(20)}/end`, `x.example${'/a'.repeat(100)}`)).toBeUndefined();
});
