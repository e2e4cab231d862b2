import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from './browser-support.ts';

const COMMAND = join(import.meta.dirname, '../dist/gleaner.js');

async function scrapeText(source, env = {}) {
  const args = [COMMAND, 'scrape', source, '--format', 'text'];
  return (await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } })).stdout;
}

test('the build loads its multi-byte encoding tables on demand', async () => {
  const path = test.info().outputPath('shift-jis.html');
  writeFileSync(path, '<meta charset="shift_jis"><p>\x93\xfa\x96\x7b</p>', 'latin1');
  expect(await scrapeText(path)).toBe('日本\n');
});

test('the build loads the HTTP parser without SIMD on demand', async ({ site }) => {
  site.route({ '/': '<h1>Lamp</h1>' });
  expect(await scrapeText(site.url(), { UNDICI_NO_WASM_SIMD: '1' })).toBe('Lamp\n');
});
