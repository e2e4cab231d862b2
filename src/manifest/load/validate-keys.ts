import { isRecord } from '../../core/record.ts';
import type { ManifestNode } from '../manifest-node.ts';
import { stringifyValue } from '../evaluation-context.ts';
import type { JsonType, KeySchema } from './schema-builders.ts';
import { COMMON_KEYS, DEFINITIONS, KINDS, RECIPES } from './key-schemas.ts';
import { suggestSpelling } from './suggestion.ts';

const TYPE_NAMES: Record<JsonType, string> = {
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
  object: 'a map',
  array: 'a list',
  null: 'nothing',
};

const EMPTY_ADVICE = 'A value that starts with # needs quotes, or YAML takes it for a comment.';

/**
 * Validates a manifest against the key schemas. An invalid required key is an error. An optional key of the wrong type
 * gets a warning and is removed, so that the compiler can trust the remaining types.
 */
export function validateKeys(root: ManifestNode): void {
  if (!isRecord(root.value)) return root.reject('A manifest is a map with name, kind, description and urlPatterns.');
  const kind = getKindSchema(root);
  const properties = { ...COMMON_KEYS.properties, ...kind.properties };
  validateMap(root, { properties, required: [...COMMON_KEYS.required, ...(kind.required ?? [])] }, true);
  for (const key of Object.keys(root.value)) {
    // Other tools store their own keys here, so only a likely typo gets a warning.
    const advice = Object.hasOwn(properties, key) ? '' : suggestSpelling(key, Object.keys(properties));
    if (advice) root.getChild(key).warn(`Unknown key "${key}" is ignored.${advice}`);
  }
  if ((root.getNumber('version') ?? 1) !== 1)
    root.getChild('version').warn('This Gleaner knows version 1, and reads the manifest as that.');
  if (root.has('paginate') && !Object.hasOwn(properties, 'paginate') && kind.properties) {
    root.getChild('paginate').reject('Pagination needs a kind with one request, such as api-json or html-extract.');
  }
  const [minRows, maxErrorRate] = [root.getNumber('minRows') ?? 1, root.getNumber('maxErrorRate') ?? 0];
  if (!Number.isInteger(minRows) || minRows < 1) root.getChild('minRows').reject('Give a positive integer.');
  if (maxErrorRate < 0 || maxErrorRate > 1) root.getChild('maxErrorRate').reject('Give a share from 0 to 1.');
  if (root.getString('kind') === 'api-json' && !root.has('extract') && !root.has('extractList')) {
    root.getChild('extract').reject('The kind api-json needs "extract" or "extractList".');
  }
}

function getKindSchema(root: ManifestNode): KeySchema {
  const kind = root.getString('kind') ?? '';
  if (kind === 'recipe' && root.getChild('recipe').getString('primitive') === 'http.workflow') return RECIPES.workflow;
  return Object.hasOwn(KINDS, kind) ? KINDS[kind]! : {};
}

/** Reports errors inside the value, and returns a message if the value itself has the wrong type. */
function validateValue(
  node: ManifestNode,
  schemaOrReference: KeySchema,
  isParentRequired: boolean,
): string | undefined {
  const schema = resolveReference(schemaOrReference);
  const { value } = node;
  const types = [schema.type ?? []].flat();
  if (types.length > 0 && !types.includes(getJsonType(value))) {
    const expected = `Expected ${types.map((type) => TYPE_NAMES[type]).join(' or ')}`;
    return `${expected}, but found ${TYPE_NAMES[getJsonType(value)]}.${value === null ? ` ${EMPTY_ADVICE}` : ''}`;
  }
  if (schema.enum && !schema.enum.includes(value as string)) {
    const text = stringifyValue(value);
    node.reject(`"${text}" is not one of ${schema.enum.join(', ')}.${suggestSpelling(text, schema.enum)}`);
  }
  if (typeof value === 'string') validateString(node, value, schema);
  if (Array.isArray(value)) validateList(node, schema);
  if (isRecord(value)) validateMap(node, schema, isParentRequired);
  return undefined;
}

function validateString(node: ManifestNode, text: string, { pattern, minLength = 0, description }: KeySchema): void {
  if (text.trim().length < minLength) node.reject(`This may not be empty. ${description}.`);
  if (pattern && !new RegExp(pattern).test(text)) node.reject(`"${text}" is not allowed. ${description}.`);
}

function validateList(node: ManifestNode, { items: schema, minItems = 0 }: KeySchema): void {
  const items = node.getItems();
  if (items.length < minItems) node.reject('This list may not be empty.');
  for (const item of items) {
    const typeError = schema && validateValue(item, schema, true);
    if (typeError) item.reject(typeError);
  }
}

function validateMap(
  node: ManifestNode,
  { properties = {}, required = [], additionalProperties: others }: KeySchema,
  isParentRequired: boolean,
): void {
  const value = node.value as Record<string, unknown>;
  for (const key of required.filter((name) => !node.has(name))) {
    const { description } = resolveReference(properties[key] ?? {});
    node.getChild(key).reject(`The key "${key}" is required. ${description}.`);
  }
  for (const key of Object.keys(value)) {
    const isNamed = Object.hasOwn(properties, key);
    const schema = isNamed ? properties[key] : others;
    if (schema) value[key] = unquoteScalar(value[key], schema);
    const child = node.getChild(key);
    if (schema === false)
      child.warn(`Unknown key "${key}" is ignored.${suggestSpelling(key, Object.keys(properties))}`);
    const isRequired = isNamed ? required.includes(key) : isParentRequired;
    const typeError = schema && validateValue(child, schema, isRequired);
    if (typeError && isRequired) child.reject(typeError);
    else if (typeError) {
      child.warn(`${typeError} The key is ignored.`);
      delete value[key];
    } else if (child.value === null && schema && schema.$ref) child.warn(`This is always null. ${EMPTY_ADVICE}`);
  }
}

/** Editors and generators may quote a number or boolean. */
function unquoteScalar(value: unknown, { type }: KeySchema): unknown {
  if (typeof value !== 'string') return value;
  if (type === 'number' && /^-?\d+(?:\.\d+)?$/.test(value)) return Number(value);
  return type === 'boolean' && /^(?:true|false)$/i.test(value) ? value.toLowerCase() === 'true' : value;
}

function resolveReference(schema: KeySchema): KeySchema {
  return schema.$ref ? DEFINITIONS[schema.$ref.slice('#/$defs/'.length)]! : schema;
}

function getJsonType(value: unknown): JsonType {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : (typeof value as JsonType);
}
