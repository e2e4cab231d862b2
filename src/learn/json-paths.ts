import { isRecord } from '../core/record.ts';

import { sortByCost, type UrlVariable } from './candidate.ts';
import { computeNameSimilarity, type FieldExample, isScalar, computeRoleCost, normalizeName } from './example.ts';

/** A JSON value with a link to its parent. */
export interface JsonNode {
  value: unknown;
  key: string;
  parent: JsonNode | undefined;
}

/** A JSONPath without its `$`, or one step of it. */
export interface PathCandidate {
  path: string;
  cost: number;
  /** Whether it yields a list, which must then contain one value. */
  isSearch?: boolean;
  /** Whether it selects an item by a variable of the page's URL. */
  usesUrlVariable?: boolean;
  isOneOfMany?: boolean;
}

const nodeCache = new WeakMap<object, JsonNode[]>();
const LABEL_KEY = /\b(?:name|label|title|key|type|kind|code|currency|role|lang|locale)$/;
const FLAG_KEY = /\b(?:primary|default|selected|current|main|latest)\b/;
/** What a filter can hold without escapes. */
const PLAIN_LABEL = /^[\p{L}_ :-]{1,40}$/u;

/** Every value under `root`, parents first. */
export function listJsonNodes(root: unknown): JsonNode[] {
  return typeof root === 'object' && root ? nodeCache.getOrInsertComputed(root, flattenJson) : flattenJson(root);
}

function flattenJson(root: unknown): JsonNode[] {
  const nodes: JsonNode[] = [{ value: root, key: '', parent: undefined }];
  for (const parent of nodes) {
    if (typeof parent.value !== 'object' || parent.value === null) continue;
    for (const [key, value] of Object.entries(parent.value)) nodes.push({ value, key, parent });
  }
  return nodes;
}

/** The nodes from just under the root down to this one. */
export function getJsonAncestry(node: JsonNode): JsonNode[] {
  const ancestry: JsonNode[] = [];
  for (let step = node; step.parent; step = step.parent) ancestry.push(step);
  return ancestry.reverse();
}

export function formatMember(key: string): string {
  return /^[A-Za-z_][\w]*$/.test(key) ? `.${key}` : `['${key.replace(/['\\]/g, '\\$&')}']`;
}

/** Returns paths along `ancestry` that should select the same value on other pages, regardless of array order. */
export function generatePaths(
  ancestry: readonly JsonNode[],
  example: FieldExample,
  variables: readonly UrlVariable[],
): PathCandidate[] {
  const steps = ancestry.map((node, index) => selectStep(node, ancestry[index + 1]?.key, example, variables));
  const roles = Math.max(0, ...ancestry.map(({ key }) => (key.startsWith('__') ? 0 : computeRoleCost(example, key))));
  const joinSteps = (pathSteps: PathCandidate[]): PathCandidate => ({
    path: pathSteps
      .map(({ path }) => path)
      .join('')
      .replace('...', '..'),
    cost: pathSteps.reduce((sum, { cost }) => sum + cost, roles),
    isSearch: pathSteps.some(({ isSearch }) => isSearch),
    usesUrlVariable: pathSteps.some(({ usesUrlVariable }) => usesUrlVariable),
    isOneOfMany: pathSteps.some(({ isOneOfMany }) => isOneOfMany),
  });
  const lastList = steps.findLastIndex(({ cost }) => cost >= 2);
  if (lastList < 1) return [joinSteps(steps)];
  // In a component tree or a query cache, only the last keys belong to the data.
  const createDescent = (cost: number): PathCandidate => ({ path: `${steps[0]!.path}..`, cost, isSearch: true });
  const byId = ancestry.flatMap((node, index) => {
    const variableFilter =
      index > 0 && generateFilters(node, undefined, example, variables).find(({ usesUrlVariable }) => usesUrlVariable);
    return variableFilter ? [joinSteps([createDescent(1), variableFilter, ...steps.slice(index + 1)])] : [];
  });
  const byKeys = steps.length - lastList < 3 ? [] : [joinSteps([createDescent(2.5), ...steps.slice(lastList + 1)])];
  return [joinSteps(steps), ...byId, ...byKeys];
}

