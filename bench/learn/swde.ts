// Learns each SWDE site from one page and scores the manifest on its other pages:
//   SWDE_DIR=DIRECTORY node bench/learn/swde.ts [--split held-out|validation|tuning|all] [--pages N] [--example N] [--siblings] [--only REGEX] [--verbose]
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

import { createGleaner } from '../../src/index.ts';
import { startSite } from '../../src/interfaces/test/site.ts';
import { listSwdeFiles, readSwdeFile } from './swde-split.ts';

const { values: flags } = parseArgs({
  options: {
    split: { type: 'string', default: 'held-out' },
    pages: { type: 'string', default: '50' },
    example: { type: 'string', default: '0' },
    siblings: { type: 'boolean' },
    only: { type: 'string', default: '' },
    verbose: { type: 'boolean' },
  },
});

function normalizeValue(value: string | number | undefined): string {
  return String(value ?? '')
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, '');
}

function logVerbose(text: unknown): undefined {
  if (flags.verbose) console.log(String(text));
}

async function scoreSite(file: string) {
  const data = readSwdeFile(file);
  const examplePage = data.pages[Number(flags.example)]!;
  const examples =
    flags.example === '0'
      ? data.examples
      : Object.fromEntries(
          Object.entries(examplePage.labels).flatMap(([name, [label]]) => (label ? [[name, label]] : [])),
        );
  const otherPages = data.pages.filter((page) => page !== examplePage);
  // The data set's links name live hosts, so --siblings lists the last pages in a sitemap. They are not scored.
  const siblings = flags.siblings ? otherPages.splice(-5) : [];
  const getPath = ({ id }: { id: string }) => `/page/${id}.htm`;

  await using stack = new AsyncDisposableStack();
  const site = stack.use(await startSite(Object.fromEntries(data.pages.map((page) => [getPath(page), page.html]))));
  if (flags.siblings) {
    const entries = siblings.map((page) => `<url><loc>${site.url(getPath(page))}</loc></url>`).join('');
    site.route({ '/sitemap.xml': { body: `<urlset>${entries}</urlset>`, headers: { 'content-type': 'text/xml' } } });
  }
  const home = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-swde-'))).path;
  const url = site.url(getPath(examplePage));
  const gleaner = stack.use(createGleaner({ home, cwd: home, allowPrivate: [new URL(url).host] }));
  logVerbose(`\n== ${file} ${JSON.stringify(examples)}`);
  const learned = await gleaner.learn({ url, name: 'site', examples, mode: 'fast' }).catch(logVerbose);
  logVerbose(
    learned?.data.manifest
      .replace(/^ *#.*\n/gm, '')
      .replace(/^[^]*?\nfields:\n/, '')
      .trimEnd(),
  );

  const scores = Object.keys(examples).map((field) => ({ file, field, labelled: 0, answered: 0, correct: 0 }));
  for (const page of otherPages.slice(0, Number(flags.pages))) {
    const result =
      learned &&
      (await gleaner.extract({ url: site.url(getPath(page)), extractor: 'site', mode: 'fast' }).catch(() => {}));
    for (const score of scores) {
      const value = (result?.data.data as Record<string, string | number> | undefined)?.[score.field];
      const labels = page.labels[score.field] ?? [];
      const isAnswered = normalizeValue(value) !== '';
      const isCorrect = isAnswered && labels.map(normalizeValue).includes(normalizeValue(value));
      score.labelled += Number(labels.length > 0);
      score.answered += Number(isAnswered);
      score.correct += Number(isCorrect);
      if (
        !isCorrect &&
        (isAnswered || labels.length > 0) &&
        Math.max(score.labelled, score.answered) - score.correct < 4
      )
        logVerbose(
          `  ${page.id} ${score.field}: ${JSON.stringify(value)?.slice(0, 80)}, expected ${JSON.stringify(labels).slice(0, 100)}`,
        );
    }
  }
  return scores.map((score) => ({
    ...score,
    f1: score.labelled + score.answered === 0 ? 1 : (2 * score.correct) / (score.labelled + score.answered),
  }));
}

const scores: Awaited<ReturnType<typeof scoreSite>> = [];
for (const file of listSwdeFiles(flags.split).filter((name) => new RegExp(flags.only).test(name)))
  scores.push(...(await scoreSite(file)));
const sumScores = (key: 'f1' | 'answered' | 'correct') => scores.reduce((sum, score) => sum + score[key], 0);
for (const { file, field, f1, answered, correct } of scores.filter((score) => score.f1 < 0.95))
  console.log(`${file.replace('.json.br', '')} ${field}: F1 ${f1.toFixed(2)}, ${answered - correct} wrong`);
console.log(
  `${new Set(scores.map(({ file }) => file)).size} sites, ${scores.length} fields: F1 ${(sumScores('f1') / scores.length).toFixed(3)}, ` +
    `${(100 - (100 * sumScores('correct')) / sumScores('answered')).toFixed(1)}% of answers wrong`,
);
