// Turns positioned text into HTML, so that the writers for web pages also serve PDFs.

import { splitColumns } from './columns.ts';
import { buildLines, renderSegmentsAsHtml, type TextLine } from './lines.ts';
import { detectTable, splitJoinedCells } from './tables.ts';
import type { PdfTextItem } from './worker.ts';

interface Paragraph {
  /** The HTML of each line. */
  lines: string[];
  size: number;
  /** Undefined if the paragraph mixes fonts. */
  font: string | undefined;
}

/** A paragraph, or the HTML of a table. */
export type LayoutBlock = Paragraph | string;

/** In multiples of the font size. */
const MAX_LINE_GAP = 1.5;
const MIN_HEADING_SIZE = 1.12;
const MAX_HEADING_LINES = 3;
const MAX_HEADING_LENGTH = 200;

/** One page's blocks in reading order. Text in the page's main direction precedes rotated text. */
export function layOutPage(items: readonly PdfTextItem[]): LayoutBlock[] {
  return [...Map.groupBy(items, ({ rotation }) => rotation).values()]
    .sort((a, b) => b.length - a.length)
    .flatMap((group) => splitColumns(buildLines(group)))
    .flatMap((lines) => buildBlocks(splitJoinedCells(lines)));
}

function buildBlocks(lines: TextLine[]): LayoutBlock[] {
  const gaps = lines.map((line, index) => (index === 0 ? 0 : (line.y - lines[index - 1]!.y) / line.size));
  // Double-spaced text has no gap under `MAX_LINE_GAP`.
  const usualGap = lines.length > 5 ? gaps.toSorted((a, b) => a - b)[lines.length >> 2]! : 0;
  const maxGap = Math.max(MAX_LINE_GAP, Math.min(usualGap * 1.15, 2.5));
  const blocks: LayoutBlock[] = [];
  for (let index = 0; index < lines.length;) {
    const table = detectTable(lines, index);
    const { segments, size, font } = lines[index]!;
    const previous = blocks.at(-1);
    const lineFont = segments.every(({ items }) => items.every((item) => item.font === font)) ? font : undefined;
    if (table) blocks.push(table.html);
    else if (typeof previous === 'object' && gaps[index]! <= maxGap && Math.abs(previous.size - size) < size * 0.1) {
      previous.lines.push(renderSegmentsAsHtml(segments));
      if (previous.font !== lineFont) previous.font = undefined;
    } else blocks.push({ lines: [renderSegmentsAsHtml(segments)], size, font: lineFont });
    index += table?.lineCount ?? 1;
  }
  return blocks;
}

/** Counts characters by font size and font. The most frequent are those of the body text. */
export class FontStatistics {
  readonly #sizes = new Map<number, number>();
  readonly #fonts = new Map<string, number>();

  add(items: readonly PdfTextItem[]): void {
    for (const { text, size, font } of items) {
      this.#sizes.set(roundSize(size), (this.#sizes.get(roundSize(size)) ?? 0) + text.length);
      this.#fonts.set(font, (this.#fonts.get(font) ?? 0) + text.length);
    }
  }

  getBodyStyle(): { size: number; font: string } {
    return { size: getMostFrequent(this.#sizes) ?? 0, font: getMostFrequent(this.#fonts) ?? '' };
  }
}

function roundSize(size: number): number {
  return Math.round(size * 2) / 2;
}

function getMostFrequent<Key>(counts: Map<Key, number>): Key | undefined {
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** The HTML of each page. Heading levels rank the font sizes of the whole document. */
export function renderPagesAsHtml(pages: LayoutBlock[][], statistics: FontStatistics): string[] {
  const body = statistics.getBodyStyle();
  const isHeading = ({ lines, size, font }: Paragraph): boolean => {
    const text = lines.join(' ');
    if (lines.length > MAX_HEADING_LINES || text.length > MAX_HEADING_LENGTH) return false;
    // Dot leaders mark an entry in a table of contents.
    if (!/\p{L}{2}/u.test(text) || /(?:\. ?){4}/.test(text)) return false;
    if (size >= body.size * MIN_HEADING_SIZE) return true;
    // At the body size, only a numbered line in a font of its own is a heading.
    const isNumbered = lines.length === 1 && /^\d+(?:\.\d+)*\.? \p{Lu}.{0,80}[^.:\d]$/u.test(text);
    return isNumbered && font !== undefined && font !== body.font && roundSize(size) >= body.size;
  };
  const headings = new Set(pages.flat().filter((block) => typeof block === 'object' && isHeading(block)));
  const sizes = [...new Set([...headings].map((heading) => roundSize((heading as Paragraph).size)))].sort(
    (a, b) => b - a,
  );
  const blockToHtml = (block: LayoutBlock): string => {
    if (typeof block === 'string') return block;
    if (!headings.has(block)) return `<p>${block.lines.join('<br>')}</p>`;
    const level = Math.min(sizes.indexOf(roundSize(block.size)) + 1, 6);
    return `<h${level}>${block.lines.join(' ')}</h${level}>`;
  };
  return pages.map((blocks) => blocks.map(blockToHtml).join(''));
}
