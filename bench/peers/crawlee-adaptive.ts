// node crawlee-adaptive.ts START OUT: writes each page's heading and price, and renders those where a price is missing.
import { writeFileSync } from 'node:fs';
import { AdaptivePlaywrightCrawler } from '@crawlee/playwright';
import { BROWSER, getTunedOptions } from './crawlee.ts';

const [start, path] = process.argv.slice(2);
const baseUrl = new URL('.', start).href;

const crawler = new AdaptivePlaywrightCrawler({
  ...getTunedOptions(8),
  ...BROWSER,
  renderingTypeDetectionRatio: 0.01,
  resultChecker: ({ datasetItems }) => Boolean(datasetItems[0]?.item.price),
  async requestHandler({ request, parseWithCheerio, addRequests, pushData }) {
    const $ = await parseWithCheerio('.price');
    await pushData({ url: request.url, h1: $('h1').text(), price: $('.price').text() });
    const links = $(`a[href^="${baseUrl}"]`).toArray();
    if (links.length > 0) await addRequests(links.map(({ attribs }) => attribs.href));
  },
});
await crawler.run([start]);
const { items } = await crawler.getData();
writeFileSync(path, items.map((row) => `${JSON.stringify(row)}\n`).join(''));
