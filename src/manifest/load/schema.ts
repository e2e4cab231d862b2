import { COMMON_KEYS, DEFINITIONS, KINDS, RECIPES } from './key-schemas.ts';

/** The content of schemas/manifest.schema.json. */
export function buildManifestSchema(): object {
  const isWorkflow = { properties: { recipe: { properties: { primitive: { const: 'http.workflow' } } } } };
  const kinds = { ...KINDS, recipe: createConditional(isWorkflow, RECIPES.workflow, RECIPES.other) };
  return {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'Gleaner manifest',
    ...COMMON_KEYS,
    allOf: Object.entries(kinds).map(([kind, keys]) =>
      createConditional({ properties: { kind: { const: kind } }, required: ['kind'] }, keys),
    ),
    $defs: DEFINITIONS,
  };
}

function createConditional(condition: object, whenTrue: object, whenFalse?: object): object {
  // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's own keyword
  return { if: condition, then: whenTrue, else: whenFalse };
}
