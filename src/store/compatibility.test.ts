// Release 0.1 wrote test/release-0.1/home: a saved session with the cookie member=1 for 127.0.0.1, one stored result,
// and two snapshots, of which one belongs to that session.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory, setUp } from '../../test/gleaner.ts';

const RESPONSE_ID = '92d4160a-f962-41a1-b0e2-7c6d01b5ff8f';
const SNAPSHOT_ORIGIN = 'http://127.0.0.1:33717';

function setUpReleaseHome(routes = {}) {
  const home = createTempDirectory();
  cpSync(join(import.meta.dirname, '../../test/release-0.1/home'), home, { recursive: true });
  return setUp(routes, { home });
}

test('sends the cookies of a session that release 0.1 saved', async () => {
  const { heading } = await setUpReleaseHome({ '/': ({ headers }) => `<h1>${headers.cookie}</h1>` });
  expect(await heading('/', { sessionId: 'member' })).toBe('member=1');
});

test('reads the text and the page of a result that release 0.1 stored', async () => {
  const { gleaner } = await setUpReleaseHome();
  const { data } = await gleaner.getResult({ responseId: RESPONSE_ID, offset: 0 });
  expect(data.text).toBe('# Brass lantern\n\n$19.95');
  const extracted = await gleaner.extract({ responseId: RESPONSE_ID, selectors: { price: '.price' } });
  expect(extracted.data.fields).toEqual({ price: ['$19.95'] });
});

test.for([
  ['/lamp', { snapshotName: 'base', snapshotTag: 'v1' }, '# Brass lantern\n\n$19.95'],
  ['/orders', { snapshotName: 'private', sessionId: 'member' }, '# Orders\n\nAccount'],
] as const)('reads the snapshot of %s that release 0.1 saved', async ([path, key, expected]) => {
  const { gleaner } = await setUpReleaseHome();
  const { data } = await gleaner.getResult({ snapshotUrl: SNAPSHOT_ORIGIN + path, ...key, offset: 0 });
  expect(data.text).toBe(expected);
});
