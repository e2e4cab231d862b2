import type { AnyNode, Element } from 'domhandler';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';
import type { Region } from '../region.ts';
import { buildTableGrid, isTable } from '../table.ts';
import { BlockWriter } from './blocks.ts';
import { formatCodeBlock, getCodeLanguage, isCodeBlock, isCodeTable } from './code.ts';
import { EMPHASIS, type InlineMark, STRIKE, STRONG } from './emphasis.ts';
import { escapeLinkDestination, type InlineContext } from './escape.ts';
import { splitFormulas } from './formulas.ts';
import { InlineRun } from './inline.ts';
import { ListWriter } from './lists.ts';
import { formatTable, type GridRow, isDataTable } from './markdown-table.ts';
import { RegionWalker } from './region-walker.ts';
import { getFallbackImages, getImageUrl, getLinkUrl, getMediaUrl } from './urls.ts';

/** A region as GitHub Flavored Markdown that renders as the page's own text and structure. */
export function toMarkdown(page: Page, region: Region): string {
  return new MarkdownWriter(page, region).write();
}

type ElementHandler = (writer: MarkdownWriter, element: Element) => void;

function mapTags(tags: string, handler: ElementHandler): [string, ElementHandler][] {
  return tags.split(' ').map((tag) => [tag, handler]);
}

