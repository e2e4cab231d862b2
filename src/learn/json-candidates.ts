import { getAppState } from '../extract/metadata/app-state.ts';
import { getJsonLd, getTypes } from '../extract/metadata/json-ld.ts';
import { SALE_PRICE_NAME } from '../manifest/rules/sole.ts';
import type { Page } from '../page/page.ts';
import { isRecord } from '../core/record.ts';

import type { UrlVariable, RuleCandidate, PageSource, DataSource } from './candidate.ts';
import {
  computeNameSimilarity,
  type FieldExample,
  type ValueMatch,
  matchValue,
  isScalar,
  computeRoleCost,
  normalizeName,
} from './example.ts';
import { type JsonNode, formatMember, listJsonNodes, generatePaths, getJsonAncestry } from './json-paths.ts';

const MAX_LEAVES = 50;
/** Keys that describe the response, and not its subject. */
const PAGING = /^(?:per page|page(?: size)?|limit|offset|version|status|position|index|width|height)$/;
/** Entities that have their own name, id and rating. */
const OTHER_PARTY = /\b(?:vendor|seller|shop|store|site|brand|category|user|viewer|author|seo|analytics|tracking)\b/;
const SUBJECT = /\b(?:product|item|article|post|listing|detail|props|data|state|next|nuxt)\b/;
const SITE_TYPE = /List|Organization|WebSite/;

export interface LeafMatch extends ValueMatch {
  node: JsonNode;
}

/** The JSON of an API's response, or the state that a page embeds. */
export function getSourceJson(source: DataSource): unknown {
  return source.kind === 'api' ? source.json : getAppState(source.page);
}

/** Returns the `nodes` whose value matches `example`, with a cost from their keys. */
export function findMatchingLeaves(nodes: readonly JsonNode[], example: FieldExample, page: Page): LeafMatch[] {
  // Such a value occurs anywhere by coincidence.
  const isCommon = /^(?:.{1,2}|true|false)$/.test(example.normalized);
  const leaves = nodes.flatMap((node) => {
    const match = isScalar(node.value) && matchValue(example, node.value, page);
    if (!match) return [];
    const container = node.parent?.value;
    const label =
      isRecord(container) && node.key === 'value' ? Object.values(container).filter(isScalar).join(' ') : '';
    const nameSimilarity = Math.max(
      computeNameSimilarity(example, node.key),
      computeNameSimilarity(example, `${node.parent?.key} ${label}`) / 1.5,
    );
    if (match.requiresNamedKey && nameSimilarity === 0) return [];
    const isCoincidence = nameSimilarity === 0 && (isCommon || match.transforms.includes('divide:100'));
    const owner = OTHER_PARTY.exec(normalizeName(node.parent?.key ?? ''))?.[0];
    const belongsToOtherEntity =
      (owner && computeNameSimilarity(example, owner) === 0) ||
      (nameSimilarity === 0 && PAGING.test(normalizeName(node.key)));
    // If the reduced price equals the price here, it is the final price on every page.
    const isFinal = example.name.toLowerCase() === 'price' && SALE_PRICE_NAME.test(normalizeName(node.key));
    const cost =
      match.cost +
      (isFinal ? -0.1 : 1.5 * (1 - nameSimilarity)) +
      (isCoincidence ? 2 : 0) +
      (belongsToOtherEntity ? 2 : 0);
    return [{ ...match, node, cost }];
  });
  return leaves.sort((left, right) => left.cost - right.cost).slice(0, MAX_LEAVES);
}

