import type { Element } from 'domhandler';
import { isBlank } from '../core/record.ts';
import { stringifyValue } from '../manifest/evaluation-context.ts';
import { getAncestorsAndSelf } from '../manifest/rules/sole.ts';
import { getElementsByTagName } from '../page/elements.ts';
import type { Page } from '../page/page.ts';
import { getText } from '../page/text.ts';
import {
  type DataSource,
  hasRegex,
  type ManifestDraft,
  type PageSource,
  type RuleCandidate,
  sortByCost,
  WEAK_COST,
} from './candidate.ts';
import type { DraftValidator } from './draft-validator.ts';
import { computeNameSimilarity, type FieldExample, matchesExample } from './example.ts';
import { generateJsonCandidates, generateJsonLdCandidates } from './json-candidates.ts';
import { getDraftSources } from './manifest-writer.ts';
import { generateMarkupCandidates } from './markup-candidates.ts';
import { findOccurrences } from './occurrences.ts';
import type { UrlTemplate } from './url-template.ts';

export interface InferenceContext {
  urlTemplate: UrlTemplate;
  examples: readonly FieldExample[];
  /** See `SelectorContext.pageSpecificWords`. */
  pageSpecificWords: readonly string[];
  /** The example page, for resolving links. */
  page: Page;
  validator: DraftValidator;
  /** How many other pages may be fetched to validate the rules. */
  siblingCount: number;
}

/** Each field's candidates, cheapest first. */
export type CandidatesByField = Map<string, RuleCandidate[]>;

const MAX_VALIDATED_CANDIDATES = 24;
const MAX_FALLBACKS = 2;
/** Below this cost, the markup names the value. */
const NAMED_COST = 2.5;
/** Above this cost, no JSON key names the value. */
const GUESSED_KEY_COST = 1.5;
const REQUEST_COST = 1.5;
const RENDER_COST = 3;

export function generateCandidates(
  example: FieldExample,
  source: DataSource,
  { urlTemplate, pageSpecificWords, page }: InferenceContext,
): RuleCandidate[] {
  const inJson = generateJsonCandidates(source, example, urlTemplate.variables, page);
  if (source.kind === 'api') return sortByCost(inJson);
  const occurrences = findOccurrences(source.page, example);
  const inMarkup = generateMarkupCandidates(source, occurrences, { example, pageSpecificWords });
  return sortByCost([...generateJsonLdCandidates(source, example), ...inJson, ...inMarkup]);
}

/** Returns the candidates that yield the examples when the manifest engine runs them. */
export async function findCandidates(
  sources: readonly DataSource[],
  context: InferenceContext,
): Promise<CandidatesByField> {
  const { urlTemplate, examples, validator } = context;
  const generated = examples.map((example) =>
    sources.flatMap((source) => generateCandidates(example, source, context).slice(0, MAX_VALIDATED_CANDIDATES)),
  );
  const values = await validator.evaluateCandidates(generated.flat(), urlTemplate.url, urlTemplate.pattern);
  return new Map(
    examples.map((example, index) => [
      example.name,
      sortByCost(
        generated[index]!.filter((candidate) => matchesExample(example, values.get(candidate), urlTemplate.url)),
      ),
    ]),
  );
}

/** Adjusts the costs by each candidate's results on `otherUrls`, and attaches fallback rules. */
export async function rankCandidates(
  candidatesByField: CandidatesByField,
  otherUrls: readonly string[],
  { urlTemplate, examples, validator }: InferenceContext,
): Promise<CandidatesByField> {
  const allCandidates = [...candidatesByField.values()].flat();
  const pages: Map<RuleCandidate, unknown>[] = [];
  for (const url of otherUrls) pages.push(await validator.evaluateCandidates(allCandidates, url, urlTemplate.pattern));
  const rankField = (example: FieldExample): RuleCandidate[] => {
    const candidates = candidatesByField
      .get(example.name)!
      .map((candidate) => ({ ...candidate, otherValues: pages.map((values) => values.get(candidate)) }));
    const doesVary = ({ otherValues }: RuleCandidate): boolean =>
      otherValues!.some((value) => !isBlank(value) && !matchesExample(example, value, urlTemplate.url));
    const isVariableField = candidates.some((candidate) => candidate.cost < WEAK_COST && doesVary(candidate));
    // Of two JSON keys that agree on the example page only, the one that the other pages display is meant.
    const displayed = candidates.find((candidate) => candidate.cost < WEAK_COST && isMarkupRule(candidate));
    const isConfirmed = candidates.some(
      (other) => !isMarkupRule(other) && doesVary(other) && !haveConflictingValues(other, displayed),
    );
    const ranked = sortByCost(
      candidates.map((candidate) => {
        const missingShare = candidate.otherValues.filter(isBlank).length / (pages.length || 1);
        // A value that is constant while the field varies equals the example by coincidence.
        const isConstant = isVariableField && missingShare < 1 && !doesVary(candidate);
        const isOutvoted = isConfirmed && haveConflictingValues(candidate, displayed);
        return {
          ...candidate,
          cost: candidate.cost + 1.5 * missingShare + (isConstant ? 4 : 0) + (isOutvoted ? 3 : 0),
        };
      }),
    );
    return ranked.map((candidate) => ({
      ...candidate,
      fallbacks: selectFallbacks(candidate, ranked, example),
      ambiguousKey: pages.length > 0 ? undefined : findAmbiguousKey(candidate, ranked),
    }));
  };
  return new Map(examples.map((example) => [example.name, rankField(example)]));
}

