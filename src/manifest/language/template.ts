import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue, type EvaluationContext, type Evaluator } from '../evaluation-context.ts';
import { compileScopePath } from './path.ts';
import { composeTransforms, compileTransform, getTransformName, type ValueTransform } from './transforms.ts';

/** One `{{key|filter}}` of a template. */
export interface TemplatePlaceholder {
  key: string;
  filters: string[];
  /** The template's literal text up to here. */
  before: string;
}

export type TemplatePart = string | TemplatePlaceholder;

/** `{value}` belongs to the `switch` filter; no other brace may occur in a placeholder. */
export const PLACEHOLDER = /\{\{((?:\{value\}|[^{}])+)\}\}/;

export function parseTemplate(text: string): TemplatePart[] {
  let before = '';
  return text.split(PLACEHOLDER).map((piece, index) => {
    if (index % 2 === 0) {
      before += piece;
      return piece;
    }
    const [key = '', ...filters] = piece.split('|').map((word) => word.trim());
    return { key, filters: filters.filter(Boolean), before };
  });
}

export function compileTemplate(text: string, node: ManifestNode): Evaluator<string> {
  return joinParts(parseTemplate(text), (placeholder) => compilePlaceholder(placeholder, node));
}

export function joinParts(
  parts: TemplatePart[],
  compile: (placeholder: TemplatePlaceholder) => Evaluator<string>,
): Evaluator<string> {
  const pieces = parts.map((part) => (typeof part === 'string' ? () => part : compile(part)));
  return (context) => pieces.reduce((text, piece) => text + piece(context), '');
}

/** `escape` sees the value, but not the text that the manifest's own `switch` or `default` puts around it. */
export function compilePlaceholder(
  placeholder: TemplatePlaceholder,
  node: ManifestNode,
  escape?: ValueTransform,
): Evaluator<string> {
  const read = compilePlaceholderValue(placeholder, node, escape);
  return (context) => renderValue(read(context), node);
}

export function compilePlaceholderValue(
  { key, filters }: TemplatePlaceholder,
  node: ManifestNode,
  escape?: ValueTransform,
): Evaluator {
  const read = compileScopePath(key, node);
  const transforms = filters.map((filter) => compileTransform(filter, node));
  const firstAuthored = filters.findIndex((filter) => ['switch', 'default'].includes(getTransformName(filter)));
  if (escape) transforms.splice(firstAuthored < 0 ? filters.length : firstAuthored, 0, escape);
  const transform = composeTransforms(transforms);
  return (context) => {
    const value = read(context);
    return transform(context.labels.get(value) ?? value, context);
  };
}

export function isEncodingFilter(filter: string): boolean {
  return ['encodeURIComponent', 'encodePathSegments'].includes(getTransformName(filter));
}

/** Whether `key` holds untrusted text from the input URL. */
export function isCaptured(key: string, { captures, scope }: EvaluationContext): boolean {
  const name = key.replace(/^[$@]\./, '');
  return Object.hasOwn(captures, name) && scope[name] === captures[name];
}

function renderValue(value: unknown, { dialect }: ManifestNode): string {
  return typeof value === 'object' && dialect === 'workflow' ? '' : stringifyValue(value);
}
