import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createRedirect, setUp } from '../../../test/gleaner.ts';

const TEXT = `<p>${'A lamp of brass, for a desk or a shelf. '.repeat(8)}</p>`;
const createRefreshingPage = (id = '') =>
  `<h1>Lamp</h1>${TEXT}<b id=price>$30.00</b><script>fetch('/api/${id}').then((r) => r.json()).then((p) => (price.textContent = p))</script>`;
const TRACKER = '<script>window.visits = 1</script>';
const createLateFilledPage = (start) =>
  `<h1>Lamp</h1>${TEXT}<b id=price>${start}</b><script>setTimeout(() => (price.textContent = '19.95'), 50)</script>`;
const SHELL = `<nav>Shop</nav><div id=root></div><script>root.innerHTML = '<h1>Lamp</h1><b id=price>19.95</b>'</script>`;
const LOGIN =
  '<title>Sign in</title><h1>Sign in</h1><form><input name=user><input type=password><button>Go</button></form>';
const CHALLENGE = '<title>Just a moment...</title><h1>Checking your browser</h1>';

async function setUpShop(routes) {
  const { site, gleaner, ...rest } = await setUp(routes);
  const extractPrice = async (path, params) => {
    const { data, mode, notes } = await gleaner.extract({
      url: site.url(path),
      selectors: { price: '#price' },
      ...params,
    });
    return { price: data.fields.price[0], mode, notes: notes.join(' ') };
  };
  return { site, gleaner, price: extractPrice, ...rest };
}

test('a page without scripts costs one request', async () => {
  const { site, price } = await setUpShop({ '/': '<b id=price>19.95</b>', '/plain': TEXT });
  expect(await price('/')).toMatchObject({ price: '19.95', mode: 'fast' });
  expect(await price('/plain')).toMatchObject({ price: undefined, mode: 'fast' });
  expect([site.hits('/'), site.hits('/plain')]).toEqual([1, 1]);
});

test('a template with scripts is verified once, and the verdict serves later processes until a sample is due', async () => {
  const { site, gleaner, open, price } = await setUpShop({ '*': `<b id=price>19.95</b>${TRACKER}` });
  const paths = Array.from({ length: 12 }, (_, id) => `/item/${id}`);
  const results = await Promise.all(paths.slice(0, 6).map((path) => price(path)));
  expect(results).toEqual(Array(6).fill({ price: '19.95', mode: 'fast', notes: '' }));
  await gleaner.close();
  const later = open();
  for (const path of paths.slice(6)) await later.extract({ url: site.url(path), selectors: { price: '#price' } });
  expect(paths.map((path) => site.hits(path)).slice(6)).toEqual([1, 1, 1, 1, 1, 2]);
  expect(site.requests.filter(({ path }) => path.startsWith('/item'))).toHaveLength(14);
});

test.each([{}, { autoWait: true }])('a value that a script replaces is never returned stale (%j)', async (params) => {
  const { site, gleaner, price } = await setUpShop({ '*': createRefreshingPage(), '/api/': { json: '$24.50' } });
  for (const path of ['/item/1', '/item/2'])
    expect(await price(path, params)).toMatchObject({ price: '$24.50', mode: 'browser' });
  expect((await gleaner.scrape({ url: site.url('/item/1'), include: '#price' })).data.markdown).toBe('**$24.50**');
});

test('scrape renders a finished-looking page if its inline script or a verification shows a rewrite', async () => {
  const { site, gleaner, price } = await setUpShop({
    '/inline': createRefreshingPage(),
    '/item/1': `${TEXT}<b id=price>$30.00</b><script src=/app.js></script>`,
    '/app.js': { headers: { 'content-type': 'text/javascript' }, body: `price.textContent = '$24.50'` },
    '/api/': { json: '$24.50' },
  });
  expect((await gleaner.scrape({ url: site.url('/item/1'), autoWait: true })).data.markdown).toContain('$24.50');
  await price('/item/1');
  for (const path of ['/inline', '/item/1'])
    expect((await gleaner.scrape({ url: site.url(path) })).data.markdown).toContain('$24.50');
});

test('pages of one URL pattern with different scripts are verified separately', async () => {
  const { price } = await setUpShop({
    '/about': `<b id=price>$30.00</b>${TRACKER}`,
    '/offer': createRefreshingPage(),
    '/api/': { json: '$24.50' },
  });
  expect([(await price('/about')).price, (await price('/offer')).price]).toEqual(['$30.00', '$24.50']);
});

test.each([
  [
    'is blocked',
    { '/': ({ headers }) => (headers['upgrade-insecure-requests'] ? { status: 403 } : createRefreshingPage()) },
    '403',
  ],
  ['has a failed API request', { '/': createRefreshingPage(), '/api/': { status: 500 } }, '/api/ failed (500)'],
])('a verification that %s leaves the HTTP answer, with a note', async (_, routes, cause) => {
  const { price } = await setUpShop(routes);
  const { notes, ...result } = await price('/');
  expect(result).toEqual({ price: '$30.00', mode: 'fast' });
  expect(notes).toContain('Not verified');
  expect(notes).toContain(cause);
});

