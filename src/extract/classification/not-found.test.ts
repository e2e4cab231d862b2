import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { computeLongErrorPageDigest } from './not-found.ts';

function computeDigest(heading) {
  return computeLongErrorPageDigest(
    new Page({ body: `<h1>${heading}</h1><p>Lamps</p>`, url: 'https://shop.example/a' }),
  );
}

test.each([
  ['Page n<b>ot</b> found', 'Page not found'],
  ['Page not<br>found', 'Page not found'],
  ['ページが見つ<b>かり</b>ません', 'ページが見つかりません'],
])('markup inside the heading %s does not change the digest of an error page', (heading, plainHeading) => {
  expect(computeDigest(plainHeading)).toBeTypeOf('number');
  expect(computeDigest(heading)).toBe(computeDigest(plainHeading));
});
