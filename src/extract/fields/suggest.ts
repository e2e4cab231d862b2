import type { Element } from 'domhandler';
import { isRecord } from '../../core/record.ts';
import { getAllElements, getElementsByTagName } from '../../page/elements.ts';
import type { Page } from '../../page/page.ts';
import { selectAll } from '../../page/select.ts';
import { getClasses, NAMING_ATTRIBUTES } from '../adaptive/lexicon.ts';
import { getJsonLdTypes } from '../metadata/json-ld.ts';
import { type FieldSelector, getSelectorExpression, matchField } from './selector.ts';
import { type DataContext, type FieldScope, getJsonRoots } from './sources.ts';
import { createClassSelector, createNameSelector, type FieldSpec } from './spec.ts';
import { getRowHeaders } from './table-columns.ts';

const MAX_SUGGESTIONS = 3;
const MAX_LISTED_NAMES = 12;
const MIN_SIMILARITY = 0.4;

/** Returns a note that `spec` matched nothing, with the nearest alternatives that do match. */
export function describeUnmatchedField(page: Page, spec: FieldSpec, scope: FieldScope = {}): string {
  return `"${spec.name}" matched nothing. ${suggestAlternatives(spec, { page, scope, responses: undefined })}`.trim();
}

/** Returns a sentence about what the page offers in place of `spec`, or `''`. */
export function suggestAlternatives({ name, source }: FieldSpec, context: DataContext): string {
  const { page, scope } = context;
  switch (source.kind) {
    case 'selector':
      return suggestSelectors(page, name, source.selector, scope.element);
    case 'column':
      return listNames('The table has the columns', scope.element ? getRowHeaders(scope.element) : []);
    case 'jsonld':
      return listNames('The page has the JSON-LD types', getJsonLdTypes(page));
    case 'meta': {
      const names = getElementsByTagName(page, 'meta').flatMap(({ attribs }) => attribs.property ?? attribs.name ?? []);
      return listNames('Nearest meta tags:', rankBySimilarity(new Map(names.map((key) => [key, key])), [source.name]));
    }
    case 'json': {
      const [root] = getJsonRoots(context);
      if (root === undefined) return 'The response is not JSON, and no JSON response was captured.';
      return Array.isArray(root)
        ? 'The JSON is an array: start with $[*].'
        : listNames('The JSON has the keys', isRecord(root) ? Object.keys(root) : []);
    }
    default:
      return '';
  }
}

function suggestSelectors(page: Page, fieldName: string, selector: FieldSelector, item: Element | undefined): string {
  const { attribute, ...elementSelector } = selector;
  const [element] = matchField(page, elementSelector, item);
  if (typeof element === 'object') {
    const cause = attribute === undefined ? 'Its element has no text.' : `Its element has no value in "${attribute}".`;
    return `${cause} ${listNames('It has the attributes', Object.keys(element.attribs))}`.trim();
  }
  if (item && matchField(page, selector).length > 0) return 'Its selector matches only outside the `each` elements.';

  const expression = getSelectorExpression(selector);
  const lastStep = /[^\s>+~/]+$/.exec(expression.trim())?.[0] ?? expression;
  const namesBySelector = collectNames(item ? [item, ...selectAll(item, '*')] : getAllElements(page), attribute);
  const suggestions = rankBySimilarity(namesBySelector, [...(lastStep.match(/[\w-]{3,}/g) ?? []), fieldName]);
  // A descendant selector often fails in its ancestors alone.
  const isLastStepValid =
    'css' in selector && lastStep !== expression && /^[\w.#-]+$/.test(lastStep) && !/[.#](?![a-z_])/i.test(lastStep);
  if (isLastStepValid && matchField(page, { css: lastStep, attribute }, item).length > 0) suggestions.unshift(lastStep);
  const suffix = attribute === undefined ? '' : `@${attribute}`;
  const nearest = [...new Set(suggestions)].slice(0, MAX_SUGGESTIONS).map((css) => css + suffix);
  return listNames('Nearest selectors that match:', nearest);
}

/** Maps a selector for each class, id and naming attribute of `elements` to that name. */
function collectNames(elements: readonly Element[], attribute: string | undefined): Map<string, string> {
  const names = new Map<string, string>();
  for (const element of elements) {
    const { attribs } = element;
    if (attribute !== undefined && attribs[attribute] === undefined) continue;
    for (const name of getClasses(element)) names.set(createClassSelector(name), name);
    if (attribs.id) names.set(createNameSelector('#', 'id=', attribs.id), attribs.id);
    for (const key of NAMING_ATTRIBUTES)
      if (attribs[key]) names.set(`[${key}=${JSON.stringify(attribs[key])}]`, attribs[key]);
  }
  return names;
}

function rankBySimilarity(namesByKey: Map<string, string>, terms: string[]): string[] {
  const termBigrams = terms.map(getBigrams);
  const computeScore = (name: string): number => {
    const bigrams = getBigrams(name);
    // The Dice coefficient.
    return Math.max(...termBigrams.map((term) => (2 * term.intersection(bigrams).size) / (term.size + bigrams.size)));
  };
  return Array.from(namesByKey, ([key, name]) => ({ key, score: computeScore(name) }))
    .filter(({ score }) => score >= MIN_SIMILARITY)
    .sort((first, second) => second.score - first.score)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ key }) => key);
}

function getBigrams(name: string): Set<string> {
  const text = ` ${name
    .slice(0, 80)
    .toLowerCase()
    .replace(/[^\p{L}\d]+/gu, ' ')} `;
  return new Set(Array.from({ length: text.length - 1 }, (_, index) => text.slice(index, index + 2)));
}

function listNames(prefix: string, names: readonly string[]): string {
  const shown = names.slice(0, MAX_LISTED_NAMES).map((name) => name.slice(0, 80));
  return names.length === 0 ? '' : `${prefix} ${shown.join(', ')}${names.length > shown.length ? ', …' : ''}.`;
}
