import { describe, expect, test } from 'vitest';
import { relocateValues, PRODUCT_PAGE, renderRelated, renderShop } from '../../../test/redesigns.ts';

describe('a price', () => {
  test.each([
    [
      'renamed',
      '<h1>Blue kettle</h1><span class="a">$29.99</span><span class="b">$19.99</span><p>In stock</p><button>Add to cart</button>',
      '$19.99',
    ],
    [
      'with a new tag, wrapper and value',
      '<h2>Blue kettle</h2><i>$29.99</i><div><b>$17.49</b></div><p>In stock</p><button>Add to cart</button>',
      '$17.49',
    ],
    [
      'with both prices changed',
      '<h1>Blue kettle</h1><span>$34.99</span><span>$24.99</span><p>In stock</p><button>Add to cart</button>',
      '$24.99',
    ],
    [
      'among reordered siblings',
      '<p>In stock</p><b>$21.00</b><h1>Blue kettle</h1><button>Add to cart</button><span>$29.99</span>',
      '$21.00',
    ],
    [
      'behind a banner',
      '<h1>Blue kettle</h1><span>$29.99</span><div>Free shipping over $50</div><b>$18.00</b><p>In stock</p>',
      '$18.00',
    ],
    [
      'when the old value is now struck out',
      '<h1>Blue kettle</h1><del>$19.99</del><span>$14.99</span><p>In stock</p><button>Add to cart</button>',
      '$14.99',
    ],
    [
      'split into parts',
      '<h1>Blue kettle</h1><s>$29.99</s><div><sup>$</sup><b>19</b>.<sup>99</sup></div><p>In stock</p>',
      '$19.99',
    ],
    [
      'that has gained a label',
      '<h1>Blue kettle</h1><p>Was: <s>$29.99</s></p><p>Price: <b>$22.00</b></p><p>In stock</p>',
      '$22.00',
    ],
    [
      "on another product's page",
      '<h1>Red toaster</h1><span>$59.00</span><span>$44.00</span><p>In stock</p><button>Add to cart</button>',
      '$44.00',
    ],
    [
      'beside the regular price',
      '<h1>Blue kettle</h1><i class="regular-price">$19.99</i><b>$14.99</b><p>In stock</p><button>Add to cart</button>',
      '$14.99',
    ],
    [
      'after an offer of free delivery',
      '<h1>Blue kettle</h1><s>$29.99</s><i>Free delivery</i><b>$18.00</b><p>In stock</p>',
      '$18.00',
    ],
    [
      'with words that leave it the price',
      '<h1>Blue kettle</h1><s>$29.99</s><b>Now $18.00</b><p>In stock</p>',
      'Now $18.00',
    ],
  ])('is found %s', (_name, main, price) => {
    expect(relocateValues(PRODUCT_PAGE, '#price', renderShop(main, renderRelated('$9.50', '$31.00', 'z')))).toEqual([
      price,
    ]);
  });

  test.each([
    ['the old price', '<h1>Blue kettle</h1><span>$29.99</span><p>In stock</p><button>Add to cart</button>'],
    [
      'an old price that has changed',
      '<h1>Blue kettle</h1><span>$32.00</span><p>In stock</p><button>Add to cart</button>',
    ],
    ["a related product's price", '<h1>Blue kettle</h1><p>In stock</p><button>Add to cart</button>'],
    ['a notice in its place', '<h1>Blue kettle</h1><span>$29.99</span><span>Call for price</span><p>In stock</p>'],
    ['a shipping fee', '<h1>Blue kettle</h1><span>$29.99</span><p>Shipping <b>$4.99</b></p><p>In stock</p>'],
    ['its own value, struck out', '<h1>Blue kettle</h1><span>$29.99</span><del>$19.99</del><p>In stock</p>'],
    ...[
      ['an instalment', '<span>$4.17/month</span>'],
      ['a tax', '<span>VAT: $3.33</span>'],
      ['a fee in another language', '<span>zzgl. $4.90 Versand</span>'],
      ['an option', '<label><input type="checkbox"> Gift wrap <span>$3.50</span></label>'],
      ['an accessory with its class', '<div><h3>Descaler</h3><span class="price">$6.00</span></div>'],
    ].map(([name, html]) => [
      name,
      `<h1>Blue kettle</h1><span>$29.99</span>${html}<p>In stock</p><button>Add to cart</button>`,
    ]),
  ])('is not replaced by %s', (_name, main) => {
    expect(relocateValues(PRODUCT_PAGE, '#price', renderShop(main))).toEqual([]);
    expect(relocateValues(PRODUCT_PAGE, '#price', renderShop(main, renderRelated('$19.99', '$12.00', 'z')))).toEqual(
      [],
    );
  });

  test('is found on a page that has little else', () => {
    expect(relocateValues('<span class="price">$5</span>', '.price', '<div><b class="x">$7</b></div>')).toEqual(['$7']);
    const before = '<div class="card"><h2>Lamp</h2><span class="price">$10.00</span></div>';
    expect(
      relocateValues(before, '.price', '<p>Sale!</p><section><h3>Lamp</h3><div><em>$12.50</em></div></section>'),
    ).toEqual(['$12.50']);
    expect(relocateValues(before, '.price', '<section><h3>Desk</h3><div><em>$112.50</em></div></section>')).toEqual([
      '$112.50',
    ]);
    expect(relocateValues(before, '.price', '<div><h2>Lamp</h2><b class="regular-price">$11.00</b></div>')).toEqual([
      '$11.00',
    ]);
    expect(relocateValues(before, '.price', '<div class="card"><h2>Lamp</h2></div>')).toEqual([]);
  });

  test('is not taken from a part of the page that is new', () => {
    const before = '<div><h1>Lamp</h1><span class="price">$10.00</span><p>A bright lamp.</p></div>';
    const rest = '<div><h1>Lamp</h1><p>A bright lamp.</p></div>';
    expect(relocateValues(before, '.price', `${rest}<div><h2>Bulb</h2><span>$3.00</span></div>`)).toEqual([]);
    expect(relocateValues(before, '.price', `${rest}<div><h2>Bulb</h2><span>$10.00</span></div>`)).toEqual([]);
    expect(relocateValues(before, '.price', `<div>Orders over <span>$50.00</span> ship free</div>${rest}`)).toEqual([]);
  });

  test("comes first, or not at all, when its selector also matched related products' prices", () => {
    const page = (price, name) =>
      renderShop(`<h1>Blue kettle</h1>${price}<p>In stock</p>`, renderRelated('$9.50', '$31.00', name));
    const before = page('<span class="price">$19.99</span>', 'price');
    expect(relocateValues(before, '.price', page('<b class="x">$18.00</b>', 'y'))).toEqual([
      '$18.00',
      '$9.50',
      '$31.00',
    ]);
    expect(relocateValues(before, '.price', page('', 'y'))).toEqual([]);
  });

  test('is the new one when its wrapper now holds two', () => {
    const page = (inner) =>
      renderShop(`<h1>Blue kettle</h1><p class="box" data-role="offer">${inner}</p><p>In stock</p>`);
    const after = page('<del>$19.99</del> <ins>$14.99</ins>');
    expect(relocateValues(page('<span id="price">$19.99</span>'), '#price', after)).toEqual(['$14.99']);
  });

  test('is refused below the threshold', () => {
    const after = PRODUCT_PAGE.replace('id="price" class="price">$19.99', '>$18.99');
    expect(relocateValues(PRODUCT_PAGE, '#price', after, -1)).toEqual(['$18.99']);
    expect(relocateValues(PRODUCT_PAGE, '#price', after, 0.99)).toEqual([]);
  });
});
