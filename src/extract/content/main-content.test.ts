import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Page } from '../../page/page.ts';
import { getOuterHtml } from '../../page/serialize.ts';
import { toText } from '../write/text.ts';
import { getMainContent } from './main-content.ts';
import { extractMarkdown, PARAGRAPHS, renderParagraphs, renderSite, BOILERPLATE_TEXT } from './test/pages.ts';

const BODY = PARAGRAPHS.join('\n\n');
const ARTICLE = '<meta property="og:type" content="article">';
/** The small-page prior depends on the word count, so most cases run at two sizes. */
const LONG = Array.from({ length: 6 }, (_, day) => PARAGRAPHS.map((text) => `On day ${day}: ${text}`)).flat();

function expectContentOnly(markdown, fragments) {
  for (const piece of fragments) expect(markdown).toContain(piece);
  expect(markdown).not.toMatch(BOILERPLATE_TEXT);
}

describe.each([
  ['short', PARAGRAPHS],
  ['long', LONG],
])('a %s page', (_, texts) => {
  const [before, after] = [renderParagraphs(texts.slice(0, 2)), renderParagraphs(texts.slice(2))];
  const renderArticleWith = (middle, head = '') =>
    extractMarkdown(renderSite(`<article><h1>North pier to be rebuilt</h1>${before}${middle}${after}</article>`, head));

  test('extracts an article without its headline, byline, caption, related links or comments', () => {
    const html = `<article><h1>North pier to be rebuilt</h1>
      <p class="byline">By the harbour desk, <time>3 March 2026</time></p>
      <div class="share"><a href="/s">Share</a> <a href="/m">Email</a></div>
      ${before}<figure><img src="/pier.jpg" alt="Pier"><figcaption>The pier after the storm.</figcaption></figure>${after}
      <div class="related"><h3>Related stories</h3><ul><li><a href="/a">Storm closes the pier</a></li></ul></div></article>
      <section id="comments"><h2>1 comment</h2><div class="comment"><p>About time too, I have been saying so for years and nobody on that council would listen.</p></div></section>`;
    expect(extractMarkdown(renderSite(html, ARTICLE))).toBe(
      texts.toSpliced(2, 0, '![Pier](https://courier.example/pier.jpg)').join('\n\n'),
    );
  });

  test('keeps the heading of a page that is not an article', () => {
    expect(renderArticleWith('')).toBe(['# North pier to be rebuilt', ...texts].join('\n\n'));
  });

  test('keeps headings, tables, lists, quotes, code and images intact', () => {
    const markdown = renderArticleWith(`<h2>Costs</h2>
      <table><tr><th>Part<th>Note<th>Price<tr><td><a href="/deck">Deck</a><td><td>$90<tr><td>Lamp<td>Share<td>$4</table>
      <ul><li>Oak<li><a href="/iron">Iron</a><ul><li>Bolts</ul></ul><p>Then:</p>
      <pre><code><span class="comment"># tides</span>\ntide --port north</code></pre>
      <blockquote><p>Build it.</p></blockquote><p><img src="/plan.png" alt="Plan"></p>`);
    expectContentOnly(markdown, [
      '## Costs',
      '| [Deck](https://courier.example/deck) |  | $90 |',
      '| Lamp | Share | $4 |',
      '- Oak\n- [Iron](https://courier.example/iron)\n  - Bolts',
      'Then:',
      '# tides\ntide --port north',
      '> Build it.',
      '![Plan](https://courier.example/plan.png)',
    ]);
  });

  test.each([
    '<p hidden>UNSEEN</p>',
    '<div style="color: red; display: none"><p>UNSEEN</p></div>',
    '<p style="visibility:hidden">UNSEEN</p>',
    '<div aria-hidden="true"><p>UNSEEN</p></div>',
    '<p>The vote was close <span class="sr-only">UNSEEN</span> in the end.</p>',
    '<noscript>UNSEEN</noscript>',
    '<div role="dialog"><p>UNSEEN</p></div>',
    '<div class="ad-slot"><p>UNSEEN</p><img src="/UNSEEN.png"></div>',
    '<nav><a href="/next">UNSEEN</a></nav>',
  ])('drops %s', (html) => {
    const markdown = renderArticleWith(html);
    expectContentOnly(markdown, texts);
    expect(markdown).not.toContain('UNSEEN');
  });

  test.each(['cookies', 'dates-and-times', 'tags'])('keeps a section whose subject is %s', (id) => {
    const text =
      'Everything that the harbour office knows about this subject is set out below, in the order of the rules.';
    expectContentOnly(renderArticleWith(`<section id="${id}"><h2>${id}</h2><p>${text}</p></section>`, ARTICLE), [
      `## ${id}\n\n${text}`,
    ]);
  });

  test('preserves the break at a dropped block, and keeps an <hr> only between kept blocks', () => {
    const html = `<div>${texts[0]}<div class="ad">Advertisement</div>${texts[1]}<hr>${after}</div>`;
    expect(extractMarkdown(`<nav>News</nav><hr>${html}<hr><footer>Privacy</footer>`)).toBe(
      texts.toSpliced(2, 0, '---').join('\n\n'),
    );
  });

  test('detects an article from an unmarked byline', () => {
    const html = `<h1>North pier to be rebuilt</h1><p>By the harbour desk | 3 March 2026</p>${before}${after}`;
    expect(extractMarkdown(renderSite(html))).toBe(texts.join('\n\n'));
  });

  test('drops teaser links from an article', () => {
    const pointer = '<p>Read more: <a href="/a">Otters return to the estuary after forty years away</a></p>';
    expect(renderArticleWith(pointer, ARTICLE)).toBe(texts.join('\n\n'));
  });

  test('keeps a collapsed accordion panel', () => {
    const answer = 'Yes, the slip stays open to foot passengers for as long as the work goes on.';
    expectContentOnly(
      renderArticleWith(`<h3>Will the ferry run?</h3><div class="accordion-body" hidden><p>${answer}</p></div>`),
      [answer],
    );
  });

  test.each([
    ['<div style="display:none">', '</div>'],
    ['<noscript>', '</noscript>'],
    ['<nav>', ''],
    ['<div class="has-sidebar tag-cookies">', '</div>'],
  ])('finds content that is all inside %s', (open, close) => {
    expectContentOnly(
      extractMarkdown(`<body><div id="app"></div>${open}<h1>Pier</h1>${before}${after}${close}`),
      texts,
    );
  });

  test('reads a table layout whose text is split by line breaks', () => {
    const markdown = extractMarkdown(`<table><tr><td colspan=2><a href="/">Coast Courier</a>
      <tr><td><a href="/n">News</a><br><a href="/w">Weather</a><br><a href="/p">Privacy</a>
      <td><font size=2>${texts.join('<br><br>')}</font></table>`);
    expectContentOnly(markdown, texts);
    expect(markdown).not.toContain('|');
  });

  test('keeps every post of a thread', () => {
    const posts = [...texts.slice(0, 10), 'Thanks, that answers it.', texts[3]].map(
      (text, i) => `<div class="post"><div class="username"><a href="/u/${i}">member${i}</a></div>
        <div class="message-body">${text}</div><div class="actions"><a href="/r">Reply</a></div></div>`,
    );
    const markdown = extractMarkdown(
      renderSite(`<h1>North pier to be rebuilt</h1><div class="thread">${posts.join('')}</div>`),
    );
    expectContentOnly(markdown, [...texts.slice(0, 10), 'Thanks, that answers it.']);
  });
});

