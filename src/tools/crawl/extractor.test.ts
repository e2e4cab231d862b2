import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildPage, readTable, setUpCrawl } from '../../../test/crawl.ts';

async function setUpWithManifest(routes, buildManifest: (origin: string) => object) {
  const context = await setUpCrawl(routes);
  const directory = join(context.home, '.pi/scraper/verticals');
  const origin = context.site.url('');
  const manifest = {
    version: 1,
    name: 'shop',
    description: 'An item',
    urlPatterns: [`${origin}/item/:id`],
    ...buildManifest(origin),
  };
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, 'shop.json'), JSON.stringify(manifest));
  return context;
}

test('a manifest reads the pages that it matches, without a second fetch', async () => {
  const routes = {
    '/': buildPage('Home', ['/item/1']),
    '/item/1': buildPage('Lamp', [], '<b class=price>$5</b><i>sold</i>'),
  };
  const { site, crawl } = await setUpWithManifest(routes, () => ({
    kind: 'selector',
    request: { urlTemplate: '{{url}}' },
    extract: { price: '.price', status: 'i' },
  }));
  const { rows, notes } = await crawl('/', { extractor: 'shop' });
  expect(rows).toMatchObject([
    { title: 'Home', price: null },
    { title: 'Lamp', price: '$5', status: 200, data_status: 'sold' },
  ]);
  expect([site.hits('/item/1'), notes.join()]).toEqual([1, expect.stringContaining('does not match')]);
});

test('a column that only a later row has is in the CSV', async () => {
  const routes = {
    '/discount': { json: 5 },
    '*': ({ path }) => ({ json: { name: path, ...(path === '/api/39' && { sale: 'yes' }) } }),
  };
  const { site, gleaner } = await setUpWithManifest(routes, (origin) => ({
    kind: 'http-workflow',
    steps: [
      { postJson: { url: `${origin}/api/{{id}}`, as: 'item' } },
      { select: { from: 'item.name', as: 'name' } },
      { postJson: { url: `${origin}/discount`, when: 'item.sale', as: 'discount' } },
    ],
  }));
  const urls = Array.from({ length: 40 }, (_, n) => site.url(`/item/${n}`));
  const { out } = await gleaner.crawl({ urls, extractor: 'shop', delay: 0, out: 'rows.csv' });
  const rows = readTable(out);
  expect([rows.length, rows[0], rows[39]]).toMatchObject([40, { name: '/api/0', discount: '' }, { discount: '5' }]);
  expect(site.hits('/item/0')).toBe(0);
});
