import { fetch, ProxyAgent } from 'undici';
import { expect, test } from 'vitest';
import { startTestSite } from '../../test/gleaner.ts';
import { ForwardProxy } from './forward-proxy.ts';
import { AddressFilter } from './address-filter.ts';

test.for([true, false])('requires its password (tunnel: %s)', async (proxyTunnel) => {
  const site = await startTestSite({ '/': 'Page' });
  await using proxy = await ForwardProxy.start(new AddressFilter([site.host]));
  const { server: uri, username, password } = proxy.getRoute(undefined);
  const fetchWithPassword = async (proxyPassword) => {
    const dispatcher = new ProxyAgent({ uri, proxyTunnel, token: `Basic ${btoa(`${username}:${proxyPassword}`)}` });
    const body = await fetch(site.url(), { dispatcher }).then(
      (response) => response.text(),
      () => 'refused',
    );
    await dispatcher.destroy();
    return body;
  };

  expect([await fetchWithPassword('guess'), site.requests.length]).toEqual(['refused', 0]);
  expect(await fetchWithPassword(password)).toBe('Page');
});
