import type { Element } from 'domhandler';
import { getAllElements } from '../../page/elements.ts';
import { getAncestors } from '../../page/matcher.ts';
import type { Page } from '../../page/page.ts';
import type { FieldSelector } from '../fields/selector.ts';
import { containsNode, type PageIndex, getPageIndex, type IndexedNode } from './page-index.ts';
import type { EligibilityPredicate, SearchResult } from './relocate.ts';
import { getNodeRoles } from './node-context.ts';
import { type SelectorHints, parseSelectorHints } from './selector-hints.ts';
import { getClasses, getElementNames, ROLES, getRolesFromWords, splitName, splitWords } from './lexicon.ts';

/** Words that can be added to or removed from a name without changing its meaning. */
const NEUTRAL_WORDS = new Set(
  `product prod pdp item article post entry page main primary current now final new js qa ui is text txt value val amount
  display info detail details content wrap wrapper container box block inner module styles component redesign redesigned
  updated renamed large big small bold tag css sc`.split(/\s+/),
);

/** Words that can be added to a name, but not removed: `price` may become `sale-price`, and not the reverse. */
const ADDABLE_WORDS = new Set(['sale', 'offer', 'our', 'shop', 'store']);

/** Words that change what a name refers to: `price-label` is not the price. */
const MODIFIER_WORDS = new Set(
  `label note hint icon filter range slider alert history match disclaimer legal title heading header link button btn
  toggle form count list unit tax discount min max sub no not un out`.split(/\s+/),
);

const MIN_SCORE_MARGIN = 0.1;

interface HealingCandidate {
  element: Element;
  node: IndexedNode;
  score: number;
}

/** Finds the element from the selector's own tag, names and text. A tag alone is no evidence. */
export function healSelector(page: Page, selector: FieldSelector, isEligible: EligibilityPredicate): SearchResult {
  const alternatives = parseSelectorHints(selector).filter((steps) =>
    steps.some(({ names, text }) => names.length > 0 || text),
  );
  if (alternatives.length === 0) return { reason: 'The selector has no class, id or text that healing could go by.' };
  const matchName = createNameMatcher();
  const candidates = alternatives
    .flatMap((steps) => findCandidates(page, steps, matchName))
    .filter(
      ({ element, node }) =>
        isEligible(element) && (node.kind !== 'blank' || selector.attribute !== undefined || element.name === 'img'),
    )
    .sort((left, right) => right.score - left.score);
  if (!candidates[0]) return { reason: "No element has a name or text like the selector's." };

  const close = candidates.filter(({ score }) => candidates[0]!.score - score < MIN_SCORE_MARGIN);
  // Prefer the inner of two nested matches, such as `price-value` in `price-box`.
  const best = close.reduce((outer, next) =>
    next.score >= outer.score && containsNode(outer.node, next.node) ? next : outer,
  );
  const isAlike = ({ element, node }: HealingCandidate): boolean =>
    node.path === best.node.path && getClasses(element)[0] === getClasses(best.element)[0];
  // Of the elements that wrap one text, the innermost is kept.
  const members = [...new Map(close.filter(isAlike).map((candidate) => [candidate.node, candidate])).values()];
  const memberNodes = new Set(members.map(({ node }) => node));
  const aroundMembers = new Set(members.flatMap(({ node }) => getNearAncestors(node)));
  const isPartOfMember = ({ node }: HealingCandidate): boolean =>
    aroundMembers.has(node) || getNearAncestors(node).some((outer) => memberNodes.has(outer));
  if (close.some((candidate) => !isAlike(candidate) && !isPartOfMember(candidate))) {
    return { reason: 'Several different elements fit the selector about equally.' };
  }
  if (members.length > 1 && endsInId(selector)) return { reason: 'Several elements fit what was the id of one.' };
  const found = new Set(members.map(({ element }) => element));
  return { elements: getAllElements(page).filter((element) => found.has(element)), score: best.score };
}

/** Returns `node`, its parent and its grandparent. */
function getNearAncestors(node: IndexedNode): IndexedNode[] {
  return [node, node.parent, node.parent?.parent].filter((near) => near !== undefined);
}

function endsInId(selector: FieldSelector): boolean {
  return 'css' in selector ? /#[\w-]+$/.test(selector.css) : /@id\b[^/]*$/.test(selector.xpath);
}

