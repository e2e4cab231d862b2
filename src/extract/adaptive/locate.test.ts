import { crc32 } from 'node:zlib';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { relocateValues, PRODUCT_PAGE, renderRelated, renderShop } from '../../../test/redesigns.ts';
import { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { createFingerprint } from './fingerprint.ts';
import { locateElements } from './locate.ts';

describe('one of many similar elements', () => {
  const layouts = {
    table: (rows) =>
      `<table>${rows.map(([name, value, id]) => `<tr><td>${name}</td><td ${id ?? ''}>${value}</td></tr>`).join('')}</table>`,
    cards: (rows) =>
      rows
        .map(([name, value, id]) => `<div><h3>${name}</h3><span ${id ?? ''}>${value}</span><a>Buy</a></div>`)
        .join(''),
    terms: (rows) =>
      `<dl>${rows.map(([name, value, id]) => `<dt>${name}</dt><dd ${id ?? ''}>${value}</dd>`).join('')}</dl>`,
    labels: (rows) => rows.map(([name, value, id]) => `<p>${name}: <b ${id ?? ''}>${value}</b></p>`).join(''),
  };
  const names = ['Apple', 'Pear', 'Plum', 'Fig', 'Lime', 'Kiwi', 'Date'];
  const prices = fc.uniqueArray(fc.integer({ min: 10, max: 99 }), { minLength: 14, maxLength: 14 });

  test.each(Object.entries(layouts))('follows its row in %s, and never matches another row', async (_name, layout) => {
    const scenario = fc.record({
      prices,
      order: fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 6], { minLength: 3 }),
      target: fc.nat(5),
      isRepriced: fc.boolean(),
    });
    await fc.assert(
      fc.property(scenario, ({ prices, order, target, isRepriced }) => {
        const before = layout(
          names.slice(0, 6).map((name, index) => [name, `$${prices[index]}`, index === target ? 'id="it"' : undefined]),
        );
        const getPrice = (index) => `$${prices[isRepriced || index === 6 ? index + 7 : index]}`;
        const found = relocateValues(before, '#it', layout(order.map((index) => [names[index], getPrice(index)])));
        expect(found).toEqual(order.includes(target) ? [getPrice(target)] : []);
      }),
      { seed: 5, numRuns: 150 },
    );
  });

  test('tells a changed list item from a removed one', () => {
    const list = (...items) => `<ul>${items.map((item) => `<li>${item}</li>`).join('')}</ul>`;
    const before = list('Oak frame', 'Seats four', 'Washable cover', 'Made in Denmark').replace(
      '<li>Seats',
      '<li class="seats">Seats',
    );
    expect(
      relocateValues(before, '.seats', list('Oak frame', 'Seats six', 'Washable cover', 'Made in Denmark')),
    ).toEqual(['Seats six']);
    expect(relocateValues(before, '.seats', list('Oak frame', 'Washable cover', 'Made in Denmark'))).toEqual([]);
  });

  test('stays in its column', () => {
    const table = (heads, ...rows) =>
      `<table><tr><th>${heads.join('<th>')}${rows.map((row) => `<tr><td>${row.join('<td>')}`).join('')}</table>`;
    const before = table(['Metal', 'Bid', 'Ask'], ['Gold', '11.5', '12.5'], ['Tin', '21.5', '22.5']).replace(
      '<td>12.5',
      '<td id="ask">12.5',
    );
    expect(
      relocateValues(before, '#ask', table(['Metal', 'Ask', 'Bid'], ['Gold', '14.1', '13.1'], ['Tin', '24.1', '23.1'])),
    ).toEqual(['14.1']);
    expect(relocateValues(before, '#ask', table(['Metal', 'Bid'], ['Gold', '13.1'], ['Tin', '23.1']))).toEqual([]);
  });
});

