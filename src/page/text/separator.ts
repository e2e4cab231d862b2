// Decides what stands between two pieces of text that touch in the markup but belong to different elements.

import { type AnyNode, type Element, isTag } from 'domhandler';
import { getAttribute, getRawText } from '../nodes.ts';
import type { DocumentStyles } from '../style/document-styles.ts';
import { SPACED_TAGS } from './tags.ts';

export interface TextBoundary {
  /** The last two pieces of text before the boundary, concatenated. */
  before: string;
  after: string;
  /** The elements that end at the boundary and those that start there. An element without text is in `exited`. */
  exited: readonly Element[];
  entered: readonly Element[];
}

const CURRENCY = String.raw`(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF|kr|lei)\b|zł|Kč)`;
const AMOUNT_AFTER_CURRENCY = new RegExp(String.raw`${CURRENCY} ?\d+(?:[., ]\d{3})*[.,]?$`, 'u');
const STARTS_WITH_CURRENCY = new RegExp(String.raw`^\s*${CURRENCY}`, 'u');
const STRUCK_TAG = /^(?:del|s|strike)$/;
const CENTS_CLASS = /cent(?!er|re)|fraction|decimal/i;

/** The longest suffix of `before` that any rule examines. */
const CONTEXT_LENGTH = 24;
const SUPERSCRIPT_DIGITS = '⁰¹²³⁴⁵⁶⁷⁸⁹';

/** Returns `after` with the separator that it needs in front: nothing, a space, a decimal mark, `^` or `_`. */
export function separateText(boundary: TextBoundary, styles: DocumentStyles): string {
  const { after, exited, entered } = boundary;
  const before = boundary.before.slice(-CONTEXT_LENGTH);
  if (isJoinedByPunctuation(before, after)) return after;
  const isScript = (element: Element): boolean =>
    element.name === 'sup' || element.name === 'sub' || styles.getInlineLayout(element) === 'raised';

  if (/^[-+−]?\d/.test(after) && /[\p{L}\d)]$/u.test(before)) {
    const script = entered.find(isScript);
    const followsDigit = /\d$/.test(before);
    if (followsDigit && isCents(before, after, script ?? entered.find(isSmallPrint))) {
      return (/\.\d{3}$/.test(before) ? ',' : '.') + after;
    }
    if (script?.name === 'sub') return followsDigit ? `_${after}` : after;
    if (script && (isNumerator(script) || entered.some(({ name }) => name === 'a'))) return ` ${after}`;
    if (script && followsDigit) return `^${after}`;
    if (script?.name === 'sup') {
      return /^\d+$/.test(after) ? after.replace(/\d/g, (digit) => SUPERSCRIPT_DIGITS[Number(digit)]!) : `^${after}`;
    }
  }
  const crossed = [...exited, ...entered];
  const joinsNumbers = /\d$/.test(before) && /^[\d\p{Sc}]/u.test(after);
  const joinsWords = /[\p{L}\d\p{Sc}]$/u.test(before) && /^[\p{L}\d\p{Sc}]/u.test(after);
  // The tests that need no cascade come first.
  const isSpaced =
    crossed.some(({ name }) => SPACED_TAGS.has(name) || (joinsWords && STRUCK_TAG.test(name))) ||
    isBetweenLinks(boundary) ||
    isLikelySpaced({ ...boundary, before }, styles) ||
    (joinsNumbers && crossed.some((element) => isScript(element) || getAttribute(element, 'aria-hidden') === 'true')) ||
    crossed.some((element) => isSpacedByStyle(element, crossed.length, styles));
  return isSpaced ? ` ${after}` : after;
}

/** A layout may put each part of `$13.27` or of a sentence in a box of its own; the parts still belong together. */
function isJoinedByPunctuation(before: string, after: string): boolean {
  if (/^[.,;:!?)\]%”’。、，）]+(?: |$)/.test(after) || /[([“‘（]$/.test(before)) return true;
  if (/^[.,]\d/.test(after)) return /\d$/.test(before);
  if (/^\d/.test(after) && /(?<!\d ?)\p{Sc}$/u.test(before)) return true;
  if (/^\d\d(?!\d)/.test(after) && /\d[.,]$/.test(before))
    return after.length === 2 || AMOUNT_AFTER_CURRENCY.test(before);
  // A drop cap.
  return /^\p{Lu}$/u.test(before) && /^\p{Ll}/u.test(after);
}

function isSmallPrint({ name, attribs }: Element): boolean {
  return name === 'small' || CENTS_CLASS.test(attribs.class ?? '');
}

/** Two raised or small digits after a whole amount, next to a currency: `$13<sup>27</sup>` or `13<sup>27</sup> €`. */
function isCents(before: string, after: string, element: Element | undefined): boolean {
  if (!element || element.name === 'sub' || !/^\d\d(?![\d.,%])/.test(after) || /[.,]\d\d?$/.test(before)) return false;
  if (after.length > 2) return STARTS_WITH_CURRENCY.test(after.slice(2));
  return AMOUNT_AFTER_CURRENCY.test(before) || STARTS_WITH_CURRENCY.test(getFollowingText(element));
}

/** The `1` of `3<sup>1</sup>/<sub>2</sub>`. */
function isNumerator(element: Element): boolean {
  return /^[/⁄]$/.test(getFollowingText(element)) && (element.next?.next as Element | null)?.name === 'sub';
}

/** The text of the next sibling that has any, within two nodes. */
function getFollowingText({ next }: AnyNode): string {
  const getShallowText = (node: AnyNode | null | undefined): string =>
    !node || (isTag(node) && node.children.some(isTag)) ? '' : getRawText(node).trim();
  return getShallowText(next) || getShallowText(next?.next);
}

function isSpacedByStyle(element: Element, crossedCount: number, styles: DocumentStyles): boolean {
  const { name } = element;
  // The padding of a highlight is decoration: `<code>Promise</code>s` is one word.
  if (crossedCount === 1 && (name === 'code' || name === 'mark')) return false;
  const layout = styles.getInlineLayout(element);
  return layout === 'spaced' || layout === 'offscreen';
}

function isBetweenLinks({ exited, entered }: TextBoundary): boolean {
  const [first, second] = [exited, entered].map((elements) => elements.find(({ name }) => name === 'a'));
  return first !== undefined && second !== undefined && getAttribute(first, 'href') !== getAttribute(second, 'href');
}

/**
 * Where the styles are unknown, adjacent elements with a class are assumed to be spaced if a new word or number starts
 * between them, as in `<span class=label>Reviews</span><span class=count>12</span>`.
 */
function isLikelySpaced({ before, after, exited, entered }: TextBoundary, styles: DocumentStyles): boolean {
  if (exited.length === 0 || entered.length === 0) return false;
  if (styles.isXml) return true;
  const startsWord = /[\p{Ll}\d.:%)]$/u.test(before) && /^[\p{Lu}\d\p{Sc}]/u.test(after) && !/\d[.:]$/.test(before);
  const hasClass = exited.at(-1)!.attribs.class !== undefined || entered[0]!.attribs.class !== undefined;
  return startsWord && hasClass && styles.isIncomplete;
}
