import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { getMetadata } from './metadata.ts';

const readMetadata = (body) => getMetadata(new Page({ body, url: 'https://shop.example/blog/lamps' }));
const renderJsonLd = (...nodes) => `<script type="application/ld+json">${JSON.stringify({ '@graph': nodes })}</script>`;

test('reads the head', () => {
  expect(
    readMetadata(`<html lang="en"><title> Red\n lamps | Lux </title><meta NAME="Description" content="All lamps"><link rel="Canonical" href="/lamps">
      <meta property="og:site_name" content="Lux"><meta property="og:image" content="a"><meta property="og:image" content="b">
      <meta name="twitter:card" content="summary"><h1>Lux</h1><h1>Red lamps</h1>`),
  ).toMatchObject({
    title: 'Red lamps | Lux',
    headline: 'Red lamps',
    description: 'All lamps',
    lang: 'en',
    canonical: 'https://shop.example/lamps',
    siteName: 'Lux',
    openGraph: { site_name: 'Lux', image: ['a', 'b'] },
    twitter: { card: 'summary' },
  });
});

test('ignores the <title> of an SVG', () => {
  expect(readMetadata('<svg><title>Cart</title></svg>').title).toBeUndefined();
});

test('takes each date from its own property', () => {
  expect(readMetadata(renderJsonLd({ '@type': 'Article', dateModified: '2024-03-05T23:30:00-08:00' }))).toMatchObject({
    published: undefined,
    modified: '2024-03-05',
  });
  expect(readMetadata('<meta property="article:published_time" content="2024-03-05">')).toMatchObject({
    published: '2024-03-05',
    modified: undefined,
  });
});

test('resolves author references and skips URLs', () => {
  const article = { '@type': 'BlogPosting', author: [{ '@id': '#a' }, 'By Bo'] };
  expect(readMetadata(renderJsonLd(article, { '@type': 'Person', '@id': '#a', name: 'Al' })).author).toBe('Al, Bo');
  expect(readMetadata('<meta property="article:author" content="https://social.example/al">').author).toBeUndefined();
});

const other = { author: 'Other', datePublished: '2020-01-02' };
test.each([
  [
    'a comment',
    renderJsonLd({ '@type': 'Comment', ...other }, { '@type': 'Article', comment: { '@type': 'Comment', ...other } }),
  ],
  [
    'a review',
    renderJsonLd({ '@type': 'Review', ...other }, { '@type': 'Product', review: { '@type': 'Review', ...other } }),
  ],
  ['a video in the article', renderJsonLd({ '@type': 'VideoObject', ...other }, { '@type': 'Article' })],
  [
    'another article',
    renderJsonLd(
      { '@type': 'Article', headline: 'Desks', url: '/desks', ...other },
      { '@type': 'Article', headline: 'Lamps', url: '/blog/lamps/' },
    ),
  ],
  [
    'a review in microdata',
    '<div itemscope itemtype="https://schema.org/Product"><p itemprop=review itemscope><b itemprop=author>Other</b></div>',
  ],
])('ignores the author and date of %s', (_, body) => {
  expect(readMetadata(body)).toMatchObject({ author: undefined, published: undefined });
});

test.each([
  ['2024-03-05T00:10:00+14:00', '2024-03-05'],
  ['2024/3/5', '2024-03-05'],
  ['20240305', '2024-03-05'],
  ['Tue, 05 Mar 2024 23:00:00 -0800', '2024-03-05'],
  ['March 5th, 2024', '2024-03-05'],
  ['5.3.2024', '2024-03-05'],
  ['03/25/2024', '2024-03-25'],
  ['03/05/2024', undefined],
  ['2024-02-30', undefined],
  ['0001-01-01T00:00:00', undefined],
  ['2024', undefined],
])('parses %s as %s', (text, day) => {
  expect(readMetadata(`<meta name=date content="${text}">`).published).toBe(day);
});

test('reads microdata, with nesting and references', () => {
  const { microdata, published } = readMetadata(`<div itemscope itemtype="https://schema.org/Article" itemref="extra">
    <a itemprop="url" href="/a">A</a><time itemprop="datePublished" datetime="2024-03-05">Today</time>
    <p itemprop="author" itemscope itemtype="https://schema.org/Person" id="al" itemref="al"><b itemprop="name">Al</b></p></div>
    <p id="extra"><meta itemprop="keywords" content="red"><i itemprop="keywords">lamp</i>`);
  expect(microdata).toEqual([
    {
      '@type': 'Article',
      url: 'https://shop.example/a',
      datePublished: '2024-03-05',
      author: { '@type': 'Person', name: 'Al' },
      keywords: ['red', 'lamp'],
    },
  ]);
  expect(published).toBe('2024-03-05');
});
