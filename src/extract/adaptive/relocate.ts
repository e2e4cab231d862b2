import type { Element } from 'domhandler';
import type { Page } from '../../page/page.ts';
import { CandidatePenalties, DISQUALIFYING_PENALTY } from './penalties.ts';
import { buildInputs, computePageOverlap, predictProbabilities } from './ranker.ts';
import { filterByChannel, countFeatures, type NodeGroup, SimilarityScorer } from './similarity.ts';
import { listCandidateGroups, type Fingerprint, filterNodesByKind } from './fingerprint.ts';
import { areNested, findCommonAncestor, getTemplateKey, groupsOverlap, removeContainers } from './groups.ts';
import { containsNode, getPageIndex, type IndexedNode, type PageIndex } from './page-index.ts';
import { CHANNELS, type Feature, PageFeatures } from './features.ts';
import { hashText, getElementNames } from './lexicon.ts';

export type SearchResult = { elements: Element[]; score: number } | { reason: string };

/** Whether an element can be the result: it has the requested attribute and is inside the requested items. */
export type EligibilityPredicate = (element: Element) => boolean;

interface ScoredCandidate {
  group: NodeGroup;
  evidence: number;
  /** The evidence minus all penalties. */
  netScore: number;
  penalty: number;
  isClaimed: boolean;
  objection: string | undefined;
}

type GroupResult = { group: NodeGroup; score: number } | { reason: string };

interface Search {
  /** All groups, by descending evidence. */
  ranked: NodeGroup[];
  /** The shortlist, by descending net score. */
  scored: ScoredCandidate[];
  /** The result under the fixed weights. */
  result: GroupResult;
}

/**
 * The evidence that gives a score of 1 − 1/e. The default threshold then equals about two independent, rare features.
 */
const EVIDENCE_UNIT = 6.5;
/** The minimum lead over the runner-up, and over the candidate's similarity to a rival. */
const MIN_SCORE_MARGIN = 1;
/** The minimum penalty for a candidate that is more similar to a rival than to the match. */
const RIVAL_PENALTY = 3;
/** The penalty at which a member is removed from a list that is long enough without it. */
const OUTLIER_PENALTY = 5;
const SHORTLIST_SIZE = 25;
/** With fewer saved texts, their overlap with a page is too noisy to tell another page from a redesign. */
const MIN_CONTEXT_TEXTS = 30;
const MAX_OTHER_PAGE_OVERLAP = 0.97;
/** Maps a probability of 0.6 to the default threshold. */
const SCORE_EXPONENT = 2;

/** Searches one page for the elements that one fingerprint describes. */
export class Relocator {
  readonly #fingerprint: Fingerprint;
  readonly #pageIndex: PageIndex;
  readonly #nodes: IndexedNode[];
  readonly #penalties: CandidatePenalties;
  readonly #scorer: SimilarityScorer;
  /** The nodes whose text was not on the saved page, and a scorer that counts feature frequency among them alone. */
  readonly #unexplainedNodes: Set<IndexedNode>;
  readonly #unexplainedScorer: SimilarityScorer;
  readonly #rivals: { scorer: SimilarityScorer; margin: number; hadLabel: boolean }[];
  /** The feature of the match's label or column header, if it had one. */
  readonly #label: Feature;
  readonly #features: PageFeatures;

