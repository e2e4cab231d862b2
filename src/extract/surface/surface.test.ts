import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSignature } from './signature.ts';
import { parseClassName, joinModules, extractApiModule } from './surface.ts';

const DOCS = `# lamp v2.1.0

Controls lamps.

## Install (optional)

\`\`\`js
const lamp = require('lamp');
\`\`\`

## \`lamp.find(room[, limit])\`

* \`room\` {string} Where to look.
* Returns: {Lamp[]} Those that answered.

Finds lamps.

### Example

\`\`\`js
lamp.find('hall');
\`\`\`

## Class: Lamp

One lamp.

### dim

\`\`\`ts
dim(level: number, fade = true): Promise<void>
\`\`\`

| Parameter | Type | Description |
| --- | --- | --- |
| \`level\` | number | From 0 to 1. |

## reset

\`\`\`js
await reset('all');
\`\`\`
`;

test('reads functions, classes and their details', () => {
  const url = 'https://lamp.test/api';
  const { project, version, modules, fallback } = joinModules([extractApiModule(DOCS, url)]);
  expect([project, version, fallback]).toEqual(['lamp v2.1.0', '2.1.0', undefined]);
  expect(modules[0].description).toBe('Controls lamps.');
  expect(modules[0].functions).toEqual([
    {
      name: 'lamp.find',
      signature: 'lamp.find(room[, limit])',
      description: 'Finds lamps.',
      parameters: [
        { name: 'room', type: 'string', description: 'Where to look.' },
        { name: 'limit', optional: true },
      ],
      returns: { type: 'Lamp[]', description: 'Those that answered.' },
      examples: ["lamp.find('hall');"],
      url,
    },
    { name: 'reset', signature: 'reset(…)', examples: ["await reset('all');"], url },
  ]);
  const parameters = [
    { name: 'level', type: 'number', description: 'From 0 to 1.' },
    { name: 'fade', optional: true, default: 'true' },
  ];
  expect(modules[0].classes).toMatchObject([
    {
      name: 'Lamp',
      description: 'One lamp.',
      methods: [{ name: 'dim', parameters, returns: { type: 'Promise<void>' }, examples: [] }],
    },
  ]);
});

test.each([
  ['```c\nint lamp_on(const char *room);\n```\n\nLights it.', 'int lamp_on(const char *room)'],
  ['| Function |\n|---|\n| `glow` ( `text` ) → `double precision` Lights it. |', 'glow ( text ) → double precision'],
  ['* `glow(room)` - Lights it.', 'glow(room)'],
  ['lamp.glow(room, \\*, fade=False)\n\nLights it.', 'lamp.glow(room, *, fade=False)'],
])('reads a function without a heading of its own: %s', (markdown, signature) => {
  expect(extractApiModule(`# API\n\n${markdown}`).functions).toMatchObject([{ signature, description: 'Lights it.' }]);
});

test('returns the fallback for prose, and truncates a long description with an ellipsis', () => {
  const { modules, fallback } = joinModules([
    extractApiModule(`# Lamps\n\n${'word '.repeat(200)}\n\n## Price(s)\n\n## Sizes (cm)`),
  ]);
  expect(fallback).toMatchObject({ kind: 'flat-markdown', pageCount: 1 });
  expect(modules[0].description).toMatch(/^.{699}…$/);
});

test.each([
  ['Class: fs.Dir', 'fs.Dir'],
  ['class Pool extends Base', 'Pool'],
  ['The Client class', 'Client'],
  ['Using the class in tests', undefined],
  ['Classification', undefined],
])('parses the class name in %s', (title, name) => {
  expect(parseClassName(title)).toBe(name);
});

test('round-trips a typed signature', async () => {
  const name = fc.stringMatching(/^[a-z]{1,5}Id$/);
  const type = fc.constantFrom(
    'string',
    'Map<string, number[]>',
    '(a: A, b: B) => void',
    '{ a: 1, b: 2 }',
    "'a,b' | null",
  );
  const property = fc.property(name, fc.array(fc.record({ name, type })), type, (functionName, parameters, returns) => {
    const text = `function ${functionName}(${parameters.map((parameter) => `${parameter.name}: ${parameter.type}`).join(', ')}): ${returns}`;
    expect(parseSignature(`${text} {`)).toMatchObject({ name: functionName, text, parameters, returns });
  });
  await fc.assert(property, { seed: 1 });
});
