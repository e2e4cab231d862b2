// F1 of the product extractor's price and SKU: WCXB_DIR=… SWDE_DIR=… node bench/product/compare.ts
import { getProduct } from '../../src/extract/product/product.ts';
import { Page } from '../../src/page/page.ts';
import { getFold, getSite } from '../content/examples.ts';
import { readHtml, readLabels, readSwdeSites } from '../corpus.ts';
import productLabels from './labels.json' with { type: 'json' };

/**
 * Model-labelled, by WCXB page id. Null means that the page states no value, and an absent key that it is unclear.
 * A SKU that ends in `*` also accepts the SKU of any variant.
 */
const LABELS: Record<string, { price?: number | null; sku?: string[] | null }> = productLabels;
/** No rule was written with the errors of these sites, or of the WCXB sites in fold 0, in view. */
const HELD_OUT_CAMERA_SITES = /newegg|pcnation/;
const STRUCTURED_DATA = /ld\+json|itemscope|itemprop|(?:og|product):/g;

const counts = new Map<string, { expected: number; answered: number; right: number }>();

function recordAnswer(row: string, hasExpected: boolean, actual: unknown, isRight: boolean): void {
  const count = counts.getOrInsert(row, { expected: 0, answered: 0, right: 0 });
  count.expected += Number(hasExpected);
  count.answered += Number(actual != null);
  count.right += Number(actual != null && isRight);
}

function matchesSku(actual: string, expected: string): boolean {
  return expected.endsWith('*') ? actual.startsWith(expected.slice(0, -1)) : actual === expected;
}

const otherPages = { total: 0, priced: 0 };
for (const label of readLabels()) {
  const extract = (body: string) => getProduct(new Page({ body, url: URL.parse(label.url)?.href }));
  const html = readHtml(label.id).toString();
  const product = extract(html);
  if (label.type !== 'product') {
    otherPages.total++;
    otherPages.priced += Number(product?.price != null);
  }
  const { price, sku } = LABELS[label.id] ?? {};
  const split = getFold(getSite(label), 3) === 0 ? 'held out' : 'development';
  if (price !== undefined) {
    recordAnswer(`price, WCXB, ${split}`, price !== null, product?.price, product?.price === price);
    const visiblePrice = extract(html.replace(STRUCTURED_DATA, 'x'))?.price;
    recordAnswer(`price, WCXB without structured data, ${split}`, price !== null, visiblePrice, visiblePrice === price);
  }
  const isRightSku = sku?.some((expected) => matchesSku(product?.sku ?? '', expected)) ?? false;
  if (sku !== undefined) recordAnswer(`sku, WCXB, ${split}`, sku !== null, product?.sku, isRightSku);
}

for (const { site, pages } of readSwdeSites('camera')) {
  const split = HELD_OUT_CAMERA_SITES.test(site) ? 'held out' : 'development';
  for (const { html, labels } of pages) {
    const product = getProduct(new Page({ body: html, url: 'https://shop.example/item', contentType: 'text/html' }));
    const prices = labels.price!.map((text) => Number(text.replace(/[^\d.]/g, ''))).filter(Boolean);
    recordAnswer(
      `price, SWDE cameras, ${split}`,
      prices.length > 0,
      product?.price,
      prices.includes(product?.price ?? 0),
    );
  }
}

const rows = [...counts]
  .sort(([a], [b]) => a.localeCompare(b))
  .map(([row, { expected, answered, right }]) => {
    const F1 = Number(((2 * right) / (expected + answered)).toFixed(3));
    return [row, { labelled: expected, right, wrong: answered - right, F1 }];
  });
console.table(Object.fromEntries(rows));
console.log(`${otherPages.priced} of the ${otherPages.total} WCXB pages of other types were given a price.`);
