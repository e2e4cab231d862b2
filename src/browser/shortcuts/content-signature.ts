import { isTag, isText, type ParentNode } from 'domhandler';
import { createPage } from '../../network/response.ts';
import type { FetchResponse } from '../../network/types.ts';

const IGNORED_TAGS = new Set(['style', 'link', 'iframe']);
const CONTENT_ATTRIBUTES = ['href', 'src', 'alt', 'title', 'content', 'datetime', 'value', 'checked', 'selected'];

/**
 * Returns the text nodes and content attributes of a rendered page, in document order. Two renders with equal
 * signatures give the same records. Frames and images from `ignoredHostnames` are left out.
 */
export function getContentSignature(
  response: FetchResponse,
  extraAttributes: readonly string[],
  ignoredHostnames: ReadonlySet<string>,
): string[] {
  const attributes = [...new Set([...CONTENT_ATTRIBUTES, ...extraAttributes])];
  const tokens: string[] = [];
  const visitChildren = (parent: ParentNode, isHidden: boolean): void => {
    for (const node of parent.children) {
      if (isText(node) && node.data.trim()) tokens.push(`${isHidden ? 'hidden' : 'text'} ${node.data.trim()}`);
      if (!isTag(node) || IGNORED_TAGS.has(node.name)) continue;
      const { name, attribs } = node;
      if (name === 'script' && !attribs.type?.includes('json')) continue;
      if ('data-frame' in attribs && ignoredHostnames.has(getHostname(getFrameSource(node)))) continue;
      // Routers announce the title of each new route to screen readers.
      if (attribs['aria-live'] === 'assertive' && attribs['data-gleaner-display'] === 'offscreen') continue;
      if (attribs.src && ignoredHostnames.has(getHostname(attribs.src))) continue;
      for (const attribute of attributes) if (attribute in attribs) tokens.push(`${attribute} ${attribs[attribute]}`);
      visitChildren(node, isHidden || attribs['data-gleaner-display'] === 'none');
    }
  };
  visitChildren(createPage(response).document, false);
  return tokens;
}

function getFrameSource({ prev }: ParentNode): string {
  return (prev && isTag(prev) && prev.attribs.src) || '';
}

function getHostname(url: string): string {
  return URL.parse(url, 'relative:/')?.hostname ?? '';
}
