import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ResultStore } from './results.ts';

const createTemporaryHome = () => mkdtempDisposableSync(join(tmpdir(), 'gleaner-'));

test('the oldest results are evicted', () => {
  using home = createTemporaryHome();
  using store = new ResultStore(home.path, 500_000);
  const ids = Array.from({ length: 20 }, () => store.save({ text: 'x'.repeat(100_000) }));
  expect(() => store.get(ids[14])).toThrow(/No stored result/);
  expect(store.get(ids[17]).text).toHaveLength(100_000);
  expect(() => store.save({ text: 'x'.repeat(500_001) })).toThrow(/the store holds 500000/);
  expect(store.get(ids[19]).text).toHaveLength(100_000);
});

test('a result expires, and a job id is not a result id', () => {
  using home = createTemporaryHome();
  using store = new ResultStore(home.path);
  expect(() => store.get(store.save({ text: 'x' }, { ttlSeconds: 0 }))).toThrow(/expired/);
  store.saveJob('job', { done: 1 });
  store.saveJob('job', { done: 2 });
  expect(store.getJob('job').value).toEqual({ done: 2 });
  expect(() => store.get('job')).toThrow(/No stored result/);
});
