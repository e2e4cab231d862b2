import { GleanerError } from '../../core/errors.ts';
import { getProduct } from '../../extract/product/product.ts';
import type { Product } from '../../extract/product/types.ts';
import { readSource } from '../source.ts';
import { type CallContext, createResult, type Result } from '../tool.ts';
import type { ExtractParams } from './parameters.ts';

/** The action `product`. */
export async function run(params: ExtractParams, call: CallContext): Promise<Result<Product>> {
  const { value, response } = await readSource(params, call, {
    extract(page) {
      const product = getProduct(page);
      const { name, price = null, regularPrice, sku, availability } = product ?? {};
      // Scripts often replace these values, so `auto` verifies them against a render.
      const fields = { name, price, regularPrice, sku, availability };
      return { value: product, missing: price === null ? ['price'] : [], fields };
    },
  });
  if (value) return createResult(value, response);
  const message =
    'The page is not about one product: it has no product markup, and no price beside its heading. For a listing, crawl it with `each`.';
  throw new GleanerError('PRODUCT_NOT_FOUND', message, response && { url: response.url });
}
