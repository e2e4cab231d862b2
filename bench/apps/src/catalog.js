// Shared by the apps. Each keeps the previous product on screen until the next has arrived, as many real apps do.
export const ROUTE_COUNT = 150;

export async function fetchProduct(id) {
  return (await fetch(`/api/${id}`)).json();
}

/** Each route links to the next ten of a tree. */
export function listChildIds(id) {
  return Array.from({ length: 10 }, (_, index) => 10 * id + index + 1).filter((child) => child < ROUTE_COUNT);
}
