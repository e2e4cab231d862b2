import { Kind, type TagInfo } from './tags.ts';

/** An element that contains text or an image. */
export class Box {
  /** Index in `layout.boxes` and `layout.elements`. */
  readonly index: number = 0;
  /** The document's box is its own parent. */
  readonly parent: Box;
  readonly depth: number = 0;
  readonly kind: number = 0;
  readonly rank: number = 0;
  /** Half-open range in `layout.names`: the tokens of its tag name, class, id and role. */
  firstName = 0;
  endName = 0;
  hints = 0;
  /** Hash of the tag name and leading class tokens; equal for elements from one template. */
  signature = 0;
  /** Half-open range in `layout.blocks` of the blocks that start in it. */
  firstBlock = 0;
  endBlock = 0;
  words = 0;
  linkWords = 0;
  images = 0;

  constructor(index: number, parent: Box | undefined, { kind, rank }: TagInfo) {
    this.index = index;
    this.parent = parent ?? this;
    this.depth = parent ? parent.depth + 1 : 0;
    this.kind = kind;
    this.rank = rank;
  }
}

/** Returns `box` or, if it is inline, its nearest block-level ancestor. */
export function getBlockBox(box: Box): Box {
  while (box.kind < Kind.block) box = box.parent;
  return box;
}

/** Returns the nearest ancestor that contains more blocks than `box`. */
export function getGroupBox(box: Box): Box {
  const size = Math.max(1, box.endBlock - box.firstBlock);
  let group = box.parent;
  while (group.index > 0 && group.endBlock - group.firstBlock <= size) group = group.parent;
  return group;
}

export function findCommonAncestor(earlier: Box, later: Box): Box {
  // Boxes are indexed in document order, so the first ancestor of `later` with an index at most that of `earlier`
  // contains both.
  while (later.index > earlier.index) later = later.parent;
  return later;
}
