import type { Box } from './box.ts';
import type { Layout } from './layout.ts';
import { Kind } from './tags.ts';
import { hashWord } from './words.ts';

const HEADER_CELL = hashWord('th');
/** A cell with more words than this and over half of its table's words indicates a layout table. */
const LONG_CELL = 30;

/** Returns the outermost code blocks, data tables and simple lists, which are kept or dropped as a unit. */
export function findAtomicBoxes({ boxes, names }: Layout): Box[] {
  const atomicBoxes: Box[] = [];
  for (let index = 0; index < boxes.length; index++) {
    const box = boxes[index]!;
    if (box.kind < Kind.list || box.kind > Kind.code) continue;
    let partCount = 0;
    let longestPart = 0;
    let hasHeaders = false;
    let containsTable = false;
    let end = index + 1;
    for (; end < boxes.length && boxes[end]!.depth > box.depth && !containsTable; end++) {
      const { kind, words, firstName } = boxes[end]!;
      containsTable = kind === Kind.table && box.kind !== Kind.code;
      if (kind !== Kind.cell && kind !== Kind.item) continue;
      partCount++;
      longestPart = Math.max(longestPart, words);
      hasHeaders ||= names[firstName] === HEADER_CELL;
    }
    const isPlain = box.endBlock - box.firstBlock <= (hasHeaders ? 4 : 2) * partCount;
    const isLayout = box.kind === Kind.table && !hasHeaders && longestPart > Math.max(LONG_CELL, box.words / 2);
    if (box.kind !== Kind.code && (containsTable || !isPlain || isLayout)) continue;
    atomicBoxes.push(box);
    index = end - 1;
  }
  return atomicBoxes;
}
