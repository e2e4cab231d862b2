import type { Element } from 'domhandler';
import type { FieldExtractor } from '../extract/fields/extractor.ts';
import type { Page } from '../page/page.ts';

export type Captures = Readonly<Record<string, string>>;

/** The runtime input of a compiled manifest node. */
export interface EvaluationContext {
  readonly input: URL;
  readonly captures: Captures;
  /** `@`: the captures, `url` and the stored results. */
  readonly scope: Record<string, unknown>;
  /** `$`: the response or the list item, and otherwise the scope. */
  readonly current: unknown;
  /** The response that page rules and `xml:` paths read. */
  page?: Page;
  /** The record that selectors are relative to. */
  readonly element?: Element;
  readonly extractor?: FieldExtractor;
  /** How a template renders an item that a `find` step chose. */
  readonly labels: Map<unknown, unknown>;
  readonly notes: string[];
}

/** Computes a value; `undefined` is absent. */
export type Evaluator<T = unknown> = (context: EvaluationContext) => T;

export function createEvaluationContext(url: string, captures: Captures): EvaluationContext {
  const scope = { ...captures, url };
  return { input: new URL(url), captures, scope, current: scope, labels: new Map(), notes: [] };
}

/** Returns a copy of `context` with `names` added to its scope. */
export function extendScope(context: EvaluationContext, names: Record<string, unknown>): EvaluationContext {
  const scope = { ...context.scope, ...names };
  return { ...context, scope, current: context.current === context.scope ? scope : context.current };
}

export function setVariable({ scope }: EvaluationContext, name: string | undefined, value: unknown): void {
  if (name === undefined) return;
  // Assignment to `__proto__` would change the prototype.
  Object.defineProperty(scope, name, { value, enumerable: true, writable: true, configurable: true });
}

/** Converts a value to text: `''` for null and undefined, and JSON for objects and arrays. */
export function stringifyValue(value: unknown): string {
  if (value == null) return '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}