describe('a list', () => {
  const cards = (rows, [card, title, price], tag = 'span') =>
    `<h1>Lamps</h1><div>${rows.map(([name, cost]) => `<div class="${card}"><h2 class="${title}">${name}</h2>${cost ? `<${tag} class="${price}">${cost}</${tag}>` : ''}<a>Buy</a></div>`).join('')}</div>`;
  const before = renderShop(
    cards(
      [
        ['Arc', '$10'],
        ['Globe', '$20'],
        ['Spot', '$30'],
      ],
      ['card', 'title', 'price'],
    ),
  );

  test('is relocated whole, with new members and values', () => {
    const after = renderShop(
      cards(
        [
          ['Globe', '$21'],
          ['Arc', '$11'],
          ['Spot', '$31'],
          ['Cone', '$41'],
        ],
        ['a', 'b', 'c'],
        'strong',
      ),
    );
    expect(relocateValues(before, '.price', after)).toEqual(['$21', '$11', '$31', '$41']);
    expect(relocateValues(before, '.title', after)).toEqual(['Globe', 'Arc', 'Spot', 'Cone']);
    expect(relocateValues(before, '.card', after)).toHaveLength(4);
  });

  test('is relocated on the next page, where every member is new', () => {
    const after = renderShop(
      cards(
        [
          ['Cone', '$41'],
          ['Tube', '$52'],
        ],
        ['a', 'b', 'c'],
      ),
    );
    expect(relocateValues(before, '.price', after)).toEqual(['$41', '$52']);
    expect(relocateValues(before, '.title', after)).toEqual(['Cone', 'Tube']);
  });

  const lamps = [
    ['Arc', '$10'],
    ['Globe', '$20'],
    ['Spot', '$30'],
  ];

  test('has its new members, however many there are', () => {
    const rows = [['Cone', '$41'], ['Tube', '$52'], ['Dome', '$63'], ['Ring', '$74'], ...lamps];
    const after = renderShop(cards(rows, ['a', 'b', 'c']));
    expect(relocateValues(before, '.title', after)).toEqual(rows.map(([name]) => name));
    expect(relocateValues(before, '.price', after)).toEqual(rows.map(([, price]) => price));
  });

  test('leaves out the old prices that have joined its members', () => {
    const after = cards(
      lamps.map(([name, price], index) => [name, `<s>${price}</s><b>$${index + 5}</b>`]),
      ['a', 'b', 'c'],
    );
    expect(relocateValues(before, '.price', renderShop(after))).toEqual(['$5', '$6', '$7']);
  });

  test('leaves out a copy of itself', () => {
    const page = (name) =>
      `<div><p>Quick links</p>${lamps.map(([lamp]) => `<h2>${lamp}</h2>`).join('')}</div>${cards(lamps, ['a', name, 'c'])}`;
    expect(relocateValues(page('title'), '.title', page('b'))).toEqual(['Arc', 'Globe', 'Spot']);
  });

  test('is not replaced by another list', () => {
    const after = cards([['Arc'], ['Globe'], ['Spot']], ['a', 'b', 'c']);
    expect(relocateValues(before, '.price', renderShop(after))).toEqual([]);
    expect(relocateValues(before, '.price', renderShop(after, renderRelated('$8', '$9', 'c')))).toEqual([]);
  });
});

describe('other values', () => {
  test('a heading and a sentence are found with new text', () => {
    const after = renderShop(
      '<div><h2>Steel toaster</h2></div><span>$29.99</span><span>$19.99</span><div>Only 3 left</div><button>Add to cart</button>',
    );
    expect(relocateValues(PRODUCT_PAGE, '.name', after)).toEqual(['Steel toaster']);
    expect(relocateValues(PRODUCT_PAGE, '.stock', after)).toEqual(['Only 3 left']);
  });

  test.each(['<span class="badge">Our top pick</span>', '<a href="/share">Share</a>'])(
    'a heading is not replaced by %s',
    (html) => {
      expect(relocateValues(PRODUCT_PAGE, '.name', PRODUCT_PAGE.replace(/<h1.*<\/h1>/, html))).toEqual([]);
    },
  );

  test('an image is found by its position, and a logo is not substituted', () => {
    const page = (image) => `<img src="/logo.png" alt="Acme"><div><h1>Kettle</h1>${image}<p>Boils water.</p></div>`;
    const before = page('<img class="hero" src="/k1.jpg" alt="Kettle">');
    expect(
      relocateValues(before, '.hero@src', page('<figure><img class="x" src="/k2.jpg" alt="Kettle"></figure>')),
    ).toEqual(['/k2.jpg']);
    expect(relocateValues(before, '.hero@src', page(''))).toEqual([]);
  });
});

describe('a fingerprint from another page', () => {
  const renderArticle = (topic: string, heading: string, isRedesigned = false) => {
    const renderList = (count: number, render) => Array.from({ length: count }, (_, index) => render(index)).join('');
    const html = `<title>${topic} | Journal</title><nav>${renderList(8, (index) => `<a href=/${index}>Section ${'abcdefgh'[index]}</a>`)}</nav>
      <main><p class=kicker>On ${topic}</p>${heading}<p class=byline>By the ${topic} desk</p>
      ${renderList(12, (index) => `<h3>${topic}, part ${index}</h3><p>Note ${index} on ${topic}.</p><p>More on ${topic} in note ${index}.</p>`)}
      <ul>${renderList(topic.length, (index) => `<li class=tag><a href=/t>${topic.slice(index)} tag</a>`)}</ul></main><footer>© Journal</footer>`;
    return isRedesigned ? html.replaceAll('class=', 'class=x9') : html;
  };
  const before = renderArticle('bees', '<h1 class=headline>Why hives swarm in spring</h1>');

  test('finds the element and the list', () => {
    const after = renderArticle('tides', '<h1 class=headline>The moon pulls twice a day</h1>', true);
    expect(relocateValues(before, '.headline', after)).toEqual(['The moon pulls twice a day']);
    expect(relocateValues(before, '.tag', after)).toEqual(['tides tag', 'ides tag', 'des tag', 'es tag', 's tag']);
  });

  test('does not substitute a neighbour for a removed element', () => {
    expect(relocateValues(before, '.headline', renderArticle('tides', '', true))).toEqual([]);
  });
});

