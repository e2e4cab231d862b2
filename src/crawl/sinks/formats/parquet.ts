import { fileWriter, ParquetWriter } from 'hyparquet-writer';
import { parseEpochMilliseconds, type StorageColumn, type StorageType, stringifyCell } from '../schema.ts';
import type { TypedFormat } from './format.ts';

type SchemaElement = ParquetWriter['schema'][number];

/** A row group is held in memory, so it ends at either limit. */
const MAX_GROUP_CELLS = 250_000;
const MAX_GROUP_CHARACTERS = 16_000_000;
const MILLISECONDS_PER_DAY = 86_400_000;

const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8' } as const;
const ELEMENTS: Record<Exclude<StorageType, 'string-list'>, Omit<SchemaElement, 'name'>> = {
  string: TEXT,
  json: TEXT,
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  boolean: { type: 'BOOLEAN' },
  date: { type: 'INT32', converted_type: 'DATE' },
  timestamp: { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' } },
  'local-timestamp': { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: false, unit: 'MILLIS' } },
};

export const format: TypedFormat = {
  async writeTable(path, { columns, batches }) {
    const schema = [{ name: 'root', num_children: columns.length }, ...columns.flatMap(createSchemaElements)];
    const writer = new ParquetWriter({ writer: fileWriter(path), schema });
    let columnData = columns.map(({ name }) => ({ name, data: [] as unknown[] }));
    let [rowCount, characterCount] = [0, 0];
    const writeGroup = async (): Promise<void> => {
      if (rowCount > 0) await writer.write({ columnData, rowGroupSize: rowCount });
      columnData = columns.map(({ name }) => ({ name, data: [] }));
      [rowCount, characterCount] = [0, 0];
    };
    for await (const rows of batches) {
      for (const row of rows) {
        for (const [index, { name, type }] of columns.entries()) {
          const value = toParquetValue(row[name], type);
          if (typeof value === 'string') characterCount += value.length;
          columnData[index]!.data.push(value);
        }
        if (++rowCount * columns.length >= MAX_GROUP_CELLS || characterCount >= MAX_GROUP_CHARACTERS)
          await writeGroup();
      }
    }
    await writeGroup();
    await writer.finish();
    return [];
  },
};

function createSchemaElements({ name, type }: StorageColumn): SchemaElement[] {
  if (type !== 'string-list') return [{ name, repetition_type: 'OPTIONAL', ...ELEMENTS[type] }];
  return [
    { name, repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    { name: 'element', repetition_type: 'OPTIONAL', ...TEXT },
  ];
}

function toParquetValue(value: unknown, type: StorageType): unknown {
  if (value === null || value === undefined) return null;
  switch (type) {
    case 'string':
    case 'json':
      return stringifyCell(value);
    case 'integer':
      return BigInt(value as number);
    case 'date':
      return parseEpochMilliseconds(value as string) / MILLISECONDS_PER_DAY;
    case 'timestamp':
    case 'local-timestamp':
      return BigInt(parseEpochMilliseconds(value as string));
    default:
      return value;
  }
}
