import { type AnyNode, type Element, isTag, isText } from 'domhandler';
import { BLOCK_TAGS } from './text/tags.ts';
import { normalizeWhitespace, TextWalker } from './text/walker.ts';

export { getRawText } from './nodes.ts';
export { BLOCK_TAGS, NON_RENDERED_TAGS } from './text/tags.ts';

/** What a reader sees or hears in `node`, on one line. The node itself is read even if it is hidden or a script. */
export function getText(node: AnyNode): string {
  if (isText(node)) return collapseWhitespace(node.data);
  if (!('children' in node) || node.children.length === 0) return '';
  const first = node.children[0]!;
  if (node.children.length === 1 && isText(first)) return collapseWhitespace(first.data);
  return new SingleLineWriter(node).write(node);
}

export function collapseWhitespace(text: string): string {
  return normalizeWhitespace(text).trim();
}

class SingleLineWriter extends TextWalker {
  #text = '';
  #hasPendingSpace = false;
  readonly #hiddenBlocks: Element[] = [];

  write(node: AnyNode): string {
    if (isTag(node)) this.walkElement(node);
    else this.walkRoot(node);
    // An element with no visible text is read with its hidden blocks opened, as if they had been selected.
    if (this.#text === '') for (const block of this.#hiddenBlocks) this.walkElement(block);
    return this.#text;
  }

  protected writeText(text: string): void {
    this.#text += this.#hasPendingSpace && this.#text !== '' ? ` ${text}` : text;
    this.#hasPendingSpace = false;
  }

  protected writeSpace(): void {
    this.#hasPendingSpace = true;
  }

  protected writeElement(element: Element, isBlock: boolean): void {
    if (isBlock) this.writeSpace();
    this.walkChildren(element);
    if (isBlock) this.writeSpace();
  }

  protected override writeOmitted(element: Element): void {
    if (this.#text === '' && BLOCK_TAGS.has(element.name)) this.#hiddenBlocks.push(element);
  }
}
