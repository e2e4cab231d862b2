import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { parse as parseCsv } from 'csv-parse/sync';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { readSheet } from 'read-excel-file/node';
import { describe, expect, expectTypeOf, test } from 'vitest';
import { createTempDirectory, setUp } from '../../../test/gleaner.ts';

const content = `<html lang="en-US">
<li><b>=1+1 <i>&amp; "é"</i></b><p>$1,299.50</p><q>007</q><time>March 5, 2024 14:30 UTC</time><em>a</em><em>b</em><u>yes</u></li>
<li><b>_x0041_</b><p>Call us</p></li>`;
const fields = {
  name: 'css:b',
  price: 'css:p',
  sku: 'css:q',
  day: 'css:time',
  at: 'css:time',
  tags: 'css:em',
  isNew: 'css:u',
} as const;
const types = { price: 'money', day: 'date', at: 'datetime', tags: 'list', isNew: 'boolean' } as const;
const params = { content, each: 'li', fields, types } as const;
const first = {
  name: '=1+1 & "é"',
  price: 1299.5,
  price_currency: 'USD',
  sku: '007',
  day: '2024-03-05',
  at: '2024-03-05T14:30:00Z',
  tags: ['a', 'b'],
  isNew: true,
};
const second = {
  name: '_x0041_',
  price: null,
  price_currency: null,
  sku: null,
  day: null,
  at: null,
  tags: [],
  isNew: null,
};
const dates = { day: new Date(first.day), at: new Date(first.at) };

async function writeTable(name) {
  const { gleaner } = await setUp();
  return (await gleaner.extract({ ...params, out: join(createTempDirectory(), name) })).data.out;
}

test('records are typed, and an unreadable value is counted', async () => {
  const { gleaner } = await setUp();
  const { data, notes } = await gleaner.extract(params);
  expect(data.records).toEqual([first, second]);
  expect(notes).toEqual([expect.stringMatching(/"price" is null in 1 record.*"Call us"/)]);
  expectTypeOf(data.records[0].price).toEqualTypeOf<number | null>();
});

test('without fields, the headers of a table or the keys of JSON objects name the columns', async () => {
  const { gleaner } = await setUp();
  const table = '<table><tr><th>Name<th>Stock<tr><td>Lamp<td>4</table>';
  const fromTable = await gleaner.extract({ content: table, each: 'table', types: { Stock: 'integer' } });
  expect(fromTable.data.records).toEqual([{ Name: 'Lamp', Stock: 4 }]);
  const fromJson = await gleaner.extract({ content: '{"items":[{"a.b":1}],"total":9,"next":"/2"}', each: '$.items' });
  expect(fromJson.data.records).toEqual([{ 'a.b': 1 }]);
  expect(fromJson.notes).toEqual([expect.stringContaining('has 9 records'), expect.stringContaining('"$.next"')]);
});

test.each([
  ['<p>Showing 1 to 2 of 237 entries</p>', /has 237 records, but the result has 2/],
  ['<p>1–2 von insgesamt 1.204</p>', /has 1204 records/],
  ['<button id="more">Load more</button>', /`next` "#more"/],
  ['<a rel="next" href="/2">2</a>', /`next` "a\[rel=next]"/],
  ['<button disabled>Next</button><a class="carousel-next">Next</a><p>1 to 2 of 2</p>', /^$/],
])('the pager %s gives the note %s', async (pager, expected) => {
  const { gleaner } = await setUp();
  const { notes } = await gleaner.extract({ content: `<ul><li>A<li>B</ul>${pager}`, each: 'li', field: 'name=css:li' });
  expect(notes.join()).toMatch(expected);
});

describe('out', () => {
  test('CSV escapes formulas', async () => {
    const [row] = parseCsv(readFileSync(await writeTable('t.csv')), { bom: true, columns: true });
    expect(row).toEqual({ ...first, name: `'${first.name}`, price: '1299.5', tags: '["a","b"]', isNew: 'true' });
  });

  test('JSON keeps every value', async () => {
    expect(JSON.parse(readFileSync(await writeTable('t.json'), 'utf8'))).toEqual([first, second]);
  });

  test('XLSX has typed cells, and text stays text', async () => {
    const [header, row, otherRow] = await readSheet(await writeTable('t.xlsx'));
    expect(header).toEqual(Object.keys(first));
    expect(row.with(5, new Date(Math.round(row[5] / 1000) * 1000))).toEqual(
      Object.values({ ...first, ...dates, tags: '["a","b"]' }),
    );
    expect(otherRow[0]).toBe(second.name);
  });

  test('Parquet has typed columns', async () => {
    const rows = await parquetReadObjects({ file: await asyncBufferFromFile(await writeTable('t.parquet')) });
    expect(rows).toEqual([{ ...first, ...dates }, second]);
  });

  test('SQLite has typed columns', async () => {
    using database = new DatabaseSync(await writeTable('t.sqlite'));
    expect({ ...database.prepare('SELECT * FROM records').get() }).toEqual({ ...first, tags: '["a","b"]', isNew: 1 });
  });

  test('a foreign or edited file is replaced only with overwrite, and keeps its mode', async () => {
    const { gleaner } = await setUp();
    const directory = createTempDirectory();
    const out = join(directory, 'ledger.csv');
    writeFileSync(out, 'balance');
    chmodSync(out, 0o600);
    await expect(gleaner.extract({ ...params, out })).rejects.toThrow(/did not write it/);
    await gleaner.extract({ ...params, out, overwrite: true });
    await gleaner.extract({ ...params, out });
    expect([statSync(out).mode & 0o777, readdirSync(directory)]).toEqual([0o600, ['ledger.csv']]);
    writeFileSync(out, 'edit', { flag: 'a' });
    await expect(gleaner.extract({ ...params, out })).rejects.toThrow(/was changed after/);
    await expect(gleaner.extract({ ...params, each: '.old', out, overwrite: true })).rejects.toThrow(/No record/);
    expect(readFileSync(out, 'utf8')).toMatch(/edit$/);
  });
});
