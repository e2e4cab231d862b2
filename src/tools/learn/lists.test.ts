import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { setUp } from '../../../test/gleaner.ts';
import { formatDollars, ITEMS, renderEach, renderPage } from '../../../test/shops/catalog.ts';

async function learnList(body: string, params = {}, routes = {}) {
  const { site, gleaner } = await setUp({ '/shop/home': renderPage('List', body), ...routes });
  const { data, notes } = await gleaner.learn({ url: site.url('/shop/home'), name: 'list', mode: 'fast', ...params });
  const extractItems = async (path: string) =>
    (await gleaner.extract({ url: site.url(path), extractor: 'list' })).data.data.items;
  return { site, notes, extractItems, items: data.data.items, manifest: parse(data.manifest) };
}

const renderCards = (items) =>
  renderEach(items, ({ id, name }) => `<article><h2><a href=/item/${id}>${name}</a></h2></article>`);

test.for([
  [
    'named parts',
    (whole, cents) => `<span class=sign>$</span><span class=whole>${whole}</span><span class=fraction>${cents}</span>`,
  ],
  ['unnamed parts', (whole, cents) => `<b>${whole}</b><small>${cents}</small><i>€</i>`],
  ['a separate point', (whole, cents) => `<i>$</i><b>${whole}<i>.</i></b><b>${cents}</b>`],
] as const)('proposes one price for a whole and a fraction: %s', async ([, renderPrice]) => {
  const items = ITEMS.filter(({ price }) => price < 1000);
  const list = await learnList(
    renderEach(
      items,
      ({ name, price }) =>
        `<div class=card><h3>${name}</h3><div>${renderPrice(...price.toFixed(2).split('.'))}</div></div>`,
    ),
  );
  expect(list.items).toEqual(items.map(({ name, price }) => ({ title: name, price })));
});

test("proposes the title's own link, where some titles start with another", async () => {
  const { items, site } = await learnList(
    renderEach(
      ITEMS,
      ({ id, name }) =>
        `<div class=row><a href=/vote/${id}>▲</a><h3>${id % 3 ? `<a href=/tag/${id % 2}>New</a> ` : ''}<a href=/item/${id}>${name}</a></h3></div>`,
    ),
  );
  expect(items).toMatchObject(ITEMS.map(({ id, name }) => ({ title: name, url: site.url(`/item/${id}`) })));
});

test('does not make a URL from link text that happens to resolve to it', async () => {
  const links = { intro: 'intro', setup: 'Setup guide', usage: 'How to use it', faq: 'Questions' };
  const { items, site } = await learnList(
    `<ul>${renderEach(Object.entries(links), ([href, text]) => `<li><a href=${href}>${text}</a>`)}</ul>`,
  );
  expect(items.map(({ url }) => url)).toEqual(Object.keys(links).map((href) => site.url(`/shop/${href}`)));
});

test('names no column after a style class', async () => {
  const { items } = await learnList(
    renderEach(
      ITEMS,
      ({ name, brand, sku, added }) =>
        `<div class=card><h3 class=u-txt-lg>${name}</h3><p class=u-txt-xs>${brand}</p><p class=part-code>${sku}</p><p class=c-fnt>${added}</p></div>`,
    ),
  );
  expect(Object.keys(items[0])).toEqual(['title', 'text', 'part_code', 'date']);
});

test.for([0, 2])('includes nested replies, learned from post %i', async (index) => {
  const renderPost = ({ name, sku }, replies = '') =>
    `<li class=post><b class=author>${name}</b><p class=body>About ${sku}</p>${replies && `<ol class=replies>${replies}</ol>`}</li>`;
  const [first, second, third, fourth, fifth] = ITEMS;
  const examples = { author: ITEMS[index].name, body: `About ${ITEMS[index].sku}` };
  const body = `<ol class=thread>${renderPost(first, renderPost(second, renderPost(third)) + renderPost(fourth))}${renderPost(fifth)}</ol>`;
  expect((await learnList(body, { examples })).items).toEqual(
    ITEMS.slice(0, 5).map(({ name, sku }) => ({ author: name, body: `About ${sku}` })),
  );
});

