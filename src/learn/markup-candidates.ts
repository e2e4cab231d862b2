import { readField } from '../extract/fields/selector.ts';
import { getColumnHeader } from '../manifest/rules/column.ts';
import { findVerticalNeighbour } from '../manifest/rules/label.ts';
import { getAncestorsAndSelf, readSoleValue } from '../manifest/rules/sole.ts';
import { getElementsByTagName } from '../page/elements.ts';
import { getParentElement } from '../page/matcher.ts';
import type { Page } from '../page/page.ts';
import { selectAll, selectFirst } from '../page/select.ts';
import { getText } from '../page/text.ts';
import { type PageSource, type RuleCandidate, sortByCost } from './candidate.ts';
import { computeNameSimilarity } from './example.ts';
import { addDistanceCosts, type Occurrence } from './occurrences.ts';
import {
  generatePaths,
  generateSelectors,
  getCompoundSelectors,
  isPageSpecific,
  type SelectorCandidate,
} from './selector-candidates.ts';
import { generateValueFilters } from './value-patterns.ts';
import { findAsideSelector, generateLabelRules, type MarkupContext, type MarkupRule } from './label-candidates.ts';

const HEADINGS = 'h1, h2, h3, h4';
const MAX_OCCURRENCES = 10;
/** A selector with more matches does not identify a value without a label. */
const MAX_MATCHES = 100;
const MAX_SELECTORS = 24;
const MAX_SELECTOR_RULES = 3;

/** Returns the rules that extract an example from the markup, or from the list item `context.scope`. */
export function generateMarkupCandidates(
  source: PageSource,
  occurrences: readonly Occurrence[],
  context: MarkupContext,
): RuleCandidate[] {
  const { page } = source;
  const ranked = context.scope ? occurrences : addDistanceCosts(page, occurrences.slice(0, 10 * MAX_OCCURRENCES));
  const candidates = ranked.slice(0, context.scope ? MAX_OCCURRENCES / 2 : MAX_OCCURRENCES).flatMap((occurrence) =>
    [generateDeclaredRules, generateLabelRules, generateSelectorRules]
      .flatMap((generateRules) => generateRules(page, occurrence, context))
      .map((rule) => ({
        source,
        transforms: occurrence.transforms,
        element: occurrence.element,
        family: '',
        ...rule,
        cost: rule.cost + occurrence.cost,
      })),
  );
  const byRule = Map.groupBy(sortByCost(candidates), ({ rule }) => JSON.stringify(rule));
  return Array.from(byRule.values(), ([cheapest]) => cheapest!);
}

/** Rules for values whose meaning the markup declares: a meta tag, a table column or the first heading. */
function generateDeclaredRules(page: Page, occurrence: Occurrence, context: MarkupContext): MarkupRule[] {
  const { example, scope } = context;
  const { element, attribute, excludedChild, textNode, value } = occurrence;
  const meta = element.name === 'meta' ? (element.attribs.property ?? element.attribs.name) : undefined;
  // Titles and descriptions in meta tags are often truncated, which a short example does not reveal.
  if (meta) return [{ rule: { meta }, cost: 3.5 - computeNameSimilarity(example, meta) }];
  if (attribute || excludedChild || textNode) return [];
  const column = !scope || scope === element.parent ? getColumnHeader(element) : undefined;
  if (column) return [{ rule: { column }, cost: 0.9 - 0.7 * computeNameSimilarity(example, column) }];
  const above = scope ? undefined : findVerticalNeighbour(element, -1);
  const label = above ? getText(above) : '';
  if (label.length < 30 && computeNameSimilarity(example, label) > 0)
    return [
      {
        rule: { label, below: true, within: findAsideSelector(element, context) },
        cost: 2,
        isSpecific: true,
        family: `${label}:`,
      },
    ];
  // Without an h1, the level of the title depends on the page's depth in a manual.
  if (scope || getElementsByTagName(page, 'h1').length > 0 || element !== selectFirst(page.document, HEADINGS))
    return [];
  // A heading that the document title does not repeat may belong to the first item of a list.
  const isInTitle = getElementsByTagName(page, 'title').some((title) => getText(title).includes(value));
  return [{ rule: { css: HEADINGS }, cost: 1.4, anonymousElement: isInTitle ? undefined : element }];
}

/** Rules that select the element by its names or its path, with a filter on the value where that is necessary. */
function generateSelectorRules(page: Page, occurrence: Occurrence, context: MarkupContext): MarkupRule[] {
  const { element } = occurrence;
  if (element.name === 'meta' && (element.attribs.property ?? element.attribs.name)) return [];
  if (element === context.scope) return validateSelector(page, occurrence, { css: ':scope', cost: 2.5 }, context);
  const rules: MarkupRule[] = [];
  for (const selector of generateSelectors(element, context).slice(0, MAX_SELECTORS)) {
    // The element's own names are always tried, because they distinguish a detail page from a list.
    const soleCount = rules.filter(
      ({ isOneOfMany, rule }) => !isOneOfMany && !(rule as { matching?: string }).matching,
    ).length;
    if (soleCount < MAX_SELECTOR_RULES || selector.isOwn)
      rules.push(...validateSelector(page, occurrence, selector, context));
  }
  const paths = generatePaths(page, element, context).flatMap((path) =>
    validateSelector(page, occurrence, path, context),
  );
  const kept = sortByCost(rules).filter(
    ({ anonymousElement }, rank) => rank <= MAX_SELECTOR_RULES || !anonymousElement,
  );
  return [...kept, ...paths];
}