function selectStep(
  node: JsonNode,
  nextKey: string | undefined,
  example: FieldExample,
  variables: readonly UrlVariable[],
): PathCandidate {
  const { key } = node;
  const container = node.parent!.value as object;
  const isList = Array.isArray(container);
  const inKey = isList
    ? undefined
    : variables.find(
        ({ value }) => ` ${normalizeName(key)} `.includes(` ${normalizeName(value)} `) && key.includes(value),
      );
  if (!isList && !inKey && !/^\d|\d\d|[:.]\d/.test(key)) return { path: formatMember(key), cost: 0.05 };

  const choices = [
    ...generateFilters(node, nextKey, example, variables),
    isList ? createIndexStep(node, container) : { path: '.*', cost: 2, isSearch: true },
  ];
  if (inKey) {
    const pieces = key.split(inKey.value).map((piece) => JSON.stringify(piece));
    choices.push({
      path: `[?(@property==${pieces.join(`+${inKey.script}+`).replace(/^""\+|\+""$/g, '')})]`,
      cost: 0.5,
      isSearch: true,
      usesUrlVariable: true,
    });
  } else if (!isList && /^[a-z]\w*$/i.test(key) && key.length < 16)
    choices.push({ path: formatMember(key), cost: 1.5 });
  return sortByCost(choices)[0]!;
}

function createIndexStep({ key }: JsonNode, list: unknown[]): PathCandidate {
  return { path: `[${key}]`, cost: list.length === 1 ? 2 : key === '0' ? 4 : 8, isOneOfMany: list.length > 1 };
}

/** Returns filters that select an item by its content: the id in the page's URL, a label, or a flag. */
function generateFilters(
  { value: item, parent }: JsonNode,
  nextKey: string | undefined,
  example: FieldExample,
  variables: readonly UrlVariable[],
): PathCandidate[] {
  if (!isRecord(item)) return [];
  const siblings = Object.values(parent!.value as object).filter(isRecord);
  return Object.entries(item).flatMap(([key, value]): PathCandidate[] => {
    // A cached query is identified by the first element of its key.
    if (key === 'queryKey' && Array.isArray(value) && PLAIN_LABEL.test(String(value[0])))
      return [{ path: `[?(@.queryKey[0]==${JSON.stringify(value[0])})]`, cost: 0.8, isSearch: true }];
    if (!isScalar(value) || siblings.some((other) => other !== item && other[key] === value)) return [];
    const createFilter = (test: string, cost: number): PathCandidate => ({
      path: `[?(@${formatMember(key)}==${test})]`,
      cost,
      isSearch: true,
    });
    const variable = variables.find((candidate) => candidate.value === String(value));
    if (variable)
      return [
        { ...createFilter(variable.script, /id$|slug|sku|handle|key/i.test(key) ? 0.3 : 1), usesUrlVariable: true },
      ];
    if (value === true && FLAG_KEY.test(normalizeName(key)))
      return [{ ...createFilter('true', 1.5), isOneOfMany: siblings.length > 1 }];
    if (key === nextKey || typeof value !== 'string' || !PLAIN_LABEL.test(value) || !LABEL_KEY.test(normalizeName(key)))
      return [];
    const label = JSON.stringify(value);
    if (computeNameSimilarity(example, value) > 0 || /^(?:value|text|content)$/.test(nextKey ?? ''))
      return [createFilter(label, 1 - computeNameSimilarity(example, value))];
    if (/currency|lang|locale/i.test(key)) return [createFilter(label, 1)];
    return /name|title/i.test(key) ? [] : [{ ...createFilter(label, 2.5), isOneOfMany: true }];
  });
}
