import { type Context, createContext, Script } from 'node:vm';
import { type ErrorCode, GleanerError, getErrorMessage } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';

const labels = new WeakMap<RegExp, string>();
let timeoutRunner: { script: Script; context: Context } | undefined;

/** Compiles a user's regex. `label` names the field that it came from, in this error and in later ones. */
export function compileRegex(pattern: string, flags: string, label: string, code: ErrorCode = 'INPUT_INVALID'): RegExp {
  try {
    const regex = new RegExp(pattern, flags);
    labels.set(regex, label);
    return regex;
  } catch (error) {
    throw new GleanerError(code, `${label}: ${getErrorMessage(error)}. Use JavaScript's regex syntax.`, {
      field: label,
    });
  }
}

/** The first `limit` matches, whether or not the regex has the `g` flag. */
export function matchRegex(regex: RegExp, text: string, limit = Infinity): RegExpExecArray[] {
  return runWithRegexTimeout(regex, () => iterateMatches(regex, text).take(limit).toArray());
}

/** Every match, lazily. Consume it inside `runWithRegexTimeout`. */
export function iterateMatches(regex: RegExp, text: string): IteratorObject<RegExpExecArray, undefined> {
  return text.matchAll(regex.global ? regex : new RegExp(regex, `${regex.flags}g`));
}

/**
 * Runs `work`, which uses `regex`, under the time limit. A call costs about 0.1 ms, so put a loop inside it. The work
 * may be stopped at any point, without `finally` blocks, so it must leave nothing half changed.
 */
export function runWithRegexTimeout<T>(regex: RegExp, work: () => T): T {
  try {
    return runWithTimeout(LIMITS.regexMilliseconds, work);
  } catch (error) {
    const { code, name } = error as NodeJS.ErrnoException;
    if (code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' && name !== 'RangeError') throw error;
    const cause = name === 'RangeError' ? 'ran out of stack' : `ran for over ${LIMITS.regexMilliseconds} ms`;
    const field = labels.get(regex) ?? 'regex';
    const advice = 'Remove nested or leading repetition, such as (a+)+ or .*, or give it less text.';
    throw new GleanerError('LIMIT_EXCEEDED', `${field}: /${regex.source}/ ${cause}. ${advice}`, { field });
  }
}

/** Only a vm timeout can interrupt work that never yields, such as a regex that is backtracking. */
export function runWithTimeout<T>(timeoutMs: number, work: () => T): T {
  timeoutRunner ??= { script: new Script('work()'), context: createContext() };
  const { script, context } = timeoutRunner;
  context.work = work;
  try {
    return script.runInContext(context, { timeout: Math.ceil(timeoutMs) }) as T;
  } finally {
    context.work = undefined;
  }
}
