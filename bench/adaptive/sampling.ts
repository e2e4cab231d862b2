import { crc32 } from 'node:zlib';
import type { Element } from 'domhandler';
import { Page } from '../../src/page/page.ts';
import { getText } from '../../src/page/text.ts';
import { createSeededRandom } from '../content/random.ts';
import { readHtml, readLabels } from '../corpus.ts';
import { makeCase, type RelocationCase } from './cases.ts';
import { pickRandom } from './mutations.ts';

export interface CorpusPage {
  site: string;
  type: string;
  readSource(): string;
}

/** Returns the pages of the half of the hosts that tuning used, or of the other half. */
export function loadWcxbPages(isTuning: boolean): CorpusPage[] {
  return readLabels()
    .map(({ id, url, type }) => ({
      site: URL.parse(url)?.hostname ?? '',
      type,
      readSource: () => new Page({ body: readHtml(id) }).source,
    }))
    .filter(({ site }) => (crc32(site) % 2 === 0) === isTuning);
}

/** Each page type, or with `isAcross` each template, is equally probable. Otherwise half of the cases would be articles. */
export function createCaseGenerator(corpus: CorpusPage[], kinds: 'basic' | 'hard', isAcross: boolean, seed: string) {
  const groups = [...Map.groupBy(corpus, ({ site, type }) => (isAcross ? `${site} ${type}` : type)).values()].filter(
    (pages) => !isAcross || pages.length > 1,
  );
  return (number: number): RelocationCase => {
    const random = createSeededRandom(crc32(`${seed} ${number}`));
    for (;;) {
      const pages = pickRandom(groups, random);
      const page = pickRandom(pages, random);
      const other = isAcross
        ? pickRandom(
            pages.filter((candidate) => candidate !== page),
            random,
          )
        : undefined;
      const testCase = makeCase(page.readSource(), other?.readSource(), kinds, number % 4 === 3, random);
      if (testCase) return testCase;
    }
  };
}

function containsElement(outer: Element, inner: Element | null): boolean {
  return inner !== null && (outer === inner || containsElement(outer, inner.parent as Element | null));
}

/** A wrapper with the same text counts as the element. `inexact` is too much or too little of the right element. */
export function classifyOutcome(found: Element[], { expected }: RelocationCase) {
  if (found.length === 0) return expected.length === 0 ? 'refused' : 'missed';
  const areNested = (left: Element, right: Element) => containsElement(left, right) || containsElement(right, left);
  const isSame = (element: Element, index: number) =>
    areNested(element, expected[index]) && getText(element) === getText(expected[index]);
  if (found.length === expected.length && found.every(isSame)) return 'found';
  return expected.some((element) => areNested(element, found[0])) ? 'inexact' : 'other';
}
