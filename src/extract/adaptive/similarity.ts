import type { IndexedNode } from './page-index.ts';
import { type Channel, getChannel, CHANNELS, type Feature, type PageFeatures } from './features.ts';

/** One node, or the members of a list in document order. */
export type NodeGroup = readonly IndexedNode[];

/** A feature to match. For a list it may be a set, such as the members' texts, of which any one matches. */
type FeatureTerm = Feature | Feature[];

/** The feature terms of one node, or of a list of `size` nodes. Its keys are stored. */
export interface FeatureProfile {
  clues: FeatureTerm[];
  size: number;
}

/** The weight of a match in each channel when no other node matches: element channels, then context channels. */
const ELEMENT_WEIGHTS = { text: 3, content: 2, shape: 1.5, tag: 1.5, name: 2.5, meaning: 1.5, copy: 2, title: 2 };
const CONTEXT_WEIGHTS = { before: 2, after: 1.5, row: 1.5, block: 1, ancestry: 1, structure: 1, order: 1, heading: 1 };

const WEIGHTED_CHANNELS = Object.entries({ ...ELEMENT_WEIGHTS, ...CONTEXT_WEIGHTS } satisfies Record<
  Channel,
  number
>).map(([name, weight]) => ({
  channel: CHANNELS[name as Channel],
  weight,
  part: name in ELEMENT_WEIGHTS ? ('elementScore' as const) : ('contextScore' as const),
}));

interface SimilarityScore {
  elementScore: number;
  contextScore: number;
}

/** The weight of a term that no node on the page has, in its channel's maximum score. */
const MISSING_TERM_WEIGHT = 0.3;

/** Channels in which each member of a list has its own features. */
const PER_MEMBER_CHANNELS: readonly number[] = [CHANNELS.text, CHANNELS.before, CHANNELS.after, CHANNELS.row];
export const MAX_PROFILED_MEMBERS = 200;

/**
 * For one node, all its features. For a list, those that half of the members share, and one set for each per-member
 * channel.
 */
export function buildProfile(features: PageFeatures, group: NodeGroup): FeatureProfile {
  if (group.length === 1) return { clues: features.getFeatures(group[0]!), size: 1 };
  const members = group.slice(0, MAX_PROFILED_MEMBERS);
  const frequency = countFeatures(features, members);
  const isShared = (feature: Feature): boolean => frequency.get(feature)! >= Math.max(2, members.length / 2);
  const { shared = [], personal = [] } = Object.groupBy(frequency.keys(), (feature) =>
    isShared(feature) ? 'shared' : 'personal',
  );
  const pools = PER_MEMBER_CHANNELS.map((channel) => filterByChannel(personal, channel));
  return { clues: [...shared, ...pools.filter((pool) => pool.length > 0)], size: group.length };
}

export function filterByChannel(clues: readonly FeatureTerm[], channel: number): Feature[] {
  return clues.flat().filter((feature) => getChannel(feature) === channel);
}

/** Counts the nodes that have each feature, limited to `includedFeatures` if given. */
export function countFeatures(
  features: PageFeatures,
  nodes: NodeGroup,
  includedFeatures?: ReadonlySet<Feature>,
): Map<Feature, number> {
  const counts = new Map<Feature, number>();
  for (const node of nodes) {
    for (const feature of features.getFeatures(node)) {
      if (!includedFeatures || includedFeatures.has(feature)) counts.set(feature, (counts.get(feature) ?? 0) + 1);
    }
  }
  return counts;
}

/**
 * Scores a group against a profile. A term contributes the cosine similarity between the group and the set of nodes
 * that have the term, which for one node is 1/√frequency. Terms of one channel are correlated, so the best term sets
 * the channel's score and the others only scale it.
 */
export class SimilarityScorer {
  readonly #features: PageFeatures;
  readonly #termIndexByFeature = new Map<Feature, number>();
  readonly #channels: number[] = [];
  readonly #documentFrequencies: number[] = [];
  /** By term: the maximum number of members that count. Matches beyond the saved list's size are duplicates. */
  readonly #maxMatchCounts: number[] = [];
  /** By channel: the score of a node that matches all its terms. */
  readonly #maxChannelScores = new Float64Array(16);
  readonly #termCache = new Map<IndexedNode, number[]>();

