import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { reserveDownload } from './downloads.ts';

test.each([
  ['../../.bashrc', 'bashrc'],
  ['C:\\temp\\a:b?.pdf', 'a_b_.pdf'],
  ['..', 'download'],
  ['NUL.txt', '_NUL.txt'],
  ['-rf\u202Efdp.exe ', 'rf_fdp.exe'],
  [`${'é'.repeat(300)}.tar.gz`, `${'é'.repeat(100)}.tar.gz`],
])('a download named %s stays in the downloads directory', (proposed, name) => {
  using home = mkdtempDisposableSync(join(tmpdir(), 'gleaner-'));
  const path = reserveDownload(home.path, proposed);
  expect([dirname(path), basename(path)]).toEqual([join(home.path, 'downloads'), name]);
  expect(reserveDownload(home.path, proposed)).not.toBe(path);
});
