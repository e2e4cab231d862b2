import { expect } from 'vitest';
import { createFingerprint } from '../src/extract/adaptive/fingerprint.ts';
import { locateElements } from '../src/extract/adaptive/locate.ts';
import { parseFieldSelector, getMatchValues } from '../src/extract/fields/selector.ts';
import { Page } from '../src/page/page.ts';
import { selectAll } from '../src/page/select.ts';

/** The values found on `after`, with a fingerprint from `before` if there is one. */
export function relocateValues(before, css, after, threshold?) {
  const selector = parseFieldSelector(css);
  const old = before && new Page({ body: before });
  const fingerprint = old && JSON.parse(JSON.stringify(createFingerprint(old, selectAll(old.document, selector.css))));
  const page = new Page({ body: after });
  const located = locateElements(page, selector, { fingerprint, threshold });
  if (located.strategy !== 'none') return getMatchValues(page, located.elements, selector).values;
  expect(located.reason).toMatch(/\w\.$/);
  return [];
}

export const renderRelated = (a, b, price = 'price-s') =>
  `<div><h3>You may also like</h3><ul><li><a href="/m">Mug</a><span class="${price}">${a}</span></li><li><a href="/t">Teapot</a><span class="${price}">${b}</span></li></ul></div>`;
export const renderShop = (main, side = renderRelated('$9.50', '$31.00')) =>
  `<header><a href="/">Acme</a><a href="/cart">Cart</a></header><main>${main}</main>${side}<footer>© Acme</footer>`;
export const PRODUCT_PAGE = renderShop(
  '<h1 class="name">Blue kettle</h1><span class="was">$29.99</span><span id="price" class="price">$19.99</span><p class="stock">In stock</p><button>Add to cart</button>',
);
