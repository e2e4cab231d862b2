// Main-content F1, and the time from HTML to markdown:
// WCXB_DIR=… ARTICLES_DIR=… node bench/content/compare.ts [Gleaner] [Readability] [Defuddle]
import { buildContentRegion } from '../../src/extract/content/content-region.ts';
import { getMainContent, selectContent } from '../../src/extract/content/main-content.ts';
import { loadModel } from '../../src/extract/content/model.ts';
import { getWholePageRegion } from '../../src/extract/region.ts';
import { toMarkdown } from '../../src/extract/write/markdown.ts';
import { toText } from '../../src/extract/write/text.ts';
import { collapseWhitespace } from '../../src/page/text.ts';
import { Page } from '../../src/page/page.ts';
import { readHtml, readLabels } from '../corpus.ts';
import { getFold, getSite, type Label, parsePage, type SnippetLabel } from './examples.ts';
import { fitModel } from './fit.ts';
import { PEERS } from './peers.ts';
import { buildTrainingSet, readSnippetLabels } from './training-set.ts';
import { computeF1, computeMean, getShingles, tokenize } from './score.ts';

const FOLDS = 5;
/** Features, settings and rules were chosen on the other folds. */
const HELD_OUT_FOLD = 4;

const labels: Label[] = readLabels();
const snippetLabels = readSnippetLabels();
const getPageFold = (label: Label | SnippetLabel) => getFold(getSite(label), FOLDS);

interface BenchmarkRun {
  texts: string[];
  snippetTexts: string[];
  milliseconds: number;
}

/** The mean CPU time of `convert`, in all threads, and what it returned for each page. */
async function measureCpuTime(convert: (html: string, url: string) => string | Promise<string>) {
  const outputs = [];
  let microseconds = 0;
  for (const { id, url } of labels) {
    const html = readHtml(id).toString();
    const start = process.cpuUsage();
    outputs.push(await convert(html, url));
    const { user, system } = process.cpuUsage(start);
    microseconds += user + system;
  }
  return { outputs, milliseconds: microseconds / labels.length / 1000 };
}

/** Timed with the shipped weights. Scored by cross-validation, with one model per fold of sites. */
async function runGleaner(): Promise<BenchmarkRun> {
  const { milliseconds } = await measureCpuTime((body, url) => {
    const page = new Page({ body, url });
    return String(toMarkdown(page, getMainContent(page)).length);
  });
  const examples = buildTrainingSet();
  const models = Array.from({ length: FOLDS }, (_, fold) =>
    loadModel(fitModel(examples.filter(({ site }) => getFold(site, FOLDS) !== fold))),
  );
  const extractText = (label: Label | SnippetLabel, page: Page) => {
    const { layout, analysis, kept } = selectContent(page, models[getPageFold(label)]);
    return toText(buildContentRegion(layout, analysis, kept));
  };
  return {
    texts: labels.map((label) => extractText(label, parsePage(label.id, 'WCXB_DIR'))),
    snippetTexts: snippetLabels.map((label) => extractText(label, parsePage(label.id, 'ARTICLES_DIR'))),
    milliseconds,
  };
}

async function runPeer(name: string): Promise<BenchmarkRun> {
  let failures = 0;
  const { outputs, milliseconds } = await measureCpuTime((html, url) =>
    PEERS[name](html, url).catch(() => (failures++, '')),
  );
  if (failures > 0) console.error(`${name} threw on ${failures} pages, which score 0.`);
  const convertToText = (body: string) => toText(getWholePageRegion(new Page({ body })));
  const snippetTexts = [];
  for (const { id, url } of snippetLabels) {
    snippetTexts.push(convertToText(await PEERS[name](parsePage(id, 'ARTICLES_DIR').source, url).catch(() => '')));
  }
  return { texts: outputs.map(convertToText), snippetTexts, milliseconds };
}

/** F1 over all snippets of the pages that `isIncluded` selects. */
function computeSnippetF1(texts: string[], isIncluded: (label: SnippetLabel) => boolean): number {
  let [right, expected, found] = [0, 0, 0];
  for (const [i, label] of snippetLabels.entries()) {
    if (!isIncluded(label)) continue;
    const text = collapseWhitespace(texts[i]);
    const countFound = (snippets: string[]) =>
      snippets.filter((snippet) => text.includes(collapseWhitespace(snippet))).length;
    right += countFound(label.with);
    found += countFound(label.with) + countFound(label.without);
    expected += label.with.length;
  }
  return Number(((2 * right) / (expected + found)).toFixed(3));
}

function isNonLatin(label: SnippetLabel): boolean {
  const letters = label.with.join('').match(/\p{L}/gu) ?? [];
  return letters.filter((letter) => /\p{sc=Latin}/u.test(letter)).length < letters.length / 2;
}

function computeMetrics({ texts, snippetTexts, milliseconds }: BenchmarkRun): Record<string, number> {
  const pages = labels.map((label, i) => {
    const [actual, expected] = [tokenize(texts[i]), tokenize(label.text)];
    return {
      label,
      words: computeF1(actual, expected),
      shingles: computeF1(getShingles(actual), getShingles(expected)),
    };
  });
  const computeMeanScore = (subset: typeof pages, measure: 'words' | 'shingles' = 'words') =>
    Number(computeMean(subset.map((page) => page[measure])).toFixed(3));
  const byType = [...Map.groupBy(pages, ({ label }) => label.type)].sort(([, a], [, b]) => b.length - a.length);
  return {
    [`all (${pages.length})`]: computeMeanScore(pages),
    ...Object.fromEntries(byType.map(([type, subset]) => [`${type} (${subset.length})`, computeMeanScore(subset)])),
    'held-out fold': computeMeanScore(pages.filter(({ label }) => getPageFold(label) === HELD_OUT_FOLD)),
    'article, four-word shingles': computeMeanScore(
      pages.filter(({ label }) => label.type === 'article'),
      'shingles',
    ),
    [`snippets (${snippetLabels.length})`]: computeSnippetF1(snippetTexts, () => true),
    'snippets, held-out fold': computeSnippetF1(snippetTexts, (label) => getPageFold(label) === HELD_OUT_FOLD),
    [`snippets, non-Latin scripts (${snippetLabels.filter(isNonLatin).length})`]: computeSnippetF1(
      snippetTexts,
      isNonLatin,
    ),
    'ms of CPU a page': Number(milliseconds.toFixed(2)),
  };
}

const known = ['Gleaner', ...Object.keys(PEERS)];
const names = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!names.every((name) => known.includes(name))) throw new Error(`Name some of ${known.join(', ')}, or none for all.`);

const table: Record<string, Record<string, number>> = {};
for (const name of names) {
  const metrics = computeMetrics(await (name === 'Gleaner' ? runGleaner() : runPeer(name)));
  for (const [row, metric] of Object.entries(metrics)) (table[row] ??= {})[name] = metric;
}
console.log(`Word F1 on WCXB, and snippet F1 on the articles. Gleaner's is cross-validated in ${FOLDS} folds by site.`);
console.table(table);
