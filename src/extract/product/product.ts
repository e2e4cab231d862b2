import type { Page } from '../../page/page.ts';
import { findProductRegion, hasCartControl } from './region.ts';
import { readStructuredData, type Variants } from './structured.ts';
import { type Product, PRODUCT_KEYS, type ProductKey, type ProductStatement } from './types.ts';
import { readVisibleDetails } from './visible-details.ts';
import { findVisiblePrices, type VisiblePrice } from './visible-prices.ts';

/** The minimum score of a displayed price: to be used at all, and to overrule structured data. */
const MIN_SCORE = 1;
const CERTAIN_SCORE = 3.5;
/** A former price is displayed within this many blocks of the current one. */
const MAX_FORMER_PRICE_DISTANCE = 6;

/** Returns the product that `page` is about, or undefined for another kind of page, such as a listing. */
export function getProduct(page: Page): Product | undefined {
  return page.kind === 'html' ? page.memoize(extractProduct) : undefined;
}

function extractProduct(page: Page): Product | undefined {
  const structured = readStructuredData(page);
  const region = findProductRegion(page, structured[0]?.[0]?.name);
  const visiblePrices = findVisiblePrices(page, region);
  const details = readVisibleDetails(page, region);
  const displayed = pickDisplayedPrice(visiblePrices, structured.flat());
  if (structured.length === 0 && !isProductPage(page, displayed, details)) return undefined;

  const declared = structured.map((variants) => selectVariant(variants, details.sku, displayed?.amount));
  const pricing = resolvePrice(declared, displayed, visiblePrices);
  const product = { sources: {} } as Product;
  const assign = <Key extends ProductKey>(key: Key, statements: (ProductStatement | undefined)[]): void => {
    const statement = statements.find((candidate) => candidate?.[key] !== undefined);
    Object.assign(product, { [key]: statement?.[key] ?? null });
    if (statement) product.sources[key] = statement.source;
  };
  for (const key of PRODUCT_KEYS) {
    if (key === 'price' || key === 'currency' || key === 'regularPrice') assign(key, pricing);
    // Shop software often declares a database id as the SKU, where the page shows the real one.
    else if (key === 'sku' && !declared.some(({ sku }) => sku && details.sku && sku.includes(details.sku)))
      assign(key, [details, ...declared]);
    else assign(key, [...declared, details]);
  }
  const { sources, ...values } = product;
  return { ...values, sources };
}

/** Without structured data, a page needs a name and a prominent price, or a price and another mark of a shop. */
function isProductPage(page: Page, displayed: VisiblePrice | undefined, details: ProductStatement): boolean {
  const markCount = [details.sku ?? details.gtin, details.availability, hasCartControl(page)].filter(Boolean).length;
  return displayed ? displayed.score + 1.5 * markCount >= (details.name ? 3 : 5) : markCount > 2;
}

function pickDisplayedPrice(prices: VisiblePrice[], declared: ProductStatement[]): VisiblePrice | undefined {
  const declaredAmounts = new Set(declared.map(({ price }) => price));
  return prices
    .filter(({ role }) => role === 'current')
    .map((price) => ({ ...price, score: price.score + (declaredAmounts.has(price.amount) ? 2.5 : 0) }))
    .filter(({ score }) => score >= MIN_SCORE)
    .sort((a, b) => b.score - a.score)[0];
}

/** Returns the variant whose SKU or price the page displays, completed from duplicate declarations of it. */
function selectVariant(variants: Variants, sku: string | undefined, price: number | undefined): ProductStatement {
  const variant =
    variants.find((candidate) => sku !== undefined && candidate.sku === sku) ??
    variants.find((candidate) => price !== undefined && candidate.price === price) ??
    variants.find((candidate) => candidate.price !== undefined) ??
    variants[0]!;
  const duplicates = variants.filter(
    (other) =>
      (other.sku ?? variant.sku) === (variant.sku ?? other.sku) && (other.price ?? variant.price) === variant.price,
  );
  const entries = [...duplicates.toReversed(), variant].flatMap((statement) => Object.entries(statement));
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as ProductStatement;
}

/** Returns the statements from which `price`, `currency` and `regularPrice` are taken, in order of precedence. */
function resolvePrice(
  declared: ProductStatement[],
  displayed: VisiblePrice | undefined,
  prices: VisiblePrice[],
): ProductStatement[] {
  const confirmed = declared.find(({ price }) => price !== undefined && price === displayed?.amount);
  const first = declared.find(({ price }) => price !== undefined);
  // Structured data is often stale, and then holds the amount that the page shows struck out.
  const isRefuted = prices.some(({ amount, role }) => amount === first?.price && role !== 'current');
  const isShown = prices.some(
    ({ amount, role, score }) => amount === first?.price && role === 'current' && score >= MIN_SCORE,
  );
  const isProminent = displayed && displayed.score >= CERTAIN_SCORE && displayed.distance >= -MAX_FORMER_PRICE_DISTANCE;
  const prefersDisplayed = displayed && !confirmed && (!first || (!isShown && (isRefuted || isProminent)));
  const shown: ProductStatement = { source: 'page', price: displayed?.amount, currency: displayed?.currency };
  const winner = prefersDisplayed ? shown : (confirmed ?? first);
  const price = winner?.price;
  if (!winner || price === undefined) return [];
  // A declared code resolves a shared symbol, but does not overrule the code of another currency.
  const fitsCurrency = ({ currency }: ProductStatement): boolean =>
    winner !== shown || !/^[A-Z]{3}$/.test(shown.currency!) || currency === shown.currency;
  const currencies = [winner === shown ? [] : winner, declared.filter(fitsCurrency), shown]
    .flat()
    .map(({ source, currency }) => ({ source, currency }));
  const former = prices.find(
    ({ role, amount, distance }) =>
      role === 'former' &&
      amount > price &&
      Math.abs(distance - (displayed?.distance ?? 0)) <= MAX_FORMER_PRICE_DISTANCE,
  );
  const regularPrices = [{ source: 'page' as const, regularPrice: former?.amount }, ...declared]
    .filter(({ regularPrice = 0 }) => regularPrice > price)
    .map(({ source, regularPrice }) => ({ source, regularPrice }));
  return [{ source: winner.source, price }, ...currencies, ...regularPrices];
}
