import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { compileBracketQuery, QUOTED_STRING } from './json-path-query.ts';

export interface JsonPath {
  /** Every value that the path selects, in document order. */
  (value: unknown): unknown[];
  /** Whether the path consists of keys and indices alone, and so selects at most one value. */
  readonly single: boolean;
}

export interface JsonPathOptions {
  /**
   * The manifest format's coercions: an index matches a numeric key, an array has a `length` key, and a filter
   * compares loosely with `$`, whose captures are always strings.
   */
  coercesTypes?: boolean;
}

interface PathSegment {
  select(value: unknown, root: unknown): unknown[];
  single: boolean;
  /** Wraps the evaluation of the whole segment in a timeout. */
  withTimeout?: <T>(work: () => T) => T;
}

const BRACKET_TOKEN = new RegExp(`${QUOTED_STRING.source}|[[\\]]`, 'g');
const SINGLE_MEMBER = new RegExp(`^(?:${QUOTED_STRING.source}|-?\\d+)$`);
const CONTROL_ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

const WILDCARD: PathSegment = { select: (value) => (isContainer(value) ? Object.values(value) : []), single: false };
const DESCENDANTS: PathSegment = { select: listContainers, single: false };

/**
 * Compiles an RFC 9535 JSONPath. Keys and indices are read here, so that the common paths load no library. As an
 * extension, a dotted key may be an array index or contain any punctuation: `$.items.0.@type`.
 */
export function compileJsonPath(path: string, label: string, options: JsonPathOptions = {}): JsonPath {
  let segments: PathSegment[];
  try {
    segments = parseSegments(path.trim(), label, options.coercesTypes ?? false);
  } catch (error) {
    throw new GleanerError(
      'JSON_PATH_UNSUPPORTED',
      `${label}: "${path}" is not a JSON path: ${getErrorMessage(error)}. Write it like $.items[0].name or $.items[*].name.`,
    );
  }
  // Each `..` multiplies the values by the depth of the JSON.
  const applySegment = (values: unknown[], segment: PathSegment, root: unknown): unknown[] => {
    const selected: unknown[] = [];
    for (const value of values) {
      for (const child of segment.select(value, root)) selected.push(child);
      if (selected.length <= LIMITS.jsonPathValues) continue;
      const limit = LIMITS.jsonPathValues.toLocaleString('en');
      throw new GleanerError('LIMIT_EXCEEDED', `${label}: "${path}" selects more than ${limit} values. Narrow it.`);
    }
    return selected;
  };
  const select = (root: unknown): unknown[] =>
    segments.reduce(
      (values, segment) =>
        segment.withTimeout?.(() => applySegment(values, segment, root)) ?? applySegment(values, segment, root),
      [root],
    );
  return Object.assign(select, { single: segments.every((segment) => segment.single) });
}

/** `root` and every object and array under it, in depth-first preorder. */
export function listContainers(root: unknown): object[] {
  const containers: object[] = [];
  const stack = [root];
  while (stack.length > 0) {
    const value = stack.pop();
    if (!isContainer(value)) continue;
    containers.push(value);
    for (const child of Object.values(value).reverse()) stack.push(child);
  }
  return containers;
}

function parseSegments(path: string, label: string, coercesTypes: boolean): PathSegment[] {
  if (!path.startsWith('$')) throw new Error('it does not start with $');
  const segments: PathSegment[] = [];
  let rest = path.slice(1);
  while ((rest = rest.trimStart())) {
    const [prefix = '', dots, rawKey = ''] = /^(\.{0,2})([^.[\]]*)/.exec(rest) ?? [];
    const key = rawKey.replace(/[ \t\r\n]+$/, '');
    if (dots === '..') segments.push(DESCENDANTS);
    if (dots && key) {
      const matchesArrays = (coercesTypes && dots === '.') || /^-?\d+$/.test(key);
      segments.push(key === '*' ? WILDCARD : createMemberSegment(key, matchesArrays, true));
      rest = rest.slice(prefix.length);
    } else if (!rawKey && rest[prefix.length] === '[') {
      const end = findClosingBracket(rest);
      segments.push(compileBracket(rest.slice(prefix.length + 1, end).trim(), label, coercesTypes));
      rest = rest.slice(end + 1);
    } else {
      throw new Error(`expected .key or [index] at "${rest}"`);
    }
  }
  return segments;
}

function findClosingBracket(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(BRACKET_TOKEN)) {
    if (token === '[') depth++;
    if (token === ']' && --depth === 0) return index;
  }
  throw new Error('a [ is never closed');
}

function compileBracket(selectors: string, label: string, coercesTypes: boolean): PathSegment {
  if (selectors === '*') return WILDCARD;
  if (!SINGLE_MEMBER.test(selectors)) return { ...compileBracketQuery(selectors, label, coercesTypes), single: false };
  return /^['"]/.test(selectors)
    ? createMemberSegment(unquoteString(selectors), coercesTypes, true)
    : createMemberSegment(selectors, true, coercesTypes);
}

function unquoteString(quoted: string): string {
  return quoted
    .slice(1, -1)
    .replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_, hex: string | undefined, character: string) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (CONTROL_ESCAPES[character] ?? character),
    );
}

function createMemberSegment(key: string, matchesArrays: boolean, matchesObjects: boolean): PathSegment {
  const select = (value: unknown): unknown[] => {
    if (!isContainer(value) || !(Array.isArray(value) ? matchesArrays : matchesObjects)) return [];
    const ownKey = Array.isArray(value) && key.startsWith('-') ? String(value.length + Number(key)) : key;
    return Object.hasOwn(value, ownKey) ? [(value as Record<string, unknown>)[ownKey]] : [];
  };
  return { select, single: true };
}

function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
