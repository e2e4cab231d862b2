import { type AnyNode, type ChildNode, Comment, Document, Element, isText, type ParentNode, Text } from 'domhandler';
import { AttributeList, type Attributes } from './parser/attributes.ts';
import type { MarkupSource, TextKind } from './parser/markup-source.ts';

/** The root node of a parsed document, or of a template's content. */
export class PageDocument extends Document {
  override 'x-mode': NonNullable<Document['x-mode']> = 'no-quirks';
  /** Values derived from the tree. A WeakMap would retain every tree until a major garbage collection. */
  readonly memoCache = new Map<(root: ParentNode) => unknown, unknown>();
  /** `serialized-dom` is markup that a render serialized, with its computed styles. */
  syntax: 'html' | 'xml' | 'serialized-dom' = 'html';
  /** The host of each element that came from a declarative shadow root, which scopes its styles. */
  shadowHosts: Map<Element, Element> | undefined;
}

export interface PageElement extends Element {
  /** The parser's flags for this element; see parser/tags.ts. */
  flags: number;
  /** The content of a `<template>`. As in the DOM, it is not part of `children`. */
  content: Document | undefined;
  attributeList: AttributeList;
  parsedAttributes: Attributes | undefined;
}

interface LazyText extends Text {
  source: MarkupSource | undefined;
  start: number;
  end: number;
  kind: TextKind;
  decodedData: string | undefined;
}

type CommentOrDoctype = Omit<Comment, 'type'> & { type: string; name: string | undefined };

/**
 * An array without an allocation site. V8 pretenures a literal's site once its arrays survive a scavenge, as those of a
 * tree under construction do. Every later tree is then reachable from the old generation, and is copied and promoted.
 */
export function createArray<T>(...items: T[]): T[] {
  return items;
}

// domhandler's constructors run three levels of field initialisers for each node. These set the same fields in one
// step, on objects that inherit from domhandler's classes. `attribs` and `data` are accessors that decode on first use.
// domhandler's version is pinned, and parse.test.ts checks that these nodes have all its fields.
function FlatElement(this: PageElement, name: string, attributes: AttributeList | Attributes, flags: number): void {
  this.type = (name === 'script' || name === 'style' ? name : 'tag') as Element['type'];
  this.parent = null;
  this.prev = null;
  this.next = null;
  this.name = name;
  this.children = createArray();
  this.flags = flags;
  this.content = undefined;
  this.attributeList = attributes instanceof AttributeList ? attributes : new AttributeList();
  this.parsedAttributes = attributes instanceof AttributeList ? undefined : attributes;
}
FlatElement.prototype = Object.create(Element.prototype, {
  attribs: {
    get(this: PageElement): Attributes {
      return (this.parsedAttributes ??= this.attributeList.parse());
    },
    set(this: PageElement, attributes: Attributes): void {
      this.parsedAttributes = attributes;
    },
  },
}) as Element;

function FlatText(this: LazyText, source: MarkupSource | undefined, start: number, end: number, kind: TextKind): void {
  this.type = 'text' as Text['type'];
  this.parent = null;
  this.prev = null;
  this.next = null;
  this.source = source;
  this.start = start;
  this.end = end;
  this.kind = kind;
  this.decodedData = undefined;
}
FlatText.prototype = Object.create(Text.prototype, {
  data: {
    get(this: LazyText): string {
      return (this.decodedData ??= this.source!.decode(this.start, this.end, this.kind));
    },
    set(this: LazyText, data: string): void {
      this.decodedData = data;
      this.kind = 'raw';
    },
  },
}) as Text;

// V8 optimizes code that sees at most four shapes of object, so the doctype shares the shape of comments.
function FlatComment(this: CommentOrDoctype, data: string, isDoctype: boolean): void {
  this.type = isDoctype ? 'directive' : 'comment';
  this.parent = null;
  this.prev = null;
  this.next = null;
  this.name = isDoctype ? '!doctype' : undefined;
  this.data = data;
}
FlatComment.prototype = Object.create(Comment.prototype) as Comment;

