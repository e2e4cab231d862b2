import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { splitIntoChunks } from './chunks.ts';
import { formatPage } from './format.ts';
import { searchLines } from './lines.ts';

const formatHtml = (body, options) => formatPage(new Page({ body, url: 'https://a.example/' }), options);

test('text separates blocks and omits scripts', async () => {
  const html = '<div><ul><li>red</li><li>b<b>lue</b></li></ul><script>x=1</script></div><table><tr><td>a<td>b</table>';
  expect(await formatHtml(html, { format: 'text' })).toBe('red\nblue\n\na\tb');
  expect(await formatHtml(html, { format: 'text', include: 'script' })).toBe('x=1');
});

test('text keeps each cell in its column', async () => {
  const html = '<table><tr><th>Item<th>Debit<th>Credit<tr><td><p>Pay<td><td>90<tr><td><td>5<td></table>End';
  expect(await formatHtml(html, { format: 'text' })).toBe('Item\tDebit\tCredit\nPay\t\t90\n\t5\n\nEnd');
});

test('keeps long collapsed text and noscript-only content', async () => {
  const post = 'A reply. '.repeat(80).trim();
  expect(await formatHtml(`<p>Intro<div style="display: none">${post}</div>`)).toBe(`Intro\n\n${post}`);
  expect(await formatHtml(`<div id=app></div><noscript><p>${post}</p></noscript>`)).toBe(post);
  expect(await formatHtml(`<p>${post}</p><noscript><p>${post}</p></noscript>`)).toBe(post);
});

test('html contains no executable content', async () => {
  const html = `<p onclick="go()" style="color:red" class=a>1 &lt; 2<a href="javascript:go()">x</a><iframe src=/f></iframe>
    <svg onload="go()"></svg><form action=/post><img src=i.png onerror="go()"></form><xmp><script>go()</script></xmp>`;
  expect((await formatHtml(html, { format: 'html' })).replace(/\s+/g, ' ')).toBe(
    '<p class="a">1 &lt; 2<a>x</a> </p><div><img src="https://a.example/i.png"></div>&lt;script&gt;go()&lt;/script&gt;',
  );
});

test('include keeps each match once, in order, and exclude reaches inside and above it', async () => {
  const html = '<div class=a>1<p class=a>2<i>ad</i></p></div><aside><p class=b>3</p></aside><p class=b>4';
  expect(await formatHtml(html, { include: ['.b', '.a'], exclude: ['i', 'aside'] })).toBe('1\n\n2\n\n4');
});

test('included rows stay a table', async () => {
  const html = '<table><caption>All</caption><tr><th>A<th>B<tr class=a><td>1<td>2<tr><td>3<td><i>4</i></table>';
  expect(await formatHtml(html, { include: 'tr:first-child, .a' })).toBe('| A | B |\n| --- | --- |\n| 1 | 2 |');
  expect(await formatHtml(html, { include: '.a, i' })).toBe('1\n\n2\n\n*4*');
});

test('a line search counts from 1 and takes needles literally', () => {
  expect(searchLines('a\r\nÉté (b)\r\nc', { linesMatching: ['été (', '.'], contextLines: 5 })).toEqual([
    { needle: 'été (', line: 2, text: 'Été (b)', contextBefore: ['a'], contextAfter: ['c'] },
  ]);
  expect(searchLines('Été', { linesMatching: 'été', caseSensitive: true })).toEqual([]);
});

test('chunks end with a paragraph and overlap', () => {
  const paragraphs = Array.from({ length: 6 }, (_, index) => `Part ${index} is here. It ends now.`);
  const chunks = splitIntoChunks(paragraphs.join('\n\n'), { maxTokens: 30, overlapTokens: 12 });
  expect(chunks.length).toBeGreaterThan(1);
  for (const [index, { text }] of chunks.entries()) {
    expect(text).toMatch(/It ends now\.$/);
    if (index > 0) expect(chunks[index - 1].text).toContain(text.slice(0, 12));
  }
});

test('chunks cover the text and respect maxTokens', async () => {
  const words = fc.constantFrom('a', 'word', 'End. ', ' ', '\n', '\n\n', '中文', '😀', '12345', 'x'.repeat(90));
  const property = fc.property(
    fc.array(words, { maxLength: 80, size: 'max' }),
    fc.integer({ min: 5, max: 40 }),
    (parts, maxTokens) => {
      const text = parts.join('');
      const disjointChunks = splitIntoChunks(text, { maxTokens, overlapTokens: 0 });
      expect(
        disjointChunks
          .map((chunk) => chunk.text)
          .join('')
          .replace(/\s/g, ''),
      ).toBe(text.replace(/\s/g, ''));
      for (const chunk of [...disjointChunks, ...splitIntoChunks(text, { maxTokens, overlapTokens: 4 })]) {
        expect(chunk.tokenCount).toBeLessThanOrEqual(maxTokens);
        expect(chunk.text.isWellFormed()).toBe(true);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200, examples: [[['End. \n 12345End. 12345'], 7]] });
});