test('a crawl follows the links that a script adds', async () => {
  const links = ['a', 'b', 'c'].map((name) => `<a href=/item/${name}>${name}</a>`).join('');
  const { site, gleaner } = await setUp({
    '/': `${TEXT}<a href=/about>About</a><script>document.body.insertAdjacentHTML('beforeend', '${links}')</script>`,
    '/about': TEXT,
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`/item/${name}`, `<h1>${name}</h1>`])),
  });
  expect(await Array.fromAsync(gleaner.crawlRows({ start: site.url(), delay: 0 }))).toHaveLength(5);
});

test('links that a script adds to every page do not make a crawl render them all', async () => {
  const ids = Array.from({ length: 8 }, (_, id) => id);
  const addMenu = `<script>document.body.insertAdjacentHTML('beforeend', '<a href=/help>Help</a>')</script>`;
  const { site, gleaner } = await setUp({
    '/': ids.map((id) => `<a href=/item/${id}>Item</a>`).join(' '),
    '/help': '<h1>Help</h1>',
    ...Object.fromEntries(ids.map((id) => [`/item/${id}`, `<h1>Item ${id}</h1>${TEXT}${addMenu}`])),
  });
  const countRenders = () => ids.reduce((count, id) => count + site.hits(`/item/${id}`) - 1, 0);
  const crawl = () => Array.fromAsync(gleaner.crawlRows({ start: site.url(), delay: 0 }));
  expect([(await crawl()).length, countRenders()]).toEqual([10, 3]);
  expect(await crawl()).toHaveLength(10);
});

