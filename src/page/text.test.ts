import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { getSelectedRegion } from '../extract/region.ts';
import { toText } from '../extract/write/text.ts';
import { Page } from './page.ts';
import { SERIALIZED_DOM_PREFIX } from './parse.ts';
import { selectAll, selectFirst } from './select.ts';
import { parseStyleSheet } from './style/stylesheet.ts';
import { getText } from './text.ts';
import { sortVisibleFirst } from './visibility.ts';

/** Asserts that a field and the text format read the same words from `html`. */
function expectText(html, expected, head = '') {
  const page = new Page({ body: `<!doctype html>${head}<div id=subject>${html}</div>` });
  expect(getText(selectFirst(page.document, '#subject'))).toBe(expected);
  expect(toText(getSelectedRegion(page, ['#subject'])).replace(/\s+/g, ' ')).toBe(expected);
}

describe('adjacent text', () => {
  test.each([
    ['$13<sup>27</sup>', '$13.27'],
    ['<sup>$</sup><b>13</b><sup><span>27</span></sup>', '$13.27'],
    ['1.299<sup>95</sup> €', '1.299,95 €'],
    ['$13.<sup>27</sup>', '$13.27'],
    ['£13<small>27</small>', '£13.27'],
    ['$13<span style="vertical-align: super">27</span>', '$13.27'],
    ['$13.27<sup>12</sup>', '$13.27^12'],
    ['10<sup>12</sup> and 10<sup>-3</sup>', '10^12 and 10^-3'],
    ['85 m<sup>2</sup>, H<sub>2</sub>O, 1<sup>st</sup>, 101<sub>2</sub>', '85 m², H2O, 1st, 101_2'],
    ['3<sup>1</sup>/<sub>2</sub>', '3 1/2'],
    ['in 2019<sup><a href="#n">4</a></sup>', 'in 2019 4'],
    ['<del>$30</del><ins>$24</ins>', '$30 $24'],
    ['<a href=/a>red</a><a href=/b>blue</a>', 'red blue'],
    ['4<img src=star.png>120', '4 120'],
    ['<b>un</b><i>do</i>ne 1<b>2</b>', 'undone 12'],
    ['<p style="display: flex"><span>Rooms</span><span>3</span><span>2</span>', 'Rooms 3 2'],
    ['<p style="display: flex"><span>$</span><span>13</span><span>.</span><span>27</span>', '$13.27'],
    ['<span style="margin: 0 4px 0 0">12</span>34', '12 34'],
    ['<span style="float: left">T</span>he end', 'The end'],
    ['hy&shy;phen<a href="#h">&#x200b;</a><a href="#h">¶</a>', 'hyphen'],
  ])('%s is %s', (html, expected) => expectText(html, expected));

  test('styled siblings are separate when their style sheet is unknown', () => {
    const html = '<span class=label>Reviews</span><span class=count>12</span>';
    expectText(html, 'Reviews12');
    expectText(html, 'Reviews 12', '<link rel=stylesheet href=/site.css>');
  });
});

describe('text for screen readers', () => {
  test.each([
    ['<span class=sr-only>$24.50</span><span aria-hidden=true>$24.50</span>', '$24.50'],
    ['<span class=x1>$24.50</span> <span aria-hidden=true><i>$</i>24<i>50</i></span>', '$24.50'],
    ['<b aria-hidden=true>$24</b><b aria-hidden=true>50</b><b class=visually-hidden>Now $24.50</b>', 'Now $24.50'],
    ['<span style="position: absolute; left: -9999px">24</span><span>24</span>', '24'],
    ['<span class=sr-only>24</span><span>24</span><b>7</b>', '24 7'],
    ['<span aria-hidden=true>★★★</span><span class=sr-only>3 of 5</span>', '★★★ 3 of 5'],
    ['<span aria-hidden=true>5</span> <span class=sr-only>15 items</span>', '5 15 items'],
    ['<span aria-hidden=true>$24.50</span>', '$24.50'],
    ['<span hidden>24</span><span aria-hidden=true>24</span>', '24'],
  ])('%s is %s', (html, expected) => expectText(html, expected));
});

