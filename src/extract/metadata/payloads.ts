// Decoders for the hydration payloads of web frameworks.

import { LIMITS } from '../../core/limits.ts';
import { isRecord } from '../../core/record.ts';
import { parseJson } from './embedded-json.ts';

/**
 * Decodes the flat array of Nuxt 3 or Remix, in which objects and arrays hold indexes instead of values. Remix also
 * encodes keys, as `_7`. A circular reference becomes null.
 */
export function unflattenPayload(list: unknown, format: 'nuxt' | 'remix'): unknown {
  if (!Array.isArray(list)) return list;
  const built = new Map<unknown, unknown>();
  const resolveIndex = (index: unknown, depth: number): unknown => {
    if (typeof index !== 'number' || index < 0) return null;
    if (depth > LIMITS.nestingDepth) throw new RangeError('Nested too deeply');
    if (!built.has(index)) {
      built.set(index, null);
      built.set(
        index,
        build(list[index], (inner) => resolveIndex(inner, depth + 1)),
      );
    }
    return built.get(index);
  };
  const build = (entry: unknown, resolve: (index: unknown) => unknown): unknown => {
    if (Array.isArray(entry))
      return typeof entry[0] === 'string' ? buildTagged(entry[0], entry.slice(1), resolve) : entry.map(resolve);
    if (!isRecord(entry)) return entry ?? null;
    const resolveKey = (key: string): unknown => (format === 'remix' ? toJsonKey(resolve(Number(key.slice(1)))) : key);
    return Object.fromEntries(Object.entries(entry).map(([key, index]) => [resolveKey(key), resolve(index)]));
  };
  return resolveIndex(0, 0);
}

/**
 * Converts a tagged value (`["Date", …]`, `["Set", …]`, `["Reactive", 3]`) to plain JSON. Remix's tags are single
 * letters.
 */
function buildTagged(tag: string, parts: unknown[], resolve: (index: unknown) => unknown): unknown {
  if (tag === 'Set' || tag === 'S') return parts.map(resolve);
  if (tag === 'Map' || tag === 'M' || tag === 'null') {
    const values = parts.map((part) => (typeof part === 'string' ? part : resolve(part)));
    return Object.fromEntries(
      values.flatMap((key, index) => (index % 2 === 0 ? [[toJsonKey(key), values[index + 1]]] : [])),
    );
  }
  // A promise is resolved in a later chunk; its number is not an index.
  if (tag === 'P' || tag === 'EmptyRef' || tag === 'EmptyShallowRef') return null;
  return typeof parts[0] === 'number' && tag !== 'D' ? resolve(parts[0]) : (parts[0] ?? null);
}

function toJsonKey(value: unknown): string | number {
  if (typeof value === 'string' || typeof value === 'number') return value;
  throw new TypeError('An object key must be a string or a number');
}

/**
 * The rows of a React Server Components stream (Next.js's app router) that hold data, by id. A row is `id:JSON` up to a
 * line feed, or `id:T<length in bytes>,text`. Strings such as `$1f` refer to other rows.
 */
export function readFlightRows(stream: string): Record<string, unknown> {
  const bytes = Buffer.from(stream);
  const rows: [string, unknown][] = [];
  for (let start = 0; start < bytes.length;) {
    const [header, id, length] = /^([\da-f]+):(?:T([\da-f]+),)?/.exec(bytes.toString('latin1', start, start + 32)) ?? [
      '',
    ];
    start += header.length;
    const lineEnd = length ? start + parseInt(length, 16) : bytes.indexOf(0x0a, start);
    const end = lineEnd < 0 ? bytes.length : lineEnd;
    const text = bytes.toString('utf8', start, end);
    const value = length ? text : /^[A-Z]/.test(text) ? undefined : parseJson(text);
    if (id && value !== undefined) rows.push([id, value]);
    start = length ? end : end + 1;
  }
  return Object.fromEntries(rows);
}
