import { type AnyNode, isComment, isDirective, isTag, isText, type ParentNode } from 'domhandler';
import { escapeAttribute, escapeText } from 'entities/escape';
import type { PageElement } from './nodes.ts';
import { RAW_TEXT, getTagFlags, VOID } from './parser/tags.ts';
import { isComputedStyleAttribute } from './style/document-styles.ts';

// dom-serializer is not used: it mutates the names of SVG elements and omits template content.

export function getOuterHtml(node: AnyNode): string {
  if (isText(node)) return isRawTextElement(node.parent) ? node.data : escapeText(node.data);
  if (isComment(node)) return `<!--${node.data}-->`;
  if (isDirective(node)) return `<${node.data}>`;
  if (!isTag(node)) return getInnerHtml(node);
  let html = `<${node.name}`;
  for (const [name, value] of Object.entries(node.attribs))
    if (!isComputedStyleAttribute(name)) html += ` ${name}="${escapeAttribute(value)}"`;
  if (getElementFlags(node) & VOID) return `${html}>`;
  const inner = getInnerHtml(node);
  // The parser drops the first newline of these elements, so a leading newline in the text is doubled.
  const lineBreak = /^(?:pre|textarea|listing)$/.test(node.name) && inner.startsWith('\n') ? '\n' : '';
  return `${html}>${lineBreak}${inner}</${node.name}>`;
}

export function getInnerHtml(node: ParentNode): string {
  let html = '';
  for (const child of ((node as PageElement).content ?? node).children) html += getOuterHtml(child);
  return html;
}

function isRawTextElement(node: ParentNode | null): boolean {
  if (!node || !isTag(node) || node.name === 'title' || node.name === 'textarea') return false;
  return (getElementFlags(node) & RAW_TEXT) !== 0;
}

/** Prefers the flags that the parser assigned: `<link>` is not void in XML, and `<style>` is not raw text in SVG. */
function getElementFlags(element: { name: string; flags?: number }): number {
  return element.flags ?? getTagFlags(element.name);
}
