import { isRecord } from '../../core/record.ts';
import type { JsonPathResult } from './json.ts';
import type { SectionResult } from './literals.ts';
import { isPlaceholderMatch } from './placeholder-match.ts';
import type { RegexResult } from './regexes.ts';

interface PropertySchema {
  type?: string | string[];
  properties?: Record<string, PropertySchema>;
  items?: PropertySchema;
  default?: unknown;
}

export interface PatternFindings {
  regexes?: RegexResult[];
  sections?: SectionResult[];
  jsonPaths?: JsonPathResult[];
}

const BOOLEANS = new Map(Object.entries({ true: true, yes: true, false: false, no: false }));

/** Fills each property of a JSON Schema from the operation or the named group that has its name. */
export function buildObject(schema: PropertySchema, findings: PatternFindings): Record<string, unknown> {
  const properties = schema.properties ?? Object.fromEntries(getOperationNames(findings).map((name) => [name, {}]));
  return Object.fromEntries(
    Object.entries<PropertySchema>(properties).flatMap(([name, property]): [string, unknown][] => {
      const value = buildPropertyValue(name, property, findings);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

function getOperationNames({ regexes = [], sections = [], jsonPaths = [] }: PatternFindings): string[] {
  return [...regexes, ...sections, ...jsonPaths].flatMap(({ name }) => name ?? []);
}

function buildPropertyValue(name: string, schema: PropertySchema, findings: PatternFindings): unknown {
  // Slice before filtering, so that a later match does not replace a placeholder.
  const values = findValuesByName(name, schema, findings)
    .slice(0, allowsType(schema, 'array') ? undefined : 1)
    .filter((value) => typeof value !== 'string' || !isPlaceholderMatch(value));
  if (values.length > 0) {
    const wrap = allowsType(schema, 'array') && !(values.length === 1 && Array.isArray(values[0]));
    return coerceToSchema(wrap ? values : values[0], schema);
  }
  const nested = schema.properties ? buildObject(schema, findings) : {};
  if (Object.keys(nested).length > 0) return nested;
  if (schema.default !== undefined) return schema.default;
  if (allowsType(schema, 'array') && getOperationNames(findings).includes(name)) return [];
  return allowsType(schema, 'null') ? null : undefined;
}

function findValuesByName(
  name: string,
  schema: PropertySchema,
  { regexes = [], sections = [], jsonPaths = [] }: PatternFindings,
): unknown[] {
  const isNamed = (operation: { name: string | undefined }): boolean => operation.name === name;
  const getMember = (value: unknown): unknown[] =>
    isRecord(value) && Object.hasOwn(value, name) && value[name] !== null ? [value[name]] : [];
  const expectsGroups = allowsType(schema.items ?? schema, 'object');
  const candidates = [
    regexes
      .filter(isNamed)
      .flatMap(({ matches }) => matches.map((match) => (expectsGroups ? match.namedGroups : match.value))),
    sections.filter((section) => isNamed(section) && section.found).map(({ text }) => text.trim()),
    jsonPaths.filter(isNamed).flatMap(({ values }) => values),
    regexes.flatMap(({ matches }) => matches.flatMap(({ namedGroups }) => getMember(namedGroups))),
    jsonPaths.flatMap(({ values }) => values.flatMap(getMember)),
  ];
  return candidates.find((values) => values.length > 0) ?? [];
}

/** A value without an unambiguous conversion is unchanged, so that schema validation reports it. */
function coerceToSchema(value: unknown, schema: PropertySchema = {}): unknown {
  if (Array.isArray(value)) return value.map((item) => coerceToSchema(item, schema.items));
  if (isRecord(value)) {
    const present = Object.entries(value).filter(
      ([key, item]) => item !== null || !rejectsNull(schema.properties?.[key]),
    );
    return Object.fromEntries(present.map(([key, item]) => [key, coerceToSchema(item, schema.properties?.[key])]));
  }
  if (typeof value !== 'string') {
    const asText = value !== null && schema.type === 'string';
    return asText ? JSON.stringify(value) : value;
  }
  if (allowsType(schema, 'string')) return value;
  if (allowsType(schema, 'number') || allowsType(schema, 'integer')) return parseSingleNumber(value) ?? value;
  return allowsType(schema, 'boolean') ? (BOOLEANS.get(value.trim().toLowerCase()) ?? value) : value;
}

/** The one number in a text such as "$1,299.00" or "1.299,00 €". A lone comma before three digits groups them. */
export function parseSingleNumber(text: string): number | undefined {
  const [, before = '', digits = '', after = ''] =
    /^(\D*?)(\d(?:[\d.,' \u00a0\u202f]{0,40}\d)?)(\D*)$/.exec(text) ?? [];
  // "5k", "3 million" and ".5" are other numbers than their digits.
  if (/^(?:[kKMB]|\s?(?:thousand|million|billion|bn))\b/.test(after) || /(?<!\p{L})[.,]$/u.test(before))
    return undefined;
  // A price such as "1.299 €" is a thousand in one country and about one in the next.
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(digits) && /\p{Sc}|\b(?:[A-Z]{3}|kr)\b/u.test(text)) return undefined;
  const pointed = /^([1-9]\d{0,2}(?:[,' \u00a0\u202f]\d{3})+|\d+)(?:\.(\d+))?$/.exec(digits);
  const [, whole, fraction = '0'] =
    pointed ?? /^([1-9]\d{0,2}(?:[.' \u00a0\u202f]\d{3})+|\d+)(?:,(\d+))?$/.exec(digits) ?? [];
  const size = Number(`${whole?.replace(/\D/g, '')}.${fraction}`);
  if (!(size <= Number.MAX_SAFE_INTEGER)) return undefined;
  return /(?<![\p{L}\p{N}])[-−]\p{Sc}?$/u.test(before) ? -size : size;
}

function allowsType({ type = [] }: PropertySchema, name: string): boolean {
  return [type].flat().includes(name);
}

function rejectsNull(schema: PropertySchema | undefined): boolean {
  return schema?.type !== undefined && !allowsType(schema, 'null');
}
