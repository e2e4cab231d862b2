// Decides which elements contribute nothing to the text of their ancestors.

import { type AnyNode, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { getElementIndex } from '../elements.ts';
import { getParentElement, getPreviousElement } from '../matcher.ts';
import { getAttribute, getRootNode, isIndentation, memoizeOnTree } from '../nodes.ts';
import type { DocumentStyles } from '../style/document-styles.ts';
import { BLOCK_TAGS, FALLBACK_TAGS, NON_RENDERED_TAGS } from './tags.ts';

/** Hidden text up to this length is a notice or a stale value, such as "Sold out". Longer text is collapsed content. */
const MAX_NOTICE_LENGTH = 500;
/** The limit for a likely panel: a block after a toggle, first in a hidden parent, or with its space reserved. */
const MAX_NOTICE_LENGTH_IN_PANEL = 60;
/** Bounds the work of `sampleText` in a subtree with many nodes and little text. */
const MAX_SAMPLED_NODES = 1000;

const OMITTED_TAGS = NON_RENDERED_TAGS.union(FALLBACK_TAGS);
const EXPANDABLE_CLASS = /accordion|collaps|answer|spoiler|expand|faq|toggle|(?:\b|_)tab(?!le)/i;
/** Scroll animations and carousels hide content until it is its turn to appear. */
const ANIMATED_CLASS = /animat|reveal|carousel|slide|elementor-invisible|\b(?:wow|aos|fade)\b/i;
const DIALOG_NAME = /modal(?![a-z])|pop-?up|lightbox/i;
const TOGGLE_TAG = /^(?:h[1-6]|button|dt|label|summary)$/;

/** Whether the element is not rendered, is hidden, or repeats adjacent text. */
export function isOmitted(element: Element, styles: DocumentStyles): boolean {
  const { name } = element;
  if (styles.isXml) return NON_RENDERED_TAGS.has(name);
  if (OMITTED_TAGS.has(name)) return true;
  // An empty element has no text to hide, and the shapes of an icon have long attributes that need not be parsed.
  if (element.children.length === 0 && name !== 'img' && name !== 'input' && name !== 'br') return false;
  if (name === 'a' && getAttribute(element, 'href')?.[0] === '#' && isPermalinkSign(element)) return true;
  if (getAttribute(element, 'aria-hidden') === 'true' && isVisualDuplicate(element, styles)) return true;
  const hidingProperty = styles.getHidingProperty(element);
  return hidingProperty !== undefined && !isCollapsedContent(element, hidingProperty === 'visibility', styles);
}

function isPermalinkSign(link: Element): boolean {
  return getAttribute(link, 'href') !== '#' && /^[#¶§🔗\uF0C1]$/u.test(sampleText(link, 4) ?? '');
}

/** A closed tab, accordion panel or the like, by its own attributes. */
export function isExpandable(element: Element): boolean {
  const role = getAttribute(element, 'role');
  if (role === 'tabpanel' || role === 'region' || getAttribute(element, 'hidden') === 'until-found') return true;
  return EXPANDABLE_CLASS.test(getAttribute(element, 'class') ?? '');
}

/** Whether a hidden element is content that the reader can open, or that a script is about to show. */
function isCollapsedContent(element: Element, keepsItsSpace: boolean, styles: DocumentStyles): boolean {
  const { name, attribs } = element;
  const document = getRootNode(element);
  if (attribs.hidden === 'until-found' || memoizeOnTree(document, findLandmarkAncestors).has(element)) return true;
  if (attribs.id !== undefined && memoizeOnTree(document, findControlledIds).has(attribs.id)) return true;
  if (isDialog(element)) return false;
  // React streams content in a hidden holder, which stays if the page has no boundary for it.
  if (attribs.id?.startsWith('S:')) return true;
  // Frameworks hide a custom element until it is defined, and MediaWiki hides MathML beside its image.
  if (name.includes('-') || element.children.find(isTag)?.name === 'math') return true;
  if (!BLOCK_TAGS.has(name)) return sampleText(element, MAX_NOTICE_LENGTH) === undefined;
  if (isExpandable(element) || ANIMATED_CLASS.test(attribs.class ?? '')) return true;
  if (keepsItsSpace && /^h[1-6]$/.test(name)) return true;
  let previous = getPreviousElement(element);
  if (previous && NON_RENDERED_TAGS.has(previous.name)) previous = getPreviousElement(previous);
  const parent = getParentElement(element);
  const isLikelyPanel =
    keepsItsSpace || (previous ? isToggle(previous) : parent !== undefined && styles.isHidden(parent));
  return sampleText(element, isLikelyPanel ? MAX_NOTICE_LENGTH_IN_PANEL : MAX_NOTICE_LENGTH) === undefined;
}

/** A closed dialog interrupts the page when it opens; it is not part of the content around it. */
function isDialog({ name, attribs }: Element): boolean {
  if (
    name === 'dialog' ||
    attribs.popover !== undefined ||
    attribs['aria-modal'] === 'true' ||
    attribs.role?.endsWith('dialog')
  )
    return true;
  return DIALOG_NAME.test(`${attribs.id ?? ''} ${attribs.class ?? ''}`);
}

/** Whether an element looks like the header of an accordion panel: it is or starts with a heading or a button, or asks a question. */
function isToggle(element: Element, depth = 0): boolean {
  if (TOGGLE_TAG.test(element.name) || getAttribute(element, 'aria-expanded') || isExpandable(element)) return true;
  if (depth === 0 && sampleText(element, MAX_NOTICE_LENGTH)?.endsWith('?')) return true;
  const first = element.children.find(isTag);
  return depth < 2 && first !== undefined && isToggle(first, depth + 1);
}

/** The ids that a control or an in-page link refers to. */
function findControlledIds(document: ParentNode): Set<string> {
  const ids = new Set<string>();
  for (const element of getElementIndex(document).all) {
    if (element.children.length === 0 && element.name !== 'button') continue;
    const href = getAttribute(element, 'href');
    const controls = getAttribute(element, 'aria-controls');
    if (href?.[0] === '#') ids.add(href.slice(1));
    if (controls) for (const id of controls.split(' ')) ids.add(id);
  }
  return ids;
}

/** Some pages hide everything until a script has run, so the wrappers of the main landmark always count as visible. */
function findLandmarkAncestors(document: ParentNode): Set<AnyNode> {
  const { byName } = getElementIndex(document);
  const ancestors = new Set<AnyNode>();
  const landmark = byName.get('main')?.[0] ?? byName.get('h1')?.[0]?.parent ?? byName.get('body')?.[0];
  for (let node = landmark; node; node = node.parent ?? undefined) ancestors.add(node);
  return ancestors;
}

/** The longest run of adjacent `aria-hidden` elements that is compared with its neighbours, in each direction. */
const MAX_RUN_LENGTH = 8;

/**
 * Whether an `aria-hidden` element, together with its `aria-hidden` siblings, repeats the text that an adjacent node
 * gives to screen readers. That node is the one to keep: it has the punctuation that the visual copy draws with CSS.
 */
function isVisualDuplicate(element: Element, styles: DocumentStyles): boolean {
  if (getAttribute(element, 'class') === 'katex-html') return true;
  if (element.name === 'img') return getPreviousElement(element)?.children.find(isTag)?.name === 'math';
  let text = sampleText(element, MAX_NOTICE_LENGTH) ?? '';
  if (text === '') return false;
  const neighbours: AnyNode[] = [];
  for (const direction of ['prev', 'next'] as const) {
    let node = element[direction];
    for (let count = 0; node && count < MAX_RUN_LENGTH; node = node[direction], count++) {
      const sample = sampleText(node, MAX_NOTICE_LENGTH);
      if (sample === undefined) break;
      if (isTag(node) && getAttribute(node, 'aria-hidden') === 'true')
        text = direction === 'prev' ? sample + text : text + sample;
      else if (sample !== '' && neighbours.push(node)) break;
    }
  }
  const key = getAlphanumerics(text) || text;
  return neighbours.some((node) => {
    if (isTag(node) && styles.isHidden(node)) return false;
    const words = sampleText(node, MAX_NOTICE_LENGTH)!.split(' ');
    const keys = words.map((word) => getAlphanumerics(word) || (key === text ? word : ''));
    if (keys.join('') === key) return true;
    return isTag(node) && containsWords(keys, key) && styles.getInlineLayout(node) === 'offscreen';
  });
}

function getAlphanumerics(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+/gu, '').toLowerCase();
}

/** Whether some consecutive `words` concatenate to `key`. */
function containsWords(words: string[], key: string): boolean {
  return words.some((_, start) => {
    let length = 0;
    for (let index = start; index < words.length && key.startsWith(words[index]!, length); index++) {
      if ((length += words[index]!.length) === key.length) return true;
    }
    return false;
  });
}

/** The text nodes under `root` with whitespace collapsed, or undefined if they exceed `maxLength`. Ignores styles. */
function sampleText(root: AnyNode, maxLength: number): string | undefined {
  let text = '';
  let nodeCount = 0;
  const append = (node: AnyNode): boolean => {
    if (isText(node) && !isIndentation(node) && node.data.trim() !== '')
      text += node.data.replace(/\s\s+|[^\S ]/g, ' ');
    if (++nodeCount > MAX_SAMPLED_NODES || text.length > maxLength + 2) return false;
    return !isTag(node) || NON_RENDERED_TAGS.has(node.name) || node.name === 'svg' || node.children.every(append);
  };
  return append(root) ? text.trim() : undefined;
}
