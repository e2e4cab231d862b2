import { createRequire } from 'node:module';
import type * as JsonP3 from 'json-p3';
import type * as JsonPathPlus from 'jsonpath-plus';
import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { compileRegex, runWithRegexTimeout } from './regex.ts';

const require = createRequire(import.meta.url);

export const QUOTED_STRING = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"/;

const STRING_LITERALS = new RegExp(QUOTED_STRING, 'g');
/** Strict equality, jsonpath-plus's variables, a method call, arithmetic, or a comparison of `.length`. */
const SCRIPT_SYNTAX =
  /[=!]==|@(?:property|parent|path)|\.\w+\(|\.\$|\b(?:typeof|undefined)\b|(?<![eE])\+|\s[-*/]\s|%|\.length\s*[<>=!]/;
const RFC_FUNCTION_CALL = /(?<![.\w])(?:length|count|match|search|value)\(/;

type Selector = (value: unknown, root: unknown) => unknown[];

interface BracketQuery {
  select: Selector;
  withTimeout?: <T>(work: () => T) => T;
}

/**
 * Compiles the slice, union or filter between a path's brackets. json-p3 evaluates RFC 9535, and jsonpath-plus a
 * filter that uses JavaScript syntax, such as `?(@.name.startsWith('a'))`.
 */
export function compileBracketQuery(source: string, label: string, coercesTypes: boolean): BracketQuery {
  const selectors = source.replace(new RegExp(`${QUOTED_STRING.source}|@root`, 'g'), (token) =>
    token === '@root' ? '$' : token,
  );
  const code = selectors.replace(STRING_LITERALS, "''");
  const isScript =
    code.startsWith('?') &&
    !RFC_FUNCTION_CALL.test(code) &&
    (SCRIPT_SYNTAX.test(code) || (coercesTypes && /[=!]=\s*\$|\$[\w.[\]']*\s*[=!]=/.test(code)));
  const select = isScript ? compileScriptFilter(selectors.slice(1)) : compileRfcSelectors(selectors, label);
  if (!/(?:match|search|\.\w+)\(|\.\./.test(code)) return { select };
  // The filter may run a regex or a nested descent. This regex only names the field in the timeout error.
  const regex = compileRegex('…', '', label);
  return { select, withTimeout: (work) => runWithRegexTimeout(regex, work) };
}

function compileRfcSelectors(selectors: string, label: string): Selector {
  const { JSONPathEnvironment, JSONPathError, JSONPathNode } = require('json-p3') as typeof JsonP3;
  const environment = new JSONPathEnvironment({ maxRecursionDepth: LIMITS.nestingDepth });
  const [segment] = environment.compile(`$[${selectors}]`).segments;
  return (value, root) => {
    try {
      const parent = new JSONPathNode(value as JsonP3.JSONValue, [], root as JsonP3.JSONValue);
      return segment!.resolve([parent]).map((node) => node.value);
    } catch (error) {
      throw error instanceof JSONPathError ? new GleanerError('LIMIT_EXCEEDED', `${label}: ${error.message}`) : error;
    }
  };
}

function compileScriptFilter(expression: string): Selector {
  const { JSONPath } = require('jsonpath-plus') as typeof JsonPathPlus;
  const select: Selector = (json, root) =>
    typeof json === 'object' && json !== null
      ? (JSONPath({ path: `$[?(${expression})]`, json, sandbox: { $: root }, ignoreEvalErrors: true }) as unknown[])
      : [];
  // jsonpath-plus parses a filter when it first meets an item, so one item surfaces a syntax error now.
  select([{}], {});
  return select;
}
