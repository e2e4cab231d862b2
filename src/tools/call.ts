import type { Static, TObject, TSchema } from 'typebox';
import { Check, Errors } from 'typebox/schema';
import { toGleanerError, GleanerError, createInputError } from '../core/errors.ts';
import { resolveArchiveParameters } from './archive-parameters.ts';
import { authorizeSessions } from './session-access.ts';
import type { CallContext, Tool } from './tool.ts';

/**
 * Validates `input`, runs the tool and converts every error to a `GleanerError`. All interfaces call tools through it.
 */
export async function callTool<Schema extends TObject, Output>(
  tool: Tool<Schema, Output>,
  input: unknown,
  call: CallContext,
): Promise<Output> {
  try {
    const params = validateParams(tool, input, call);
    call.signal?.throwIfAborted();
    await prepareResources(params, call);
    return await (await tool.load()).run(params, call);
  } catch (error) {
    if (!call.signal?.aborted || error instanceof GleanerError) throw toGleanerError(error);
    throw new GleanerError('ABORTED', 'The call was cancelled.', {}, { cause: error });
  }
}

/** Authorizes the sessions and resolves the archive files that validated `params` name. */
export async function prepareResources(params: object, call: CallContext): Promise<void> {
  await authorizeSessions(params, call);
  await resolveArchiveParameters(params, call.runtime.cwd);
}

/** The parameters, without those that are null or undefined. No message quotes a value, which may be a secret. */
export function validateParams<Schema extends TObject>(
  { name, parameters, localOnly = [] }: Pick<Tool<Schema>, 'name' | 'parameters' | 'localOnly'>,
  input: unknown,
  { caller }: Pick<CallContext, 'caller'>,
): Static<Schema> {
  if (typeof input !== 'object' || input === null || Array.isArray(input)) {
    throw createInputError(`${name} takes an object of parameters, such as { url: "https://example.com/" }.`);
  }
  const entries = Object.entries(input).filter(([, value]) => value != null);
  for (const [key, value] of entries) {
    if (!Object.hasOwn(parameters.properties, key))
      throw createUnknownParameterError(name, key, Object.keys(parameters.properties));
    if (caller === 'agent' && localOnly.includes(key)) {
      throw createInputError(`${key} names something on this machine, so only the command and the library take it.`);
    }
    const schema = parameters.properties[key] as TSchema;
    if (!Check(schema, value)) throw createInputError(`${describeViolation(key, schema, value)}.`);
  }
  const params = Object.fromEntries(entries);
  const missing = (parameters.required as string[] | undefined)?.find((key) => !(key in params));
  if (missing) throw createInputError(`${name} needs ${missing}.`);
  return params as Static<Schema>;
}

/**
 * Describes why `value` fails `schema`. A union reports one error per alternative; the deepest belongs to the intended
 * one.
 */
function describeViolation(key: string, schema: TSchema, value: unknown): string {
  const errors = Errors(schema, value)[1].filter(({ keyword }) => keyword !== 'anyOf' && keyword !== 'boolean');
  const getDepth = ({ instancePath, keyword }: (typeof errors)[number]): number =>
    instancePath.split('/').length + (keyword === 'type' ? 0 : 0.5);
  const deepest = Math.max(...errors.map(getDepth));
  const found = errors.filter((error) => getDepth(error) === deepest);
  const [first] = found;
  if (!first) return `${key} has the wrong form`;
  const propertyPath = key + first.instancePath.replaceAll('/', '.');
  if (first.keyword === 'enum') return `${propertyPath} must be one of ${first.params.allowedValues.join(', ')}`;
  if (first.keyword === 'additionalProperties')
    return `${propertyPath} has no key "${first.params.additionalProperties[0]}"`;
  if (first.keyword !== 'type') return `${propertyPath} ${first.message}`;
  const types = found.flatMap((error) => (error.keyword === 'type' ? error.params.type : []));
  return `${propertyPath} must be of type ${[...new Set(types)].join(' or ')}`;
}

function createUnknownParameterError(tool: string, key: string, known: string[]): GleanerError {
  const normalizedKey = key.toLowerCase().replace(/[-_]/g, '');
  const suggestion =
    known.find((name) => name.toLowerCase() === normalizedKey) ??
    known.find((name) => name.toLowerCase().startsWith(normalizedKey));
  const advice = suggestion ? `Did you mean ${suggestion}?` : `It takes ${known.join(', ')}.`;
  return createInputError(`${tool} has no parameter ${JSON.stringify(key)}. ${advice}`);
}
