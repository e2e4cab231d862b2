/** The parts of JSON Schema that the tools' parameters use. */
export type Schema = {
  type?: string;
  enum?: string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  description?: string;
  /** The singular command-line flag of a map or list. */
  flag?: string;
};

/** Reduces a schema to the keywords that every model API accepts. `callTool` validates the rest. */
export function simplifySchema(schema: Schema): Schema {
  const { type, anyOf, items, properties, required, patternProperties } = schema;
  if (schema.enum) return { type: 'string', enum: schema.enum };
  if (items) return { type, items: simplifySchema(items) };
  if (patternProperties) {
    const [values] = Object.values(patternProperties);
    return { type, additionalProperties: values?.type ? simplifySchema(values) : true };
  }
  if (required)
    return { type, properties: Object.fromEntries(required.map((key) => [key, simplifySchema(properties![key]!)])) };
  if (!anyOf) return { type };
  // A union of a string and a string array is declared as the array.
  const [first, second] = anyOf;
  if (first?.items?.type === 'string' && second?.type === 'string') return simplifySchema(first);
  return { anyOf: anyOf.map(simplifySchema) };
}

/** Formats a schema as a TypeScript type. */
export function formatSchemaType(schema: Schema): string {
  const { type = 'any', anyOf, items, properties, required = [], patternProperties } = schema;
  if (schema.enum) return schema.enum.map((choice) => JSON.stringify(choice)).join(' | ');
  if (anyOf) return anyOf.map(formatSchemaType).join(' | ');
  if (items) return items.anyOf || items.enum ? `(${formatSchemaType(items)})[]` : `${formatSchemaType(items)}[]`;
  if (patternProperties) return `{ [name]: ${formatSchemaType(Object.values(patternProperties)[0] ?? {})} }`;
  if (!properties) return type;
  const keys = Object.entries(properties).map(
    ([key, value]) => `${key}${required.includes(key) ? '' : '?'}: ${formatSchemaType(value)}`,
  );
  return `{ ${keys.join(', ')} }`;
}
