import { escapeUTF8 } from 'entities/escape';
import * as fc from 'fast-check';
import { Page } from '../../../page/page.ts';
import { getWholePageRegion } from '../../region.ts';
import { findRoundTripDifference } from './round-trip.ts';

const FRAGMENTS =
  String.raw`a b word é 中 😀 “ € 1 1. 2) * ** _ __ ~ ~~ ~~~ # ## > - -- --- + = | : . ( ) [ ] ]( ]: [x] [^1] !
  \ < <b> </p> <!-- <1@a.b> & &amp; &#35; ; " ' javascript:x`.split(/\s+/);

const text = fc
  .array(fc.constantFrom(...FRAGMENTS, '`', '``', '```', ' ', ' ', ' ', ' ', '\n', '    ', '\t', '\u00A0'), {
    maxLength: 4,
  })
  .map((fragments) => escapeUTF8(fragments.join('')));

function repeatArbitrary(content: fc.Arbitrary<string>, maxLength = 4): fc.Arbitrary<string> {
  return fc.array(content, { maxLength }).map((parts) => parts.join(''));
}

function wrapInTag(tags: string[], content: fc.Arbitrary<string>): fc.Arbitrary<string> {
  return fc.tuple(fc.constantFrom(...tags), content).map(([tag, html]) => `<${tag}>${html}</${tag.split(' ')[0]}>`);
}

const { blocks } = fc.letrec<{ inline: string; block: string; blocks: string }>((tie) => {
  const inlines = repeatArbitrary(tie('inline'));
  return {
    inline: fc.oneof(
      { maxDepth: 4 },
      { arbitrary: text, weight: 5 },
      { arbitrary: wrapInTag(['b', 'i', 'b', 'i', 's', 'code', 'span'], inlines), weight: 4 },
      fc.tuple(text, inlines).map(([href, html]) => `<a href="/${href}">${html}</a>`),
      fc.oneof(
        fc.constant('<br>'),
        text.map((alt) => `<img src="/i.png" alt="${alt}">`),
      ),
    ),
    block: fc.oneof(
      { maxDepth: 3 },
      inlines,
      wrapInTag(['p', 'h2', 'dt'], inlines),
      wrapInTag(['pre'], repeatArbitrary(text)),
      wrapInTag(['blockquote', 'div', 'b'], tie('blocks')),
      wrapInTag(['ul', 'ol', 'ol start=9'], repeatArbitrary(wrapInTag(['li'], tie('blocks')), 3)),
      wrapInTag(['table'], repeatArbitrary(wrapInTag(['tr'], repeatArbitrary(wrapInTag(['td'], inlines), 3)), 3)),
      fc.constant('<hr>'),
    ),
    blocks: repeatArbitrary(tie('block'), 3),
  };
});

/** Whatever the page's text and however its markup nests, the markdown renders as the page. */
export const survivesRoundTrip = fc.property(blocks, (body) => {
  const page = new Page({ body, url: 'https://site.example/' });
  const difference = findRoundTripDifference(page, getWholePageRegion(page));
  if (difference) throw new Error(difference);
});
