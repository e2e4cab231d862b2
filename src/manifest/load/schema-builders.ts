/**
 * The subset of JSON Schema that describes a manifest. `validate-keys.ts` validates against it, and editors use it for
 * completion.
 */
export interface KeySchema {
  description?: string;
  type?: JsonType | JsonType[];
  enum?: readonly string[];
  pattern?: string;
  minLength?: number;
  minItems?: number;
  items?: KeySchema;
  properties?: Record<string, KeySchema>;
  required?: string[];
  additionalProperties?: KeySchema | false;
  $ref?: string;
}

export type JsonType = 'string' | 'number' | 'boolean' | 'object' | 'array' | 'null';

export type KeySchemas = Record<string, KeySchema>;

export const stringKey = (description: string): KeySchema => ({ description, type: 'string' });
export const numberKey = (description: string): KeySchema => ({ description, type: 'number' });
export const booleanKey = (description: string): KeySchema => ({ description, type: 'boolean' });
export const anyKey = (description: string): KeySchema => ({ description });
export const scalarKey = (description?: string): KeySchema => ({ description, type: ['string', 'number', 'boolean'] });
export const stringListKey = (description?: string): KeySchema => ({
  description,
  type: ['array', 'string'],
  items: scalarKey(),
});
export const listKey = (description: string, items: KeySchema): KeySchema => ({ description, type: 'array', items });
export const dictionaryKey = (description: string, values: KeySchema): KeySchema => ({
  description,
  type: 'object',
  additionalProperties: values,
});
export const referenceKey = (name: string): KeySchema => ({ $ref: `#/$defs/${name}` });

export function objectKey(description: string, properties: KeySchemas, ...required: string[]): KeySchema {
  return {
    description,
    type: 'object',
    properties,
    additionalProperties: false,
    ...(required.length > 0 && { required }),
  };
}
