import { writeFile } from 'node:fs/promises';
import type { TypedFormat, TypedTable } from './format.ts';

export const format: TypedFormat = {
  async writeTable(path, table) {
    await writeFile(path, encodeArray(table));
    return [];
  },
};

/** One array, with one row per line. */
async function* encodeArray({ batches }: TypedTable): AsyncGenerator<string> {
  let separator = '\n';
  yield '[';
  for await (const rows of batches) {
    if (rows.length === 0) continue;
    yield separator + rows.map((row) => JSON.stringify(row)).join(',\n');
    separator = ',\n';
  }
  yield '\n]\n';
}
