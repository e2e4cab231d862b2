import type { Reply, Routes, SiteRequest } from '../../src/interfaces/test/site.ts';

const NAMES = 'Brass lantern,Oak stool,Wool rug,Tea kettle,Linen apron,Copper pan,Desk lamp,Iron bed,Clay vase'.split(
  ',',
);
const CENTS = [1995, 4500, 129950, 1995, 800, 104900, 2450, 250000, 1275];

/** The first item is the one to learn from. It is not on sale, and it costs what one of its related items costs. */
export const ITEMS = NAMES.map((name, index) => ({
  id: 101 + index,
  name,
  slug: name.toLowerCase().replace(' ', '-'),
  cents: CENTS[index]!,
  price: CENTS[index]! / 100,
  was: index % 3 === 1 ? CENTS[index]! / 100 + 10 : undefined,
  sku: `SK-${7000 + index * 37}`,
  brand: ['Acme', 'Nordlys', 'Hale & Co'][index % 3]!,
  colour: index % 2 === 0 ? 'Green' : undefined,
  weight: index === 4 ? undefined : 1.5 + index,
  stock: 3 + index * 2,
  rating: [4.5, 3, 4.8, 5, 2.5, 4, 4.1, 3.9, 4.5][index]!,
  reviews: [12, 1, 1204, 7, 33, 2, 18, 250, 9][index]!,
  added: `2026-0${index + 1}-1${index}`,
  availability: index % 4 === 2 ? 'Sold out' : 'In stock',
  summary: `The ${name.toLowerCase()} is made by hand.${' It lasts for years, and is sent within the week.'.repeat((index % 4) * 2)}`,
}));

export type Item = (typeof ITEMS)[number];

export interface Shop {
  routes: Routes;
  /** Each page's path, with its expected values. A list's are under `items`. */
  pages: { path: string; expected: Record<string, unknown> }[];
  requiresBrowser?: boolean;
}

export const TOKEN = 'tk_4f9a2c7e1b8d6053';
export const PROSE = `<p>${'Made by hand, and sent within the week. '.repeat(8)}</p>`;

export const formatDollars = (price: number) => `$${price.toLocaleString('en-US', { minimumFractionDigits: 2 })}`;
export const getRelatedItems = ({ id }: Item) => [3, 5, 7].map((step) => ITEMS[(id - 101 + step) % ITEMS.length]!);
export const rotateList = <T>(list: T[], by: number) => list.map((_, index) => list[(index + by) % list.length]!);
export const renderEach = <T>(list: T[], html: (item: T) => string) => list.map(html).join('');
export const renderPage = (title: string, body: string, head = '', lang = 'en') =>
  `<!doctype html><html lang=${lang}><title>${title} | Shop</title>${head}<nav><a href=/about>About</a></nav>${body}`;
export const getSpecs = ({ colour, brand, weight, sku }: Item) =>
  Object.entries({ Colour: colour, Brand: brand, Weight: weight && `${weight} kg`, SKU: sku }).filter(
    ([, value]) => value,
  );
export const replyJson = (value: unknown) => ({ json: value });

/** An empty page whose script fetches `item` and renders it. */
export const renderApp = (script: string, head = '') =>
  renderPage(
    'Item',
    `<div id=app></div><script>(async () => { const get = async (...a) => (await fetch(...a)).json();
    const last = location.pathname.split('/').pop(); ${script};
    app.innerHTML = '<h1>' + item.name + '</h1><b class=price>$' + (item.price ?? item.cents / 100) + '</b>'; })()</script>`,
    head,
  );

/** `fields` is like `name oldPrice=was`: each field, and the item's key where that differs. */
const getExpectedRecord = (item: Item, fields: string) =>
  Object.fromEntries(
    fields.split(' ').map((field) => [field.split('=')[0], item[field.split('=').at(-1) as keyof Item]]),
  );

/** The same shop, learned from another item's page. */
export const startFromItem = (index: number, { pages, ...rest }: Shop): Shop => ({
  ...rest,
  pages: rotateList(pages, index),
});

export function createShop(
  fields: string,
  html: (item: Item) => Reply,
  more: (item: Item) => Routes = () => ({}),
  getPath = ({ id }: Item) => `/item/${id}`,
): Shop {
  return {
    routes: Object.assign({}, ...ITEMS.map((item) => ({ [getPath(item)]: html(item), ...more(item) }))),
    pages: ITEMS.map((item) => ({
      path: getPath(item),
      expected: getExpectedRecord(item, fields),
    })),
  };
}

/** Two departments, each a list of four items to a page. */
export function createListShop(
  getRoutes: (path: string, items: Item[], kind: string) => Routes,
  fields = 'name price',
  getPath = (kind: string) => `/shop/${kind}`,
): Shop {
  const kinds = Object.entries({ home: ITEMS, gifts: ITEMS.slice(2).toReversed() });
  return {
    routes: Object.assign({}, ...kinds.map(([kind, items]) => getRoutes(getPath(kind), items, kind))),
    pages: kinds.map(([kind, items]) => ({
      path: getPath(kind),
      expected: { items: items.map((item) => getExpectedRecord(item, fields)) },
    })),
  };
}

export const getNumberParameter = ({ url }: SiteRequest, name: string, first: number) =>
  Number(url.searchParams.get(name) ?? first);
export const renderListApp = (call: string) =>
  renderPage(
    'List',
    `<ul id=app></ul><script>const kind = location.pathname.split('/').pop(); fetch(${call}).then((r) => r.json()).then((d) =>
    app.innerHTML = d.results.map((i) => '<li><h3>' + i.name + '</h3><b class=price>$' + i.price + '</b></li>').join(''))</script>`,
  );
