import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { parseGtin } from './gtin.ts';
import { getProduct } from './product.ts';

const renderJsonLd = (node) => `<script type="application/ld+json">${JSON.stringify(node)}</script>`;
const renderCard = (index) =>
  `<div class=tile><a href="/item/${index}"><img src="/${index}.jpg"></a><a href="/item/${index}">Oak stool ${index}</a><p class=price>$${index}.00</p></div>`;
const CARDS = [1, 2, 3].map(renderCard).join('');

function extractFromDetails(details, { head = '', lang = 'en-US', query = '' } = {}) {
  const body = `<html lang=${lang}><title>Brass lamp | Shop</title>${head}
    <header><p>Free shipping over $50</p><a href=/cart>Cart: $7.00</a></header>
    <main><div><h1>Brass lamp</h1>${details}<button name=add-to-cart>OK</button></div><div>${CARDS}</div></main>`;
  return getProduct(new Page({ body, url: `https://shop.example/lamp${query}` }));
}

test('reads every value from the visible page', () => {
  const product =
    extractFromDetails(`<img src=lamp.jpg alt="Brass lamp"><p><del>$30.00</del> <b>$24.50</b></p><p>In stock</p>
    <p>SKU: LMP-7</p><table><tr><th>Brand<td>Lux<tr><th>EAN<td>4006381333931</table>`);
  expect(product).toMatchObject({
    name: 'Brass lamp',
    price: 24.5,
    currency: 'USD',
    regularPrice: 30,
    sku: 'LMP-7',
    gtin: '4006381333931',
    brand: 'Lux',
    availability: 'InStock',
    images: ['https://shop.example/lamp.jpg'],
  });
  expect(new Set(Object.values(product.sources))).toEqual(new Set(['page']));
});

test.each([
  ['<p>Was $30.00, now $24.50</p>', 30],
  ['<p class=old-price>$30.00</p><p class=price>$24.50</p>', 30],
  ['<p style="text-decoration: line-through">$30.00</p><p>$24.50</p>', 30],
  ['<p>Regular price $30.00</p><p>Sale price $24.50</p>', 30],
  ['<dl><dt>List price:<dd>$30.00<dt>Price:<dd>$24.50<dt>You save:<dd>$5.50</dl>', 30],
  ['<p class=a1>$30.00</p><p class=a2>$24.50</p>', 30],
  ['<p>$24.50 ($0.82 each)</p><p>$22.00 with a subscription</p>', null],
  ['<p>$20.42 ex VAT</p><p>$24.50 inc VAT</p>', null],
  ['<div class=price><span>$</span><span>24</span><span>50</span></div>', null],
  ['<div class=price><div>$</div><div>24.50</div></div>', null],
  ['<span class=price>24<sup>50</sup></span>', null],
  ['<p>Regular price $24.50</p>', null],
  ['<p class=price>$2.04/month</p><p>4 payments of $6.13</p><p>$24.50</p>', null],
  ['<p class=price hidden>$19.00</p><p class=price>$24.50 + $4.00 shipping</p>', null],
  ['<p class=price><span>$</span><span>24</span><sup>50</sup></p>', null],
  ['<p class=price>$24.50 – $39.00</p>', null],
])('finds the current price in %s', (details, regularPrice) => {
  expect(extractFromDetails(details)).toMatchObject({ price: 24.5, regularPrice });
});

test.each([
  ['de', '<p>UVP 1.499,00 €</p><p>1.299,00 €</p><p>Art.-Nr.: LMP-7</p>', 'EUR'],
  ['ru', '<p><s>1 499 ₽</s> 1 299 ₽</p><p>Артикул: LMP-7</p>', 'RUB'],
  ['ja', '<p><s>1,499円</s></p><p>1,299円(税込)</p><p>商品番号：LMP-7</p>', 'JPY'],
])('reads a page in %s', (lang, details, currency) => {
  expect(extractFromDetails(details, { lang })).toMatchObject({
    price: 1299,
    regularPrice: 1499,
    currency,
    sku: 'LMP-7',
  });
});