function findCandidates(page: Page, steps: readonly SelectorHints[], matchName: NameMatcher): HealingCandidate[] {
  const pageIndex = getPageIndex(page);
  const last = steps.at(-1)!;
  const context = steps.slice(0, -1).filter(({ names, text }) => names.length > 0 || text);
  const allowedRoles = getRolesFromWords(
    steps.flatMap(({ tag = '', names }) => [tag, ...names.flatMap(splitName)]).join(' '),
  );
  const scoreElement = (step: SelectorHints, element: Element): number =>
    scoreStep(pageIndex, step, element, matchName);
  // A named ancestor that still exists restricts the search. One with a number in its name is always required.
  const required = context.filter(
    (step) =>
      step.text ||
      /\d/.test(step.names.join()) ||
      getAllElements(page).some((element) => scoreElement(step, element) > 0),
  );
  const isBare = last.names.length === 0 && !last.text;
  if (isBare && (required.length === 0 || !last.tag)) return [];

  return getAllElements(page).flatMap((element) => {
    let score = isBare ? (element.name === last.tag ? 0.8 : 0) : scoreElement(last, element);
    if (score === 0) return [];
    for (const step of required)
      score *= Math.max(0, ...getAncestors(element).map((ancestor) => scoreElement(step, ancestor))) ** 0.5;
    if (required.length < context.length) score *= 0.7;
    const node = pageIndex.nodeByElement.get(element)!;
    return score > 0 && (getNodeRoles(pageIndex, node) & ~allowedRoles & ~ROLES.notice) === 0
      ? [{ element, node, score: score * 0.9 }]
      : [];
  });
}

/** Every name and the text of `step` must match approximately. The tag may differ. */
function scoreStep(
  { nodeByElement: spotOf }: PageIndex,
  step: SelectorHints,
  element: Element,
  matchName: NameMatcher,
): number {
  let score = step.tag === undefined || step.tag === element.name ? 1 : 0.85;
  if (step.names.length > 0) {
    const names = getElementNames(element);
    const significantNames = step.names.filter((name) => !NEUTRAL_WORDS.has(name));
    const nameScores = (significantNames.length > 0 ? significantNames : step.names).map((expected) =>
      names.reduce((best, name) => Math.max(best, matchName(expected, name)), 0),
    );
    score *= Math.min(...nameScores);
  }
  if (step.text && score > 0) score *= scoreText(step.text.toLowerCase(), spotOf.get(element)!.text);
  return score;
}

/** Requires more than 60% of the words and all of the numbers. */
function scoreText(expected: string, text: string): number {
  if (text.length > expected.length * 3) return 0;
  if ((expected.match(/\d+/g) ?? []).join() !== (text.match(/\d+/g) ?? []).join()) return 0;
  const [one, other] = [new Set(splitWords(expected)), new Set(splitWords(text))];
  const share = one.intersection(other).size / Math.max(1, one.size, other.size);
  return share > 0.6 ? share : 0;
}

type NameMatcher = (expected: string, name: string) => number;

function createNameMatcher(): NameMatcher {
  const scoreCache = new Map<string, Map<string, number>>();
  return (expected, name) =>
    scoreCache
      .getOrInsertComputed(expected, () => new Map())
      .getOrInsertComputed(name, () => scoreName(expected, name));
}

/** Scores `name` as a respelling of `expected`: `product-price` as `productPrice`, `price_x7f2a` or `pdp-price`. */
function scoreName(expected: string, name: string): number {
  const [before, after] = [getNameStems(expected), getNameStems(name)];
  if ([...before].join('') === [...after].join('')) return before.size > 0 ? 1 : 0;
  const [lost, gained] = [[...before.difference(after)], [...after.difference(before)]];
  // `product-title` and `product-name` are synonyms, whereas `title` and `name` alone may differ.
  if (before.size > 1 && [...lost, ...gained].sort().join() === 'name,title') return 0.8;
  const kept = [...before.intersection(after)];
  if (
    kept.every((word) => NEUTRAL_WORDS.has(word) || /\d/.test(word)) &&
    (lost.length > 0 || gained.some((word) => !NEUTRAL_WORDS.has(word)))
  )
    return 0;
  if (
    kept.length === 0 ||
    lost.some((word) => !NEUTRAL_WORDS.has(word)) ||
    gained.some((word) => MODIFIER_WORDS.has(word))
  )
    return 0;
  const unknownWords = gained.filter((word) => !NEUTRAL_WORDS.has(word) && !ADDABLE_WORDS.has(word));
  // An unknown suffix changes the meaning. An unknown prefix, as in `member-price`, scores below the default threshold.
  if (
    unknownWords.length > 1 ||
    (unknownWords.length === 1 && (lost.length > 0 || [...after].at(-1) === unknownWords[0]))
  )
    return 0;
  return 0.9 ** (lost.length + gained.length) * (unknownWords.length > 0 ? 0.4 : 1);
}

/** The words of a name, without a version or the hash that a build tool appends. */
function getNameStems(name: string): Set<string> {
  const plain = name.replace(/[-_]+(?:v\d+|20\d\d|(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{4,10})$/i, '');
  return new Set(splitName(plain));
}
