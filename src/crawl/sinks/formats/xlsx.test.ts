import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../../../test/gleaner.ts';
import { format } from './xlsx.ts';

test("rows past Excel's limit continue on a second sheet, under the same header", { timeout: 60_000 }, async () => {
  const [rowCount, batchSize] = [1_050_000, 10_000];
  async function* generateBatches() {
    for (let offset = 0; offset < rowCount; offset += batchSize)
      yield Array.from({ length: batchSize }, (_, index) => ({ id: offset + index + 1 }));
  }
  const path = join(createTempDirectory(), 'ids.xlsx');
  const columns = [{ name: 'id', type: 'integer' } as const];
  const notes = await format.writeTable(path, { columns, rowCount, batches: generateBatches() });
  expect(notes).toEqual([expect.stringContaining('2 sheets')]);
  const parts = unzipSync(readFileSync(path));
  const readPart = (name) => Buffer.from(parts[`xl/${name}.xml`]).toString();
  expect(readPart('workbook').match(/(?<=<sheet name=")[^"]+/g)).toEqual(['records', 'records 2']);
  expect(readPart('worksheets/sheet1').slice(-100)).toContain('<c r="A1048576"><v>1048575</v></c></row></sheetData>');
  const secondSheet = readPart('worksheets/sheet2');
  expect(secondSheet).toContain('<t>id</t></is></c></row><row r="2"><c r="A2"><v>1048576</v>');
  expect(secondSheet).toContain('<c r="A1426"><v>1050000</v></c></row></sheetData>');
});
