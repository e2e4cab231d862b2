import type { Element } from 'domhandler';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import type { Region } from '../region.ts';
import { buildTableGrid, isTable } from '../table.ts';
import { isCodeBlock } from './code.ts';
import { isDataTable } from './markdown-table.ts';
import { RegionWalker } from './region-walker.ts';
import { getMediaUrl } from './urls.ts';

/** The separators between two pieces of text, weakest first. The strongest one requested is written. */
const SEPARATORS = ['', ' ', '\n', '\n\n'];
const [NONE, SPACE, LINE, PARAGRAPH] = [0, 1, 2, 3];
const LINE_TAGS: ReadonlySet<string> = new Set('br li tr dt dd option thead tbody tfoot'.split(' '));

/**
 * A region as plain text: a blank line between paragraphs, a line for each item or row, a tab between cells. With
 * `page`, an embedded player is written as its URL.
 */
export function toText(region: Region, page?: Page): string {
  return new PlainTextWriter(region, page).write();
}

class PlainTextWriter extends RegionWalker {
  readonly #page: Page | undefined;
  #text = '';
  #separator = NONE;
  /** One tab for each cell that has ended in this row since the last text, so that empty cells keep their columns. */
  #tabs = '';
  /** Inside a data cell, blocks are separated by a space only. */
  #maxSeparator = PARAGRAPH;
  /** The cells of data tables, each mapped to whether it is the first of its row. */
  readonly #dataCells = new Map<Element, boolean>();

  constructor(region: Region, page: Page | undefined) {
    super(region);
    this.#page = page;
  }

  write(): string {
    this.walkRegion(() => this.#separate(PARAGRAPH));
    return this.#text;
  }

  protected writeText(text: string): void {
    const isSuperseded = this.#text === '' || (this.#tabs !== '' && this.#separator === SPACE);
    this.#text += (isSuperseded ? '' : SEPARATORS[this.#separator]) + this.#tabs + text;
    this.#separator = NONE;
    this.#tabs = '';
  }

  protected writeSpace(): void {
    this.#separate(SPACE);
  }

  protected writeElement(element: Element, isBlock: boolean): void {
    if (this.#dataCells.size > 0 && this.#dataCells.has(element)) return this.#writeCell(element);
    if (element.name === 'td' || element.name === 'th') {
      if (this.#separator < LINE && this.#text !== '') this.#tabs = '\t';
      return this.walkChildren(element);
    }
    const isCode = isCodeBlock(element);
    const role = getAttribute(element, 'role');
    const isRow = role === 'row' || role === 'rowgroup';
    const separator = LINE_TAGS.has(element.name) || isRow ? LINE : isBlock || isCode ? PARAGRAPH : NONE;
    if (isTable(element)) this.#registerCells(element);
    this.#separate(separator);
    const code = isCode ? this.readCode(element).code.trimEnd() : '';
    if (code !== '') this.writeText(code);
    else if (!isCode) this.walkChildren(element);
    this.#separate(separator);
  }

  protected override writeOmitted(element: Element): void {
    const url = this.#page && getMediaUrl(this.#page, element);
    if (url === undefined) return;
    this.breakText();
    this.writeSpace();
    this.writeText(url);
    this.writeSpace();
  }

  #registerCells(table: Element): void {
    const grid = buildTableGrid(table);
    if (!isDataTable(table, grid)) return;
    for (const row of grid) {
      const newCells = new Set(row.filter((cell): cell is Element => cell !== undefined && !this.#dataCells.has(cell)));
      for (const [index, cell] of [...newCells].entries()) this.#dataCells.set(cell, index === 0);
    }
  }

  #writeCell(cell: Element): void {
    if (this.#dataCells.get(cell)) {
      this.#separator = Math.max(this.#separator, LINE);
      this.#tabs = '';
    } else this.#tabs += '\t';
    const outer = this.#maxSeparator;
    this.#maxSeparator = SPACE;
    this.breakText();
    this.walkChildren(cell);
    this.breakText();
    this.#maxSeparator = outer;
  }

  #separate(separator: number): void {
    this.#separator = Math.max(this.#separator, Math.min(separator, this.#maxSeparator));
    if (separator >= LINE && this.#maxSeparator >= LINE) this.#tabs = '';
  }
}
