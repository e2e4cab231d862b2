import { chromium } from 'playwright';
import { findChromium } from '../../src/browser/launch/executable.ts';

const PAGE_URL = 'http://127.0.0.1/page';

/**
 * A Chromium tab that loads markup without scripts. The corpus names real hosts, so no name resolves, every request
 * but the page's own is aborted, and a content security policy allows only inline styles.
 */
export async function openOfflineTab() {
  const browser = await chromium.launch({
    executablePath: await findChromium(),
    args: [
      '--host-resolver-rules=MAP * ~NOTFOUND',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--no-first-run',
    ],
  });
  const tab = await browser.newPage({ javaScriptEnabled: false });
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': "sandbox; default-src 'none'; style-src 'unsafe-inline'",
  };
  let body: string | Buffer = '';
  await tab.route('**/*', (route) =>
    route.request().url() === PAGE_URL ? route.fulfill({ body, headers }) : route.abort(),
  );
  return {
    tab,
    version: browser.version(),
    async load(html: string | Buffer) {
      body = html;
      await tab.goto(PAGE_URL, { waitUntil: 'domcontentloaded' });
    },
    [Symbol.asyncDispose]: () => browser.close(),
  };
}
