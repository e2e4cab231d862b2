import { expect, test } from 'vitest';
import { setUp } from '../../../test/gleaner.ts';

async function openShop() {
  const shop = await setUp();
  return { ...shop, extract: async (params) => (await shop.gleaner.extract(params)).data };
}

const product = (price) =>
  `<h1>Kettle</h1>${price}<p>Boils water.</p><a class="more" href="/k">Details</a><aside><b>$9.00</b></aside>`;
const before = product('<span class="price">$19.99</span>');
const after = product('<div><strong class="cost">$17.49</strong></div>').replace('more', 'go');

test('selector describes its matches and reports the total beyond the limit', async () => {
  const shop = await openShop();
  const content = '<ul><li class="a">one</li><li>two</li><li>three</li></ul>';
  expect(await shop.extract({ content, selector: 'li', limit: 2 })).toEqual({
    strategy: 'direct',
    directMatches: 3,
    adaptiveMatches: 0,
    saved: false,
    matches: [
      { content: 'one', tag: 'li', attributes: { class: 'a' } },
      { content: 'two', tag: 'li', attributes: {} },
    ],
    text: 'one\n\ntwo',
    totalMatches: 3,
    matchesPreview: true,
  });
  expect((await shop.extract({ content, selector: '.a', format: 'html' })).text).toBe('<li class="a">one</li>');
  expect((await shop.extract({ content, selector: 'count(//li)', selectorType: 'xpath' })).text).toBe('3');
  expect((await shop.extract({ content, selector: 'ol' })).strategy).toBe('none');
});

test('a text selector gives the innermost element first', async () => {
  const shop = await openShop();
  const params = {
    content: '<p><a href="/c"><b>Add to\nCart</b></a></p><script>add to cart</script>',
    selector: 'add to cart',
    selectorType: 'text',
  };
  expect((await shop.extract(params)).matches.map(({ tag }) => tag)).toEqual(['b', 'a', 'p', 'body', 'html']);
  expect((await shop.extract({ ...params, attribute: 'href' })).text).toBe('/c');
  const healed = await shop.extract({ ...params, selector: 'Add to (my "cart"', adaptive: true });
  expect(healed).toMatchObject({ strategy: 'healed', text: 'Add to Cart' });
});

test('a field map gives arrays, attributes and totals', async () => {
  const shop = await openShop();
  shop.site.route({ '/': before });
  const selectors = JSON.parse('{ "price": ".price", "link": "a@href", "any": "h1, p", "__proto__": "h2" }');
  const data = await shop.extract({ url: shop.site.url(), selectors });
  expect(Object.entries(data.fields)).toEqual([
    ['price', ['$19.99']],
    ['link', [shop.site.url('/k')]],
    ['any', ['Kettle']],
    ['__proto__', []],
  ]);
  expect(data).toMatchObject({ matchedFields: 3, totalSelectors: 4, totals: { any: 2 } });
});

test('a bad selector names its field before any request', async () => {
  const shop = await openShop();
  const url = shop.site.url();
  await expect(shop.extract({ url, selectors: { title: 'h1', price: '.a[' } })).rejects.toThrow(/Field "price"/);
  await expect(shop.extract({ url, action: 'xpath-extract', selectors: { price: '//a[' } })).rejects.toThrow(
    /Field "price"/,
  );
  await expect(shop.extract({ url, action: 'css-extract' })).rejects.toMatchObject({ code: 'STRATEGY_INPUT_MISSING' });
  expect(shop.site.requests).toEqual([]);
});

test('a placeholder is omitted and is not replaced by the next match', async () => {
  const shop = await openShop();
  const { data, notes } = await shop.gleaner.extract({
    content: '<b>Loading…</b><b>$9</b>',
    selectors: { price: 'b' },
  });
  expect(data.fields.price).toEqual([]);
  expect(notes).toEqual([expect.stringContaining('placeholder')]);
});

test('another Gleaner on the same home relocates, and gives a selector that works', async () => {
  const shop = await openShop();
  const url = shop.site.url();
  shop.site.route({ '/': before, '/new': after });
  expect((await shop.extract({ url, selector: '.price', autoSave: true })).saved).toBe(true);

  const { data } = await shop.open().extract({ url: `${url}new`, selector: '.price', adaptive: true });
  expect(data).toMatchObject({
    strategy: 'adaptive',
    text: '$17.49',
    adaptiveMatches: 1,
    selector: '.cost',
    saved: false,
  });
  expect(data.score).toBeGreaterThan(0.35);
  expect((await shop.extract({ url: `${url}new`, selector: '.price' })).strategy).toBe('none');
  expect((await shop.extract({ content: after, selector: '.price', adaptive: true })).reason).toMatch(/No fingerprint/);
});

test('a failed relocation, a placeholder and an empty element leave the fingerprint unchanged', async () => {
  const shop = await openShop();
  const extract = (content) => shop.extract({ content, selector: '.price', adaptive: true, autoSave: true });
  await extract(before);
  expect(await extract(product(''))).toMatchObject({ strategy: 'none', saved: false, reason: expect.any(String) });
  expect((await extract(product('<i class="price">Loading…</i>'))).saved).toBe(false);
  expect((await extract(product('<i class="price"></i>'))).saved).toBe(false);
  expect((await extract(after)).text).toBe('$17.49');
});

test('identifier names the fingerprint, and threshold bounds the score', async () => {
  const shop = await openShop();
  await shop.extract({ content: before, selector: '.price', identifier: 'price', autoSave: true });
  const params = { content: after, selector: '#other', identifier: 'price', adaptive: true };
  expect((await shop.extract(params)).text).toBe('$17.49');
  expect((await shop.extract({ ...params, threshold: 5 })).reason).toMatch(/below the threshold of 1\b/);
});

test('XPath fields that give strings are relocated, and rewritten as XPath', async () => {
  const shop = await openShop();
  const selectors = { price: '//span[@class="price"]/text()', link: '//a[@class="more"]/@href' };
  const params = { action: 'xpath-extract', selectors, autoSave: true, adaptive: true };
  expect((await shop.extract({ ...params, content: before })).saved).toEqual(['price', 'link']);
  const { fields, relocations } = await shop.extract({ ...params, content: after });
  expect(fields).toEqual({ price: ['$17.49'], link: ['/k'] });
  const fresh = { price: relocations.price.selector, link: relocations.link.selector };
  expect((await shop.extract({ action: 'xpath-extract', selectors: fresh, content: after })).fields).toEqual(fields);
});

test('auto renders before it accepts a relocation', { timeout: 30_000 }, async () => {
  const shop = await openShop();
  const script = `<script>document.querySelector('.cost').outerHTML = '<span class="price">$15.00</span>'</script>`;
  shop.site.route({ '/': before, '/new': after + script });
  await shop.extract({ url: shop.site.url(), selector: '.price', autoSave: true });
  const result = await shop.gleaner.extract({ url: shop.site.url('/new'), selector: '.price', adaptive: true });
  expect(result).toMatchObject({ mode: 'browser', data: { strategy: 'direct', text: '$15.00' } });
});
