import {
  type BrowserStep,
  createStep,
  getStepFields,
  isStepAction,
  splitStepEntry,
  STEP_MODIFIERS,
} from '../../browser/steps/step.ts';
import { createInputError, getErrorMessage } from '../../core/errors.ts';
import { validateParams } from '../call.ts';
import type { CallContext } from '../tool.ts';
import { actionParameters, type ActionParams, ACTIONS, type BrowserParams } from './parameters.ts';

type Action = ActionParams['action'];

export interface PlannedAction {
  params: ActionParams;
  /** Present for an action that interacts with the page. */
  step: BrowserStep | undefined;
}

const SNAPSHOT_PARAMETERS = ['detail', 'scope', 'roles'];
const COOKIE_PARAMETERS = ['scopeUrl', 'targetSessionId'];
const COMMON_PARAMETERS = ['action', 'timeoutSeconds', 'storeCapture', 'capture', 'syncCookiesToHttpSession'];

/** The first parameter of each action receives the text of the shorthand `action: text`. */
const ACTION_PARAMETERS: Record<Exclude<Action, BrowserStep['action']>, string[]> = {
  inspect: [...SNAPSHOT_PARAMETERS, 'selector'],
  read: ['format', 'linesMatching', 'contextLines', 'caseSensitive', 'scope', 'selector'],
  screenshot: ['selector', 'fullPage'],
  pdf: [],
  tabs: ['value'],
  logs: [],
  evaluate: ['script'],
  exportCookies: COOKIE_PARAMETERS,
};

/** Validates all actions of a call before the first one runs. */
export function planActions(params: BrowserParams, call: CallContext): PlannedAction[] {
  const entries = Object.entries(params).filter(([name]) => Object.hasOwn(actionParameters.properties, name));
  const topLevelParams = Object.fromEntries(entries);
  if (params.steps === undefined) {
    if (params.sessionId !== undefined) return [planAction(topLevelParams, call)];
    throw createInputError('Pass a `sessionId`, which identifies the live page across actions.');
  }
  const [misplaced] = entries.find(([name]) => name !== 'timeoutSeconds') ?? [];
  if (misplaced) throw createInputError(`With \`steps\`, ${misplaced} belongs inside a step.`);
  if (params.steps.length === 0) throw createInputError('`steps` is empty. Start it with a navigate step.');
  return params.steps.map((entry, index) => {
    try {
      const { action, fields } = splitStepEntry(entry, (name) => getActionParameters(name as Action)?.[0]);
      const coerced = Object.entries(fields).map(([name, value]) => [name, coerceValue(name, value)]);
      return planAction({ ...topLevelParams, action, ...Object.fromEntries(coerced) }, call);
    } catch (error) {
      throw createInputError(`Step ${index + 1}: ${getErrorMessage(error)}`);
    }
  });
}

/** A step file is parsed with YAML's failsafe schema, so that `value: 007` is typed as it is written. */
function coerceValue(name: string, value: unknown): unknown {
  const { type } = (Reflect.get(actionParameters.properties, name) ?? {}) as { type?: string };
  if (type === 'string' && typeof value === 'number') return String(value);
  if (type === 'boolean' && (value === 'true' || value === 'false')) return value === 'true';
  return (type === 'number' || type === 'integer') && typeof value === 'string' ? Number(value) : value;
}

function planAction(rawParams: Record<string, unknown>, call: CallContext): PlannedAction {
  const params = validateParams({ name: 'web_browser', parameters: actionParameters }, rawParams, call) as ActionParams;
  const { action } = params;
  if (action === undefined) throw createInputError(`Pass \`steps\`, or an \`action\`: ${ACTIONS.join(', ')}.`);
  const ownParameters = getActionParameters(action);
  const allowed = [
    ...ownParameters,
    ...COMMON_PARAMETERS,
    ...(params.syncCookiesToHttpSession ? COOKIE_PARAMETERS : []),
  ];
  const unexpected = Object.keys(params).find((name) => !allowed.includes(name));
  if (unexpected) {
    throw createInputError(
      `${action} does not take ${unexpected}. It takes ${ownParameters.join(', ') || 'no parameters'}.`,
    );
  }
  if (action === 'evaluate' && !params.script) throw createInputError('evaluate needs a script.');
  if (params.scopeUrl !== undefined && !URL.canParse(params.scopeUrl))
    throw createInputError('`scopeUrl` must be an absolute URL.');
  if (!isStepAction(action)) return { params, step: undefined };
  const stepFields = [...getStepFields(action), ...STEP_MODIFIERS];
  const fields = Object.entries(params).filter(([name]) => stepFields.includes(name));
  return { params, step: createStep(action, Object.fromEntries(fields)) };
}

function getActionParameters(action: Action): string[] {
  return isStepAction(action)
    ? [...getStepFields(action), ...STEP_MODIFIERS, ...SNAPSHOT_PARAMETERS]
    : ACTION_PARAMETERS[action];
}
