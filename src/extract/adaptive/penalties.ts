import type { Page } from '../../page/page.ts';
import { filterByChannel, type NodeGroup } from './similarity.ts';
import type { Fingerprint } from './fingerprint.ts';
import { areNested } from './groups.ts';
import { containsNode, NO_KEY, type PageIndex, getPageIndex, type IndexedNode } from './page-index.ts';
import { findColumnHeader, isInRecord, findLabel, getNodeRoles } from './node-context.ts';
import { CHANNELS, getFeatureHash, type Feature, PageFeatures } from './features.ts';
import { hashText, hashWords, PRICE_WORDS, ROLES, splitWords } from './lexicon.ts';

/** A weight to subtract from a candidate's evidence, and a reason that completes "The closest element …". */
type Penalty = [weight: number, reason: string];

/** Exceeds the maximum possible evidence. */
export const DISQUALIFYING_PENALTY = 30;
const MAX_SAMPLED_MEMBERS = 30;

/** Computes penalties for a candidate, independently of its similarity to the fingerprint. */
export class CandidatePenalties {
  readonly #pageIndex: PageIndex;
  readonly #features: PageFeatures;
  readonly #fingerprint: Fingerprint;
  readonly #otherTexts: Map<number, number>;
  /** The content, name and attribute features of the saved match. */
  readonly #identifyingFeatures: Set<Feature>;
  /** The hashes of all features of the saved match, its context included. */
  readonly #savedHashes: Set<number>;
  readonly #savedRow: IndexedNode | undefined;
  readonly #newRoles = new Map<IndexedNode, number>();
  readonly #penaltyCache = new Map<IndexedNode, Penalty[]>();

