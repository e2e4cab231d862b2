import {
  renderApp,
  formatDollars,
  renderEach,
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

export const PLAIN: Record<string, Shop> = {
  'related items and old prices': createShop('name price brand weight sku', (item) => {
    const cards = `<div class=strip>${renderEach(getRelatedItems(item), (other) => `<div class=card><a href=/item/${other.id}>${other.name}</a><span class=price>${formatDollars(other.price)}</span></div>`)}</div>`;
    return renderPage(
      item.name,
      `<ol class=crumbs><li>Home<li>${item.name}</ol>${item.id % 2 ? '' : cards}<div class=product><h1>${item.name}</h1>
      ${item.was ? `<span class="price price--old">${formatDollars(item.was)}</span>` : ''}<span class=price>${formatDollars(item.price)}</span>
      <table>${renderEach(getSpecs(item), ([label, value]) => `<tr><th>${label}<td>${value}`)}</table></div>${item.id % 2 ? cards : ''}`,
    );
  }),
  'class names that change': createShop('name price brand sku', (item) =>
    renderPage(
      item.name,
      `<div class=css-${item.id}a><h1 class=css-${item.id}b>${item.name}</h1><div class=css-${item.id}c>${formatDollars(item.price)}</div>
      ${renderEach(getSpecs(item), ([label, value]) => `<div class=css-${item.id}d><span>${label}</span><span>${value}</span></div>`)}</div>`,
    ),
  ),
  'German numbers and inline labels': createShop('name price stock sku', (item) =>
    renderPage(
      item.name,
      `<main><h1>${item.name}</h1><p class=preis>${item.was ? `<s>${item.was.toLocaleString('de')} €</s>` : ''} ${item.price.toLocaleString('de')} €</p>
      <ul>${item.colour ? '<li>Farbe: Grün' : ''}<li>Bestand: ${item.stock} Stück<li><b>Art.-Nr.:</b> ${item.sku}</ul></main>`,
      '',
      'de',
    ),
  ),
  'JSON-LD': createShop('name price brand', (item) => {
    const product = {
      '@type': 'Product',
      name: item.name,
      brand: { name: item.brand },
      offers: { price: item.price.toFixed(2) },
    };
    const crumbs = { '@type': 'BreadcrumbList', itemListElement: [{ name: 'Home' }, { name: item.name }] };
    return renderPage(
      item.name,
      PROSE,
      `<script type=application/ld+json>${JSON.stringify({ '@graph': [crumbs, product] })}</script>`,
    );
  }),
  'state keyed by id, in cents': createShop('name price brand', (item) => {
    const cache = rotateList([item, ...getRelatedItems(item)], item.id).map((one) => [
      `Product:${one.id}`,
      { name: one.name, priceCents: one.cents, specs: getSpecs(one).map(([label, value]) => ({ label, value })) },
    ]);
    return renderApp(
      `const item = __STATE__['Product:' + last]`,
      `<script>window.__STATE__ = ${JSON.stringify(Object.fromEntries(cache))}</script>`,
    );
  }),
  'an API by the id in a slug': createShop(
    'name price brand',
    () =>
      renderApp(
        `const id = last.split('-').pop(); await get('/api/v2/related/' + id); const { item } = await get('/api/v2/items/' + id + '?_=' + Date.now())`,
      ),
    (item) => ({
      [`/api/v2/related/${item.id}`]: replyJson(getRelatedItems(item)),
      [`/api/v2/items/${item.id}`]: replyJson({
        item: {
          name: item.name,
          cents: item.cents,
          attributes: rotateList(getSpecs(item), item.id).map(([name, value]) => ({ name, value })),
        },
      }),
    }),
    ({ slug, id }) => `/p/${slug}-${id}`,
  ),
  GraphQL: createShop(
    'name price',
    () =>
      renderApp(
        `const { data: { item } } = await get('/graphql', { method: 'POST', body: JSON.stringify({ query: 'query($slug: String!) { item(slug: $slug) { name price } }', variables: { slug: last } }) })`,
      ),
    () => ({
      '/graphql': ({ body }) =>
        replyJson({ data: { item: ITEMS.find(({ slug }) => slug === JSON.parse(body).variables.slug) } }),
    }),
    ({ slug }) => `/products/${slug}`,
  ),
  'one response for all items': createShop(
    'name price',
    () => renderApp(`const item = (await get('/catalog.json')).find(({ id }) => id == last)`),
    () => ({ '/catalog.json': replyJson(ITEMS.toReversed()) }),
  ),
  'an id from the page, for an API': createShop(
    'name price',
    (item) =>
      renderPage(
        item.name,
        `<main data-product-id=${item.id + 5000}><h1>${item.name}</h1><b id=cost></b>${PROSE}</main><script>
      fetch('/prices?product=' + document.querySelector('main').dataset.productId).then((r) => r.json()).then(({ amount }) => cost.textContent = '$' + amount)</script>`,
      ),
    (item) => ({ [`/prices?product=${item.id + 5000}`]: replyJson({ amount: item.price }) }),
    ({ slug }) => `/products/${slug}`,
  ),
  'a build id in the data URL': createShop(
    'name price',
    () =>
      renderApp(
        `const { pageProps: { item } } = await get('/_next/data/' + JSON.parse(__NEXT_DATA__.textContent).buildId + '/item/' + last + '.json')`,
        '<script id=__NEXT_DATA__ type=application/json>{"buildId":"k3Jd9sLq0PzXw7Yb2NcVm","isFallback":true}</script>',
      ),
    (item) => ({ [`/_next/data/k3Jd9sLq0PzXw7Yb2NcVm/item/${item.id}.json`]: replyJson({ pageProps: { item } }) }),
  ),
  'an API that needs a token': {
    ...createShop(
      'name price',
      () => renderApp(`const item = await get('/api/' + last, { headers: { authorization: 'Bearer ${TOKEN}' } })`),
      (item) => ({ [`/api/${item.id}`]: ({ headers }) => (headers.authorization ? replyJson(item) : { status: 401 }) }),
    ),
    requiresBrowser: true,
  },
  'an API that needs a cookie': {
    ...createShop(
      'name price',
      () => ({
        body: renderApp(`const item = await get('/api/' + last)`),
        headers: { 'set-cookie': `visit=${TOKEN}; Path=/` },
      }),
      (item) => ({ [`/api/${item.id}`]: ({ headers }) => (headers.cookie ? replyJson(item) : { status: 403 }) }),
    ),
    requiresBrowser: true,
  },
  'cards with a next link': createListShop((path, items) => ({
    [path]: (request) => {
      const number = getNumberParameter(request, 'page', 1);
      const card = (
        item: Item,
      ) => `<article class=card>${item.was ? '<span>Sale</span>' : ''}<h3><a href=/item/${item.id}>${item.name}</a></h3>
        <p class=price>${item.was ? `<del>${formatDollars(item.was)}</del>` : ''} ${formatDollars(item.price)}</p></article>`;
      const next = number * 4 < items.length ? `<a href="?page=${number + 1}">Next ›</a>` : '';
      return renderPage(
        'List',
        `<aside>${renderEach(ITEMS.slice(0, 2), card)}</aside><main><h1>Shop</h1><div class=grid>${renderEach(items.slice(number * 4 - 4, number * 4), card)}</div>${next}</main>`,
      );
    },
  })),
  'a table with page numbers': createListShop((path, items) => ({
    [path]: (request) => {
      const from = getNumberParameter(request, 'from', 0);
      return renderPage(
        'List',
        `<table><tr><th>SKU<th>Name<th>Price${renderEach(items.slice(from, from + 4), (item) => `<tr><td>${item.sku}<td>${item.name}<td>${formatDollars(item.price)}`)}</table>
        <a href="?from=0">1</a> <a href="?from=4">2</a>`,
      );
    },
  })),
  'a list API with a cursor': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind + '?limit=4'`),
    [`/api/${kind}`]: ({ url }) => {
      const from = Number(url.searchParams.get('cursor')?.slice(1) ?? 0);
      return replyJson({
        results: items.slice(from, from + 4),
        nextCursor: from + 4 < items.length ? `c${from + 4}` : null,
      });
    },
  })),
  'a list API by POST': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/search/' + kind, { method: 'POST', body: '{"offset":0,"limit":4}' }`),
    [`/search/${kind}`]: ({ body }) => replyJson({ results: items.slice(JSON.parse(body).offset).slice(0, 4) }),
  })),
};
