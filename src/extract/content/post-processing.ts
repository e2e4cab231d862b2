// Post-processing rules for the block selection. Each mutates `kept`.
import { getBlockBox, type Box, findCommonAncestor, getGroupBox } from './box.ts';
import { BOILERPLATE_HINTS, Hint } from './hints.ts';
import type { PageAnalysis } from './page-analysis.ts';
import { Kind } from './tags.ts';

const NON_PROSE_HINTS =
  BOILERPLATE_HINTS | Hint.comments | Hint.byline | Hint.tags | Hint.paging | Hint.control | Hint.form | Hint.contents;
/** Maximum depth below a common container at which blocks count as one text flow. */
const FLOW_DEPTH = 3;

/** Keeps the paragraphs, lists, tables and code between two kept blocks of one text flow. */
export function fillGaps(
  { layout: { blocks }, hints }: PageAnalysis,
  atomicBoxes: readonly Box[],
  kept: Uint8Array,
): void {
  const units = blocks.map(({ box }) => getBlockBox(box));
  for (const atomicBox of atomicBoxes) units.fill(atomicBox, atomicBox.firstBlock, atomicBox.endBlock);
  for (let last = kept.indexOf(1), next = last; (next = kept.indexOf(1, last + 1)) > 0; last = next) {
    if (next === last + 1) continue;
    const flow = findCommonAncestor(blocks[last]!.box, blocks[next]!.box);
    const isNear = (i: number) => units[i]!.depth - flow.depth <= FLOW_DEPTH;
    if (!isNear(last) || !isNear(next)) continue;
    for (let i = last + 1; i < next; i++) {
      const { index, kind, words, linkWords } = units[i]!;
      if (hints[index]! & ~hints[flow.index]! & NON_PROSE_HINTS) continue;
      const isProse = kind >= Kind.item && kind <= Kind.paragraph && linkWords <= words / 2 && isNear(i);
      if (isProse || kind === Kind.code || (kind === Kind.table && isNear(i))) kept[i] = 1;
    }
  }
}

/** Keeps a data table or code block that directly follows a kept block. */
export function attachTablesAndCode(
  { layout: { blocks }, hints }: PageAnalysis,
  atomicBoxes: readonly Box[],
  kept: Uint8Array,
): void {
  for (const { index, kind, firstBlock, endBlock, words, linkWords } of atomicBoxes) {
    if (kind === Kind.list || linkWords > words / 2 || !kept[firstBlock - 1]) continue;
    if (!(hints[index]! & ~hints[blocks[firstBlock - 1]!.box.index]! & NON_PROSE_HINTS))
      kept.fill(1, firstBlock, endBlock);
  }
}

/** Keeps the byline of each kept post. */
export function attachBylines({ layout: { blocks }, hints }: PageAnalysis, kept: Uint8Array): void {
  for (let i = 0; i < blocks.length; i++) {
    const { box, words } = blocks[i]!;
    const hint = hints[box.index]!;
    if (kept[i] || words > 10 || !(hint & Hint.byline) || hint & BOILERPLATE_HINTS) continue;
    const post = getGroupBox(box);
    if (post.endBlock - post.firstBlock > 10) continue;
    for (let other = post.firstBlock; other < post.endBlock; other++) {
      if (kept[other] && blocks[other]!.words > 10) kept[i] = 1;
    }
  }
}

/** From block `start` on, keeps a heading whose next block is kept, and drops a heading whose section is empty. */
export function attachHeadings(
  { layout: { blocks }, hints, headline }: PageAnalysis,
  start: number,
  kept: Uint8Array,
): void {
  const ranks = new Uint8Array(blocks.length);
  for (let i = 0; i < blocks.length; i++) ranks[i] = getBlockBox(blocks[i]!.box).rank;
  if (!ranks.some((rank, i) => rank === 0 && kept[i])) return;
  let next = -1;
  for (let i = blocks.length - 1; i >= start; i--) {
    const { box, linkWords } = blocks[i]!;
    const rank = ranks[i]!;
    if (rank > 0) {
      const hasSection = next >= 0 && (ranks[next] === 0 || ranks[next]! > rank);
      if (hasSection && next === i + 1 && !(hints[box.index]! & ~hints[blocks[next]!.box.index]! & NON_PROSE_HINTS))
        kept[i] = 1;
      else if (i === headline && next >= 0) kept[i] = 1;
      // A linked heading is a listing item and needs no section.
      else if (!hasSection && linkWords === 0 && ranks[i + 1] === 0 && i !== headline) kept[i] = 0;
    }
    if (kept[i]) next = i;
  }
}