  constructor(page: Page, fingerprint: Fingerprint) {
    this.#pageIndex = getPageIndex(page);
    this.#features = PageFeatures.forPage(page);
    this.#fingerprint = fingerprint;
    this.#otherTexts = new Map(fingerprint.otherTexts);
    this.#identifyingFeatures = new Set(
      [CHANNELS.content, CHANNELS.name, CHANNELS.meaning, CHANNELS.title].flatMap((channel) =>
        filterByChannel(fingerprint.clues, channel),
      ),
    );
    this.#savedHashes = new Set(fingerprint.clues.flat().map(getFeatureHash));
    this.#savedRow = findSavedRow(this.#pageIndex, fingerprint);
  }

  /** Returns the mean penalty of the group's members and the reason with the highest weight. */
  assessGroup(group: NodeGroup): { weight: number; reason: string | undefined } {
    const step = Math.ceil(group.length / MAX_SAMPLED_MEMBERS);
    const sample = group.filter((_node, index) => index % step === 0);
    const penalties = sample.flatMap((node) => this.#getPenalties(node));
    if (group.length === 1 && this.#fingerprint.size > 3 && !this.#fingerprint.values.includes(group[0]!.key)) {
      penalties.push([3, 'is alone where there was a list']);
    }
    penalties.sort(([one], [other]) => other - one);
    return { weight: penalties.reduce((sum, [weight]) => sum + weight, 0) / sample.length, reason: penalties[0]?.[1] };
  }

  getTotalWeight(node: IndexedNode): number {
    return this.#getPenalties(node).reduce((sum, [weight]) => sum + weight, 0);
  }

  #getPenalties(node: IndexedNode): Penalty[] {
    return this.#penaltyCache.getOrInsertComputed(node, () => [...this.#checkNode(node)]);
  }

  *#checkNode(node: IndexedNode): Generator<Penalty> {
    const { size, values, ownNames } = this.#fingerprint;
    const isSameValue = node.key !== NO_KEY && values.includes(node.key);
    const isKnown = this.isKnownNonMatch(node);
    const newRoles = this.#getNewRoles(node);

    if (newRoles & ROLES.former) yield [DISQUALIFYING_PENALTY, 'is marked as a former value'];
    if (newRoles & ROLES.fee)
      yield [isSameValue ? 3 : DISQUALIFYING_PENALTY, 'is marked as a fee, a saving or a total'];
    if (newRoles & ROLES.aside) yield [isSameValue ? 2 : 5, 'is in a side part of the page'];
    if (newRoles & ROLES.notice)
      yield [isSameValue || this.#hasIdentifyingFeature(node) ? 2 : 8, 'reads like a banner'];
    if (isKnown)
      yield [isSameValue ? (size > 1 ? 4 : 2) : size > 1 ? 7 : 3.5, 'was on the saved page too, as something else'];
    if (!isSameValue) yield* this.#checkChangedValue(node);

    // A unique name or unique text identifies the match at any position. A price does not, because items share prices.
    const hasOwnName =
      size === 1 && !isKnown && this.#features.getFeatures(node).some((feature) => ownNames.includes(feature));
    const hasOwnText = isSameValue && (node.length > 20 || !this.#otherTexts.has(node.key));
    if (!(hasOwnName && node.kind !== 'money') && !(hasOwnText && node.kind === 'text'))
      yield* this.#checkPosition(node, isSameValue);
  }

  *#checkPosition(node: IndexedNode, isSameValue: boolean): Generator<Penalty> {
    const { size, record, label, column } = this.#fingerprint;
    const pageIndex = this.#pageIndex;
    const labelPenalty = isSameValue ? 2 : DISQUALIFYING_PENALTY;
    const displacementPenalty = node.kind === 'text' ? 2 : 7;
    if (record && !isInRecord(pageIndex, node, record)) yield [DISQUALIFYING_PENALTY, 'belongs to another row or card'];
    if (label && labelsConflict(label, hashWords(findLabel(pageIndex, node))))
      yield [labelPenalty, 'has another label'];
    if (column && labelsConflict(column, hashWords(findColumnHeader(pageIndex, node))))
      yield [labelPenalty, 'is in another column'];
    if (size === 1 && this.#isDetachedFromSavedRow(node)) yield [displacementPenalty, 'is in another part of the page'];
  }

  /** Whether the saved siblings are together elsewhere, while `node` follows a text that the fingerprint lacks. */
  #isDetachedFromSavedRow(node: IndexedNode): boolean {
    const { runs } = this.#pageIndex;
    const previous = node.first > (node.parent?.first ?? 0) ? runs[node.first - 1] : undefined;
    if (!previous || !this.#savedRow || areNested([this.#savedRow], [node.parent!]) || findLabel(this.#pageIndex, node))
      return false;
    return ![previous.key, ...(hashWords(previous.text) ?? [])].some((code) => this.#savedHashes.has(code));
  }

  *#checkChangedValue(node: IndexedNode): Generator<Penalty> {
    const { kinds, lengths, size } = this.#fingerprint;
    const wasNumeric = !kinds.includes('text');
    if (!kinds.includes(node.kind)) {
      const lostNumber = wasNumeric && !/\d/.test(node.text);
      const lostMoney = kinds.every((kind) => kind === 'money') && !/\p{Sc}|^[\d., ]+[.,]\d\d$/u.test(node.text);
      const mildWeight = node.kind === 'money' || kinds.includes('money') ? 5 : 0.5;
      yield [lostNumber || lostMoney ? DISQUALIFYING_PENALTY : mildWeight, 'holds another kind of value'];
    }
    if (node.kind === 'money' && size === 1 && this.#hasNewQualifier(node))
      yield [DISQUALIFYING_PENALTY, 'is the price of something else'];

    const [minLength, maxLength] = lengths;
    const doublings = Math.log2(Math.max((minLength + 4) / (node.length + 4), (node.length + 4) / (maxLength + 4)));
    // The length of long text, such as an article body, varies by an order of magnitude between pages.
    const maxPenalty = minLength > 300 && node.length > 300 ? 1.5 : 10;
    if (doublings > 1) yield [Math.min(2 * (doublings - 1), maxPenalty), 'is of a very different length'];

    // Position alone is weak evidence for a text that shares no word and no name with the match.
    if ((wasNumeric && kinds.includes(node.kind)) || this.#hasIdentifyingFeature(node)) return;
    const { tag } = this.#fingerprint.element;
    const family = /^a$|^h(?=\d)/.exec(tag)?.[0];
    const keepsFamily = !family || node.elements.some(({ name }) => name.replace(/\d/, '') === family);
    const changes = (keepsFamily ? 0 : 2) + Math.min(4, 3 * Math.max(0, doublings - 0.25));
    yield [changes, 'has little in common with the saved one but its place'];
  }

  /**
   * Whether words absent from the fingerprint qualify an amount: "$4 a month", or an accessory's heading before its
   * price.
   */
  #hasNewQualifier(node: IndexedNode): boolean {
    const { runs } = this.#pageIndex;
    const previous = runs[node.first - 1];
    const isPair = node.parent?.first === node.first - 1 && node.parent.end === node.end;
    const isTitled = isPair && (previous === runs[node.first]!.heading || previous!.element.name === 'label');
    const title = isTitled && this.#savedRow && !this.#savedHashes.has(previous!.key) ? previous!.text : '';
    return splitWords(`${title} ${node.text}`.replace(PRICE_WORDS, '')).some(
      (word) => !this.#savedHashes.has(hashText(word)),
    );
  }

  #hasIdentifyingFeature(node: IndexedNode): boolean {
    return this.#features.getFeatures(node).some((feature) => this.#identifyingFeatures.has(feature));
  }

  /** Whether no other node, on the saved page or this one, has the same text. */
  hasUniqueText({ key }: IndexedNode): boolean {
    return !this.#otherTexts.has(key) && (this.#pageIndex.counts.get(key) ?? 1) === 1;
  }

  /** Whether `node` has a role that the saved match did not have. */
  hasNewRole(node: IndexedNode): boolean {
    return this.#getNewRoles(node) !== 0;
  }

  #getNewRoles(node: IndexedNode): number {
    return this.#newRoles.getOrInsertComputed(
      node,
      () => getNodeRoles(this.#pageIndex, node) & ~this.#fingerprint.roles,
    );
  }

  /** Whether all of the node's text was on the saved page, outside the match, and is no more frequent now. */
  isKnownNonMatch(node: IndexedNode): boolean {
    const { runs, counts } = this.#pageIndex;
    const isKnown = ({ key }: { key: number }): boolean => (this.#otherTexts.get(key) ?? 0) >= counts.get(key)!;
    if (node.kind === 'blank') return isKnown(node);
    for (let index = node.first; index < Math.min(node.end, node.first + 50); index++)
      if (!isKnown(runs[index]!)) return false;
    return true;
  }
}

/** Returns the node that now contains the texts that shared a parent with the saved match. */
function findSavedRow(
  { runs, counts, nodeByElement: spotOf }: PageIndex,
  { clues }: Fingerprint,
): IndexedNode | undefined {
  const keys = new Set(filterByChannel(clues, CHANNELS.row).map(getFeatureHash));
  const remainingNodes = runs
    .filter(({ key }) => keys.has(key) && counts.get(key) === 1)
    .map(({ element }) => spotOf.get(element)!);
  let row = remainingNodes.length * 2 >= keys.size ? remainingNodes[0]?.parent : undefined;
  while (row && !containsNode(row, remainingNodes.at(-1)!)) row = row.parent;
  return row;
}

/** "Price" and "Our price" are compatible; "Net weight" and "Gross weight" conflict. */
function labelsConflict(saved: readonly number[], found: readonly number[] | undefined): boolean {
  return !!found && !saved.every((word) => found.includes(word)) && !found.every((word) => saved.includes(word));
}
