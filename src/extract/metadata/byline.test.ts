import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { renderParagraphs, renderSite } from '../content/test/pages.ts';
import { getPageMetadata } from './page-metadata.ts';

function readByline(byline, { after = '', head = '', lang = 'en', path = '/pier' } = {}) {
  const article = `<article><h1>North pier to be rebuilt</h1>${byline}${renderParagraphs()}${after}</article>`;
  const body = renderSite(article, head).replace('<html>', `<html lang="${lang}">`);
  const { author, published } = getPageMetadata(new Page({ body, url: `https://courier.example${path}` }));
  return [author, published];
}

test.each([
  ['en', '<p>By Harbour Desk | March 5, 2024</p>', 'Harbour Desk'],
  [
    'en',
    '<p>By <a href=/a>Harbour Desk</a> and <a href=/b>Night Desk</a>, 5 March 2024</p>',
    'Harbour Desk, Night Desk',
  ],
  ['en', '<p><a rel=author href=/a>desk</a> <time datetime="2024-03-05T10:00">Tuesday</time></p>', 'desk'],
  ['en', '<p>Updated 9 April 2024, published 5 March 2024</p>', undefined],
  ['de', '<p>Veröffentlicht am 5. März 2024 von Hafen Redaktion</p>', 'Hafen Redaktion'],
  ['de', '<p>Hafen Redaktion, 05.03.2024</p>', 'Hafen Redaktion'],
  ['fr', '<p>Par Bureau Maritime, le 05/03/2024</p>', 'Bureau Maritime'],
  ['ru', '<p>5 марта 2024 г.</p><p>Автор: Отдел Новостей</p>', 'Отдел Новостей'],
  ['zh', '<p><span>2024年3月5日 10:00</span> <span>作者：港口编辑部</span></p>', '港口编辑部'],
  ['fi', '<p><span class=author>Sataman Toimitus</span> <span>5. maaliskuuta 2024</span></p>', 'Sataman Toimitus'],
])('reads the %s byline %s', (lang, byline, author) => {
  expect(readByline(byline, { lang })).toEqual([author, '2024-03-05']);
});

test('reads a byline in the footer of the article', () => {
  const after = `<footer><span class=posted-on>Published <time class="entry-date published updated" datetime="2024-03-05">5.3.</time></span>
    <span class=byline>By <a href="/author/desk/" rel=author>Harbour Desk</a></span></footer>`;
  expect(readByline('', { after })).toEqual(['Harbour Desk', '2024-03-05']);
});

test('reads the date in the URL', () => {
  expect(readByline('', { path: '/2024/03/05/pier/' })[1]).toBe('2024-03-05');
  expect(readByline('', { path: '/2024/03/pier/' })[1]).toBeUndefined();
});

test("prefers the displayed day to a UTC timestamp's", () => {
  const head = '<meta property="article:published_time" content="2024-03-06T02:25:00Z">';
  expect(readByline('<p class=date>March 5, 2024</p>', { head })[1]).toBe('2024-03-05');
  expect(readByline('<p class=date>March 1, 2024</p>', { head })[1]).toBe('2024-03-06');
});

const renderTeaser = (day) =>
  `<li><a href="/${day}">Story</a><p>By Desk ${'ABC'[day - 1]}x</p><time>${day} May 2024</time>`;

test.each([
  ['an ambiguous date', '<p class=date>05/03/2024</p>', ''],
  ['a modification date', '<p>Last updated: 5 March 2024</p>', ''],
  [
    'a photo credit or a sort control',
    '<p>Photo by <a href=/p>Picture Desk</a></p><p>Sort by <b>Top Rated</b></p>',
    '',
  ],
  [
    'running text',
    '<p>The pier was closed by Harbour Police on 5 March 2024 after the storm had damaged its deck.</p>',
    '',
  ],
  ['a comment', '', '<div id=comments><p class=author>A Reader</p><time>5 March 2024</time></div>'],
  ['a list of teasers', `<ul>${[1, 2, 3].map(renderTeaser).join('')}</ul>`, ''],
])('takes nothing from %s', (_, byline, after) => {
  expect(readByline(byline, { after })).toEqual([undefined, undefined]);
});
