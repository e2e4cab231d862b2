import type { Element } from 'domhandler';
import type { Page } from '../../page/page.ts';
import { isVisible } from '../../page/visibility.ts';
import type { Money } from '../values/money.ts';
import { assessPrice, type PriceAssessment } from './price-roles.ts';
import { findPriceTokens } from './price-tokens.ts';
import { findCartDistance, isInCard, type ProductRegion } from './region.ts';

export interface VisiblePrice extends Money, PriceAssessment {
  /** The number of blocks after the product's name; negative before it. */
  distance: number;
  /** Equal for the prices that one template generates. */
  signature: number;
}

const MAX_BUY_BOX_BLOCKS = 15;
/** A much smaller amount beside a price is an instalment or a unit price, and not a reduction. */
const MIN_REDUCED_SHARE = 0.3;

/** Returns the amounts that are displayed for the page's own product, in document order. */
export function findVisiblePrices(page: Page, region: ProductRegion): VisiblePrice[] {
  const prices = region.blocks.flatMap((block, index): VisiblePrice[] => {
    const { box, distance } = block;
    const tokens = findPriceTokens(page, block, region.blocks[index - 1]).filter(({ node }) =>
      isVisible(node.parent as Element),
    );
    if (tokens.length === 0 || isInCard(page, region, box)) return [];
    const signature = box.signature ^ (box.parent.signature >> 1) ^ box.depth;
    return tokens.map((token) => ({
      amount: token.amount,
      currency: token.currency,
      distance,
      signature,
      ...assessPrice(token, block),
    }));
  });
  penalizeRepeatedPrices(prices);
  const cartDistance = findCartDistance(page, region) ?? NaN;
  for (const [index, price] of prices.entries()) {
    const [previous, next] = [prices[index - 1], prices[index + 1]];
    if (price.role === 'current' && [previous, next].some((other) => other && isFormerPrice(price, other)))
      price.role = 'former';
    if (price.currency === undefined) price.score -= 1.5;
    if (price.distance <= cartDistance && price.distance >= cartDistance - MAX_BUY_BOX_BLOCKS) price.score += 1.5;
    if (previous?.role === 'former' && previous.amount > price.amount && price.distance - previous.distance <= 3)
      price.score += 1;
  }
  return prices;
}

/** One template with several amounts is a listing, a price filter or a table of plans. */
function penalizeRepeatedPrices(prices: VisiblePrice[]): void {
  for (const group of Map.groupBy(prices, ({ signature }) => signature).values()) {
    const current = group.filter(({ role }) => role === 'current');
    const countDistinct = (key: 'amount' | 'distance'): number => new Set(current.map((price) => price[key])).size;
    if (countDistinct('amount') < 3 || countDistinct('distance') < 3) continue;
    for (const price of group) [price.score, price.isUnconditional] = [price.score - 3, false];
  }
}

/** A style sheet can strike out a price without any sign in the markup. Of two adjacent prices, the lower one applies. */
function isFormerPrice(price: VisiblePrice, other: VisiblePrice): boolean {
  if (other.role !== 'current' || other.amount >= price.amount || other.currency !== price.currency) return false;
  const gap = Math.abs(other.distance - price.distance);
  if (price.isRegular) return gap <= 3 && (other.isUnconditional || other.score >= price.score - 1.5);
  return gap <= 1 && price.isUnconditional && other.isUnconditional && other.amount >= MIN_REDUCED_SHARE * price.amount;
}
