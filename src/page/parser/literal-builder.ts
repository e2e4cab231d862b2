import type { Text } from 'domhandler';
import type { AttributeList } from './attributes.ts';
import { OpenElements } from './open-elements.ts';
import { FOREIGN, getForeignFlags, MATH, RAW_TEXT, SVG, type Tag, VOID } from './tags.ts';
import type { TokenSink } from './tokenizer.ts';

/**
 * Builds a tree without implied tags or error recovery. HTML's rules would empty a feed's `<link>` and restructure a
 * DOM that scripts built, such as a `<div>` inside a `<p>`.
 */
export class LiteralBuilder implements TokenSink {
  readonly tree: OpenElements;
  readonly #isXml: boolean;

  constructor(markupLength: number, language: 'xml' | 'html') {
    this.tree = new OpenElements(markupLength);
    this.#isXml = language === 'xml';
    this.tree.document.syntax = this.#isXml ? 'xml' : 'serialized-dom';
    this.tree.document['x-mode'] = this.#isXml ? 'no-quirks' : 'quirks';
  }

  startTag(tag: Tag, attributes: AttributeList, selfClosing: boolean): boolean {
    const { flags } = this.tree.openInCurrent(
      tag.name,
      attributes,
      this.#isXml ? 0 : this.#getHtmlFlags(tag, attributes),
    );
    if (selfClosing || flags & VOID) this.tree.pop();
    return (flags & RAW_TEXT) !== 0;
  }

  endTag({ name }: Tag): void {
    const { tree } = this;
    if (tree.current.name === name) tree.pop();
    else tree.closeAt(tree.findLast((element) => element.name === name));
  }

  text(node: Text): void {
    this.tree.appendTextToCurrent(node);
  }

  comment(data: string): void {
    // The tokenizer reports `<?xml …?>` as a comment.
    if (!data.startsWith('?')) this.tree.addComment(data);
  }

  /** The entities that an XML doctype declares are never read, so they are never expanded. */
  doctype(declaration: string): void {
    if (!this.#isXml) this.tree.addDoctype(declaration);
  }

  allowsCdata(): boolean {
    return this.#isXml;
  }

  #getHtmlFlags({ name, flags }: Tag, attributes: AttributeList): number {
    const startsForeign = name === 'svg' ? SVG : name === 'math' ? MATH : 0;
    const language = this.tree.isInForeign() ? this.tree.current.flags & FOREIGN : startsForeign;
    return language ? getForeignFlags(language, name, attributes) : flags;
  }
}