function isMarkupRule({ element }: RuleCandidate): boolean {
  return element !== undefined && element.name !== 'meta';
}

function haveConflictingValues(candidate: RuleCandidate, other: RuleCandidate | undefined): boolean {
  return candidate.otherValues!.some((value, index) => {
    const otherValue = other?.otherValues![index];
    return !isBlank(value) && !isBlank(otherValue) && stringifyValue(value) !== stringifyValue(otherValue);
  });
}

/**
 * Returns the rules to try on a page where `primary` yields nothing. Where a name or label identifies the value, its
 * absence usually means that the page lacks the field, so only another name or label may replace it.
 */
function selectFallbacks(
  primary: RuleCandidate,
  ranked: readonly RuleCandidate[],
  example: FieldExample,
): RuleCandidate[] {
  const { rule, source, cost, element } = primary;
  const others = ranked.filter((other) => other.source === source && isMarkupRule(other) && other.cost >= cost);
  // JSON-LD may be missing or stale, because the page is not rendered from it.
  if (typeof rule === 'object' && 'jsonLd' in rule)
    return others.filter((other) => other.cost < NAMED_COST).slice(0, 1);
  if (!element || element.name === 'h1') return [];
  // A value that the document title repeats is the page's subject, which every page has.
  const isInTitle =
    !example.isNumber &&
    example.text.length > 3 &&
    getElementsByTagName((source as PageSource).page, 'title').some((title) => getText(title).includes(example.text));
  const isAcceptable = (other: RuleCandidate): boolean => {
    if (haveConflictingValues(other, primary) || (hasRegex(other) && !hasRegex(primary))) return false;
    // Another element may contain the example by coincidence, as "Written by" does for a director.
    const isSameElement = areNested(element, other.element!);
    const isNamedLikeField = computeNameSimilarity(example, other.family!) >= (other.family!.endsWith(':') ? 0.4 : 1);
    if (isInTitle && other.isSpecific) return other.cost < WEAK_COST + 1;
    const isNamed =
      cost < NAMED_COST + 1 || (primary.isSpecific && computeNameSimilarity(example, primary.family!) === 1);
    if (!isNamed) return other.cost < cost + 3.5 && (isSameElement || other.isSpecific === true);
    return other.isSpecific === true && other.cost < NAMED_COST + 1 && (isSameElement || isNamedLikeField);
  };
  const families = Map.groupBy(others.filter(isAcceptable), ({ family }) => family);
  families.delete(primary.family);
  return Array.from(families.values(), ([cheapest]) => cheapest!).slice(0, MAX_FALLBACKS);
}

function areNested(element: Element, other: Element): boolean {
  return getAncestorsAndSelf(element).includes(other) || getAncestorsAndSelf(other).includes(element);
}

/** Returns another JSON key that contains the example and is about as probable. */
function findAmbiguousKey(candidate: RuleCandidate, ranked: readonly RuleCandidate[]): string | undefined {
  const getLastKey = ({ rule }: RuleCandidate): string | undefined =>
    /\w+$/.exec(stringifyValue(typeof rule === 'string' ? rule : rule.state))?.[0];
  const key = getLastKey(candidate);
  if (key === undefined || candidate.cost <= GUESSED_KEY_COST) return undefined;
  const nearKeys = ranked.filter(({ cost }) => cost < candidate.cost + 0.3).map(getLastKey);
  return nearKeys.find((other) => other !== undefined && other !== key);
}

/** Selects the cheapest set of sources that has every field. A browser is used only if the others are weak. */
export function selectBestDraft(
  candidatesByField: CandidatesByField,
  sources: readonly DataSource[],
): ManifestDraft | undefined {
  const sourceSets = [...sources.map((source) => [source]), sources.filter(({ kind }) => kind !== 'rendered')];
  const drafts = sourceSets.flatMap((sourceSet) => {
    const selected = [...candidatesByField].map(
      ([name, candidates]) => [name, candidates.find(({ source }) => sourceSet.includes(source))] as const,
    );
    if (selected.some(([, candidate]) => !candidate)) return [];
    const draft = { fields: new Map(selected as [string, RuleCandidate][]) };
    const used = getDraftSources(draft);
    const isRendered = used.some(({ kind }) => kind === 'rendered');
    const cost = draft.fields
      .values()
      .reduce((sum, field) => sum + field.cost, used.length * REQUEST_COST + (isRendered ? RENDER_COST : 0));
    return [{ draft, cost, isPreferred: !isRendered && !isWeak(draft) }];
  });
  const ranked = sortByCost(drafts);
  return (ranked.find(({ isPreferred }) => isPreferred) ?? ranked[0])?.draft;
}

export function isWeak({ fields }: ManifestDraft): boolean {
  return fields.values().some(({ cost }) => cost >= WEAK_COST);
}
