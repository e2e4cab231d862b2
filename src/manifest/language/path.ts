import { compileJsonPath } from '../../extract/json-path.ts';
import { isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';

export type PathLookup = (root: unknown) => unknown;

/** `$` or `@`, alone or before a key or index. `$5` and `@type` are not paths. */
export const PATH_HEAD = /^[$@](?:$|[.[])/;

/** Compiles `a.b[0]`, with or without a leading `$` or `@`. A path with a wildcard or filter gives a list. */
export function compileLookup(text: string, node: ManifestNode): PathLookup {
  const tail = PATH_HEAD.test(text) ? text.slice(1) : text === '' || text.startsWith('[') ? text : `.${text}`;
  const path = node.tryCompile((label) => compileJsonPath(`$${tail}`, label, { coercesTypes: true }), 'warning');
  if (!path) return () => undefined;
  return path.single ? (root) => path(root)[0] : path;
}

/** Compiles a path into the scope, or, after `$`, into the response or list item. */
export function compileScopePath(text: string, node: ManifestNode): Evaluator {
  const lookup = compileLookup(text, node);
  const readsCurrent = PATH_HEAD.test(text) && text.startsWith('$');
  const isName = !PATH_HEAD.test(text);
  return ({ scope, current }) => {
    // A query parameter may be called `filter.year`.
    if (isName && Object.hasOwn(scope, text)) return scope[text];
    const value = lookup(readsCurrent ? current : scope);
    // Copying prevents a circular reference when the scope is stored in itself.
    return value === scope && isRecord(value) ? { ...value } : value;
  };
}

/** The scope path under `key`, if the map has one. */
export function compileOptionalScopePath(node: ManifestNode, key: string): Evaluator | undefined {
  const text = node.getString(key);
  return text === undefined ? undefined : compileScopePath(text, node.getChild(key));
}

/** The paths under `key`, which holds one or a list of them. */
export function compileLookups(node: ManifestNode, key: string): PathLookup[] {
  return node.getStrings(key).map((text) => compileLookup(text, node.getChild(key)));
}
