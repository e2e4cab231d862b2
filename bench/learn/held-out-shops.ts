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
  type Shop,
  createShop,
  getSpecs,
  TOKEN,
} from '../../test/shops/catalog.ts';

const renderCard = (item: Item) =>
  `<div class="sc-a1B2c3"><a href=/item/${item.id}><img src=/${item.id}.jpg><p class="sc-d4E5f6">${item.name}</p></a><p class="sc-g7H8i9">${formatDollars(item.price)}</p></div>`;

/** Written after the learner. Move one to the tests before changing the learner for it. */
export const HELD_OUT_SHOPS: Record<string, Shop> = {
  'styled components, with cards alike': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<div><div class="sc-j0K1l2"><h1>${item.name}</h1>${item.was ? '<p class="sc-m3N4o5">Offer</p>' : ''}<p class="sc-g7H8i9">${formatDollars(item.price)}</p></div><div>${renderEach(getRelatedItems(item), renderCard)}</div></div>`,
    ),
  ),
  'a book, with prices before and after tax': createShop(
    'title=name price upc=sku stock',
    (item) =>
      renderPage(
        item.name,
        `<ul class=breadcrumb><li><a href=/>Home</a><li class=active>${item.name}</ul><div class=product_main><h1>${item.name}</h1><p class=price_color>£${item.price.toFixed(2)}</p><p class=availability>In stock (${item.stock} available)</p></div>
    <table><tr><th>UPC<td>${item.sku}<tr><th>Price (excl. tax)<td>£${item.price.toFixed(2)}<tr><th>Tax<td>£0.00</table><ul>${renderEach(getRelatedItems(item), (one) => `<li><h3><a href=../${one.slug}_${one.id}/index.html>${one.name}</a></h3><p class=price_color>£${one.price.toFixed(2)}</p>`)}</ul>`,
      ),
    undefined,
    ({ slug, id }) => `/catalogue/${slug}_${id}/index.html`,
  ),
  'a recipe in JSON-LD': createShop('name author=brand rating', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1>${PROSE}`,
      `<script type=application/ld+json>${JSON.stringify([
        { '@type': 'Organization', name: 'Acme' },
        {
          '@type': ['Recipe', 'NewsArticle'],
          name: item.name,
          author: [{ '@type': 'Person', name: item.brand }],
          aggregateRating: { ratingValue: String(item.rating) },
          review: [{ author: { name: 'Nordlys' }, reviewRating: { ratingValue: 4.5 } }],
        },
      ])}</script>`,
    ),
  ),
  'labels with icons and colons': startFromItem(
    2,
    createShop('name brand weight colour', (item) =>
      renderPage(
        item.name,
        `<h1>${item.name}</h1><ul>${renderEach(getSpecs(item), ([label, value]) => `<li><i class=icon></i><strong>${label}</strong>: ${value}`)}</ul>`,
      ),
    ),
  ),
  'a member price above the price': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1>${item.was ? `<div class="price price--member">${formatDollars(item.price - 2)}</div>` : ''}<div class=price>${formatDollars(item.price)}</div>`,
    ),
  ),
  'Remix loader data': createShop('name price stock', (item) =>
    renderPage(
      'Item',
      `<div id=root></div><script>window.__remixContext = ${JSON.stringify({ state: { loaderData: { root: { cart: { count: 3 } }, 'routes/item.$id': { product: { title: item.name, price: item.price, inventory: item.stock } } } } })};</script>`,
    ),
  ),
  'a JSON:API document': createShop(
    'name price brand',
    () =>
      renderApp(`const { data } = await get('/api/products/' + last + '?include=maker'); const item = data.attributes`),
    ({ id, name, price, brand }) => ({
      [`/api/products/${id}`]: replyJson({
        data: { id: String(id), attributes: { name, price: price.toFixed(2) } },
        included: [
          ...(id % 2 ? [] : [{ type: 'tag', attributes: { name: 'New' } }]),
          { type: 'maker', attributes: { name: brand } },
        ],
      }),
    }),
  ),
  'a batch of GraphQL queries': createShop(
    'name price',
    () =>
      renderApp(
        `const item = (await get('/graphql', { method: 'POST', headers: { 'x-request-id': crypto.randomUUID() }, body: JSON.stringify([{ operationName: 'Me', variables: { sessionId: '${TOKEN}' } }, { operationName: 'Item', variables: { id: 'gid://shop/Product/' + last } }]) }))[1].data.item`,
      ),
    () => ({
      '/graphql': ({ body }) =>
        replyJson([
          { data: { name: 'Guest' } },
          { data: { item: ITEMS.find(({ id }) => body.includes(`Product/${id}`)) } },
        ]),
    }),
  ),
  'a shop and an item in the path': createShop(
    'name price',
    () =>
      renderApp(`const [, shop, id] = location.pathname.split('/'); const item = await get('/api/' + shop + '/' + id)`),
    ({ id, name, price }) => ({ [`/api/seller${id % 3}/${id}`]: replyJson({ name, price }) }),
    ({ id }) => `/seller${id % 3}/${id}`,
  ),
  'a list of styled cards': createListShop((path, items) => ({
    [path]: (request) => {
      const number = getNumberParameter(request, 'page', 1);
      return renderPage(
        'List',
        `<div>${renderEach(items.slice(number * 4 - 4, number * 4), renderCard)}</div>${number * 4 < items.length ? `<a aria-label="Next page" href=?page=${number + 1}><svg></svg></a>` : ''}`,
      );
    },
  })),
  'a list of quotations': createListShop(
    (path, items) => ({
      [path]: renderPage(
        'List',
        renderEach(
          items,
          (item) =>
            `<div class=quote><span class=text>“${item.summary}”</span><span>by <small class=author>${item.brand}</small></span><div class=tags>${renderEach(getSpecs(item), ([label]) => `<a class=tag href=/tag>${label}</a>`)}</div></div>`,
        ),
      ),
    }),
    'text=summary author=brand',
  ),
  'a list API with a Link header': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind`),
    [`/api/${kind}`]: (request) => {
      const start = getNumberParameter(request, 'since', 0);
      return {
        json: { results: items.slice(start, start + 4) },
        headers: { link: start + 4 < items.length ? `</api/${kind}?since=${start + 4}>; rel="next"` : undefined },
      };
    },
  })),
  'a list API with nested paging': createListShop((path) => ({
    [path]: renderListApp(
      `'/search', { method: 'POST', body: JSON.stringify({ filter: { kind }, paging: { pageNumber: 1, pageSize: 4 } }) }`,
    ),
    '/search': ({ body }) => {
      const { filter, paging } = JSON.parse(body);
      return replyJson({
        results: (filter.kind === 'home' ? ITEMS : ITEMS.slice(2).toReversed()).slice(
          paging.pageNumber * 4 - 4,
          paging.pageNumber * 4,
        ),
      });
    },
  })),
};
