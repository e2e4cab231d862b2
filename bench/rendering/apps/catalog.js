// The data of every app. `listPrice` is what a cached page shows, and `price` is what the API returns.
const MATERIALS = ['Brass', 'Copper', 'Oak', 'Glass', 'Linen'];
const KINDS = ['lantern', 'sconce', 'pendant', 'floor lamp'];

export const PRODUCTS = MATERIALS.flatMap((material) => KINDS.map((kind) => `${material} ${kind}`)).map((name, id) => ({
  id,
  name,
  listPrice: `$${30 + id}.00`,
  price: `$${24 + id}.50`,
  paragraphs: ['finish', 'wiring', 'shade', 'mounting', 'packaging', 'warranty'].map(
    (topic, index) =>
      `The ${topic} of the ${name.toLowerCase()} is checked in ${index + id + 2} steps before it leaves the workshop, and the result is written on a card that comes in the box with the instructions and the spare parts.`,
  ),
  reviews: [1, 2, 3].map(
    (n) => `Review ${n} of the ${name.toLowerCase()}: bright enough to read by after ${n + id} months.`,
  ),
}));

export async function loadProduct(id) {
  await new Promise((resolve) => setTimeout(resolve, 150));
  return PRODUCTS[id];
}
