export const VALUE_TYPES = ['number', 'integer', 'money', 'date', 'datetime', 'boolean', 'url', 'list'] as const;

export type ValueType = (typeof VALUE_TYPES)[number];

/** A column of a table. Without `type`, a sink infers one from the values. */
export interface ColumnSpec {
  name: string;
  type?: ValueType | undefined;
}

/** A value that could not be converted to its field's type, and is null in the record. */
export interface InvalidValue {
  field: string;
  type: ValueType;
  text: string;
}

export function getCurrencyColumn(name: string): string {
  return `${name}_currency`;
}

/** Returns the columns that `fields` fill. A `money` field is followed by its currency column. */
export function expandColumns(fields: readonly ColumnSpec[]): ColumnSpec[] {
  return fields.flatMap(({ name, type }): ColumnSpec[] =>
    type === 'money' ? [{ name, type }, { name: getCurrencyColumn(name) }] : [{ name, type }],
  );
}
