import { decodeHTMLStrict } from 'entities/decode';
import { getElementsByTagName } from '../../page/elements.ts';
import { getAttribute } from '../../page/nodes.ts';
import type { Page } from '../../page/page.ts';
import { getRawText } from '../../page/text.ts';
import { isRecord } from '../../core/record.ts';
import { isWithinLimits, parseLenientJson, RepairBudget } from './embedded-json.ts';

export type JsonLdNode = Record<string, unknown>;

/** Bounds each lookup on a page that gives thousands of nodes one `@id`. */
const MAX_NODES_PER_ID = 20;

interface JsonLdGraph {
  /** Every object at any depth, in document order. */
  nodes: JsonLdNode[];
  byId: Map<unknown, JsonLdNode[]>;
}

/** Returns the top-level objects of the page's JSON-LD blocks. Unparseable blocks are skipped. */
export function getJsonLd(page: Page): JsonLdNode[] {
  return page.memoize(readBlocks);
}

/**
 * Returns the value at `Type.path` of the first node of that type (`*` for any) that has one. A numeric segment indexes
 * an array.
 */
export function getJsonLdValue(page: Page, path: string): unknown {
  const [type = '', ...keys] = stripSchemaPrefix(path).split('.');
  const expectedType = type.toLowerCase();
  const hasExpectedType = (node: JsonLdNode): boolean =>
    type === '*' || getTypes(node).some((name) => name.toLowerCase() === expectedType);
  const value = resolvePath(page, page.memoize(readGraph).nodes.filter(hasExpectedType), keys)[0];
  return Array.isArray(value) ? value.map((item) => unwrapValue(page, item)) : unwrapValue(page, value);
}

/** Every `@type` on the page, sorted. */
export function getJsonLdTypes(page: Page): string[] {
  return [...new Set(page.memoize(readGraph).nodes.flatMap(getTypes))].sort();
}

/** Returns the non-empty values at `keys` below `start`, following arrays and `@id` references. */
export function resolvePath(page: Page, start: unknown[], keys: string[]): unknown[] {
  return keys.reduce((values, key) => {
    const found = /^\d+$/.test(key)
      ? values.map((value) => [value].flat()[Number(key)])
      : expandReferences(page, values.flat()).map((node) => (Object.hasOwn(node, key) ? node[key] : undefined));
    return found.filter((value) => value != null && value !== '' && !(Array.isArray(value) && value.length === 0));
  }, start);
}

/** Returns each node, followed by the other nodes with the same `@id`. */
function expandReferences(page: Page, values: unknown[]): JsonLdNode[] {
  const { byId } = page.memoize(readGraph);
  const nodes = new Set<JsonLdNode>();
  const ids = new Set<unknown>();
  for (const value of values.filter(isRecord)) {
    nodes.add(value);
    const id = value['@id'];
    if (!ids.has(id)) for (const other of byId.get(id)?.slice(0, MAX_NODES_PER_ID) ?? []) nodes.add(other);
    ids.add(id);
  }
  return [...nodes];
}

/** Unwraps `{"@value": …}` and dereferences a bare `@id` reference. */
export function unwrapValue(page: Page, value: unknown): unknown {
  if (!isRecord(value)) return value;
  if ('@value' in value) return value['@value'];
  return (isReference(value) && page.memoize(readGraph).byId.get(value['@id'])?.[0]) || value;
}

function isReference(node: JsonLdNode): boolean {
  return Object.keys(node).every((key) => key.startsWith('@'));
}

export function getTypes(node: JsonLdNode): string[] {
  const type = node['@type'];
  if (typeof type === 'string') return [stripSchemaPrefix(type)];
  return Array.isArray(type) ? type.filter((name) => typeof name === 'string').map(stripSchemaPrefix) : [];
}

export function stripSchemaPrefix(name: string): string {
  return name.replace(/^(?:https?:\/\/(?:www\.)?schema\.org\/|schema:)/, '');
}

function readBlocks(page: Page): JsonLdNode[] {
  const budget = new RepairBudget();
  return getElementsByTagName(page, 'script')
    .filter((script) => /^\s*application\/ld\+json/i.test(getAttribute(script, 'type') ?? ''))
    .flatMap((script) => {
      const text = getRawText(script);
      const values = parseLenientJson(text, budget).filter((value) => isWithinLimits(value, text.length));
      return (/&|\\u0026/.test(text) ? values.map(decodeEntities) : values).flat(2).filter(isRecord);
    });
}

/**
 * Templates often HTML-escape JSON-LD strings. Only references with a semicolon are decoded, so query strings are
 * unchanged.
 */
function decodeEntities(value: unknown): unknown {
  if (typeof value === 'string') return value.includes('&') ? decodeHTMLStrict(value) : value;
  if (typeof value !== 'object' || value === null) return value;
  const container = value as JsonLdNode;
  for (const key of Object.keys(container)) container[key] = decodeEntities(container[key]);
  return container;
}

function readGraph(page: Page): JsonLdGraph {
  const graph: JsonLdGraph = { nodes: [], byId: new Map() };
  const visit = (value: unknown): void => {
    if (Array.isArray(value)) return value.forEach(visit);
    if (!isRecord(value)) return;
    graph.nodes.push(value);
    const id = value['@id'];
    if (typeof id === 'string' && id !== '' && !isReference(value)) graph.byId.getOrInsert(id, []).push(value);
    for (const key in value) if (key !== '@context') visit(value[key]);
  };
  visit(getJsonLd(page));
  return graph;
}
