import { isBlank, isRecord } from '../core/record.ts';
import { type ColumnSpec, expandColumns, type ValueType } from '../extract/values/types.ts';
import { createEvaluationContext, stringifyValue } from './evaluation-context.ts';
import { getTransformType, listTransforms } from './language/transforms.ts';
import type { NormalizedStage } from './load/normalize.ts';
import { suggestSpelling } from './load/suggestion.ts';
import type { ManifestNode } from './manifest-node.ts';
import { compileUrlTemplate } from './requests/url-template.ts';

/** A stage's top-level output keys. `items` is the map of fields of a key that holds a list of records. */
export type OutputNodes = Map<string, { node: ManifestNode; items?: ManifestNode | undefined }>;

export type FlatRecord = Record<string, unknown>;

/** How a stage's output becomes the rows of a table. */
export interface RecordShape {
  /** The output key whose items are the records. Without one, the output is one record. */
  recordsKey: string | undefined;
  /** The columns of a record, where the manifest names them. */
  columns: ColumnSpec[];
  /** Whether a response may add other columns. */
  hasUnnamedColumns: boolean;
  /** The manifest's `types`, by field path: `price` or `items.price`. */
  fieldTypes: ReadonlyMap<string, ValueType>;
  /** The URL that the next stage reads for `record`, which came from `pageUrl`. */
  getFollowUrl: ((record: FlatRecord, pageUrl: string) => string | undefined) | undefined;
}

export function compileRecordShape(
  { getKey }: NormalizedStage,
  outputNodes: OutputNodes,
  types: ManifestNode,
): RecordShape {
  const records = getKey('records');
  const recordsKey = records.exists ? stringifyValue(records.value) : undefined;
  if (recordsKey !== undefined && outputNodes.size > 0 && !outputNodes.has(recordsKey)) {
    records.reject(`"${recordsKey}" is not an output key.${suggestSpelling(recordsKey, outputNodes.keys())}`);
  }
  const fields = [...outputNodes].flatMap(([key, { node, items }]) => {
    if (key !== recordsKey) return [{ name: key, path: key, node }];
    return (items?.mapEntries((field) => field) ?? []).map(([name, field]) => ({
      name,
      path: `${key}.${name}`,
      node: field,
    }));
  });
  const getDeclaredType = (name: string): ValueType | undefined => types.getString(name) as ValueType | undefined;
  const specs = fields.map(({ name, node }) => ({
    name,
    type: getDeclaredType(name) ?? getTransformType(listTransforms(node).at(-1)),
  }));
  const columns = [...new Map(expandColumns(specs).map((column) => [column.name, column])).values()];
  const hasUnnamedColumns = outputNodes.size === 0 || (recordsKey !== undefined && !outputNodes.get(recordsKey)?.items);
  const paths = hasUnnamedColumns
    ? types
        .mapEntries((_, name) => ({ name, path: recordsKey === undefined ? name : `${recordsKey}.${name}` }))
        .map(([, field]) => field)
    : [];
  const follow = getKey('follow');
  return {
    recordsKey,
    columns,
    hasUnnamedColumns,
    fieldTypes: new Map(
      [...fields, ...paths]
        .filter(({ name }) => types.has(name))
        .map(({ name, path }) => [path, getDeclaredType(name)!]),
    ),
    getFollowUrl: follow.exists
      ? compileFollowUrl(follow.getChild('url'), hasUnnamedColumns ? undefined : columns)
      : undefined,
  };
}

/** Returns the records of `data`. Each carries the top-level values beside the list, unless it has its own. */
export function listRecords({ recordsKey }: RecordShape, data: unknown): FlatRecord[] {
  if (recordsKey === undefined) return [isRecord(data) ? data : { data }];
  const { [recordsKey]: items, ...shared } = isRecord(data) ? data : {};
  return (Array.isArray(items) ? items : []).map((item: unknown) => ({
    ...shared,
    ...(isRecord(item) ? item : { [recordsKey]: item }),
  }));
}

/** Returns the rows of an output into whose records the details were merged: one for each record of the deepest level. */
export function flattenRecords([shape, ...details]: readonly RecordShape[], data: unknown): FlatRecord[] {
  return listRecords(shape!, data).flatMap((record) => {
    const level = details.findIndex(({ recordsKey }) => recordsKey !== undefined);
    if (level < 0) return [record];
    const rows = flattenRecords(details.slice(level), record);
    const { [details[level]!.recordsKey!]: _, ...parent } = record;
    return rows.length > 0 ? rows : [parent];
  });
}

function compileFollowUrl(node: ManifestNode, columns: ColumnSpec[] | undefined): RecordShape['getFollowUrl'] {
  const text = stringifyValue(node.value);
  const names = columns?.map(({ name }) => name);
  if (!text.includes('{{')) {
    if (names && !names.includes(text))
      node.reject(`"${text}" is neither a template nor a field of the record.${suggestSpelling(text, names)}`);
    return (record, pageUrl) => {
      const link = record[text];
      const url = typeof link === 'string' && link !== '' && !link.startsWith('#') ? URL.parse(link, pageUrl) : null;
      return url?.protocol.startsWith('http') ? url.href : undefined;
    };
  }
  const keys = Array.from(text.matchAll(/\{\{\s*([\w-]+)\s*(?![^}]*default:)[|}]/g), ([, key]) => key!);
  const buildUrl = compileUrlTemplate(node);
  const requiredKeys = keys.filter((key) => !['url', 'host', 'hostname'].includes(key));
  for (const key of requiredKeys) {
    if (names && !names.includes(key))
      node.reject(`{{${key}}} is not a field of the record.${suggestSpelling(key, names)}`);
  }
  return (record, pageUrl) => {
    if (requiredKeys.some((key) => isBlank(record[key]))) return undefined;
    // A record's values are untrusted, like captures, and are escaped as they are.
    const captures = Object.fromEntries(Object.entries(record).map(([key, value]) => [key, stringifyValue(value)]));
    return buildUrl(createEvaluationContext(pageUrl, captures))?.href;
  };
}