export const CommentNode = FlatComment as unknown as new (data: string, isDoctype: boolean) => ChildNode;
export const ElementNode = FlatElement as unknown as new (
  name: string,
  attributes: AttributeList | Attributes,
  flags: number,
) => PageElement;
export const LazyTextNode = FlatText as unknown as new (
  source: MarkupSource | undefined,
  start: number,
  end: number,
  kind: TextKind,
) => Text;

export function createTextNode(data: string): Text {
  const node = new LazyTextNode(undefined, 0, 0, 'raw');
  node.data = data;
  return node;
}

/** True only if `node` is whitespace and not empty. It decodes nothing, and so misses whitespace that needs decoding. */
export function isIndentation(node: Text): boolean {
  return (node as LazyText).kind === 'blank';
}

/** For hot loops. domhandler's `isTag` is shared by every caller, so V8 cannot specialize it for one kind of node. */
export function isElementNode(node: AnyNode): node is Element {
  const type: string = node.type;
  return type === 'tag' || type === 'script' || type === 'style';
}

/** Like `element.attribs[name]`, but several times faster: it parses no other attribute. `name` is ASCII, in lower case. */
export function getAttribute(element: Element, name: string): string | undefined {
  const { attributeList, parsedAttributes } = element as Partial<PageElement>;
  return attributeList && !parsedAttributes ? attributeList.find(name) : element.attribs[name];
}

export function hasAttribute(element: Element, name: string): boolean {
  return getAttribute(element, name) !== undefined;
}

export function appendChild(parent: ParentNode, node: ChildNode): void {
  const { children } = parent;
  node.parent = parent;
  if (children.length === 0) {
    // Most elements have one child, and `push` on an empty array would allocate capacity for 17.
    parent.children = createArray(node);
    return;
  }
  const last = children[children.length - 1]!;
  last.next = node;
  node.prev = last;
  children.push(node);
}

export function appendText(parent: ParentNode, node: Text): void {
  const { children } = parent;
  const last = children.length > 0 ? children[children.length - 1] : undefined;
  if (last?.type === 'text') (last as Text).data += node.data;
  else appendChild(parent, node);
}

// The parser moves only nodes near the end of their parent, so these functions search backwards.
export function insertBefore(reference: ChildNode, node: ChildNode): void {
  const { children } = reference.parent!;
  children.splice(children.lastIndexOf(reference), 0, node);
  node.parent = reference.parent;
  node.prev = reference.prev;
  node.next = reference;
  if (node.prev) node.prev.next = node;
  reference.prev = node;
}

export function detachNode(node: ChildNode): void {
  node.parent?.children.splice(node.parent.children.lastIndexOf(node), 1);
  if (node.prev) node.prev.next = node.next;
  if (node.next) node.next.prev = node.prev;
  node.parent = node.prev = node.next = null;
}

export function replaceChildren(parent: ParentNode, children: ChildNode[]): void {
  parent.children = children;
  for (const [index, child] of children.entries()) {
    child.parent = parent;
    child.prev = children[index - 1] ?? null;
    child.next = children[index + 1] ?? null;
  }
}

/** The DOM's `textContent`: all text under `node` as written, scripts included. */
export function getRawText(node: AnyNode): string {
  return joinTextNodes(node, '');
}

export function joinTextNodes(node: AnyNode, separator: string): string {
  if (isText(node)) return node.data;
  if (!('children' in node)) return '';
  const { children } = node;
  if (children.length === 1) return joinTextNodes(children[0]!, separator);
  return children.map((child) => joinTextNodes(child, separator)).join(separator);
}

export function getRootNode(node: AnyNode): ParentNode {
  let root = node;
  while (root.parent) root = root.parent;
  return root as ParentNode;
}

/** Computes `derive(root)` once for a parsed document; `derive` must be a module-level function. */
export function memoizeOnTree<T>(root: ParentNode, derive: (root: ParentNode) => T): T {
  if (!(root instanceof PageDocument)) return derive(root);
  let value = root.memoCache.get(derive) as T | undefined;
  if (value === undefined) root.memoCache.set(derive, (value = derive(root)));
  return value;
}
