// XPath location steps on the domhandler tree. The xpath library deduplicates node-sets in quadratic time and
// materializes a whole axis to take its first node, so it is used only for parsing, operators and functions.

import { type AnyNode, type Element, isComment, isDirective, isTag, isText, type ParentNode } from 'domhandler';
import { GleanerError } from '../core/errors.ts';
import { getElementIndex } from './elements.ts';
import { memoizeOnTree, getRootNode } from './nodes.ts';

/** Has the members of a DOM attribute that the library reads. */
interface AttributeNode {
  type: 'attribute';
  nodeType: 2;
  name: string;
  nodeValue: string;
  parent: Element;
  /** The index among the element's attributes. */
  index: number;
}

export type XPathNode = AnyNode | AttributeNode;

export interface XPathPredicate {
  /** The part of the context that the predicate reads: the node alone, the position, or also the size. */
  dependsOn: 'node' | 'position' | 'size';
  /** The position, when the predicate is just a number. */
  literal: number | undefined;
  test(node: XPathNode, position: number, size: number): boolean;
}

export interface LocationStep {
  axis: string;
  /** As XPath writes it: a name, `*`, `dc:*`, `text()`, `node()` and so on. */
  nodeTest: string;
  predicates: XPathPredicate[];
}

/** On these axes, traversal can stop at a node already visited from an earlier context node. */
const OVERLAPPING_AXES = /^(?:ancestor|descendant|following|preceding-sibling)/;

/** Some expressions are inherently quadratic. This many visits take a few seconds. */
const MAX_NODE_VISITS = 10_000_000;
let remainingVisits = MAX_NODE_VISITS;

/** Evaluation is synchronous, so one module-level budget suffices. */
export function resetVisitBudget(): void {
  remainingVisits = MAX_NODE_VISITS;
}

/** Applies a step to nodes in document order, and gives nodes in document order. */
export function applyStep({ axis, nodeTest, predicates }: LocationStep, allContexts: XPathNode[]): XPathNode[] {
  const matchesNodeTest = compileNodeTest(nodeTest, axis);
  const ignoresPosition = predicates.every(({ dependsOn }) => dependsOn === 'node');
  // The preceding axis of the last node is a superset of that of the others.
  const contexts = axis === 'preceding' && ignoresPosition ? allContexts.slice(-1) : allContexts;
  const visited = contexts.length > 1 && ignoresPosition && OVERLAPPING_AXES.test(axis) ? new Set() : undefined;
  const iterateAxis =
    axis === 'preceding' && /^[\w-]+$/.test(nodeTest) ? createPrecedingAxis(nodeTest.toLowerCase()) : AXES[axis]!;
  function* iterateCandidates(context: XPathNode): Generator<XPathNode> {
    for (const node of iterateAxis(context)) {
      if (--remainingVisits < 0) throw createVisitLimitError();
      if (visited?.has(node)) return;
      visited?.add(node);
      if (matchesNodeTest(node)) yield node;
    }
  }
  const found: XPathNode[] = [];
  for (const context of contexts) {
    for (const node of applyPredicates(predicates, iterateCandidates(context))) found.push(node);
  }
  if (contexts.length > 1 && axis !== 'attribute' && axis !== 'self') return sortInDocumentOrder(found);
  return /^(?:ancestor|preceding)/.test(axis) ? found.reverse() : found;
}

function createVisitLimitError(): GleanerError {
  return new GleanerError(
    'LIMIT_EXCEEDED',
    `The XPath expression visits more than ${MAX_NODE_VISITS.toLocaleString('en')} nodes of this page. Narrow it, for example with [1] straight after a sibling step.`,
  );
}

/**
 * The `preceding` axis for one tag name, by binary search: `preceding::h2[1]` is common and may span the whole page.
 */
function createPrecedingAxis(name: string): (node: XPathNode) => Iterable<XPathNode> {
  return function* (node) {
    const document = getOwnerDocument(node);
    const order = memoizeOnTree(document, indexDocumentOrder);
    const sameNameElements = getElementIndex(document).byName.get(name) ?? [];
    const orderIndex = order.get(node.type === 'attribute' ? node.parent : node)!;
    let [low, high] = [0, sameNameElements.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order.get(sameNameElements[middle]!)! < orderIndex) low = middle + 1;
      else high = middle;
    }
    const ancestors = new Set(iterateLinks(node, 'parent'));
    while (--low >= 0) if (!ancestors.has(sameNameElements[low]!)) yield sameNameElements[low]!;
  };
}

