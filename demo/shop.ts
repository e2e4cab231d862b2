// The shop of `npm start` and the tutorial. `npm run shop` serves it until it is stopped.
import { type Routes, type SiteRequest, startSite } from '../src/interfaces/test/site.ts';

export const PASSWORD = 'open-sesame';
export const TUTORIAL_PORT = 8123;
const PAGE_SIZE = 3;

const LAMPS = [
  { sku: '00101', name: 'Brass lantern', price: '$19.95', added: 'March 5, 2026', stock: 12 },
  { sku: '00102', name: 'Storm lamp', price: '$24.50', added: 'April 18, 2026', stock: 4 },
  { sku: '00103', name: 'Crystal chandelier', price: '$1,249.00', added: 'May 2, 2026', stock: 1 },
  { sku: '00104', name: 'Paper moon', price: '$8.00', added: 'June 30, 2026', stock: 40 },
  { sku: '00105', name: 'Desk lamp', price: '$32.75', added: 'July 11, 2026', stock: 7 },
];
const ORDERS = [
  { number: 'A-17', date: 'August 3, 2026', total: '$44.45' },
  { number: 'A-42', date: 'October 21, 2026', total: '$8.00' },
];

const renderPage = (title: string, body: string) =>
  `<!doctype html><html lang="en-US"><title>${title}</title><nav><a href="/lamps">The Lamp Shop</a></nav><h1>${title}</h1>${body}`;
const createRedirect = (location: string, headers = {}) => ({ status: 303, headers: { location, ...headers } });

const LOGIN_FORM = `<form method="post" action="/login">
  <input id="email" name="email"><input id="password" name="password" type="password"><button>Sign in</button>
</form>`;

const OFFER_APP = `<div id="app">Loading…</div>
<script type="module">
  const { name, price } = await (await fetch('/api/offer')).json();
  app.innerHTML = '<h2>' + name + '</h2><p class="price">' + price + '</p>';
</script>`;

/** A paginated catalog with detail pages, a page that JavaScript renders, and orders behind a login. */
export function createShopRoutes(): Routes {
  const lamps = structuredClone(LAMPS);
  const token = crypto.randomUUID();
  const renderListing = ({ url }: SiteRequest) => {
    const pageNumber = Number(url.searchParams.get('page') ?? 1);
    const cards = lamps
      .slice((pageNumber - 1) * PAGE_SIZE, pageNumber * PAGE_SIZE)
      .map(
        ({ sku, name, price }) =>
          `<li class="card"><a href="/lamps/${sku}"><h2>${name}</h2></a><p class="price">${price}</p>`,
      );
    const next = pageNumber * PAGE_SIZE < lamps.length ? `<a class="next" href="?page=${pageNumber + 1}">Next</a>` : '';
    return renderPage('Lamps', `<ul>${cards.join('')}</ul>${next}`);
  };
  const renderDetail = ({ url }: SiteRequest) => {
    const lamp = lamps.find(({ sku }) => url.pathname === `/lamps/${sku}`);
    if (!lamp) return { status: 404 };
    const facts = `<p>SKU <b id="sku">${lamp.sku}</b>, sold since <span class="added">${lamp.added}</span></p>`;
    return renderPage(
      lamp.name,
      `<p class="price">${lamp.price}</p>${facts}<p class="stock">${lamp.stock} in stock</p>`,
    );
  };
  const logIn = ({ body }: SiteRequest) =>
    new URLSearchParams(body).get('password') === PASSWORD
      ? createRedirect('/orders', { 'set-cookie': `member=${token}; HttpOnly; Path=/` })
      : renderPage('Sign in', `<p role="alert">Wrong password.</p>${LOGIN_FORM}`);
  const orderRows = ORDERS.map(({ number, date, total }) => `<tr><td>${number}<td>${date}<td>${total}`).join('');
  return {
    '/': createRedirect('/lamps'),
    '/lamps': renderListing,
    '/offer': renderPage('Offer of the day', OFFER_APP),
    '/api/offer': () => ({ json: lamps[1], delayMs: 100 }),
    '/login': (request) => (request.method === 'POST' ? logIn(request) : renderPage('Sign in', LOGIN_FORM)),
    '/orders': ({ headers }) =>
      headers.cookie === `member=${token}`
        ? renderPage('Orders', `<table id="orders"><tr><th>Order<th>Date<th>Total${orderRows}</table>`)
        : createRedirect('/login'),
    '/next-day': () => {
      lamps[1]!.price = '$21.00';
      lamps.length = LAMPS.length - 1;
      return renderPage('Next day', '<p>One price fell, and one lamp sold out.</p>');
    },
    '*': renderDetail,
  };
}

if (import.meta.main) {
  const shop = await startSite(createShopRoutes(), { port: TUTORIAL_PORT });
  console.log(`The shop is at ${shop.url('/lamps')}. Press Ctrl+C to stop it.`);
}
