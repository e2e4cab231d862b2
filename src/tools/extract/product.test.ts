import { expect, test } from 'vitest';
import { setUp } from '../../../test/gleaner.ts';
import { FieldExtractor } from '../../extract/fields/extractor.ts';
import { parseFieldSpecs } from '../../extract/fields/spec.ts';
import { Page } from '../../page/page.ts';

const LAMP =
  '<html lang=en-US><h1>Brass lamp</h1><p class=price><s>$30.00</s> <b id=now>$24.50</b></p><p>SKU: L-17</p>';

test('the product action returns the price that a script displays', async () => {
  const { gleaner, site } = await setUp({ '/lamp': `${LAMP}<script>now.textContent = '$19.00'</script>` });
  const { data } = await gleaner.extract({ action: 'product', url: site.url('/lamp') });
  expect(data).toMatchObject({ name: 'Brass lamp', price: 19, regularPrice: 30, sources: { price: 'page' } });
});

test('the product action rejects a page without a product', async () => {
  const { gleaner } = await setUp();
  const extraction = gleaner.extract({ action: 'product', content: '<h1>About us</h1>' });
  await expect(extraction).rejects.toMatchObject({ code: 'PRODUCT_NOT_FOUND' });
});

test('product fields read the same values', () => {
  const specs = parseFieldSpecs(['price=product:price', 'sku=product:sku', 'gtin=product:gtin'], { price: 'money' });
  const record = new FieldExtractor(new Page({ body: LAMP })).extractRecord(specs);
  expect(record).toEqual({ price: 24.5, price_currency: 'USD', sku: 'L-17', gtin: null });
  expect(() => parseFieldSpecs(['cost=product:cost'])).toThrow('product takes one of name, price');
});
