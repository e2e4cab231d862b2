import { createRequire } from 'node:module';
import { decodeHTMLStrict } from 'entities/decode';
import type * as JsonRepair from 'jsonrepair';
import { LIMITS } from '../../core/limits.ts';
import { isRecord } from '../../core/record.ts';
import { parseJsonLossless } from '../../store/json.ts';
import { runWithTimeout } from '../regex.ts';

/** The closing quote is optional, so that matching never restarts inside an unterminated string. */
const STRING = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"?`;
const STRING_OR_BRACKET = new RegExp(String.raw`${STRING}|[{}[\]]`, 'g');
const STRING_OR_WRAPPER = new RegExp(String.raw`(${STRING})|<!\[CDATA\[|\]\]>|^\s*<!--`, 'g');
const STRING_OR_SYNTAX_ERROR = new RegExp(String.raw`${STRING}|:(?=\s*[,}])|,(?=\s*[}\]])`, 'g');

/** Per-page size and time budget for jsonrepair, whose run time can be cubic. */
export class RepairBudget {
  #characters: number = LIMITS.repairChars;
  #milliseconds: number = LIMITS.repairMilliseconds;

  /** Returns undefined if the budget is exhausted. Throws on timeout or if `json` cannot be repaired. */
  repair(json: string): string | undefined {
    if (json.length > this.#characters || this.#milliseconds <= 0) return undefined;
    this.#characters -= Math.max(json.length, 500);
    const { jsonrepair } = createRequire(import.meta.url)('jsonrepair') as typeof JsonRepair;
    const startedAt = performance.now();
    try {
      return runWithTimeout(this.#milliseconds, () => jsonrepair(json));
    } finally {
      this.#milliseconds -= performance.now() - startedAt;
    }
  }
}

/** Parses strict JSON. Returns undefined on a syntax error or an exceeded limit. */
export function parseJson(text: string): unknown {
  try {
    return parseJsonLossless(text);
  } catch {
    return undefined;
  }
}

export function parseNumberLiteral(source: string): number | string {
  const number = Number(source);
  return /^-?\d+$/.test(source) && !Number.isSafeInteger(number) ? source : number;
}

/** Parses JSON as templates emit it: in CDATA or comments, concatenated, or with raw line breaks or trailing commas. */
export function parseLenientJson(source: string, budget = new RepairBudget()): unknown[] {
  const strict = parseJson(source);
  if (strict !== undefined) return [strict];
  if (source.length > LIMITS.malformedJsonChars) return [];
  const unwrapped = source.replace(STRING_OR_WRAPPER, '$1');
  const text = /^[\s[{]{1,200}&(?:quot|#34);/.test(unwrapped) ? decodeHTMLStrict(unwrapped) : unwrapped;
  const values = splitTopLevelValues(text).map(
    (part) => parseJson(fixCommonErrors(part)) ?? repairAndParse(fixCommonErrors(part), budget),
  );
  if (values.length > 0 && !values.includes(undefined)) return values;
  // An unescaped quote, as in `5" lamp`, breaks bracket matching. Truncated JSON is not completed.
  const whole = /[}\]]$/.test(text.trimEnd()) ? repairAndParse(text, budget) : undefined;
  return (whole === undefined ? values : [whole]).filter((value) => value !== undefined);
}

function splitTopLevelValues(text: string): string[] {
  const parts: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === '{' || token === '[') {
      if (depth++ === 0) start = index;
    } else if ((token === '}' || token === ']') && depth > 0 && --depth === 0) parts.push(text.slice(start, index + 1));
  }
  return parts;
}

/**
 * Fixes unambiguous errors: a missing value, a trailing comma, and a control character or lone backslash in a string.
 */
function fixCommonErrors(json: string): string {
  return json.replace(STRING_OR_SYNTAX_ERROR, (token) => {
    if (token === ':') return ':null';
    if (token === ',') return '';
    // oxlint-disable-next-line no-control-regex
    return token.replace(/\\(?:["\\/bfnrt']|u[\da-f]{4})|[\\\0-\x1f]/gi, (text) => {
      if (text === "\\'") return "'";
      return text.length > 1 ? text : JSON.stringify(text).slice(1, -1);
    });
  });
}

function repairAndParse(json: string, budget: RepairBudget): unknown {
  try {
    const repaired = budget.repair(json);
    if (repaired === undefined) return undefined;
    // A new null means that the repair guessed: `"price": 1,299` becomes `"price": 1, "299": null`.
    return repaired.split('null').length > json.split('null').length ? undefined : parseJson(repaired);
  } catch {
    return undefined;
  }
}

/**
 * True if `value` is within the nesting limit and its serialized size is linear in `sourceLength`. Shared references
 * can otherwise expand exponentially.
 */
export function isWithinLimits(value: unknown, sourceLength: number): boolean {
  let remainingSize = 10_000 + 20 * sourceLength;
  const checkValue = (part: unknown, depth: number): boolean => {
    remainingSize -= typeof part === 'string' ? part.length + 1 : 1;
    if (remainingSize < 0 || depth > LIMITS.nestingDepth) return false;
    if (Array.isArray(part)) return part.every((item) => checkValue(item, depth + 1));
    return (
      !isRecord(part) || Object.keys(part).every((key) => checkValue(key, depth) && checkValue(part[key], depth + 1))
    );
  };
  return checkValue(value, 0);
}
