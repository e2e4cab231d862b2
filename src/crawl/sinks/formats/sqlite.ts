import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { type StorageType, stringifyCell } from '../schema.ts';
import type { TypedFormat } from './format.ts';

const SQL_TYPES: Partial<Record<StorageType, string>> = { integer: 'INTEGER', number: 'REAL', boolean: 'INTEGER' };

export const format: TypedFormat = {
  async writeTable(path, { columns, batches }) {
    const notes: string[] = [];
    const usedNames = new Set<string>();
    const definitions = columns.map(({ name, type }) => {
      let uniqueName = name.replaceAll('\0', '_');
      while (usedNames.has(uniqueName.toLowerCase())) uniqueName += '_';
      usedNames.add(uniqueName.toLowerCase());
      if (uniqueName !== name) notes.push(`SQLite ignores case in names, so the column "${name}" is "${uniqueName}".`);
      return `"${uniqueName.replaceAll('"', '""')}" ${SQL_TYPES[type] ?? 'TEXT'}`;
    });
    using database = new DatabaseSync(path);
    // The file is a draft until it is renamed, so it needs no journal.
    database.exec(`PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE records (${definitions.join(', ')})`);
    const insert = database.prepare(`INSERT INTO records VALUES (${columns.map(() => '?').join(', ')})`);
    for await (const rows of batches) {
      for (const row of rows) insert.run(...columns.map(({ name, type }) => toSqlValue(row[name], type)));
    }
    database.exec('COMMIT');
    return notes;
  },
};

function toSqlValue(value: unknown, type: StorageType): SQLInputValue {
  if (value === null || value === undefined) return null;
  return type in SQL_TYPES ? Number(value) : stringifyCell(value);
}