test.for([
  ['standard markup', '', '<a rel=next href=?page=2>More</a>'],
  ['a linked page', '<a href=/shop/gifts>Gifts</a>', '<a href=?page=2>Weiter</a>'],
])('finds a pager that the example page lacks, from %s', async ([, menu, pager]) => {
  const renderGifts = ({ url }) =>
    renderPage('List', url.search ? renderCards(ITEMS.slice(4)) : renderCards(ITEMS.slice(0, 4)) + pager);
  const { extractItems } = await learnList(
    menu + renderCards(ITEMS.slice(0, 3)),
    { examples: { name: 'Oak stool' } },
    { '/shop/gifts': renderGifts },
  );
  expect(await extractItems('/shop/gifts')).toEqual(ITEMS.map(({ name }) => ({ name })));
});

test('writes a job with pagination, a detail link and types', async () => {
  const renderRows = (items) =>
    renderEach(
      items,
      ({ id, name, price, brand }) =>
        `<article><a href=/brand/${id % 3}>${brand}</a><h2>${name}</h2><b class=price>${formatDollars(price)}</b><a href=/item/${id}>Read more</a></article>`,
    );
  const details = ITEMS.map(({ id, name, sku, added }) => [
    `/item/${id}`,
    renderPage(
      name,
      `<h1>${name}</h1><p>SKU: ${sku}</p><p>Added: ${new Date(added).toLocaleDateString('de', { dateStyle: 'long', timeZone: 'UTC' })}</p>`,
      '',
      'de',
    ),
  ]);
  const { items, manifest, site } = await learnList(
    `${renderRows(ITEMS.slice(0, 5))}<a rel=next href=/shop/home/page/2>Older</a>`,
    { examples: { name: 'Oak stool', price: '$45.00', sku: 'SK-7037', added: '11. Februar 2026' } },
    { ...Object.fromEntries(details), '/shop/home/page/2': renderPage('List', renderRows(ITEMS.slice(5))) },
  );
  expect(manifest).toMatchObject({
    records: 'items',
    follow: { url: 'link' },
    types: { price: 'money', added: 'date' },
  });
  expect(items).toMatchObject(
    ITEMS.map(({ id, name, price, sku, added }) => ({ name, price, sku, added, link: site.url(`/item/${id}`) })),
  );
});

test('requests the details of only the first ten records', async () => {
  const items = Array.from({ length: 30 }, (_, id) => ({ id, name: `Lamp no. ${id}` }));
  const details = items.map(({ id, name }) => [`/item/${id}`, `<h1>${name}</h1><p>SKU: L-${id}</p>`]);
  const list = await learnList(
    renderCards(items),
    { examples: { name: 'Lamp no. 1', sku: 'L-1' } },
    Object.fromEntries(details),
  );
  expect([list.items.length, list.notes]).toEqual([10, [expect.stringContaining('first 10 records')]]);
  expect(list.site.requests.map(({ path }) => path)).not.toContain('/item/10');
  expect(await list.extractItems('/shop/home')).toHaveLength(30);
});

test('proposes a grid that a script renders, with its next button', async () => {
  const script = `const rows = ${JSON.stringify(ITEMS.map(({ name, stock }) => `<tr><td>${name}<td>${stock}`))};
    const next = document.querySelector('button');
    (next.onclick = () => { grid.innerHTML = rows.splice(0, 5).join(''); next.disabled = rows.length === 0; })();`;
  const body = `<ul><li><a href=/a>Home</a><li><a href=/b>Help</a><li><a href=/c>Jobs</a></ul><div class=grid-empty-footer>
    <table><thead><tr><th>Name<th>Stock<tbody id=grid></table><button class=next>›</button></div><script>${script}</script>`;
  const { items } = await learnList(body, { mode: 'auto' });
  expect(items).toEqual(ITEMS.map(({ name, stock }) => ({ name, stock })));
});

test('learns a long table from a row near its end', async () => {
  const rows = Array.from({ length: 900 }, (_, index) => ({ code: `C-${index}`, amount: index * 7 }));
  const body = `<table><tr><th>Code<th>Amount${renderEach(rows, ({ code, amount }) => `<tr><td>${code}<td>${amount}`)}</table>`;
  expect((await learnList(body, { examples: rows[850] })).items).toEqual(rows);
});
