import { createInputError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';

/** A step as the user writes it: `'back'`, `{ click: '#go' }`, `{ fill: { … } }` or `{ action: 'click', … }`. */
export type StepEntry = string | Readonly<Record<string, unknown>>;

export interface StepModifiers {
  /** Skips the step if its element does not appear. */
  optional?: boolean;
  /** Maximum number of runs. The step stops earlier when its element is gone or disabled. */
  repeat?: number;
  /** The answer to a `confirm` or `prompt` dialog that the step opens. Default: `dismiss`. */
  dialog?: 'accept' | 'dismiss';
  /** The text that is entered into an accepted `prompt`. */
  promptText?: string;
}

export type StepAction =
  | { action: 'navigate'; url: string }
  | { action: 'back' }
  | { action: 'click' | 'hover' | 'check' | 'uncheck' | 'waitFor'; selector: string }
  | { action: 'fill' | 'type' | 'select' | 'drag' | 'upload'; selector: string; value: string }
  | { action: 'press'; key: string; selector?: string }
  | { action: 'scroll'; selector?: string; value?: string };

/** The step schema of `web_browser`, login flows, manifests and the `steps` parameter. */
export type BrowserStep = StepAction & StepModifiers;

/** The first field of each action receives the text of the shorthand `action: text`. */
const STEP_FIELDS: Record<BrowserStep['action'], { required: string[]; optional?: string[] }> = {
  navigate: { required: ['url'] },
  back: { required: [] },
  click: { required: ['selector'] },
  hover: { required: ['selector'] },
  check: { required: ['selector'] },
  uncheck: { required: ['selector'] },
  fill: { required: ['selector', 'value'] },
  type: { required: ['selector', 'value'] },
  select: { required: ['selector', 'value'] },
  drag: { required: ['selector', 'value'] },
  upload: { required: ['selector', 'value'] },
  press: { required: ['key'], optional: ['selector'] },
  scroll: { required: [], optional: ['value', 'selector'] },
  waitFor: { required: ['selector'] },
};

export const STEP_ACTIONS = Object.keys(STEP_FIELDS) as BrowserStep['action'][];
export const STEP_MODIFIERS = ['optional', 'repeat', 'dialog', 'promptText'];

const MAX_REPEAT = 1000;

/** The distance of each `scroll` value, in viewport heights. */
export const SCROLL_SCREENS = new Map([
  ['down', 0.9],
  ['up', -0.9],
  ['bottom', 1e6],
  ['top', -1e6],
]);

export function isStepAction(action: string): action is BrowserStep['action'] {
  return Object.hasOwn(STEP_FIELDS, action);
}

export function getStepFields(action: BrowserStep['action']): string[] {
  const { required, optional = [] } = STEP_FIELDS[action];
  return [...required, ...optional];
}

/** Validates a list of steps. An error names the step, and never quotes a value, which may be a password. */
export function parseSteps(entries: readonly unknown[]): BrowserStep[] {
  return entries.map((entry, index) => {
    try {
      const { action, fields } = splitStepEntry(entry);
      if (!isStepAction(action)) throw createInputError(`the action must be one of ${STEP_ACTIONS.join(', ')}.`);
      return createStep(action, fields);
    } catch (error) {
      throw createInputError(`Step ${index + 1}: ${(error as Error).message}`);
    }
  });
}

/** Applies `map` to each string argument of `entries`, for example to fill `{{column}}` templates. */
export function mapStepStrings(entries: readonly unknown[], map: (text: string, field: string) => string): StepEntry[] {
  return entries.map((entry) => {
    const { action, fields } = splitStepEntry(entry);
    const mapped = Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === 'string' ? map(value, name) : value,
    ]);
    return { action, ...Object.fromEntries(mapped) };
  });
}

/** Normalizes the spellings of a `StepEntry`. `getMainField` names the field that the shorthand's text fills. */
export function splitStepEntry(
  entry: unknown,
  getMainField = (action: string): string | undefined => (isStepAction(action) ? getStepFields(action)[0] : undefined),
): { action: string; fields: Record<string, unknown> } {
  if (isRecord(entry) && typeof entry.action === 'string') {
    const { action, ...fields } = entry;
    return { action, fields };
  }
  const pairs = isRecord(entry) ? Object.entries(entry) : [[entry, null] as const];
  const isModifier = ([name]: readonly [unknown, unknown]): boolean => STEP_MODIFIERS.includes(name as string);
  const actions = pairs.filter((pair) => !isModifier(pair));
  const [action, argument] = actions[0] ?? [];
  if (actions.length !== 1 || typeof action !== 'string') {
    throw createInputError('A step is one action with its argument, such as click: "#go".');
  }
  const isEmpty = argument === null || argument === '' || argument === true;
  const fields = isRecord(argument) ? argument : isEmpty ? {} : { [getMainField(action) ?? 'value']: argument };
  return { action, fields: { ...fields, ...Object.fromEntries(pairs.filter(isModifier)) } };
}

export function createStep(action: BrowserStep['action'], rawFields: Record<string, unknown>): BrowserStep {
  const { optional, repeat, ...fields } = rawFields;
  const knownFields = [...getStepFields(action), ...STEP_MODIFIERS];
  for (const [name, value] of Object.entries(fields)) {
    if (!knownFields.includes(name)) {
      throw createInputError(`${action} takes ${knownFields.join(', ')}, not ${JSON.stringify(name)}.`);
    }
    if (typeof value === 'number') fields[name] = String(value);
    else if (typeof value !== 'string') {
      throw createInputError(
        `The ${name} of ${action} must be a string. In YAML, quote it if it starts with #, [ or *.`,
      );
    }
  }
  const missing = STEP_FIELDS[action].required.find(
    (name) => fields[name] === undefined || (name !== 'value' && fields[name] === ''),
  );
  if (missing) throw createInputError(`${action} needs a ${missing}. In YAML, quote one that starts with #.`);
  const step = { action, ...fields, ...parseModifiers(optional, repeat) } as BrowserStep;
  if (step.action === 'navigate' && !/^https?:$/.test(URL.parse(step.url)?.protocol ?? '')) {
    throw createInputError('navigate needs an absolute http or https URL, such as https://example.com/.');
  }
  if (step.action === 'scroll' && !SCROLL_SCREENS.has(step.value ?? 'down')) {
    throw createInputError(`scroll takes a selector, or a value of ${[...SCROLL_SCREENS.keys()].join(', ')}.`);
  }
  if (!['accept', 'dismiss'].includes(step.dialog ?? 'dismiss'))
    throw createInputError('dialog must be accept or dismiss.');
  return step;
}

/** Step files are parsed with YAML's failsafe schema, so booleans and numbers also arrive as strings. */
function parseModifiers(optional: unknown, repeat: unknown): StepModifiers {
  const isOptional = optional === true || optional === 'true';
  if (!isOptional && optional !== undefined && optional !== false && optional !== 'false') {
    throw createInputError('optional must be true or false.');
  }
  const count = typeof repeat === 'number' || typeof repeat === 'string' ? Number(repeat) : NaN;
  if (repeat !== undefined && !(Number.isInteger(count) && count >= 1 && count <= MAX_REPEAT)) {
    throw createInputError(`repeat must be an integer from 1 to ${MAX_REPEAT}.`);
  }
  return { ...(isOptional && { optional: true }), ...(repeat !== undefined && { repeat: count }) };
}
