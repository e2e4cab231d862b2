import { isRecord } from '../../core/record.ts';
import { LIMITS } from '../../core/limits.ts';
import type { Dialect, ManifestNode } from '../manifest-node.ts';
import { suggestSpelling } from './suggestion.ts';

export type DocumentFormat = 'json' | 'xml' | 'html' | 'text' | 'code';

/** How a stage's output keys are written. With `selectors`, a plain string is a selector; with `rules`, a template. */
type OutputSyntax = 'projection' | 'rules' | 'selectors' | 'regexes' | 'code';

/** The one form of every kind and recipe: steps that fill the scope, then stages that each produce an output. */
export interface NormalizedManifest {
  steps: NormalizedStep[];
  /** The manifest's own output, then one stage for each level of `follow`. */
  stages: NormalizedStage[];
  /** Why the manifest loads but cannot run. */
  failure?: string;
}

export interface NormalizedStep {
  type: string;
  node: ManifestNode;
  /** The maps whose `when` and `unless` apply. */
  conditions: ManifestNode[];
}

export interface NormalizedStage {
  /** The response that the stage reads. Without one, it projects the scope. */
  format?: DocumentFormat | undefined;
  syntax: OutputSyntax;
  output: ManifestNode;
  /** The prefix of its fingerprints' identifiers. */
  name: string;
  getKey: (key: string) => ManifestNode;
}

interface KindDefinition extends Pick<NormalizedStage, 'format' | 'syntax'> {
  dialect: Dialect;
  steps?: 'requests' | 'chain' | 'workflow';
  outputKey?: 'fields';
}

const KINDS = {
  'api-json': { dialect: 'single', steps: 'chain', format: 'json', syntax: 'projection' },
  'api-xml': { dialect: 'single', format: 'xml', syntax: 'projection' },
  'api-json-aggregate': { dialect: 'multi', steps: 'requests', syntax: 'projection' },
  'api-json-chain': { dialect: 'multi', steps: 'chain', syntax: 'projection' },
  'http-workflow': { dialect: 'workflow', steps: 'workflow', syntax: 'projection' },
  selector: { dialect: 'fields', format: 'html', syntax: 'selectors' },
  'html-extract': { dialect: 'fields', format: 'html', syntax: 'rules', outputKey: 'fields' },
  'text-extract': { dialect: 'fields', format: 'text', syntax: 'rules', outputKey: 'fields' },
  pattern: { dialect: 'single', format: 'text', syntax: 'regexes' },
  'code-extract': { dialect: 'single', format: 'code', syntax: 'code' },
} satisfies Record<string, KindDefinition>;

const PRIMITIVES: Record<string, [kind: KindDefinition, requiredKey?: string]> = {
  'http.jsonResource': [{ dialect: 'multi', format: 'json', syntax: 'projection' }, 'request'],
  'http.jsonChain': [KINDS['api-json-chain'], 'steps'],
  'http.jsonAggregate': [KINDS['api-json-aggregate'], 'requests'],
  'http.jsonParallel': [KINDS['api-json-aggregate'], 'requests'],
  'http.workflow': [KINDS['http-workflow'], 'steps'],
  'html.extract': [KINDS['html-extract'], 'fields'],
  'text.extract': [KINDS['text-extract'], 'fields'],
  'json.extract': [{ ...KINDS['html-extract'], format: 'json' }, 'fields'],
  'code.docstrings': [KINDS['code-extract']],
};

const WORKFLOW_STEP_TYPES = new Set(
  'fetchText postJson tryJson readable regex select transform jsonWalk extract'.split(' '),
);

