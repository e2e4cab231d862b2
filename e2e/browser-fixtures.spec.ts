import { writeFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from '../src/interfaces/test/index.ts';

test("extracts from the current DOM of the test's page", async ({ site, page, gleaner }) => {
  site.route({ '/': '<h1>Cart</h1><button onclick="this.outerHTML = `<p class=total>42</p>`">Add</button>' });
  await page.goto(site.url());
  await page.click('button');

  const { data } = await gleaner.extract({ selectors: { total: '.total' } });

  expect(data.fields.total).toEqual(['42']);
  expect(site.hits('/')).toBe(1);
});

test("shares cookies with the test's context, both ways", async ({ site, page, gleaner }) => {
  site.route({
    '/in': { headers: { 'set-cookie': 'user=ada; HttpOnly' }, body: 'in' },
    '/me': ({ headers }) => ({ headers: { 'set-cookie': 'seen=1' }, body: `<h1>${headers.cookie}</h1>` }),
  });
  await page.goto(site.url('/in'));

  const { data, mode } = await gleaner.extract({ url: site.url('/me'), selectors: { who: 'h1' } });
  await page.goto(site.url('/me'));

  expect([mode, data.fields.who]).toEqual(['fast', ['user=ada']]);
  await expect(page).toExtract({ cookies: 'h1' }, { cookies: 'user=ada; seen=1' });
});

test("renders in the test's context, under its routes", async ({ site, context, gleaner }) => {
  site.route({
    '/': '<h1></h1><script>fetch("/api").then(r => r.text()).then(t => document.body.firstChild.append(t))</script>',
  });
  await context.route('**/api', (route) => route.fulfill({ body: 'from the test' }));

  const { data } = await gleaner.extract({ url: site.url(), selectors: { title: 'h1' } });

  expect(data.fields.title).toEqual(['from the test']);
});

test.describe('routes and configuration', () => {
  test.use({
    extraHTTPHeaders: { 'x-tenant': 'north' },
    gleanerOptions: { resolver: () => Promise.reject(new Error('No DNS.')) },
  });

  for (const mode of ['auto', 'fast', 'fingerprint', 'browser'] as const) {
    test(`mode ${mode} honours routes, extra headers and relative URLs`, async ({ site, context, gleaner }) => {
      site.route({ '/real': ({ headers }) => `<h1>${String(headers['x-tenant'])}</h1>`, '/mocked': '<h1>server</h1>' });
      await context.route(/mocked/, (route) => route.fulfill({ contentType: 'text/html', body: '<h1>mock</h1>' }));
      await context.route('**/aborted', (route) => route.abort());
      const readTitle = async (url) =>
        (await gleaner.extract({ url, mode, selectors: { title: 'h1' } })).data.fields.title;

      expect(await readTitle('/mocked')).toEqual(['mock']);
      expect(await readTitle('https://app.test/mocked')).toEqual(['mock']);
      expect(await readTitle('/real')).toEqual(['north']);
      await expect(readTitle('/aborted')).rejects.toMatchObject({ code: 'NETWORK_ERROR' });
      expect([site.hits('/mocked'), site.hits('/real'), site.hits('/aborted')]).toEqual([0, 1, 0]);
    });
  }

  test('a mocked redirect is followed, and a continued request is sent once', async ({ site, context, gleaner }) => {
    site.route({ '/new': ({ headers }) => `<h1>${String(headers['x-added'])}</h1>` });
    await context.route('**/old', (route) => route.fulfill({ status: 302, headers: { location: '/new' } }));
    await context.route('**/new', (route) => route.continue({ headers: { 'x-added': 'yes' } }));

    const { data, finalUrl } = await gleaner.extract({ url: '/old', selectors: { title: 'h1' } });

    expect([data.fields.title, finalUrl, site.hits('/new')]).toEqual([['yes'], site.url('/new'), 1]);
    expect(context.pages()).toHaveLength(1);
  });
});

const LATE_LIST = {
  '/': `<html lang=en-GB><h1>Cart</h1><ul></ul><script>fetch('/a').then(() => fetch('/b')).then((response) => response.text()).then((html) => (document.querySelector('ul').innerHTML = html))</script>`,
  '/a': { body: '', delayMs: 150 },
  '/b': { body: '<li><b>Lamp</b><i>£1,200.50</i><li><b>Wick</b><i>£2<sup>50</sup></i>', delayMs: 150 },
};

test("a call waits for the page's pending requests", async ({ site, page, gleaner }) => {
  site.route(LATE_LIST);
  await page.goto(site.url());

  expect((await gleaner.extract({ selectors: { name: 'b' } })).data.fields.name).toEqual(['Lamp']);
});

test('toExtract retries, converts types and shows a diff', async ({ site, page }) => {
  site.route(LATE_LIST);
  await page.goto(site.url());

  await expect(page).toExtract(
    { name: 'b', price: 'i' },
    [
      { name: 'Lamp', price: 1200.5, price_currency: 'GBP' },
      { name: expect.any(String), price: 2.5, price_currency: 'GBP' },
    ],
    { each: 'li', types: { price: 'money' } },
  );
  await expect(page).not.toExtract({ title: 'h1' }, { title: 'Shop' });
  const error = await expect(page)
    .toExtract({ title: 'h1', total: '.total' }, { title: 'Shop', total: '3' }, { timeout: 50 })
    .catch((thrown) => thrown);
  expect(stripVTControlCharacters(error.message)).toMatch(
    /- +"title": "Shop",[^]*\+ +"title": "Cart",[^]*"total" matched nothing/,
  );
});

test('toMatchDataSnapshot compares with the stored records', async ({ site, page }) => {
  site.route(LATE_LIST);
  await page.goto(site.url());

  await expect(page).toMatchDataSnapshot('cart', { name: 'b' }, { each: 'li' });
  await expect(expect(page).toMatchDataSnapshot('cart', { name: 'i' }, { each: 'li', timeout: 50 })).rejects.toThrow(
    '£1,200.50',
  );
});

test('toSatisfyManifest names the field that a page lacks', async ({ site, page }) => {
  const path = test.info().outputPath('cart.yaml');
  const fields = 'fields: { items: { each: li, fields: { price: i } } }\nrecords: items\ntypes: { price: money }';
  writeFileSync(
    path,
    `name: cart\nkind: html-extract\ndescription: Cart\nurlPatterns: [https://shop.example/cart]\n${fields}`,
  );
  site.route(LATE_LIST);
  await page.goto(site.url());

  await expect(page).toSatisfyManifest(path);
  await page.setContent('<li><u>£1</u>');
  await expect(expect(page).toSatisfyManifest(path, { timeout: 50 })).rejects.toThrow('no value for items.price');
});
