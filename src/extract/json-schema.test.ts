import { expect, test } from 'vitest';
import { compileSchema } from './json-schema.ts';

test.each([
  { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'number' }] },
  { $schema: 'https://json-schema.org/draft/2019-09/schema', items: [{ type: 'number' }] },
  { $schema: 'http://json-schema.org/draft-07/schema#', $id: 'row', items: [{ type: 'number' }] },
  { $schema: 'https://json-schema.org/draft-07/schema', $id: 'row', items: [{ type: 'number' }] },
  { prefixItems: [{ type: 'number' }], 'x-note': 'unknown keywords are allowed' },
])('reads %j', async (schema) => {
  const validate = await compileSchema(schema, 'schema');
  expect(validate([1])).toEqual([]);
  expect(validate(['a'])).toEqual(['0 must be number']);
});

test('the error for a malformed schema names the parameter', async () => {
  await expect(compileSchema({ type: 'money' }, 'outputSchema')).rejects.toThrow(
    /^outputSchema is not a valid JSON Schema/,
  );
});

test('compiles each pattern separately', async () => {
  const validate = await compileSchema(
    { properties: { a: { pattern: '^\\d\\-$' }, b: { pattern: '^\\p{L}$' } } },
    'schema',
  );
  expect(validate({ a: '1-', b: 'é' })).toEqual([]);
  expect(validate({ a: 'é', b: '1-' })).toHaveLength(2);
});
