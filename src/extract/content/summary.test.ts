import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { getExcerpt, countContentWords } from './summary.ts';
import { PARAGRAPHS, renderParagraphs, renderSite } from './test/pages.ts';

const TEXT = PARAGRAPHS.join(' ');

test.each([
  ['', 0],
  ['<p>It’s a well-kept <b>pi</b>er — 3.5 km<br>long</p><p>Yes</p>', 8],
  ['<p>Совет порта решил</p>', 3],
  ['<p>हिन्दी में लिखा</p>', 3],
  ['<p>今天天气很好。</p>', 3],
  ['<p>東京でNodeを使う</p>', 5],
  ['<p>ฉันชอบแมว</p>', 3],
  [renderSite(renderParagraphs()), TEXT.split(' ').length],
])('counts the words of the main content, case %#', (body, count) => {
  expect(countContentWords(new Page({ body }))).toBe(count);
});

test.each([0, 11, 300, 600, 5000])('an excerpt is the first %i characters of the main content', (length) => {
  expect(getExcerpt(new Page({ body: renderSite(renderParagraphs()) }), length)).toBe(TEXT.slice(0, length).trimEnd());
});

test('an excerpt never splits a surrogate pair', () => {
  expect(getExcerpt(new Page({ body: '<p>ab😀</p>' }), 3)).toBe('ab');
});
