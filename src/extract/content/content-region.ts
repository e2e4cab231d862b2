import { type AnyNode, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { isIndentation } from '../../page/nodes.ts';
import { BLOCK_TAGS, NON_RENDERED_TAGS } from '../../page/text.ts';
import type { Region } from '../region.ts';
import type { Box } from './box.ts';
import { BOILERPLATE_HINTS, Hint } from './hints.ts';
import type { Layout, LayoutNodes } from './layout.ts';
import type { PageAnalysis } from './page-analysis.ts';
import { Kind } from './tags.ts';

/** Builds the region that contains only the `kept` blocks and their adjacent images. */
export function buildContentRegion(layout: Layout & LayoutNodes, analysis: PageAnalysis, kept: Uint8Array): Region {
  const { blocks, boxes, elements, texts, textBoxes } = layout;
  const omit = new Set<AnyNode>(layout.skipped);
  const included = new Uint8Array(boxes.length);
  const includeBox = (box: Box): void => {
    for (; !included[box.index]; box = box.parent) included[box.index] = 1;
  };
  for (let i = 0; i < blocks.length; i++) {
    if (kept[i]) for (let text = blocks[i]!.firstText; text < blocks[i]!.endText; text++) includeBox(textBoxes[text]!);
  }
  if (!included[0]) return { roots: [elements[0]!], omit };
  for (const { element, next } of layout.rules) if (!kept[next - 1] || !kept[next]) omit.add(element);
  // Keep image-only cells so that the row stays complete.
  for (const box of boxes) if (box.kind === Kind.cell && box.words === 0 && included[box.parent.index]) includeBox(box);
  findContentImages(analysis, kept, included).forEach(includeBox);

  for (let i = 0; i < blocks.length; i++) {
    if (kept[i]) continue;
    for (let text = blocks[i]!.firstText; text < blocks[i]!.endText; text++) {
      if (included[textBoxes[text]!.index]) omit.add(texts[text]!);
    }
  }
  // Serializers skip <noscript>, and would format a partial layout table as a data table, so both are unwrapped.
  const unwrapped: ParentNode[] = [];
  const brokenRows = new Set<ParentNode>();
  for (const { index, parent, kind, hints } of boxes) {
    if (!included[parent.index]) continue;
    const element = elements[index] as Element;
    if (!included[index]) omit.add(element);
    if (!included[index] && kind === Kind.cell) brokenRows.add(element.parent!);
    if (hints & Hint.mayHide && element.name === 'noscript') unwrapped.push(element);
  }
  for (const row of brokenRows) for (const cell of row.children) if (isTag(cell)) unwrapped.push(cell);
  preserveBlockBreaks(omit);
  return { roots: collectRoots(elements[0]!, unwrapped, omit), omit };
}

/** Empties, rather than omits, a block between inline text, so that the adjacent words are not concatenated. */
function preserveBlockBreaks(omit: Set<AnyNode>): void {
  const breaks = [...omit].filter((node) => isBlock(node) && node.children.length > 0 && followsText(node, omit));
  for (const element of breaks as Element[]) {
    omit.delete(element);
    for (const child of element.children) omit.add(child);
  }
}

function isBlock(node: AnyNode): node is Element {
  return isTag(node) && BLOCK_TAGS.has(node.name);
}

function followsText(node: AnyNode, omit: ReadonlySet<AnyNode>): boolean {
  const previous =
    node.prev && isText(node.prev) && (isIndentation(node.prev) || node.prev.data.trim() === '')
      ? node.prev.prev
      : node.prev;
  return previous !== null && !omit.has(previous) && (isText(previous) || (isTag(previous) && !isBlock(previous)));
}

/** Returns the images that share a container with kept text and are adjacent to a kept block. */
function findContentImages({ layout, hints, headline }: PageAnalysis, kept: Uint8Array, included: Uint8Array): Box[] {
  const { blocks, boxes } = layout;
  /** A headline, byline or caption, which can be dropped between an image and its text. */
  const isImageAnnotation = (i: number) =>
    i === headline || (hints[blocks[i]!.box.index]! & (Hint.caption | Hint.byline)) !== 0;
  const isKeptFrom = (i: number, step: number): boolean => {
    for (let skippedCount = 0; skippedCount < 4 && i >= 0 && i < blocks.length; skippedCount++, i += step) {
      if (kept[i] || !isImageAnnotation(i)) return kept[i] === 1;
    }
    return false;
  };
  return boxes.filter((image) => {
    if (image.kind !== Kind.image) return false;
    let container = image;
    for (; !included[container.index]; container = container.parent) {
      if (container.words > 0 && !isImageAnnotation(Math.min(container.firstBlock, blocks.length - 1))) return false;
    }
    const excludedHints =
      BOILERPLATE_HINTS | Hint.byline | (hints[image.index]! & (Hint.main | Hint.article) ? 0 : Hint.header);
    if (hints[image.index]! & ~hints[container.index]! & excludedHints) return false;
    return isKeptFrom(image.firstBlock - 1, -1) || isKeptFrom(image.firstBlock, 1);
  });
}

/**
 * Returns `document`, or the children and siblings of the `unwrapped` elements, so that those elements are not
 * serialized.
 */
function collectRoots(document: ParentNode, unwrapped: readonly ParentNode[], omit: ReadonlySet<AnyNode>): AnyNode[] {
  const expanded = new Set<AnyNode>();
  for (const element of unwrapped) {
    for (let node: AnyNode | null = element; node && !expanded.has(node); node = node.parent) expanded.add(node);
  }
  const roots: AnyNode[] = [];
  const addRoot = (node: AnyNode): void => {
    if (omit.has(node)) return;
    if (expanded.has(node)) (node as ParentNode).children.forEach(addRoot);
    else if (!isTag(node) || !NON_RENDERED_TAGS.has(node.name)) roots.push(node);
  };
  addRoot(document);
  return roots;
}
