import { expect, test } from 'vitest';
import { compileSchema } from '../extract/json-schema.ts';
import { AddressFilter } from '../network/address-filter.ts';
import { validateManifest } from './compile.ts';
import { formatDiagnostic } from './load/parse.ts';
import { buildManifestSchema } from './load/schema.ts';

const VALID = `name: tide
kind: api-json
description: Newest gauge reading.
urlPatterns: ["https://tides.example/gauge/:code"]
request:
  urlTemplate: https://data.tides.example/{{code}}
extract:
  metres: $.level|number
`;

function validateText(text: string, file = 'm.yaml') {
  const guard = new AddressFilter(['10.0.0.1:81']);
  const { manifest, diagnostics } = validateManifest(text, file, (url, options) => guard.getBlockError(url, options));
  return { isActive: manifest !== undefined, report: diagnostics.map(formatDiagnostic).join('\n') };
}

test.each([
  ['$.level|number', '@.code'],
  ['name: tide', 'name: tide\nsource: user\n$schema: x\ncreated: 2020-01-01'],
  ['name: tide', 'name: tide\rversion: "1"'],
  ['extract:', 'rateLimit: { requests: "1", seconds: "0.5" }\nrequirements: { requiresBrowser: "False" }\nextract:'],
  ['https://tides.example', 'https://10.0.0.1'],
  ['data.tides.example', '10.0.0.1:81'],
  ['data.tides.example', '{{host}}'],
  ['data.tides.example', 'api-{{zone}}.tides.example'],
])('accepts %s as %s', (from, to) => {
  expect(validateText(VALID.replace(from, to))).toEqual({ isActive: true, report: '' });
});

test.each([
  ['name: tide', 'name: 9tide', 'm.yaml:1:1: error: name: "9tide" is not allowed'],
  [
    'description',
    'descripton',
    'm.yaml:3:1: warning: descripton: Unknown key "descripton" is ignored. Did you mean "description"?',
  ],
  ['Newest gauge reading.', '#1 gauge', 'needs quotes'],
  ['https://tides', 'ftp://tides', 'm.yaml:4:15: error: urlPatterns[0]: '],
  ['https://tides.example', 'https://100.64.0.1', 'allowPrivate'],
  ['https://data', 'file://data', 'm.yaml:6:3: error: request.urlTemplate: '],
  ['data.tides.example', '10.0.0.1:82', 'allowPrivate'],
  ['data.tides.example', '{{code}}', 'templated host'],
  ['data.tides.example', '{{code}}.com', 'templated host'],
  ['data.tides.example/', 'data.tides.example', 'templated host'],
  ['request:', 'request:\n  method: get', 'Did you mean "GET"?'],
  ['request:', 'request:\n  headers: { X-Api-KEY: a }', 'm.yaml:6:14: error: request.headers.X-Api-KEY: '],
  ['kind: ', 'kind:\u00A0', 'm.yaml:2:6: error: YAML needs an ordinary space'],
  ['extract:', 'fields:', 'needs "extract" or "extractList"'],
  ['extract:', 'name: again\nextract:', 'm.yaml:7:1: error: This is not valid YAML'],
  ['$.level|number', '&a x\n  b: *a', 'aliases'],
  ['$.level|number', '{{code}}', 'm.yaml:8:11: error: YAML reads this as a map'],
  ['$.level|number', `${'['.repeat(100)}${']'.repeat(100)}`, 'may nest 64'],
  ['extract:', 'records: metre\nextract:', 'Did you mean "metres"?'],
  ['extract:', 'types: { feet: number }\nextract:', 'types.feet'],
  ['extract:', 'follow: { url: link, fields: {} }\nextract:', 'neither a template nor a field'],
  ['extract:', 'follow: { url: metres }\nextract:', 'either "fields"'],
  ['extract:', 'browserSteps: [{ clack: a }]\nextract:', 'action must be one of'],
  ['extract:', 'browserSteps: [{ upload: { selector: a, value: /etc/passwd } }]\nextract:', 'may not upload'],
  ['extract:', 'paginate: { click: a }\nextract:', 'needs an HTML page'],
  ['extract:', 'rateLimit: { requests: 0 }\nextract:', 'positive integer'],
  ['extract:', 'paginate: { maxPages: 5 }\nextract:', 'either "next"'],
])('rejects %s as %s', (from, to, expected) => {
  expect(validateText(VALID.replace(from, to))).toEqual({ isActive: false, report: expect.stringContaining(expected) });
});

test.each([
  [
    '|number',
    '|nubmer',
    'm.yaml:8:3: warning: extract.metres: Unknown transform "nubmer" does nothing. Did you mean "number"?',
  ],
  ['$.level', '$.level[', 'is not a JSON path'],
  ['request:', 'request:\n  queryParam: {}', 'Did you mean "queryParams"?'],
  ['request:', 'version: 2\nrequest:', 'version 1'],
  ['request:', 'order: first\nrequest:', 'Expected a number, but found text'],
])('warns of %s as %s', (from, to, expected) => {
  expect(validateText(VALID.replace(from, to))).toEqual({ isActive: true, report: expect.stringContaining(expected) });
});

test('a JSON syntax error has its line and column', () => {
  expect(validateText('{\n  // A note\n  "name": "a"\n  "kind": 1\n}', 'm.jsonc').report).toMatch(
    /^m.jsonc:4:3: error: This is not valid JSON/,
  );
  expect(validateText('{\n\t"name": "a",\n\t"kind": 1\n}', 'm.json').report).toContain('m.json:3:2: error: kind');
});

test('the published schema is current (vitest -u writes it), and agrees with the loader', async () => {
  await expect(`${JSON.stringify(buildManifestSchema(), null, 2)}\n`).toMatchFileSnapshot(
    '../../schemas/manifest.schema.json',
  );
  const validate = await compileSchema(buildManifestSchema(), 'The schema');
  const manifest = { name: 'm', kind: 'html-extract', description: 'd', urlPatterns: [] };
  expect(validate({ ...manifest, fields: { a: { css: 'h1' }, b: 'text' } })).toEqual([]);
  expect(validate({ ...manifest, fields: { a: { ccs: 'h1' } } })).not.toEqual([]);
  expect(validate(manifest)).not.toEqual([]);
});
