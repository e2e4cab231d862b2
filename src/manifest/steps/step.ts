import { isBlank } from '../../core/record.ts';
import { type EvaluationContext, type Evaluator } from '../evaluation-context.ts';
import { compileOptionalScopePath } from '../language/path.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { ManifestClient } from '../requests/manifest-client.ts';
import { compileUrlFrom, compileUrlTemplate } from '../requests/url-template.ts';

/** Stores its result in the scope. A step that resolves to `{ result }` ends the run. */
export type ManifestStep = (context: EvaluationContext, client: ManifestClient) => Promise<{ result: unknown } | void>;

/** Compiles `when` and `unless`, of a step or an endpoint. */
export function compileCondition(node: ManifestNode): Evaluator<boolean> {
  const when = compileOptionalScopePath(node, 'when');
  const unless = compileOptionalScopePath(node, 'unless');
  return (context) => (!when || !isBlank(when(context))) && isBlank(unless?.(context));
}

/** Compiles `urlFrom`, or else `url`. An endpoint may also be its template alone. */
export function compileStepUrl(node: ManifestNode): Evaluator<string | undefined> {
  const templateNode = typeof node.value === 'string' ? node : node.getChild('url');
  const template = templateNode.exists ? compileUrlTemplate(templateNode) : undefined;
  const stored = node.has('urlFrom') ? compileUrlFrom(node.getChild('urlFrom')) : undefined;
  const stripsFormat = node.getBoolean('stripTranscriptFormat');
  if (!template && !stored) node.warn('This has neither url nor urlFrom, so it has nothing to fetch.');
  return (context) => {
    const url = (stored?.(context) ?? template?.(context))?.href;
    return stripsFormat ? url?.replace('&fmt=srv3', '') : url;
  };
}
