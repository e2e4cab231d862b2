import { GleanerError } from '../../core/errors.ts';
import { fetchParameters, sourceParameters } from '../parameters.ts';
import type { CallContext, Result } from '../tool.ts';
import type { ExtractAction, ExtractParams } from './parameters.ts';

type Parameter = keyof ExtractParams;

interface Action {
  /** The action's own parameters, in addition to the source and fetch parameters. */
  parameters: readonly Parameter[];
  load(): Promise<{ run(params: ExtractParams, call: CallContext): Promise<Result<unknown>> }>;
}

const OUTPUT_PARAMETERS = ['out', 'overwrite'] as const;
const ADAPTIVE_PARAMETERS = ['autoSave', 'adaptive', 'threshold'] as const;
const RECORD_PARAMETERS = ['each', 'field', 'fields', 'types'] as const;
const ELEMENT_PARAMETERS = [
  'attribute',
  'limit',
  'format',
  'identifier',
  ...ADAPTIVE_PARAMETERS,
  ...OUTPUT_PARAMETERS,
] as const;
const TEXT_PARAMETERS = ['format', 'onlyMainContent'] as const;
const PATTERN_PARAMETERS = [
  'sourceFormat',
  'sections',
  'markers',
  'contains',
  'excerpts',
  'regexes',
  'jsonPaths',
  'include',
  'extractSchema',
  'length',
] as const;

const ACTIONS: Record<ExtractAction, Action> = {
  selector: { parameters: ['selector', 'selectorType', ...ELEMENT_PARAMETERS], load: () => import('./selector.ts') },
  'css-extract': { parameters: ['selectors', ...ELEMENT_PARAMETERS], load: () => import('./field-map.ts') },
  'xpath-extract': { parameters: ['selectors', ...ELEMENT_PARAMETERS], load: () => import('./field-map.ts') },
  records: {
    parameters: [...RECORD_PARAMETERS, ...ADAPTIVE_PARAMETERS, ...OUTPUT_PARAMETERS],
    load: () => import('./records.ts'),
  },
  'regex-extract': {
    parameters: ['selectors', 'flags', 'limit', ...TEXT_PARAMETERS, ...OUTPUT_PARAMETERS],
    load: () => import('./regex-extract.ts'),
  },
  product: { parameters: [], load: () => import('./product.ts') },
  vertical: { parameters: ['extractor', ...OUTPUT_PARAMETERS], load: () => import('./vertical.ts') },
  list: { parameters: [], load: () => import('./list.ts') },
  pattern: { parameters: [...PATTERN_PARAMETERS, 'extract', ...TEXT_PARAMETERS], load: () => import('./pattern.ts') },
  cosine: { parameters: ['query', 'topN', 'minScore', ...TEXT_PARAMETERS], load: () => import('./cosine.ts') },
  surface: { parameters: ['extract', 'sourceFormat', ...TEXT_PARAMETERS], load: () => import('./surface.ts') },
  adhoc: { parameters: ['prompt', 'schema', 'provider', ...TEXT_PARAMETERS], load: () => import('./adhoc.ts') },
  summarize: {
    parameters: ['sentences', 'bullets', 'prompt', 'provider', ...TEXT_PARAMETERS],
    load: () => import('./summarize.ts'),
  },
};

/** Dispatches the call to its action, with `params.action` always set. */
export async function run(params: ExtractParams, call: CallContext): Promise<Result<unknown>> {
  const action = inferAction(params);
  rejectUnusedParameters(params, action);
  const writeOutput =
    (params.out ?? params.overwrite) && (await import('./output.ts')).prepareOutput({ ...params, action }, call);
  const handler = await ACTIONS[action].load();
  const sourceNotes: string[] = [];
  const result = await handler.run({ ...preferContent(params, action), action }, { ...call, sourceNotes });
  result.notes.push(...new Set(sourceNotes));
  return writeOutput ? writeOutput(result) : result;
}

/** `ActionOf` in result.ts mirrors this for the compiler. */
function inferAction(params: ExtractParams): ExtractAction {
  const hasAnyParameter = (...names: Parameter[]): boolean => names.some((name) => isGiven(params[name]));
  if (params.action === 'pattern' && params.extract === 'api-surface') return 'surface';
  if (params.action) return params.action;
  if (hasAnyParameter('selector')) return 'selector';
  if (hasAnyParameter('selectors')) return 'css-extract';
  if (hasAnyParameter(...RECORD_PARAMETERS)) return 'records';
  // A call with parameters but no source goes to its inferred action, which reports the missing URL.
  if (!Object.values(params).some(isGiven)) return 'list';
  if (params.extract === 'api-surface') return 'surface';
  if (hasAnyParameter('extractor')) return 'vertical';
  if (hasAnyParameter('extract', ...PATTERN_PARAMETERS)) return 'pattern';
  if (hasAnyParameter('sentences', 'bullets')) return 'summarize';
  return hasAnyParameter('query') ? 'cosine' : 'adhoc';
}

function isGiven(value: unknown): boolean {
  return value !== undefined && !(Array.isArray(value) && value.length === 0);
}

function acceptsParameter(action: ExtractAction, name: Parameter): boolean {
  if (name in sourceParameters || name in fetchParameters) return action !== 'list';
  return name === 'action' || ACTIONS[action].parameters.includes(name);
}

function rejectUnusedParameters(params: ExtractParams, action: ExtractAction): void {
  const unused = (Object.keys(params) as Parameter[]).find(
    (name) => isGiven(params[name]) && !acceptsParameter(action, name),
  );
  if (!unused) return;
  const acceptingActions = (Object.keys(ACTIONS) as ExtractAction[]).filter((other) => acceptsParameter(other, unused));
  const subject = params.action ? `The ${action} action` : `The other parameters choose the ${action} action, which`;
  const hint =
    action === 'list' ? 'Remove it' : `It belongs to ${acceptingActions.join(', ')}: remove it, or set action`;
  throw new GleanerError('INPUT_INVALID', `${subject} does not take "${unused}". ${hint}.`, { field: unused });
}

/** Three actions prefer `content` to any other source. `url` is then used as the base URL. */
function preferContent(params: ExtractParams, action: ExtractAction): ExtractParams {
  if (params.content === undefined || !['pattern', 'selector', 'surface'].includes(action)) return params;
  return { ...params, url: undefined, responseId: undefined, baseUrl: params.baseUrl ?? params.url };
}
