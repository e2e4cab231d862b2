import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect, type Site, startSite } from '../src/interfaces/test/index.ts';

const ROUTES = {
  '/login':
    '<form method=post action=/session><input id=password name=password type=password><button>Log in</button></form>',
  '/session': ({ body }) =>
    body === 'password=fixture-password'
      ? {
          headers: { 'set-cookie': 'user=buyer; HttpOnly' },
          body: '<script>localStorage.theme = "dark"</script><h1>Welcome</h1>',
        }
      : { status: 401 },
  '/me': ({ headers }) =>
    `<h1>${headers.cookie}</h1><p></p><script>document.querySelector('p').append(localStorage.theme)</script>`,
};

const test = base.extend<object, { shop: Site }>({
  shop: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright Test reads a fixture's dependencies from this pattern.
    async ({}, use) => {
      await using shop = await startSite(ROUTES);
      await use(shop);
    },
    { scope: 'worker' },
  ],
  loginFlow: [
    async ({ shop }, use) => {
      const project = mkdtempSync(join(tmpdir(), 'gleaner-project-'));
      const steps = [
        { navigate: shop.url('/login') },
        { fill: { selector: '#password', secret: 'FIXTURE' } },
        { click: 'button' },
        { waitFor: 'h1' },
      ];
      mkdirSync(join(project, 'sessions'));
      writeFileSync(join(project, 'sessions/shop.yaml'), JSON.stringify({ version: 1, login: steps }));
      process.env.GLEANER_SECRET_FIXTURE = 'fixture-password';
      await use(join(project, 'sessions/shop.yaml'));
      rmSync(project, { recursive: true });
    },
    { scope: 'worker' },
  ],
});

test.describe.configure({ mode: 'serial' });

for (const ordinal of ['first', 'second']) {
  test(`the ${ordinal} test starts logged in, from the worker's one login`, async ({ shop, page }) => {
    await page.goto(shop.url('/me'));

    await expect(page).toExtract({ cookie: 'h1', theme: 'p' }, { cookie: 'user=buyer', theme: 'dark' });
    expect(shop.hits('/session')).toBe(1);
  });
}
