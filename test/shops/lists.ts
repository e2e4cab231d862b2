import {
  formatDollars,
  renderEach,
  type Item,
  replyJson,
  renderListApp,
  createListShop,
  getNumberParameter,
  renderPage,
  type Shop,
} from './catalog.ts';

const getPageItems = (items: Item[], number: number) => items.slice(number * 4 - 4, number * 4);
const listPageNumbers = (items: Item[]) => [1, 2, 3].filter((number) => getPageItems(items, number).length > 0);
const createSinglePageShop = (html: (items: Item[]) => string, fields?: string) =>
  createListShop((path, items) => ({ [path]: renderPage('List', html(items)) }), fields);

export const LISTS: Record<string, Shop> = {
  'page numbers in the path': createListShop((path, items) =>
    Object.fromEntries(
      listPageNumbers(items).map((number) => [
        number === 1 ? path : `${path}/page/${number}`,
        renderPage(
          'List',
          `<h1>Shop</h1><ul>${renderEach(getPageItems(items, number), (item) => `<li class="product post-${item.id}"><a href=/item/${item.id}><h2>${item.name}</h2><span class=price>${item.was ? `<del>${formatDollars(item.was)}</del> <ins>${formatDollars(item.price)}</ins>` : formatDollars(item.price)}</span></a>`)}</ul>
        <nav class=pages>${renderEach(listPageNumbers(items), (other) => (other === number ? `<span class=current>${other}</span>` : `<a href=${other === 1 ? path : `${path}/page/${other}`}>${other}</a>`))}</nav>`,
        ),
      ]),
    ),
  ),
  'titles that are cut, and a pager': createListShop(
    (path, items) => ({
      [path]: (request) => {
        const number = getNumberParameter(request, 'p', 1);
        const pod = (item: Item) =>
          `<li class=col-3><article class=pod><h3><a title="${item.name}" href=/item/${item.id}>${item.name.length < 11 || item.id === 101 ? item.name : `${item.name.slice(0, 8)}...`}</a></h3><p class=price_color>£${item.price.toFixed(2)}</p><p class="${item.availability === 'In stock' ? 'instock' : 'gone'} availability">${item.availability}</p></article>`;
        return renderPage(
          'List',
          `<ol class=row>${renderEach(getPageItems(items, number), pod)}</ol><ul class=pager>${number > 1 ? `<li class=previous><a href=?p=${number - 1}>«</a>` : ''}${number * 4 < items.length ? `<li class=next><a href=?p=${number + 1}>»</a>` : ''}</ul>`,
        );
      },
    }),
    'name price availability',
  ),
  'cards with optional lines and no classes': createSinglePageShop(
    (items) =>
      renderEach(
        items,
        (item) =>
          `<div><h4>${item.name}</h4>${item.colour ? `<p>Colour: ${item.colour}</p>` : ''}<p>Brand: ${item.brand}</p>${item.weight ? `<p>${item.weight} kg</p>` : ''}<p>${formatDollars(item.price)}</p></div>`,
      ),
    'name price brand weight',
  ),
  'a grid in rows, with an advertisement': createSinglePageShop((items) =>
    renderEach(
      [0, 3, 6],
      (at) =>
        `<div class=row>${renderEach(items.slice(at, at + 3), (item) => `<div class="tile${item.was ? ' tile--sale' : ''}"><a class=title href=/item/${item.id}>${item.name}</a><b class=cost>${formatDollars(item.price)}</b></div>`)}${at === 3 ? '<div class="tile sponsored"><a class=title href=/ad>Win a prize</a></div>' : ''}</div>`,
    ),
  ),
  'two rows for each item': createSinglePageShop(
    (items) =>
      `<table>${renderEach(items, (item) => `<tr class=thing><td class=title><a href=/item/${item.id}>${item.name}</a><tr><td class=sub><span class=score>${item.reviews} point${item.reviews > 1 ? 's' : ''}</span> by <a class=user>${item.brand}</a><tr class=spacer>`)}</table>`,
    'name reviews brand',
  ),
  'a table with empty cells and a total': createSinglePageShop(
    (items) =>
      `<table><thead><tr><th>Name<th>Colour<th>Weight<th>Stock<th>Price<tbody>${renderEach(items, (item) => `<tr class=${item.id % 2 ? 'odd' : 'even'}><td>${item.name}<td>${item.colour ?? ''}<td>${item.weight ?? '–'}<td>${item.stock}<td>${formatDollars(item.price)}`)}<tfoot><tr><td>Total<td><td><td>99<td>$5.00</table>`,
    'name colour weight stock price',
  ),
  'generated classes, in sections': createSinglePageShop((items) =>
    renderEach(
      [items.slice(0, 4), items.slice(4)],
      (some) =>
        `<section class=css-1x9f><h2>Shelf</h2><div class=css-77ab>${renderEach(some, (item) => `<div class=css-k2l0>${item.was ? '<span class=css-0pq1>Sale</span>' : ''}<span class=css-9zz3>${item.name}</span><span class=css-4hh8>${formatDollars(item.price)}</span></div>`)}</div></section>`,
    ),
  ),
  'a list in Next data': createListShop((path, items) => ({
    [path]: (request) => {
      const number = getNumberParameter(request, 'page', 1);
      const pageProps = {
        bestSellers: items.slice(0, 2),
        products: getPageItems(items, number),
        page: number,
        totalPages: listPageNumbers(items).length,
      };
      return renderPage(
        'List',
        `<div id=__next></div><script src=/app.js></script><script id=__NEXT_DATA__ type=application/json>${JSON.stringify({ props: { pageProps } })}</script>`,
      );
    },
  })),
  'a list API with page numbers': createListShop(
    (path, items, kind) => ({
      [path]: renderListApp(`'/api/search?q=' + new URLSearchParams(location.search).get('q') + '&page=0&size=4'`),
      ...Object.fromEntries(
        [0, 1, 2, 3].map((number) => [
          `/api/search?q=${kind}&page=${number}&size=4`,
          replyJson({ results: getPageItems(items, number + 1), total: items.length }),
        ]),
      ),
    }),
    'name price',
    (kind) => `/search?q=${kind}`,
  ),
  'a GraphQL connection': createListShop((path, items, kind) => ({
    [path]: renderPage(
      'List',
      `<ul id=app></ul><script>fetch('/graphql/${kind}', { method: 'POST', body: JSON.stringify({ query: 'query($first: Int, $after: String) { products(first: $first, after: $after) { edges { node { name price } } pageInfo { endCursor hasNextPage } } }', variables: { first: 4 } }) })
      .then((r) => r.json()).then(({ data }) => app.innerHTML = data.products.edges.map(({ node }) => '<li><h3>' + node.name + '</h3><b>$' + node.price + '</b>').join(''))</script>`,
    ),
    [`/graphql/${kind}`]: ({ body }) => {
      const start = Number(atob(JSON.parse(body).variables.after ?? 'MA=='));
      const pageInfo = { endCursor: btoa(String(start + 4)), hasNextPage: start + 4 < items.length };
      return replyJson({
        data: { products: { edges: items.slice(start, start + 4).map((node) => ({ node })), pageInfo } },
      });
    },
  })),
  'a list API by an id from the page': createListShop((path, items) => ({
    [path]: renderListApp(
      `'/api/categories/' + document.querySelector('[data-category-id]').dataset.categoryId + '/items?page=1'`,
    ).replace('<ul', `<ul data-category-id=${items.length + 40}`),
    [`/api/categories/${items.length + 40}/items`]: (request) =>
      replyJson({ results: getPageItems(items, getNumberParameter(request, 'page', 1)) }),
  })),
  'a list API with a next URL': createListShop((path, items, kind) => ({
    [path]: renderListApp(`'/api/' + kind`),
    [`/api/${kind}`]: (request) => {
      const start = getNumberParameter(request, 'offset', 0);
      return replyJson({
        next: start + 4 < items.length ? `${request.url.origin}/api/${kind}?offset=${start + 4}` : null,
        results: items.slice(start, start + 4),
      });
    },
  })),
  'a first page in markup, and a button for more': createListShop((path, items) => ({
    [path]: (request) => {
      const number = getNumberParameter(request, 'page', 1);
      return renderPage(
        'List',
        `<div id=results>${renderEach(getPageItems(items, number), (item) => `<div class=result><h3>${item.name}</h3><span class=price>${formatDollars(item.price)}</span></div>`)}</div>${number * 4 < items.length ? `<button class=load-more data-url="${path}?page=${number + 1}">Load more</button>` : ''}`,
      );
    },
  })),
};
