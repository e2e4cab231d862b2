import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { findPager } from './pager-detection.ts';

test.each([
  ['<button id="m">Pokaż więcej</button>', { next: '#m', isUncertain: true }],
  ['<div><button class="btn">Daha fazla</button></div>', { next: expect.stringContaining('btn'), isUncertain: true }],
  ['<nav><b>1</b> <a href="?s=2">2</a> <a href="?s=3">3</a></nav>', { url: 'https://shop.example/?s=2' }],
  ['<button disabled>Pokaż więcej</button>', undefined],
  ['<form><input name="email"><button>Subscribe</button></form>', undefined],
  ['<p>The end.</p><button>Print</button>', undefined],
])('after a list, %s is the pager %j', (markup, expected) => {
  const page = new Page({
    body: `<ul><li>A<li>B</ul>${markup}`,
    url: 'https://shop.example/',
    contentType: 'text/html',
  });
  expect(findPager(page, new Set(selectAll(page.document, 'li')))).toEqual(
    expected && expect.objectContaining(expected),
  );
});
