import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRedirect, setUp } from '../../test/gleaner.ts';

const FORM =
  '<h1>Sign in</h1><form method=post><input id=password name=password type=password><button>Go</button></form>';

/** A site whose session expires after `pagesPerLogin` pages, and its login flow. */
async function setUpMemberSite({ password = 'right', pagesPerLogin = Infinity, lastStep = '' }) {
  const state = { logins: 0, served: 0 };
  const logIn = ({ body }) => {
    state.logins++;
    state.served = 0;
    return body === 'password=right' ? createRedirect('/welcome', 303, { 'set-cookie': `id=${state.logins}` }) : FORM;
  };
  const isLoggedIn = ({ headers }) => headers.cookie === `id=${state.logins}` && state.served++ < pagesPerLogin;
  const context = await setUp({
    '/robots.txt': { status: 404 },
    '/login': (request) => (request.method === 'POST' ? logIn(request) : FORM),
    '/welcome': '<h1 id=welcome>Welcome</h1>',
    '/staff': createRedirect('/login'),
    '/page': (request) => (isLoggedIn(request) ? `<h1>${request.url.search}</h1>` : createRedirect('/login')),
  });
  const steps = [
    `navigate: ${context.site.url('/login')}`,
    `fill: { selector: '#password', value: ${password} }`,
    'click: button',
    lastStep,
  ];
  mkdirSync(join(context.home, 'sessions'));
  const flow = `version: 1\nexpiredWhen: { url: /login }\nlogin:\n${steps
    .filter(Boolean)
    .map((step) => `  - ${step}\n`)
    .join('')}`;
  writeFileSync(join(context.home, 'sessions/club.yaml'), flow);
  return { ...context, state };
}

test('concurrent requests share each login, and none returns the login page', async () => {
  const { heading, state } = await setUpMemberSite({ pagesPerLogin: 5 });
  const queries = Array.from({ length: 12 }, (_, n) => `?n=${n}`);
  expect(await Promise.all(queries.map((query) => heading(`/page${query}`, { sessionId: 'club' })))).toEqual(queries);
  expect(state.logins).toBe(3);
});

test('a wrong password is tried twice at most', async () => {
  const { heading, state } = await setUpMemberSite({ password: 'wrong' });
  for (let call = 0; call < 4; call++) {
    await expect(heading('/page', { sessionId: 'club' })).rejects.toMatchObject({ code: 'LOGIN_FAILED' });
  }
  expect(state.logins).toBe(2);
});

test.for(['', "waitFor: '#welcome'"])('failed logins are counted across instances (last step %j)', async (lastStep) => {
  const { heading, state, open } = await setUpMemberSite({ password: 'wrong', lastStep });
  for (let run = 0; run < 4; run++) {
    await expect(heading('/page', { sessionId: 'club' }, open())).rejects.toMatchObject({ code: 'LOGIN_FAILED' });
  }
  expect(state.logins).toBe(2);
});

test('in a batch, a forbidden page fails without failing the others', async () => {
  const { site, gleaner } = await setUpMemberSite({ lastStep: "waitFor: '#welcome'" });
  const urls = ['/staff', '/page?1', '/page?2'].map((path) => site.url(path));
  const { data } = await gleaner.batch({ urls, sessionId: 'club', concurrency: 1 });
  expect(data.map(({ ok, error }) => ok || error.code)).toEqual(['BLOCKED', true, true]);
});
