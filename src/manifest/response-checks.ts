import { type ErrorCode, GleanerError } from '../core/errors.ts';
import { isBlank } from '../core/record.ts';
import { type EvaluationContext, type Evaluator, stringifyValue } from './evaluation-context.ts';
import { compileExpression } from './language/expression.ts';
import { PATH_HEAD } from './language/path.ts';
import { compileTemplate } from './language/template.ts';
import type { NormalizedStage } from './load/normalize.ts';
import type { ManifestNode } from './manifest-node.ts';

/** Applies `throwIf` and `noteIf` to `$`. `failure` is the HTTP error that `throwIf` may explain. */
export type ResponseCheck = (context: EvaluationContext, failure?: GleanerError) => void;

export function compileChecks({ getKey }: NormalizedStage): ResponseCheck {
  const error = compileCheck(getKey('throwIf'));
  const code = (getKey('throwIf').getString('code') ?? 'EXTRACTION_FAILED') as ErrorCode;
  const notes = getKey('noteIf').getItems().map(compileCheck);
  return (context, failure) => {
    const value = error.read(context);
    if (!isBlank(value))
      throw new GleanerError(code, error.message(context) || stringifyValue(value), failure?.details);
    for (const { read, message } of notes) if (read(context)) context.notes.push(message(context));
  };
}

function compileCheck(node: ManifestNode): { read: Evaluator; message: Evaluator<string> } {
  const path = node.getString('path');
  return {
    read: path ? compileExpression(PATH_HEAD.test(path) ? path : `$.${path}`, node.getChild('path')) : () => undefined,
    message: compileTemplate(node.getString('message') ?? '', node.getChild('message')),
  };
}
