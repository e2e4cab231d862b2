import { type Element, isTag, isText, type ParentNode } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { createArray, getAttribute, isIndentation } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace, getText, NON_RENDERED_TAGS } from '../../page/text.ts';
import { getMetaContent } from '../metadata/meta-tags.ts';
import { findClosest, findMainLandmark, isBoilerplate, isBoilerplateLandmark, isHiddenByMarkup } from './landmarks.ts';

/** A page with more visible characters than this outside its boilerplate is content, whatever else it shows. */
const MAX_BRIEF_LENGTH = 1200;
const MIN_PARAGRAPH_LENGTH = 60;

/** What a page with little text shows outside its boilerplate. Walls and error pages are all of this size. */
export interface BriefContent {
  /** All visible text nodes, in document order. */
  texts: string[];
  /** The text outside headings, links and forms. */
  prose: string;
  /** The segments of `<title>`, and the text of the first `<h1>` and `<h2>` elements. */
  titles: string[];
  /** The visible elements, in document order. */
  elements: Element[];
  isNoIndex: boolean;
}

interface Collector extends Pick<BriefContent, 'texts' | 'prose' | 'elements'> {
  length: number;
}

const NON_PROSE_TAGS = new Set(['a', 'button', 'form', 'label', 'h1', 'h2', 'h3']);

/** Returns undefined if the page has more than `MAX_BRIEF_LENGTH` characters of content. */
export function readBriefContent(page: Page): BriefContent | undefined {
  if (hasLongProse(page)) return undefined;
  const collector: Collector = { texts: createArray(), prose: '', elements: createArray(), length: 0 };
  collectContent(findMainLandmark(page) ?? page.document, collector, true);
  if (collector.length > MAX_BRIEF_LENGTH) return undefined;
  const { texts, prose, elements } = collector;
  const title = getElementsByTagName(page, 'title').slice(0, 1).map(getText).join('');
  const subheadings = elements.filter(({ name }) => name === 'h2').slice(0, 1);
  const headings = [...getElementsByTagName(page, 'h1').slice(0, 3), ...subheadings].map(getText);
  return {
    texts,
    prose: prose.trim(),
    titles: [...title.split(/ [|–—·•»‹›/-] | ?(?:::|｜) ?/), ...headings].filter((text) => text !== ''),
    elements,
    isNoIndex: /\b(?:noindex|none)\b/i.test(getMetaContent(page, 'robots') ?? ''),
  };
}

/** Decides most pages without a traversal, and does not depend on class names, which can mislabel a wrapper. */
function hasLongProse(page: Page): boolean {
  let length = 0;
  for (const paragraph of getElementsByTagName(page, 'p')) {
    let textLength = 0;
    for (const node of paragraph.children) if (isText(node)) textLength += node.data.trim().length;
    if (textLength < MIN_PARAGRAPH_LENGTH || findClosest(paragraph, isBoilerplateLandmark)) continue;
    if ((length += textLength) > 2 * MAX_BRIEF_LENGTH) return true;
  }
  return false;
}

function collectContent(parent: ParentNode, collector: Collector, isProse: boolean): void {
  for (const node of parent.children) {
    if (collector.length > MAX_BRIEF_LENGTH) return;
    if (isText(node)) {
      const text = isIndentation(node) ? '' : collapseWhitespace(node.data);
      if (text === '') continue;
      collector.texts.push(text);
      collector.length += text.length;
      if (isProse) collector.prose += ` ${text}`;
    } else if (isTag(node) && !isHiddenByMarkup(node) && !isBoilerplateLandmark(node)) {
      if (isBoilerplate(node)) {
        // A name can mislabel the wrapper of the content, which its amount of prose reveals.
        if (countUnlinkedText(node) > MAX_BRIEF_LENGTH) collector.length = MAX_BRIEF_LENGTH + 1;
        continue;
      }
      collector.elements.push(node);
      if (!NON_RENDERED_TAGS.has(node.name)) collectContent(node, collector, isProse && !NON_PROSE_TAGS.has(node.name));
    }
  }
}

function countUnlinkedText(parent: ParentNode): number {
  let length = 0;
  for (const node of parent.children) {
    if (isText(node)) length += isIndentation(node) ? 0 : node.data.trim().length;
    else if (isTag(node) && !/^(?:a|select)$/.test(node.name) && !NON_RENDERED_TAGS.has(node.name))
      length += countUnlinkedText(node);
    if (length > MAX_BRIEF_LENGTH) break;
  }
  return length;
}

export function selectByTag({ elements }: BriefContent, ...tags: string[]): Element[] {
  return elements.filter(({ name }) => tags.includes(name));
}

/** Returns the controls into which a user types or selects a value. */
export function findDataFields(content: BriefContent): Element[] {
  return selectByTag(content, 'input', 'textarea', 'select').filter(
    ({ attribs: { type = '' } }) => !/^(?:submit|button|image|reset|checkbox|radio)$/i.test(type),
  );
}

export function isButton(element: Element): boolean {
  if (element.name === 'button' || getAttribute(element, 'role') === 'button') return true;
  return element.name === 'input' && /^(?:submit|button)$/i.test(getAttribute(element, 'type') ?? '');
}
