import type { Text } from 'domhandler';
import { getAncestors } from '../../page/matcher.ts';
import { getPurposeNames } from '../metadata/byline-blocks.ts';
import type { ProductBlock } from './region.ts';

/** `other` is an amount that is not a price of the product: an instalment, a saving, a fee or a unit price. */
export type PriceRole = 'current' | 'former' | 'other';

export interface PriceAssessment {
  role: PriceRole;
  /** How prominent the amount is as the product's price. */
  score: number;
  /** Labelled as the regular price, which is the current one unless a lower price accompanies it. */
  isRegular: boolean;
  /** Labelled as the current price, or without any words around it. */
  isUnconditional: boolean;
}

const FORMER_NAME =
  /old|\bwas|[-_]was|wasprice|compare|list[-_]?price|price[-_]{0,2}list|msrp|rrp|strike|line-through|cross|origin|previous|before|retail/;
const REGULAR_NAME = /regular|standard|normal|base/;
const OTHER_NAME =
  /sav(?:e|ing)|instal|financ|klarna|afterpay|affirm|monthly|shipping|delivery|unit[-_]{0,2}price|price[-_]{0,2}(?:per|unit)|per[-_]?unit|coupon|warrant|protection|add-?on|accessor|bundle|subtotal|mini-?cart|reward|trade-?in/;
const CURRENT_NAME = /sale|current|final|special|\bnow|[-_]now|\bour|actual|offer|selling|to-?pay/;
const FORMER_LABEL =
  /(?<!\p{L})(?:was|rrp|msrp|srp|list|retail|original(?:ly)?|old|previous(?:ly)?|compare at|statt|uvp|vorher|ursprünglicher|avant|au lieu de|antes|prima|m\.r\.p|mrp|adviesprijs|старая|原价|通常価格)(?!\p{L})[^\d]{0,16}$/iu;
const REGULAR_LABEL = /(?<!\p{L})(?:reg(?:ular)?|normal\p{L}*|habituel)(?!\p{L})[^\d]{0,12}$/iu;
const CURRENT_LABEL =
  /(?<!\p{L})(?:now|sale|current|special|our|your|you pay|jetzt|nur|aktueller|maintenant|ahora)(?!\p{L})[^\d]{0,12}$/iu;
export const PRICE_LABEL = /price|preis|prix|precio|prezzo|preço|prijs|pris|cena|цена|価格|价格|가격/i;
const OTHER_LABEL =
  /(?:(?<!\p{L})(?:save[sd]?|savings?|sparen|ersparnis|économisez|ahorra|risparmi|rebates?|discount|over|above|under|spend|orders?|shipping|delivery|versand\p{L}*|livraison|envío|deposit|as low as|(?:payments?|instal\p{L}+|raten|cuotas|rate|fois) (?:of|à|von|de|da))(?!\p{L})[^\d.!]{0,14}|\d\s?[x×]\s?(?:de )?|(?:^|[^\d\s])\s?[-−+]\s?)$/iu;
const OTHER_SUFFIX =
  /^[\s*)]{0,3}(?:(?:\/|per |pro |par |al |a |im |в )\s?(?:\d+\s?)?(?:mo|mth|mon\p{L}*|mois|mes\p{L}*|мес\p{L}*|wk|week|kg|g|l|ml|oz|fl|lb|lit\p{L}+|count|月)(?!\p{L})|(?:off|shipping|delivery|versand|monthly|monatlich|mtl|rebate|savings?|coupon|or more|with (?:klarna|affirm|afterpay))(?!\p{L})|[x×]\s?\d)/iu;
const NET_PRICE = /\b(?:ex(?:cl\w*|c)?\.? (?:vat|tax|gst|btw)|(?:exkl|zzgl)\.? (?:\d+ ?% )?mwst|netto|HT\b)/i;

/** Classifies and scores the amount in `node` by its markup, its position and the text `before` and `after` it. */
export function assessPrice(
  { node, before, after }: { node: Text; before: string; after: string },
  block: ProductBlock,
): PriceAssessment {
  const ancestors = getAncestors(node, 5);
  // These words contain "old" or "our".
  const names = ancestors.map((element) =>
    `${getPurposeNames(element)} ${element.attribs.style ?? ''}`.replace(/[bhgs]old|colou?r/g, ''),
  );
  const nearNames = names
    .slice(0, block.texts.length > 1 ? 2 : 3)
    .filter((name) => !/\b(?:has|with|no|on)[-_]/.test(name))
    .join(' ');
  const hasTag = (pattern: RegExp): boolean => ancestors.some(({ name }) => pattern.test(name));
  const isStruck = hasTag(/^(?:del|s|strike)$/);
  const hasCurrentLabel = CURRENT_LABEL.test(before);
  const isCurrent = hasCurrentLabel || CURRENT_NAME.test(names[0]!) || hasTag(/^ins$/);
  const isFormer =
    isStruck || (FORMER_LABEL.test(before) && !hasCurrentLabel) || (FORMER_NAME.test(nearNames) && !isCurrent);
  const isRangeEnd = /\d\S{0,3} ?(?:[-–—~]|to|bis) ?$/.test(before) && !isStruck;
  const isOtherAmount =
    OTHER_SUFFIX.test(after) || OTHER_LABEL.test(before) || OTHER_NAME.test(isCurrent ? names[0]! : nearNames);

  const { distance, containerSize, wordCount, headingCount } = block;
  let score = 3 - 0.6 * Math.log2(1 + (distance < 0 ? -3 * distance : distance));
  score -= 0.25 * Math.log2(Math.max(1, containerSize / 20)) + 0.75 * Math.min(headingCount, 3);
  if (PRICE_LABEL.test(names.slice(0, 4).join(' '))) score += 2;
  if (PRICE_LABEL.test(before.slice(-20))) score += 1;
  if (isCurrent) score += 1;
  const isNet =
    after.search(NET_PRICE) >= 0 ? after.search(NET_PRICE) <= 2 : !/\d/.test(before) && NET_PRICE.test(before);
  if (isNet) score -= 2;
  score += wordCount <= 5 ? 1 : wordCount > 10 && !PRICE_LABEL.test(names[0]!) ? -1.5 : 0;
  const ownText = `${before.replace(/.*\d\S*/, '')} ${after.replace(/\d.*/, '')}`;
  return {
    role: isRangeEnd || isOtherAmount || hasTag(/^(?:code|pre)$/) ? 'other' : isFormer ? 'former' : 'current',
    score,
    isRegular: !isCurrent && (REGULAR_LABEL.test(before) || REGULAR_NAME.test(nearNames) || /^de:?$/i.test(before)),
    isUnconditional: !isNet && (isCurrent || !/\p{L}{4}|\//u.test(ownText)),
  };
}
