import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createRedirect } from '../../../test/gleaner.ts';
import { createGleaner } from '../../index.ts';
import { isSameSite } from '../../session/cookies.ts';
import { readLoginFlow } from './flow.ts';

const { site, otherSite, home, runtime, gleaner, serve, readText } = await createBrowserFixture(afterAll);

const PASSWORD = 'p@ss word/1';
process.env.GLEANER_SECRET_RIGHT = PASSWORD;
process.env.GLEANER_SECRET_WRONG = 'not the password';

const FORM = `<form action=${site.url('/check')}><input id=pin name=pin><input id=password name=password type=password><button>Go</button></form>`;
site.route({
  '/login': ({ headers }) => (headers.cookie ? createRedirect('/account') : FORM),
  '/check': ({ url }) =>
    url.searchParams.get('password') === PASSWORD && url.searchParams.get('pin') === '0012'
      ? createRedirect('/account', 303, { 'set-cookie': 'sid=1; HttpOnly' })
      : `<p>Das Passwort ${url.searchParams.get('password')} ist falsch.</p>${FORM}`,
  '/account': ({ headers }) => (headers.cookie ? '<h1 id=account>Account</h1>' : createRedirect('/login')),
});

function writeFlow(id, source) {
  mkdirSync(join(home, 'sessions'), { recursive: true });
  writeFileSync(join(home, 'sessions', `${id}.yaml`), source);
  return id;
}

const writeDefaultFlow = (id, { secret = 'RIGHT', start = site.url('/login'), more = '' } = {}) =>
  writeFlow(
    id,
    `version: 1
login:
  - navigate: ${start}
  - fill: { selector: "#pin", value: 0012 }
  - fill: { selector: "#password", secret: ${secret} }
  - press: Enter
  - waitFor: "#account"
expiredWhen: { url: /login }
${more}`,
  );

const fetchAccountPage = (sessionId) => readText(site.url('/account'), { sessionId, mode: 'fast' });

describe.concurrent('a login flow', () => {
  test('logs in for HTTP requests and for the interactive page', async () => {
    expect(await fetchAccountPage(writeDefaultFlow('http'))).toBe('Account');
    const { data } = await gleaner.browser({
      sessionId: writeDefaultFlow('live'),
      action: 'navigate',
      url: site.url('/account'),
    });
    expect(data.snapshot).toContain('Account');
  });

  test('runs when waitFor meets a login wall', async () => {
    const sessionId = writeDefaultFlow('waiting');
    runtime.fetcher.sessions
      .get(sessionId)
      .applyChange({ items: [{ origin: site.url(''), area: 'localStorage', name: 'old', value: '1' }] });
    expect(await readText(site.url('/account'), { sessionId, waitFor: '#account' })).toBe('Account');
  });

  test('succeeds when the session is logged in already', async () => {
    await fetchAccountPage(writeDefaultFlow('twice'));
    await using renderer = (await runtime.fetcher.getBrowsers()).createRenderer(
      runtime.fetcher.sessions.get('twice'),
      {},
    );
    const job = { signal: AbortSignal.timeout(20_000), remainingMs: 20_000 };
    await expect(renderer.logIn(readLoginFlow(home, 'twice'), job)).resolves.toBeUndefined();
  });

  test('fails on a wrong password, naming the step and not the secret', async () => {
    const error = await fetchAccountPage(writeDefaultFlow('wrong', { secret: 'WRONG' })).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'LOGIN_FAILED', message: expect.stringContaining('step 5') });
    expect(error.message).toContain('The page says: "Das Passwort REDACTED ist falsch."');
    expect(JSON.stringify(error)).not.toMatch(/not.{1,3}the.{1,3}password/);
  });

  test('names a secret that is not set', async () => {
    await expect(fetchAccountPage(writeDefaultFlow('unset', { secret: 'UNSET' }))).rejects.toThrow(
      'GLEANER_SECRET_UNSET',
    );
  });

  test('types a secret only on its own origins', async () => {
    const start = serve(createRedirect(serve(FORM, otherSite)));
    await expect(fetchAccountPage(writeDefaultFlow('elsewhere', { start }))).rejects.toThrow(
      `the field is on ${otherSite.url('')}`,
    );
    expect(await fetchAccountPage(writeDefaultFlow('allowed', { start, more: `origins: [${otherSite.url()}]` }))).toBe(
      'Account',
    );
  });
});

describe.concurrent('an untrusted flow', () => {
  test('types no secret on a site that the caller did not name, also behind a link', async () => {
    const form = serve(FORM, otherSite);
    const fill = 'fill: { selector: "#password", secret: RIGHT }';
    const flows = {
      direct: `login: [navigate: "${form}", ${fill}]`,
      linked: `login: [navigate: "${serve(`<a href="${form}">Link</a>`)}", click: a, ${fill}]\norigins: [${otherSite.url()}]`,
    };
    for (const [id, source] of Object.entries(flows)) {
      await expect(fetchAccountPage(writeFlow(id, source))).rejects.toThrow('run "gleaner trust"');
    }
  });

  test('is allowed there once the project is trusted', async () => {
    await using trusting = createGleaner({
      home,
      cwd: home,
      allowPrivate: [site.host, otherSite.host],
      trustProject: true,
    });
    const sessionId = writeDefaultFlow('trusted', { start: serve(FORM, otherSite) });
    expect((await trusting.scrape({ url: site.url('/account'), sessionId })).data.markdown).toBe('# Account');
  });
});

