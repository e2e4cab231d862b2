import { validateHeaderName, validateHeaderValue } from 'node:http';
import { GleanerError } from '../../core/errors.ts';
import type { HttpRequest } from '../../fetch/types.ts';
import { isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type Evaluator } from '../evaluation-context.ts';
import { createListEvaluator, createObjectEvaluator } from '../language/projection.ts';
import {
  compilePlaceholder,
  compilePlaceholderValue,
  compileTemplate,
  isEncodingFilter,
  joinParts,
  parseTemplate,
} from '../language/template.ts';
import { compileUrlTemplate } from './url-template.ts';

const JSON_SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?)$/;

/** Compiles a `request` map. */
export function compileRequest(node: ManifestNode): Evaluator<HttpRequest> {
  const buildUrl = compileUrlTemplate(node.getChild('urlTemplate'));
  const passthroughNames = node.getStrings('queryPassthrough');
  const parameters = node.getChild('queryParams').mapEntries(compileParameter);
  const method = node.getString('method') ?? 'GET';
  const body = node.has('bodyTemplate') ? compileBody(node.getChild('bodyTemplate')) : undefined;
  const headers = { ...(body && { 'content-type': 'application/json' }), ...readHeaders(node) };
  return (context) => {
    const url = buildUrl(context);
    if (!url) throw createMissingUrlError(node);
    for (const name of passthroughNames) {
      const value = context.input.searchParams.getAll(name).at(-1);
      if (value) url.searchParams.set(name, value);
    }
    for (const [name, parameter] of parameters) url.searchParams.set(name, parameter(context));
    return { url: url.href, method, headers, body: body?.(context) };
  };
}

export function createMissingUrlError({ label }: ManifestNode): GleanerError {
  return new GleanerError('EXTRACTION_FAILED', `${label} has no URL: the value that should supply it is absent.`);
}

/** The map's `headers`, with names in lower case. */
export function readHeaders(node: ManifestNode): Record<string, string> {
  const headers = node.getChild('headers').mapEntries((header, name) => {
    const value = stringifyValue(header.value);
    if (/auth|token|cookie|secret|key/i.test(name)) {
      header.reject(`A manifest may not set the credential header "${name}". Put it under tokens in config.yaml.`);
    }
    try {
      validateHeaderName(name);
      validateHeaderValue(name, value);
    } catch {
      header.reject(`The header "${name}" holds a character that HTTP does not allow. Remove it.`);
    }
    return value;
  });
  return Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value]));
}

/** Compiles a JSON body that is written as text, or as a map whose strings are templates. */
export function compileBody(node: ManifestNode): Evaluator<string> {
  if (typeof node.value === 'string') return compileBodyText(node.value, node);
  const body = compileNested(node);
  return (context) => JSON.stringify(body(context) ?? {});
}

function compileParameter(node: ManifestNode): Evaluator<string> {
  // The query is encoded as a whole, so an encoding filter would do it a second time.
  return joinParts(parseTemplate(stringifyValue(node.value)), (placeholder) =>
    compilePlaceholder(
      { ...placeholder, filters: placeholder.filters.filter((filter) => !isEncodingFilter(filter)) },
      node,
    ),
  );
}

function compileNested(node: ManifestNode): Evaluator {
  const { value } = node;
  if (typeof value === 'string') return compileTemplate(value, node);
  if (Array.isArray(value)) return createListEvaluator(node.getItems().map(compileNested));
  return isRecord(value) ? createObjectEvaluator(node.mapEntries(compileNested)) : () => value;
}

/** Each value stays one JSON value, or one part of a string, whatever it holds. */
function compileBodyText(text: string, node: ManifestNode): Evaluator<string> {
  return joinParts(parseTemplate(text), (placeholder) => {
    const before = placeholder.before.trim();
    const read = compilePlaceholderValue(placeholder, node);
    if (!/^[[{"]/.test(before)) return (context) => stringifyValue(read(context));
    const isInString = before.replace(/\\./g, '').split('"').length % 2 === 0;
    if (isInString) return (context) => JSON.stringify(stringifyValue(read(context))).slice(1, -1);
    return (context) => {
      const value = read(context) ?? null;
      if (typeof value !== 'string') return JSON.stringify(value);
      const items = before.endsWith('[') ? value.split(',') : [value];
      return items.every((item) => JSON_SCALAR.test(item.trim())) ? value : JSON.stringify(value);
    };
  });
}