/** Returns the rules that extract `example` from a source's JSON. */
export function generateJsonCandidates(
  source: DataSource,
  example: FieldExample,
  variables: readonly UrlVariable[],
  page: Page,
): RuleCandidate[] {
  const isApi = source.kind === 'api';
  const path = isApi ? source.request.urlTemplate.replace(/^\w+:..[^/]*|_next|\{\{.*?\}\}|\?.*/g, '') : '';
  const base = 0.3 + computeRoleCost(example, path) - computeNameSimilarity(example, path) / 2;
  const nodes = listJsonNodes(getSourceJson(source));
  const keys =
    isApi && !source.isPageDependent
      ? variables
      : [...variables, ...findSelectionVariables(nodes, isApi ? `$.${source.name}` : '$')];
  // A value more probably belongs to the page if it is near the page's id, or under a key for the page's subject.
  const computeContextCost = (node: JsonNode): number => {
    const ancestry = getJsonAncestry(node);
    const nearbyValues = [nodes[0]!, ...ancestry].slice(-3, -1).flatMap(({ value }) => Object.values(value as object));
    // Globals other than a framework's mostly belong to trackers, and are unstable.
    const globalCost = isApi || ancestry[0]!.key.startsWith('__') ? 0 : 1;
    if (variables.some(({ value }) => nearbyValues.some((other) => isScalar(other) && String(other) === value)))
      return globalCost - 0.4;
    return isApi || ancestry.some(({ key }) => SUBJECT.test(normalizeName(key))) ? globalCost : 2;
  };
  return findMatchingLeaves(nodes, example, page).flatMap(({ node, transforms, cost }) =>
    generatePaths(getJsonAncestry(node), example, keys)
      .filter((route) => !isApi || source.isPageDependent || route.usesUrlVariable)
      .map((route) => ({
        source,
        rule: isApi ? route.path : { state: route.path.replace(/^\./, '') },
        ...getPricePaths(node, route.path, example),
        transforms: route.isSearch ? ['sole', ...transforms] : transforms,
        cost: base + cost + route.cost + (route.usesUrlVariable ? -0.4 : computeContextCost(node)),
        isOneOfMany: route.isOneOfMany,
      })),
  );
}

/** Returns keys such as `selectedVariantId`, which select an item as a URL variable does. */
function findSelectionVariables(nodes: readonly JsonNode[], root: string): UrlVariable[] {
  return nodes.flatMap((node) => {
    if (!isScalar(node.value) || !/^(?:selected|current|default|active)\w*id$/i.test(node.key)) return [];
    const script =
      root +
      getJsonAncestry(node)
        .map(({ key }) => formatMember(key))
        .join('');
    return script.includes('[') ? [] : [{ value: String(node.value), template: '', script }];
  });
}

/** `salePrice: null` next to `price` implies that other pages show the sale price instead, and the reverse. */
export function getPricePaths(
  { key, parent }: JsonNode,
  path: string,
  example: FieldExample,
): Pick<RuleCandidate, 'paths'> {
  if (computeNameSimilarity(example, 'price') < 1 || !path.endsWith(formatMember(key))) return {};
  const getSiblingPath = (name: string): string => path.slice(0, -formatMember(key).length) + formatMember(name);
  const siblings = Object.entries(parent!.value as object);
  const [sale] = siblings.find(([name, value]) => value === null && SALE_PRICE_NAME.test(normalizeName(name))) ?? [];
  if (sale) return { paths: [getSiblingPath(sale), path] };
  const [regular] = siblings.find(([name]) => /^(?:(?:base|regular|list) )?price$/.test(normalizeName(name))) ?? [];
  return regular && SALE_PRICE_NAME.test(normalizeName(key)) ? { paths: [path, getSiblingPath(regular)] } : {};
}

/**
 * Returns the rules that extract `example` from JSON-LD. With `sole`, they yield nothing if a page has conflicting
 * values.
 */
export function generateJsonLdCandidates(source: PageSource, example: FieldExample): RuleCandidate[] {
  const nodes = listJsonNodes(getJsonLd(source.page));
  const getType = ({ value }: JsonNode): string | undefined => (isRecord(value) ? getTypes(value)[0] : undefined);
  return findMatchingLeaves(nodes, example, source.page).flatMap(({ node, transforms, cost }) => {
    const ancestry = getJsonAncestry(node);
    const start = ancestry.findIndex(getType);
    if (start < 0) return [];
    const type = getType(ancestry[start]!)!;
    const steps = ancestry.slice(start + 1);
    const keys = steps.filter((step) => step === node || !Array.isArray(step.parent!.value)).map(({ key }) => key);
    const isOneOfMany =
      nodes.filter((other) => getType(other) === type).length > 1 ||
      steps.some(({ value }) => Array.isArray(value) && value.length > 1);
    const isElsewhere = SITE_TYPE.test(type) || keys.includes('additionalProperty');
    const risk =
      (isOneOfMany ? 1 : 0) + (isElsewhere ? 4 : 0) + computeRoleCost(example, keys.join(' ')) + keys.length / 20;
    return [
      { source, rule: { jsonLd: [type, ...keys].join('.'), sole: true }, transforms, cost: cost + risk, isOneOfMany },
    ];
  });
}