/** Lazy, so that `following-sibling::tr[1]` looks no further than that row. */
export function applyPredicates(
  predicates: XPathPredicate[],
  candidates: IteratorObject<XPathNode>,
): IteratorObject<XPathNode> {
  return predicates.reduce((nodes, predicate) => {
    const { dependsOn, literal } = predicate;
    if (literal !== undefined) return nodes.drop(literal - 1).take(1);
    if (dependsOn !== 'size') return nodes.filter((node, index) => predicate.test(node, index + 1, index + 1));
    const all = nodes.toArray();
    return all.values().filter((node, index) => predicate.test(node, index + 1, all.length));
  }, candidates);
}

export function sortInDocumentOrder(nodes: XPathNode[]): XPathNode[] {
  if (nodes.length < 2) return nodes;
  const order = memoizeOnTree(getOwnerDocument(nodes[0]!), indexDocumentOrder);
  const getOrderIndex = (node: XPathNode): number =>
    node.type === 'attribute' ? order.get(node.parent)! + 1 - 1 / (2 + node.index) : order.get(node)!;
  const nodesByOrderIndex = new Map(nodes.map((node) => [getOrderIndex(node), node]));
  return Array.from(Float64Array.from(nodesByOrderIndex.keys()).sort(), (orderIndex) =>
    nodesByOrderIndex.get(orderIndex)!,
  );
}

export function getOwnerDocument(node: XPathNode): ParentNode {
  return getRootNode(node.type === 'attribute' ? node.parent : node);
}

function indexDocumentOrder(root: ParentNode): Map<XPathNode, number> {
  const order = new Map<XPathNode, number>([[root, 0]]);
  for (const node of iterateDescendants(root)) order.set(node, order.size);
  return order;
}

function compileNodeTest(nodeTest: string, axis: string): (node: XPathNode) => boolean {
  if (nodeTest === 'node()') return (node) => node.type === 'attribute' || !isDirective(node);
  if (nodeTest === 'text()') return (node) => node.type !== 'attribute' && isText(node);
  if (nodeTest === 'comment()') return (node) => node.type !== 'attribute' && isComment(node);
  const name = nodeTest.toLowerCase();
  const prefix = name.endsWith('*') ? name.slice(0, -1) : undefined;
  return (node) => {
    if (node.type === 'attribute' ? axis !== 'attribute' : !isTag(node)) return false;
    return prefix === undefined ? (node as Element).name === name : (node as Element).name.startsWith(prefix);
  };
}

const AXES: Record<string, (node: XPathNode) => Iterable<XPathNode>> = {
  self: (node) => [node],
  child: getChildNodes,
  parent: (node) => (node.parent ? [node.parent] : []),
  attribute: (node) => (node.type !== 'attribute' && isTag(node) ? getAttributeNodes(node) : []),
  namespace: () => [],
  ancestor: (node) => iterateLinks(node, 'parent'),
  'ancestor-or-self': (node) => [node, ...iterateLinks(node, 'parent')],
  descendant: iterateDescendants,
  'descendant-or-self': iterateSelfAndDescendants,
  'following-sibling': (node) => iterateLinks(node, 'next'),
  'preceding-sibling': (node) => iterateLinks(node, 'prev'),
  *following(node) {
    if (node.type === 'attribute') yield* iterateDescendants(node.parent);
    for (const outer of [node, ...iterateLinks(node, 'parent')]) {
      for (const sibling of iterateLinks(outer, 'next')) yield* iterateSelfAndDescendants(sibling);
    }
  },
  *preceding(node) {
    for (const outer of [node, ...iterateLinks(node, 'parent')]) {
      for (const sibling of iterateLinks(outer, 'prev')) yield* [...iterateSelfAndDescendants(sibling)].reverse();
    }
  },
};

function getChildNodes(node: XPathNode): AnyNode[] {
  return (node as Partial<ParentNode>).children ?? [];
}

function* iterateLinks(node: XPathNode, link: 'parent' | 'next' | 'prev'): Generator<AnyNode> {
  for (let other: AnyNode | null = (node as AnyNode)[link]; other; other = other[link]) yield other;
}

function* iterateSelfAndDescendants(node: XPathNode): Generator<XPathNode> {
  yield node;
  yield* iterateDescendants(node);
}

function* iterateDescendants(root: XPathNode): Generator<AnyNode> {
  let node: AnyNode | undefined = getChildNodes(root)[0];
  while (node) {
    yield node;
    let next: AnyNode | null = getChildNodes(node)[0] ?? node.next;
    for (let outer = node.parent; !next && outer && outer !== root; outer = outer.parent) next = outer.next;
    node = next ?? undefined;
  }
}

function getAttributeNodes(parent: Element): AttributeNode[] {
  return Object.entries(parent.attribs).map(([name, nodeValue], index) => ({
    type: 'attribute',
    nodeType: 2,
    name,
    nodeValue,
    parent,
    index,
  }));
}
