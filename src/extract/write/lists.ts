import type { Element } from 'domhandler';
import { getAttribute, hasAttribute } from '../../page/nodes.ts';
import { getChildrenByTagName } from '../table.ts';
import type { BlockWriter } from './blocks.ts';

/** The largest number that CommonMark reads as an item's. */
const MAX_NUMBER = 999_999_999;

interface ListState {
  isOrdered: boolean;
  /** The bullet, or what follows the number. */
  delimiter: string;
  number: number;
  step: number;
}

/** Chooses the marker of each list item. */
export class ListWriter {
  readonly #blocks: BlockWriter;
  /** The default applies when a region contains items without their list. */
  #list: ListState = { isOrdered: false, delimiter: '-', number: 1, step: 1 };
  /** The last item that was written, and the length of the markdown after it. */
  #last: { list: ListState; end: number } | undefined;

  constructor(blocks: BlockWriter) {
    this.#blocks = blocks;
  }

  writeList(element: Element, write: () => void): void {
    const outer = this.#list;
    const isOrdered = element.name === 'ol';
    const isReversed = hasAttribute(element, 'reversed');
    const [defaultDelimiter, alternateDelimiter] = isOrdered ? ['.', ')'] : ['-', '*'];
    // Two adjacent lists would merge if they had the same delimiter.
    const delimiter =
      this.#getPrecedingList()?.delimiter === defaultDelimiter && !this.#blocks.isAtMarker
        ? alternateDelimiter
        : defaultDelimiter;
    const number =
      parseInteger(getAttribute(element, 'start')) ?? (isReversed ? getChildrenByTagName(element, 'li').length : 1);
    this.#list = { isOrdered, delimiter, number, step: isReversed ? -1 : 1 };
    write();
    this.#list = outer;
  }

  writeItem(item: Element, write: () => void): void {
    const [list, blocks] = [this.#list, this.#blocks];
    const number = Math.min(Math.max(parseInteger(getAttribute(item, 'value')) ?? list.number, 0), MAX_NUMBER);
    list.number = number + list.step;
    // Of a nested list's markers, only a bullet or a 1 can interrupt the paragraph above.
    const isTight = this.#getPrecedingList() === list || (blocks.isInItem && (!list.isOrdered || number === 1));
    const start = blocks.markdown.length;
    blocks.writeListItem(`${list.isOrdered ? number : ''}${list.delimiter} `, isTight, write);
    if (blocks.markdown.length > start) this.#last = { list, end: blocks.markdown.length };
  }

  #getPrecedingList(): ListState | undefined {
    return this.#last?.end === this.#blocks.markdown.length ? this.#last.list : undefined;
  }
}

function parseInteger(attribute: string | undefined): number | undefined {
  const integer = Number.parseInt(attribute ?? '', 10);
  return Number.isNaN(integer) ? undefined : integer;
}