describe('style sheets', () => {
  const PRICE = '<span class="k7 digit" id=x>8</span>49.00';
  test.each([
    '.k7 { display: none }',
    '/* a { */ a::after { content: "}" } div > .digit, b { VISIBILITY: hidden }',
    '#x { display: none } .k7.digit { display: inline }',
    '.k7 { display: none !important } #x { display: inline }',
    '@media screen and (min-width: 48em) { .k7 { display: none } }',
    '@media (width >= 600px) { @supports (display: grid) { [class^=k] { display: none } } }',
    '.k7 { display: none } @layer base { #x { display: inline } }',
    '@import "a.css"; div { color: red; & .k7 { display: none } }',
    '.k7 { display: none } div:hover .k7 { display: inline }',
  ])('%s hides the element', (css) => expectText(PRICE, '49.00', `<style>${css}</style>`));

  test.each([
    '<style>.k7 { display: none } .digit { display: inline }</style>',
    '<style>@media (max-width: 600px), print { .k7 { display: none } }</style>',
    '<style media=print>.k7 { display: none }</style>',
    '<style>.k7::before, p .k7 { display: none }</style>',
    '<style>.k7:nonsense { display: none } /* .k7 { display: none } */</style>',
    '<noscript><style>.k7 { display: none }</style></noscript>',
  ])('%s leaves it visible', (head) => expectText(PRICE, '849.00', head));

  test('a style attribute overrides a rule', () => {
    expectText('<span class=k7 style="display: inline">8</span>49', '849', '<style>.k7 { display: none }</style>');
  });

  test('any CSS parses, and junk in a closed block leaves later rules intact', async () => {
    const unit = fc.constantFrom('a', ';', ':', '"}"', "'{'", '/*}*/', '@media x{}', 'b{c:d}', ' ', '&', '\n');
    const anyUnit = fc.oneof(unit, fc.constantFrom('{', '}', '"', '/*', '\\', '@layer ', '@'));
    const property = fc.property(fc.string({ unit }), fc.string({ unit: anyUnit }), (junk, tail) => {
      const { rules } = parseStyleSheet(`p{${junk}}.k7{display:none}${tail}`);
      expect(rules).toContainEqual({ selectorList: '.k7', declarations: 'display:none', layer: '' });
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test("a render's computed styles replace them", () => {
    const body = `${SERIALIZED_DOM_PREFIX}<html><style>b { display: none }</style><p><i data-gleaner-display="none">8</i><b>49</b><i data-gleaner-display="spaced">12</i></p></html>`;
    expect(getText(new Page({ body }).document)).toBe('49 12');
  });
});

describe('hidden blocks', () => {
  test.each([
    ['<div hidden>$30</div><div>$24</div>', '$24'],
    ['Open<div role=tabpanel hidden>Closed</div>', 'Open Closed'],
    ['<a href="#specs">Specs</a><div id=specs style="display: none">2 kg</div>', 'Specs 2 kg'],
    [
      '<div>Is it washable?</div><div hidden>Yes, by hand and in cold water, but never in a machine or a dryer.</div>',
      'Is it washable? Yes, by hand and in cold water, but never in a machine or a dryer.',
    ],
    [
      `Shown<dialog>Closed</dialog><p popover>Closed</p><div role=dialog hidden>${'Long terms. '.repeat(99)}</div>`,
      'Shown',
    ],
  ])('case %#', (html, expected) => expectText(html, expected));

  test('visible matches come first, and hidden ones stay readable', () => {
    const body = '<style>.off { display: none }</style><div class=off><p>Sold out</p></div><p>In stock';
    expect(sortVisibleFirst(selectAll(new Page({ body }).document, 'p')).map(getText)).toEqual([
      'In stock',
      'Sold out',
    ]);
  });
});

test.each([
  ['<mfrac><mn>3</mn><mn>4</mn></mfrac>', String.raw`$\frac{3}{4}$`],
  ['<msup><mi>x</mi><mn>2</mn></msup><mo>+</mo><msqrt><mi>y</mi></msqrt>', String.raw`$x^{2}+\sqrt{y}$`],
  ['<semantics><mi>a</mi><annotation encoding="application/x-tex">\\alpha</annotation></semantics>', '$\\alpha$'],
])('MathML %s is %s', (mathml, expected) => expectText(`<math>${mathml}</math>`, expected));