test('a crawl reads pages again when a sample refutes their verdict', async () => {
  const getPrice = (id) => (id < 2 ? '$30.00' : `$${id}.50`);
  const ids = Array.from({ length: 5 }, (_, id) => id);
  const routes = ids.flatMap((id) => [
    [`/item/${id}`, createRefreshingPage(id)],
    [`/api/${id}`, { json: getPrice(id) }],
  ]);
  const { site, gleaner, home } = await setUp(Object.fromEntries(routes));
  const [urls, out] = [ids.map((id) => site.url(`/item/${id}`)), join(home, 'out.jsonl')];
  await gleaner.crawl({ urls, fields: { price: 'css:#price' }, concurrency: 1, delay: 0, out });
  const rows = readFileSync(out, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(urls.map((url) => rows.find((row) => row.url === url).price)).toEqual(ids.map(getPrice));
});

test('a batch reads pages again when a sample shows that a skipped render adds content', async () => {
  const script = `<script>if (location.pathname.slice(6) > 2) stock.textContent = 'In stock'</script>`;
  const { site, gleaner } = await setUp({ '*': `${TEXT}<div id=stock aria-busy=true></div>${script}` });
  const urls = Array.from({ length: 14 }, (_, id) => site.url(`/item/${id}`));
  const { data } = await gleaner.batch({ urls, concurrency: 1 });
  expect(data.map(({ result }) => result.data.markdown.includes('In stock'))).toEqual(urls.map((_, id) => id > 2));
});

test.each([
  ['inline data', (id) => `<script>const value = ${id < 3 ? null : 5}; if (value) price.textContent = value</script>`],
  [
    'an API',
    () =>
      `<script>fetch('/api' + location.pathname).then((r) => r.json()).then((p) => (price.textContent = p))</script>`,
  ],
])('sold-out items do not stop renders for a price drawn from %s', async (_, createScript) => {
  const getReply = ({ path }) => {
    const id = Number(path.at(-1));
    return path.startsWith('/api') ? { json: id < 3 ? '' : '5' } : `${TEXT}<b id=price></b>${createScript(id)}`;
  };
  const { price } = await setUpShop({ '*': getReply });
  const prices = [];
  for (let id = 0; id < 5; id++) prices.push((await price(`/item/${id}`)).price || null);
  expect(prices).toEqual([null, null, null, '5', '5']);
});

test('scrape renders a long page with an unfinished section', async () => {
  const script = `<script>setTimeout(() => (reviews.outerHTML = '<p>Bright enough.</p>'), 50)</script>`;
  const { site, gleaner } = await setUp({ '/': `${TEXT.repeat(5)}<div id=reviews aria-busy=true></div>${script}` });
  expect((await gleaner.scrape({ url: site.url() })).data.markdown).toContain('Bright enough.');
});

test.each([true, false])(
  'undeclared windows-1251 is rendered, or read with encoding (Content-Length: %s)',
  async (hasLength) => {
    const text = 'Настольная лампа из латуни с абажуром, для письменного стола или книжной полки';
    const body = Buffer.from(
      Array.from(`<h1>${text}</h1>`)
        .map((character) => character.charCodeAt(0))
        .map((code) => (code > 127 ? code - 848 : code)),
    );
    const headers = { 'content-type': 'text/html', ...(hasLength && { 'content-length': body.length }) };
    const { site, gleaner, heading } = await setUp({
      '/': (_, response) => void response.writeHead(200, headers).end(body),
    });
    expect(await heading('/')).toBe(text);
    for (const mode of ['fast', 'browser'])
      expect(await heading('/', { mode, encoding: 'koi8-r' })).toBe(
        new TextDecoder('koi8-r').decode(body.subarray(4, -5)),
      );
    expect((await gleaner.scrape({ url: site.url(), mode: 'fast' })).notes.join()).toContain('`encoding`');
    await expect(heading('/', { encoding: 'cyrilic' })).rejects.toMatchObject({ code: 'INPUT_INVALID' });
  },
);

test.each([
  ['app shell', SHELL],
  ['placeholder', createLateFilledPage('Loading…')],
  ['gave no value for price', createLateFilledPage('')],
  ['gave no value for price', createLateFilledPage('--')],
])('renders, and says why: %s', async (reason, page) => {
  const { price } = await setUpShop({ '/': page });
  expect(await price('/')).toEqual({ price: '19.95', mode: 'browser', notes: expect.stringContaining(reason) });
});

test('a placeholder is no value, even in fast mode', async () => {
  const { price } = await setUpShop({ '/': createLateFilledPage('Loading…') });
  expect((await price('/', { mode: 'fast' })).price).toBeUndefined();
});

test('stops rendering for a field that no render supplies, but checks again', async () => {
  const { price } = await setUpShop({ '*': TEXT + TRACKER, '/item/other': `${createLateFilledPage('')}${TRACKER}` });
  const results = [];
  for (let id = 0; id < 15; id++) results.push(await price(`/item/${id}`));
  expect(results.map(({ mode }) => mode[0]).join('')).toBe('bbbffffffffffbf');
  expect(results[3].notes).toContain('Render skipped');
  expect((await price('/item/other')).price).toBe('19.95');
});

test('skips HTTP where every page has needed the browser', async () => {
  const { site, price } = await setUpShop({ '*': SHELL });
  for (let id = 0; id < 5; id++) expect((await price(`/item/${id}`)).price).toBe('19.95');
  expect([0, 2, 3, 4].map((id) => site.hits(`/item/${id}`))).toEqual([2, 2, 1, 1]);
});

test('gives a challenge one render, and is otherwise BLOCKED', async () => {
  const solving = `${CHALLENGE}<script>document.cookie = 'passed=1'; location.reload()</script>`;
  const { site, price } = await setUpShop({
    '/soft': ({ headers }) => (headers.cookie ? '<b id=price>19.95</b>' : { status: 403, body: solving }),
    '/hard': { status: 403, body: CHALLENGE },
  });
  expect(await price('/soft')).toMatchObject({ price: '19.95', mode: 'browser' });
  await expect(price('/hard')).rejects.toMatchObject({
    code: 'BLOCKED',
    details: { reason: 'challenge', httpStatus: 403 },
  });
  expect(site.hits('/hard')).toBe(2);
});

test('a login wall or a "not found" page is never the content', async () => {
  const { heading } = await setUpShop({
    '/account': createRedirect('/login?next=/account'),
    '/login': LOGIN,
    '/orders': LOGIN,
    '/gone': '<h1>Page not found</h1>',
    '/item': '<h1>Lamp</h1><p>19.95</p><form><input name=user><input type=password></form>',
  });
  for (const path of ['/account', '/orders'])
    await expect(heading(path)).rejects.toMatchObject({ code: 'BLOCKED', details: { reason: 'login' } });
  await expect(heading('/gone')).rejects.toMatchObject({ code: 'HTTP_ERROR' });
  expect([await heading('/login'), await heading('/item')]).toEqual(['Sign in', 'Lamp']);
});

test('a redirect to the home page is a soft 404 only if a nonexistent URL redirects there too', async () => {
  const routes = { '/': '<h1>Shop</h1>', '/old/lamp': createRedirect('/'), '/robots.txt': { status: 404 } };
  const [catchAll, strict] = [await setUp({ ...routes, '*': createRedirect('/') }), await setUp(routes)];
  await expect(catchAll.heading('/old/lamp')).rejects.toMatchObject({ code: 'HTTP_ERROR' });
  expect(await strict.heading('/old/lamp')).toBe('Shop');
});

test('allowErrorPages reads a refused page, and says so', async () => {
  const { site, gleaner, heading } = await setUp({
    '/orders': LOGIN,
    '/gone': { status: 410, body: '<h1>Retired</h1>' },
  });
  expect(await heading('/orders', { allowErrorPages: true })).toBe('Sign in');
  expect(await gleaner.scrape({ url: site.url('/gone'), allowErrorPages: true })).toMatchObject({
    httpStatus: 410,
    data: { markdown: '# Retired' },
    notes: [expect.stringContaining('410')],
  });
  await expect(heading('/orders')).rejects.toThrow('allowErrorPages');
});
