import { hash } from 'node:crypto';
import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createRedirect } from '../../../test/gleaner.ts';
import { createGleaner } from '../../index.ts';

const fixture = await createBrowserFixture(afterAll);
const { site, runtime, gleaner, serve, readField, readText, extractAll } = fixture;

const createScriptRoute = (body) => ({ headers: { 'content-type': 'text/javascript' }, body });

describe.concurrent('a render returns', () => {
  test('the value that a slow API puts in place of a stale one', async () => {
    const api = serve({ json: '$24.50', delayMs: 1500 });
    const script = `fetch('${api}').then((r) => r.json()).then((price) => document.querySelector('p').textContent = price)`;
    expect(await readField(serve(`<p class=price>$30.00</p><script>${script}</script>`), '.price')).toBe('$24.50');
  });

  test('the value that a web worker fetches', async () => {
    const api = serve({ json: 'New', delayMs: 1500 });
    const worker = serve(createScriptRoute(`fetch('${api}').then((r) => r.json()).then(postMessage)`));
    const url = serve(
      `<p>Old</p><script>new Worker('${worker}').onmessage = ({ data }) => document.querySelector('p').textContent = data</script>`,
    );
    expect(await readField(url, 'p')).toBe('New');
  });

  test('the current form state, without passwords', async () => {
    const url = serve(`<form><input id=a value=old><select id=b><option>S<option>L</select><input id=c type=checkbox>
      <input id=d type=checkbox checked><textarea id=e>old</textarea><input id=f type=password><input name=attributes></form><script>
      a.value = 'new'; b.value = 'L'; c.checked = true; d.checked = false; e.value = 'a <b>';
      f.setAttribute('value', f.value = 'hunter' + 2)</script>`);
    const selectors = { a: '#a@value', b: 'option:checked', checked: 'input:checked@id', e: 'textarea', f: '#f@value' };
    const { data } = await gleaner.extract({ url, mode: 'browser', selectors, allowErrorPages: true });
    expect(data.fields).toEqual({ a: ['new'], b: ['L'], checked: ['c'], e: ['a <b>'], f: [] });
  });

  test('an accessibility tree without passwords', async () => {
    const url = serve(
      `<h1>Account</h1><input type=password aria-label=PIN value=123><input type=password placeholder=Password value='a: "b"'>`,
    );
    const { data } = await gleaner.scrape({ url, format: 'ax-tree', allowErrorPages: true });
    expect(data.text.split('\n').slice(1)).toEqual(['- textbox "PIN": ***', '- textbox "Password": ***']);
  });

  test('a screenshot and the console log to the debug directory, also after a timeout', async () => {
    const debugDirectory = join(fixture.home, 'debug');
    await using debugging = createGleaner({ home: fixture.home, allowPrivate: [site.host], debugDirectory });
    const url = serve(`<p>Text</p><script>console.error('No stock')</script>`);
    await expect(debugging.scrape({ url, waitFor: '.absent', timeoutSeconds: 8 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
    const files = globSync(join(debugDirectory, '**/*.*'));
    expect(files.filter((file) => file.endsWith('.png'))).toHaveLength(1);
    expect(files.map((file) => readFileSync(file, 'utf8')).join()).toContain('error: No stock');
  });

  test('text by its computed style', async () => {
    const sheet = serve({
      headers: { 'content-type': 'text/css' },
      body: '.k7 { display: none } .line { display: block }',
    });
    const url = serve(`<link rel=stylesheet href=${sheet}><p id=a><span class=k7>8</span>49.00</p>
      <p id=b><span class=line>12</span><span class=line>34</span></p>`);
    const { data } = await gleaner.extract({ url, mode: 'browser', selectors: { a: '#a', b: '#b' } });
    expect(data.fields).toEqual({ a: ['49.00'], b: [expect.stringMatching(/^12\s34$/)] });
  });

  test('every row that arrives over a WebSocket', async () => {
    const server = createServer().on('upgrade', ({ headers }, socket) => {
      const accept = hash('sha1', `${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`, 'base64');
      socket.on('error', () => {}).unref();
      socket.write(
        `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
      );
      for (let row = 1; row <= 5; row++)
        setTimeout(() => socket.write(Buffer.from([0x81, 1, 48 + row])), (row - 1) * 300);
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const host = `127.0.0.1:${server.address().port}`;
    runtime.fetcher.addressFilter.allowUrl(`http://${host}`, 'typed');
    const url = serve(`<ul></ul><script>new WebSocket('ws://${host}').onmessage = ({ data }) =>
      document.querySelector('ul').insertAdjacentHTML('beforeend', '<li>' + data)</script>`);
    expect(await extractAll(url, 'li').finally(() => server.close())).toEqual(['1', '2', '3', '4', '5']);
  });

  test("a service worker's data, with the address filter in force", async () => {
    const worker =
      createScriptRoute(`oninstall = () => skipWaiting(); onactivate = (event) => event.waitUntil(clients.claim());
      onfetch = (event) => event.respondWith(event.request.url.endsWith('/orders')
        ? fetch('${fixture.blockedSite.url('/private')}', { mode: 'no-cors' }).catch(() => {}).then(() => Response.json('3 orders'))
        : fetch(event.request));`);
    const body = `<p>No orders</p><script>navigator.serviceWorker.register('/worker/sw.js');
      const load = () => fetch('orders').then((r) => r.json()).then((orders) => document.querySelector('p').textContent = orders);
      if (navigator.serviceWorker.controller) load(); else navigator.serviceWorker.oncontrollerchange = load;</script>`;
    site.route({ '/worker/sw.js': worker, '/worker/a': body, '/worker/b': body });
    const params = { sessionId: 'worker' };
    expect([
      await readField(site.url('/worker/a'), 'p', params),
      await readField(site.url('/worker/b'), 'p', params),
    ]).toEqual(['3 orders', '3 orders']);
    await expect(readText(site.url('/worker/absent'), params)).rejects.toMatchObject({ details: { httpStatus: 404 } });
    expect(fixture.blockedSite.hits('/private')).toBe(0);
  });

  test('a note for a failed API request, without its token', async () => {
    const api = serve({ status: 500, body: 'Error' });
    const url = serve(`<p>0 orders</p><script>fetch('${api}?page=1&api_key=abc123')</script>`);
    const { notes } = await gleaner.extract({ url, mode: 'browser', selector: 'p' });
    expect(notes.join()).toContain(`${api}?page=1&api_key=REDACTED (500)`);
  });

  test('an article that appears only after consent, with optional cookies refused', async () => {
    const url =
      serve(`<main></main><div role=dialog style="position:fixed;inset:20%"><p>We use cookies to personalise content and ads.</p>
      <button onclick="answer('accepted')">Accept all</button><button onclick="answer('refused')">Reject all</button></div><script>
      function answer(choice) { document.querySelector('div').remove(); document.querySelector('main').append('Article, ' + choice) }</script>`);
    expect(await readText(url)).toBe('Article, refused');
  });

  test('an article behind a redirect to a consent page', async () => {
    const form =
      '<form method=post><button name=consent value=yes>Accept all</button><button name=consent value=no>Reject all</button></form>';
    site.route({
      '/article': ({ headers }) =>
        headers.cookie ? `<h1>Article, ${headers.cookie}</h1>` : createRedirect('/consent?continue=/article'),
      '/consent': ({ method, body }) =>
        method === 'POST'
          ? createRedirect('/article', 303, { 'set-cookie': body })
          : `<h1>Before you continue</h1><p>We use cookies to deliver services and ads.</p>${form}`,
    });
    expect(await readText(site.url('/article'), { mode: 'auto' })).toBe('Article, consent=no');
  });

  test('BLOCKED for a consent page that reappears after a refusal', async () => {
    const form = '<form method=post><button>Accept all</button><button>Reject all</button></form>';
    site.route({
      '/story': createRedirect('/consent/strict?continue=/story'),
      '/consent/strict': `<h1>Before you continue</h1><p>We use cookies to deliver services and ads.</p>${form}`,
    });
    await expect(readText(site.url('/story'), { mode: 'auto' })).rejects.toMatchObject({
      code: 'BLOCKED',
      details: { reason: 'consent' },
    });
  });

  test('captured responses and logs', async () => {
    site.route({ '/api/items': { json: [1, 2] }, '/api/other': { json: 3 } });
    const url = serve(
      `<p>Page</p><script>fetch('/api/items?page=1'); fetch('/api/other'); console.warn('Careful'); missing()</script>`,
    );
    const { data } = await gleaner.scrape({ url, captureResponses: ['**/api/items'], logs: true });
    expect(data.responses).toEqual([{ url: site.url('/api/items?page=1'), status: 200, json: [1, 2] }]);
    expect(data.consoleLog).toEqual(
      expect.arrayContaining(['warning: Careful', expect.stringContaining('missing is not defined')]),
    );
    expect(data.requestLog).toContain(`GET 200 ${site.url('/api/other')}`);
    const { notes } = await gleaner.scrape({ url, captureResponses: ['**/absent'] });
    expect(notes.join()).toContain(site.url('/api/items'));
  });

  test('the response to a POST', async () => {
    const url = serve(({ method, body }) => `<p><script>document.write('${method} ${body}')</script>`);
    await using client = runtime.fetcher.createClient({ mode: 'browser' });
    const { response } = await client.load(
      { url, method: 'POST', body: 'q=lamp' },
      { extract: () => ({ value: 0, missing: [] }) },
    );
    expect(response.body).toContain('</script>POST q=lamp');
  });

  test('every cell of a grid that virtualizes rows and columns', async () => {
    const url =
      serve(`<div role=grid><div id=pane style="width:400px;height:200px;overflow:auto"><div id=rows style="width:1200px;height:600px;position:relative"></div></div></div><script>
      const range = (first, count, max) => Array.from({ length: count }, (_, n) => first + n).filter((n) => n < max);
      (pane.onscroll = () => rows.innerHTML = range(pane.scrollTop / 30 | 0, 8, 20).map((row) =>
        '<div role=row style="position:absolute;width:1200px;height:30px;top:' + row * 30 + 'px">' + range(pane.scrollLeft / 100 | 0, 5, 12).map((column) =>
          '<div role=gridcell style="position:absolute;left:' + column * 100 + 'px">' + row + '.' + column + '</div>').join('') + '</div>').join(''))();</script>`);
    const expected = Array.from({ length: 240 }, (_, index) => `${Math.floor(index / 12)}.${index % 12}`);
    expect(await extractAll(url, '[role=gridcell]', { scroll: true })).toEqual(expected);
  });
});