test.each([
  [
    'Japanese',
    '港の議会は火曜日、冬の嵐で壊れた北の桟橋を建て直すことを決めた。工事は春に始まり、九か月ほどかかる見込みだ。',
  ],
  [
    'Russian',
    'Совет порта во вторник решил восстановить северный причал, закрытый после зимнего шторма. Работы начнутся весной.',
  ],
  [
    'Arabic',
    'قرر مجلس الميناء يوم الثلاثاء إعادة بناء الرصيف الشمالي الذي أغلق بعد عاصفة الشتاء. وسيبدأ العمل في الربيع.',
  ],
  ['Thai', 'สภาท่าเรือมีมติเมื่อวันอังคารให้สร้างท่าเทียบเรือด้านเหนือขึ้นใหม่ หลังจากถูกพายุฤดูหนาวพัดเสียหาย'],
])('extracts %s text without semantic tags or classes', (_, sentence) => {
  const texts = Array.from({ length: 20 }, (_, i) => `${sentence.slice(i)}${sentence}`.trim());
  const menu = Array.from({ length: 12 }, (_, i) => `<div><a href="/${i}">${sentence.slice(i, i + 6)}</a></div>`).join(
    '',
  );
  expect(extractMarkdown(`<div>${menu}</div><div>${renderParagraphs(texts)}</div><div>${menu}</div>`)).toBe(
    texts.join('\n\n'),
  );
});

test.each([
  [
    'Russian',
    'Совет порта во вторник решил восстановить северный причал, закрытый после зимнего шторма, и назвал сроки работ, которые начнутся уже весной.',
  ],
  [
    'Chinese',
    '港口委员会周二决定重建在冬季风暴中受损的北码头，工程将于春季开始，预计持续九个月，期间渔船继续使用渡口。',
  ],
])('extracts a short %s news item from among long lists of teasers', (_, sentence) => {
  const texts = [1, 2, 3].map((day) => `${day}: ${sentence} ${sentence}`);
  const renderTeaser = (i) =>
    `<div><div>1${i % 10}:30</div><div><a href="/${i}">${sentence.slice(i % 9, sentence.length / 2)}</a></div></div>`;
  const teasers = `<div>${Array.from({ length: 40 }, (_, i) => renderTeaser(i)).join('')}</div>`;
  const title = sentence.slice(0, 26);
  const item = `<div><h1>${title}</h1><div>05.03.2024 10:00</div><div>${renderParagraphs(texts)}</div></div>`;
  const markdown = extractMarkdown(`<title>${title}</title>${ARTICLE}<div>${teasers}${item}${teasers}</div>`);
  for (const text of texts) expect(markdown).toContain(text);
  expect(markdown).not.toContain('](');
});

