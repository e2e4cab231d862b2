import type { Text } from 'domhandler';
import { appendText, createTextNode, isIndentation, type PageElement } from '../nodes.ts';
import { AttributeList } from './attributes.ts';
import { closeFormatting, openFormatting, reconstructFormatting } from './formatting.ts';
import { OpenElements } from './open-elements.ts';
import { isBetweenCells, isInColumnGroup, openBetweenCells, openTablePart } from './tables.ts';
import * as T from './tags.ts';
import type { Tag } from './tags.ts';
import type { TokenSink } from './tokenizer.ts';

const NOT_WHITESPACE = /[^ \n\t\f]/;

/**
 * The tree construction stage of the HTML standard, with scripting disabled. Insertion modes are derived from the stack
 * of open elements instead of being stored.
 */
export class HtmlBuilder implements TokenSink {
  readonly tree: OpenElements;
  /** In XHTML, `<script/>` and `<div/>` are whole elements. */
  readonly #isXhtml: boolean;
  #html: PageElement | undefined;
  #head: PageElement | undefined;
  #body: PageElement | undefined;
  #form: PageElement | undefined;
  #skipsLeadingNewline = false;

  constructor(markupLength: number, isXhtml: boolean) {
    this.tree = new OpenElements(markupLength);
    this.#isXhtml = isXhtml;
    this.tree.document['x-mode'] = isXhtml ? 'no-quirks' : 'quirks';
  }

