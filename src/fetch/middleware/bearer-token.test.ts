import { expect, test } from 'vitest';
import { setUp, startTestSite } from '../../../test/gleaner.ts';

const createJwt = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;
const createApp = (apiUrl) => `<h1>Loading…</h1><script>
  fetch('/token').then((response) => response.text())
    .then((token) => fetch('${apiUrl}', { headers: { authorization: 'Bearer ' + token } }))
    .then(() => (document.querySelector('h1').textContent = 'Ready'))
</script>`;
const session = { sessionId: 'app' };

test('concurrent requests share one renewal of an expired JWT, before they are sent', async () => {
  const tokens = [createJwt({ exp: 1 }), createJwt({ exp: 4e9 })];
  const { site, heading } = await setUp({
    '/': createApp('/api'),
    '/token': () => tokens[site.hits('/token') - 1],
    '/api': ({ headers }) => `<h1>${headers.authorization === `Bearer ${tokens[1]}` ? 'Member' : 'Guest'}</h1>`,
  });
  await heading('/', { ...session, mode: 'browser' });
  expect(await Promise.all([1, 2, 3].map(() => heading('/api', session)))).toEqual(['Member', 'Member', 'Member']);
  expect([site.hits('/'), await heading('/api')]).toEqual([2, 'Guest']);
});

test('another site in the session cannot replace the token, and a 401 that renewal does not cure is reported', async () => {
  const headers = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'authorization' };
  const { site, heading } = await setUp(
    {
      '/': createApp('/api'),
      '/token': 'app-token',
      '/api': { headers, body: '<h1>Data</h1>' },
      '/staff': { status: 401 },
    },
    { allowPrivate: ['127.0.0.1'] },
  );
  const other = await startTestSite({ '/': createApp(site.url('/api')), '/token': 'other-token' });
  for (const url of [site.url(), other.url()]) await heading(url, { ...session, mode: 'browser' });
  await heading('/api', session);
  expect(site.requests.at(-1).headers.authorization).toBe('Bearer app-token');
  await expect(heading('/staff', session)).rejects.toMatchObject({ details: { httpStatus: 401 } });
  expect([site.hits('/staff'), site.hits('/')]).toEqual([1, 2]);
});
