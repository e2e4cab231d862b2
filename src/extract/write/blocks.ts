/** Each level indents every line inside it, so deeper lists and quotes are written at this depth. */
const MAX_DEPTH = 24;

interface BlockContainer {
  /** The prefix of the first line, and of each later line. */
  marker: string;
  indent: string;
  /** Whether it may follow the block before it with no blank line. */
  isTight: boolean;
  isStarted: boolean;
}

/** Writes blocks with the prefixes of their enclosing quotes and list items. An empty container writes nothing. */
export class BlockWriter {
  #markdown = '';
  readonly #containers: BlockContainer[] = [];

  get markdown(): string {
    return this.#markdown;
  }

  /** Whether the next block would share its line with a container's marker. */
  get isAtMarker(): boolean {
    return this.#containers.at(-1)?.isStarted === false;
  }

  get isInItem(): boolean {
    return this.#containers.at(-1)?.indent.startsWith(' ') ?? false;
  }

  writeQuote(write: () => void): void {
    this.#writeInContainer({ marker: '> ', indent: '> ', isTight: false, isStarted: false }, write);
  }

  writeListItem(marker: string, isTight: boolean, write: () => void): void {
    this.#writeInContainer({ marker, indent: ' '.repeat(marker.length), isTight, isStarted: false }, write);
  }

  addBlock(block: string): void {
    let first = '';
    let rest = '';
    let shared = '';
    let opened: BlockContainer | undefined;
    for (const container of this.#containers) {
      if (container.isStarted) shared += container.indent;
      else opened ??= container;
      first += container.isStarted ? container.indent : container.marker;
      rest += container.indent;
      container.isStarted = true;
    }
    if (this.#markdown !== '') this.#markdown += opened?.isTight ? '\n' : `\n${shared.trimEnd()}\n`;
    this.#markdown += first + (rest !== '' && block.includes('\n') ? indentLines(block, rest) : block);
  }

  #writeInContainer(container: BlockContainer, write: () => void): void {
    if (this.#containers.length === MAX_DEPTH) return write();
    this.#containers.push(container);
    write();
    this.#containers.pop();
  }
}

/** Puts `prefix` before every line but the first, and leaves no spaces on an empty line. */
function indentLines(block: string, prefix: string): string {
  const trimmedPrefix = prefix.trimEnd();
  return block.replace(/\n(?=(\n?))/g, (_, isEmpty) => `\n${isEmpty ? trimmedPrefix : prefix}`);
}
