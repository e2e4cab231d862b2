import { type AnyNode, type Element, isTag, isText, type ParentNode, type Text } from 'domhandler';
import { isElementNode, isIndentation } from '../nodes.ts';
import { type DocumentStyles, getDocumentStyles } from '../style/document-styles.ts';
import { convertMathToTex } from './mathml.ts';
import { isOmitted } from './omission.ts';
import { separateText } from './separator.ts';
import { BLOCK_TAGS } from './tags.ts';

/** Overrides the choice of nodes: `omit` is never read, and `keep` is read even if the page hides it. */
export interface NodeFilter {
  omit: ReadonlySet<AnyNode>;
  keep?: ReadonlySet<AnyNode>;
}

const IRREGULAR_CHARACTERS = /[\t-\r\xa0\xad\u1680\u2000-\u200b\u2028\u2029\u202f\u205f\u2060\u3000\ufeff]| {2}/;

/** Collapses whitespace to single spaces, and removes soft hyphens and zero-width spaces. Does not trim. */
export function normalizeWhitespace(text: string): string {
  if (!IRREGULAR_CHARACTERS.test(text)) return text;
  return text.replace(/[\xad\u200b\u2060\ufeff]/g, '').replace(/\s\s+|[^\S ]/g, ' ');
}

/**
 * The one definition of text: what a reader sees or hears, once, with parts that are separate on screen kept separate.
 * Subclasses choose only the output format.
 */
export abstract class TextWalker {
  readonly #styles: DocumentStyles;
  readonly #omit: ReadonlySet<AnyNode> | undefined;
  readonly #keep: ReadonlySet<AnyNode> | undefined;
  /** The last two pieces of text in the current block. */
  #lastText = '';
  #earlierText = '';
  #hasSpace = false;
  /** The inline elements that ended and started since `#lastText`. */
  #exited: Element[] = [];
  #entered: Element[] = [];
  #codeDepth = 0;

  /** `node` is any node of the document. */
  constructor(node: AnyNode, filter?: NodeFilter) {
    this.#styles = getDocumentStyles(node);
    this.#omit = filter?.omit.size ? filter.omit : undefined;
    this.#keep = filter?.keep;
  }

  /** `text` is not empty, and has no whitespace at its ends. */
  protected abstract writeText(text: string): void;
  protected abstract writeSpace(): void;
  /** Writes an element that is not omitted, usually by calling `walkChildren`. */
  protected abstract writeElement(element: Element, isBlock: boolean): void;

  protected writeFormula(tex: string): void {
    this.writeText(tex);
  }

  /** Called in place of `writeElement` for an element that has no text for the reader. */
  protected writeOmitted(_element: Element): void {}

  /** Whether the walk would enter `node`, given that it enters its parent. */
  protected isRead(node: AnyNode): boolean {
    return !this.#omit?.has(node) && (!isTag(node) || !isOmitted(node, this.#styles) || this.#keep?.has(node) === true);
  }

  /** Ends the current run of inline text, so that the next text needs no separator. */
  protected breakText(): void {
    if (this.#lastText === '') return;
    this.#lastText = this.#earlierText = '';
    this.#clearBoundary();
  }

  protected walkChildren({ children }: ParentNode): void {
    for (let index = 0; index < children.length; index++) this.#walkNode(children[index]!);
  }

  /** A root that is a block or a `noscript` was chosen as content, and is read even if it is hidden. */
  protected walkRoot(root: AnyNode): void {
    if (this.#omit?.has(root)) return;
    if (isTag(root) && (BLOCK_TAGS.has(root.name) || root.name === 'noscript')) this.walkElement(root);
    else if (isTag(root) || isText(root)) this.#walkNode(root);
    else if ('children' in root) this.walkChildren(root);
  }

  /** Reads `element` whether or not it is hidden. */
  protected walkElement(element: Element): void {
    const { name } = element;
    const isBlock = BLOCK_TAGS.has(name);
    if (isBlock || name === 'math') this.breakText();
    else if (this.#lastText !== '') this.#entered.push(element);
    const isCode = name === 'code' || name === 'pre';
    if (isCode) this.#codeDepth++;
    if (name === 'math') this.#walkMath(element);
    else this.writeElement(element, isBlock);
    if (isCode) this.#codeDepth--;
    if (isBlock) this.breakText();
    else if (this.#lastText !== '') {
      if (this.#entered.at(-1) === element) this.#entered.pop();
      this.#exited.push(element);
    }
  }

  #walkNode(node: AnyNode): void {
    if (this.#omit?.has(node)) return;
    if (node.type === 'text') this.#walkText(node as Text);
    else if (!isElementNode(node)) return;
    else if (!isOmitted(node, this.#styles) || this.#keep?.has(node)) this.walkElement(node);
    else this.writeOmitted(node);
  }

  #walkMath(math: Element): void {
    const tex = convertMathToTex(math);
    if (tex !== '') this.writeFormula(tex);
  }

  #walkText(node: Text): void {
    if (isIndentation(node)) return this.#addSpace();
    const { data } = node;
    const trimmed = data.trim();
    if (trimmed === '') return data === '' ? undefined : this.#addSpace();
    const normalized = normalizeWhitespace(trimmed);
    const text = normalized === trimmed ? trimmed : normalized.trim();
    if (trimmed[0] !== data[0] || normalized[0] === ' ') this.#addSpace();
    if (text !== '') this.#addText(text);
    if (trimmed[trimmed.length - 1] !== data[data.length - 1] || normalized.endsWith(' ')) this.#addSpace();
  }

  #addSpace(): void {
    this.#hasSpace = true;
    this.writeSpace();
  }

  #addText(text: string): void {
    let output = text;
    if (this.#exited.length + this.#entered.length > 0) {
      if (text === this.#lastText && this.#crossesOffscreenElement()) {
        this.#clearBoundary();
        return this.#addSpace();
      }
      // The tokens of highlighted code touch by design.
      if (!this.#hasSpace && (this.#codeDepth === 0 || this.#entered.some(({ name }) => name === 'code'))) {
        const before = this.#earlierText + this.#lastText;
        output = separateText({ before, after: text, exited: this.#exited, entered: this.#entered }, this.#styles);
        if (output[0] === ' ') this.#addSpace();
      }
      this.#clearBoundary();
    }
    this.writeText(output[0] === ' ' ? text : output);
    this.#earlierText = this.#hasSpace && this.#lastText !== '' ? `${this.#lastText} ` : this.#lastText;
    this.#lastText = text;
    this.#hasSpace = false;
  }

  #crossesOffscreenElement(): boolean {
    return [...this.#exited, ...this.#entered].some((element) => this.#styles.getInlineLayout(element) === 'offscreen');
  }

  #clearBoundary(): void {
    if (this.#exited.length > 0) this.#exited = [];
    if (this.#entered.length > 0) this.#entered = [];
  }
}