class MarkdownWriter extends RegionWalker {
  /** An element without a handler is replaced by its content. */
  static readonly #handlers = new Map([
    ...mapTags('h1 h2 h3 h4 h5 h6', (writer, element) => writer.#writeHeading(element)),
    ...mapTags('ul ol menu dir', (writer, list) => writer.#lists.writeList(list, () => writer.#writeBlocks(list))),
    ...mapTags('li', (writer, element) => writer.#writeListItem(element)),
    ...mapTags('blockquote', (writer, element) => writer.#blocks.writeQuote(() => writer.#writeBlocks(element))),
    ...mapTags('hr', (writer) => writer.#writeRule()),
    ...mapTags('a', (writer, element) => writer.#writeLink(element)),
    ...mapTags('b strong dt', (writer, element) => writer.#writeMarked(STRONG, element)),
    ...mapTags('i em', (writer, element) => writer.#writeMarked(EMPHASIS, element)),
    ...mapTags('s del strike', (writer, element) => writer.#writeMarked(STRIKE, element)),
    ...mapTags('code kbd samp tt', (writer, element) => writer.#writeInlineCode(element)),
    ...mapTags('img', (writer, element) => writer.#writeImage(element)),
    ...mapTags('input', (writer, element) => writer.#writeInput(element)),
  ]);

  readonly #page: Page;
  readonly #blocks = new BlockWriter();
  readonly #lists = new ListWriter(this.#blocks);
  readonly #run = new InlineRun();
  /** The cells of data tables, which the walk skips because they are written with their table. */
  readonly #dataCells = new Set<Element | undefined>();
  #context: InlineContext = 'paragraph';
  #marks: readonly InlineMark[] = [];
  #codeElement: Element | undefined;
  /** The checkbox of a task list item, which precedes the item's first paragraph. */
  #taskMarker = '';
  #lastImageUrl: string | undefined;

  constructor(page: Page, region: Region) {
    super(region);
    this.#page = page;
  }

  write(): string {
    this.walkRegion(() => this.#endBlock());
    this.#endBlock();
    return this.#blocks.markdown;
  }

  protected writeText(text: string): void {
    const parts = this.#codeElement ? undefined : splitFormulas(this.#page, text);
    if (!parts) return this.#run.add(text, this.#marks, this.#codeElement);
    for (const [index, part] of parts.entries()) {
      if (part.startsWith(' ')) this.writeSpace();
      if (index % 2 === 1) this.writeFormula(part);
      else if (part.trim() !== '') this.#run.add(part.trim(), this.#marks);
      if (part.endsWith(' ')) this.writeSpace();
    }
  }

  protected writeSpace(): void {
    this.#run.addSpace();
  }

  protected override writeFormula(tex: string): void {
    this.#run.addFormula(tex, this.#marks);
  }

  protected writeElement(element: Element, isBlock: boolean): void {
    if (this.#dataCells.size > 0 && this.#dataCells.has(element)) return;
    if (element.name === 'br') return this.#writeLineBreak();
    const isCode = isCodeBlock(element);
    const isGrid = element.children.length > 0 && isTable(element);
    const handler = MarkdownWriter.#handlers.get(element.name);
    if (!isBlock && !isCode && !isGrid) return handler ? handler(this, element) : this.walkChildren(element);
    this.#endBlock();
    if (isCode) this.#writeCodeBlock(element);
    else if (isGrid) this.#writeTable(element);
    // A heading or a cell cannot contain blocks, so there they become lines.
    else if (handler && this.#context === 'paragraph') handler(this, element);
    else this.walkChildren(element);
    this.#endBlock();
  }

  protected override writeOmitted(element: Element): void {
    if (element.name === 'noscript') return this.#writeFallbackImages(element);
    const url = getMediaUrl(this.#page, element);
    if (url === undefined || this.#isInLink()) return;
    this.breakText();
    this.writeSpace();
    this.#run.add(collapseWhitespace(getAttribute(element, 'title') ?? '') || url, [
      ...this.#marks,
      createLinkMark(url),
    ]);
    this.writeSpace();
  }

  #writeBlocks(element: Element): void {
    this.walkChildren(element);
    this.#endBlock();
  }

  #endBlock(): void {
    if (this.#run.isEmpty) return;
    if (this.#context === 'heading') this.#run.addSpace();
    else if (this.#context === 'cell') this.#run.addLineBreak();
    else this.#blocks.addBlock((this.#blocks.isAtMarker ? this.#taskMarker : '') + this.#run.flush('paragraph'));
  }

  /** Returns an element's content as one line of markdown. */
  #formatInline(element: Element, context: InlineContext): string {
    this.#context = context;
    this.breakText();
    this.walkChildren(element);
    this.#context = 'paragraph';
    return this.#run.flush(context);
  }

  #writeLineBreak(): void {
    // Some pages separate paragraphs with two consecutive breaks.
    if (this.#context !== 'paragraph' || this.#run.isAtLineStart) this.#endBlock();
    else this.#run.addLineBreak();
  }

  #writeMarked(mark: InlineMark, element: Element): void {
    const outer = this.#marks;
    // Emphasis inside a code span would only split it.
    if (!outer.includes(mark) && (!this.#codeElement || mark.open === '[')) this.#marks = [...outer, mark];
    this.walkChildren(element);
    this.#marks = outer;
  }

  #isInLink(): boolean {
    return this.#marks.some((mark) => mark.open === '[');
  }

  #writeLink(link: Element): void {
    const url = this.#isInLink() ? undefined : getLinkUrl(this.#page, link);
    if (url === undefined) this.walkChildren(link);
    else this.#writeMarked(createLinkMark(url), link);
  }

  #writeInlineCode(element: Element): void {
    const outer = this.#codeElement;
    this.#codeElement ??= element;
    this.walkChildren(element);
    this.#codeElement = outer;
  }

  #writeImage(image: Element): void {
    const url = getImageUrl(this.#page, image);
    if (url === undefined) return;
    this.#lastImageUrl = url;
    this.#run.add(collapseWhitespace(getAttribute(image, 'alt') ?? ''), [...this.#marks, createLinkMark(url, '![')]);
  }

  /** Writes the images in a `noscript`, unless they repeat the lazily loaded one before it. */
  #writeFallbackImages(noscript: Element): void {
    for (const image of getFallbackImages(noscript)) {
      if (this.isRead(image) && getImageUrl(this.#page, image) !== this.#lastImageUrl) this.#writeImage(image);
    }
  }

  #writeInput({ attribs: { type, checked } }: Element): void {
    if (type !== 'checkbox') return;
    const marker = checked === undefined ? '[ ]' : '[x]';
    if (this.#context === 'cell') this.#writeSeparately(marker);
    else if (this.#blocks.isAtMarker && this.#blocks.isInItem && this.#run.isEmpty) this.#taskMarker = `${marker} `;
  }

  #writeSeparately(text: string): void {
    this.writeSpace();
    this.#run.add(text, this.#marks);
    this.writeSpace();
  }

  #writeHeading(heading: Element): void {
    const text = this.#formatInline(heading, 'heading');
    if (text !== '') this.#blocks.addBlock(`${'#'.repeat(Number(heading.name[1]))} ${text}`);
  }

  /** Directly after a bullet, three dashes would make the bullet part of the rule. */
  #writeRule(): void {
    if (!this.#blocks.isAtMarker) this.#blocks.addBlock('---');
  }

  #writeCodeBlock(block: Element): void {
    const { code, isDiff } = this.readCode(block);
    if (code.trim() === '') return;
    if (this.#context === 'paragraph') {
      return this.#blocks.addBlock(formatCodeBlock(code, isDiff ? 'diff' : getCodeLanguage(block)));
    }
    for (const line of code.split('\n')) {
      if (line.trim() !== '') this.#run.add(line.trimEnd(), this.#marks, block);
      this.#endBlock();
    }
  }

  #writeListItem(item: Element): void {
    this.#lists.writeItem(item, () => this.#writeBlocks(item));
    this.#taskMarker = '';
  }

  #writeTable(table: Element): void {
    const grid = buildTableGrid(table);
    if (isCodeTable(grid[0] ?? [])) return this.#writeCodeBlock(table);
    if (!isDataTable(table, grid)) return this.walkChildren(table);
    const readParts = new Map<AnyNode, boolean>([[table, true]]);
    const isReadPart = (node: AnyNode): boolean =>
      readParts.getOrInsertComputed(node, () => isReadPart(node.parent!) && this.isRead(node));
    if (this.#context !== 'paragraph') return this.#writeNestedTable(table, grid, isReadPart);
    const markdown = formatTable(grid, (cell) => (isReadPart(cell) ? this.#formatInline(cell, 'cell') : ''));
    if (markdown === undefined) return this.walkChildren(table);
    this.#writeOutsideCells(table, grid);
    if (markdown !== '') this.#blocks.addBlock(markdown);
  }

  /** Writes the caption, and whatever else an ARIA table has outside its cells. */
  #writeOutsideCells(table: Element, grid: GridRow[]): void {
    for (const row of grid) for (const cell of row) this.#dataCells.add(cell);
    this.breakText();
    this.#writeBlocks(table);
  }

  /** Markdown has no nested tables, so each row becomes a line with its cells separated by bars. */
  #writeNestedTable(table: Element, grid: GridRow[], isReadPart: (cell: Element) => boolean): void {
    const rows = grid.map((row) => [...new Set(row)].filter((cell) => cell !== undefined).filter(isReadPart));
    const context = this.#context;
    const writtenCells = new Set<Element>();
    this.#writeOutsideCells(table, grid);
    for (const cells of rows) {
      // In a heading, blocks are joined by spaces, which keeps each row on one line.
      this.#context = 'heading';
      for (const [index, cell] of cells.entries()) {
        if (index > 0) this.#writeSeparately('|');
        this.breakText();
        if (!writtenCells.has(cell)) this.walkChildren(cell);
        writtenCells.add(cell);
      }
      this.#context = context;
      this.#endBlock();
    }
  }
}

function createLinkMark(url: string, open = '['): InlineMark {
  return { open, close: `](${escapeLinkDestination(url)})` };
}
