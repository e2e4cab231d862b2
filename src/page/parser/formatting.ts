// The HTML standard's list of active formatting elements: error recovery for unclosed or misnested <b>, <a> and so on.

import { LIMITS } from '../../core/limits.ts';
import { appendChild, detachNode, type PageElement } from '../nodes.ts';
import type { AttributeList } from './attributes.ts';
import { getInsertionParent, type OpenElements } from './open-elements.ts';
import { FORMATTING_SCOPE, OPEN, SCOPE, SPECIAL, FOSTER_PARENTING, type Tag } from './tags.ts';

export function openFormatting(tree: OpenElements, { name, flags }: Tag, attributeList: AttributeList): void {
  const unclosedLink = name === 'a' ? findActiveElement(tree, name) : undefined;
  if (unclosedLink) {
    closeFormatting(tree, name);
    removeActiveElement(tree, unclosedLink);
    tree.remove(unclosedLink);
  }
  reconstructFormatting(tree);
  if (name === 'nobr' && tree.find(name, SCOPE) >= 0) {
    closeFormatting(tree, name);
    reconstructFormatting(tree);
  }
  const element = tree.open(name, attributeList, flags);
  if (tree.formatting.length >= 3) applyNoahsArkClause(tree, element);
  tree.formatting.push(element);
}

/** The standard's "reconstruct the active formatting elements". */
export function reconstructFormatting(tree: OpenElements): void {
  const { formatting } = tree;
  let index = formatting.length;
  while (index > 0 && !(formatting[index - 1]!.flags & OPEN)) index--;
  for (; index < formatting.length; index++) {
    const { name, attributeList, flags } = formatting[index]!;
    chargeCloneCost(tree, attributeList);
    formatting[index] = tree.open(name, attributeList, flags);
  }
}

/** The standard's adoption agency algorithm. */
export function closeFormatting(tree: OpenElements, name: string): void {
  const { current, formatting, stack } = tree;
  if (current.name === name) {
    if (formatting.at(-1) === current) formatting.pop();
    if (tree.findIndexIn(formatting, current) < 0) return tree.pop();
  }
  for (let iteration = 0; iteration < 8; iteration++) {
    const element = findActiveElement(tree, name);
    if (!element) return tree.closeAt(tree.find(name, SPECIAL));
    if (!(element.flags & OPEN)) return removeActiveElement(tree, element);
    const index = tree.findIndexIn(stack, element);
    if (tree.findByFlag(SCOPE, 0) > index) return;
    const furthestBlock = stack.slice(index).find(({ flags }) => flags & SPECIAL);
    if (!furthestBlock) {
      tree.closeAt(index);
      return removeActiveElement(tree, element);
    }
    if (index > LIMITS.nestingDepth) {
      // Past the depth limit the tree is flat, and the algorithm would nest it again.
      removeActiveElement(tree, element);
      return tree.remove(element);
    }
    moveOutOfFormatting(tree, element, furthestBlock);
  }
}

/** Turns `<b>1<p>2` into `<b>1</b><p><b>2`, so that the inner copy can be closed. */
function moveOutOfFormatting(tree: OpenElements, element: PageElement, furthestBlock: PageElement): void {
  const { formatting, stack } = tree;
  const index = tree.findIndexIn(stack, element);
  let outermost = furthestBlock;
  let bookmark = element;
  for (const [distance, between] of stack
    .slice(index + 1, tree.findIndexIn(stack, furthestBlock))
    .reverse()
    .entries()) {
    if (distance >= 3) removeActiveElement(tree, between);
    const position = tree.findIndexIn(formatting, between);
    if (position < 0) {
      tree.remove(between);
      continue;
    }
    const copy = cloneOpenElement(tree, between);
    formatting[position] = stack[tree.findIndexIn(stack, between)] = copy;
    if (outermost === furthestBlock) bookmark = copy;
    detachNode(outermost);
    appendChild(copy, outermost);
    outermost = copy;
  }
  const ancestor = stack[index - 1]!;
  detachNode(outermost);
  if (ancestor.flags & FOSTER_PARENTING) tree.fosterParent(outermost);
  else appendChild(getInsertionParent(ancestor), outermost);

  const copy = cloneOpenElement(tree, element);
  tree.chargeSteps(furthestBlock.children.length);
  copy.children = furthestBlock.children.splice(0);
  for (const child of copy.children) child.parent = copy;
  appendChild(furthestBlock, copy);
  formatting.splice(tree.findIndexIn(formatting, bookmark) + 1, 0, copy);
  removeActiveElement(tree, element);
  stack.splice(tree.findIndexIn(stack, furthestBlock) + 1, 0, copy);
  tree.remove(element);
}

function cloneOpenElement(tree: OpenElements, { name, attributeList, flags }: PageElement): PageElement {
  chargeCloneCost(tree, attributeList);
  const copy = tree.createElement(name, attributeList, flags);
  copy.flags |= OPEN;
  return copy;
}

/** Each clone parses and serializes its attributes anew, so their length counts towards the work limit. */
function chargeCloneCost(tree: OpenElements, { count, length }: AttributeList): void {
  tree.chargeSteps(50 * count + 5 * length);
}

function findActiveElement(tree: OpenElements, name: string): PageElement | undefined {
  const { formatting } = tree;
  if (formatting.length === 0) return undefined;
  const index = tree.findLast((entry) => entry.name === name || (entry.flags & FORMATTING_SCOPE) !== 0, formatting);
  return index >= 0 && formatting[index]!.name === name ? formatting[index] : undefined;
}

function removeActiveElement(tree: OpenElements, element: PageElement): void {
  const index = tree.findIndexIn(tree.formatting, element);
  if (index >= 0) tree.formatting.splice(index, 1);
}

/** The standard's Noah's Ark clause: at most three identical elements stay in the list. */
function applyNoahsArkClause(tree: OpenElements, { name, attribs }: PageElement): void {
  const keys = Object.keys(attribs);
  let duplicateCount = 0;
  for (let index = tree.formatting.length - 1; index >= 0; index--) {
    const entry = tree.formatting[index]!;
    if (entry.flags & FORMATTING_SCOPE) return;
    tree.chargeSteps(4 + 4 * keys.length);
    if (entry.name !== name || keys.some((key) => entry.attribs[key] !== attribs[key])) continue;
    const size = Object.keys(entry.attribs).length;
    tree.chargeSteps(50 * size);
    if (size === keys.length && ++duplicateCount === 3) return removeActiveElement(tree, entry);
  }
}
