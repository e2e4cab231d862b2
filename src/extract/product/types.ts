export const PRODUCT_KEYS = [
  'name',
  'price',
  'currency',
  'regularPrice',
  'sku',
  'gtin',
  'brand',
  'availability',
  'images',
] as const;

export type ProductKey = (typeof PRODUCT_KEYS)[number];

/** Where a value was read. `page` is the visible text. */
export type ProductSource = 'json-ld' | 'microdata' | 'meta' | 'page';

export interface ProductValues {
  name: string;
  /** The current price of one item. */
  price: number;
  /** An ISO 4217 code, or a shared symbol such as "$" if the page does not say which currency it means. */
  currency: string;
  /** The former or list price, if it is above `price`. */
  regularPrice: number;
  sku: string;
  /** With a valid check digit. */
  gtin: string;
  brand: string;
  /** The name of a schema.org ItemAvailability, such as `InStock`. */
  availability: string;
  /** Absolute URLs. */
  images: string[];
}

/** A value that the page does not state is null. */
export type Product = { [Key in ProductKey]: ProductValues[Key] | null } & {
  sources: Partial<Record<ProductKey, ProductSource>>;
};

/** What one source states. */
export type ProductStatement = { [Key in ProductKey]?: ProductValues[Key] | undefined } & { source: ProductSource };
