import { loadProduct } from '../../../catalog.js';

export async function GET(_request, { params }) {
  return Response.json(await loadProduct((await params).id));
}
