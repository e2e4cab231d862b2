import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCrawlerTrap } from './trap-detection.ts';
import { normalizeUrl, removeTrackingParameters } from './urls.ts';

test.each([
  ['HTTP://Shop.Example:80/a/./b#top', 'https://shop.example/a/b'],
  ['https://shop.example/#/', 'https://shop.example/#!'],
  ['https://shop.example/%7ea%c3%a9?', 'https://shop.example/~aé'],
  ['https://shop.example/a;jsessionid=1F?b=2&a=1&utm_source=x', 'https://shop.example/a?a=1&b=2'],
])('%s has the same key as %s', (first, second) => {
  expect(normalizeUrl(first)).toBe(normalizeUrl(second));
});

test.each([
  ['/a', '/a/'],
  ['/a', '/A'],
  ['/#/orders', '/#/users'],
  ['/a/b', '/a%2Fb'],
  ['/?x=1&x=2', '/?x=2&x=1'],
])('%s has a different key from %s', (first, second) => {
  expect(normalizeUrl(`https://shop.example${first}`)).not.toBe(normalizeUrl(`https://shop.example${second}`));
});

test('removing tracking parameters preserves the key', async () => {
  const property = fc.property(fc.webUrl({ withQueryParameters: true, withFragments: true }), (href) => {
    const url = new URL(href);
    removeTrackingParameters(url);
    expect(normalizeUrl(url.href)).toBe(normalizeUrl(href));
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ['/a/b/a/b/a/b/', true],
  ['/docs/docs/page', false],
  ['/2001/01/01/01/', false],
  ['/?tag=a&tag=b&tag=c', false],
])('isCrawlerTrap(%s) is %s', (path, expected) => {
  expect(isCrawlerTrap(new URL(path, 'https://shop.example'))).toBe(expected);
});
