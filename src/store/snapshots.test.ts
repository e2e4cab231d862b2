import { cpSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../test/gleaner.ts';
import { LIMITS } from '../core/limits.ts';
import { findSnapshots, saveSnapshot } from './snapshots.ts';

const save = (home: string, path: string) => saveSnapshot(home, { url: `https://shop.example${path}` }, {}, 'Text');

test('a full snapshots directory rejects a new baseline and keeps the existing ones', () => {
  const [earlier, home] = [createTempDirectory(), createTempDirectory()];
  save(earlier, '/kept');
  const large = save(earlier, '/large').snapshotPath.replace(earlier, home);
  cpSync(earlier, home, { recursive: true });
  // A sparse file uses no disk space.
  truncateSync(large, LIMITS.snapshotBytes);

  expect(() => save(home, '/new')).toThrow('Delete some');
  expect(findSnapshots(home, { url: 'https://shop.example/kept' })).toMatchObject([{ text: 'Text' }]);
});
