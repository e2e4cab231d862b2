import { type Element, isTag } from 'domhandler';
import { isBlank } from '../core/record.ts';
import { getClasses } from '../extract/adaptive/lexicon.ts';
import { hasMoreDescendants } from '../extract/fields/price-text.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { type RuleCandidate, sortByCost, type ManifestDraft, type PageSource, type DataSource } from './candidate.ts';
import { getSourceJson, findMatchingLeaves, getPricePaths } from './json-candidates.ts';
import { type FieldExample, matchesExample } from './example.ts';
import { listJsonNodes, generatePaths, getJsonAncestry } from './json-paths.ts';
import { generateMarkupCandidates } from './markup-candidates.ts';
import { findOccurrences, type Occurrence } from './occurrences.ts';
import { type CandidatesByField, type InferenceContext, isWeak } from './record.ts';
import type { ExtractedRow } from './draft-validator.ts';
import { getStructuralPath, inferItemRule, ITEMS } from './item-selector.ts';

export interface ListDraft extends ManifestDraft {
  each: RuleCandidate;
  rows: ExtractedRow[];
  cost: number;
  /** In markup, the elements of the item that the examples are from. */
  item: Element[];
}

type ListProposal = Pick<ListDraft, 'each' | 'item'> & { candidatesByField: CandidatesByField };

const MAX_PROPOSALS = 4;
const MAX_VALIDATED_CANDIDATES = 10;
const MAX_ITEM_NODES = 5000;
const MIN_AGREEMENT = 0.75;

/** Returns the lists in which one item has all the examples but at most `maxMissingFields`. */
export async function findLists(
  sources: readonly DataSource[],
  context: InferenceContext,
  maxMissingFields: number,
): Promise<ListDraft[]> {
  const lists: ListDraft[] = [];
  for (const source of sources) {
    const proposals = [
      ...proposeJsonLists(source, context),
      ...(source.kind === 'api' ? [] : proposeMarkupLists(source, context, maxMissingFields)),
    ];
    for (const proposal of proposals.filter(
      ({ candidatesByField }) => countEmpty([...candidatesByField.values()]) <= maxMissingFields,
    )) {
      const list = await validateList(proposal, context);
      if (list && list.fields.size >= context.examples.length - maxMissingFields) lists.push(list);
    }
  }
  return lists;
}

/** Prefers a list that needs no browser, unless it is weak. */
export function selectBestList(lists: readonly ListDraft[]): ListDraft | undefined {
  const ranked = sortByCost(lists);
  return ranked.find((list) => list.each.source.kind !== 'rendered' && !isWeak(list)) ?? ranked[0];
}

function countEmpty(arrays: readonly unknown[][]): number {
  return arrays.filter(({ length }) => length === 0).length;
}

/** Runs every candidate on every item, and keeps for each field the best one over the whole list. */
async function validateList(
  { each, item, candidatesByField }: ListProposal,
  { urlTemplate, examples, validator }: InferenceContext,
): Promise<ListDraft | undefined> {
  const tried = examples.flatMap((example) =>
    candidatesByField
      .get(example.name)!
      .slice(0, MAX_VALIDATED_CANDIDATES)
      .map((candidate) => ({ example, candidate })),
  );
  const all = await validator.extractRows(
    { each, fields: new Map(tried.map(({ candidate }, index) => [`c${index}`, candidate])) },
    urlTemplate.url,
    urlTemplate.pattern,
  );
  const columns = tried.map(({ example, candidate }, index) => {
    const values = all.map((row) => row[`c${index}`]);
    const fill = values.filter((value) => !isBlank(value)).length / values.length;
    const isTruncated = values.some((value) => typeof value === 'string' && /(?:\.\.\.|…)$/.test(value));
    const isYielded = (expected: FieldExample, among = values): boolean =>
      among.some((value) => matchesExample(expected, value, urlTemplate.url));
    // A rule for a proposed column must reproduce that column, so that no wrong one is written.
    const { otherItems = [example] } = example;
    const leading =
      example.otherItems && item.length > 0
        ? values.filter((value) => !isBlank(value)).slice(0, otherItems.length)
        : values;
    const agreement = otherItems.filter((expected) => isYielded(expected, leading)).length / otherItems.length;
    const yieldsExample = isYielded(example) && agreement >= MIN_AGREEMENT;
    // A value that is constant across items may equal the example by coincidence.
    const isConstant = values.length > 2 && new Set(values).size === 1;
    return {
      example,
      candidate,
      values,
      yieldsExample,
      cost: candidate.cost + 2.5 * (1 - fill) + 30 * (1 - agreement) + (isTruncated ? 3 : 0) + (isConstant ? 1.5 : 0),
    };
  });
  const chosen = examples.flatMap(
    (example) => sortByCost(columns).find((column) => column.example === example && column.yieldsExample) ?? [],
  );
  const rows = all.map((_, index) =>
    Object.fromEntries(chosen.map(({ example, values }) => [example.name, values[index]])),
  );
  const filled = rows.filter((row) => 2 * Object.values(row).filter((value) => !isBlank(value)).length > chosen.length);
  const hasExample = rows.some((row) =>
    chosen.every(({ example }) => matchesExample(example, row[example.name], urlTemplate.url)),
  );
  // Nested wrappers of one record are not a list.
  const doesVary = chosen.some(({ values }) => new Set(values.filter((value) => !isBlank(value))).size > 1);
  if (!hasExample || !doesVary || filled.length < 2 || filled.length < rows.length / 2) return undefined;
  const cost =
    each.cost + chosen.reduce((sum, column) => sum + column.cost, 0) / chosen.length - Math.log2(filled.length);
  return { each, item, rows, cost, fields: new Map(chosen.map(({ example, candidate }) => [example.name, candidate])) };
}

