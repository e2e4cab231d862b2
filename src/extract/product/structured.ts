import { isRecord } from '../../core/record.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';
import { getCanonicalUrl, getHeadline, getTitle } from '../metadata/identity.ts';
import { getJsonLd, getTypes, type JsonLdNode, resolvePath, unwrapValue } from '../metadata/json-ld.ts';
import { getMetaContent, getMetaContents } from '../metadata/meta-tags.ts';
import { getMicrodata } from '../metadata/microdata.ts';
import { getPageLocale } from '../values/locale.ts';
import { parseMoney } from '../values/money.ts';
import { parseGtin } from './gtin.ts';
import type { ProductSource, ProductStatement } from './types.ts';

/** The statements of one source about the page's product: one per variant or offer, the selected one first. */
export type Variants = ProductStatement[];

const PRODUCT_TYPE = /^(?:Product(?:Group|Model)?|IndividualProduct|SomeProducts|Vehicle|Car|Book)$|\/Product$/i;
const FORMER_PRICE_TYPE = /List|Strikethrough|MSRP|SRP|Regular/i;
const AVAILABILITIES =
  'InStock OutOfStock PreOrder BackOrder LimitedAvailability Discontinued SoldOut PreSale InStoreOnly OnlineOnly MadeToOrder'.split(
    ' ',
  );
const MIN_NAME_OVERLAP = 0.5;
/** Bounds the work on a product with thousands of variants. */
const MAX_VARIANTS = 300;
const MAX_PRODUCTS = 50;

/** Returns the statements of JSON-LD, microdata and meta tags, in that order. A source without a product is left out. */
export function readStructuredData(page: Page): Variants[] {
  return [
    readItems(page, getJsonLd(page), 'json-ld'),
    readItems(page, getMicrodata(page), 'microdata'),
    readMetaTags(page),
  ].filter((variants) => variants.length > 0);
}

/** Returns the fraction of the words of `name` that occur in `text`. */
export function computeNameOverlap(name: string, text: string): number {
  const tokenize = (words: string): string[] => words.toLowerCase().match(/\p{sc=Han}|[\p{L}\p{N}]+/gu) ?? [];
  const [nameWords, textWords] = [tokenize(name), new Set(tokenize(text))];
  return nameWords.filter((word) => textWords.has(word)).length / (nameWords.length || 1);
}

function readItems(page: Page, items: JsonLdNode[], source: ProductSource): Variants {
  const topLevel = [...items, ...getNodes(page, items, '@graph')];
  const nodes = [...getNodes(page, topLevel, 'mainEntity'), ...topLevel, ...getNodes(page, topLevel, 'object')];
  const products = selectMainProducts(page, [...new Set(nodes)].filter(isProduct).slice(0, MAX_PRODUCTS));
  const variants = products
    .flatMap((product) => {
      const children = getNodes(page, [product], 'hasVariant').slice(0, MAX_VARIANTS);
      // A variant inherits the group's name and brand, but has its own identifiers.
      const inherited = { brand: product.brand, image: product.image, offers: product.offers };
      return children.length > 0
        ? children.map((child) => ({ ...inherited, ...child, name: product.name ?? child.name }))
        : [product];
    })
    .flatMap((product) => readVariants(page, product, source))
    .slice(0, MAX_VARIANTS);
  const selected = variants.filter(({ isSelected }) => isSelected);
  return selected.length > 0 ? selected : variants;
}

function isProduct(node: JsonLdNode): boolean {
  return getTypes(node).some((type) => PRODUCT_TYPE.test(type) && (type !== 'Book' || 'offers' in node));
}

/** Excludes related products and the entries of a listing, which match neither the page's URL nor its title. */
function selectMainProducts(page: Page, products: JsonLdNode[]): JsonLdNode[] {
  const title = `${getHeadline(page) ?? ''} ${getTitle(page) ?? ''}`;
  const paths = [page.url, getCanonicalUrl(page)].map((url) => URL.parse(url ?? '')?.pathname);
  const scored = products.map((product) => {
    const [name, url] = [getString(page, product, 'name'), getString(page, product, 'url')];
    const isAtPageUrl = url && paths.includes(URL.parse(url, page.url)?.pathname ?? '');
    const overlap = name === undefined ? MIN_NAME_OVERLAP : computeNameOverlap(name, title);
    // Among names that the title contains, the longest is the product and the others are its family.
    const score = overlap + (name ? computeNameOverlap(getHeadline(page) ?? '', name) / 10 : 0) + (isAtPageUrl ? 1 : 0);
    return { product, name, score, isElsewhere: Boolean(url && page.url && !isAtPageUrl) };
  });
  const [best] = scored.toSorted((a, b) => b.score - a.score);
  if (!best) return [];
  const names = new Set(scored.map(({ name }) => name));
  if (best.score < MIN_NAME_OVERLAP && (names.size > 1 || best.isElsewhere)) return [];
  if (names.size > 3 && best.score < 1.05) return [];
  return scored.filter(({ name, score }) => name === best.name || score === best.score).map(({ product }) => product);
}

