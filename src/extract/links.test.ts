import { expect, test } from 'vitest';
import { Page } from '../page/page.ts';
import { getLinks, getLinkUrls } from './links.ts';

test('gives absolute links, by the base element, with their labels', () => {
  const page = new Page({
    url: 'https://shop.example/a/b/page',
    body: `<base href="/files/"><a href=" x.pdf " rel="nofollow">The <b>file</b></a><a name=top></a><a href="javascript:go()">Go</a>
      <a href="/"><img alt="Home"></a><map><area href="//maps.example" alt="Map"></map><a href="http://">Broken</a>`,
  });
  expect(getLinks(page)).toEqual([
    { url: 'https://shop.example/files/x.pdf', text: 'The file', rel: 'nofollow' },
    { url: 'https://shop.example/', text: 'Home' },
    { url: 'https://maps.example/', text: 'Map' },
  ]);
  expect(getLinkUrls(page)).toEqual(getLinks(page).map(({ url }) => url));
});

test('leaves a link relative when the page has no URL', () => {
  expect(getLinks(new Page({ body: '<a href="/a">A</a>' }))).toEqual([{ url: '/a', text: 'A' }]);
});