test.each([
  '<p>Sold out</p>',
  '<section><h2>You may also like</h2><h3>Stool</h3><p class=price>$9.00</p></section>',
  '<ul><li><a href=/s>Oak stool</a> <b class=price>$9.00</b></ul>',
  '<p><del>$30.00</del></p>',
  '<p>From $2.04 per month</p>',
])('has no price for %s', (details) => {
  const head = renderJsonLd({ '@type': 'Product', name: 'Brass lamp' });
  expect(extractFromDetails(details, { head })).toMatchObject({ name: 'Brass lamp', price: null, regularPrice: null });
});

const OFFER = { '@type': 'Offer', price: '30.00', priceCurrency: 'CAD', availability: 'https://schema.org/InStock' };
const LAMP = {
  '@type': 'Product',
  name: 'Brass lamp',
  sku: 'L1',
  brand: { name: 'Lux' },
  image: '/a.jpg',
  offers: OFFER,
};

test("reads the JSON-LD of the page's own product", () => {
  const stool = { '@type': 'Product', name: 'Oak stool', sku: 'S1', offers: { price: 1 } };
  expect(extractFromDetails('', { head: renderJsonLd([stool, LAMP]) })).toMatchObject({
    price: 30,
    currency: 'CAD',
    sku: 'L1',
    brand: 'Lux',
    availability: 'InStock',
    images: ['https://shop.example/a.jpg'],
    sources: { price: 'json-ld' },
  });
});

test('the displayed price overrules a declared one that is struck out', () => {
  expect(extractFromDetails('<p><s>$30.00</s> $24.50</p>', { head: renderJsonLd(LAMP), lang: 'en' })).toMatchObject({
    price: 24.5,
    regularPrice: 30,
    currency: 'CAD',
    sources: { price: 'page', currency: 'json-ld' },
  });
});

test('selects the variant of the URL, else the displayed one', () => {
  const offers = [1, 2].map((id) => ({ price: 10 * id, sku: `L${id}`, url: `/lamp?variant=${id}` }));
  const head = renderJsonLd({ ...LAMP, offers });
  expect(extractFromDetails('', { head, query: '?variant=2' })).toMatchObject({ price: 20, sku: 'L2' });
  expect(extractFromDetails('<p class=price>$20.00</p>', { head })).toMatchObject({ price: 20, sku: 'L2' });
});

test('reads microdata and meta tags', () => {
  const item = '<div itemscope itemtype="https://schema.org/Product"><meta itemprop=sku content=L1></div>';
  const head = '<meta property="product:price:amount" content="24.50">';
  expect(extractFromDetails(item, { head })).toMatchObject({
    price: 24.5,
    sku: 'L1',
    sources: { price: 'meta', sku: 'microdata' },
  });
});

test.each([
  `<h1>Stools</h1>${CARDS}`,
  '<h1>News</h1><p>The council will spend $40 on each of the lamps that line the north pier.</p>',
])('a listing or an article is not a product, case %#', (body) =>
  expect(getProduct(new Page({ body, url: 'https://shop.example/' }))).toBeUndefined(),
);

test('reads any amount as its locale formats it', async () => {
  const formats = fc.constantFrom(
    ['en-US', 'USD'],
    ['de-DE', 'EUR'],
    ['fr-FR', 'EUR'],
    ['pl-PL', 'PLN'],
    ['pt-BR', 'BRL'],
  );
  const property = fc.property(fc.integer({ min: 1, max: 1e8 }), formats, (cents, [lang, currency]) => {
    const text = (cents / 100).toLocaleString(lang, { style: 'currency', currency });
    expect(extractFromDetails(`<p>${text}</p>`, { lang })).toMatchObject({ price: cents / 100, currency });
  });
  await fc.assert(property, { seed: 1 });
});

test("the product's name is not the label of its price", () => {
  const body = '<title>Old lamp</title><h1>Old lamp</h1><p class=price>$24.50</p>';
  expect(getProduct(new Page({ body })).price).toBe(24.5);
});

test('a GTIN needs its check digit', () => {
  expect(['036000291452', '036000291453', '1234'].map(parseGtin)).toEqual(['036000291452', undefined, undefined]);
});
