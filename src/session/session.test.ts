import { statSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { setUp, createTempDirectory } from '../../test/gleaner.ts';
import { parseSetCookies } from './cookies.ts';
import { formatCookiesTxt, formatStorageState, parseSessionState } from './exchange-formats.ts';
import { Session } from './session.ts';
import { SessionManager } from './session-manager.ts';

const receiveCookies = (session, url, ...headers) => session.applyChange({ cookies: parseSetCookies(headers, url) });
const getCookieHeader = (session, url) =>
  session
    .getCookies(new URL(url))
    .map(({ name, value }) => `${name}=${value}`)
    .join(' ');

function openSession(home, id = 'shop') {
  const sessions = new SessionManager(home);
  onTestFinished(() => sessions[Symbol.dispose]());
  return sessions.get(id);
}

test('sends a cookie only to matching URLs', () => {
  const session = new Session();
  const cookies = [
    'host=1',
    'domain=1; Domain=shop.example; Path=/',
    'secure=1; Secure; Path=/',
    'foreign=1; Domain=other.example',
  ];
  receiveCookies(session, 'https://www.shop.example/cart/view', ...cookies, 'suffix=1; Domain=example');
  expect(getCookieHeader(session, 'https://www.shop.example/cart/x')).toBe('host=1 secure=1 domain=1');
  expect(getCookieHeader(session, 'http://www.shop.example/carton')).toBe('domain=1');
  expect(getCookieHeader(session, 'https://api.www.shop.example/cart')).toBe('domain=1');
  expect(getCookieHeader(session, 'https://other.example/') + getCookieHeader(session, 'https://myshop.example/')).toBe(
    '',
  );
});

test('deleting a host-only cookie keeps the domain cookie of the same name', () => {
  const session = new Session();
  receiveCookies(session, 'https://shop.example/', 'id=old', 'id=new; Domain=shop.example', 'id=; Max-Age=0');
  expect(getCookieHeader(session, 'https://shop.example/')).toBe('id=new');
});

test('a cookie without a Path defaults to the percent-encoded directory of the request', () => {
  const session = new Session();
  session.applyChange({ cookies: parseSetCookies(['k=1'], 'https://shop.example/bl%C3%A5/login') });
  expect(session.getCookies(new URL('https://shop.example/blå/cart'))).toMatchObject([{ name: 'k' }]);
});

test('stores Max-Age as a fixed time, and bounds the cookies of a domain', () => {
  const session = new Session();
  receiveCookies(session, 'https://shop.example/', ...Array.from({ length: 500 }, (_, n) => `c${n}=1; Max-Age=60`));
  expect(session.getCookies()).toHaveLength(180);
  expect(session.getCookies().at(-1)).toMatchObject({
    name: 'c499',
    expires: expect.closeTo(Date.now() / 1000 + 60, -1.5),
  });
});

test('two users of one saved session lose no update, and see deletions', () => {
  const home = createTempDirectory();
  const [first, second] = [openSession(home), openSession(home)];
  first.save();
  receiveCookies(first, 'https://shop.example/', 'a=1', 'gone=1');
  receiveCookies(second, 'https://shop.example/', 'b=2');
  receiveCookies(first, 'https://shop.example/', 'gone=; Max-Age=0');
  expect(
    [first, second, openSession(home)].map((session) => getCookieHeader(session, 'https://shop.example/')),
  ).toEqual(Array(3).fill('a=1 b=2'));
  expect(openSession(home, 'other').isEmpty).toBe(true);
  second.clear();
  expect([first.isSaved, first.isEmpty]).toEqual([false, true]);
});

test('a session and its user agent persist only once saved, and until cleared', async () => {
  const { home, heading, open } = await setUp({
    '/in': { headers: { 'set-cookie': 'k=1' }, body: '<h1>In</h1>' },
    '/': ({ headers }) => `<h1>${headers.cookie ? `${headers.cookie} ${headers['user-agent']}` : 'none'}</h1>`,
  });
  const sessionId = 'shop';
  await heading('/in', { sessionId, userAgent: 'ShopBot/1' });
  expect(await heading('/', { sessionId }, open())).toBe('none');
  await heading('/', { sessionId, saveSession: true });
  expect(statSync(join(home, 'sessions.db')).mode & 0o777).toBe(0o600);
  expect(await heading('/', { sessionId, clearSession: true }, open())).toBe('k=1 ShopBot/1');
  expect(await heading('/', { sessionId }, open())).toBe('none');
});

test.each(['', '..', '../x', 'a\\b', 'a\0'])('refuses the id %j', (id) => {
  expect(() => openSession(createTempDirectory(), id)).toThrow('sessionId must be');
});

test('refuses a store from a newer Gleaner, and leaves it as it is', () => {
  const home = createTempDirectory();
  using database = new DatabaseSync(join(home, 'sessions.db'));
  database.exec('PRAGMA user_version = 99');
  expect(() => openSession(home).save()).toThrow('newer Gleaner');
  expect(database.prepare('SELECT count(*) AS tables FROM sqlite_schema').get().tables).toBe(0);
});

const cookie = fc.record(
  {
    name: fc.stringMatching(/^[a-z_]{1,5}$/),
    value: fc.stringMatching(/^([\w=%"]+( \w+)?)?$/),
    domain: fc.constantFrom('shop.example', '.shop.example', '127.0.0.1'),
    path: fc.constantFrom('/', '/a b'),
    expires: fc.constantFrom(-1, 4e9),
    httpOnly: fc.boolean(),
    secure: fc.boolean(),
  },
  { noNullPrototype: true },
);

test('both file formats round-trip', async () => {
  const item = { origin: 'https://shop.example', name: 'n' };
  const items = ['localStorage', 'sessionStorage', 'indexedDB'].map((area) => ({
    ...item,
    area,
    value: '{"name":"n"}',
  }));
  const assertRoundTrip = (cookies) => {
    const text = formatCookiesTxt({ cookies, items });
    for (const saved of [text, text.replaceAll('\n', '\r\n\r\n'), text.replaceAll('\t', '    ')]) {
      expect(parseSessionState(saved, 'file').cookies).toEqual(cookies);
    }
    expect(parseSessionState(formatStorageState({ cookies, items }), 'file')).toMatchObject({ cookies, items });
  };
  await fc.assert(fc.property(fc.array(cookie, { minLength: 1 }), assertRoundTrip), { seed: 3 });
});

test.each([
  ['shop.example\tTRUE\thidden', 'line 1'],
  ['{"cookies":[{"value":"hidden"}]}', 'cookie 1'],
  ['{"cookies": hidden}', 'not valid JSON'],
])('reports the error in %j without quoting the input', (text, cause) => {
  expect(() => parseSessionState(text, 'file')).toThrow(new RegExp(`^(?!.*hidden).*${cause}`));
});

test.each([
  'shop.example \tFALSE\t/ \tTRUE\t4000000000\tid \t1',
  ...[4e9, '4000000000', 4e12, '2096-10-02T07:06:40Z', 'Tue, 02 Oct 2096 07:06:40 GMT'].map((expires) =>
    JSON.stringify([{ name: 'id', value: '1', domain: ' shop.example ', secure: 'true', expires }]),
  ),
])('imports the cookie in %j', (text) => {
  expect(parseSessionState(text, 'file').cookies).toEqual([
    { name: 'id', value: '1', domain: 'shop.example', path: '/', expires: 4e9, httpOnly: false, secure: true },
  ]);
});
