import {
  renderApp,
  formatDollars,
  ITEMS,
  replyJson,
  renderPage,
  PROSE,
  getRelatedItems,
  type Shop,
  createShop,
  TOKEN,
} from './catalog.ts';

const byId = (id: unknown) => ITEMS.find((item) => item.id === Number(id));
const bySlug = ({ slug }: { slug: string }) => `/products/${slug}`;

export const APIS: Record<string, Shop> = {
  'an API by a query id, after a decoy': createShop(
    'name price brand availability',
    () =>
      renderApp(
        `await get('/api/recent'); const item = (await get('/api/product?lang=en&id=' + new URLSearchParams(location.search).get('pid'))).result`,
      ),
    (item) => ({
      '/api/recent': replyJson([ITEMS[0]]),
      [`/api/product?lang=en&id=${item.id}`]: replyJson({ result: item }),
    }),
    ({ id }) => `/view?pid=${id}`,
  ),
  'a slug, then an id, then a price': createShop(
    'name price stock',
    () =>
      renderApp(
        `const { id, name } = await get('/api/slugs/' + last); const item = { name, ...(await get('/api/offers/' + id)) }`,
      ),
    ({ id, slug, name, price, stock }) => ({
      [`/api/slugs/${slug}`]: replyJson({ id: id * 7, name }),
      [`/api/offers/${id * 7}`]: replyJson({ price, stock }),
    }),
    bySlug,
  ),
  'two APIs for one page': createShop(
    'name price rating reviews',
    () =>
      renderApp(
        `const [item] = await Promise.all([get('/api/items/' + last + '.json'), get('/api/reviews?item=' + last + '&page=1')])`,
      ),
    ({ id, name, price, rating, reviews }) => ({
      [`/api/items/${id}.json`]: replyJson({ name, price, vendor: { rating: 4.5 } }),
      [`/api/reviews?item=${id}&page=1`]: replyJson({ average: rating, total: reviews, perPage: 12 }),
    }),
  ),
  'a persisted GraphQL query by GET': createShop(
    'name price',
    () =>
      renderApp(
        `const { data: { item } } = await get('/gql?variables=' + encodeURIComponent(JSON.stringify({ id: +last })) + '&extensions=' + encodeURIComponent('{"persistedQuery":{"version":1,"sha256Hash":"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"}}'))`,
      ),
    () => ({
      '/gql': ({ url }) => replyJson({ data: { item: byId(JSON.parse(url.searchParams.get('variables')!).id) } }),
    }),
  ),
  'GraphQL with the id in its text': createShop(
    'name price',
    () =>
      renderApp(
        `const { data: { item } } = await get('/graphql', { method: 'POST', body: JSON.stringify({ query: '{item(id:' + last + '){name price offers(first:1){id}}}' }) })`,
      ),
    () => ({ '/graphql': ({ body }) => replyJson({ data: { item: byId(/id:(\d+)/.exec(body)![1]) } }) }),
  ),
  'a form post': createShop(
    'name price',
    () =>
      renderApp(
        `const item = await get('/ajax.php', { method: 'POST', body: new URLSearchParams({ action: 'get_product', id: last }) })`,
      ),
    () => ({
      '/ajax.php': ({ body, headers }) =>
        headers['content-type']?.includes('form')
          ? replyJson(byId(new URLSearchParams(body).get('id')))
          : { status: 400 },
    }),
  ),
  'a token that the API does not need': createShop(
    'name price',
    () => ({
      body: renderApp(
        `const item = await get('/api/' + last + '?access_token=${TOKEN}&visitor=${TOKEN}b', { headers: { 'x-csrf-token': '${TOKEN}', 'x-client': 'web' } })`,
      ),
      headers: { 'set-cookie': `visit=${TOKEN}c; Path=/` },
    }),
    (item) => ({ [`/api/${item.id}`]: replyJson({ ...item, viewer: { sessionToken: `${TOKEN}d` } }) }),
  ),
  'a key in the path': {
    ...createShop(
      'name price',
      () => renderApp(`const item = await get('/api/${TOKEN}/items/' + last)`),
      (item) => ({ [`/api/${TOKEN}/items/${item.id}`]: replyJson(item) }),
    ),
    requiresBrowser: true,
  },
  'a signature for each item': createShop(
    'name price',
    ({ id }) =>
      renderApp(
        `const item = await get('/api/' + last + '?h=' + document.querySelector('[name=h]').content)`,
        `<meta name=h content=${TOKEN}${id * 31}>`,
      ),
    (item) => ({ [`/api/${item.id}?h=${TOKEN}${item.id * 31}`]: replyJson(item) }),
  ),
  'an id that a script works out': {
    ...createShop(
      'name price',
      () => renderApp(`const item = await get('/api/items/' + (last * 3 + 7) + '?from=' + last)`),
      ({ id, name, price }) => ({ [`/api/items/${id * 3 + 7}`]: replyJson({ name, price }) }),
    ),
    requiresBrowser: true,
  },
  'an id in base64': {
    ...createShop(
      'name price',
      () => renderApp(`const item = await get('/api/node/' + btoa('Item:' + last))`),
      ({ id, name, price }) => ({ [`/api/node/${btoa(`Item:${id}`)}`]: replyJson({ name, price }) }),
    ),
    requiresBrowser: true,
  },
  'a search that finds others too': createShop(
    'name price',
    () => renderApp(`const item = (await get('/api/search?q=' + last)).hits.find(({ slug }) => slug === last)`),
    (item) => ({
      [`/api/search?q=${item.slug}`]: replyJson({ hits: item.id === 101 ? [item] : [...getRelatedItems(item), item] }),
    }),
    bySlug,
  ),
  'a live price over a stale one': createShop(
    'name price',
    (item) =>
      renderPage(
        item.name,
        `<h1>${item.name}</h1><b class=price>…</b>${PROSE}<p class=shipping>Shipping: $19.95</p>
      <script>fetch('/api/price/${item.id}').then((r) => r.json()).then(({ value }) => document.querySelector('.price').textContent = value)</script>`,
      ),
    (item) => ({ [`/api/price/${item.id}`]: replyJson({ value: formatDollars(item.price) }) }),
  ),
  'item 1 of version 1': createShop(
    'name price',
    () => renderApp(`const item = await get('/api/1/shops/1/items/' + last + '?currency=1')`),
    (item) => ({
      [`/api/1/shops/1/items/${item.id - 100}?currency=1`]: replyJson({ name: item.name, price: item.price }),
    }),
    ({ id }) => `/item/${id - 100}`,
  ),
  'prices in two currencies': createShop(
    'name price',
    () =>
      renderApp(
        `const data = await get('/api/' + last); const item = { name: data.name.en, price: data.prices.find((p) => p.currencyCode === 'USD').centAmount / 100 }`,
      ),
    ({ id, name, cents }) => {
      const prices = [
        { currencyCode: 'USD', centAmount: cents },
        { currencyCode: 'EUR', centAmount: cents - 100 },
      ];
      return {
        [`/api/${id}`]: replyJson({
          name: { de: `Ein ${name}`, en: name },
          prices: id % 2 ? prices : prices.toReversed(),
        }),
      };
    },
  ),
  'a discount that only some items have': createShop(
    'name price',
    () =>
      renderApp(
        `const data = await get('/api/' + last); const item = { name: data.name, price: data.salePrice ?? data.price }`,
      ),
    ({ id, name, price, was }) => ({
      [`/api/${id}`]: replyJson({ name, price: was ?? price, salePrice: was ? price : null }),
    }),
  ),
};
