import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../../test/gleaner.ts';
import { parseUrlList, readUrlList } from './url-list.ts';

const [A, B] = ['https://shop.example/a', 'https://shop.example/b?ids=1,2;3'];

function writeTempFile(contents: string | Buffer) {
  const path = join(createTempDirectory(), 'urls.csv');
  writeFileSync(path, contents);
  return path;
}

test.each([
  ['one URL per line', `${A}\n${B}`],
  ['a BOM, CRLF, blanks and comments', `\uFEFF# Checked weekly\r\n\r\n  ${A}  \r\n# ${A}/old\r\n${B}\r\n`],
  ['UTF-16 with tabs', Buffer.from(`\uFEFFName\tURL\r\nLamp\t${A}\r\nDesk\t${B}\r\n`, 'utf16le')],
  ['a header alone', `URL\n${A}\n"${B}"`],
  ['a title above semicolons', `Price list, spring\n;;\nName;Link;Price\nLamp;${A};1,5\n;;\nDesk;"${B}";2,5`],
  ['no header', `${A},Lamp\n"${B}",Desk`],
  ['two URL columns', `image,url\n${A}.jpg,${A}\n${A}.png,"${B}"`],
  ['a header that starts with #', `#,image,url\n1,${A}.jpg,${A}\n2,${A}.png,"${B}"`],
])('%s', (_name, contents) => {
  expect(readUrlList(writeTempFile(contents))).toEqual({ urls: [A, B], rejected: [] });
});

test('commas in every URL of a plain list are part of the URLs', () => {
  const urls = ['https://news.example/story/0,2933,1.html', 'https://news.example/story/0,2933,2.html'];
  expect(parseUrlList(urls.join('\n')).urls).toEqual(urls);
});

test('a line that is not a URL is reported with its number', () => {
  const { urls, rejected } = parseUrlList(`shop.example/first\n${A}\n\nsee above\nftp://shop.example/`);
  expect(urls).toEqual([A]);
  expect(rejected).toEqual(['line 1 ("shop.example/first")', 'line 4 ("see above")', 'line 5 ("ftp://shop.example/")']);
});

test('a missing file and a workbook are unreadable', () => {
  expect(() => readUrlList(join(createTempDirectory(), 'none.txt'))).toThrow(
    expect.objectContaining({ code: 'FILE_UNREADABLE' }),
  );
  expect(() => readUrlList(writeTempFile('PK\x03\x04'))).toThrow('Save the sheet as CSV');
});

test('parses the URL column of any generated spreadsheet', async () => {
  const rows = fc.array(fc.tuple(fc.stringMatching(/^[a-z ,;"]*$/), fc.webUrl({ withQueryParameters: true })), {
    minLength: 1,
  });
  const property = fc.property(rows, fc.constantFrom(',', ';', '\t'), (records, delimiter) => {
    const { urls } = parseUrlList(stringify([['Name', 'URL'], ...records], { delimiter }));
    expect(urls).toEqual(records.map(([, url]) => new URL(url).href));
  });
  await fc.assert(property, { seed: 1, examples: [[[['', 'http://a.example?,']], '\t']] });
});

test('a windows-1252 list is refused, naming the line', () => {
  const path = writeTempFile(Buffer.from(`${A}\n${A}/café`, 'latin1'));
  expect(() => readUrlList(path)).toThrow(/line 2.*windows-1252/);
});
