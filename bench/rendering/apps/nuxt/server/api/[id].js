import { loadProduct } from '../../catalog.js';

export default defineEventHandler((event) => loadProduct(getRouterParam(event, 'id')));
