import type { Element } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import type { Page } from '../../page/page.ts';
import { validateSelector, matchesSelector as matchesCss, selectAll, selectFirst } from '../../page/select.ts';
import { collapseWhitespace, getText } from '../../page/text.ts';
import { validateXPath, selectXPath } from '../../page/xpath.ts';

/** Locates a value: the text of the matched elements, or one of their attributes. */
export type FieldSelector = ({ css: string } | { xpath: string }) & { attribute?: string };

/** XPath gives strings for text nodes, attributes and scalar expressions. */
export type FieldMatch = Element | string;

export interface FieldOptions {
  /** The item that the selector is relative to. Default: the whole page. */
  scope?: Element | undefined;
  limit?: number | undefined;
}

export interface FieldValues {
  values: string[];
  /** The number of values before `limit` is applied. */
  total: number;
}

const URL_ATTRIBUTES = new Set(
  'href src action formaction poster cite data data-src data-href data-lazy-src xlink:href'.split(' '),
);

/** An XPath whose strings are an attribute's values: `//a/@href`, `(//a/@href)[1]` or `string(@href)`. */
const XPATH_ATTRIBUTE = /^(?:(?:string|normalize-space)?\()*(?![\w-]+\()(?:.*\/)?@([\w:-]+)(?:\)(?:\[[\w()]+\])?)*$/s;

const TEXTLESS_ELEMENTS = 'img, svg, video, audio, canvas, iframe, source, input, textarea, meta, link, br, hr';

/** Reads `img.hero@src`. An `@` that is escaped, or inside brackets or quotes, belongs to the CSS. */
export function parseFieldSelector(text: string): FieldSelector & { css: string } {
  const suffix = /(?<!\\)@([A-Za-z_][\w:.-]*)\s*$/.exec(text);
  if (!suffix) return { css: text.trim() };
  return { css: text.slice(0, suffix.index).trim() || ':scope', attribute: suffix[1]! };
}

export function getSelectorExpression(selector: FieldSelector): string {
  return 'css' in selector ? selector.css : selector.xpath;
}

/** Throws INPUT_INVALID for a malformed selector. `label` prefixes the message, as in `Field "price"`. */
export function checkFieldSelector(selector: FieldSelector, label: string): void {
  try {
    if ('css' in selector) validateSelector(selector.css);
    else validateXPath(selector.xpath);
  } catch (error) {
    if (!(error instanceof GleanerError)) throw error;
    throw new GleanerError('INPUT_INVALID', `${label}: ${error.message}`, error.details, { cause: error });
  }
}

export function readField(page: Page, selector: FieldSelector, { scope, limit }: FieldOptions = {}): FieldValues {
  return getMatchValues(page, matchField(page, selector, scope), selector, limit);
}

/** Returns the selector's matches, excluding elements that lack `selector.attribute`. */
export function matchField(page: Page, selector: FieldSelector, scope?: Element): FieldMatch[] {
  const root = scope ?? page.document;
  const matches: FieldMatch[] = 'css' in selector ? selectAll(root, selector.css) : selectXPath(root, selector.xpath);
  const { attribute } = selector;
  return matches.filter((match) => {
    // XPath `text()` also matches the whitespace between tags, which is never the intended value.
    if (typeof match === 'string') return match.trim() !== '';
    return attribute === undefined || getAttribute(match, attribute) !== undefined;
  });
}

export function getMatchValues(
  page: Page,
  matches: readonly FieldMatch[],
  selector: FieldSelector,
  limit?: number,
): FieldValues {
  return {
    values: matches.slice(0, limit).map((match) => getMatchValue(page, match, selector)),
    total: matches.length,
  };
}

/** Whether an element is complete without any text, as an image is. */
export function isTextless(element: Element): boolean {
  return matchesCss(element, TEXTLESS_ELEMENTS) || selectFirst(element, TEXTLESS_ELEMENTS) !== undefined;
}

/** Looks up `name` exactly and then in lower case, because SVG and XML attribute names are case-sensitive. */
export function getAttribute({ attribs }: Element, name: string): string | undefined {
  const key = Object.hasOwn(attribs, name) ? name : name.toLowerCase();
  return Object.hasOwn(attribs, key) ? attribs[key] : undefined;
}

export function getMatchValue(page: Page, match: FieldMatch, selector: FieldSelector): string {
  if (typeof match === 'string') {
    const attribute = XPATH_ATTRIBUTE.exec(getSelectorExpression(selector).trim())?.[1];
    return attribute === undefined ? collapseWhitespace(match) : resolveAttributeValue(page, attribute, match);
  }
  const { attribute } = selector;
  return attribute === undefined
    ? getText(match)
    : resolveAttributeValue(page, attribute, getAttribute(match, attribute) ?? '');
}

function resolveAttributeValue(page: Page, name: string, raw: string): string {
  const value = raw.trim();
  return value !== '' && URL_ATTRIBUTES.has(name.toLowerCase()) ? (page.resolveUrl(value) ?? value) : value;
}
