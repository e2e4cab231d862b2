import { type Element, isText } from 'domhandler';
import type { Page } from '../../page/page.ts';
import { type FieldSelector, type FieldMatch, getMatchValue } from '../fields/selector.ts';
import { generateSelector } from './selector-generator.ts';

/** A selector split into its element part and its value part: of `//a/@href`, only `//a` can be relocated. */
export interface RelocationTarget {
  elements: FieldSelector;
  /** Returns what the whole selector would match for `element`. */
  getMatches(element: Element): FieldMatch[];
  /** The whole selector, rewritten for these elements. */
  rewriteSelector(elements: readonly Element[], scopes: readonly Element[] | undefined): string | undefined;
}

export function createRelocationTarget(page: Page, selector: FieldSelector): RelocationTarget {
  if ('css' in selector) {
    const suffix = selector.attribute === undefined ? '' : `@${selector.attribute}`;
    return {
      elements: selector,
      getMatches: (element) => [element],
      rewriteSelector: (elements, scopes) => generateSelector(page, elements, scopes)?.concat(suffix),
    };
  }
  const inner = /^\s*(?:string|normalize-space)\((.+)\)\s*$/s.exec(selector.xpath)?.[1];
  const [, xpath = '', text, attribute] = /^(.*?)(?:(\/\/?text\(\))|\/@([\w:-]+))?$/s.exec(
    (inner ?? selector.xpath).trim(),
  )!;
  const elements = { xpath: xpath || '.', attribute: attribute ?? selector.attribute };
  return {
    elements,
    getMatches(element) {
      if (text === '/text()' && getDirectTexts(element).length > 0) return getDirectTexts(element);
      return [text || attribute || inner ? getMatchValue(page, element, elements) : element];
    },
    rewriteSelector(found, scopes) {
      const textStep = text === '/text()' && found.every((element) => getDirectTexts(element).length > 0) ? text : '';
      return generateSelector(page, found, scopes, 'xpath')?.concat(attribute ? `/@${attribute}` : textStep);
    },
  };
}

function getDirectTexts(element: Element): string[] {
  return element.children.flatMap((child) => (isText(child) && child.data.trim() !== '' ? child.data : []));
}