  doctype(declaration: string): void {
    if (!this.#html) this.tree.addDoctype(declaration);
  }

  comment(data: string): void {
    this.#skipsLeadingNewline = false;
    this.tree.addComment(data);
  }

  allowsCdata(): boolean {
    return this.tree.isInForeign();
  }

  text(node: Text): void {
    if (this.#isInPlainContent() && !this.#skipsLeadingNewline) appendText(this.tree.current, node);
    else this.#processText(node);
  }

  startTag(tag: Tag, attributes: AttributeList, selfClosing: boolean): boolean {
    const { tree } = this;
    const { name, flags } = tag;
    this.#skipsLeadingNewline = false;
    const isOrdinary = !(flags & T.HAS_START_RULES) && !selfClosing && !(flags & T.CLOSES_P && tree.hasOpenParagraph);
    if (!isOrdinary || !this.#isInPlainContent()) return this.#processStartTag(tag, attributes, selfClosing);
    tree.openInCurrent(name, attributes, flags);
    return false;
  }

  endTag(tag: Tag): void {
    const { tree } = this;
    this.#skipsLeadingNewline = false;
    const isOrdinary = tree.current.name === tag.name && !(tag.flags & T.HAS_END_RULES) && this.#body !== undefined;
    if (isOrdinary) tree.pop();
    else this.#processEndTag(tag);
  }

  /** Whether a node simply becomes the last child of the current element, as nearly all do. */
  #isInPlainContent(): boolean {
    const { current, formatting } = this.tree;
    if (this.#body === undefined || current.flags & (T.FOREIGN | T.FOSTER_PARENTING | T.TABLE_SCOPE)) return false;
    return formatting.length === 0 || (formatting[formatting.length - 1]!.flags & T.OPEN) !== 0;
  }

  #processText(node: Text): void {
    const { tree } = this;
    if (this.#skipsLeadingNewline) {
      this.#skipsLeadingNewline = false;
      if (node.data === '\n') return;
      if (node.data.startsWith('\n')) node.data = node.data.slice(1);
    }
    if (tree.current.flags & T.RAW_TEXT || tree.isInForeign()) return tree.appendTextToCurrent(node);
    if (this.#isBeforeBody() || tree.current.flags & T.FOSTER_PARENTING) return this.#addTextOutsideContent(node);
    reconstructFormatting(tree);
    tree.appendTextToCurrent(node);
  }

  #processStartTag(tag: Tag, attributes: AttributeList, selfClosing: boolean): boolean {
    const { tree } = this;
    if (tree.isInForeign()) {
      const isHtmlFont =
        tag.name === 'font' && Object.keys(attributes.parse()).some((key) => /^(?:color|face|size)$/.test(key));
      if (!(tag.flags & T.EXITS_FOREIGN || isHtmlFont)) {
        this.#startForeign(tree.current.flags & T.FOREIGN, tag, attributes, selfClosing);
        return false;
      }
      while (tree.isInForeign()) tree.pop();
    }
    if (this.#isBeforeBody()) this.#startBeforeBody(tag, attributes, selfClosing);
    else this.#startInBody(tag, attributes, selfClosing);
    if (tree.current.flags & T.VOID) tree.pop();
    else if (selfClosing && tree.current.attributeList === attributes && this.#honoursSelfClosing()) this.endTag(tag);
    return (tree.current.flags & T.RAW_TEXT) !== 0;
  }

  #processEndTag(tag: Tag): void {
    const { tree } = this;
    if (tree.current.flags & T.RAW_TEXT) return tree.pop();
    if (tree.current.flags & T.FOREIGN && this.#endForeign(tag.name)) return;
    if (this.#isBeforeBody()) this.#endBeforeBody(tag);
    else this.#endInBody(tag);
  }

  /** Creates the head and body if the markup had none. */
  finish(): void {
    if (!this.#body) this.#openBody(new AttributeList());
  }

  /**
   * Deliberate deviation from the standard with scripting disabled, where `<noscript><iframe/></noscript>` consumes the
   * rest of the page as raw text. With scripting enabled, as the author tested it, it does not.
   */
  #honoursSelfClosing(): boolean {
    const { current, stack } = this.tree;
    return this.#isXhtml || (current.name === 'iframe' && stack.at(-2)!.name === 'noscript');
  }

  #isBeforeBody(): boolean {
    return !this.#body && !this.#isInTemplate();
  }

  #isInTemplate(): boolean {
    return this.tree.find('template', 0) >= 0;
  }

  #openImplied(name: string, attributes = new AttributeList()): PageElement {
    return this.tree.openInCurrent(name, attributes, T.getTagFlags(name));
  }

  #openHead(attributes?: AttributeList): PageElement {
    this.#html ??= this.#openImplied('html');
    return (this.#head ??= this.#openImplied('head', attributes));
  }

  #openBody(attributes: AttributeList, name = 'body'): void {
    this.#openHead();
    while (this.tree.current !== this.#html) this.tree.pop();
    this.#body = this.#openImplied(name, attributes);
  }

  /** Whitespace stays in the head or the table; other text starts the body, or goes in front of the table. */
  #addTextOutsideContent(node: Text): void {
    const { tree } = this;
    if (isIndentation(node)) return this.#head && tree.appendTextToCurrent(node);
    const text = node.data;
    const start = text.search(NOT_WHITESPACE);
    const isBeforeBody = this.#isBeforeBody();
    if (start < 0 || isBeforeBody || isInColumnGroup(tree)) {
      if (start !== 0 && this.#head) tree.appendTextToCurrent(start < 0 ? node : createTextNode(text.slice(0, start)));
      if (start < 0) return;
      if (isBeforeBody) this.#openBody(new AttributeList());
      else tree.pop();
      return this.text(createTextNode(text.slice(start)));
    }
    reconstructFormatting(tree);
    tree.addText(node);
  }

  #startBeforeBody(tag: Tag, attributes: AttributeList, selfClosing: boolean): void {
    const { tree } = this;
    const { name, flags } = tag;
    if (name === 'html' && this.#html) return mergeAttributes(this.#html, attributes);
    if (name === 'html') return void (this.#html = this.#openImplied(name, attributes));
    if (name === 'head') return void this.#openHead(attributes);
    if (name === 'body' || name === 'frameset') return this.#openBody(attributes, name);
    const head = this.#openHead();
    if (tree.current.name === 'noscript') {
      if (name === 'noscript') return;
      if (!(flags & T.HEAD_CONTENT) || /^(?:base|script|template|title)$/.test(name)) tree.pop();
    }
    if (flags & T.HEAD_CONTENT || (name === 'noscript' && tree.current === head)) {
      const isAfterHead = tree.current === this.#html;
      if (isAfterHead) tree.push(head);
      tree.openInCurrent(name, attributes, flags);
      if (isAfterHead) tree.remove(head);
      return;
    }
    this.#openBody(new AttributeList());
    this.#startInBody(tag, attributes, selfClosing);
  }

  #endBeforeBody(tag: Tag): void {
    const { tree } = this;
    const { name } = tag;
    if (tree.current.name === 'noscript' && name !== 'br') {
      if (name === 'noscript') tree.pop();
    } else if (name === 'head') {
      if (this.#openHead() === tree.current) tree.pop();
    } else if (name === 'body' || name === 'html' || name === 'br') {
      this.#openBody(new AttributeList());
      this.#endInBody(tag);
    }
  }

  #startForeign(language: number, { name }: Tag, attributes: AttributeList, selfClosing: boolean): void {
    this.tree.open(name, attributes, T.getForeignFlags(language, name, attributes));
    if (selfClosing) this.tree.pop();
  }

  /** Returns false if the end tag must be processed by the rules for HTML content. */
  #endForeign(name: string): boolean {
    const { tree } = this;
    if (name === 'p' || name === 'br') {
      while (tree.isInForeign()) tree.pop();
      return false;
    }
    const index = tree.findLast((element) => element.name === name || !(element.flags & T.FOREIGN));
    if (!(tree.stack[index]!.flags & T.FOREIGN)) return false;
    tree.closeAt(index);
    return true;
  }

  #startInBody(tag: Tag, attributes: AttributeList, selfClosing: boolean): void {
    const { tree } = this;
    const { name, flags } = tag;
    if (flags & T.TABLE_PART) return openTablePart(tree, tag, attributes);
    if (tree.current.flags & T.FOSTER_PARENTING && openBetweenCells(tree, tag, attributes)) return;
    if (flags & T.FORMATTING) return openFormatting(tree, tag, attributes);
    if (flags & T.CLOSES_P) return this.#startBlock(tag, attributes);
    if (flags & T.HEAD_CONTENT) return void tree.open(name, attributes, flags);
    switch (name) {
      case 'html':
      case 'body':
        if (!this.#isInTemplate()) mergeAttributes(name === 'html' ? this.#html! : this.#body!, attributes);
        return;
      case 'head':
      case 'frame':
      case 'frameset':
        if (tree.current.name === 'frameset' && name !== 'head') tree.open(name, attributes, flags);
        return;
      case 'table':
        if (isBetweenCells(tree)) tree.closeAt(tree.find(name, T.TABLE_SCOPE));
        if (tree.document['x-mode'] !== 'quirks') tree.closeParagraph();
        return void tree.open(name, attributes, flags);
      case 'textarea':
      case 'iframe':
      case 'noembed':
      case 'param':
      case 'source':
      case 'track':
        this.#skipsLeadingNewline = name === 'textarea';
        return void tree.open(name, attributes, flags);
      case 'rb':
      case 'rp':
      case 'rt':
      case 'rtc':
        if (tree.find('ruby', T.SCOPE) >= 0)
          tree.generateImpliedEndTags(name === 'rp' || name === 'rt' ? 'rtc' : undefined);
        return void tree.open(name, attributes, flags);
      case 'svg':
      case 'math':
        reconstructFormatting(tree);
        return this.#startForeign(name === 'svg' ? T.SVG : T.MATH, tag, attributes, selfClosing);
      case 'image':
        return this.#startInBody({ name: 'img', flags: T.getTagFlags('img') }, attributes, selfClosing);
      case 'button':
        tree.closeAt(tree.find(name, T.SCOPE));
        break;
      case 'input':
      case 'select': {
        const select = tree.find('select', T.SCOPE);
        tree.closeAt(select);
        if (select >= 0 && name === 'select') return;
        break;
      }
      case 'option':
      case 'optgroup':
        if (tree.find('select', T.SCOPE) >= 0) tree.generateImpliedEndTags(name === 'option' ? 'optgroup' : undefined);
        else if (tree.current.name === 'option') tree.pop();
    }
    reconstructFormatting(tree);
    tree.open(name, attributes, flags);
  }

  #startBlock({ name, flags }: Tag, attributes: AttributeList): void {
    const { tree } = this;
    const isPageForm = name === 'form' && !this.#isInTemplate();
    if (isPageForm && this.#form) return;
    if (isPageForm && isBetweenCells(tree)) {
      this.#form = tree.openInCurrent(name, attributes, flags);
      return tree.pop();
    }
    if (name === 'li') tree.closeAt(tree.find(name, T.ITEM_SCOPE));
    if (name === 'dd' || name === 'dt')
      tree.closeAt(Math.max(tree.find('dd', T.ITEM_SCOPE), tree.find('dt', T.ITEM_SCOPE)));
    tree.closeParagraph();
    if (flags & tree.current.flags & T.HEADING) tree.pop();
    if (name === 'hr' && tree.find('select', T.SCOPE) >= 0) tree.generateImpliedEndTags();
    if (name === 'xmp') reconstructFormatting(tree);
    const element = tree.open(name, attributes, flags);
    if (isPageForm) this.#form = element;
    this.#skipsLeadingNewline = name === 'pre' || name === 'listing';
  }

  #endInBody({ name, flags }: Tag): void {
    const { tree } = this;
    if (isInColumnGroup(tree) && name !== 'col' && name !== 'template') tree.pop();
    if (flags & T.FORMATTING) return closeFormatting(tree, name);
    if (flags & T.HEADING) return tree.closeAt(tree.findByFlag(T.HEADING, T.SCOPE));
    if (flags & T.TABLE_PART || name === 'table') return tree.closeAt(tree.find(name, T.TABLE_SCOPE));
    switch (name) {
      // Whatever follows these still belongs to the body.
      case 'body':
      case 'html':
        return;
      case 'frameset':
        if (tree.current.name === name && tree.current !== this.#body) tree.pop();
        return;
      case 'template':
        return tree.closeAt(tree.find(name, 0));
      case 'li':
        return tree.closeAt(tree.find(name, T.SCOPE | T.LIST));
      case 'form':
        return this.#endForm();
      case 'p':
        if (tree.find(name, T.SCOPE | T.BUTTON) < 0) tree.open(name, new AttributeList(), flags);
        return tree.closeParagraph();
      case 'br':
        return void this.startTag({ name, flags }, new AttributeList(), false);
      default:
        tree.closeAt(tree.find(name, flags & (T.CLOSES_P | T.SCOPE | T.BUTTON) ? T.SCOPE : T.SPECIAL));
    }
  }

  #endForm(): void {
    const { tree } = this;
    const index = tree.find('form', T.SCOPE);
    if (this.#isInTemplate()) return tree.closeAt(index);
    const form = this.#form;
    this.#form = undefined;
    if (!form || tree.stack[index] !== form) return;
    tree.generateImpliedEndTags();
    tree.remove(form);
  }
}

function mergeAttributes(element: PageElement, attributes: AttributeList): void {
  for (const [name, value] of Object.entries(attributes.parse())) element.attribs[name] ??= value;
}
