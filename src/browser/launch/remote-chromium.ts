import type { Browser } from 'playwright';
import { GleanerError } from '../../core/errors.ts';
import { redactSecrets } from '../../core/redact.ts';
import { getErrorSummary } from '../errors.ts';
import type { BrowserHandle } from './chromium.ts';

const CONNECT_TIMEOUT_MS = 15_000;

/** A CDP connection to a Chromium that the user runs. Disposal closes only the contexts that Gleaner created. */
export class RemoteChromium implements BrowserHandle {
  readonly isRemote = true;
  readonly browser: Browser;

  private constructor(browser: Browser) {
    this.browser = browser;
  }

  static async connect(endpoint: string): Promise<RemoteChromium> {
    const url = URL.parse(endpoint);
    if (!url || !/^(http|ws)s?:$/.test(url.protocol)) {
      throw new GleanerError(
        'INPUT_INVALID',
        'browserEndpoint must be an http or ws URL, such as http://localhost:9222.',
      );
    }
    const { chromium } = await import('playwright');
    try {
      const browser = await chromium.connectOverCDP(endpoint, { timeout: CONNECT_TIMEOUT_MS, noDefaults: true });
      // Without a listener, Playwright would dismiss the dialogs of the user's own tabs.
      for (const context of browser.contexts()) context.on('dialog', () => {});
      return new RemoteChromium(browser);
    } catch (error) {
      // Hosted browsers take their token in the path or the query.
      const cause = redactSecrets(getErrorSummary(error), [url.search.slice(1), url.pathname.slice(1)]);
      throw new GleanerError('BROWSER_UNAVAILABLE', `Cannot connect to browserEndpoint ${url.origin}: ${cause}.`);
    }
  }

  /** The connection itself keeps the event loop alive. */
  acquireLease(): Disposable {
    return { [Symbol.dispose]() {} };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.browser.close();
  }
}
