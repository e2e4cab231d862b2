import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedirect, setUp } from '../../test/gleaner.ts';
import { parseRobots } from './robots.ts';
import { getProductToken } from './user-agent.ts';

const parseRules = (text) => parseRobots('https://shop.example/robots.txt', text, 'gleaner');
const isAllowed = (text, path) => parseRules(text).isAllowed(`https://shop.example${path}`);
const PRECEDENCE = 'User-agent: *\nDisallow: /\nAllow: /shop/\nAllow: /*/list/p=*/$';

test.each([
  ['User-agent: *\nDisallow: /old*', '/oldfile', false],
  ['User-agent: *\nDisallow: /old*', '/docs/old/a', true],
  [PRECEDENCE, '/shop/a', true],
  [PRECEDENCE, '/en/list/p=2/', true],
  [PRECEDENCE, '/en/list/p=2/x', false],
  [PRECEDENCE, '/robots.txt', true],
  ['User-agent: *\nDisallow: /a\nAllow: /a', '/a', true],
  ['User-agent: *\nDisallow: /\n\nUSER-AGENT: Gleaner/2\nDisallow: /b', '/a', true],
  ['User-agent: gleaner\nSitemap: /map.xml\nUser-agent: other\nDisallow: /a', '/a', false],
  ['User-agent: gleaner\nDisallow: /a\n\nUser-agent: gleaner\nDisallow: /b', '/a', false],
  ['User-agent: *\rDisallow: /%7Eann', '/~ann', false],
  ['User-agent: *\nDisallow: /blå', '/bl%c3%a5', false],
  ['User-agent: *\nDisallow: /a%2Fb', '/a/b', true],
  ['User-agent: *\nDisallow: /*?f[0]=', '/list?f%5B0%5D=red', false],
  ['User-agent: *\nDisallow: /a-%2A.html', '/a-*.html', false],
  ['User-agent: *\nDisallow: /a-%24', '/a-$', false],
  ['User-agent: *\nDisallow: /$a$ # comment', '/$a', false],
  ['User-agent: *\nDisallow: /\n\nUser-agent: gleaner', '/a', true],
  ['User-agent: gleaner-news\nDisallow: /', '/a', true],
])('%j on %s gives %s', (text, path, expected) => {
  expect(isAllowed(text, path)).toBe(expected);
});

test('a rule matches its path in any percent-encoding', async () => {
  const segment = fc.string({ unit: fc.constantFrom(..."az~_-'|^[]{å日".split('')), minLength: 1 });
  const percentEncode = (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&');
  const matches = (text) =>
    [text, percentEncode(text)].every((rule) =>
      [text, percentEncode(text)].every((path) => !isAllowed(`User-agent: *\nDisallow: /${rule}$`, `/${path}`)),
    );
  await fc.assert(fc.property(segment, matches), { seed: 2 });
});

test('bounds time and memory for many user agents and wildcards', () => {
  const text = 'User-agent: *\n'.repeat(15_000) + 'Disallow: /*a*b\n'.repeat(15_000);
  expect(isAllowed(text, '/ab')).toBe(false);
  expect(() => isAllowed(text, `/${'a'.repeat(100_000)}`)).toThrow('too long');
});

test('accepts only a finite, positive Crawl-delay', () => {
  const delays = ['1.5', '-1', 'Infinity', 'soon'].map(
    (delay) => parseRules(`User-agent: *\nCrawl-delay: ${delay}`).delayMs,
  );
  expect(delays).toEqual([1500, 0, 0, 0]);
});

test('extracts the product token of a user agent', () => {
  const agents = ['ShopBot/1.0', 'Mozilla/5.0 (compatible; ShopBot/1.0)', 'Mozilla/5.0 (X11) Chrome/150'];
  expect(agents.map(getProductToken)).toEqual(['shopbot', 'shopbot', 'gleaner']);
});

test('never requests a disallowed page, also with a BOM or through a redirect, and fetches robots.txt once', async () => {
  const { site, heading } = await setUp({
    '/robots.txt': '\uFEFFUser-agent: *\nDisallow: /staff',
    '/go': createRedirect('/staff'),
    '/staff': '<h1>Staff</h1>',
  });
  for (const path of ['/staff', '/go'])
    await expect(heading(path)).rejects.toMatchObject({ code: 'ROBOTS_DISALLOWED' });
  expect([site.hits('/staff'), site.hits('/robots.txt')]).toEqual([0, 1]);
  expect(await heading('/staff', { respectRobots: false })).toBe('Staff');
});

test.each([
  ['a 403', { status: 403, body: 'User-agent: *\nDisallow: /' }, 'Open'],
  ['a redirect loop', createRedirect('/robots.txt'), 'Open'],
  ['a 500', { status: 500 }, 'ROBOTS_DISALLOWED'],
  ['a reset', (_, response) => void response.destroy(), 'NETWORK_ERROR'],
  ['a file past the size limit', `User-agent: *\nDisallow: /\n${'# filler\n'.repeat(2e5)}`, 'ROBOTS_DISALLOWED'],
])('robots.txt as %s', async (_, reply, expected) => {
  const { heading } = await setUp({ '/robots.txt': reply, '/': '<h1>Open</h1>' });
  expect(await heading('/').catch(({ code }) => code)).toBe(expected);
});
