import { type AnyNode, Document, type Element, type ParentNode } from 'domhandler';
import { getElementIndex } from '../../page/elements.ts';
import { getRootNode, memoizeOnTree } from '../../page/nodes.ts';
import { TextWalker } from '../../page/text/walker.ts';
import type { Region } from '../region.ts';
import { type CodeListing, findCodeDecorations, isGutter, readCode } from './code.ts';

/** The base of the writers that format a region. It also omits the line numbers and labels around code. */
export abstract class RegionWalker extends TextWalker {
  readonly #roots: readonly AnyNode[];

  constructor({ roots, omit, keep }: Region) {
    const document = roots[0] ? getRootNode(roots[0]) : new Document([]);
    const decorations = memoizeOnTree(document, findDecorations);
    const isKept = keep !== undefined && !decorations.isDisjointFrom(keep);
    const omitted = isKept ? decorations.difference(keep) : decorations;
    super(document, { omit: omit.size === 0 ? omitted : omitted.size === 0 ? omit : omit.union(omitted), keep });
    this.#roots = roots;
  }

  /** Calls `writeBreak` before each root that does not directly follow the previous one. */
  protected walkRegion(writeBreak: () => void): void {
    for (const [index, root] of this.#roots.entries()) {
      if (root.prev !== this.#roots[index - 1]) {
        this.breakText();
        writeBreak();
      }
      this.walkRoot(root);
    }
  }

  protected readCode(block: Element): CodeListing {
    return readCode(block, (node) => this.isRead(node));
  }
}

function findDecorations(document: ParentNode): Set<AnyNode> {
  const { byName } = getElementIndex(document);
  const gutters = (byName.get('td') ?? []).filter(isGutter);
  return new Set([...gutters, ...(byName.get('pre') ?? []).flatMap(findCodeDecorations)]);
}