function proposeJsonLists(source: DataSource, { examples, urlTemplate, page }: InferenceContext): ListProposal[] {
  const nodes = listJsonNodes(getSourceJson(source));
  const leaves = examples.map((example) => findMatchingLeaves(nodes, example, page));
  const items = leaves
    .flat()
    .flatMap(({ node }) =>
      getJsonAncestry(node).filter(
        ({ value, parent }) => typeof value === 'object' && Array.isArray(parent!.value) && parent!.value.length > 1,
      ),
    );
  const byEvidence = [...Map.groupBy(items, (item) => item)].sort(([, left], [, right]) => right.length - left.length);
  return byEvidence.slice(0, MAX_PROPOSALS).flatMap(([item]) => {
    const inItem = listJsonNodes(item.value);
    const generateItemCandidates = (example: FieldExample): RuleCandidate[] =>
      findMatchingLeaves(inItem, example, page).map(({ node, transforms, cost }) => {
        const [path] = generatePaths(getJsonAncestry(node), example, []);
        return {
          source,
          rule: path!.path,
          ...getPricePaths(node, path!.path, example),
          transforms: path!.isSearch ? ['sole', ...transforms] : transforms,
          // The columns of a row that is an array keep their indexes.
          cost: cost + (node.parent === inItem[0] ? Math.min(path!.cost, 1) : path!.cost),
        };
      });
    const candidatesByField = new Map(
      examples.map((example) => [example.name, sortByCost(generateItemCandidates(example))]),
    );
    const { path, cost, isSearch } = sortByCost(
      generatePaths(getJsonAncestry(item.parent!), ITEMS, source.kind === 'api' ? [] : urlTemplate.variables),
    )[0]!;
    const rule = source.kind === 'api' ? path : { state: path.replace(/^\./, '') };
    return { each: { source, rule, transforms: isSearch ? ['sole'] : [], cost }, item: [], candidatesByField };
  });
}

function proposeMarkupLists(
  source: PageSource,
  { examples, pageSpecificWords }: InferenceContext,
  maxMissingFields: number,
): ListProposal[] {
  // An occurrence that costs much more than the best one would make a small container look like the item.
  const occurrences = examples.map((example) =>
    findOccurrences(source.page, example).filter(({ cost }, _, [best]) => cost < best!.cost + 3.6),
  );
  const byRarity = occurrences.filter(({ length }) => length > 0).sort((left, right) => left.length - right.length);
  const seeds = byRarity.slice(0, maxMissingFields + 1).flatMap((own) => own.slice(0, 6));
  const containers = new Set(seeds.flatMap(({ element }) => getAncestorsAndSelf(element).slice(0, -2).slice(0, 8)));
  const filterWithin = (members: Element[]): Occurrence[][] =>
    occurrences.map((own) =>
      own.filter(({ element }) => getAncestorsAndSelf(element).some((container) => members.includes(container))),
    );
  const isRepeated = (container: Element): boolean =>
    getElementsByTagName(source.page, container.name).some(
      (other) =>
        other !== container &&
        (getStructuralPath(other) === getStructuralPath(container) ||
          (getClasses(other)[0] ?? '') === getClasses(container)[0]),
    );
  const items = [...containers]
    .filter(
      (container) =>
        !/^t[dh]$/.test(container.name) && !hasMoreDescendants(container, MAX_ITEM_NODES) && isRepeated(container),
    )
    .sort((left, right) => getAncestorsAndSelf(right).length - getAncestorsAndSelf(left).length)
    .flatMap(getItemSpans);
  const missingCounts = new Map(items.map((item) => [item, countEmpty(filterWithin(item))]));
  const proposals = items
    .filter((item) => missingCounts.get(item)! <= maxMissingFields)
    .sort((left, right) => missingCounts.get(left)! - missingCounts.get(right)!)
    .slice(0, MAX_PROPOSALS + 2)
    .flatMap((item) => {
      const generateMemberCandidates = (member: Element, example: FieldExample, index: number): RuleCandidate[] =>
        generateMarkupCandidates(source, filterWithin([member])[index]!, {
          example,
          pageSpecificWords,
          scope: member,
        }).flatMap((candidate) => rebaseOnFirstElement(item, member, candidate));
      const candidatesByField = new Map(
        examples.map((example, index) => [
          example.name,
          sortByCost(item.flatMap((member) => generateMemberCandidates(member, example, index))),
        ]),
      );
      const each = inferItemRule(source, item[0]!, { example: ITEMS, pageSpecificWords }, candidatesByField);
      return each
        ? [
            {
              each: { ...each, cost: each.cost + item.length - 1 + 3 * missingCounts.get(item)! },
              item,
              candidatesByField,
            },
          ]
        : [];
    });
  return proposals.sort((left, right) => left.each.cost - right.each.cost).slice(0, MAX_PROPOSALS);
}

/** An item is one element, or two adjacent ones, such as a `dt` and its `dd`. */
function getItemSpans(container: Element): Element[][] {
  const siblings = container.parent!.children.filter(isTag);
  const index = siblings.indexOf(container);
  const pairs = [siblings.slice(index, index + 2), siblings.slice(Math.max(index - 1, 0), index + 1)];
  return [[container], ...pairs.filter(([first, second]) => second && /^(?:tr|dt|h\d)$/.test(first!.name))];
}

/** Makes a selector that is relative to an item's second element relative to its first. */
function rebaseOnFirstElement([first]: Element[], member: Element, candidate: RuleCandidate): RuleCandidate[] {
  const rule = candidate.rule as { css?: string };
  if (member === first) return [candidate];
  if (!rule.css) return [];
  return [{ ...candidate, rule: { ...rule, css: `+ ${member.name}${` ${rule.css}`.replace(' :scope', '')}` } }];
}
