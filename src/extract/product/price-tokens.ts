import { type AnyNode, type Element, isText, type Text } from 'domhandler';
import { getAncestors } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { getPurposeNames } from '../metadata/byline-blocks.ts';
import { getPageLocale } from '../values/locale.ts';
import { type Money, parseMoney } from '../values/money.ts';
import { PRICE_LABEL } from './price-roles.ts';
import type { ProductBlock } from './region.ts';

/** An amount in a text block, with the text on each side of it. */
export interface PriceToken extends Money {
  node: Text;
  before: string;
  after: string;
}

const CODES =
  'USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|RMB|HKD|TWD|KRW|SGD|INR|PKR|IDR|MYR|THB|VND|PHP|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|RSD|UAH|RUB|KZT|TRY|ILS|AED|SAR|QAR|KWD|EGP|MAD|ZAR|NGN|KES|BRL|MXN|ARS|CLP|COP';
const CURRENCY = String.raw`(?:[A-Z]{0,3}\p{Sc}|[円元원]|(?<![\p{L}])(?:${CODES}|zł|Kč|Ft|lei|лв|руб|р(?=\.)|грн|kr|Rs|Rp|RM|TL|Fr|R(?= ?\d)|đ)(?!\p{L}))`;
const AMOUNT = String.raw`\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*(?:\s?[.,]\s?\d\d(?!\d)|[.,]?\^\d\d|[.,]?[⁰¹²³⁴-⁹]{2}|[.,:][-–])?`;
const PRICE = new RegExp(
  String.raw`${CURRENCY}\.?\s?${AMOUNT}(?: (?:${CODES})\b)?|${AMOUNT}\s?${CURRENCY}(?:\d\d(?![\d.,]))?`,
  'gu',
);
const HAS_CURRENCY = new RegExp(CURRENCY, 'u');

const BARE_AMOUNT = new RegExp(String.raw`(?<=^|: )${AMOUNT}$`, 'gu');
const MAX_PRICE_ELEMENT_LENGTH = 24;

/** Returns the amounts in `block`. `previous` can hold their label or their currency symbol. */
export function findPriceTokens(page: Page, block: ProductBlock, previous: ProductBlock | undefined): PriceToken[] {
  const isLabel = previous?.distance === block.distance - 1 && previous.distance !== 0 && previous.wordCount <= 4;
  const previousText = isLabel ? collapseWhitespace(previous.texts.map(({ data }) => data).join(' ')) : '';
  // A line of its own can be a label only if it has no figure. "Free shipping" is a promise, not a label.
  let before = /\d|free/i.test(previousText) ? '' : previousText;
  const hasCurrency = block.texts.some(({ data }) => HAS_CURRENCY.test(data));
  if (!hasCurrency && !isMarkedAsPrice(block, before)) return [];
  const pattern = hasCurrency ? PRICE : BARE_AMOUNT;
  const symbol = !hasCurrency && before.length <= 3 && HAS_CURRENCY.test(before) ? before : '';
  const parts = groupPriceParts(block.texts, pattern);
  const tokens: PriceToken[] = [];
  for (const [index, { text, node }] of parts.entries()) {
    let offset = 0;
    for (const match of text.matchAll(pattern)) {
      const money = parseMoney(symbol + match[0], { locale: getPageLocale(page) });
      if (!money?.amount || (hasCurrency && !money.currency)) continue;
      before = collapseWhitespace(`${before} ${text.slice(offset, match.index)}`).slice(-60);
      offset = match.index + match[0].length;
      const after = `${text.slice(offset)} ${parts[index + 1]?.text ?? ''} ${parts[index + 2]?.text ?? ''}`;
      tokens.push({ ...money, node, before, after: collapseWhitespace(after) });
      before = match[0];
    }
    before += ` ${text.slice(offset)}`;
  }
  return tokens;
}

/** The currency can be drawn by CSS or an icon. Then only a class name or a label marks a number as a price. */
function isMarkedAsPrice({ texts, wordCount }: ProductBlock, label: string): boolean {
  if (wordCount > 3 || !texts.some(({ data }) => /\d/.test(data))) return false;
  const names = getAncestors(texts[0]!, 2).map(getPurposeNames).join(' ');
  const hasLabel =
    PRICE_LABEL.test(`${label} ${texts[0]!.data}`) && texts.some(({ data }) => /\d[.,]\d\d\s*$/.test(data));
  return hasLabel || (PRICE_LABEL.test(names) && !/qty|quantity|count|rating|review|percent|badge/.test(names));
}

/** Merges the text nodes of a price whose symbol, amount and cents are separate elements. */
function groupPriceParts(texts: Text[], pattern: RegExp): { text: string; node: Text }[] {
  const isOnePrice = (element: Element): boolean => {
    const text = element.children.length <= 9 ? readPriceElement(element) : '';
    return text.length <= MAX_PRICE_ELEMENT_LENGTH && text.match(pattern)?.[0] === text;
  };
  const parts: { text: string; node: Text }[] = [];
  let priceElement: Element | undefined;
  for (const node of texts) {
    const ancestors = getAncestors(node, 4);
    if (priceElement && ancestors.includes(priceElement)) continue;
    const isFragment = node.data.trim().length <= MAX_PRICE_ELEMENT_LENGTH && texts.length > 1;
    priceElement = isFragment ? ancestors.slice(0, 3).filter(isSmall).findLast(isOnePrice) : undefined;
    parts.push({ text: priceElement ? readPriceElement(priceElement) : collapseWhitespace(node.data), node });
  }
  return parts;
}

function isSmall(element: Element): boolean {
  return listTexts(element).length <= 9;
}

/** Two digits in an element of their own, directly after the whole amount, are its cents. */
function readPriceElement(element: Element): string {
  const [, whole, cents] =
    /^(\D{0,6}\d[\d,.\s]*?)[.,]?\|(\d\d(?:\|?[^\d|]{1,4})?)$/.exec(listTexts(element).join('|')) ?? [];
  return cents ? `${whole}^${cents}`.replaceAll('|', '') : getText(element);
}

/** Returns the non-empty texts in `node`, and stops early after ten. */
function listTexts(node: AnyNode, texts: string[] = []): string[] {
  if (isText(node)) {
    if (node.data.trim()) texts.push(node.data.trim().slice(0, 2 * MAX_PRICE_ELEMENT_LENGTH));
  } else if ('children' in node) for (const child of node.children) if (listTexts(child, texts).length > 9) break;
  return texts;
}