function readVariants(
  page: Page,
  product: JsonLdNode,
  source: ProductSource,
): (ProductStatement & { isSelected: boolean })[] {
  const offers = getNodes(page, [product], 'offers').flatMap((offer) => {
    const nested = getNodes(page, [offer], 'offers');
    return nested.length > 0 ? nested : [offer];
  });
  const images = resolvePath(page, [product], ['image'])
    .flat()
    .map((image) =>
      isRecord(image) ? (getString(page, image, 'contentUrl') ?? getString(page, image, 'url')) : image,
    );
  // Microdata often puts the price directly on the product.
  return (offers.length > 0 ? offers : [product]).slice(0, MAX_VARIANTS).map((offer) => {
    const read = (key: string): string | undefined => getString(page, offer, key) ?? getString(page, product, key);
    const query = URL.parse(read('url') ?? '', page.url)?.searchParams;
    const pageQuery = URL.parse(page.url ?? '')?.searchParams;
    return {
      source,
      name: getString(page, product, 'name'),
      ...readOfferPrices(page, offer),
      sku: read('sku') ?? read('productID')?.replace(/^sku:/i, ''),
      gtin: ['gtin', 'gtin13', 'gtin12', 'gtin14', 'gtin8', 'isbn'].map((key) => parseGtin(read(key))).find(Boolean),
      brand: getString(page, product, 'brand') ?? getString(page, product, 'manufacturer'),
      availability: parseAvailability(read('availability')),
      images: resolveImages(page, images),
      isSelected: Boolean(query?.size && query.entries().every(([name, value]) => pageQuery?.get(name) === value)),
    };
  });
}

function readOfferPrices(page: Page, offer: JsonLdNode): Pick<ProductStatement, 'price' | 'regularPrice' | 'currency'> {
  const { former = [], current = [] } = Object.groupBy(
    getNodes(page, [offer], 'priceSpecification'),
    (specification) => {
      if (FORMER_PRICE_TYPE.test(getString(page, specification, 'priceType') ?? '')) return 'former';
      const conditions = [
        'referenceQuantity',
        'billingDuration',
        'billingIncrement',
        'validForMemberTier',
        'priceComponentType',
      ];
      return conditions.some((key) => key in specification) ? 'conditional' : 'current';
    },
  );
  const readFirst = (nodes: JsonLdNode[], key: string) => nodes.map((node) => getString(page, node, key)).find(Boolean);
  const [priceText, formerText] = [
    readFirst([offer, ...current], 'price') ?? readFirst([offer], 'lowPrice'),
    readFirst(former, 'price'),
  ];
  return {
    price: parseAmount(page, priceText ?? formerText),
    regularPrice: parseAmount(page, formerText),
    currency: parseCurrencyCode(readFirst([offer, ...current, ...former], 'priceCurrency')),
  };
}

function readMetaTags(page: Page): Variants {
  const read = (name: string): string | undefined =>
    getMetaContent(page, `product:${name}`) ?? getMetaContent(page, `og:${name}`);
  const [listed, sale] = [parseAmount(page, read('price:amount')), parseAmount(page, read('sale_price:amount'))];
  if (listed === undefined && !/product(?!\.group)/i.test(getMetaContent(page, 'og:type') ?? '')) return [];
  return [
    {
      source: 'meta',
      price: sale ?? listed,
      regularPrice: parseAmount(page, read('original_price:amount') ?? read('price:standard_amount')) ?? listed,
      currency: parseCurrencyCode(read('price:currency')),
      sku: read('sku') ?? read('retailer_item_id'),
      gtin: parseGtin(read('gtin') ?? read('ean') ?? read('upc')),
      brand: read('brand'),
      availability: parseAvailability(read('availability')),
      images: resolveImages(page, getMetaContents(page, 'og:image')),
    },
  ];
}

function getNodes(page: Page, parents: JsonLdNode[], key: string): JsonLdNode[] {
  return resolvePath(page, parents, [key])
    .flat()
    .map((value) => unwrapValue(page, value))
    .filter(isRecord);
}

/** Returns the first value of `key` as text. A node stands for its `name`, and an enumeration member for its `@id`. */
function getString(page: Page, node: JsonLdNode, key: string): string | undefined {
  const first = unwrapValue(page, resolvePath(page, [node], [key]).flat()[0]);
  const value = isRecord(first) ? (first.name ?? (key === 'availability' ? first['@id'] : undefined)) : first;
  const text = typeof value === 'string' || typeof value === 'number' ? collapseWhitespace(String(value)) : '';
  return /^(?:|null|undefined|n\/a)$/i.test(text) ? undefined : text;
}

/** schema.org prescribes a decimal point, but many sites format the amount for display. Zero stands for no price. */
function parseAmount(page: Page, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const isPlain = /^\d+(?:\.\d+)?$/.test(text) && !/^[1-9]\d{0,2}\.\d{3}$/.test(text);
  return (isPlain ? Number(text) : parseMoney(text, { locale: getPageLocale(page) })?.amount) || undefined;
}

function parseCurrencyCode(text: string | undefined): string | undefined {
  return text && /^[a-z]{3}$/i.test(text) ? text.toUpperCase() : undefined;
}

function parseAvailability(text: string | undefined): string | undefined {
  const name = text?.replace(/.*[/:]|[\s_-]/g, '').toLowerCase();
  return AVAILABILITIES.find((availability) => availability.toLowerCase() === name);
}

export function resolveImages(page: Page, urls: readonly unknown[]): string[] | undefined {
  const resolved = urls.flatMap((url) =>
    typeof url === 'string' && url.trim() ? (page.resolveUrl(url.trim()) ?? url) : [],
  );
  const images = [...new Set(resolved)].filter((url) => !/^(?:data|javascript):/i.test(url));
  return images.length > 0 ? images : undefined;
}
