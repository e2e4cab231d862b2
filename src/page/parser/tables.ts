import { AttributeList } from './attributes.ts';
import type { OpenElements } from './open-elements.ts';
import { FOSTER_PARENTING, TABLE_PART, TABLE_SCOPE, TABLE_SECTION, type Tag, getTagFlags } from './tags.ts';

/** The parent that is implied for each table part when the markup omits it. */
const IMPLIED_PARENTS = new Map(Object.entries({ td: 'tr', th: 'tr', tr: 'tbody', col: 'colgroup' }));

/** Opens a table part and closes the parts that it ends. Outside a table the tag is ignored. */
export function openTablePart(tree: OpenElements, { name, flags }: Tag, attributes: AttributeList): void {
  const table = tree.findByFlag(TABLE_SCOPE, 0);
  if (tree.stack[table]!.name === 'html') return;
  const parentName = IMPLIED_PARENTS.get(name) ?? 'table';
  const parent = name === 'tr' ? tree.findByFlag(TABLE_SECTION, TABLE_SCOPE) : tree.find(parentName, TABLE_SCOPE);
  // A template may hold bare rows or cells.
  if (parent >= 0 || tree.stack[table]!.content) tree.closeAt(Math.max(parent, table) + 1);
  else openTablePart(tree, { name: parentName, flags: getTagFlags(parentName) }, new AttributeList());
  tree.openInCurrent(name, attributes, flags);
}

/** Opens one of the few other elements that may stand between rows and cells; returns false for all the rest. */
export function openBetweenCells(tree: OpenElements, { name, flags }: Tag, attributes: AttributeList): boolean {
  if (isInColumnGroup(tree) && name !== 'template' && name !== 'html') tree.pop();
  const isAllowed =
    name === 'input' ? attributes.parse().type?.toLowerCase() === 'hidden' : /^(?:script|style|template)$/.test(name);
  if (isAllowed) tree.openInCurrent(name, attributes, flags);
  return isAllowed;
}

export function isBetweenCells(tree: OpenElements): boolean {
  const nearest = tree.stack[tree.findLast(({ flags }) => (flags & (TABLE_PART | TABLE_SCOPE)) !== 0)]!;
  return (nearest.flags & FOSTER_PARENTING) !== 0;
}

export function isInColumnGroup({ current }: OpenElements): boolean {
  return (current.flags & FOSTER_PARENTING) !== 0 && current.name === 'colgroup';
}
