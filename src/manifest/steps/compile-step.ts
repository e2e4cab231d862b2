import { type Evaluator, setVariable } from '../evaluation-context.ts';
import { compileJsonWalk, compileProjection } from '../language/projection.ts';
import type { NormalizedStep } from '../load/normalize.ts';
import type { ManifestNode } from '../manifest-node.ts';
import type { ResponseCheck } from '../response-checks.ts';
import {
  compileFetchText,
  compileFieldsStep,
  compilePostJson,
  compileRequestsStep,
  compileRequestStep,
} from './request-steps.ts';
import { compileCondition, type ManifestStep } from './step.ts';
import { compileTryJson } from './try-json.ts';
import { compileReadable, compileRegexStep, compileSelect } from './value-steps.ts';

type StepCompiler = (node: ManifestNode, check: ResponseCheck) => ManifestStep;

const STEP_COMPILERS: Record<string, StepCompiler> = {
  request: compileRequestStep,
  requests: compileRequestsStep,
  fields: compileFieldsStep,
  fetchText: compileFetchText,
  postJson: compilePostJson,
  tryJson: compileTryJson,
  readable: compileReadable,
  regex: storeValue(compileRegexStep),
  select: storeValue(compileSelect),
  transform: storeValue(compileSelect),
  jsonWalk: storeValue(compileJsonWalk),
  extract(node) {
    const project = compileProjection(node);
    return (context) => Promise.resolve({ result: project(context) });
  },
};

export function compileStep({ type, node, conditions }: NormalizedStep, check: ResponseCheck): ManifestStep {
  const step = STEP_COMPILERS[type]!(node, check);
  const tests = conditions.map(compileCondition);
  return async (context, client) => (tests.every((test) => test(context)) ? step(context, client) : undefined);
}

function storeValue(compile: (node: ManifestNode) => Evaluator): StepCompiler {
  return (node) => {
    const evaluate = compile(node);
    const name = node.declareName('as');
    return (context) => Promise.resolve(setVariable(context, name, evaluate(context)));
  };
}
