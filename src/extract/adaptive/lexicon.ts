import type { Element } from 'domhandler';

/** Attributes whose value says what an element is, as a class does. */
export const NAMING_ATTRIBUTES: readonly string[] =
  'itemprop data-testid data-test-id data-test data-qa data-cy data-field property name'.split(' ');

/** FNV-1a, truncated to 26 bits so that a feature with its channel is a small integer. Stored, so never change it. */
export function hashText(text: string): number {
  let code = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) code = Math.imul(code ^ text.charCodeAt(index), 0x01000193);
  return (code ^ (code >>> 26)) & 0x3ffffff;
}

export function combineHashes(first: number, second: number): number {
  return Math.imul(Math.imul(first, 0x01000193) ^ second, 0x9e3779b1) >>> 6;
}

export function getClasses({ attribs }: Element): string[] {
  return attribs.class?.match(/\S+/g) ?? [];
}

/** The classes, the id and the naming attributes. */
export function getElementNames(element: Element): string[] {
  const names = getClasses(element);
  for (const name in element.attribs) {
    if (name === 'id' || NAMING_ATTRIBUTES.includes(name)) names.push(element.attribs[name]!);
  }
  return names;
}

/** `productPrice__v2` gives product, price, v and 2. */
export function splitName(name: string): string[] {
  return (name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\d+/gu) ?? []).map((word) => word.toLowerCase());
}

/** Words without numbers. Scripts that put no space between words give pairs of characters. */
export function splitWords(text: string): string[] {
  return text.match(/[\u3040-\u30ff\u3400-\u9fff]{1,2}|\p{L}{2,}/gu) ?? [];
}

/** The words and numbers of a label, hashed. */
export function hashWords(text: string | undefined): number[] | undefined {
  return text?.match(/[\p{L}\d]+/gu)?.map(hashText);
}

export type ValueKind = 'money' | 'number' | 'text' | 'blank';

const CURRENCY =
  /\p{Sc}|(?<!\p{L})(?:usd|eur|gbp|jpy|cad|aud|chf|inr|sek|nok|dkk|pln|kr|zł|kč|rs|руб)(?!\p{L})|[円元]/u;

/** `text` is in lower case. A sentence that mentions a number is still text. */
export function classifyValue(text: string): ValueKind {
  if (text === '') return 'blank';
  if (text.length > 40 || !/\d/.test(text) || text.replace(/\P{L}/gu, '').length > 12) return 'text';
  return CURRENCY.test(text) ? 'money' : 'number';
}

/** Bit flags for values that are not the page's own, current value. */
export const ROLES = { former: 1, fee: 2, aside: 4, notice: 8 } as const;

const FORMER =
  /\b(?:old|was|strike\w*|struck|crossed|compare|original|previous|regular|rrp|msrp|uvp|statt|list price|line through)\b/;
const FEE = /\b(?:shipping|delivery|postage|sav(?:e|ings?)|off|over|deposit|fee|instal+ments?|(?:sub)?total)\b/;
const ASIDE =
  /\b(?:related|recommend\w*|similar|upsells?|cross ?sells?|also|recently|sponsored|sidebar|footer|banner|promo|advert\w*|minicart)\b/;

/** Words that can accompany an amount without changing its meaning. */
export const PRICE_WORDS = new RegExp(
  `${CURRENCY.source}|\\b(?:(?:in|ex)[ck]l?\\.? \\w+|price|preis|prix|precio|now|only|from|ab|sale|our|your|each|buy|us|ca|au|nz)\\b`,
  'gu',
);

/** Class names of notices inside the content. */
export const NOTICE_NAME = /\b(?:banner|notice|announcement|alert|badge|ribbon|ad|cookies?|newsletter)\b/;

/** Typical banner text. */
export const NOTICE = /\b(?:cookies?|newsletter|subscribe|sign up|sale|free (?:shipping|delivery|returns))\b|% off\b/;

/** Returns the roles that the lower-case words of a name, a label or a heading indicate. */
export function getRolesFromWords(text: string): number {
  // `has-sidebar` and `empty-footer` describe a container's state, and `card-footer` is part of an item.
  const words = text.replace(
    /\b(?:(?:no|has|with|without|empty) (?:sidebar|footer|banner|promo|related)|(?:entry|post|card|article|item|product) footer)\b/g,
    '',
  );
  return (
    (FORMER.test(words) ? ROLES.former : 0) | (FEE.test(words) ? ROLES.fee : 0) | (ASIDE.test(words) ? ROLES.aside : 0)
  );
}

export function getRolesFromTag({ name, attribs, parent }: Element): number {
  if (name === 'del' || name === 's' || name === 'strike' || attribs.style?.includes('line-through'))
    return ROLES.former;
  const isPageFooter = name === 'footer' && (parent as Element | null)?.name !== 'article';
  return name === 'aside' || isPageFooter || name === 'nav' ? ROLES.aside : 0;
}
