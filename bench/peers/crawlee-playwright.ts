// node crawlee-playwright.ts START OUT: renders every page, and writes its heading and price.
import { createWriteStream } from 'node:fs';
import { PlaywrightCrawler } from '@crawlee/playwright';
import { BROWSER, createLinkFilter, getTunedOptions } from './crawlee.ts';

const [start, path] = process.argv.slice(2);
const out = createWriteStream(path);
const newLinks = createLinkFilter(start);

const crawler = new PlaywrightCrawler({
  ...getTunedOptions(8),
  ...BROWSER,
  async requestHandler({ page, request, addRequests }) {
    // One call into the page both waits and reads.
    const { links, ...row } = await page.locator('.price').evaluate((price) => ({
      h1: document.querySelector('h1')?.textContent,
      price: price.textContent,
      links: Array.from(document.links, (link) => link.href),
    }));
    out.write(`${JSON.stringify({ url: request.url, ...row })}\n`);
    const found = newLinks(links);
    if (found.length > 0) await addRequests(found);
  },
});
await crawler.run([start]);
out.end();
