import type { Element } from 'domhandler';
import type { Page } from '../../page/page.ts';
import {
  filterByChannel,
  countFeatures,
  type NodeGroup,
  MAX_PROFILED_MEMBERS,
  type FeatureProfile,
  buildProfile,
  SimilarityScorer,
} from './similarity.ts';
import { areNested, findCandidateLists, groupsOverlap } from './groups.ts';
import { NO_KEY, type PageIndex, getPageIndex, type IndexedNode } from './page-index.ts';
import {
  shareTemplate,
  findColumnHeader,
  findLabel,
  type RecordSignature,
  getRecordSignature,
  getNodeRoles,
} from './node-context.ts';
import { CHANNELS, type Feature, PageFeatures } from './features.ts';
import { hashText, hashWords, type ValueKind, getElementNames } from './lexicon.ts';

/**
 * The features of a match and of the similar nodes that were not the match. Stored as JSON; all page text is hashed.
 */
export interface Fingerprint extends FeatureProfile {
  /** The most similar nodes that were not the match. */
  rivals: (FeatureProfile & { isNested: boolean })[];
  /** The name features that no other node on the page had. */
  ownNames: Feature[];
  /** The keys of its texts. */
  values: number[];
  kinds: ValueKind[];
  lengths: [least: number, most: number];
  /** The number of text runs in the first member. */
  runs: number;
  roles: number;
  /** The hashed words of its label, and of its column header. */
  label?: number[] | undefined;
  column?: number[] | undefined;
  record?: RecordSignature | undefined;
  /** The nearby texts, each with its frequency on the page. */
  otherTexts: [key: number, count: number][];
  /** Identifies the element among those that wrap the same text. */
  element: { tag: string; names: number[]; isOutermost: boolean };
  /**
   * The other matches, if the first is structurally distinct from them, as a product's price is from related products'
   * prices.
   */
  rest?: Fingerprint;
}

const MAX_RIVALS = 8;
const CONTEXT_TEXT_COUNT = 400;

export function createFingerprint(page: Page, elements: readonly Element[]): Fingerprint {
  const [first, ...others] = elements.map((element) => getPageIndex(page).nodeByElement.get(element)!);
  if (others.length === 0 || others.some((other) => shareTemplate(first!, other)))
    return fingerprintGroup(page, elements);
  return { ...fingerprintGroup(page, elements.slice(0, 1)), rest: fingerprintGroup(page, elements.slice(1)) };
}

function fingerprintGroup(page: Page, elements: readonly Element[]): Fingerprint {
  const pageIndex = getPageIndex(page);
  const features = PageFeatures.forPage(page);
  const group = [...new Set(elements.map((element) => pageIndex.nodeByElement.get(element)!))];
  const sample = group.slice(0, MAX_PROFILED_MEMBERS);
  const [node, element] = [group[0]!, elements[0]!];
  const kinds = [...new Set(group.map(({ kind }) => kind))];
  const nodes = filterNodesByKind(pageIndex, kinds);
  const profile = buildProfile(features, group);
  const counts = countFeatures(features, nodes, new Set(profile.clues.flat()));
  const lengths = sample.map(({ length }) => length);
  const columns = new Set(sample.map((member) => findColumnHeader(pageIndex, member)));
  return {
    ...profile,
    rivals: findRivals(group, nodes, new SimilarityScorer(features, profile, counts)).map((rival) => ({
      ...buildProfile(features, rival),
      isNested: areNested(rival, group),
    })),
    ownNames: filterByChannel(profile.clues, CHANNELS.name).filter((feature) => counts.get(feature) === 1),
    values: [...new Set(sample.map(({ key }) => key))],
    kinds,
    lengths: [Math.min(...lengths), Math.max(...lengths)],
    runs: node.end - node.first,
    roles: sample.reduce((roles, member) => roles | getNodeRoles(pageIndex, member), 0),
    label: group.length === 1 ? hashWords(findLabel(pageIndex, node)) : undefined,
    column: columns.size === 1 ? hashWords([...columns][0]) : undefined,
    record: group.length === 1 ? getRecordSignature(pageIndex, node) : undefined,
    otherTexts: collectOtherTexts(pageIndex, group, nodes),
    element: {
      tag: element.name,
      names: getElementNames(element).map(hashText),
      isOutermost: node.elements[0] === element && node.elements.length > 1,
    },
  };
}

/** Text nodes are compared only with text nodes, and textless nodes such as images only with each other. */
export function filterNodesByKind({ nodes: spots }: PageIndex, kinds: readonly ValueKind[]): IndexedNode[] {
  const takesBlank = kinds.includes('blank');
  const takesText = kinds.some((kind) => kind !== 'blank');
  return spots.filter(({ kind }) => (kind === 'blank' ? takesBlank : takesText));
}

export function listCandidateGroups(nodes: readonly IndexedNode[], size: number): NodeGroup[] {
  return size === 1 ? nodes.map((node) => [node]) : findCandidateLists(nodes);
}

/** Returns the most similar non-matches, and the most similar among those with the same kind of value. */
function findRivals(group: NodeGroup, nodes: readonly IndexedNode[], scorer: SimilarityScorer): NodeGroup[] {
  const members = new Set(group);
  const others = nodes.filter((node) => !members.has(node));
  const ranked = listCandidateGroups(others, group.length)
    .map((candidate) => ({ candidate, evidence: scorer.scoreTotal(candidate) }))
    .sort((left, right) => right.evidence - left.evidence);
  const rivalLimit = group.length === 1 ? MAX_RIVALS : MAX_RIVALS / 2;
  const rivals: NodeGroup[] = [];
  for (const { candidate } of ranked) {
    if (rivals.length === 2 * rivalLimit) break;
    const isAccepted = rivals.length < rivalLimit || candidate[0]!.kind === group[0]!.kind;
    if (isAccepted && !rivals.some((rival) => rival.length === candidate.length && groupsOverlap(rival, candidate)))
      rivals.push(candidate);
  }
  return rivals;
}

function collectOtherTexts(
  { runs, counts }: PageIndex,
  group: NodeGroup,
  nodes: readonly IndexedNode[],
): [number, number][] {
  const { first } = group[0]!;
  const { end } = group.at(-1)!;
  const isNear = (index: number): boolean =>
    index > first - CONTEXT_TEXT_COUNT && index < Math.min(end, first + 4 * CONTEXT_TEXT_COUNT) + CONTEXT_TEXT_COUNT;
  const blanks = nodes.filter((node) => node.kind === 'blank' && node.key !== NO_KEY && isNear(node.first));
  const near = [...runs.filter((_run, index) => isNear(index)), ...blanks.slice(0, 2 * CONTEXT_TEXT_COUNT)];
  const own = group.flatMap((node): { key: number }[] =>
    node.kind === 'blank' ? [node] : runs.slice(node.first, node.end),
  );
  const owned = Map.groupBy(own, ({ key }) => key);
  const others = (key: number): [number, number] => [key, counts.get(key)! - (owned.get(key)?.length ?? 0)];
  return [...new Set(near.map(({ key }) => key))].map(others).filter(([, count]) => count > 0);
}
