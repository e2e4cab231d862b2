import type { Fingerprint } from './fingerprint.ts';
import { getTemplateKey } from './groups.ts';
import { classifyValue, NOTICE } from './lexicon.ts';
import type { IndexedNode, PageIndex, TextRun } from './page-index.ts';
import type { NodeGroup } from './similarity.ts';
import weights from './weights.json' with { type: 'json' };

/** A perceptron with one hidden layer. Each row of `hidden` ends in its bias. bench/adaptive/train.ts writes it. */
export interface RankerWeights {
  hidden: number[][];
  output: number[];
}

export interface RankerCandidate {
  group: NodeGroup;
  /** Similarity scores and penalties, each roughly between -1 and 1. */
  scores: number[];
}

const MAX_SAMPLED_MEMBERS = 30;

/** Returns the share of the texts near the saved match that this page also has. */
export function computePageOverlap({ counts }: PageIndex, { otherTexts }: Fingerprint): number {
  return otherTexts.filter(([key]) => counts.has(key)).length / (otherTexts.length || 1);
}

/** Returns the ranker's input for each candidate: its scores, their gaps to the best ones, and its shape. */
export function buildInputs(
  candidates: readonly RankerCandidate[],
  pageIndex: PageIndex,
  fingerprint: Fingerprint,
): number[][] {
  const { runs, nodes } = pageIndex;
  const { size, kinds, lengths, element, values } = fingerprint;
  const knownTexts = new Set(fingerprint.otherTexts.map(([key]) => key));
  const savedValues = new Set(values);
  const maxScores = (candidates[0]?.scores ?? []).map((_, index) =>
    Math.max(...candidates.map(({ scores }) => scores[index]!)),
  );
  const getClassKey = ({ elements }: IndexedNode): string[] =>
    elements.flatMap(({ name, attribs }) => (attribs.class ? `${name}.${attribs.class}` : []));
  const classCounts = countKeys(nodes.flatMap(getClassKey));
  const templateCounts = countKeys(nodes.map(getTemplateKey));
  const isList = size > 1;
  const savedLength = Math.sqrt((lengths[0] + 1) * (lengths[1] + 1));
  const pageInputs = [
    computePageOverlap(pageIndex, fingerprint),
    Math.log(size) / 3,
    Math.log(savedLength) / 5,
    Math.log1p(fingerprint.runs) / 3,
    isList,
    kinds.includes('blank'),
    kinds.includes('text'),
    element.tag === 'h1',
    /^h\d$/.test(element.tag),
    fingerprint.record !== undefined,
  ];
  const isNotice = (run: TextRun | undefined): boolean =>
    run !== undefined &&
    !knownTexts.has(run.key) &&
    run.text.length < 40 &&
    (NOTICE.test(run.text) || classifyValue(run.text) === 'money');

  return candidates.map(({ group, scores }) => {
    const step = Math.ceil(group.length / MAX_SAMPLED_MEMBERS);
    const sample = group.filter((_, index) => index % step === 0);
    const average = (getValue: (node: IndexedNode) => number | boolean): number =>
      sample.reduce((sum, node) => sum + Number(getValue(node)), 0) / sample.length;
    const logRatio = (value: number, expected: number): number[] => {
      const ratio = Math.max(-2, Math.min(2, Math.log((value + 1) / (expected + 1))));
      return [ratio, Math.abs(ratio)];
    };
    // The F-measure of the group against the set of nodes that share its best key. 1 means that a selector matches it.
    const computeCohesion = <Key>(keys: Key[], pageCounts: Map<Key, number>): number[] => {
      const measures = Array.from(
        countKeys(keys),
        ([key, count]) => (2 * count) / (group.length + pageCounts.get(key)!),
      );
      const best = Math.max(0, ...measures);
      return [best, Number(best >= 1)];
    };
    const shape = [
      ...logRatio(group.length, size),
      ...logRatio(Math.exp(average(({ length }) => Math.log1p(length))), savedLength),
      ...logRatio(group[0]!.end - group[0]!.first, fingerprint.runs),
      ...computeCohesion(group.flatMap(getClassKey), classCounts),
      ...computeCohesion(group.map(getTemplateKey), templateCounts),
      group.length === size,
      average(({ key }) => savedValues.has(key)),
      average(({ kind }) => kinds.includes(kind)),
      average(({ elements }) => elements.some(({ name }) => name === element.tag)),
      average(({ elements }) => elements.some(({ name }) => /^h\d$/.test(name))),
      average(({ elements }) => elements.length > 1),
      average(({ key }) => knownTexts.has(key)),
      average(({ first }) => knownTexts.has(runs[first]?.key ?? 0)),
      average(({ first }) => knownTexts.has(runs[first - 1]?.key ?? 0)),
      average(({ end }) => knownTexts.has(runs[end]?.key ?? 0)),
      average(({ first, end }) => end > first && (isNotice(runs[first]) || isNotice(runs[end - 1]))),
      average(({ first, end }) => isNotice(runs[first - 1]) || isNotice(runs[end])),
      average(({ children, first, end }) => children.some((child) => child.end - child.first >= end - first - 2)),
      average(({ parent, first, end }) => parent !== undefined && parent.end - parent.first <= end - first + 2),
      average(({ path }) => path === group[0]!.path),
      average(({ first }) => first / (runs.length || 1)),
    ];
    return [...scores, ...scores.map((score, index) => score - maxScores[index]!), ...shape, ...pageInputs].map(Number);
  });
}

/** Returns each candidate's probability of being the match. They sum to less than 1: the rest is that of no match. */
export function predictProbabilities(
  inputs: readonly number[][],
  { hidden, output }: RankerWeights = weights,
): number[] {
  const odds = inputs.map((input) => {
    const logit = hidden.reduce(
      (sum, row, unit) =>
        sum +
        output[unit]! *
          Math.max(
            0,
            input.reduce((total, value, index) => total + value * row[index]!, row.at(-1)!),
          ),
      0,
    );
    return Math.exp(Math.min(logit, 50));
  });
  const total = odds.reduce((sum, value) => sum + value, 1);
  return odds.map((value) => value / total);
}

function countKeys<Key>(keys: readonly Key[]): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}
