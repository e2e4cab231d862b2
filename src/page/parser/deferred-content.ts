// Applies to a parsed tree what a browser does with the response alone, without any code that the site wrote.

import { type ChildNode, type Element, isComment, isTag, isText, type ParentNode } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import { createTextNode, getAttribute, type PageDocument, type PageElement, replaceChildren } from '../nodes.ts';

/** React marks a Suspense boundary with `<template id="B:1">` and a segment with `P:1`. Their content has id `S:1`. */
const REACT_PLACEHOLDER_ID = /^(.*)([BP]):([\da-f]+)$/;
const CLOUDFLARE_LINK = /\/cdn-cgi\/l\/email-protection#([\da-f]+)$/i;

/** Collects, during parsing, the elements whose content is resolved afterwards. */
export class DeferredContent {
  /** Each declarative shadow root, by its host. */
  readonly shadowRoots = new Map<Element, ParentNode>();
  readonly #placeholders: Element[] = [];
  readonly #obfuscatedEmails: Element[] = [];

  collect(element: PageElement): void {
    const { name } = element;
    if (name === 'template' && REACT_PLACEHOLDER_ID.test(getAttribute(element, 'id') ?? ''))
      this.#placeholders.push(element);
    else if ((name === 'a' || name === 'span') && isObfuscatedEmail(element)) this.#obfuscatedEmails.push(element);
  }

  apply(document: PageDocument): void {
    for (const element of this.#obfuscatedEmails) decodeEmailElement(element);
    if (this.shadowRoots.size > 0) flattenShadowRoots(document, this.shadowRoots);
    if (this.#placeholders.length > 0) insertStreamedContent(document, this.#placeholders);
    if (this.#placeholders.length + this.shadowRoots.size > 0) assertDepthWithinLimit(document);
  }
}

function isObfuscatedEmail({ attributeList }: PageElement): boolean {
  return (
    attributeList.find('data-cfemail') !== undefined ||
    attributeList.find('href')?.includes('email-protection#') === true
  );
}

function decodeEmailElement(element: Element): void {
  const { attribs } = element;
  const linkCipher = CLOUDFLARE_LINK.exec(attribs.href ?? '')?.[1];
  if (linkCipher) attribs.href = `mailto:${decodeEmail(linkCipher)}`;
  const cipher = attribs['data-cfemail'];
  if (!cipher || !/^(?:[\da-f]{2}){2,}$/i.test(cipher)) return;
  replaceChildren(element, [createTextNode(decodeEmail(cipher))]);
  // Cloudflare wraps a plain address in a link to its help page.
  if (attribs.href?.endsWith('/cdn-cgi/l/email-protection')) delete attribs.href;
}

/** The first byte is the XOR key of the others. */
function decodeEmail(cipher: string): string {
  const bytes = Buffer.from(cipher, 'hex');
  return Buffer.from(bytes.subarray(1).map((byte) => byte ^ bytes[0]!)).toString();
}

/** Does what React's inline `$RC` and `$RS` calls do: replaces each fallback by the content that was streamed later. */
function insertStreamedContent(document: PageDocument, placeholders: Element[]): void {
  const segments = new Map<string, Element>();
  for (const element of iterateElements(document)) {
    const id = getAttribute(element, 'id');
    if (id?.includes('S:')) segments.set(id, element);
  }
  const replacements = new Map<ChildNode, ChildNode[]>();
  for (const placeholder of placeholders) {
    const [, prefix, kind, number] = REACT_PLACEHOLDER_ID.exec(placeholder.attribs.id!)!;
    const segment = segments.get(`${prefix}S:${number}`);
    if (!segment || replacements.has(segment) || replacements.has(placeholder)) continue;
    for (const node of kind === 'B' ? iterateFallback(placeholder) : []) replacements.set(node, []);
    replacements.set(placeholder, segment.children).set(segment, []);
    // Rows are streamed inside a hidden table, and SVG inside a hidden <svg>.
    for (let node = segment; node.parent && isTag(node.parent) && isWrapper(node.parent); node = node.parent) {
      replacements.set(node.parent, []);
    }
  }
  replaceNodes(replacements);
}

function isWrapper({ name, children }: Element): boolean {
  return children.length === 1 && /^(?:table|tbody|svg|math)$/.test(name);
}

/** The siblings up to the `<!--/$-->` that closes the boundary. */
function* iterateFallback(placeholder: Element): Generator<ChildNode> {
  let depth = 0;
  for (let node = placeholder.next; node; node = node.next) {
    if (isComment(node) && node.data === '/$' && depth-- === 0) return;
    if (isComment(node) && node.data.startsWith('$')) depth++;
    yield node;
  }
}

/** Builds the flat tree, as a render serializes it: shadow content replaces the host's children, which fill its slots. */
function flattenShadowRoots(document: PageDocument, shadowRoots: Map<Element, ParentNode>): void {
  const replacements = new Map<ChildNode, ChildNode[]>();
  document.shadowHosts = new Map();
  for (const [host, root] of shadowRoots) {
    const slottables = host.children.filter((node) => isTag(node) || isText(node));
    const assigned = Map.groupBy(slottables, (node) => (isTag(node) ? (node.attribs.slot ?? '') : ''));
    for (const element of iterateElements(root)) {
      document.shadowHosts.set(element, host);
      if (element.name !== 'slot') continue;
      const name = element.attribs.name ?? '';
      replacements.set(element, assigned.get(name) ?? element.children);
      assigned.delete(name);
    }
  }
  for (const [host, root] of shadowRoots) replaceChildren(host, root.children);
  replaceNodes(replacements);
}

/** Replaces all keys at once, in linear time. A node in a replacement may itself be a key. */
function replaceNodes(replacements: Map<ChildNode, ChildNode[]>): void {
  const replacementLists = new Set(replacements.values());
  for (const parent of new Set(replacements.keys().flatMap(({ parent }) => (parent ? [parent] : [])))) {
    // These children are expanded where they are inserted.
    if (replacementLists.has(parent.children)) continue;
    const children: ChildNode[] = [];
    const pending = parent.children.toReversed();
    for (let node; (node = pending.pop());) {
      const replacement = replacements.get(node);
      if (!replacement) children.push(node);
      else for (const child of replacement.toReversed()) pending.push(child);
    }
    replaceChildren(parent, children);
  }
}

function* iterateElements(root: ParentNode): Generator<Element> {
  const pending = root.children.toReversed();
  for (let node; (node = pending.pop());) {
    if (!isTag(node)) continue;
    yield node;
    for (const child of node.children.toReversed()) pending.push(child);
  }
}

/** Moving subtrees into each other can exceed the depth that the parser guarantees to recursive readers. */
function assertDepthWithinLimit(parent: ParentNode, depth = 0): void {
  if (depth > LIMITS.nestingDepth + 1) {
    const message = `The page's streamed content or shadow roots nest more than ${LIMITS.nestingDepth} elements deep. Read it with \`format\` "raw".`;
    throw new GleanerError('LIMIT_EXCEEDED', message);
  }
  for (const child of parent.children) if (isTag(child)) assertDepthWithinLimit(child, depth + 1);
}
