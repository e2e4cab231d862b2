import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';
import { expect, test } from './browser-support.ts';

/** A single-page app with the authorization code flow and PKCE. It refreshes its token when its API answers 401. */
const createApp = (issuer: string) => `<main></main><script type=module>
  const client = { client_id: 'app', redirect_uri: location.origin + '/' };
  const requestTokens = async (fields) => {
    const tokens = await (await fetch('${issuer}/token', { method: 'POST', body: new URLSearchParams({ ...client, ...fields }) })).json();
    if (tokens.access_token) Object.assign(localStorage, { access: tokens.access_token, refresh: tokens.refresh_token });
  };
  const getOrders = () => fetch('/api/orders', { headers: { authorization: 'Bearer ' + localStorage.access } });
  const verifier = (sessionStorage.verifier ??= crypto.randomUUID() + crypto.randomUUID());
  const code = new URLSearchParams(location.search).get('code');
  if (code) await requestTokens({ grant_type: 'authorization_code', code, code_verifier: verifier });
  let response = localStorage.access && (await getOrders());
  if (response?.status === 401) response = await requestTokens({ grant_type: 'refresh_token', refresh_token: localStorage.refresh }).then(getOrders);
  if (response?.ok) document.querySelector('main').innerHTML = '<h1 id=orders>Orders of ' + (await response.json()).user + '</h1>';
  else {
    const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(verifier)));
    const challenge = { code_challenge: digest.toBase64({ alphabet: 'base64url', omitPadding: true }), code_challenge_method: 'S256' };
    location = '${issuer}/auth?' + new URLSearchParams({ ...client, ...challenge, response_type: 'code', scope: 'openid' });
  }
</script>`;

test("an app's bearer token goes with HTTP requests to its origin, across an expiry", async ({ site, project }) => {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuerHost = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const issuer = `http://${issuerHost}`;
  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: 'app',
        token_endpoint_auth_method: 'none',
        redirect_uris: [site.url('/')],
        grant_types: ['authorization_code', 'refresh_token'],
      },
    ],
    clientBasedCORS: () => true,
    issueRefreshToken: () => true,
  });
  // The provider's development pages import a web font from another host.
  provider.use(async (context, next) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/g, '');
  });
  const grants: string[] = [];
  provider.on('grant.success', ({ oidc }) => grants.push(oidc.params.grant_type));
  const authorizationHeaders: unknown[] = [];
  server.on('request', ({ headers }) => headers.authorization && authorizationHeaders.push(headers.authorization));
  server.on('request', provider.callback());

  const findToken = ({ headers }) => provider.AccessToken.find(headers.authorization?.slice('Bearer '.length) ?? '');
  site.route({
    '/': createApp(issuer),
    '/api/orders': async (request) => {
      const token = await findToken(request);
      return token ? { json: { user: token.accountId } } : { status: 401 };
    },
    '/api/away': { status: 302, headers: { location: `${issuer}/jwks` } },
  });
  project.write(
    'sessions/app.yaml',
    `version: 1
login:
  - navigate: ${site.url('/')}
  - fill: { selector: '[name=login]', value: ann }
  - fill: { selector: '[name=password]', value: any }
  - click: 'button:has-text("Sign-in")'
  - click: 'button:has-text("Continue")'
  - waitFor: '#orders'
`,
  );
  const env = { GLEANER_TRUST_PROJECT: '1', GLEANER_ALLOW_PRIVATE: issuerHost };
  const scrape = (path: string) =>
    project.run(['scrape', site.url(path), '--session-id', 'app', '--save-session', '--format', 'json'], env);
  const expected = { mode: 'fast', data: { json: { user: 'ann' } } };

  expect(await scrape('/api/orders')).toMatchObject(expected);
  const appLoadCount = site.hits('/');
  expect(await scrape('/api/orders')).toMatchObject(expected);
  expect([site.hits('/'), grants]).toEqual([appLoadCount, ['authorization_code']]);

  const token = await findToken(site.requests.at(-1));
  await token.destroy();
  const renewed = await scrape('/api/orders');
  expect(renewed).toMatchObject(expected);
  expect(grants).toEqual(['authorization_code', 'refresh_token']);

  expect(await scrape('/api/away')).toMatchObject({ finalUrl: `${issuer}/jwks` });
  expect(authorizationHeaders).toEqual([]);
  server.closeAllConnections();
});