export function normalizeManifest(root: ManifestNode): NormalizedManifest {
  const kindName = root.getString('kind')!;
  if (kindName === 'builtin')
    return createFailure(root, 'Its kind, builtin, is reserved and runs nothing. Use another kind.');
  if (kindName !== 'recipe')
    return normalizeKind(root, KINDS[kindName as keyof typeof KINDS], (key) => root.getChild(key));

  const recipe = root.getChild('recipe');
  const primitive = recipe.getString('primitive')!;
  if (!Object.hasOwn(PRIMITIVES, primitive)) {
    const cause = `Unknown primitive "${primitive}".${suggestSpelling(primitive, Object.keys(PRIMITIVES))}`;
    recipe.getChild('primitive').warn(cause);
    return createFailure(root, cause);
  }
  const [kind, requiredKey] = PRIMITIVES[primitive]!;
  const findKey = (key: string): ManifestNode => {
    const inner = recipe.getChild(key === 'extract' && recipe.has('result') ? 'result' : key);
    // For the primitives with steps, a top-level key overrides the same key in `recipe`.
    return root.has(key) && (kind.steps || !inner.exists) ? root.getChild(key) : inner;
  };
  if (requiredKey && !findKey(requiredKey).exists) recipe.reject(`The primitive ${primitive} needs "${requiredKey}".`);
  return normalizeKind(root, kind, findKey);
}

function createFailure(root: ManifestNode, failure: string): NormalizedManifest {
  const absent = root.getChild('kind');
  return {
    ...normalizeKind(root, { dialect: 'single', syntax: 'projection' }, (key) => absent.getChild(key)),
    failure,
  };
}

function normalizeKind(
  root: ManifestNode,
  kind: KindDefinition,
  findKey: NormalizedStage['getKey'],
): NormalizedManifest {
  const getKey = (key: string): ManifestNode => findKey(key).withDialect(kind.dialect);
  const { format, syntax, outputKey = 'extract' } = kind;
  const stages: NormalizedStage[] = [
    { format, syntax, output: getKey(outputKey), name: root.getString('name')!, getKey },
  ];
  for (let follow = getKey('follow'); follow.exists; follow = follow.getChild('follow')) {
    stages.push(normalizeFollow(follow, `${stages.at(-1)!.name}:follow`));
  }
  return { steps: normalizeSteps(kind, getKey), stages };
}

function normalizeFollow(follow: ManifestNode, name: string): NormalizedStage {
  const isJson = follow.has('extract');
  if (isJson === follow.has('fields')) follow.reject('Give either "fields" (for HTML) or "extract" (for JSON).');
  const getKey = (key: string): ManifestNode => follow.getChild(key).withDialect(isJson ? 'single' : 'fields');
  return isJson
    ? { format: 'json', syntax: 'projection', output: getKey('extract'), name, getKey }
    : { format: 'html', syntax: 'selectors', output: getKey('fields'), name, getKey };
}

function normalizeSteps({ steps }: KindDefinition, getKey: NormalizedStage['getKey']): NormalizedStep[] {
  if (!steps) return [];
  if (steps === 'requests') return [{ type: 'requests', node: checkCount(getKey('requests')), conditions: [] }];
  const nodes = checkCount(getKey('steps')).getItems();
  return steps === 'chain' ? nodes.map(normalizeChainStep) : nodes.flatMap(normalizeWorkflowStep);
}

function normalizeChainStep(step: ManifestNode): NormalizedStep {
  if (step.has('requests'))
    return { type: 'requests', node: checkCount(step.getChild('requests')), conditions: [step] };
  return { type: step.has('fields') ? 'fields' : 'request', node: step, conditions: [step] };
}

/** `validateKeys` has warned of a step without a known type. */
function normalizeWorkflowStep(step: ManifestNode): NormalizedStep[] {
  const type = Object.keys(isRecord(step.value) ? step.value : {}).find((key) => WORKFLOW_STEP_TYPES.has(key));
  if (type === undefined) return [];
  const node = step.getChild(type);
  // Inside `extract`, `when` is an output name like any other.
  return [{ type, node, conditions: type === 'extract' ? [step] : [step, node] }];
}

function checkCount(node: ManifestNode): ManifestNode {
  const count = Object.keys(node.value ?? {}).length;
  if (count > LIMITS.manifestSteps)
    node.reject(`There are ${count}, and the limit is ${LIMITS.manifestSteps}. Split the manifest.`);
  return node;
}
