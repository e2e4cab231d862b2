import { listContainers } from '../../extract/json-path.ts';
import { isBlank, isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type EvaluationContext } from '../evaluation-context.ts';
import { compileLookup, compileLookups } from './path.ts';
import { type ValueTransform, compileTransformKeys } from './transforms.ts';

/** Compiles a rule that searches JSON whose shape is not fixed: `collect`, `walkObjects` or `path`. */
export function compileWalk(rule: ManifestNode): ValueTransform {
  if (rule.has('collect')) return compileCollect(rule);
  if (rule.has('walkObjects')) return compileFirst(rule.getChild('walkObjects'));
  if (rule.has('path')) return compileEmitted(rule);
  rule.warn('This is always absent: a walk needs collect, walkObjects or path.');
  return () => undefined;
}

function compileCollect(rule: ManifestNode): ValueTransform {
  const collectors = rule
    .getChild('collect')
    .getItems()
    .map((item) => compileCollector(item.getChild('walkObjects')));
  const keys = compileLookups(rule, 'dedupeBy');
  const maxItems = rule.getNumber('maxItems') ?? Infinity;
  return (root, context) => {
    const objects = listObjects(root);
    const seen = new Set<string>();
    const isNew = (row: unknown): boolean => {
      const identity = keys.map((key) => key(row));
      // Rows without the `dedupeBy` keys are not duplicates of each other.
      return identity.every(isBlank) || seen.size < seen.add(JSON.stringify(identity)).size;
    };
    const rows = collectors.flatMap((collect) => collect(objects, context)).filter(isNew);
    if (rows.length > maxItems) context.notes.push(`${rule.label}: maxItems kept ${maxItems} of ${rows.length} rows.`);
    return rows.slice(0, maxItems);
  };
}

function compileCollector(walk: ManifestNode): (objects: object[], context: EvaluationContext) => object[] {
  const matchesCondition = compileCondition(walk.getChild('when'));
  const fields = walk.getChild('emit').mapEntries(compileEmitted);
  return (objects, context) =>
    objects
      .filter(matchesCondition)
      .map((object) => fields.map(([name, read]) => [name, read(object, context)] as const))
      .map((pairs) => pairs.filter(([, value]) => value !== undefined && value !== ''))
      .filter((pairs) => pairs.length > 0)
      .map((pairs) => Object.fromEntries(pairs));
}

function compileFirst(walk: ManifestNode): ValueTransform {
  const first = walk.getChild('first');
  const matchesCondition = compileCondition(first.has('when') ? first.getChild('when') : walk.getChild('when'));
  const read = compileEmitted(first);
  const preferred = first.getString('preferIncludes') ?? '';
  return (root, context) => {
    let earliest: unknown;
    for (const object of listObjects(root)) {
      const value = matchesCondition(object) ? read(object, context) : undefined;
      if (isBlank(value)) continue;
      if (stringifyValue(value).includes(preferred)) return value;
      earliest ??= value;
    }
    return earliest;
  };
}

function compileCondition(when: ManifestNode): (object: object) => boolean {
  const paths = compileLookups(when, 'has');
  return (object) => paths.every((path) => path(object) !== undefined);
}

/** A path, `{exists: path}` or `{path, transform}`. */
function compileEmitted(node: ManifestNode): ValueTransform {
  if (!isRecord(node.value)) return compileLookup(stringifyValue(node.value), node);
  const [exists] = compileLookups(node, 'exists');
  if (exists) return (object) => exists(object) !== undefined;
  const lookup = compileLookup(node.getString('path') ?? '', node.getChild('path'));
  const transform = compileTransformKeys(node);
  return (object, context) => transform(lookup(object), context);
}

function listObjects(root: unknown): object[] {
  return listContainers(root).filter(isRecord);
}