test.for([
  ['https://www.shop.example.com', 'https://login.example.com', true],
  ['http://example.com', 'https://example.com', true],
  ['https://example.com', 'http://example.com', false],
  ['https://shop.github.io', 'https://other.github.io', false],
  ['https://shop.co.uk', 'https://other.co.uk', false],
  ['http://127.0.0.1:1', 'http://127.0.0.1:2', false],
  ['http://10.0.0.1', 'http://11.0.0.1', false],
])('%s and %s are one site: %s', ([siteUrl, url, expected]) => {
  expect(isSameSite(new URL(siteUrl), new URL(url))).toBe(expected);
});

test('totp types the current code of a key', async ({ onTestFinished }) => {
  // The SHA-1 test vector of RFC 6238, appendix B.
  process.env.GLEANER_SECRET_KEY = 'gezd gnbv gy3t qojq gezd gnbv gy3t qojq';
  vi.useFakeTimers({ toFake: ['Date'], now: 2_000_000_000_000 });
  onTestFinished(() => vi.useRealTimers());
  const start = serve(({ url }) =>
    url.search === '?code=279037'
      ? createRedirect('/account', 303, { 'set-cookie': 'sid=1' })
      : '<form><input name=code></form>',
  );
  const source = `login: [navigate: "${start}", fill: { selector: input, totp: KEY }, press: Enter, waitFor: "#account"]`;
  expect(await fetchAccountPage(writeFlow('totp', source))).toBe('Account');
  await expect(fetchAccountPage(writeFlow('bad-key', source.replace('KEY', 'RIGHT')))).rejects.toThrow('Base32');
});

describe('cookies', () => {
  test('are synchronized in both directions with their attributes, including deletions', async () => {
    const serveCookies = (...cookies) => serve({ headers: { 'set-cookie': cookies }, body: 'Set' });
    const echo = serve(({ headers }) => `${headers.cookie?.split('; ').sort().join()}`);
    const [fast, browser] = ['fast', 'browser'].map(
      (mode) => (url) => readText(url, { sessionId: 'both', mode, refresh: true }),
    );

    await fast(serveCookies('a=1; HttpOnly; SameSite=Strict', 'b=1; SameSite=None', 'c=1; Path=/other'));
    await browser(serveCookies('d=1; Max-Age=600; Secure; HttpOnly; SameSite=Strict', 'e=1'));
    expect([await fast(echo), await browser(echo)]).toEqual(['a=1,b=1,d=1,e=1', 'a=1,b=1,d=1,e=1']);
    expect(
      runtime.fetcher.sessions
        .get('both')
        .getCookies()
        .find(({ name }) => name === 'd'),
    ).toMatchObject({
      secure: true,
      httpOnly: true,
      sameSite: 'Strict',
      expires: expect.closeTo(Date.now() / 1000 + 600, -2),
    });

    await fast(serveCookies('d=; Max-Age=0', 'b=2'));
    await browser(serveCookies('a=; Max-Age=0'));
    expect([await fast(echo), await browser(echo)]).toEqual(['b=2,e=1', 'b=2,e=1']);
  });
});

test('an IndexedDB change from another context reaches a page with an open connection', async () => {
  const url = serve(`<body><script>
    const open = indexedDB.open('counter');
    open.onupgradeneeded = () => open.result.createObjectStore('n', { autoIncrement: true });
    open.onsuccess = () => {
      window.db = open.result;
      db.transaction('n', 'readwrite').objectStore('n').add(0).onsuccess = ({ target }) => document.body.append(target.result);
    };</script>`);
  const readInteractivePage = async () =>
    (await gleaner.browser({ sessionId: 'db', steps: [{ navigate: url }, 'read'] })).data.markdown;
  expect([
    await readInteractivePage(),
    await readText(url, { sessionId: 'db', locale: 'de' }),
    await readInteractivePage(),
  ]).toEqual(['1', '2', '3']);
});

describe('a flow file', () => {
  const NAVIGATE = 'login:\n  - navigate: https://shop.example/\n';

  test.for([
    ['version: 2\nlogin: []', 'reads version 1'],
    ['login:\n  - click: a', 'must start with a navigate'],
    [`${NAVIGATE}  - click: #go`, 'step 2: click needs a selector'],
    [`${NAVIGATE}  - evaluate: "1"`, 'step 2: the action must be one of'],
    [`${NAVIGATE}  - click: { selector: a, secret: X }`, 'only fill and type take a secret'],
    [`${NAVIGATE}expiredwhen: {}`, 'unknown key "expiredwhen"'],
    [`${NAVIGATE}expiredWhen: { url: login }`, 'start of a path'],
  ])('is rejected with its cause: %j', ([source, cause]) => {
    expect(() => readLoginFlow(home, writeFlow('bad', source))).toThrow(cause);
  });

  test('of any shape is parsed or rejected with INPUT_INVALID', async () => {
    const step = fc.dictionary(fc.constantFrom('navigate', 'fill', 'scroll', '__proto__'), fc.jsonValue(), {
      maxKeys: 2,
    });
    const source = fc.record({ login: fc.array(step), expiredWhen: fc.jsonValue(), origins: fc.jsonValue() });
    const isHandled = ({ login, ...rest }) => {
      const id = writeFlow(
        'any',
        JSON.stringify({ login: [{ navigate: 'https://shop.example/' }, ...login], ...rest }),
      );
      try {
        return readLoginFlow(home, id).steps.length === login.length + 1;
      } catch (error) {
        return error.code === 'INPUT_INVALID' && !/Cannot read|is not a function/.test(error.message);
      }
    };
    await fc.assert(fc.property(source, isHandled), { seed: 1, numRuns: 100 });
  });
});
