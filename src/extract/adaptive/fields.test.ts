import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { AdaptiveFields } from './fields.ts';

function extractRows(body, settings, item = '.card', names = ['.name', '.price']) {
  const fields = new AdaptiveFields(new Page({ body }), structuredClone(settings));
  const rows = fields
    .items({ css: item })
    .map((scope) => names.map((css) => fields.read({ css }, { scope }).values[0]));
  return { rows, ...structuredClone(fields.outcome) };
}

const renderCards = (rows, [card, name, price]) =>
  `<h1>Lamps</h1>${rows.map(([title, cost]) => `<div class="${card}"><h2 class="${name}">${title}</h2><p>Ships today</p>${cost ? `<b class="${price}">${cost}</b>` : ''}</div>`).join('')}`;
const OLD = ['card', 'name', 'price'];
const before = renderCards(
  [
    ['Arc', '$10'],
    ['Globe', '$20'],
    ['Spot', '$30'],
  ],
  OLD,
);

test('relocates the items of a list and the fields in them, each value in its own row', () => {
  const { learned } = extractRows(before, { autoSave: true });
  const after = renderCards([['Globe', '$21'], ['Arc'], ['Spot', '$31'], ['Cone', '$41']], ['tile', 'title', 'cost']);
  const { rows, relocations } = extractRows(after, { adaptive: true, fingerprints: learned });
  expect(rows).toEqual([
    ['Globe', '$21'],
    ['Arc', undefined],
    ['Spot', '$31'],
    ['Cone', '$41'],
  ]);
  expect([...relocations.values()].map(({ selector }) => selector)).toEqual(['.tile', '.title', '.cost']);
});

test('an item that lacks a field which the others have is left without it', () => {
  const { learned } = extractRows(before, { autoSave: true });
  const after = renderCards([['Arc', '$10'], ['Globe']], OLD).replace(/<\/div>$/, '<i>$20</i></div>');
  const { rows, relocations } = extractRows(after, { adaptive: true, fingerprints: learned });
  expect(rows).toEqual([
    ['Arc', '$10'],
    ['Globe', undefined],
  ]);
  expect(relocations.size).toBe(0);
});

test('relocates a field in the row after its item', () => {
  const table = (age) =>
    `<table>${['A', 'B', 'C'].map((name, index) => `<tr class=item><td>Story ${name}<tr><td><i class=${age}>${index + 2}h ago</i> reply`).join('')}</table>`;
  const read = (body, settings) => extractRows(body, settings, '.item', ['+ tr .age']);
  const { learned } = read(table('age'), { autoSave: true });
  expect(read(table('x'), { adaptive: true, fingerprints: learned }).rows).toEqual([
    ['2h ago'],
    ['3h ago'],
    ['4h ago'],
  ]);
});
