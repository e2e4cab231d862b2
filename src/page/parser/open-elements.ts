import { type ChildNode, isText, type ParentNode, type Text } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import { LIMITS } from '../../core/limits.ts';
import {
  appendChild,
  appendText,
  CommentNode,
  createArray,
  ElementNode,
  insertBefore,
  PageDocument,
  type PageElement,
} from '../nodes.ts';
import type { AttributeList } from './attributes.ts';
import { DeferredContent } from './deferred-content.ts';
import { createNodeLimitError, getMaxNodeCount } from './node-limit.ts';
import {
  BUTTON,
  FOREIGN,
  FORMATTING_SCOPE,
  HTML_INTEGRATION_POINT,
  isQuirksDoctype,
  OPEN,
  IMPLIED_END_TAG,
  SCOPE,
  FOSTER_PARENTING,
  TABLE_SCOPE,
} from './tags.ts';

/** Searching the open elements is the only superlinear work. This many steps take about a second. */
const MAX_SEARCH_STEPS = 100_000_000;

/** The tree so far, with the standard's stack of open elements and its list of active formatting elements. */
export class OpenElements {
  readonly document = new PageDocument(createArray());
  /** Initially a sentinel for the document, so that there is always a current element. */
  current = new ElementNode('', {}, 0);
  readonly stack: PageElement[] = [this.current];
  /** The list of active formatting elements. Elements with `FORMATTING_SCOPE` act as its markers. */
  readonly formatting = createArray<PageElement>();
  readonly deferredContent = new DeferredContent();
  readonly #maxNodeCount: number;
  #hasDoctype = false;
  #openParagraphCount = 0;
  #nodeCount = 0;
  #stepCount = 0;

  constructor(markupLength: number) {
    this.#maxNodeCount = getMaxNodeCount(markupLength);
    this.current.content = this.document;
  }

  get hasOpenParagraph(): boolean {
    return this.#openParagraphCount > 0;
  }

  /** Whether the next tag is SVG or MathML. */
  isInForeign(): boolean {
    const { flags } = this.current;
    return (flags & FOREIGN) !== 0 && !(flags & HTML_INTEGRATION_POINT);
  }

  createElement(name: string, attributes: AttributeList, flags: number): PageElement {
    this.#countNode();
    const element = new ElementNode(name, attributes, flags & ~OPEN);
    if (flags & TABLE_SCOPE && name === 'template') {
      // A template's content is a tree of its own, which cannot be flattened into its parent.
      if (this.stack.length > LIMITS.nestingDepth && this.find(name, 0) >= 0) this.chargeSteps(Infinity);
      element.content = new PageDocument(createArray());
    }
    this.deferredContent.collect(element);
    return element;
  }

  /** Appends an element to the current node, without foster parenting, and pushes it. */
  openInCurrent(name: string, attributes: AttributeList, flags: number): PageElement {
    const element = this.createElement(name, attributes, flags);
    const { shadowRoots } = this.deferredContent;
    const isShadowRoot = element.content && /^(?:open|closed)$/i.test(element.attribs.shadowrootmode ?? '');
    if (isShadowRoot && canHostShadowRoot(this.current) && !shadowRoots.has(this.current)) {
      shadowRoots.set(this.current, element.content!);
    } else this.#appendToCurrent(element);
    return this.push(element);
  }

  /** Inserts an element at the standard's "appropriate place for inserting a node", and pushes it. */
  open(name: string, attributes: AttributeList, flags: number): PageElement {
    if (!(this.current.flags & FOSTER_PARENTING)) return this.openInCurrent(name, attributes, flags);
    const element = this.createElement(name, attributes, flags);
    this.fosterParent(element);
    return this.push(element);
  }

  appendTextToCurrent(node: Text): void {
    appendText(getInsertionParent(this.current), node);
  }

  addText(node: Text): void {
    if (this.current.flags & FOSTER_PARENTING) this.fosterParent(node);
    else this.appendTextToCurrent(node);
  }

