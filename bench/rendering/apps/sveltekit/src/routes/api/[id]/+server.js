import { loadProduct } from '../../../../catalog.js';

export async function GET({ params }) {
  return Response.json(await loadProduct(params.id));
}