test('keeps the title and the authors of a short thread', () => {
  const posts = PARAGRAPHS.slice(1).map(
    (text, i) => `<article><div class="author">member${i}</div><p>${text}</p></article>`,
  );
  expectContentOnly(extractMarkdown(renderSite(`<h1>The pier</h1>${posts.join('')}`)), [
    '# The pier',
    'member0',
    'member2',
    PARAGRAPHS[3],
  ]);
});

test('keeps the name, price and description of a product', () => {
  const html = `<div class="product"><h1>Brass lamp</h1><p class="price">$49.00</p><p>In stock</p>
    <div class="description"><p>A storm lamp in solid brass, with a glass that lifts out for cleaning.</p></div></div>`;
  expectContentOnly(extractMarkdown(renderSite(html)), ['# Brass lamp', '$49.00', 'In stock', 'solid brass']);
});

test('keeps every item of a listing', () => {
  const names = Array.from({ length: 20 }, (_, i) => `Brass lamp number ${i}`);
  const cards = names.map(
    (name, i) => `<li class="card"><h3><a href="/${i}">${name}</a></h3><p class="price">$${i}.50</p></li>`,
  );
  expectContentOnly(extractMarkdown(renderSite(`<h1>Lamps</h1><ul class="products">${cards.join('')}</ul>`)), [
    ...names,
    '$19.50',
  ]);
});

test.each([
  ['Hello', 'Hello'],
  ['<h1>Only a heading</h1>', '# Only a heading'],
  [
    '<h1>Status</h1><p>All is well.</p><p><a href="/log">See the log</a></p>',
    '# Status\n\nAll is well.\n\n[See the log](https://courier.example/log)',
  ],
  ['<nav><a href="/a">Only a menu</a></nav>', '[Only a menu](https://courier.example/a)'],
  ['<footer>Only a footer</footer>', 'Only a footer'],
  ['<img src="/a.png" alt="A">', '![A](https://courier.example/a.png)'],
  ['<p hidden>Hidden, and longer than the rest.</p><p>Shown</p>', 'Shown'],
  ['', ''],
  [renderSite('<p>Closed today.</p>'), 'Closed today.'],
  [renderParagraphs(), BODY],
])('a tiny page, case %#', (html, expected) => {
  expect(extractMarkdown(html)).toBe(expected);
});

test('handles deep nesting and long tables', () => {
  expect(extractMarkdown(`${'<div>'.repeat(500)}${renderParagraphs()}`)).toBe(BODY);
  const rows = Array.from({ length: 5000 }, (_, i) => `<tr><td>Boat ${i}<td>${i}`).join('');
  expect(extractMarkdown(renderSite(`<table><tr><th>Name<th>Berth${rows}</table>`)).match(/^\| Boat/gm)).toHaveLength(
    5000,
  );
});

test('returns non-empty content in document order and does not mutate the tree', async () => {
  const tags = 'div p h1 h2 ul li table td nav footer aside article span a pre figcaption'.split(' ');
  const classes = ['', 'sidebar', 'cookie', 'byline', 'content', 'comments', 'caption'];
  const piece = fc.oneof(
    fc.constantFrom('word', '…', PARAGRAPHS[0], '<br>', '<img src=a.png>'),
    fc.tuple(fc.constantFrom(...tags), fc.constantFrom(...classes)).map(([tag, name]) => `<${tag} class="${name}">`),
    fc.constantFrom(...tags).map((tag) => `</${tag}>`),
  );
  const property = fc.property(
    fc.array(piece, { maxLength: 40, size: 'max' }),
    fc.boolean(),
    (fragments, isArticle) => {
      const page = new Page({ body: `${isArticle ? ARTICLE : ''}${fragments.join(' ')} end` });
      const before = getOuterHtml(page.document);
      const found = toText(getMainContent(page)).match(/\S+/g) ?? [];
      expect(found.length).toBeGreaterThan(0);
      const all = toText({ roots: [page.document], omit: new Set() }).match(/\S+/g);
      let offset = 0;
      for (const word of found) expect((offset = all.indexOf(word, offset) + 1)).toBeGreaterThan(0);
      expect(getOuterHtml(page.document)).toBe(before);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 500 });
});
