import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { getWholePageRegion } from '../region.ts';
import { toMarkdown } from './markdown.ts';
import { survivesRoundTrip } from './test/documents.ts';
import { renderMarkdown } from './test/round-trip.ts';

function convertToMarkdown(body) {
  const page = new Page({ body, url: 'https://a.example/docs/page' });
  return toMarkdown(page, getWholePageRegion(page));
}

/** Each case is its name, the HTML and the markdown. */
function testConversions(cases) {
  test.each(cases)('%s', (_, html, markdown) => expect(convertToMarkdown(html)).toBe(markdown));
}

describe('tables', () => {
  testConversions([
    [
      'a rowspan is repeated',
      '<table><tr><th>Region<th>City<tr><td rowspan=2>North<td>Oslo<tr><td>Bodø</table>',
      '| Region | City |\n| --- | --- |\n| North | Oslo |\n| North | Bodø |',
    ],
    [
      'stacked headers are joined, and row headers stay in the body',
      '<table><tr><td rowspan=2><th colspan=2>Sales<tr><th>Q1<th>Q2<tr><th>East<td>1<td>2</table>',
      '|  | Sales<br>Q1 | Sales<br>Q2 |\n| --- | --- | --- |\n| East | 1 | 2 |',
    ],
    [
      'a data row is never used as the header',
      '<table><caption>Lamp</caption><tr><th>Weight<td>2 kg<tr><th>Colour<td>red</table>',
      'Lamp\n\n|  |  |\n| --- | --- |\n| Weight | 2 kg |\n| Colour | red |',
    ],
    [
      'a full-width row is written once',
      '<table><tr><th>A<th>B<tr><th colspan=1000>Fruit<tr><td>1<td>2</table>',
      '| A | B |\n| --- | --- |\n| Fruit |  |\n| 1 | 2 |',
    ],
    [
      'lists, pipes and code stay in their cell',
      '<table><tr><th>A<th>B<tr><td>Uses:<ul><li>mail<li>ads</ul><td>x|y <code>a|b</code></table><ul><li><span>Right to know</span></ul>',
      '| A | B |\n| --- | --- |\n| Uses:<br>mail<br>ads | x\\|y `a\\|b` |\n\n- Right to know',
    ],
    [
      'a table inside a cell keeps its rows',
      '<table><tr><th>A<th>B<tr><td>1<td><table><tr><th>S<td><p>2 kg<tr><th>M<td>3 kg</table></table>',
      '| A | B |\n| --- | --- |\n| 1 | S \\| 2 kg<br>M \\| 3 kg |',
    ],
    [
      'an ARIA grid is a table',
      `<div role=grid><div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div>
      <div role=rowgroup><div role=row><div role=gridcell aria-colindex=2>2</div></div></div><p>1 row</div>`,
      '1 row\n\n| A | B |\n| --- | --- |\n|  | 2 |',
    ],
    [
      'a layout table is unwrapped',
      '<table><tr><td>Menu<td><h1>Title</h1><p>Text<tr><td>Left<td>Right</table>',
      'Menu\n\n# Title\n\nText\n\nLeft\n\nRight',
    ],
  ]);

  test.each([
    ['a staircase of spans', '<tr><td colspan=1000 rowspan=0>x'.repeat(3000)],
    ['a long cell beside many rows', `<tr><td rowspan=0>${'long '.repeat(5000)}${'<td>x<tr>'.repeat(3000)}`],
  ])('%s keeps its cells and its size', (_, rows) => {
    const markdown = convertToMarkdown(`<table>${rows}</table>`);
    expect(markdown.match(/x/g)).toHaveLength(3000);
    expect(markdown.length).toBeLessThan(rows.length);
  });
});

describe('code', () => {
  testConversions([
    ['backticks get a longer fence', '<pre><code>```\n`a${b}`</code></pre>', '````\n```\n`a${b}`\n````'],
    ['code needs no pre', '<code class=language-sh>if a\n  b</code>', '```sh\nif a\n  b\n```'],
    ['pre needs no code', '<pre><span>cd a_b</span>\n<span>  ls *</span></pre>', '```\ncd a_b\n  ls *\n```'],
    ['the language is on the code', '<pre><code class="hljs language-c++">a&lt;b</code></pre>', '```c++\na<b\n```'],
    [
      'a gutter in a table is dropped',
      '<div class="highlight-python"><table><tr><td class=linenos><pre>1\n2</pre><td class=code><div><pre>a\n  b</pre></div></table></div>',
      '```python\na\n  b\n```',
    ],
    [
      'numbers within lines and copy buttons are dropped',
      '<pre data-lang=go><button>Copy</button><span class=line><span class=ln>1</span>x := 1\n</span><span class=line><span class=ln>2</span>2</span></pre>',
      '```go\nx := 1\n2\n```',
    ],
    [
      'lines that a style sheet breaks',
      '<pre><div class=token-line>a</div><div class=token-line></div><div class=token-line> b<br></div></pre>',
      '```\na\n\n b\n```',
    ],
    [
      'a row for each line',
      '<table><tr><td class=blob-num>1<td class=blob-code>if a:</tr><tr><td class=blob-num>2<td class=blob-code>  b</table>',
      '```\nif a:\n  b\n```',
    ],
    [
      'a language badge is dropped and a diff is marked',
      `<div class=language-js><button class=copy></button><span class=lang>js</span><pre><code><span class=line>a</span>
<span class="line diff remove">b</span>
<span class="line diff add">c</span></code></pre></div>`,
      '```diff\n a\n-b\n+c\n```',
    ],
    [
      'a header that repeats the language is dropped',
      '<div><div><span>Go</span><button>Copy</button></div><pre><code class=language-go>a</code></pre></div>',
      '```go\na\n```',
    ],
    [
      'inline',
      '<code>`a`</code> <code>b<b>_c</b></code> <code><a href=/x>T</a></code>',
      '`` `a` `` `b_c` [`T`](https://a.example/x)',
    ],
  ]);
});

