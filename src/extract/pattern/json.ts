import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import { parseJsonLossless } from '../../store/json.ts';
import { compileJsonPath } from '../json-path.ts';
import { truncateText } from '../truncate.ts';

export type JsonPathQuery = string | { name?: string; path: string };

export interface JsonPathResult {
  /** As given, or the last key of the path. */
  name: string | undefined;
  path: string;
  values: unknown[];
  /** Set if `length` truncated a string in `values`. */
  truncated?: true;
}

/** Validates `queries` and returns a function that evaluates them on a JSON text. */
export function compileJsonPaths(queries: readonly JsonPathQuery[]): (json: string) => JsonPathResult[] {
  const compiled = queries.map((query, index) => {
    const { path, name = /([\p{L}_@][\p{L}\p{N}_@-]*)['"]?\]?(?:\[[\d*-]+\])*$/u.exec(path)?.[1] } =
      typeof query === 'string' ? { path: query } : query;
    return { name, path, select: compileJsonPath(path, `jsonPaths[${index}]`) };
  });
  return (json) => {
    const root = parseJsonSource(json);
    const results = compiled.map(({ name, path, select }) => ({ name, path, values: select(root) }));
    if (results.some(({ values }) => values.length > 0)) return results;
    const keys = typeof root === 'object' && root && !Array.isArray(root) ? Object.keys(root).slice(0, 20) : [];
    const hint =
      keys.length > 0 ? `Its keys start with: ${truncateText(keys.join(', '), 500)}.` : 'Try $ to see it all.';
    throw new GleanerError(
      'JSON_PATH_NO_MATCH',
      `Nothing in the JSON matches ${results.map(({ path }) => path).join(', ')}. ${hint}`,
    );
  };
}

/** Returns every primitive in `values`, one per line. */
export function joinLeafValues(values: unknown[]): string {
  const leaves: string[] = [];
  const pending = values.toReversed();
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== 'object' || value === null) leaves.push(String(value));
    else for (const child of Object.values(value).reverse()) pending.push(child);
  }
  return leaves.join('\n');
}

export function truncateStrings(results: JsonPathResult, maxLength = Infinity): JsonPathResult {
  if (maxLength === Infinity) return results;
  let truncated = false;
  const json = JSON.stringify(results.values, (_key, value: unknown) => {
    if (typeof value !== 'string' || value.length <= maxLength) return value;
    truncated = true;
    return truncateText(value, maxLength);
  });
  return truncated ? { ...results, values: JSON.parse(json) as unknown[], truncated } : results;
}

function parseJsonSource(json: string): unknown {
  try {
    return parseJsonLossless(json);
  } catch (error) {
    if (error instanceof GleanerError) throw error;
    const next = 'Remove jsonPaths and sourceFormat, or name a JSON source.';
    throw new GleanerError('JSON_PARSE_FAILED', `The source is not JSON: ${getErrorMessage(error)}. ${next}`);
  }
}
