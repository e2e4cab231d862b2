import { spawnSync } from 'node:child_process';
import { Element, Text } from 'domhandler';
import * as fc from 'fast-check';
import { parse as parseWithParse5 } from 'parse5';
import { describe, expect, test } from 'vitest';
import { LIMITS } from '../core/limits.ts';
import { SERIALIZED_DOM_PREFIX, parseHtml, parseXml } from './parse.ts';
import { selectAll } from './select.ts';
import { getInnerHtml, getOuterHtml } from './serialize.ts';

const parseBodyHtml = (html) => getInnerHtml(selectAll(parseHtml(html), 'body')[0]);

/** Elements, attributes and text of either parser's tree. Comments are left out, and the text around them is joined. */
function serializeTree(node) {
  const text = node.type === 'text' ? node.data : node.value;
  if (text !== undefined) return text;
  if (!node.childNodes) return '';
  const attributes =
    node.attrs?.map(({ name, value }) => [name.toLowerCase(), value]) ?? Object.entries(node.attribs ?? {});
  return `<${node.tagName?.toLowerCase()} ${JSON.stringify(attributes)}>${node.childNodes.map(serializeTree).join('')}</>`;
}

function expectConsistentLinks(node) {
  for (const [index, child] of (node.children ?? []).entries()) {
    const isLinked =
      child.parent === node &&
      child.prev === (node.children[index - 1] ?? null) &&
      child.next === (node.children[index + 1] ?? null);
    if (!isLinked) expect.fail(`A ${child.type} node has inconsistent parent or sibling links`);
    expectConsistentLinks(child);
  }
}

// <select> is covered by the examples only: parse5 predates the parsing rules that Chromium now follows for it.
const tag = fc.constantFrom(
  ...`html head body div p span a b i nobr font table tr td th tbody thead caption col colgroup ul li dl dd dt h1 h2 form
  button svg math mi foreignObject title script style textarea pre noscript br img hr meta option ruby rt x-y`.split(
    /\s+/,
  ),
);
const fragment = fc.oneof(
  { weight: 5, arbitrary: tag.map((name) => `<${name}>`) },
  { weight: 3, arbitrary: tag.map((name) => `</${name}>`) },
  {
    weight: 2,
    arbitrary: fc.constantFrom(
      'x',
      ' ',
      '\r\ny',
      '<!--c-->',
      '&amp;',
      '&notit',
      '1 < 2',
      '<B ID=1 id=2>',
      '<path/>',
      `<a href='?a&copy=1&lt;'>`,
    ),
  },
);
const tagSoup = fc
  .tuple(fc.constantFrom('', '<!DOCTYPE html>'), fc.array(fragment, { maxLength: 25, size: 'max' }))
  .map((parts) => parts.flat().join(''));

test('builds the same tree as parse5 from tag soup', async () => {
  await fc.assert(
    fc.property(tagSoup, (html) => {
      // parse5 ends a row at the end tag of a section that is not open, which the standard ignores.
      fc.pre(!/<t[rdh]>.*<\/thead>|<thead>.*<\/tbody>/s.test(html));
      const document = parseHtml(html);
      expect(serializeTree(document)).toBe(serializeTree(parseWithParse5(html, { scriptingEnabled: false })));
      expectConsistentLinks(document);
    }),
    { seed: 1, numRuns: 4000 },
  );
});

test('tokenizes like parse5, from text and from UTF-8 bytes', async () => {
  const unit = fc.constantFrom(
    ...'<>/!?-=\'" \n\r\t&;#aé😀'.match(/./gsu),
    '<p ',
    '<é',
    '<xé',
    '</p',
    '<!--',
    '-->',
    '--!>',
    'a=',
    '&amp',
    '&#233',
    '<title>',
    '</title',
    '<script>',
    '</script',
    '<svg>',
    '<![CDATA[',
    ']]>',
    '<!doctype html>',
    '<x ',
    '/>',
  );
  const property = fc.property(fc.string({ unit, maxLength: 20, size: 'max' }), (html) => {
    const expected = serializeTree(parseWithParse5(html, { scriptingEnabled: false }));
    expect(serializeTree(parseHtml(html))).toBe(expected);
    expect(serializeTree(parseHtml(Buffer.from(html)))).toBe(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 4000 });
});

test('builds exactly one html element from arbitrary input', async () => {
  const unit = fc.constantFrom(
    ...'<>/!-="\'& a[]?'.split(''),
    '<table>',
    '<select>',
    '<template>',
    '</template>',
    '<frameset>',
    '<svg>',
    '<td>',
    '<![CDATA[',
    '<b>',
    '</b>',
    '<p>',
  );
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 40, size: 'max' }), (html) => {
      expect(
        parseHtml(html)
          .children.filter((node) => node.type === 'tag')
          .map((node) => node.name),
      ).toEqual(['html']);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['<table><td>a', '<table><tbody><tr><td>a</td></tr></tbody></table>'],
  ['<table>x<tr><td>a</table>', 'x<table><tbody><tr><td>a</td></tr></tbody></table>'],
  ['<b>1<p>2</b>3', '<b>1</b><p><b>2</b>3</p>'],
  ['<svg><path/><style/><g/></svg>a', '<svg><path></path><style></style><g></g></svg>a'],
  ['<select><option><b>a</b><option>b<input>', '<select><option><b>a</b></option><option>b</option></select><input>'],
  ['<pre>\r\n\r\na\r\n</pre>', '<pre>\n\na\n</pre>'],
  ['a<script><!-- <script></script> --></script>b', 'a<script><!-- <script></script> --></script>b'],
  ['a<![CDATA[b>c', 'a<!--[CDATA[b-->c'],
  ['a<b class="cut', 'a'],
  ['a<b /', 'a'],
  ['<div><template shadowrootmode=open><slot></slot></template>a', '<div>a</div>'],
  ['a<noscript><iframe/></noscript><p>b', 'a<noscript><iframe></iframe></noscript><p>b</p>'],

  ['<p __proto__=a constructor=b>', '<p __proto__="a" constructor="b"></p>'],
])('parses %j', (html, body) => {
  expect(parseBodyHtml(html)).toBe(body);
});

