import { isRecord } from '../../core/record.ts';
import { getCurrencyColumn } from '../../extract/values/types.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { Evaluator } from '../evaluation-context.ts';
import { compileExpression } from './expression.ts';
import { compileOptionalScopePath } from './path.ts';
import { compileTransformKeys, MoneyValue } from './transforms.ts';
import { compileWalk } from './walk.ts';

/** Compiles a projection such as `extract`. Its keys are always output names, never keywords. */
export function compileProjection(node: ManifestNode): Evaluator {
  return isRecord(node.value) ? createObjectEvaluator(node.mapEntries(compileValue)) : compileValue(node);
}

/** Strings are expressions, maps and lists recurse, and anything else is a constant. */
export function compileValue(node: ManifestNode): Evaluator {
  const { value } = node;
  if (typeof value === 'string') return compileExpression(value, node);
  if (Array.isArray(value)) return createListEvaluator(node.getItems().map(compileValue));
  if (!isRecord(value)) return () => value;
  if (isRecordList(node))
    return createRecordsEvaluator(compileValue(node.getChild('each')), compileProjection(node.getChild('fields')));
  return (node.dialect === 'workflow' ? compileSpecialMap(node) : undefined) ?? compileProjection(node);
}

export function isRecordList(node: ManifestNode): boolean {
  return node.has('each') && node.has('fields');
}

export function createObjectEvaluator(fields: readonly [string, Evaluator][]): Evaluator<Record<string, unknown>> {
  return (context) => {
    const entries: [string, unknown][] = [];
    for (const [name, evaluate] of fields) {
      const value = evaluate(context);
      if (value instanceof MoneyValue)
        entries.push([name, value.money.amount], [getCurrencyColumn(name), value.money.currency]);
      else entries.push([name, value]);
    }
    return Object.fromEntries(entries);
  };
}

export function createListEvaluator(items: readonly Evaluator[]): Evaluator<unknown[]> {
  return (context) => items.map((item) => item(context));
}

/** Evaluates `record` for each item of `list`, with `$` bound to the item. A missing list gives undefined, not `[]`. */
export function createRecordsEvaluator(list: Evaluator, record: Evaluator): Evaluator<unknown[] | undefined> {
  return (context) => {
    const items = list(context);
    return Array.isArray(items) ? items.map((current: unknown) => record({ ...context, current })) : undefined;
  };
}

/** `{from, …rule}`, or `{from, rule}`. */
export function compileJsonWalk(node: ManifestNode): Evaluator {
  const from = compileOptionalScopePath(node, 'from');
  const walk = compileWalk(node.has('rule') ? node.getChild('rule') : node);
  return (context) => walk(from ? from(context) : context.scope, context);
}

function compileSpecialMap(node: ManifestNode): Evaluator | undefined {
  if (isRecord(node.getChild('jsonWalk').value)) return compileJsonWalk(node.getChild('jsonWalk'));
  if (isRecord(node.getChild('object').value)) return compileProjection(node.getChild('object'));
  if (node.has('value')) return compileValue(node.getChild('value'));
  if (typeof node.getChild('path').value !== 'string') return undefined;
  const read = compileOptionalScopePath(node, 'path')!;
  const transform = compileTransformKeys(node);
  return (context) => transform(read(context), context);
}
