import type { Page as BrowserPage } from '@playwright/test';
import { captureTab, getRenderedContentType } from '../../browser/capture.ts';
import { RequestInterceptor } from '../../browser/interceptor.ts';
import { Tab } from '../../browser/tab.ts';
import { createZeroWait } from '../../browser/waits.ts';
import { LIMITS } from '../../core/limits.ts';
import { Page } from '../../page/page.ts';

const tabs = new WeakMap<BrowserPage, Promise<Tab>>();

/** Parses the current DOM of `browserPage` as a render is parsed: with frames, shadow roots, visibility and form state. */
export async function readBrowserPage(browserPage: BrowserPage): Promise<Page> {
  const tab = await tabs.getOrInsertComputed(browserPage, async () => {
    const cdp = await browserPage.context().newCDPSession(browserPage);
    return new Tab(browserPage, cdp, new RequestInterceptor(cdp, undefined, false));
  });
  const capture = await captureTab(tab, { wait: createZeroWait(), maxChars: LIMITS.bodyBytes });
  return new Page({ body: capture.html, url: capture.url, contentType: getRenderedContentType(capture) });
}