  constructor(page: Page, fingerprint: Fingerprint) {
    const features = PageFeatures.forPage(page);
    this.#features = features;
    this.#fingerprint = fingerprint;
    this.#pageIndex = getPageIndex(page);
    this.#nodes = filterNodesByKind(this.#pageIndex, fingerprint.kinds);
    this.#penalties = new CandidatePenalties(page, fingerprint);
    const unexplained = this.#nodes.filter((node) => !this.#penalties.isKnownNonMatch(node));
    this.#unexplainedNodes = new Set(unexplained);

    const savedFeatures = new Set([fingerprint, ...fingerprint.rivals].flatMap(({ clues }) => clues.flat()));
    const counts = countFeatures(features, this.#nodes, savedFeatures);
    this.#scorer = new SimilarityScorer(features, fingerprint, counts);
    this.#unexplainedScorer = new SimilarityScorer(
      features,
      fingerprint,
      counts,
      countFeatures(features, unexplained, savedFeatures),
    );
    this.#label =
      fingerprint.column || fingerprint.label ? (filterByChannel(fingerprint.clues, CHANNELS.heading)[0] ?? -1) : -1;
    this.#rivals = fingerprint.rivals.map((rival) => ({
      scorer: new SimilarityScorer(features, rival, counts),
      margin: rival.isNested ? 0 : MIN_SCORE_MARGIN,
      hadLabel: rival.clues.includes(this.#label),
    }));
  }

  findMatch(isEligible: EligibilityPredicate): SearchResult {
    const search = this.#search(isEligible);
    const result = (this.isOtherPage() && this.#selectByRanker(search, isEligible)) || search.result;
    if ('reason' in result) return result;
    return { elements: result.group.map((node) => this.#selectElement(node, isEligible)), score: result.score };
  }

  /** Whether the fingerprint is from another page. Many of its texts are then gone, and the fixed weights fit badly. */
  isOtherPage(): boolean {
    const { otherTexts } = this.#fingerprint;
    return (
      otherTexts.length >= MIN_CONTEXT_TEXTS &&
      computePageOverlap(this.#pageIndex, this.#fingerprint) < MAX_OTHER_PAGE_OVERLAP
    );
  }

  /** Returns the ranker's candidates and its input for each. A disqualified group is never a candidate. */
  listRankerCandidates(
    isEligible: EligibilityPredicate,
    { ranked, scored, result } = this.#search(isEligible),
  ): { groups: NodeGroup[]; inputs: number[][] } {
    const best = scored.slice(0, 5).map(({ group }) => group);
    const variants =
      this.#fingerprint.size > 1
        ? ranked
            .values()
            .filter((group) => best.some((other) => groupsOverlap(other, group)))
            .take(SHORTLIST_SIZE)
        : best
            .flatMap(([node]) => [node!.parent, ...node!.children.filter(({ length }) => length * 3 > node!.length)])
            .flatMap((node) => (node?.elements.some(isEligible) ? [[node]] : []));
    const selected = 'group' in result ? [result.group] : [];
    const all = [...selected, ...scored.map(({ group }) => group), ...ranked.slice(0, SHORTLIST_SIZE), ...variants];
    const distinct = all.filter(
      (group, index) =>
        !all.some(
          (other, earlier) =>
            earlier < index && other.length === group.length && other.every((node, member) => node === group[member]),
        ),
    );
    const candidates = this.scoreCandidates(distinct)
      .filter(({ penalty }) => penalty < DISQUALIFYING_PENALTY)
      .map(({ group, evidence, netScore, penalty, isClaimed }) => ({
        group,
        scores: [
          ...this.#scorer.scoreChannels(group),
          evidence / 10,
          Math.max(netScore / 10, -1),
          Math.min(penalty / 5, 2),
          Number(isClaimed),
          Number(this.#isUnexplained(group)),
          'group' in result && group === result.group ? result.score : 0,
        ],
      }));
    return {
      groups: candidates.map(({ group }) => group),
      inputs: buildInputs(candidates, this.#pageIndex, this.#fingerprint),
    };
  }

  #selectByRanker(search: Search, isEligible: EligibilityPredicate): GroupResult | undefined {
    const { groups, inputs } = this.listRankerCandidates(isEligible, search);
    if (groups.length === 0) return undefined;
    const probabilities = predictProbabilities(inputs);
    const probability = Math.max(...probabilities);
    return { group: groups[probabilities.indexOf(probability)]!, score: probability ** SCORE_EXPONENT };
  }

  #search(isEligible: EligibilityPredicate): Search {
    const nodes = this.#nodes.filter((node) => node.elements.some(isEligible));
    const ranked = listCandidateGroups(nodes, this.#fingerprint.size)
      .map((group) => ({ group, evidence: this.#computeEvidence(group) }))
      .sort((left, right) => right.evidence - left.evidence)
      .map(({ group }) => group);
    const unexplained = ranked.values().filter((group) => this.#isUnexplained(group));
    const shortlist = [...new Set([...ranked.slice(0, SHORTLIST_SIZE), ...unexplained.take(SHORTLIST_SIZE)])];
    const scored = this.scoreCandidates(
      this.#fingerprint.size > 1 ? this.#repairLists(shortlist, nodes, isEligible) : shortlist,
    );
    const closest = scored[0];
    scored.sort((left, right) => right.netScore - left.netScore);
    return { ranked, scored, result: this.#selectByMargin(scored, closest, isEligible) };
  }

  #selectByMargin(
    scored: readonly ScoredCandidate[],
    closest: ScoredCandidate | undefined,
    isEligible: EligibilityPredicate,
  ): GroupResult {
    if (!closest || closest.evidence <= 0) return { reason: 'Nothing on the page resembles the saved element.' };
    const best = scored[0]!;
    if (best.isClaimed || best.netScore < best.evidence * 0.5)
      return { reason: `The closest element ${closest.objection ?? best.objection}.` };
    const runnerUp = scored.find(({ group }) => !groupsOverlap(group, best.group) && !areNested(group, best.group));
    if (runnerUp && best.netScore - runnerUp.netScore < MIN_SCORE_MARGIN)
      return { reason: 'Several elements resemble the saved one about equally.' };
    const score = 1 - Math.exp(-best.netScore / EVIDENCE_UNIT);
    return { group: best.group.map((node) => this.#narrowToValue(node, isEligible)), score };
  }

  /** A rival claims the candidates that are as similar to it as to the match, unless it has a better candidate. */
  scoreCandidates(groups: readonly NodeGroup[]): ScoredCandidate[] {
    const hasLabel = (group: NodeGroup): boolean => this.#features.getFeatures(group[0]!).includes(this.#label);
    const claims = this.#rivals.map(({ scorer, margin, hadLabel }) => {
      // A rival that had another label cannot claim a candidate under the match's label.
      const weights = groups.map((group) => (hasLabel(group) && !hadLabel ? -Infinity : scorer.scoreTotal(group)));
      const maxWeight = Math.max(...weights);
      return weights.map((weight) =>
        weight + MIN_SCORE_MARGIN > maxWeight ? weight + Math.min(margin, weight / 4) : -Infinity,
      );
    });
    return groups.map((group, index) => {
      const evidence = this.#computeEvidence(group);
      const penalty = this.#penalties.assessGroup(group);
      const resemblance = this.#scorer.scoreTotal(group);
      const excess = Math.max(...claims.map((claim) => claim[index]!)) - resemblance;
      const isClaimed = excess > 0;
      const netScore =
        (isClaimed ? Math.min(evidence, resemblance) - RIVAL_PENALTY - excess : evidence) - penalty.weight;
      const objection = penalty.reason ?? (isClaimed ? 'is as much like one of its former neighbours' : undefined);
      return { group, evidence, netScore, penalty: penalty.weight, isClaimed, objection };
    });
  }

  /** No single group key may select a list exactly, so displaced and new members are added and outliers removed. */
  #repairLists(
    lists: readonly NodeGroup[],
    nodes: readonly IndexedNode[],
    isEligible: EligibilityPredicate,
  ): NodeGroup[] {
    const penalties = this.#penalties;
    const { size } = this.#fingerprint;
    const values = new Set(this.#fingerprint.values);
    const isSaved = ({ key }: IndexedNode): boolean => values.has(key);
    const displacedMembers = nodes.filter(
      (node) => isSaved(node) && penalties.hasUniqueText(node) && !penalties.hasNewRole(node),
    );
    const templateKeys = new Map(nodes.map((node) => [node, getTemplateKey(node)]));
    return lists.map((list) => {
      const trimmed = list.map((node) => this.#narrowToValue(node, isEligible));
      const kept = trimmed.filter(isSaved).length;
      const isUnchanged = kept * 2 > Math.max(list.length, size) || (kept > 1 && kept === list.length);
      const members = new Set(isUnchanged ? [...trimmed, ...displacedMembers] : trimmed);
      const core = [...members].filter((node) => !penalties.hasNewRole(node));
      if (core.length === 0) return trimmed;
      const container = core.reduce(findCommonAncestor);
      const memberTemplateKeys = new Set(core.map((node) => templateKeys.get(node)));
      const isNewMember = (node: IndexedNode): boolean =>
        memberTemplateKeys.has(templateKeys.get(node)) && !isSaved(node) && penalties.getTotalWeight(node) === 0;
      const repaired = removeContainers(
        nodes.filter((node) => (members.has(node) || isNewMember(node)) && containsNode(container, node)),
      );
      const inliers = repaired.filter((node) => isSaved(node) || penalties.getTotalWeight(node) < OUTLIER_PENALTY);
      return inliers.length >= size ? inliers : repaired.length > 0 ? repaired : trimmed;
    });
  }

  #isUnexplained(group: NodeGroup): boolean {
    return group.every((node) => this.#unexplainedNodes.has(node));
  }

  #computeEvidence(group: NodeGroup): number {
    const scorer = this.#isUnexplained(group) ? this.#unexplainedScorer : this.#scorer;
    const { elementScore, contextScore } = scorer.scoreGroup(group);
    const { parent, first, end } = group[0]!;
    // A notice inserted next to the match separates it from its saved siblings, which then surround its parent.
    const hasSmallParent =
      group.length === 1 && this.#isUnexplained(group) && parent && parent.end - parent.first <= end - first + 2;
    const bestContextScore = hasSmallParent
      ? Math.max(contextScore, 0.7 * scorer.scoreGroup([parent]).contextScore)
      : contextScore;
    // Any replacement element has the same context, so context counts in full only with some element similarity.
    const credited = Math.min(bestContextScore, Math.max(1, 0.55 * bestContextScore) + 2 * elementScore);
    const isSameLength = group.length > 1 && group.length === this.#fingerprint.size;
    return elementScore + credited + (isSameLength ? 1 : 0);
  }

  /**
   * If a notice or a second price was added to the match's wrapper, the wrapper scores highest: descend to the value.
   */
  #narrowToValue(node: IndexedNode, isEligible: EligibilityPredicate): IndexedNode {
    const { values, runs, size, kinds } = this.#fingerprint;
    const countRuns = ({ first, end }: IndexedNode): number => end - first;
    const isSame = ({ key }: IndexedNode): boolean => values.includes(key);
    if (
      isSame(node) ||
      countRuns(node) <= runs ||
      (size > 1 && !node.children.some((part) => isSame(part) || (runs === 1 && this.#penalties.hasNewRole(part))))
    )
      return node;
    const parts = node.children
      .filter((part) => countRuns(part) >= runs && kinds.includes(part.kind) && part.elements.some(isEligible))
      .filter((part) => this.#penalties.getTotalWeight(part) < RIVAL_PENALTY)
      .sort((left, right) => this.#computeEvidence([right]) - this.#computeEvidence([left]));
    const inner = parts[0] && this.#narrowToValue(parts[0], isEligible);
    // A node with direct text is one value with inline markup, and not a container.
    const isContainer = node.children.reduce((sum, child) => sum + countRuns(child), 0) === countRuns(node);
    return inner && (isSame(inner) || (isContainer && countRuns(inner) === runs)) ? inner : node;
  }

  /** The elements of a node have the same text, so this only determines which markup and attributes are returned. */
  #selectElement(node: IndexedNode, isEligible: EligibilityPredicate): Element {
    const { tag, names, isOutermost } = this.#fingerprint.element;
    const scoreElement = (element: Element): number =>
      getElementNames(element).filter((name) => names.includes(hashText(name))).length +
      (element.name === tag ? 1.5 : 0);
    const choices = (isOutermost ? node.elements : node.elements.toReversed()).filter(isEligible);
    return choices.reduce((best, element) => (scoreElement(element) > scoreElement(best) ? element : best));
  }
}