describe('healing', () => {
  test.each([
    ['.product-price', '<b class="productPrice">$5</b><b class="product-title">Mug</b>'],
    ['span.price', '<span>Mug</span><div class="price">$5</div>'],
    ['.price', '<b class="old-price">$9</b><b class="price-label">Price</b><b class="Price_a8f3k">$5</b>'],
    ['#price', '<b itemprop="price">$5</b>'],
    ['.price', '<p class="price-box"><b class="price-label">Price</b><b class="price-value">$5</b></p>'],
    ['.price.large', '<b class="sale-price">$5</b><b class="list-price">$9</b>'],
    ['.product-price', '<b class="product-price-v2">$5</b>'],
    ['#buy > .price', '<div id="buy"><p><b class="price">$5</b></p></div><b class="price">$9</b>'],
  ])('%s finds its respelled element', (css, html) => {
    expect(relocateValues(undefined, css, html)).toEqual(['$5']);
  });

  test.each([
    ['span.price', '<span class="name">Mug</span>'],
    ['.product-price', '<b class="product-title">Mug</b>'],
    ['.price', '<b class="old-price">$9</b><b class="shipping-price">$2</b>'],
    ['.sale-price', '<b class="price">$9</b>'],
    ['.price', '<b class="member-price">$9</b>'],
    ['.price', '<div class="related"><b class="product-price">$9</b></div>'],
    ['#buy .price', '<div id="buy"></div><b class="price">$9</b>'],
    ['#item-3 .price', '<div id="item-4"><b class="price">$9</b></div>'],
    ['#price-3', '<b id="price-4">$9</b>'],
    ['li:nth-child(3) .price', '<li><b class="price">$9</b>'],
    ['#price', '<p><b class="price">$9</b><p><b class="price">$8</b>'],
  ])('%s does not match a different element', (css, html) => {
    expect(relocateValues(undefined, css, html)).toEqual([]);
  });
});

test('a fingerprint holds no text of the page, and does not depend on what is typed in its forms', () => {
  const serializeFingerprint = (secret) => {
    const page = new Page({
      body: `<meta name="csrf" content="${secret}"><form data-token="${secret}"><label>Password</label><input id="it" value="${secret}"><textarea>${secret}</textarea></form>`,
    });
    return JSON.stringify(['#it', 'form'].map((css) => createFingerprint(page, selectAll(page.document, css))));
  };
  expect(serializeFingerprint('hunter2')).toBe(serializeFingerprint('swordfish'));
  expect(serializeFingerprint('hunter2')).not.toMatch(/password/i);
});

test('the stored form is fixed: to change it, add a migration to the fingerprint store', () => {
  const page = new Page({ body: PRODUCT_PAGE });
  expect(crc32(JSON.stringify(createFingerprint(page, selectAll(page.document, '#price'))))).toMatchInlineSnapshot(
    `3822440215`,
  );
});

test('whatever the markup, an answer has a score from 0 to 1 and comes from the page', async () => {
  const piece = fc.constantFrom(
    '<div>',
    '</div>',
    '<b class=a>',
    '</b>',
    '<p id=a>',
    '<img class=a src=x>',
    '<td>',
    '<table>',
    '$5',
    'Price:',
    ' ',
  );
  const markup = fc.array(piece, { maxLength: 25 }).map((pieces) => new Page({ body: pieces.join('') }));
  await fc.assert(
    fc.property(markup, markup, fc.constantFrom('.a', '#a', 'div', 'body'), (before, after, css) => {
      const elements = selectAll(before.document, css);
      const fingerprint = elements.length > 0 ? createFingerprint(before, elements) : undefined;
      const located = locateElements(after, { css }, { fingerprint, threshold: 0 });
      if (located.strategy === 'none') {
        expect(located.reason).not.toMatch(/undefined/);
        return;
      }
      expect(located.score).toSatisfy((score) => score >= 0 && score <= 1);
      expect(selectAll(after.document, '*').map(getText)).toEqual(
        expect.arrayContaining(located.elements.map(getText)),
      );
    }),
    { seed: 5, numRuns: 300 },
  );
});
