import { mkdirSync, mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGleaner } from 'web-gleaner';
import { startSite } from '../src/interfaces/test/site.ts';
import { createShopRoutes, PASSWORD, TUTORIAL_PORT } from './shop.ts';

await using shop = await startSite(createShopRoutes());

// The shop listens on a free port, so its login flow is copied to a temporary project with that address.
using project = mkdtempDisposableSync(join(tmpdir(), 'gleaner-demo-'));
const flow = readFileSync(join(import.meta.dirname, '../sessions/demo-shop.yaml'), 'utf8');
mkdirSync(join(project.path, 'sessions'));
writeFileSync(join(project.path, 'sessions/demo-shop.yaml'), flow.replace(`127.0.0.1:${TUTORIAL_PORT}`, shop.host));
process.env.GLEANER_SECRET_SHOP_PASSWORD = PASSWORD;

await using gleaner = createGleaner({ home: project.path, cwd: project.path, allowPrivate: [shop.host] });

console.log('A paginated listing and its detail pages, as a typed table');
const { rows } = await gleaner.crawl({
  start: shop.url('/lamps'),
  each: '.card',
  next: 'a.next',
  fields: { name: 'css:h2', price: 'css:.price' },
  follow: 'css:a@href',
  detailFields: { sku: 'css:#sku', added: 'css:.added' },
  types: { price: 'number', added: 'date' },
  columns: ['name', 'price', 'sku', 'added'],
  delay: 0,
});
console.table(rows);

const PAGES = [
  { title: 'A page that JavaScript renders', path: '/offer', selectors: { name: 'h2', price: '.price' } },
  {
    title: 'A page behind a login (the browser logs in, then HTTP reads)',
    path: '/orders',
    selectors: { total: 'td:last-child' },
    limit: 10,
    sessionId: 'demo-shop',
  },
];
for (const { title, path, ...params } of PAGES) {
  const { data, mode, notes } = await gleaner.extract({ url: shop.url(path), ...params });
  console.log(`\n${title}\n  data: ${JSON.stringify(data.fields)}\n  mode: ${[mode, ...notes].join('. ')}`);
}
console.log('\nNext, follow docs/tutorial.md, or try a page of your own: npm start -- scrape https://example.com');
