import {
  renderApp,
  formatDollars,
  renderEach,
  startFromItem,
  type Item,
  ITEMS,
  replyJson,
  renderListApp,
  createListShop,
  getNumberParameter,
  renderPage,
  PROSE,
  getRelatedItems,
  rotateList,
  type Shop,
  createShop,
  getSpecs,
  TOKEN,
} from './catalog.ts';

const hashClassName = (word: string) => `_${Buffer.from(word).toString('hex').slice(0, 6)}`;
const renderRows = (item: Item) =>
  renderEach(
    getSpecs(item),
    ([label, value]) => `<div class=spec><span class=k>${label}</span><span class=v>${value}</span></div>`,
  );

export const EDGE_CASES: Record<string, Shop> = {
  'hashed classes, with cards before the item': createShop('name price brand', (item) => {
    const box = (one: Item, tag: string) =>
      `<div class=${hashClassName('box')}><${tag} class=${hashClassName('name')}>${one.name}</${tag}><span class=${hashClassName('price')}>${formatDollars(one.price)}</span><div><span>Brand:</span> <span>${one.brand}</span></div></div>`;
    return renderPage(
      item.name,
      `<main>${item.id % 2 ? '' : `<div>${renderEach(getRelatedItems(item), (one) => box(one, 'h3'))}</div>`}${box(item, 'h1')}</main>`,
    );
  }),
  'related items inside the product box': createShop('name price weight', (item) =>
    renderPage(
      item.name,
      `<div id=product><h1>${item.name}</h1>${item.id % 2 ? '' : `<ul class=more>${renderEach(getRelatedItems(item), (one) => `<li><a href=/item/${one.id}>${one.name}</a> <span class=price>${formatDollars(one.price)}</span>`)}</ul>`}<div class=buy><span class=price>${formatDollars(item.price)}</span></div>${renderRows(item)}</div>`,
    ),
  ),
  'one related item beside a missing row': createShop('name weight brand', (item) =>
    renderPage(
      item.name,
      `<main><h1>${item.name}</h1><div class=specs>${renderRows(item)}</div>${item.id === 101 ? '' : `<div class=box><p>Customers liked</p><a href=/item/101>Brass lantern</a>${renderRows(ITEMS[0]!)}</div>`}</main>`,
    ),
  ),
  'a sale price beside the price': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><div><span class=price>${formatDollars(item.was ?? item.price)}</span>${item.was ? `<span class=sale-price>${formatDollars(item.price)}</span>` : ''}</div>`,
    ),
  ),
  'was and now in one line': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><p id=price>${item.was ? `Was ${formatDollars(item.was)}, now ` : ''}${formatDollars(item.price)}</p>`,
    ),
  ),
  'a saving in the price box': startFromItem(
    1,
    createShop('name price', (item) =>
      renderPage(
        item.name,
        `<h1>${item.name}</h1><div class=pricing><strong>${formatDollars(item.price)}</strong>${item.was ? ' <small>You save $10.00</small>' : ''}</div>`,
      ),
    ),
  ),
  'a stock that equals the rating': startFromItem(
    1,
    createShop('name rating stock=rating', (item) =>
      renderPage(
        item.name,
        `<h1>${item.name}</h1><ul><li>Rating: <b>${item.rating}</b><li>Stock: <b>${item.rating}</b></ul>`,
      ),
    ),
  ),
  'a heading over each value': createShop('name summary brand', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1>${item.colour ? '<h2>Care</h2><p>Wipe it clean.</p>' : ''}<h2>About this item</h2><p>${item.summary}</p><h2>Maker</h2><p>${item.brand}</p>`,
    ),
  ),
  'Swiss francs and a badge in the heading': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}${item.was ? ' <span class=badge>Aktion</span>' : ''}</h1><div class=preis>CHF ${item.price.toLocaleString('de-CH', { minimumFractionDigits: 2 })}</div>`,
      '',
      'de-CH',
    ),
  ),
  'whole kronor with points between thousands': createShop('name price=cents', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><span class=pris>${item.cents.toLocaleString('de')} kr</span>`,
      '',
      'da',
    ),
  ),
  'Japanese labels': createShop('name price=cents sku', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><table>${item.was ? '<tr><td>定価<td>9,999円' : ''}<tr><td>価格<td>${item.cents.toLocaleString('ja')}円（税込）<tr><td>品番<td>${item.sku}</table>`,
      '',
      'ja',
    ),
  ),
  'facts in one line': createShop('name brand sku date=added', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><p class=facts>Brand: ${item.brand} | ${item.colour ? 'Colour: Green | ' : ''}SKU: ${item.sku} | Added: ${item.added}${item.weight ? ` | Weight: ${item.weight} kg` : ''}</p>`,
    ),
  ),
  'a job advertisement': createShop(
    'title=name company=brand salary=cents',
    (item) =>
      renderPage(
        item.name,
        `<div class=job><header><h2>${item.name}</h2><a href=/firm>${item.brand}</a></header><ul class=chips>${item.was ? '<li>Urgent' : ''}<li>Full time<li>£${item.cents.toLocaleString('en')} per year</ul>${PROSE}</div>
    <div><h3>Similar jobs</h3>${renderEach(getRelatedItems(item), (one) => `<div class=job><header><h4>${one.name}</h4><a href=/firm>${one.brand}</a></header><ul class=chips><li>£${one.cents.toLocaleString('en')} per year</ul></div>`)}</div>`,
      ),
    undefined,
    ({ id, slug }) => `/jobs/${id}/${slug}`,
  ),
  'reviews with ratings of their own': createShop('name rating price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><span class=rating>${item.rating}</span><form><input type=hidden name=csrf_token value=${TOKEN}><button>Buy for ${formatDollars(item.price)}</button></form>
    <div id=reviews>${renderEach([4.5, 2, 5].slice(item.id % 2 ? 0 : 1), (stars) => `<div class=review><span class=rating>${stars}</span><p>Fine.</p></div>`)}</div>`,
    ),
  ),
  'the item among its variants': createShop('name price', (item) => {
    const variants = rotateList(
      [
        { id: item.id * 10, price: item.cents },
        { id: item.id * 10 + 1, price: item.cents + 500 },
      ],
      item.id - 101,
    );
    return renderApp(
      'const item = { name: __P__.title, cents: __P__.variants.find(({ id }) => id === __P__.selectedVariantId).price }',
      `<script>window.__P__ = ${JSON.stringify({ title: item.name, selectedVariantId: item.id * 10, variants })}</script>`,
    );
  }),
  'an Apollo cache under a slug': createShop(
    'name price brand',
    (item) => {
      const products = rotateList([item, ...getRelatedItems(item)], item.id - 101).map((one) => [
        `Product:${one.id}`,
        { slug: one.slug, name: one.name, price: one.price, brand: { __ref: `Brand:${one.id % 3}` } },
      ]);
      const brands = ITEMS.slice(0, 3).map((one) => [`Brand:${one.id % 3}`, { name: one.brand }]);
      return renderPage(
        item.name,
        `<h1>${item.name}</h1><div class=${hashClassName('p')}>${formatDollars(item.price)}</div><div>by <a>${item.brand}</a></div><script>window.__APOLLO_STATE__=${JSON.stringify(Object.fromEntries([...products, ...brands]))}</script>`,
      );
    },
    undefined,
    ({ slug }) => `/p/${slug}`,
  ),
  'a data layer with the first item of a list': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><p class=cost>${formatDollars(item.price)}</p><script>window.__SHOP__ = ${JSON.stringify({ cheapest: { name: 'Brass lantern', price: 19.95 }, currency: 'USD' })}</script>`,
    ),
  ),
  'an API that echoes another item': createShop(
    'name price',
    () =>
      renderApp(
        `const [, { data: item }] = await Promise.all([get('/api/bundles/' + last), get('/api/products/' + last)])`,
      ),
    (item) => ({
      [`/api/bundles/${item.id}`]: replyJson({ name: 'Brass lantern', price: 19.95, id: 7 }),
      [`/api/products/${item.id}`]: replyJson({ data: { id: item.id, name: item.name, price: item.price } }),
    }),
  ),
  'a price before and after tax': createShop(
    'name price',
    () =>
      renderApp(`const data = await get('/api/' + last); const item = { name: data.label, price: data.pricing.gross }`),
    ({ id, name, price }) => ({
      [`/api/${id}`]: replyJson({
        label: name,
        pricing: { net: Math.round(price * 80) / 100, gross: price, shipping: 19.95 },
      }),
    }),
  ),
  'an id in a header': {
    ...createShop(
      'name price',
      () => renderApp(`const item = await get('/api/item', { headers: { 'x-item': last } })`),
      () => ({ '/api/item': ({ headers }) => replyJson(ITEMS.find(({ id }) => String(id) === headers['x-item'])) }),
    ),
    requiresBrowser: true,
  },
  'an id in a script, for an API': createShop(
    'name price',
    ({ id }) =>
      renderApp(`const item = await get('/api/p/' + productId)`, `<script>var productId = "${id * 13}";</script>`),
    ({ id, name, price }) => ({ [`/api/p/${id * 13}`]: replyJson({ name, price }) }),
    ({ slug }) => `/products/${slug}`,
  ),
  'a name with spaces in the URL': createShop(
    'name price',
    () => renderApp(`const item = await get('/api/find?author=all&name=' + last)`),
    () => ({
      '/api/find': ({ url }) =>
        replyJson(
          url.searchParams.has('author') ? ITEMS.find(({ name }) => name === url.searchParams.get('name')) : {},
        ),
    }),
    ({ name }) => `/wiki/${encodeURIComponent(name)}`,
  ),
  'an API that answers with a list of one': createShop(
    'name price summary',
    () =>
      renderApp(
        `const [data] = await get('/wp-json/wp/v2/product?slug=' + location.pathname.split('/')[2]); const item = { name: data.title.rendered, price: data.prices.price / 100 }`,
      ),
    ({ slug, name, cents, summary }) => ({
      [`/wp-json/wp/v2/product?slug=${slug}`]: replyJson([
        {
          title: { rendered: name },
          excerpt: { rendered: `<p>${summary}</p>\n` },
          prices: { regular_price: '1995', price: String(cents) },
        },
      ]),
    }),
    ({ slug }) => `/product/${slug}/`,
  ),
  'a list with a featured copy above it': createListShop((path, items) => ({
    [path]: renderPage(
      'List',
      `<h1>Shop</h1><div class=hero><h2>${items[0]!.name}</h2><span class=price>${formatDollars(items[0]!.price)}</span></div><ul>${renderEach(items, (item) => `<li><h3>${item.name}</h3><span class=price>${formatDollars(item.price)}</span>`)}</ul>`,
    ),
  })),
  'a list of terms': createListShop(
    (path, items) => ({
      [path]: renderPage(
        'List',
        `<dl>${renderEach(items, (item) => `<dt><a href=/item/${item.id}>${item.name}</a></dt><dd>${item.summary}</dd>`)}</dl>`,
      ),
    }),
    'name summary',
  ),
  'a list of lines': createListShop((path, items) => ({
    [path]: renderPage(
      'List',
      `<h1>Prices</h1><ul>${renderEach(items, (item) => `<li>${item.name} – ${formatDollars(item.price)}`)}</ul>`,
    ),
  })),
  'a list with labelled rows in each card': createListShop(
    (path, items) => ({
      [path]: renderPage(
        'List',
        renderEach(items, (item) => `<article><h2>${item.name}</h2>${renderRows(item)}</article>`),
      ),
    }),
    'name brand weight',
  ),
  'a list whose columns differ by page': createListShop((path, items, kind) => {
    const columns = kind === 'home' ? (['name', 'stock', 'reviews'] as const) : (['name', 'reviews', 'stock'] as const);
    return {
      [path]: renderPage(
        'List',
        `<table><tr>${renderEach([...columns], (name) => `<th>${name}`)}${renderEach(items, (item) => `<tr>${renderEach([...columns], (name) => `<td>${item[name]}`)}`)}</table>`,
      ),
    };
  }, 'name stock reviews'),
  'a list API with a page token': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind + '?maxResults=4'`),
    [`/api/${kind}`]: ({ url }) => {
      const start = Number(url.searchParams.get('pageToken')?.slice(12) ?? 0);
      return replyJson({
        results: items.slice(start, start + 4),
        nextPageToken: start + 4 < items.length ? `CAUQAA9f3k2x${start + 4}` : undefined,
      });
    },
  })),
  'a list API with its page in the path': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind + '/page/1'`),
    ...Object.fromEntries(
      [1, 2, 3].map((number) => [
        `/api/${kind}/page/${number}`,
        replyJson({ results: items.slice(number * 4 - 4, number * 4) }),
      ]),
    ),
  })),
  'a list API that names only a total': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind + '?limit=4'`),
    [`/api/${kind}`]: (request) =>
      replyJson({
        results: items.slice(getNumberParameter(request, 'skip', 0)).slice(0, 4),
        total: items.length,
        skip: getNumberParameter(request, 'skip', 0),
        limit: 4,
      }),
  })),
};
