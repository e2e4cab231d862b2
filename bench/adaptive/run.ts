// node bench/adaptive/run.ts [--sites tuned|unseen] [--kinds basic|hard] [--across] [--cases N] [--seed N] [--show]
import { parseArgs } from 'node:util';

import type { Element } from 'domhandler';
import { createFingerprint } from '../../src/extract/adaptive/fingerprint.ts';
import { locateElements } from '../../src/extract/adaptive/locate.ts';
import { generateSelector } from '../../src/extract/adaptive/selector-generator.ts';

import { selectAll } from '../../src/page/select.ts';
import { getText } from '../../src/page/text.ts';
import { classifyOutcome, createCaseGenerator, loadWcxbPages } from './sampling.ts';

const { values: options } = parseArgs({
  options: {
    sites: { type: 'string', default: 'unseen' },
    kinds: { type: 'string', default: 'hard' },
    across: { type: 'boolean' },
    cases: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
    show: { type: 'boolean' },
  },
});

const generateCase = createCaseGenerator(
  loadWcxbPages(options.sites === 'tuned'),
  options.kinds as 'basic' | 'hard',
  options.across === true,
  options.seed,
);

const results: {
  outcome: string;
  isRemoval: boolean;
  tags: string[];
  milliseconds: number;
  bytes: number;
  isSelectorExact: boolean;
}[] = [];
for (let number = 0; number < Number(options.cases); number++) {
  const test = generateCase(number);
  const fingerprint = JSON.parse(JSON.stringify(createFingerprint(test.before, test.saved)));
  const start = process.threadCpuUsage();
  const located = locateElements(test.after, test.selector, { fingerprint });
  const found = located.strategy === 'none' ? [] : located.elements;
  const fresh = generateSelector(test.after, found);
  const { user, system } = process.threadCpuUsage(start);
  const outcome = classifyOutcome(found, test);
  const isSelectorExact =
    fresh !== undefined &&
    new Set(selectAll(test.after.document, fresh)).symmetricDifference(new Set(found)).size === 0;
  results.push({
    outcome,
    isRemoval: test.expected.length === 0,
    tags: [test.category, ...test.mutations],
    milliseconds: (user + system) / 1000,
    bytes: test.after.source.length,
    isSelectorExact,
  });
  if (options.show && outcome !== 'found' && outcome !== 'refused') {
    const show = (elements: Element[]) =>
      `${elements.length}×${JSON.stringify(elements[0] ? getText(elements[0]).slice(0, 40) : '')}`;
    const answer = located.strategy === 'none' ? located.reason : `${show(found)} ${located.score}`;
    console.log(
      number,
      outcome,
      `[${test.category}]`,
      show(test.saved),
      '→',
      show(test.expected),
      '|',
      answer,
      '|',
      test.mutations.join(', '),
    );
  }
}

function summarizeResults(rows: typeof results) {
  const count = (outcome: string) => rows.filter((row) => row.outcome === outcome).length;
  const percent = (part: number, whole: number) => (whole === 0 ? '' : `${((100 * part) / whole).toFixed(1)}%`);
  const removals = rows.filter((row) => row.isRemoval);
  return {
    cases: rows.length,
    found: percent(count('found'), rows.length - removals.length),
    wrong: percent(count('inexact') + count('other'), rows.length),
    'another element': percent(count('other'), rows.length),
    'removals refused': percent(count('refused'), removals.length),
  };
}

const tags = [...new Set(results.flatMap((row) => row.tags))].sort();
console.table({
  ...Object.fromEntries(tags.map((tag) => [tag, summarizeResults(results.filter((row) => row.tags.includes(tag)))])),
  ALL: summarizeResults(results),
});
const answered = results.filter(({ outcome }) => outcome !== 'missed' && outcome !== 'refused');
console.log(
  `Fresh selectors that match exactly the answer: ${answered.filter((row) => row.isSelectorExact).length} of ${answered.length}`,
);
const times = results
  .filter(({ bytes }) => bytes > 100_000 && bytes < 200_000)
  .map((row) => row.milliseconds)
  .sort((one, other) => one - other);
const quantile = (share: number) => times[Math.floor(times.length * share)]?.toFixed(1);
console.log(
  `CPU time on ${times.length} pages of 100 to 200 KB: median ${quantile(0.5)} ms, 95th percentile ${quantile(0.95)} ms`,
);
