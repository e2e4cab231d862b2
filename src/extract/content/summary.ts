import type { Page } from '../../page/page.ts';
import { collapseWhitespace } from '../../page/text.ts';
import { alignToCodePoint } from '../truncate.ts';
import { toText } from '../write/text.ts';
import { buildContentRegion } from './content-region.ts';
import { selectContent } from './main-content.ts';
import { UNSPACED } from './words.ts';

/** Bounded, because Intl.Segmenter is superlinear on long strings. */
const UNSPACED_RUN = new RegExp(`${UNSPACED.source}{1,500}`, 'gu');
/** Excerpts up to this length share one memoized prefix. */
const CACHED_EXCERPT_LENGTH = 600;
let segmenter: Intl.Segmenter | undefined;

/** Counts the words of the main content. Unspaced scripts are segmented with Intl.Segmenter. */
export function countContentWords(page: Page): number {
  const { layout, kept } = page.memoize(selectContent);
  let count = 0;
  layout.blocks.forEach(({ words, unspacedChars, firstText, endText }, i) => {
    if (!kept[i]) return;
    count += words;
    if (unspacedChars === 0) return;
    const text = layout.texts.slice(firstText, endText).map(({ data }) => data);
    count += countUnspacedWords(text.join('')) - Math.ceil(unspacedChars / 2);
  });
  return count;
}

function countUnspacedWords(text: string): number {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
  let count = 0;
  for (const [run] of text.matchAll(UNSPACED_RUN)) count += [...segmenter.segment(run)].length;
  return count;
}

/** Returns the first `length` characters of the main content, on one line. */
export function getExcerpt(page: Page, length: number): string {
  const text = length <= CACHED_EXCERPT_LENGTH ? page.memoize(getCachedPrefix) : getContentPrefix(page, length);
  return text.slice(0, alignToCodePoint(text, length)).trimEnd();
}

function getCachedPrefix(page: Page): string {
  return getContentPrefix(page, CACHED_EXCERPT_LENGTH);
}

/** Returns at least `length` characters, or the whole content if it is shorter. */
function getContentPrefix(page: Page, length: number, minWordCount = length / 4): string {
  const { layout, analysis, kept } = page.memoize(selectContent);
  let words = 0;
  const end = layout.blocks.findIndex((block, i) => (words += kept[i]! * block.words) > minWordCount);
  const prefixBlocks = end < 0 ? kept : kept.slice().fill(0, end + 1);
  const text = collapseWhitespace(toText(buildContentRegion(layout, analysis, prefixBlocks)));
  return end < 0 || text.length > length ? text : getContentPrefix(page, length, 2 * words);
}
