// An OpenID Connect provider (the oidc-provider package with its development login), and a site that redirects to it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { findFreePort } from './instance.ts';

export interface OidcSite extends AsyncDisposable {
  /** Every URL of this origin redirects to the provider's login page. */
  origin: string;
}

export async function startOidcSite(): Promise<OidcSite> {
  await using stack = new AsyncDisposableStack();
  const [providerPort, sitePort] = [await findFreePort(), await findFreePort()];
  const [issuer, origin] = [`http://127.0.0.1:${providerPort}`, `http://127.0.0.1:${sitePort}`];
  const client = { client_id: 'site', client_secret: 'disposable', redirect_uris: [`${origin}/callback`] };
  const provider = new Provider(issuer, { clients: [client] });
  // The development pages import a web font from another host.
  provider.use(async (context: { body: unknown }, next: () => Promise<void>) => {
    await next();
    if (typeof context.body === 'string') context.body = context.body.replace(/@import url\(.*?\);/g, '');
  });
  const query = new URLSearchParams({ client_id: 'site', response_type: 'code', scope: 'openid' });
  const site = createServer((request, response) => {
    response.writeHead(request.url === '/robots.txt' ? 404 : 302, { location: `${issuer}/auth?${query}` }).end();
  });
  await once(stack.use(createServer(provider.callback())).listen(providerPort, '127.0.0.1'), 'listening');
  await once(stack.use(site).listen(sitePort, '127.0.0.1'), 'listening');
  const resources = stack.move();
  return { origin, [Symbol.asyncDispose]: () => resources.disposeAsync() };
}
