import type { FieldSelector } from '../../network/types.ts';
import type { PageActivity } from './activity.ts';

/**
 * How much content has rendered.
 * - `found`: every selector has a value.
 * - `filled`: the page has text, and there are no selectors.
 * - `sparse`: the same, with as little text as an interstitial.
 * - `incomplete`: a selector has no value, or a placeholder is visible.
 * - `blank`: the page has no text, or a selector matches only placeholders.
 */
export type LoadStage = 'found' | 'filled' | 'sparse' | 'incomplete' | 'blank';

export function getRoots(activity: PageActivity): ParentNode[] {
  return [document, ...activity.shadowRoots.filter((root) => root.isConnected)];
}

export function queryAll(roots: ParentNode[], selector: string): Element[] {
  return roots.flatMap((root) => [...root.querySelectorAll(selector)]);
}

/** Grows when content arrives, but not when a clock ticks or a poll redraws the same content. */
export function measureContent(roots: ParentNode[]): number {
  let size = 0;
  for (const root of roots) {
    const text = (root === document ? document.body : root)?.textContent ?? '';
    size += text.length + root.querySelectorAll('*').length;
  }
  return size;
}

export function readFieldValues(selector: FieldSelector, roots: ParentNode[]): string[] {
  const textless = 'img, svg, video, audio, canvas, iframe, input, textarea, select, meta, link';
  return matchSelector(selector, roots).map((node) => {
    if (!(node instanceof Element)) return (node.textContent ?? '').trim();
    if (selector.attribute === 'value' && node.matches('input')) return (node as HTMLInputElement).value.trim();
    if (selector.attribute) return (node.getAttribute(selector.attribute) ?? '').trim();
    const text = (node.textContent + (node.shadowRoot?.textContent ?? '')).trim();
    return text || (node.matches(textless) ? node.localName : '');
  });
}

/** A selector that Chromium does not support matches nothing, so the wait lasts until the page is idle. */
export function matchSelector(selector: FieldSelector, roots: ParentNode[]): Node[] {
  try {
    if ('css' in selector) return queryAll(roots, selector.css);
    const result = document.evaluate(selector.xpath, document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return [...Array(result.snapshotLength).keys()].map((index) => result.snapshotItem(index)!);
  } catch {
    return [];
  }
}

export function getFieldStage(
  fields: string[][],
  isPlaceholder: (text: string) => boolean,
  isFiller: (text: string) => boolean,
): LoadStage {
  const isValue = (text: string): boolean => text !== '' && !isPlaceholder(text) && !isFiller(text);
  const unfilled = fields.filter((values) => !values.some(isValue) || values.some(isPlaceholder));
  if (unfilled.length === 0) return 'found';
  return unfilled.some((values) => values.some(isPlaceholder) && !values.some(isValue)) ? 'blank' : 'incomplete';
}

export function getPageStage(roots: ParentNode[], isPlaceholder: (text: string) => boolean): LoadStage {
  const minFilledLength = 300;
  const nonContentTag = /^(script|style|noscript|title|option)$/;
  let textLength = 0;
  let hasPlaceholder = queryAll(roots, '[aria-busy=true]').some((element) => element.checkVisibility());
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const text = node.nodeValue!.trim();
      const parent = node.parentElement;
      if (!text || (parent && nonContentTag.test(parent.localName))) continue;
      if (isPlaceholder(text)) hasPlaceholder ||= parent?.checkVisibility() ?? true;
      else textLength += text.length;
    }
  }
  if (textLength === 0 && window === top && !document.querySelector('iframe, frame')) return 'blank';
  if (hasPlaceholder) return 'incomplete';
  return textLength < minFilledLength ? 'sparse' : 'filled';
}
