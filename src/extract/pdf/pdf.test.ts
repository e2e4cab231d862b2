import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { createPdf, createTextPdf, drawText } from '../../../test/pdf.ts';
import { Page } from '../../page/page.ts';
import { formatPage } from '../write/format.ts';
import { FontStatistics, layOutPage, renderPagesAsHtml } from './layout.ts';
import { describeUnreadPages, readPdf } from './pdf.ts';

vi.setConfig({ testTimeout: 60_000 });

const convertToMarkdown = (...args) => formatPage(new Page({ body: createPdf(...args) }));
const drawRows = (rows, columnLefts, top) =>
  rows
    .flatMap((cells, row) => cells.map((cell, column) => drawText(cell, columnLefts[column], top + 12 * row)))
    .join('');

test('decodes a Japanese font through its CMap', async () => {
  expect(await convertToMarkdown('BT /J 12 Tf 50 700 Td <65E5672C8A9E> Tj ET')).toBe('日本語');
});

test('names the scanned pages, including one with a page number', async () => {
  const scan = 'q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n';
  const document = await readPdf(new Page({ body: createPdf([drawText('Cover'), scan, scan + drawText('3')]) }));
  expect(describeUnreadPages(document)).toMatch(/^Pages 2-3 of 3 have no text layer/);
});

test('reads columns that were drawn row by row in order, under their heading', async () => {
  const rows = [
    ['The first column starts', 'The second column starts'],
    ['and it ends here.', 'and it ends there.'],
  ];
  const content = drawRows(rows, [50, 320], 90) + drawText('Annual report', 50, 50, 20) + drawText('7', 50, 780);
  expect(await convertToMarkdown(content)).toBe(
    '# Annual report\n\nThe first column starts  \nand it ends here.\n\nThe second column starts  \nand it ends there.\n\n7',
  );
});

test('keeps the empty cells of a table, and joins wrapped ones', async () => {
  const header = drawRows([['Date', 'Item', 'Debit', 'Credit']], [50, 120, 300, 400], 50);
  const rows = [
    ['1 May', 'Fuel', '120', ''],
    ['2 May', 'Refund of the', '', '80'],
    ['', 'deposit', '', ''],
  ];
  expect(await convertToMarkdown(header + drawRows(rows, [50, 120, 350, 450], 62))).toBe(
    '| Date | Item | Debit | Credit |\n| --- | --- | --- | --- |\n| 1 May | Fuel | 120 |  |\n| 2 May | Refund of the deposit |  | 80 |',
  );
});

test('splits cells that nearly touch where another row has a gap', async () => {
  const rows = [
    ['Name', 'Qty', 'Price'],
    ['Lamp shade', '2', '12.50'],
    ['Desk', '1', '99.00'],
  ];
  expect(await convertToMarkdown(drawRows(rows, [50, 108, 150], 50))).toContain('| Lamp shade | 2 | 12.50 |');
});

test('reads a table of sentences under a header as a table, not as columns', async () => {
  const rows = [
    ['Term', 'Meaning'],
    ...['card', 'cash', 'loan'].map((name) => [`The ${name} fee`, `It costs ${name.length} euros`]),
  ];
  expect(await convertToMarkdown(drawRows(rows, [50, 320], 50))).toContain('| The cash fee | It costs 4 euros |');
});

test('a centred header shares a column with left-aligned values', async () => {
  const rows = [
    ['Oil', '5'],
    ['Rent for the flat in the old town', '900'],
  ];
  const content = drawRows([['Item', 'Sum']], [110, 300], 50) + drawRows(rows, [50, 300], 62);
  expect(await convertToMarkdown(content)).toBe(
    '| Item | Sum |\n| --- | --- |\n| Oil | 5 |\n| Rent for the flat in the old town | 900 |',
  );
});

test('reads form fields and rotated pages', async () => {
  const field = '/Annots[<</Subtype/Widget/FT/Tx/T(name)/V(Lamp)/Rect[100 746 200 762]>>]';
  expect(await convertToMarkdown(drawText('Name:'), 1, field)).toBe('Name: Lamp');
  expect(await convertToMarkdown(drawText('b', 50, 62) + drawText('a'), 1, '/Rotate 90')).toBe('a  \nb');
});

test('the layout keeps every item exactly once, wherever it is', async () => {
  const positions = fc.array(fc.tuple(fc.nat(8), fc.nat(30), fc.integer({ min: 1, max: 90 }), fc.boolean()), {
    maxLength: 60,
    size: 'max',
  });
  const property = fc.property(positions, (entries) => {
    const items = entries.map(([column, row, width, isProse], index) => {
      const text = isProse ? `three long words #${index};` : `#${index};`;
      return { text, x: column * 50, y: row * 6, width, size: 10, font: '', rotation: 0, isRightToLeft: false };
    });
    const [html] = renderPagesAsHtml([layOutPage(items)], new FontStatistics());
    expect((html.match(/#\d+;/g) ?? []).sort()).toEqual(items.map((_, index) => `#${index};`).sort());
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('rejects a decompression bomb and reads the PDFs queued around it', async () => {
  const bodies = [createTextPdf('Before'), createPdf(' '.repeat(20e6), 200), createTextPdf('After')];
  const results = bodies.map((body) => formatPage(new Page({ body })).catch(({ code }) => code));
  expect(await Promise.all(results)).toEqual(['Before', 'LIMIT_EXCEEDED', 'After']);
});
