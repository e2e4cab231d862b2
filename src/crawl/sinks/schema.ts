import type { ValueType } from '../../extract/values/types.ts';
import type { Cells } from '../row.ts';

/** `timestamp` is an instant; `local-timestamp` has no offset; `json` is any other structure. */
export type StorageType =
  | 'string'
  | 'integer'
  | 'number'
  | 'boolean'
  | 'date'
  | 'timestamp'
  | 'local-timestamp'
  | 'string-list'
  | 'json';

export interface StorageColumn {
  name: string;
  type: StorageType;
}

const EMPTY_COLUMN_TYPES: Record<ValueType, StorageType> = {
  number: 'number',
  money: 'number',
  integer: 'integer',
  date: 'date',
  datetime: 'timestamp',
  boolean: 'boolean',
  url: 'string',
  list: 'string-list',
};
const ISO_DATE = /^\d{4}-\d\d-\d\d$/;
const ISO_DATETIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(Z|[+-]\d\d:\d\d)?$/;

/** Finds the narrowest type that holds every value of each column. Text is never converted, so "007" stays text. */
export class SchemaBuilder {
  rowCount = 0;
  readonly #declaredTypes: ReadonlyMap<string, ValueType>;
  readonly #observedTypes = new Map<string, StorageType>();

  constructor(declaredTypes: ReadonlyMap<string, ValueType>) {
    this.#declaredTypes = declaredTypes;
  }

  add(rows: readonly Cells[]): void {
    this.rowCount += rows.length;
    for (const row of rows) {
      for (const name in row) {
        const value = row[name];
        if (value === null || value === undefined) continue;
        const earlier = this.#observedTypes.get(name);
        const type = getValueType(value, this.#declaredTypes.get(name));
        if (type !== earlier) this.#observedTypes.set(name, earlier ? widenTypes(earlier, type) : type);
      }
    }
  }

  build(columns: readonly string[]): StorageColumn[] {
    return columns.map((name) => {
      const declared = this.#declaredTypes.get(name);
      return { name, type: this.#observedTypes.get(name) ?? (declared ? EMPTY_COLUMN_TYPES[declared] : 'string') };
    });
  }
}

/** Returns the milliseconds of an ISO date or datetime. One without an offset is read as UTC. */
export function parseEpochMilliseconds(text: string): number {
  return Date.parse(text.length === 10 || /(?:Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`);
}

export function stringifyCell(value: unknown): string {
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
}

function getValueType(value: unknown, declared: ValueType | undefined): StorageType {
  if (typeof value === 'number') {
    return Number.isSafeInteger(value) && declared !== 'number' && declared !== 'money' ? 'integer' : 'number';
  }
  if (typeof value === 'boolean') return 'boolean';
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return 'string-list';
  if (typeof value !== 'string') return 'json';
  if (declared === 'date' && ISO_DATE.test(value)) return 'date';
  const match = declared === 'datetime' && ISO_DATETIME.exec(value);
  return match ? (match[1] ? 'timestamp' : 'local-timestamp') : 'string';
}

function widenTypes(first: StorageType, second: StorageType): StorageType {
  const areAmong = (...types: StorageType[]): boolean => types.includes(first) && types.includes(second);
  return areAmong('integer', 'number') ? 'number' : areAmong('string-list', 'json') ? 'json' : 'string';
}
