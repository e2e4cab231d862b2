import {
  formatDollars,
  renderEach,
  startFromItem,
  type Item,
  renderPage,
  PROSE,
  getRelatedItems,
  rotateList,
  type Shop,
  createShop,
  getSpecs,
} from './catalog.ts';

const formatEuros = (price: number) => `${price.toLocaleString('de', { minimumFractionDigits: 2 })}&nbsp;€`;
const renderMicrodata = (item: Item, heading: string) =>
  `<div itemscope itemtype=https://schema.org/Product><${heading} itemprop=name>${item.name}</${heading}>
  <div itemprop=brand itemscope><span itemprop=name>${item.brand}</span></div>
  <div itemprop=offers itemscope><span itemprop=price content=${item.price}>${formatDollars(item.price)}</span></div></div>`;
const priceBlock = ({ was, price }: Item) =>
  was
    ? `<p class=price><del><span class=amount><bdi>${formatDollars(was)}</bdi></span></del> <ins><span class=amount><bdi>${formatDollars(price)}</bdi></span></ins></p>`
    : `<p class=price><span class=amount><bdi>${formatDollars(price)}</bdi></span></p>`;
const renderStorefront = (item: Item) =>
  renderPage(
    item.name,
    `<header><a class=cart><span class=amount>$0.00</span></a></header><div class="product post-${item.id}"><div class="summary entry-summary">
    <h1 class="product_title entry-title">${item.name}</h1>${priceBlock(item)}<p class="stock ${item.availability === 'In stock' ? 'in-stock' : 'out-of-stock'}">${item.availability}</p>
    <div class=product_meta><span class=sku_wrapper>SKU: <span class=sku>${item.sku}</span></span></div></div>
    <section class="related products"><h2>Related products</h2><ul>${renderEach(getRelatedItems(item), (other) => `<li><h2>${other.name}</h2>${priceBlock(other)}`)}</ul></section></div>`,
  );
const twoClasses = (item: Item) =>
  renderPage(
    item.name,
    `<main><h1>${item.name}</h1><div class=price-box>${item.was ? `<span class=old-price>${formatDollars(item.was)}</span><span class=special-price>${formatDollars(item.price)}</span>` : `<span class=regular-price>${formatDollars(item.price)}</span>`}</div></main>`,
  );