describe('blocks', () => {
  testConversions([
    [
      'nested lists keep their numbers',
      '<ol start=9><li>a<ul><li>b</ul><li>c<pre>x\n\ny</pre></ol>',
      '9. a\n   - b\n10. c\n\n    ```\n    x\n\n    y\n    ```',
    ],
    ['two lists stay two', '<ul><li>a</ul><ul><li>b</ul>', '- a\n\n* b'],
    ['tasks', '<ul><li><input type=checkbox checked> done<li><input type=checkbox>open</ul>', '- [x] done\n- [ ] open'],
    ['definitions', '<dl><dt>Term<dd>Meaning</dl>', '**Term**\n\nMeaning'],
    ['quotes', '<blockquote><p>a<blockquote>b</blockquote></blockquote>', '> a\n>\n> > b'],
    ['line breaks', 'a<br>b<br><br>c', 'a  \nb\n\nc'],
    ['a permalink sign', '<h2>Use<a href="#use">¶</a></h2>', '## Use'],
    [
      'a link around blocks',
      '<a href=/p><h3>Lamp</h3>Red</a>',
      '### [Lamp](https://a.example/p)\n\n[Red](https://a.example/p)',
    ],
    ['hidden text goes, closed tabs stay', '<p hidden>Sold out</p><div role=tabpanel hidden>Specs</div>', 'Specs'],
    ['a page that hides itself until its scripts run', '<body style="display:none"><p>Text', 'Text'],
  ]);
});

describe('inline', () => {
  testConversions([
    ['spaces stay outside emphasis', 'a<b> b </b><i></i>c', 'a **b** c'],
    ['adjacent marks merge', '<b>a</b><strong>b</strong>', '**ab**'],
    ['punctuation moves out where it must', '<b>Note:</b>text <b>Note:</b> text', '**Note**:text **Note:** text'],
    ['an exponent is not a digit', '10<sup>3</sup> 1<sup>st</sup>', '10^3 1st'],
    [
      'links follow the base',
      '<base href="/files/"><a href="x (1).pdf">x</a>',
      '[x](https://a.example/files/x%20(1).pdf)',
    ],
    ['no link runs a script', '<a href=" JaVa\tScript:go()">a</a> <a href="data:text/html,x">b</a>', 'a b'],
    ['a zero-width anchor', '<h2>Use<a href="/docs/page#use">\u200b</a></h2>', '## Use'],
    ['TeX is not escaped', '<p>So $$w_{i} \\, x_{i}$$, *a*', 'So $$w_{i} \\, x_{i}$$, \\*a\\*'],
    ['TeX cannot become markup', '<p>$$\\sum &lt;img src=x> [a](b)$$', '$$\\sum < img src=x> [a] (b)$$'],
    [
      'a video frame is a link, and a tracker is not',
      '<iframe title=Tour src="//v.example/embed/1"></iframe><iframe src=/count width=0 height=0></iframe>',
      '[Tour](https://v.example/embed/1)',
    ],
    ['a footnote', '<a href="#n">[1]</a>', '[[1]](https://a.example/docs/page#n)'],
  ]);

  test.each([
    '<img src="data:image/gif;base64,R0" data-src="/real.jpg">',
    '<img src="/blank.gif" srcset="/small.jpg 1x, /real.jpg 2x">',
    '<img data-srcset="/w_1,h_1/a.jpg 100w,/real.jpg 900w">',
    '<picture><source srcset="/real.jpg"><img></picture>',
    '<p><img src="/tiny.jpg"><noscript><img src="/real.jpg"></noscript>',
    '<p><noscript><img src="/real.jpg"></noscript><img src="/count" width=1 height=1>',
  ])('finds the real image in %s', (html) => {
    expect(convertToMarkdown(html)).toBe('![](https://a.example/real.jpg)');
  });

  test.each([
    'snake_case_name',
    '2 * 3 * 4',
    'a < b && c > d',
    'C:\\Users',
    '[1] (see 2)',
    '#1 in R&D!',
    '~5 to ~9',
    '1.5 m*',
  ])('leaves %s alone', (text) => expect(convertToMarkdown(`<p>${text}`)).toBe(text));

  test('text cannot become markup', () => {
    const text = '# &lt;img src=x onerror=go()&gt; [a](javascript:go()) *b* `c` &amp;copy;';
    expect(renderMarkdown(convertToMarkdown(`<p>${text}`))).toBe(`<p>${text}</p>`);
  });
});

test('any document survives a round trip through a markdown parser', async () => {
  await fc.assert(survivesRoundTrip, { seed: 1, numRuns: 1000 });
}, 60_000);
