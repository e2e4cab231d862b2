import type { CodeOptions, ErrorObject, Options } from 'ajv';
import { type ErrorCode, GleanerError, getErrorMessage } from '../core/errors.ts';
import { compileRegex, runWithRegexTimeout } from './regex.ts';

/** Returns one message per validation error; an empty array if `value` is valid. */
export type SchemaValidator = (value: unknown) => string[];

/** Compiles a user's JSON Schema, in the dialect that its `$schema` names. `label` names it in errors. */
export async function compileSchema(
  schema: object,
  label: string,
  code: ErrorCode = 'INPUT_INVALID',
): Promise<SchemaValidator> {
  // The dialect is selected here, so that Ajv need not recognize every variant of the `$schema` URI.
  const { $schema, $async: _, ...body } = schema as Record<string, unknown>;
  const [Ajv, formats] = await Promise.all([loadAjvClass($schema, body), import('ajv-formats')]);
  const options: Options = {
    strict: false,
    allErrors: true,
    ownProperties: true,
    logger: false,
    code: { regExp: createTimedRegexEngine(label) },
  };
  try {
    // A new instance per schema, because Ajv rejects a duplicate `$id`.
    const validate = formats.default.default(new Ajv(options)).compile(body);
    return (value) => (validate(value) ? [] : (validate.errors ?? []).map(formatValidationError));
  } catch (error) {
    throw new GleanerError(code, `${label} is not a valid JSON Schema: ${getErrorMessage(error)}`, { field: label });
  }
}

async function loadAjvClass(dialect: unknown, schema: object): Promise<typeof import('ajv').Ajv> {
  const dialectUri = typeof dialect === 'string' ? dialect : '';
  if (dialectUri.includes('2020-12') || (!dialectUri && JSON.stringify(schema).includes('"prefixItems"'))) {
    return (await import('ajv/dist/2020.js')).Ajv2020;
  }
  // 2019-09 reads everything that draft-07 does, so it also serves a schema that names no dialect.
  if (dialectUri.includes('2019-09') || !dialectUri) return (await import('ajv/dist/2019.js')).Ajv2019;
  return (await import('ajv')).Ajv;
}

/** Applies the user-regex timeout to `pattern` keywords. Ajv caches patterns by `toString`. */
function createTimedRegexEngine(label: string): NonNullable<CodeOptions['regExp']> {
  const engine = (pattern: string, flags: string): { test(text: string): boolean; toString(): string } => {
    // The `u` flag refuses escapes such as \- that many schemas have, and only \p{…} and \u{…} need it.
    const regex = compileRegex(pattern, /\\[pPu]\{|[^\0-\uffff]/u.test(pattern) ? flags : '', label);
    return { test: (text) => runWithRegexTimeout(regex, () => regex.test(text)), toString: () => String(regex) };
  };
  return Object.assign(engine, { code: 'timedRegex' });
}

function formatValidationError({ instancePath, message = 'is invalid', params }: ErrorObject): string {
  const path = instancePath.slice(1).replaceAll('/', '.') || '(root)';
  const detail: unknown = params.additionalProperty ?? params.allowedValues ?? params.allowedValue;
  return `${path} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
}
