// Accuracy of `published` and `author`: ARTICLES_DIR=… WCXB_DIR=… node bench/metadata/compare.ts [--errors]
import { getPageMetadata } from '../../src/extract/metadata/page-metadata.ts';
import { Page } from '../../src/page/page.ts';
import { getFold, getSite } from '../content/examples.ts';
import { readHtml, readLabels } from '../corpus.ts';

/** The rules were developed on the errors of the other sites only, and `--errors` prints only those. */
const HELD_OUT_FOLDS = 3;

const counts = new Map<string, { right: number; wrong: number; absent: number }>();

function includesAllNames(actual: string, expected: string | string[]): boolean {
  const names = [expected].flat().flatMap((text) => text.split(/\s*(?:[;,&]|\b(?:and|und)\b)\s*/));
  return names.every((name) => actual.toLowerCase().includes(name.toLowerCase().trim()));
}

for (const dataSet of ['ARTICLES_DIR', 'WCXB_DIR'] as const) {
  for (const label of readLabels(dataSet)) {
    const url = URL.parse(label.url)?.href;
    const metadata = getPageMetadata(new Page({ body: readHtml(label.id, dataSet), url, contentType: 'text/html' }));
    const isHeldOut = getFold(getSite(label), HELD_OUT_FOLDS) === 0;
    for (const field of ['published', 'author'] as const) {
      const expected = field === 'author' ? label.author : (label.date ?? label.published);
      // Only WCXB labels the absence of a value.
      if (!expected?.length && dataSet !== 'WCXB_DIR') continue;
      const actual = metadata[field];
      const isRight =
        expected && actual && (field === 'author' ? includesAllNames(actual, expected) : actual === expected);
      const outcome = isRight ? 'right' : actual ? 'wrong' : 'absent';
      const row = `${field}, ${dataSet.slice(0, -4)}${expected ? '' : ' without one'}, ${isHeldOut ? 'held out' : 'development'}`;
      counts.getOrInsert(row, { right: 0, wrong: 0, absent: 0 })[outcome]++;
      if (process.argv.includes('--errors') && !isHeldOut && !isRight && (expected || actual)) {
        console.log(JSON.stringify([field, dataSet, label.id, expected ?? null, actual ?? null]));
      }
    }
  }
}

const rows = [...counts]
  .sort(([a], [b]) => a.localeCompare(b))
  .map(([row, { right, wrong, absent }]) => {
    const pages = right + wrong + absent;
    const toPercent = (count: number) => Number(((100 * count) / pages).toFixed(1));
    return [row, { pages, 'right %': toPercent(right), 'wrong %': toPercent(wrong) }];
  });
console.table(Object.fromEntries(rows));
