import { loadProduct, PRODUCTS } from '../../../../catalog.js';

export function load({ params: { variant, id } }) {
  return { variant, product: PRODUCTS[id], streamed: variant === 'streamed' ? loadProduct(id) : undefined };
}
