import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from './page.ts';
import { selectAll } from './select.ts';
import { getText } from './text.ts';

const toLatin1Bytes = (text) => Buffer.from(text, 'latin1');
const PRIVET = '\xcf\xf0\xe8\xe2\xe5\xf2';
const META = '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">';

test.each([
  ['a meta tag', 'text/html', toLatin1Bytes(`${META}<p>${PRIVET}`), 'Привет'],
  [
    'a meta tag late in the head',
    'text/html',
    toLatin1Bytes(`<style>${' '.repeat(5000)}</style>${META}<p>${PRIVET}`),
    'Привет',
  ],
  [
    'a meta tag, when the header names no real encoding',
    'text/html; charset=none',
    toLatin1Bytes(`${META}<p>${PRIVET}`),
    'Привет',
  ],
  ['the header before a meta tag', 'text/html; charset=Shift_JIS', toLatin1Bytes(`${META}<p>\x93\xfa\x96\x7b`), '日本'],
  ['a quoted label', 'text/html; charset="gbk"', toLatin1Bytes('<p>\xd6\xd0\xce\xc4'), '中文'],
  ['a BOM before the header', 'text/html; charset=gbk', Buffer.from('\ufeff<p>é'), 'é'],
  ['a UTF-16 BOM', 'text/html', Buffer.from('\ufeff<p>é', 'utf16le'), 'é'],
  ['nothing, as UTF-8', undefined, Buffer.from('<p>é'), 'é'],
  ['an XML declaration', 'text/xml', toLatin1Bytes('<?xml version="1.0" encoding="ISO-8859-1"?><p>\xe9</p>'), 'é'],
])('detects the encoding from %s', (_, contentType, body, text) => {
  expect(getText(new Page({ body, contentType }).document)).toBe(text);
});

test.each([
  ['text/plain', '\n<!-- a --><!DOCTYPE html><p>', 'html'],
  ['application/json', '<html><p>Error', 'html'],
  ['application/xml', '<?xml version="1.0"?><html xmlns="x"/>', 'html'],
  ['text/html', '[1] is a footnote', 'html'],
  ['text/html', '{"a":1}', 'json'],
  ['application/problem+json; charset=utf-8', '{', 'json'],
  ['text/html', '<?xml version="1.0"?><urlset/>', 'xml'],
  ['text/html', '%PDF-1.7', 'pdf'],
  ['text/html', '\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'binary'],
  [undefined, '\x1f\x8b\x08\0\0\0', 'binary'],
  ['image/png', 'a', 'binary'],
  ['application/octet-stream', '# Notes', 'text'],
  ['application/javascript', 'let a', 'text'],
])('served as %s, %j is %s', (contentType, body, kind) => {
  expect(new Page({ body: toLatin1Bytes(body), contentType }).kind).toBe(kind);
});

test('reports bytes that do not decode, and accepts an encoding', () => {
  const body = toLatin1Bytes(`<p>${PRIVET}`);
  expect(new Page({ body }).decodingError).toMatch(/not valid UTF-8.*`encoding`/);
  const page = new Page({ body, contentType: 'text/html; charset=utf-8', encoding: 'cp1251' });
  expect([getText(page.document), page.decodingError]).toEqual(['Привет', undefined]);
  expect(() => new Page({ body, encoding: 'klingon' })).toThrow(expect.objectContaining({ code: 'INPUT_INVALID' }));
});

test('closes the empty elements of XHTML', () => {
  const page = new Page({
    body: '<html><head><script src="a"/></head><body><a id="b"/><p>c</p></body></html>',
    contentType: 'application/xhtml+xml',
  });
  expect(selectAll(page.document, 'body > p').map(getText)).toEqual(['c']);
});

describe('resolve', () => {
  test('resolves links against the base element', () => {
    const page = new Page({
      body: '<base target=_top><base href="/files/"><a href="x.pdf">x</a>',
      url: 'https://shop.example/a/b/page',
    });
    expect(page.resolveUrl('x.pdf')).toBe('https://shop.example/files/x.pdf');
  });

  test('encodes a query in the charset of the page', () => {
    const page = new Page({ body: '', url: 'https://a.example/', contentType: 'text/html; charset=windows-1251' });
    expect(page.resolveUrl('/я?q=чай&x=%41#я')).toBe('https://a.example/%D1%8F?q=%F7%E0%E9&x=%41#%D1%8F');
  });

  test('agrees with the URL parser', async () => {
    const url = 'https://user@shop.example:8080/a/b?c#d';
    const page = new Page({ body: '', url });
    const start = fc.constantFrom('', '/', 'http://', 'https://a.example/', 'https://A.example:443/', 'http://a.b');
    const rest = fc.string({
      unit: fc.oneof(
        fc.string({ unit: 'binary-ascii', minLength: 1, maxLength: 1 }),
        fc.constantFrom(...'/.aB1-~\\ ?#é\n'.split(''), '%2e', 'xn--', '0x'),
      ),
    });
    await fc.assert(
      fc.property(start, rest, (a, b) => page.resolveUrl(a + b) === URL.parse(a + b, url)?.href),
      { seed: 1, numRuns: 20_000 },
    );
  });
});

test.each([
  ['<div><ul><li>red</li><li>b<b>lue</b></li></ul><script>x=1</script></div>', 'div', 'red blue'],
  ['<!doctype html><p>a\0b', 'p', 'ab'],
  ['<script>x=1</script>', 'script', 'x=1'],
  ['<p> a&nbsp;\n b<br>c ', 'p', 'a b c'],
  ['<p><span style="display: none">007</span>7<s hidden>8</s><svg><title>Icon</title></svg>', 'p', '7'],
  ['<main><div hidden>A closed tab</div></main>', 'main', 'A closed tab'],
])('the text of %j at %s is %s', (body, selector, text) => {
  expect(getText(selectAll(new Page({ body }).document, selector)[0])).toBe(text);
});
