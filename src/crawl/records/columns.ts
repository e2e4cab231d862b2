import { FILES_COLUMN } from '../../extract/records/field-stage.ts';
import { type ColumnSpec, expandColumns, type ValueType } from '../../extract/values/types.ts';
import { PAGE_COLUMNS } from '../page-columns.ts';
import { type CrawlPlan, type ExtractionPlan, hasCustomHandlers } from '../plan.ts';
import { RESERVED_COLUMNS } from '../row.ts';

/** The columns that the user's fields, manifest and `download` fill, less those that `columns` leaves out. */
export function getRequestedColumns({ reading }: CrawlPlan): string[] {
  const names = listRequestedColumns(reading).map(({ name }) => name);
  return reading.columns
    ? reading.columns.filter((name) => names.includes(name) || !isBuiltInColumn(name, reading))
    : names;
}

export function getColumnTypes({ reading }: CrawlPlan): Map<string, ValueType> {
  const declared = listRequestedColumns(reading).flatMap(({ name, type }) => (type ? [[name, type] as const] : []));
  const requested = listRequestedColumns(reading).map(({ name }) => name);
  const builtIn = ['published', 'modified']
    .filter((name) => !requested.includes(name))
    .map((name) => [name, 'date'] as const);
  return new Map([...builtIn, ...declared, ...Object.entries(reading.types ?? {})]);
}

/** The columns before any page is read. A requested column with the name of a built-in one takes its position. */
export function getInitialColumns(plan: CrawlPlan): string[] {
  const { reading } = plan;
  if (reading.columns) return reading.columns;
  if (hasCustomHandlers(plan)) return [];
  const pageColumns = isRecordTable(reading) ? ['url'] : ['url', 'status', 'final_url', ...PAGE_COLUMNS];
  const contentColumns = reading.format ? ['content'] : [];
  return [
    ...new Set([...pageColumns, ...(reading.input?.columns ?? []), ...getRequestedColumns(plan), ...contentColumns]),
    'error',
  ];
}

/** Whether pages may add columns that the plan does not name. */
export function hasDynamicColumns(plan: CrawlPlan): boolean {
  const { extractor, each, fields, follow } = plan.reading;
  return hasCustomHandlers(plan) || extractor !== undefined || (each !== undefined && fields.length === 0 && !follow);
}

/** Whether rows describe records and not pages, so that the built-in page columns are left out by default. */
export function isRecordTable(reading: ExtractionPlan): boolean {
  const { each, fields, next, follow, input, download, extractor, detailFields } = reading;
  if (extractor?.records || (each !== undefined && (fields.length === 0 || /^\s*(?:\$|json:)/.test(each)))) return true;
  const hasFields = fields.length > 0 || detailFields !== undefined || download !== undefined;
  return hasFields && (next ?? follow ?? input ?? download) !== undefined;
}

/** Whether the crawl follows the links of its pages, and not only `next` and `follow`. */
export function followsLinks({ scope, reading }: CrawlPlan): boolean {
  return !scope.isList && reading.next === undefined && reading.follow === undefined && !reading.extractor?.records;
}

export function isBuiltInColumn(name: string, { format, tables, input }: ExtractionPlan): boolean {
  const optionalColumns = [...(format ? ['content'] : []), ...(tables ? ['tables'] : []), ...(input?.columns ?? [])];
  return [...RESERVED_COLUMNS, ...PAGE_COLUMNS, ...optionalColumns].includes(name);
}

/** Renames a key of a page's data that would collide with a row's own columns. */
export function getColumnName(key: string): string {
  return RESERVED_COLUMNS.includes(key) ? `data_${key}` : key;
}

export function listRequestedColumns(reading: ExtractionPlan): ColumnSpec[] {
  const { fields, detailFields = [], types = {}, download, extractor } = reading;
  const names = [...fields, ...detailFields].map((definition) => definition.split('=', 1)[0]!.trim());
  return [
    ...expandColumns(names.map((name) => ({ name, type: Object.hasOwn(types, name) ? types[name] : undefined }))),
    ...(download === undefined ? [] : [{ name: FILES_COLUMN, type: 'list' } as const]),
    ...(extractor?.records?.columns ?? extractor?.columns.map((name) => ({ name })) ?? []),
  ];
}

/** Splits a table's columns into the user's own and the built-in ones, each in table order. */
export function partitionColumns(
  columns: readonly string[],
  requested: readonly string[] = [],
): { own: string[]; builtIn: string[] } {
  const isOwn = (name: string): boolean =>
    requested.includes(name) || !(RESERVED_COLUMNS.includes(name) || PAGE_COLUMNS.includes(name));
  const hasAllBuiltIns = PAGE_COLUMNS.every((name) => columns.includes(name));
  const own = columns.filter((name) => (hasAllBuiltIns ? isOwn(name) : !RESERVED_COLUMNS.includes(name)));
  return { own, builtIn: columns.filter((name) => !own.includes(name)) };
}
