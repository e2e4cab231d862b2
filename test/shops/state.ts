import {
  renderApp,
  formatDollars,
  renderEach,
  startFromItem,
  type Item,
  ITEMS,
  renderPage,
  getRelatedItems,
  rotateList,
  type Shop,
  createShop,
} from './catalog.ts';

const renderScript = (attributes: string, value: unknown) => `<script ${attributes}>${JSON.stringify(value)}</script>`;
const renderJsonLd = (value: unknown) => renderScript('type=application/ld+json', value);
const buildProduct = (item: Item) => ({
  '@type': 'Product',
  name: item.name,
  sku: item.sku,
  offers: { '@type': 'Offer', price: item.price },
});
const renderVisibleItem = (item: Item) =>
  `<main><h1>${item.name}</h1><p class=price>${formatDollars(item.price)}</p></main>`;
const renderAppShell = (head: string) => renderPage('Item', '<div id=root></div><script src=/app.js></script>', head);

/** The flat list of values, with indices for references, in which Nuxt sends its state. */
function flattenState(root: unknown) {
  const values: unknown[] = [];
  const add = (value: unknown): number => {
    const at = values.push(value) - 1;
    if (Array.isArray(value)) values[at] = value.map(add);
    else if (typeof value === 'object' && value)
      values[at] = Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, add(inner ?? null)]));
    return at;
  };
  add(root);
  return values;
}

const saleState = (item: Item) =>
  renderApp(
    'const item = { ...__APP__.item, price: __APP__.item.salePrice }',
    `<script>window.__APP__ = ${JSON.stringify({ item: { name: item.name, listPrice: item.was ?? item.price, salePrice: item.price } })}</script>`,
  );

export const STATE: Record<string, Shop> = {
  'Next data, with related items first': createShop('name price brand rating', (item) =>
    renderAppShell(
      renderScript('id=__NEXT_DATA__ type=application/json', {
        props: { pageProps: { featured: ITEMS[0], related: getRelatedItems(item), product: item } },
        query: { id: item.id },
      }),
    ),
  ),
  'a query cache in any order': createShop('name price', (item) => {
    const queries = [
      {
        queryKey: ['product', String(item.id)],
        state: { data: { id: item.id, title: item.name, price: { amount: item.price.toFixed(2), currency: 'USD' } } },
      },
      { queryKey: ['menu'], state: { data: { title: 'Menu' } } },
      { queryKey: ['deal'], state: { data: { id: 900, title: 'Tin cup', price: { amount: '3.10' } } } },
    ];
    return renderAppShell(
      renderScript('id=__NEXT_DATA__ type=application/json', {
        props: { pageProps: { dehydratedState: { queries: rotateList(queries, item.id - 101) } } },
      }),
    );
  }),
  'a Nuxt payload keyed by slug': createShop(
    'name price brand',
    (item) =>
      renderAppShell(
        renderScript(
          'id=__NUXT_DATA__ type=application/json',
          flattenState({
            data: { menu: [{ name: 'Home' }], [`product-${item.slug}`]: item, related: getRelatedItems(item) },
          }),
        ),
      ),
    undefined,
    ({ slug }) => `/products/${slug}`,
  ),
  'a Nuxt function': createShop('name price', (item) =>
    renderAppShell(
      `<script>window.__NUXT__=(function(a,b){return {layout:"default",data:[{product:{title:a,price:b},seo:{title:a}}]}}("${item.name}",${item.price}));</script>`,
    ),
  ),
  'flight data': createShop('name price', (item) => {
    const children = [
      ...(item.was ? [['$', '$L9', null, { text: 'Sale' }]] : []),
      ['$', '$L7', null, { product: { id: item.id, name: item.name, price: item.price } }],
      ...getRelatedItems(item).map(({ id, name, price }) => ['$', '$L8', id, { product: { id, name, price } }]),
    ];
    return renderAppShell(
      `<script>(self.__next_f=self.__next_f||[]).push([0]);self.__next_f.push([1,${JSON.stringify(`${(item.id % 7) + 2}:${JSON.stringify(['$', 'main', null, { children }])}\n`)}])</script>`,
    );
  }),
  'a list price that equals the price': createShop('name price', saleState),
  'a list price, learned on sale': startFromItem(1, createShop('name price', saleState)),
  'a normalised store under a slug': createShop(
    'name price brand',
    (item) => {
      const entities = Object.fromEntries([item, ...getRelatedItems(item)].map((one) => [one.id, one]));
      return renderAppShell(
        `<script>window.__PRELOADED_STATE__ = JSON.parse(${JSON.stringify(JSON.stringify({ products: { entities, currentId: item.id } }))})</script>`,
      );
    },
    undefined,
    ({ slug }) => `/p/${slug}`,
  ),
  'JSON-LD for related items too': createShop('name price sku', (item) =>
    renderPage(
      item.name,
      `${renderVisibleItem(item)}<p>Code: ${item.sku}</p>`,
      renderEach(item.id === 101 ? [item] : [...getRelatedItems(item), item], (one) => renderJsonLd(buildProduct(one))),
    ),
  ),
  'JSON-LD on some pages only': createShop('name price', (item) =>
    renderPage(item.name, renderVisibleItem(item), item.id % 2 ? renderJsonLd(buildProduct(item)) : ''),
  ),
  'JSON-LD with the price before the sale': createShop('name price', (item) =>
    renderPage(
      item.name,
      renderVisibleItem(item),
      renderJsonLd(buildProduct({ ...item, price: item.was ?? item.price })),
    ),
  ),
  'variants in a script without an id': createShop('name price sku', (item) =>
    renderAppShell(
      renderScript('type=application/json data-product-json', {
        title: item.name,
        price: item.cents,
        compare_at_price: item.was ? item.was * 100 : null,
        variants: [{ sku: item.sku, price: item.cents }],
      }),
    ),
  ),
  'props in an attribute': createShop('name price', (item) =>
    renderApp(
      'const { item } = JSON.parse(document.querySelector("[data-page]").dataset.page).props',
      `<meta data-page='${JSON.stringify({ props: { item } })}'>`,
    ),
  ),
};
