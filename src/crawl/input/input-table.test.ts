import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../../test/gleaner.ts';
import { writeTableFile } from '../sinks/file-sink.ts';
import { readInputTable } from './input-table.ts';
import { fillStepTemplate, fillUrlTemplate } from './templates.ts';

const HEADER_TEST = { description: 'the column "term"', matches: (names) => names.includes('term') };
const readValues = async (path) => (await readInputTable(path, HEADER_TEST)).rows.map(({ values }) => values);

function readContents(contents, directory = createTempDirectory()) {
  writeFileSync(join(directory, 'input.csv'), contents);
  return readValues(join(directory, 'input.csv'));
}

test.each([
  ['commas', 'Term,Code\n"oak, red",007\n'],
  [
    'a title, a separator hint and empty rows',
    '\uFEFFsep=;\r\nTerms, by code\r\n;\r\nTerm ; Code;\r\n\r\noak, red;007;\r\n;;\r\n',
  ],
  ['UTF-16 with tabs', Buffer.from('\uFEFFTerm\tCode\roak, red\t007', 'utf16le')],
  ['JSON lines', '{"Term":"oak, red","Code":"007"}\r\n\r\n'],
])('reads %s', async (_name, contents) => {
  expect(await readContents(contents)).toEqual([{ Term: 'oak, red', Code: '007' }]);
});

test('a file with one column has no delimiter', async () => {
  expect(await readContents('term\noak, red; 2\nterm')).toEqual([{ term: 'oak, red; 2' }, { term: 'term' }]);
});

test.each([
  ['word,code\noak,1', /no header with the column "term".*word, code/],
  ['term,code\noak, red,1', /line 2: the row has more cells/],
  ['term,Term\na,b', /two columns are named/],
  ['term,code\n"oak,1', /never closed/],
  ['{"term":1}\n{"term":', /line 2: expected one JSON object/],
])('%j is rejected', async (contents, message) => {
  await expect(readContents(contents)).rejects.toThrow(message);
});

test.each(['csv', 'jsonl', 'json', 'xlsx'])("reads Gleaner's own %s", async (extension) => {
  const home = createTempDirectory();
  const rows = [
    { term: '=1+1', code: '007' },
    { term: 'a\n"b"', code: null },
  ];
  await writeTableFile(join(home, `out.${extension}`), ['term', 'code'], rows, { home, columnTypes: new Map() });
  expect(await readValues(join(home, `out.${extension}`))).toEqual(rows);
});

test('reads any generated spreadsheet', async () => {
  const directory = createTempDirectory();
  const cell = fc.stringMatching(/^[a-z][a-z ,;|"]{0,8}[0-9]$/);
  const property = fc.asyncProperty(
    fc.array(fc.tuple(cell, cell)),
    fc.constantFrom(',', ';', '\t', '|'),
    async (rows, delimiter) => {
      const values = await readContents(stringify([['code', 'term'], ...rows], { delimiter }), directory);
      expect(values).toEqual(rows.map(([code, term]) => ({ code, term })));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a value stays inside its part of the URL', async () => {
  const property = fc.property(
    fc.string({ minLength: 1 }).filter((text) => !/^\.\.?$/.test(text)),
    (value) => {
      const { pathname, searchParams } = new URL(
        fillUrlTemplate('https://shop.example/{{a}}/x?q={{a}}&z=1', () => value),
      );
      expect([pathname.split('/').map(decodeURIComponent), [...searchParams.values()]]).toEqual([
        ['', value, 'x'],
        [value, '1'],
      ]);
    },
  );
  await fc.assert(property, { seed: 1 });
  expect(() => fillUrlTemplate('https://shop.example/a/{{a}}', () => '..')).toThrow(/path segment/);
  expect(() => fillUrlTemplate('https://{{a}}.shop.example/', () => 'other.example/')).toThrow(/host name/);
});

test('a value stays inside its part of a selector', () => {
  const fill = (template) => fillStepTemplate(template, 'selector', () => 'a"], b');
  expect([fill('[title="{{a}}"]'), fill('#{{a}}')]).toEqual(['[title="a\\"], b"]', '#a\\22 \\5d \\2c \\20 b']);
});
