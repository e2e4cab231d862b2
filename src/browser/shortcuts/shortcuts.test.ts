import { afterAll, describe, expect, test, vi } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { startTestSite } from '../../../test/gleaner.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { Runtime } from '../../tools/runtime.ts';

const { site, home, runtime, gleaner, serve } = await createBrowserFixture(afterAll);

const extractor = {
  selectors: [{ css: 'p' }],
  extract: (page) => ({ value: selectAll(page.document, 'p').map(getText).join(), missing: [] }),
};
const createIds = (count) => Array.from({ length: count }, (_, id) => id);

async function loadAll(urls, ownRuntime = runtime) {
  await using client = ownRuntime.fetcher.createClient({ mode: 'browser' });
  const results = [];
  for (const url of urls)
    results.push(
      await client.load(url, extractor, { allowRenderShortcuts: true }).catch((error) => ({ value: error.code })),
    );
  return results;
}

/** Serves an app whose `draw(id)` runs on load and on each History API navigation. */
function serveApp(name, draw, routeCount, respond = (shell) => shell) {
  const shell = `<p></p><p></p><script src=/${name}.js></script>`;
  const body = `const [first, second] = document.querySelectorAll('p'); const draw = ${draw};
    (onpopstate = () => draw(+location.pathname.split('/').pop()))()`;
  site.route({ [`/${name}.js`]: { headers: { 'content-type': 'text/javascript' }, body } });
  site.route(
    Object.fromEntries(createIds(routeCount).map((id) => [`/${name}/${id}`, (request) => respond(shell, request, id)])),
  );
  return createIds(routeCount).map((id) => site.url(`/${name}/${id}`));
}

describe.concurrent('in-app navigation', () => {
  test('loads the app a few times, and still judges the status of each URL', async () => {
    const urls = serveApp('good', `(id) => first.textContent = 'Lamp ' + id`, 12);
    const results = await loadAll([...urls, site.url('/good/404')]);
    expect(results.map(({ value }) => value)).toEqual([...createIds(12).map((id) => `Lamp ${id},`), 'HTTP_ERROR']);
    expect([site.hits('/good.js'), results[11].response.predictions]).toEqual([5, [expect.stringContaining('in-app')]]);
  });

  test('gives the app the cookie that the request for its route has set', async () => {
    const respond = (body, _, id) => ({ body, headers: { 'set-cookie': `route=${id}; Path=/cookie` } });
    const results = await loadAll(serveApp('cookie', `() => first.textContent = document.cookie`, 8, respond));
    expect(results.map(({ value }) => value)).toEqual(createIds(8).map((id) => `route=${id},`));
    expect(results[7].response.predictions).toEqual([expect.stringContaining('in-app')]);
  });

  test('requests each route from the tab if the site refuses other clients', async () => {
    const respond = (shell, { headers }) => (headers['sec-fetch-mode'] ? shell : { status: 403 });
    const results = await loadAll(serveApp('strict', `(id) => first.textContent = 'Lamp ' + id`, 9, respond));
    expect(results.map(({ value }) => value)).toEqual(createIds(9).map((id) => `Lamp ${id},`));
    expect(results[8].response.predictions).toEqual([expect.stringContaining('in-app')]);
  });

  test('is abandoned for an app that never updates', async () => {
    const results = await loadAll(serveApp('stale', `(id) => first.textContent ||= 'Lamp ' + id`, 6));
    expect(results.map(({ value }) => value)).toEqual(createIds(6).map((id) => `Lamp ${id},`));
  });

  test('detects a value that leaks from one late route into the next', async () => {
    const draw = `(id) => { first.textContent = 'Lamp ' + id; if (id === 7) second.textContent = 'Sale' }`;
    const results = await loadAll(serveApp('leaky', draw, 10));
    expect(results.map(({ value }) => value)).toEqual(
      createIds(10).map((id) => `Lamp ${id},${id === 7 ? 'Sale' : ''}`),
    );
    expect(results[8].response.refutedPredictions).toEqual(results[7].response.predictions);
  });
});

test.for([
  ['is blocked when it leaves the content unchanged', '', 4],
  ['is loaded when it changes the content', `document.querySelector('p').append(' changed')`, 7],
])('a listed tracker %s', async ([, body, expectedHits]) => {
  const tracker = await startTestSite({ '/analytics.js': { headers: { 'content-type': 'text/javascript' }, body } });
  const trackerHost = `test.moatads.com:${new URL(tracker.url()).port}`;
  vi.stubEnv('no_proxy', '*');
  // Every name resolves to loopback, so the listed host is the test's own server.
  await using ownRuntime = new Runtime({ home, allowPrivate: [site.host, trackerHost], resolver: () => ['127.0.0.1'] });
  const urls = createIds(7).map((id) =>
    serve(`<p>Page ${id}</p><script src=http://${trackerHost}/analytics.js></script>`),
  );
  const results = await loadAll(urls, ownRuntime);
  expect(results.map(({ value }) => value)).toEqual(createIds(7).map((id) => `Page ${id}${body && ' changed'}`));
  expect(tracker.hits('/analytics.js')).toBe(expectedHits);
});

test('a tab that skipped painting keeps its viewport, and takes clicks afterwards', async () => {
  const url = serve(`<p></p><button style="margin:500px" onclick="show('clicked')">Go</button><script>
    const show = (text) => document.querySelector('p').textContent = text;
    new IntersectionObserver(([entry]) => show(innerWidth + ' ' + entry.isIntersecting)).observe(document.querySelector('button'))</script>`);
  await using client = runtime.fetcher.createClient({ mode: 'browser' });
  expect((await client.load(url, extractor, { allowRenderShortcuts: true })).value).toBe('1280 true');
  expect((await client.load({ url, steps: [{ click: 'button' }] }, extractor)).value).toBe('clicked');
});

test('a crawl follows hash routes, but not in-page anchors', async () => {
  const start = serve(`<h1></h1><a href=#/a>A</a><a href=#!/b>B</a><a href=#/>Home</a><a href=#top>Top</a><script>
    (onhashchange = () => document.querySelector('h1').textContent = 'Route ' + location.hash)()</script>`);
  const { rows } = await gleaner.crawl({ start, delay: 0 });
  expect(
    rows
      .slice(1)
      .map(({ h1 }) => h1)
      .sort((a, b) => a.length - b.length),
  ).toEqual(['Route #/a', 'Route #!/b']);
});

test('route discovery finds click handlers that navigate, and lets none of them change state', async () => {
  const action = serve('Deleted');
  const url = serve(`<span role=link onclick="history.pushState({}, '', '/pushed')">A</span>
    <div style="cursor:pointer" onclick="location.href = '/assigned'">B</div><a onclick="location.hash = '#/hash'">C</a>
    <div style="cursor:pointer" onclick="fetch('${action}', { method: 'POST' }); fetch('${action}'); new Image().src = '${action}'; document.cookie = 'a=1'">Delete</div>
    <button onclick="history.pushState({}, '', '/button')">D</button>`);
  await using client = runtime.fetcher.createClient({ mode: 'browser', sessionId: 'routes' });
  const { response } = await client.load(url, extractor, { discoverRoutes: true });
  expect(response.discoveredUrls).toEqual([site.url('/pushed'), site.url('/assigned'), `${url}#/hash`]);
  expect([
    site.hits(new URL(action).pathname),
    site.hits('/assigned'),
    runtime.fetcher.sessions.get('routes').getCookies(),
  ]).toEqual([0, 0, []]);
});