export const MARKUP: Record<string, Shop> = {
  'del and ins': createShop('name price sku availability', renderStorefront),
  'del and ins, learned on sale': startFromItem(1, createShop('name price was sku', renderStorefront)),
  'a class for each kind of price': createShop('name price', twoClasses),
  'a class for each kind of price, learned on sale': startFromItem(1, createShop('name price was', twoClasses)),
  'microdata, with related items first': createShop('name price brand', (item) =>
    renderPage(
      item.name,
      `<div>${renderEach(getRelatedItems(item).slice(item.id % 3), (other) => renderMicrodata(other, 'h4'))}</div>${renderMicrodata(item, 'h1')}`,
    ),
  ),
  'a definition list in any order': createShop('name brand colour weight sku', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><dl>${renderEach(rotateList(getSpecs(item), item.id), ([label, value]) => `<dt>${label}</dt><dd>${value}</dd>`)}</dl>`,
    ),
  ),
  'a table of plain cells, two pairs to a row': createShop('name brand colour weight sku', (item) => {
    const cells = getSpecs(item).map(([label, value]) => `<td><b>${label}</b><td>${value}`);
    return renderPage(
      item.name,
      `<table><tr><td colspan=4><font size=5>${item.name}</font><tr>${cells.slice(0, 2).join('')}<tr>${cells.slice(2).join('')}</table>`,
    );
  }),
  'labels above their columns': createShop('name brand weight sku', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><table><tr>${renderEach(getSpecs(item), ([label]) => `<th>${label}`)}<tr>${renderEach(getSpecs(item), ([, value]) => `<td>${value}`)}</table>`,
    ),
  ),
  'lines split by br': createShop('name brand colour sku', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><p>${renderEach(getSpecs(item), ([label, value]) => `${label}: ${value}<br>`)}</p>`,
    ),
  ),
  'utility classes': createShop('name price rating reviews summary', (item) =>
    renderPage(
      item.name,
      `${item.id % 2 ? '' : '<div class="p-2 text-sm"><p class="font-bold">Free shipping over $50.00</p></div>'}<div class="mx-auto grid"><div class="mt-4"><h1 class="text-3xl font-bold">${item.name}</h1>
      ${item.was ? `<p class="text-sm line-through">${formatDollars(item.was)}</p>` : ''}<p class="text-2xl ${item.was ? 'text-red-600' : 'text-gray-900'}">${formatDollars(item.price)}</p>
      <div class="flex gap-2"><span class="sr-only">${item.rating} out of 5 stars</span><a class="text-sm" href=#reviews>${item.reviews.toLocaleString('en')} review${item.reviews > 1 ? 's' : ''}</a></div>
      <p class="mt-6 text-base">${item.summary}</p></div></div>
      <div class="grid">${renderEach(getRelatedItems(item), (other) => `<a class="block" href=/item/${other.id}><h3 class="text-sm">${other.name}</h3><p class="text-lg text-gray-900">${formatDollars(other.price)}</p></a>`)}</div>`,
    ),
  ),
  'cents in a superscript': createShop('name price', (item) => {
    const [whole, cents] = formatDollars(item.price).slice(1).split('.');
    return renderPage(
      item.name,
      `<h1>${item.name}</h1><div class=price><span class=symbol>$</span><span class=whole>${whole}</span><sup>${cents}</sup></div>${PROSE}`,
    );
  }),
  'euros, with a price per kilo': createShop('name price brand', (item) =>
    renderPage(
      item.name,
      `<article><h1>${item.name}</h1>${item.was ? `<div class=betrag><span>UVP</span> <span class=wert>${formatEuros(item.was)}</span></div>` : ''}
      <div class=betrag><span>Preis</span> <span class=wert>${formatEuros(item.price)}</span></div>
      ${item.weight ? `<div class=betrag><span>Preis pro kg</span> <span class=wert>${formatEuros(Math.round(item.cents / item.weight) / 100)}</span></div>` : ''}<p>von <a href=/marke>${item.brand}</a></p></article>`,
      '',
      'de',
    ),
  ),
  'French spaces in numbers': createShop('name price reviews', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><span id=prix>${item.price.toLocaleString('fr', { style: 'currency', currency: 'EUR' })} TTC</span><span class=avis>(${item.reviews.toLocaleString('fr')} avis)</span>`,
      '',
      'fr',
    ),
  ),
  'a byline and a date': createShop(
    'title=name author=brand date=added',
    (item) =>
      renderPage(
        item.name,
        `<h1 class=logo>Shop journal</h1><div class=latest>${renderEach(getRelatedItems(item), (other) => `<p><a>${other.name}</a> <time datetime=${other.added}>then</time>`)}</div>
        <article><h1>${item.name}</h1><p class=meta>By <a rel=author>${item.brand}</a> on <time datetime=${item.added}T09:30:00Z>${new Date(item.added).toDateString()}</time></p>${PROSE}
        <div class=comments><div class=comment><b class=author>Acme</b><time datetime=2026-12-01>later</time></div></div></article>`,
      ),
    undefined,
    ({ added, slug }) => `/${added.slice(0, 7).replace('-', '/')}/${slug}/`,
  ),
  'the site name as the first h1': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<div id=top><h1>Lamps and more</h1></div><div id=content><h1>${item.name}</h1><p>Only <strong>${formatDollars(item.price)}</strong> today</p></div>`,
    ),
  ),
  'a banner that shows the first item everywhere': createShop('name price', (item) =>
    renderPage(
      item.name,
      `<div id=deal-of-the-day><span id=deal-name>Brass lantern</span> <span id=deal-price>$19.95</span></div>
      <div class=x${item.id}><h1>${item.name}</h1><div class=y${item.id}><span>${formatDollars(item.price)}</span></div></div>`,
    ),
  ),
  'an optional row that related items have too': createShop('name weight', (item) => {
    const rows = (one: Item) =>
      `<table>${renderEach(getSpecs(one), ([label, value]) => `<tr><th>${label}<td>${value}`)}</table>`;
    return renderPage(
      item.name,
      `<main><section><h1>${item.name}</h1>${rows(item)}</section>${item.id === 101 ? '' : `<section><h2>Compare with</h2><h3>Tin cup</h3>${rows({ ...item, weight: 0.2 })}</section>`}</main>`,
    );
  }),
  'no price, but related prices': createShop('name price=weight', (item) =>
    renderPage(
      item.name,
      `<main><div class=detail><h1>${item.name}</h1>${item.weight ? `<span class=price>${formatDollars(item.weight)}</span>` : '<em>Ask us</em>'}</div>
        ${item.id === 101 ? '' : `<div class=tile><a href=/item/101>Tin cup</a><span class=price>$3.10</span></div>`}</main>`,
    ),
  ),
  'an id in the query': createShop(
    'name price stock',
    (item) =>
      renderPage(
        item.name,
        `<h2>${item.name}</h2><ul>${item.was ? `<li>Was: ${formatDollars(item.was)}` : ''}<li>Price: ${formatDollars(item.price)}<li>Availability: In stock (${item.stock} available)</ul><select>${renderEach([1, 2, 3], (n) => `<option value=${n}>${n}`)}</select>`,
      ),
    undefined,
    ({ id }) => `/index.php?route=product&product_id=${id}`,
  ),
  'a department in the path': createShop(
    'name price',
    (item) => renderPage(item.name, `<h1>${item.name}</h1><b class=price>${formatDollars(item.price)}</b>`),
    undefined,
    ({ id, slug }) => `/catalog/${['lighting', 'seating', 'kitchen'][(id - 101) % 3]}/${slug}.html`,
  ),
  'a stale price in meta tags': createShop('name price summary', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><div class=buy><span class=now>${formatDollars(item.price)}</span></div><div class=blurb>${item.summary}</div>`,
      `<meta property=product:price:amount content=${item.was ?? item.price}><meta name=description content="${item.summary.slice(0, 90)}">`,
    ),
  ),
  'test ids and data attributes': createShop('name price rating sku', (item) =>
    renderPage(
      item.name,
      `<div data-testid=product-${item.id} data-sku=${item.sku}><span data-testid=product-title>${item.name}</span><div class="stars" aria-label="Rated ${item.rating} out of 5"></div>
      <span data-testid=list-price>${formatDollars(item.was ?? item.price)}</span><span data-testid=our-price>${formatDollars(item.price)}</span></div>`,
    ),
  ),
  'a house, with figures before their labels': createShop('title=name price=cents beds=stock area=reviews', (item) =>
    renderPage(
      item.name,
      `<h1>${item.name}</h1><h2>€ ${item.cents.toLocaleString('nl')} k.k.</h2><ul>${item.colour ? '<li><b>2</b> <span>garages</span>' : ''}<li><b>${item.stock}</b> <span>beds</span><li><b>${item.reviews}</b> <span>m² area</span></ul>`,
      '',
      'nl',
    ),
  ),
};
