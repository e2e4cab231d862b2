import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseOutline } from './outline.ts';
import { stripMarkdown } from './plain-text.ts';

/** Markdown, and the heading or code that CommonMark reads in it. */
const FRAGMENTS = [
  { text: '# One', block: { level: 1, title: 'One' } },
  { text: '### Two ###', block: { level: 3, title: 'Two' } },
  { text: 'Three\n=====', block: { level: 1, title: 'Three' } },
  { text: 'Four\n---', block: { level: 2, title: 'Four' } },
  { text: '## A *b* `c_d` [e](/f)', block: { level: 2, title: 'A b c_d e' } },
  { text: '```js\n# a\n| b |\n```', block: { code: '# a\n| b |' } },
  { text: '````\n```\n````', block: { code: '```' } },
  { text: '~~~\n\n# c\n~~~', block: { code: '\n# c' } },
  { text: 'Prose\n\n    # indented', block: { code: '# indented' } },
  { text: '#no' },
  { text: '<!--\n# d\n-->' },
  { text: '***' },
];

test('finds headings and code in any order, with any line end', async () => {
  const documents = fc.tuple(fc.array(fc.constantFrom(...FRAGMENTS)), fc.constantFrom('\n', '\r\n', '\r'));
  const property = fc.property(documents, ([fragments, lineEnd]) => {
    const markdown = fragments.map(({ text }) => text).join('\n\n');
    const blocks = parseOutline(markdown.replaceAll('\n', lineEnd)).filter(({ type }) => type !== 'paragraph');
    expect(blocks).toMatchObject(fragments.flatMap(({ block }) => block ?? []));
  });
  await fc.assert(property, { seed: 1 });
});

test('blocks never overlap, whatever the text', async () => {
  const text = fc.string({
    unit: fc.constantFrom('\n', '\r\n', '# ', '```', '|', '-', '    ', '<!--', '-->', 'a', '* ', '> '),
    size: 'medium',
  });
  const property = fc.property(text, (markdown) => {
    const bounds = [0, ...parseOutline(markdown).flatMap(({ start, end }) => [start, end]), markdown.length];
    expect(bounds).toEqual(bounds.toSorted((a, b) => a - b));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('reads tables, front matter and a fence inside a list', () => {
  const markdown = '\ufeff---\ntitle: x\n---\nIntro\na | b\n--|--\n1 | 2\n\n1. Run\n\n    ```sh\n    # go\n    ```';
  expect(parseOutline(markdown)).toMatchObject([
    { type: 'paragraph', text: 'Intro' },
    { type: 'table', text: 'a | b\n--|--\n1 | 2' },
    { type: 'item' },
    { type: 'code-block', language: 'sh', code: '# go' },
  ]);
});

test.each([
  ['lamp [![build](https://x.test/a.svg)](https://x.test/)', 'lamp'],
  ['`dir[Symbol.asyncIterator]()`[#](#anchor)', 'dir[Symbol.asyncIterator]()'],
  ['open(path[, flags][, mode])', 'open(path[, flags][, mode])'],
  ['**See** [`a_b`][] and snake\\_case', 'See a_b and snake_case'],
])('plainText(%s)', (markdown, text) => {
  expect(stripMarkdown(markdown)).toBe(text);
});
