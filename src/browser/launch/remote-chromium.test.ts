import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { chromium } from 'playwright';
import { afterAll, expect, test } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createRedirect } from '../../../test/gleaner.ts';
import { createGleaner } from '../../index.ts';
import { findChromium } from './executable.ts';

const { site, blockedSite, home, serve } = await createBrowserFixture(afterAll);

async function findFreePort() {
  await using server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

test('browserEndpoint renders in a running Chromium, filters its requests, and closes only its own pages', async () => {
  const port = await findFreePort();
  await using browser = await chromium.launch({
    executablePath: await findChromium(),
    args: [`--remote-debugging-port=${port}`],
  });
  const userPage = await browser.newPage();
  await userPage.goto(serve('<title>Mine</title>'));
  {
    await using gleaner = createGleaner({
      home,
      allowPrivate: [site.host],
      browserEndpoint: `http://127.0.0.1:${port}`,
    });
    const redirect = serve(createRedirect(blockedSite.url()));
    const url = serve(
      `<iframe src=${blockedSite.url()}></iframe><p><script>document.write(6 * 7); fetch('${redirect}')</script>`,
    );
    expect((await gleaner.extract({ url, mode: 'browser', selectors: { value: 'p' } })).data.fields.value).toEqual([
      '42',
    ]);
    await expect(gleaner.scrape({ url: redirect, mode: 'browser' })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
  }
  expect([await userPage.title(), blockedSite.requests]).toEqual(['Mine', []]);
});

test('an unreachable browserEndpoint is reported without its token', async () => {
  const browserEndpoint = `ws://127.0.0.1:${await findFreePort()}/chrome?token=abc123`;
  await using gleaner = createGleaner({ home, allowPrivate: [site.host], browserEndpoint });
  const error = await gleaner.scrape({ url: serve('Text'), mode: 'browser' }).catch((thrown) => thrown);
  expect([error.code, error.message.includes('abc123')]).toEqual(['BROWSER_UNAVAILABLE', false]);
});
