import { type AnyNode, type Element, hasChildren, isTag, isText } from 'domhandler';
import { escapeAttribute, escapeText } from 'entities/escape';
import type { Page } from '../../page/page.ts';
import { getDocumentStyles, isComputedStyleAttribute } from '../../page/style/document-styles.ts';
import { BLOCK_TAGS } from '../../page/text.ts';
import { isOmitted } from '../../page/text/omission.ts';
import type { Region } from '../region.ts';
import { resolveSafeUrl, getImageUrl, getMediaUrl } from './urls.ts';

const VOID_TAGS: ReadonlySet<string> = new Set(['br', 'hr', 'img', 'col', 'wbr']);

/** Any other element is replaced by its content, so the result cannot run code, load a page or submit a form. */
const ALLOWED_TAGS = new Set(
  `a abbr b bdi bdo cite code colgroup data del dfn em i ins kbd label mark q rt ruby s samp small span strike strong
  sub sup time tt u var`.split(/\s+/),
)
  .union(VOID_TAGS)
  .union(BLOCK_TAGS)
  .difference(new Set(['body', 'form', 'frameset']));

const ALLOWED_ATTRIBUTE =
  /^(?:id|class|title|alt|lang|dir|role|colspan|rowspan|scope|headers|start|reversed|value|datetime|open|width|height|item(?:prop|scope|type)|(?:aria|data)-[\w-]+)$/;

/** A region as sanitized HTML: no scripts, styles, embedded media or event handlers, and absolute URLs. */
export function toHtml(page: Page, { roots, omit, keep }: Region): string {
  const styles = getDocumentStyles(page.document);
  const serializeChild = (node: AnyNode): string => {
    if (!isTag(node) || !isOmitted(node, styles) || keep?.has(node)) return serializeNode(node);
    const url = omit.has(node) ? undefined : getMediaUrl(page, node);
    return url === undefined ? '' : `<a href="${escapeAttribute(url)}">${escapeText(url)}</a>`;
  };
  const serializeNode = (node: AnyNode): string => {
    if (omit.has(node)) return '';
    if (isText(node)) return escapeText(node.data);
    if (!hasChildren(node)) return '';
    let content = '';
    for (const child of node.children) content += serializeChild(child);
    if (!isTag(node)) return content;
    if (!ALLOWED_TAGS.has(node.name)) return node.name === 'form' ? `<div>${content}</div>` : content;
    const start = `<${node.name}${serializeAttributes(page, node)}>`;
    return VOID_TAGS.has(node.name) ? start : `${start}${content}</${node.name}>`;
  };
  return roots
    .map((root, index) => (root.prev === roots[index - 1] ? '' : '\n') + serializeNode(root))
    .join('')
    .trim();
}

function serializeAttributes(page: Page, element: Element): string {
  const entries: [string, string | undefined][] = Object.entries(element.attribs);
  const attributes = entries.filter(([name]) => ALLOWED_ATTRIBUTE.test(name) && !isComputedStyleAttribute(name));
  if (element.name === 'a') attributes.unshift(['href', resolveSafeUrl(page, element.attribs.href)]);
  if (element.name === 'img') attributes.unshift(['src', getImageUrl(page, element)]);
  return attributes
    .map(([name, value]) => (value === undefined ? '' : ` ${name}="${escapeAttribute(value)}"`))
    .join('');
}
