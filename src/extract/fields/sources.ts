import type { Element } from 'domhandler';
import { GleanerError } from '../../core/errors.ts';
import type { Page } from '../../page/page.ts';
import { getOuterHtml } from '../../page/serialize.ts';
import { getText } from '../../page/text.ts';
import { parseJson } from '../../store/json.ts';
import { compileJsonPath, type JsonPath } from '../json-path.ts';
import { getJsonLdValue } from '../metadata/json-ld.ts';
import { getMetaContent, getMetaContents } from '../metadata/meta-tags.ts';
import { getProduct } from '../product/product.ts';
import { compileRegex, matchRegex } from '../regex.ts';
import type { FieldSource, FieldSpec } from './spec.ts';

/** One item of `each`: an element or a JSON value. The empty scope is the whole page. */
export interface FieldScope {
  element?: Element | undefined;
  json?: unknown;
}

/** The sources whose values are not elements. */
export type DataSource = Exclude<FieldSource, { kind: 'selector' | 'column' }>;

export interface DataContext {
  page: Page;
  scope: FieldScope;
  /** The JSON responses that the page's own requests received. */
  responses: readonly { json?: unknown }[] | undefined;
}

const jsonPaths = new WeakMap<FieldSource, JsonPath>();
const regexes = new WeakMap<FieldSource, RegExp>();

/** Returns up to `limit` values of `source`, which belongs to the field `spec`. */
export function readDataSource(source: DataSource, spec: FieldSpec, context: DataContext, limit: number): unknown[] {
  const { page, scope } = context;
  const label = `Field "${spec.name}"`;
  switch (source.kind) {
    case 'meta':
      return limit === 1 ? [getMetaContent(page, source.name)] : getMetaContents(page, source.name).slice(0, limit);
    case 'jsonld':
      return [getJsonLdValue(page, source.path)];
    case 'product': {
      const product = getProduct(page);
      const value = product?.[source.key] ?? [];
      // Four decimals cannot be mistaken for a digit group in any locale.
      if (spec.type === 'money' && typeof value === 'number') return [`${value.toFixed(4)} ${product!.currency ?? ''}`];
      return [value].flat().slice(0, limit);
    }
    case 'json': {
      const select = jsonPaths.getOrInsertComputed(source, () => compileJsonPath(source.path, label));
      return getJsonRoots(context)
        .flatMap((root) => select(root))
        .slice(0, limit);
    }
    case 'regex':
    case 'rawregex': {
      const regex = regexes.getOrInsertComputed(source, () => compileRegex(source.pattern, 'g', label));
      const matches = matchRegex(regex, getRegexInput(page, scope, source.kind === 'rawregex'), limit);
      return matches.map((match) => (match[1] ?? match[0]).trim());
    }
  }
}

/** Returns the documents that a JSONPath reads: the item, else a JSON page, else the captured responses. */
export function getJsonRoots({ page, scope, responses }: DataContext): unknown[] {
  if ('json' in scope) return [scope.json];
  const document = page.memoize(parsePageJson);
  return document === undefined ? (responses ?? []).flatMap(({ json }) => (json == null ? [] : [json])) : [document];
}

function parsePageJson(page: Page): unknown {
  // Many APIs label their JSON as text or HTML.
  if (page.kind !== 'json') return /^\s*[[{]/.test(page.source) ? parseJson(page.source) : undefined;
  const document = parseJson(page.source);
  if (document !== undefined) return document;
  throw new GleanerError('JSON_PARSE_FAILED', 'The response is declared as JSON, but it is malformed.');
}

function getRegexInput(page: Page, scope: FieldScope, isRaw: boolean): string {
  if (scope.element) return isRaw ? getOuterHtml(scope.element) : getText(scope.element);
  if ('json' in scope) return typeof scope.json === 'string' ? scope.json : JSON.stringify(scope.json);
  return isRaw || page.kind !== 'html' ? page.source : page.memoize(getPageText);
}

function getPageText(page: Page): string {
  return getText(page.document);
}
