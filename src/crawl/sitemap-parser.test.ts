import { gzipSync } from 'node:zlib';
import { escapeUTF8 } from 'entities/escape';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSitemap } from './sitemap-parser.ts';

async function parseLocations(body: string | Buffer, chunkSize = Infinity, locs: string[] = []) {
  const bytes = Buffer.from(body);
  async function* generateChunks() {
    for (let offset = 0; offset < bytes.length; offset += chunkSize) yield bytes.subarray(offset, offset + chunkSize);
  }
  for await (const entries of parseSitemap(generateChunks())) locs.push(...entries.map(({ loc }) => loc));
  return locs;
}

const URL = 'https://a.example/é?x=1&copy=2';

test.each([
  [
    'a bare ampersand and an image',
    `<urlset><url><image:image><image:loc>i.jpg</image:loc></image:image><loc> ${URL}\n</loc></url></urlset>`,
  ],
  ['a prefix and CDATA', `<s:urlset><s:url><s:loc><![CDATA[${URL}]]></s:loc></s:url></s:urlset>`],
  ['RSS', `<rss><channel><link>https://a.example/</link><item><link>${URL}</link></item></channel></rss>`],
  ['Atom', `<feed><link href="/"/><entry><link rel="edit" href="/edit"/><link href="${URL}"/></entry></feed>`],
  ['UTF-16', Buffer.from(`\uFEFF<urlset><url><loc>${URL}</loc></url></urlset>`, 'utf16le')],
  [
    'Latin-1',
    Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>${URL}</loc></url></urlset>`, 'latin1'),
  ],
])('reads %s', async (_name, body) => {
  expect(await parseLocations(body)).toEqual([URL]);
});

test('a truncated file yields its complete entries, then throws', async () => {
  const locs = [];
  await expect(parseLocations('<urlset><url><loc>/a</loc></url><url><loc>/b', Infinity, locs)).rejects.toThrow(
    'ends too early',
  );
  expect(locs).toEqual(['/a']);
});

test('does not expand entities, and rejects deep nesting', async () => {
  expect(
    await parseLocations('<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>/&a;</loc></url></urlset>'),
  ).toEqual(['/&a;']);
  await expect(parseLocations(`<urlset>${'<a>'.repeat(1000)}`)).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
});

test('round-trips URLs in every format and at every chunk size', async () => {
  const urls = fc.array(fc.webUrl({ withQueryParameters: true }), { minLength: 1, maxLength: 30 });
  const property = fc.asyncProperty(
    urls,
    fc.boolean(),
    fc.boolean(),
    fc.integer({ min: 1, max: 300 }),
    async (locs, isXml, isZipped, size) => {
      const text = isXml
        ? `<urlset>${locs.map((loc) => `<url><loc>${escapeUTF8(loc)}</loc></url>`).join('')}</urlset>`
        : locs.join('\r\n');
      expect(await parseLocations(isZipped ? gzipSync(text) : text, size)).toEqual(locs);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
