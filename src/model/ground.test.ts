import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { groundAnswer, listLeaves } from './answer.ts';
import { Grounder } from './ground.ts';
import { splitText } from './split.ts';

function markMatch(text, value) {
  const span = new Grounder(text).find(value);
  return span && `${text.slice(0, span.start)}[${text.slice(span.start, span.end)}]${text.slice(span.end)}`;
}

test.each([
  ['15, 2.5, 5,000, -5 and 5kg', 5, '15, 2.5, 5,000, -5 and [5]kg'],
  ['150 or 1.15 or .15', 15, null],
  ['150 or 1.15 or 15.5', '15', null],
  ['$1,299.00', 1299, '$[1,299.00]'],
  ['1.299,50 €', 1299.5, '[1.299,50] €'],
  ['3-5 days at -5', -5, '3-5 days at [-5]'],
  ['3-5 days', 5, '3-[5] days'],
  ['a hundred red', 'red', 'a hundred [red]'],
  ['İİ Sea\n\n  VIEW', 'sea view', 'İİ [Sea\n\n  VIEW]'],
  ['a **Deluxe** room\\_2', 'Deluxe room_2', 'a **[Deluxe** room\\_2]'],
  ['东京酒店', '酒店', '东京[酒店]'],
  ['null', null, null],
  ['text', '', null],
])('in %j, %j', (text, value, marked) => {
  expect(markMatch(text, value)).toBe(marked);
});

test('a number is found exactly when it is one of those in the text', async () => {
  const number = fc.integer({ min: -200, max: 200 }).map((tenths) => tenths / 10);
  const property = fc.property(fc.array(number), number, (numbers, value) => {
    const text = numbers.join(' and ');
    const span = new Grounder(text).find(value);
    expect(span && Number(text.slice(span.start, span.end))).toBe(numbers.includes(value) ? value : null);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('offsets survive any case and spacing', async () => {
  const words = fc.array(fc.constantFrom('İ', '😀', 'Lamp', 'ÉTÉ', '灯'), { minLength: 1 });
  const property = fc.property(words, words, fc.constantFrom('  ', '\r\n', '\u00a0'), (before, phrase, space) => {
    const written = ['Start', ...phrase].join(space);
    const text = `${before.join(space)} ${written} end`;
    const { start, end } = new Grounder(text).find(['start', ...phrase].join(' ').toLowerCase());
    expect(text.slice(start, end)).toBe(written);
  });
  await fc.assert(property, { seed: 1 });
});

test('rows with the same value get distinct spans', () => {
  const rows = [
    { rate: 90, name: 'Loft' },
    { rate: 90, name: 'Attic' },
  ];
  const leaves = listLeaves(groundAnswer(rows, { start: 100, text: 'Loft 90, Attic 90', header: '' }));
  expect(leaves.map(({ field, sourceSpan }) => `${field} ${sourceSpan.start}`)).toEqual([
    '0.rate 105',
    '0.name 100',
    '1.rate 115',
    '1.name 109',
  ]);
});

test('the parts of a text join to the whole, in whole characters', async () => {
  const text = fc.string({
    unit: fc.constantFrom('word ', '\n\n', '\n# H\n', '😀😀', '灯灯灯', '| a |\n'),
    size: 'medium',
  });
  const property = fc.property(text, fc.integer({ min: 5, max: 40 }), (whole, tokens) => {
    const parts = [...splitText(whole, tokens)];
    expect(parts.map((part) => part.text).join('')).toBe(whole);
    for (const part of parts) expect(whole.startsWith(part.text, part.start) && part.text.isWellFormed()).toBe(true);
  });
  await fc.assert(property, { seed: 1 });
});

test('a part that starts inside a table is given its header', () => {
  const header = '| Name | Rate |\n| --- | --- |\n';
  const [first, ...rest] = splitText(header + '| Loft | 90 |\n'.repeat(100), 100);
  expect(first.header).toBe('');
  expect(new Set(rest.map((part) => part.header))).toEqual(new Set([header]));
});
