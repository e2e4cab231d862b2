import { type AnyNode, type Document, type Element, isTag, isText, type ParentNode, type Text } from 'domhandler';
import { getElementsByTagName } from '../../page/elements.ts';
import { hasAttribute, isIndentation } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { type Block, BlockTokenizer } from './block.ts';
import { Box } from './box.ts';
import { tokenizeNames } from './names.ts';
import { Kind, getTagInfo } from './tags.ts';
import { shouldPrune } from './visibility.ts';

/** The model's input: a page as flat arrays in document order. */
export interface Layout {
  boxes: Box[];
  blocks: Block[];
  /** Hashes of each block's leading words, and of each box's name tokens. */
  words: number[];
  names: number[];
}

/** Maps layout indexes back to DOM nodes. */
export interface LayoutNodes {
  elements: ParentNode[];
  texts: Text[];
  /** The parent of each of `texts`. */
  textBoxes: Box[];
  /** Elements whose subtree was not traversed. */
  skipped: Element[];
  /** Each `<hr>`, and the index of the next block. */
  rules: { element: Element; next: number }[];
}

/** Below this prose word count, pruned subtrees are checked for content. */
const SHORT_PAGE_WORDS = 500;
const CHARS_PER_WORD = 6;

export function buildLayout(page: Page): Layout & LayoutNodes {
  const landmarks = new Set<AnyNode>();
  const [landmark] = [...getElementsByTagName(page, 'main'), ...getElementsByTagName(page, 'body')];
  for (let node: AnyNode | null | undefined = landmark; node; node = node.parent) landmarks.add(node);
  const layout = new LayoutBuilder(page.document, (element) => landmarks.has(element));
  const { words, linkWords } = layout.boxes[0]!;
  if (words - linkWords > SHORT_PAGE_WORDS) return layout;
  if (words === 0) return new LayoutBuilder(page.document, () => true);
  // Some pages hide their content until a script runs, serve it in <noscript>, or leave a <nav> unclosed.
  const minProseLength = Math.max(150, 2 * (words - linkWords)) * CHARS_PER_WORD;
  const large = new Set(layout.pruned.filter((element) => measureProseLength(element) > minProseLength));
  if (large.size === 0) return layout;
  return new LayoutBuilder(page.document, (element) => landmarks.has(element) || large.has(element));
}

function measureProseLength(node: AnyNode): number {
  if (isText(node)) return node.data.trim().length;
  if (!isTag(node) || node.name === 'a' || getTagInfo(node.name).kind === Kind.unread) return 0;
  return node.children.reduce((sum, child) => sum + measureProseLength(child), 0);
}

class LayoutBuilder implements Layout, LayoutNodes {
  readonly #tokenizer = new BlockTokenizer();
  readonly boxes: Box[] = [];
  readonly blocks = this.#tokenizer.blocks;
  readonly words = this.#tokenizer.hashes;
  readonly names: number[] = [];
  readonly elements: ParentNode[] = [];
  readonly texts: Text[] = [];
  readonly textBoxes: Box[] = [];
  readonly skipped: Element[] = [];
  readonly rules: LayoutNodes['rules'] = [];
  readonly pruned: Element[] = [];
  readonly #mustRead: (element: Element) => boolean;
  #openLinks = 0;

  constructor(document: Document, mustRead: (element: Element) => boolean) {
    this.#mustRead = mustRead;
    this.#readChildren(document, new Box(0, undefined, getTagInfo('div')));
    this.#tokenizer.endBlock();
  }

  #readChildren(node: ParentNode, box: Box): void {
    this.boxes.push(box);
    this.elements.push(node);
    box.firstBlock = this.blocks.length;
    const { children } = node;
    for (let index = 0; index < children.length; index++) {
      const child = children[index]!;
      if (child.type === 'text') this.#readText(child, box);
      else if (child.type === 'tag') this.#readElement(child, box);
    }
    box.endBlock = this.blocks.length;
  }

  #readElement(element: Element, parent: Box): void {
    const tag = getTagInfo(element.name);
    const { kind } = tag;
    if (kind === Kind.lineBreak) return this.#tokenizer.endLine();
    if (kind === Kind.unread) return void this.skipped.push(element);
    if (kind >= Kind.block) this.#tokenizer.endBlock();
    if (kind === Kind.block && element.name === 'hr') this.rules.push({ element, next: this.blocks.length });
    if (element.children.length === 0 && kind !== Kind.image) return;

    const box = new Box(this.boxes.length, parent, tag);
    tokenizeNames(element, tag, box, this.names);
    if (shouldPrune(element, box) && !this.#mustRead(element)) {
      this.pruned.push(element);
      this.skipped.push(element);
      return;
    }
    const textsBefore = this.texts.length;
    const links = Number(kind === Kind.link && hasAttribute(element, 'href'));
    box.images = Number(kind === Kind.image);
    this.#openLinks += links;
    this.#readChildren(element, box);
    this.#openLinks -= links;
    if (kind >= Kind.block) this.#tokenizer.endBlock();

    parent.words += box.words;
    parent.linkWords += box.linkWords;
    parent.images += box.images;
    if (this.texts.length > textsBefore || box.images > 0) return;
    this.boxes.pop();
    this.elements.pop();
  }

  #readText(text: Text, box: Box): void {
    if (isIndentation(text)) return this.#tokenizer.endWord();
    if (!this.#tokenizer.appendText(text.data, box, this.#openLinks > 0, this.texts.length)) return;
    this.texts.push(text);
    this.textBoxes.push(box);
  }
}