  /**
   * `counts` is the number of nodes on this page with each feature; `candidateCounts` counts only eligible candidates.
   */
  constructor(
    features: PageFeatures,
    { clues, size }: FeatureProfile,
    counts: ReadonlyMap<Feature, number>,
    candidateCounts = counts,
  ) {
    this.#features = features;
    for (const [index, term] of clues.entries()) {
      const pool = typeof term === 'number' ? [term] : term;
      const channel = getChannel(pool[0]!);
      const countOccurrences = (among: ReadonlyMap<Feature, number>): number => {
        const occurrences = pool.reduce((sum, feature) => sum + (among.get(feature) ?? 0), 0);
        // One node may match several texts of the `row` set.
        return channel === CHANNELS.row && pool.length > 1 ? Math.min(occurrences, size * 3) : occurrences;
      };
      const frequency = countOccurrences(counts);
      for (const feature of pool) this.#termIndexByFeature.set(feature, index);
      this.#channels.push(channel);
      // The lower bound keeps a few remaining members of a set from scoring as the whole list.
      const candidateFrequency = Math.max(
        pool.length > 1 ? Math.min(size, pool.length) / 2 : 1,
        countOccurrences(candidateCounts),
      );
      this.#documentFrequencies.push(candidateFrequency);
      this.#maxMatchCounts.push(typeof term === 'number' && channel !== CHANNELS.text ? Infinity : size);
      this.#maxChannelScores[channel]! +=
        frequency === 0 ? MISSING_TERM_WEIGHT : Math.min(1, Math.sqrt(size / candidateFrequency));
    }
  }

  scoreTotal(group: NodeGroup): number {
    const { elementScore, contextScore } = this.scoreGroup(group);
    return elementScore + contextScore;
  }

  scoreGroup(group: NodeGroup): SimilarityScore {
    const hits = new Map<number, number>();
    for (const node of group) for (const term of this.#getMatchedTerms(node)) hits.set(term, (hits.get(term) ?? 0) + 1);
    const best = BEST.fill(0);
    const sum = SUM.fill(0);
    for (const [term, count] of hits) {
      const channel = this.#channels[term]!;
      const cosine =
        Math.min(count, this.#maxMatchCounts[term]!) /
        Math.sqrt(group.length * Math.max(count, this.#documentFrequencies[term]!));
      best[channel] = Math.max(best[channel]!, cosine);
      sum[channel]! += cosine;
    }
    const evidence = { elementScore: 0, contextScore: 0 };
    for (const { channel, weight, part } of WEIGHTED_CHANNELS) {
      if (sum[channel] === 0) continue;
      evidence[part] +=
        weight * best[channel]! * Math.sqrt(Math.min(1, sum[channel]! / this.#maxChannelScores[channel]!));
    }
    return evidence;
  }

  /** Returns, for each channel, its unweighted score and the share of its terms that the first member matches. */
  scoreChannels(group: NodeGroup): number[] {
    this.scoreGroup(group);
    const matched = this.#getMatchedTerms(group[0]!).map((term) => this.#channels[term]!);
    const countTerms = (channels: number[], channel: number): number =>
      channels.filter((other) => other === channel).length;
    return Array.from(BEST).flatMap((best, channel) => [
      best && best * Math.sqrt(Math.min(1, SUM[channel]! / this.#maxChannelScores[channel]!)),
      countTerms(matched, channel) / (countTerms(this.#channels, channel) || 1),
    ]);
  }

  #getMatchedTerms(node: IndexedNode): number[] {
    return this.#termCache.getOrInsertComputed(node, () => {
      const termIndexes: number[] = [];
      for (const feature of this.#features.getFeatures(node)) {
        const term = this.#termIndexByFeature.get(feature);
        if (term !== undefined && !termIndexes.includes(term)) termIndexes.push(term);
      }
      return termIndexes;
    });
  }
}

/** Reused buffers for `scoreGroup`, which runs once for each candidate on a page. */
const BEST = new Float64Array(16);
const SUM = new Float64Array(16);
