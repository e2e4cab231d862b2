import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ManifestNode } from '../manifest-node.ts';
import { createEvaluationContext } from '../evaluation-context.ts';
import { parseJson } from '../../store/json.ts';
import { compileRequest } from './request.ts';

function buildRequest(request: object, captures: Record<string, string>, url = 'https://shop.example/') {
  const compilation = { checkAddress: undefined, findings: [], storedNames: new Set<string>() };
  return compileRequest(new ManifestNode(request, compilation))(createEvaluationContext(url, captures));
}

const specialCharacters = fc
  .array(fc.constantFrom(...'./\\?#&=@:%"{}[],\t\n a1'.split(''), '..', '%2e', '%2F'))
  .map((parts) => parts.join(''));

test('a capture changes neither the host, the path prefix nor the query', async () => {
  await fc.assert(
    fc.property(
      specialCharacters,
      fc.constantFrom('', '|encodeURIComponent', '|encodePathSegments', '|switch:*={value}'),
      (value, filter) => {
        let url;
        try {
          url = new URL(
            buildRequest({ urlTemplate: `https://api.example/v1/{{x${filter}}}?q={{x${filter}}}` }, { x: value }).url,
          );
        } catch (error) {
          expect(error).toMatchObject({ code: 'EXTRACTION_FAILED' });
          expect(value).toMatch(/(^|\/)\.\.?(\/|$)/);
          return;
        }
        expect(url.origin + decodeURIComponent(url.pathname)).toBe(`https://api.example/v1/${value}`);
        expect([...url.searchParams]).toEqual([['q', value]]);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test('a capture is one value of a JSON body', async () => {
  await fc.assert(
    fc.property(specialCharacters, (value) => {
      const bodyTemplate = '{"a": "\\"{{x}}", "b": {"c": {{x}}}}';
      const body = JSON.parse(buildRequest({ urlTemplate: 'https://api.example', bodyTemplate }, { x: value }).body!);
      expect(body).toEqual({ a: `"${value}`, b: { c: typeof body.b.c === 'number' ? Number(value) : value } });
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a captured host or label cannot inject other URL parts', () => {
  const labelled = { urlTemplate: 'https://{{lang}}.wiki.example/api' };
  expect(buildRequest(labelled, { lang: 'nb' }).url).toBe('https://nb.wiki.example/api');
  for (const lang of ['', 'a.example/', 'a.example#', 'a@b'])
    expect(() => buildRequest(labelled, { lang })).toThrow('not sent');
  const hosted = { urlTemplate: 'https://{{host}}/api' };
  expect(buildRequest(hosted, { host: 'git.example' }, 'http://git.example/a').url).toBe('https://git.example/api');
  expect(buildRequest(hosted, { host: 'git.example' }, 'http://git.example:81/a').url).toBe(
    'http://git.example:81/api',
  );
});

test('a long integer keeps its digits', () => {
  expect(parseJson('{"id": 12345678901234567891, "n": 1234567890123456}')).toEqual({
    id: '12345678901234567891',
    n: 1234567890123456,
  });
});