test('excludes template content from selectors and keeps it in serialized HTML', () => {
  const document = parseHtml('<body><template><tr><td>a</td></tr></template>');
  expect(selectAll(document, 'td')).toEqual([]);
  expect(getOuterHtml(selectAll(document, 'template')[0])).toBe('<template><tr><td>a</td></tr></template>');
});

test('parses a serialized DOM without error recovery', () => {
  const html =
    '<html><head></head><body><p><div>a<br></div></p><table><tr><td><style>a>b{}</style></td></tr></table></body></html>';
  expect(getOuterHtml(parseHtml(SERIALIZED_DOM_PREFIX + html))).toBe(html);
});

test('parses XML without HTML error recovery', () => {
  const document = parseXml(
    '<?xml version="1.0"?><item><link>a</link><title><![CDATA[<b>&amp;]]></title><pubDate/></item>',
  );
  expect(getOuterHtml(document)).toBe(
    '<item><link>a</link><title>&lt;b&gt;&amp;amp;</title><pubdate></pubdate></item>',
  );
});

test("nodes have every field of domhandler's own, and its methods work on them", () => {
  const [paragraph] = selectAll(parseHtml('<p class=a>b &amp; c'), 'p');
  for (const [node, reference] of [
    [paragraph, new Element('p', {})],
    [paragraph.firstChild, new Text('')],
  ]) {
    const assignedFields = Object.keys(reference).filter((key) => reference[key] != null);
    expect(assignedFields.filter((key) => node[key] === undefined)).toEqual([]);
  }
  expect(getOuterHtml(paragraph.cloneNode(true))).toBe('<p class="a">b &amp; c</p>');
});

describe('limits', () => {
  test('flattens nesting past the depth limit and keeps every element', () => {
    const divs = selectAll(parseHtml('<div>x'.repeat(2000)), 'div');
    let depth = 0;
    for (let node = divs.at(-1); node.parent; node = node.parent) depth++;
    expect([divs.length, depth]).toEqual([2000, LIMITS.nestingDepth + 1]);
  });

  test('the adoption agency algorithm keeps a flattened tree flat', () => {
    const document = parseHtml(`<b>${'<div>'.repeat(12_000)}x${'</b>'.repeat(1500)}`);
    expect(getOuterHtml(document).match(/<div>/g)).toHaveLength(12_000);
  });

  test('rejects a page that would exhaust the heap', { timeout: 60_000 }, () => {
    const script = `const { parseHtml } = await import(${JSON.stringify(import.meta.resolve('./parse.ts'))});
      try { parseHtml('<a href="/page">Link</a>'.repeat(200_000)); } catch (error) { console.log(error.code, error.message); }`;
    const { stdout } = spawnSync(process.execPath, [
      '--max-old-space-size=64',
      '--max-semi-space-size=4',
      '-e',
      script,
    ]);
    expect(String(stdout)).toMatch(/^LIMIT_EXCEEDED .*--max-old-space-size/);
  });

  test.each([
    ['deeply nested templates', '<template><p>'.repeat(10_000)],
    ['too many elements', '<br>'.repeat(LIMITS.elements)],
    [
      'quadratic reconstruction of formatting elements',
      `<p>${Array.from({ length: 400 }, (_, id) => `<b id=${id}>`).join('')}${'<p>x'.repeat(5000)}`,
    ],
    ['quadratic searches of the open element stack', '<span>'.repeat(20_000) + '</x>'.repeat(20_000)],
  ])('rejects %s', { timeout: 30_000 }, (_, html) => {
    expect(() => parseHtml(html)).toThrow(expect.objectContaining({ code: 'LIMIT_EXCEEDED' }));
  });
});
