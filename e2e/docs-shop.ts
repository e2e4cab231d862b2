// What https://shop.example stands for in the manual.
import type { Routes } from '../src/interfaces/test/site.ts';

const ITEMS = { 101: ['Brass lantern', '19.95'], 202: ['Storm lamp', '24.50'] };
const PROSE = '<p>A refund takes five days, and the Enterprise plan has a lamp for every desk in the house.</p>'.repeat(
  60,
);

const renderPage = (title: string, body: string) => `<!doctype html><title>${title}</title><h1>${title}</h1>${body}`;
const renderItem = ([name, price]: string[]) =>
  renderPage(
    name!,
    `<p class="price">$${price}</p>
    <script type="application/ld+json">${JSON.stringify({ '@type': 'Product', name, offers: { price } })}</script>`,
  );
const cards = Object.entries(ITEMS)
  .map(
    ([id, [name, price]]) =>
      `<li class="product"><a href="/item/${id}"><h2>${name}</h2></a><b class="price">$${price}</b>`,
  )
  .join('');
const redirect = (location: string, headers = {}) => ({ status: 303, headers: { location, ...headers } });

export const SHOP: Routes = {
  '/': renderPage(
    'Lamps',
    '<form action="/search"><input type="search" name="q" aria-label="Search"><button>Go</button></form>',
  ),
  '/search': renderPage('Results', '<div class="result"><h2>Brass lantern</h2></div>'),
  '/catalog/': renderPage('Catalog', `<ul>${cards}</ul>`),
  '/lamps': renderPage('Lamps', `<ul>${cards}</ul>`),
  '/item/101': renderItem(ITEMS[101]),
  '/item/202': renderItem(ITEMS[202]),
  '/lamp': renderItem(ITEMS[101]),
  '/offer': `<div id="app"></div><script>app.innerHTML = '<h1>Storm lamp</h1><p class="price">$24.50</p>'</script>`,
  '/article': renderPage('Caring for brass', PROSE),
  '/manual': renderPage('Manual', PROSE),
  '/pricing': renderPage('Pricing', PROSE),
  '/export': { headers: { 'content-type': 'text/csv' }, body: 'order,total\n1,19.95\n' },
  '/login': ({ method, body }) =>
    method === 'POST' && body.includes('open-sesame')
      ? redirect('/orders', { 'set-cookie': 'member=1' })
      : renderPage(
          'Sign in',
          '<form id="sign-in" method="post"><input id="email"><input id="password" name="password" type="password"><button type="submit">Go</button></form>',
        ),
  '/orders': ({ headers }) =>
    headers.cookie ? renderPage('Orders', '<p id="account-menu">Account</p>') : redirect('/login'),
};