  /** Only the first doctype counts. */
  addDoctype(declaration: string): void {
    if (this.#hasDoctype) return;
    this.#hasDoctype = true;
    appendChild(this.document, new CommentNode(`!${declaration}`, true));
    if (!isQuirksDoctype(declaration)) this.document['x-mode'] = 'no-quirks';
  }

  addComment(data: string): void {
    this.#countNode();
    this.#appendToCurrent(new CommentNode(data, false));
  }

  /** The standard's foster parenting: inserts `node` before the innermost table. */
  fosterParent(node: ChildNode): void {
    const table = this.stack[this.findByFlag(TABLE_SCOPE, 0)]!;
    if (table.content) return appendChild(table.content, node);
    this.chargeSteps(table.next ? table.parent!.children.length : 1);
    if (isText(node) && table.prev && isText(table.prev)) table.prev.data += node.data;
    else insertBefore(table, node);
  }

  push(element: PageElement): PageElement {
    element.flags |= OPEN;
    this.stack.push(element);
    if (element.name === 'p') this.#openParagraphCount++;
    if (element.flags & FORMATTING_SCOPE) this.formatting.push(element);
    return (this.current = element);
  }

  pop(): void {
    const element = this.stack.pop()!;
    element.flags &= ~OPEN;
    this.current = this.stack[this.stack.length - 1]!;
    if (element.name === 'p') this.#openParagraphCount--;
    if (element.flags & FORMATTING_SCOPE) while (this.formatting.pop() !== element);
  }

  /** Closes the element at `index` and all inside it. Nothing happens for the -1 of a failed search. */
  closeAt(index: number): void {
    if (index >= 0) while (this.stack.length > index) this.pop();
  }

  /** Called for every block, so the search is skipped when no paragraph is open. */
  closeParagraph(): void {
    if (this.hasOpenParagraph) this.closeAt(this.find('p', SCOPE | BUTTON));
  }

  generateImpliedEndTags(except?: string): void {
    while (this.current.flags & IMPLIED_END_TAG && this.current.name !== except) this.pop();
  }

  /** Takes an element off the stack and leaves those inside it open. */
  remove(element: PageElement): void {
    if (!(element.flags & OPEN)) return;
    element.flags &= ~OPEN;
    this.stack.splice(this.findIndexIn(this.stack, element), 1);
    this.current = this.stack.at(-1)!;
  }

  /**
   * The stack index of the innermost open HTML element named `name`, or -1 if an element with a `boundary` flag is
   * nearer.
   */
  find(name: string, boundary: number): number {
    const { stack } = this;
    let index = stack.length - 1;
    for (; index > 0; index--) {
      const element = stack[index]!;
      if (element.name === name && !(element.flags & FOREIGN)) break;
      if (element.flags & boundary) return this.#chargeMiss(index);
    }
    this.chargeSteps(stack.length - index);
    return index || -1;
  }

  findByFlag(flag: number, boundary: number): number {
    const index = this.findLast((element) => (element.flags & (flag | boundary)) !== 0);
    return index >= 0 && this.stack[index]!.flags & flag ? index : -1;
  }

  findLast(predicate: (element: PageElement) => boolean, list = this.stack): number {
    const index = list.findLastIndex(predicate);
    this.chargeSteps(2 * (list.length - index));
    return index;
  }

  findIndexIn(list: PageElement[], element: PageElement): number {
    const index = list.lastIndexOf(element);
    this.chargeSteps(list.length - index);
    return index;
  }

  chargeSteps(steps: number): void {
    this.#stepCount += steps;
    if (this.#stepCount <= MAX_SEARCH_STEPS) return;
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `The page's tags are nested too deeply, or left open too often, to be parsed (${this.stack.length - 1} are open at once). Read it with \`format\` "raw".`,
    );
  }

  #chargeMiss(index: number): -1 {
    this.chargeSteps(this.stack.length - index);
    return -1;
  }

  /** Past the depth limit Chromium makes siblings of what would be children. That also keeps recursion safe. */
  #appendToCurrent(node: ChildNode): void {
    const isTooDeep = this.stack.length > LIMITS.nestingDepth + 1;
    appendChild(this.current.content ?? ((isTooDeep && this.current.parent) || this.current), node);
  }

  #countNode(): void {
    if (++this.#nodeCount > this.#maxNodeCount) throw createNodeLimitError(this.#maxNodeCount);
  }
}

function canHostShadowRoot({ name }: PageElement): boolean {
  return /-|^(?:article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/.test(name);
}

export function getInsertionParent(element: PageElement): ParentNode {
  return element.content ?? element;
}