/** Returns the rules in which `selector` yields the occurrence's value. */
function validateSelector(
  page: Page,
  occurrence: Occurrence,
  selector: SelectorCandidate,
  context: MarkupContext,
): MarkupRule[] {
  const { element, attribute, excludedChild, textNode, value } = occurrence;
  const { example, scope } = context;
  const matches = selectAll(scope ?? page.document, selector.css);
  const isPositional = selector.css.includes(':nth-');
  const css = selector.css + (attribute ? `@${attribute}` : '');
  const without = excludedChild && getCompoundSelectors(excludedChild, context)[0]!.css;
  const yieldsValue = (keys: { matching?: string; textNode?: number | 'each' }): boolean =>
    readSoleValue(
      page,
      { css: selector.css, attribute },
      { scope, without, ...keys, matching: keys.matching ? new RegExp(keys.matching, 'u') : undefined },
    ) === value;
  // A name that several elements share may be one that each item of a list has.
  const isTitle = element.name === 'h1' && !scope;
  const anonymousElement = selector.isOwn && (matches.length === 1 || isTitle) ? undefined : element;
  const family = isPositional
    ? 'index'
    : selector.cost > 4
      ? 'path'
      : /(?:[#.[][^ ]*(?: > \w+| \w+)?|\S+)$/.exec(selector.css)![0];
  const base = { anonymousElement, family, isOneOfMany: isTitle && matches.length > 2 };
  const rules: MarkupRule[] = [];

  const filters = attribute
    ? []
    : generateValueFilters(value, occurrence.adjacentText, (text) => isPageSpecific(text, context));
  if (matches.length > MAX_MATCHES && !filters[0]?.isLabel) return [];
  if (matches.length <= MAX_MATCHES && yieldsValue({ textNode })) {
    // A link or list item may be the first of several on another page.
    const isListable =
      !example.isNumber &&
      !scope &&
      getAncestorsAndSelf(element)
        .slice(0, 2)
        .some(({ name }) => /^(?:a|li)$/.test(name));
    const first = (isListable && matches.length === 1 && !/\d/.test(value)) || undefined;
    // An index selects a neighbour when a row is added, so the value's format is checked too.
    const matching = isPositional || (textNode ?? 1) > 1 ? filters.find(({ isGuard }) => isGuard)?.pattern : undefined;
    const cost = selector.cost + ((textNode ?? 1) > 1 ? 2.5 : 0) + (scope && matches.length > 1 ? 0.5 : 0);
    const isSpecific = matches.length === 1 && !isPositional && (textNode ?? 1) === 1;
    rules.push({ ...base, rule: { css, sole: true, without, textNode, matching, first }, cost, isSpecific });
    if (isSpecific || (scope && !filters[0]?.isLabel)) return rules;
  }
  const anyTextNode = textNode && 'each';
  const filter = filters.find(
    ({ pattern, isLabel }) =>
      (isLabel || matches.length <= MAX_MATCHES) &&
      yieldsValue({ matching: pattern, textNode: anyTextNode || undefined }),
  );
  if (filter) {
    const similarity = filter.isLabel ? computeNameSimilarity(example, filter.text) : 0;
    // A prefix of the example itself may be data, as in "Alien: Resurrection".
    const isDoubtful = similarity === 0 && example.text.startsWith(filter.text);
    const labelCost = isPositional
      ? selector.cost
      : isDoubtful
        ? 3.5
        : Math.min(selector.cost, filter.cost - similarity / 2);
    const cost = filter.isLabel ? labelCost + selector.cost / 20 : selector.cost + filter.cost;
    const rule = { css, sole: true, without, textNode: anyTextNode, matching: filter.pattern };
    rules.push({
      ...base,
      rule,
      cost,
      family: filter.text || filter.pattern,
      isSpecific: filter.isLabel,
      ...(filter.isLabel &&
        matches.filter((match) => getText(match).includes(filter.text)).length === 1 && {
          anonymousElement: undefined,
        }),
    });
  }
  if (
    rules.length > 0 ||
    textNode ||
    readField(page, { css: selector.css, attribute }, { scope, limit: 1 }).values[0] !== value
  )
    return rules;
  // The first heading is the title, however many follow, and adjacent links are values of one field.
  const container = getAncestorsAndSelf(element)[getParentElement(element)?.name === 'li' ? 2 : 1];
  const areAdjacent =
    !scope &&
    /^(?:a|li)$/.test(element.name) &&
    matches.every((match) => getAncestorsAndSelf(match).includes(container!));
  const cost = selector.cost + (isTitle ? 0 : areAdjacent ? 0.5 : scope ? 2.5 : 3.5);
  return [{ ...base, rule: { css }, cost, isOneOfMany: matches.length > (isTitle ? 2 : 1) }];
}
