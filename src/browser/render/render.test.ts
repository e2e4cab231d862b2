import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, test } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createRedirect } from '../../../test/gleaner.ts';

const { site, otherSite, blockedSite, runtime, gleaner, serve, readField, readText, extractAll } =
  await createBrowserFixture(afterAll);

otherSite.route({
  '/robots.txt': { headers: { 'content-type': 'text/plain' }, body: 'User-agent: *\nDisallow: /staff' },
});

const createTypedRoute = (type, body) => ({ headers: { 'content-type': type }, body });
const createChunkedRoute = (type, body) => (_request, response) => {
  response.writeHead(200, { 'content-type': type }).write(body);
  response.end();
};

describe.concurrent('the captured page', () => {
  test('preserves a DOM tree that HTML parsing cannot produce', async () => {
    const url = serve(`<p id=a></p><table id=b></table><script>
      a.append(Object.assign(document.createElement('div'), { textContent: 'block' }));
      b.appendChild(document.createElement('tr')).appendChild(document.createElement('td')).append('cell');
    </script>`);
    expect([await readField(url, 'p > div'), await readField(url, 'table > tr > td')]).toEqual(['block', 'cell']);
  });

  test('has no noscript text', async () => {
    expect(await readText(serve('<p>Shown</p><noscript><p>Enable <b>scripts</b></p></noscript>'))).toBe('Shown');
  });

  test('has open shadow roots, with their slots filled', async () => {
    const url = serve(`<x-card><b slot=name>Lamp</b><i slot=none>unshown</i></x-card>
      <div><template shadowrootmode=open><p>Declared</p></template></div>
      <script>
        const root = document.querySelector('x-card').attachShadow({ mode: 'open' });
        root.innerHTML = '<h2><slot name=name></slot></h2><slot name=price>Free</slot><p id=inner></p>';
        setTimeout(() => root.getElementById('inner').attachShadow({ mode: 'open' }).append('1 < 2'), 200);
      </script>`);
    expect((await readText(url)).split(/\n+/)).toEqual(['Lamp', 'Free', '1 < 2', 'Declared']);
    expect(await readField(url, 'x-card h2 > b')).toBe('Lamp');
  });

  test("has other origins' frames, with their own links, and no hidden or failed ones", async () => {
    const inner = serve(
      { body: '<a href="next">Inner</a><iframe srcdoc="<p>Nested</p>"></iframe>', delayMs: 300 },
      otherSite,
    );
    const frames = [`src=${inner}`, 'hidden srcdoc=Tracker', `src=${blockedSite.url()}`];
    const url = serve(`<h1>Outer</h1>${frames.map((frame) => `<iframe ${frame}></iframe>`).join('')}`);
    expect((await readText(url)).split(/\s+/)).toEqual(['Outer', 'Inner', 'Nested']);
    expect(await readField(url, 'a@href')).toBe(otherSite.url('/next'));
  });

  test('has every row of a virtual list that reuses its elements, once', async () => {
    const url =
      serve(`<div id=pane style="height:300px;overflow:auto"><ul id=list style="height:3000px;position:relative;margin:0"></ul></div>
      <script>
        const rows = Array.from({ length: 14 }, () => list.appendChild(document.createElement('li')));
        (pane.onscroll = () => rows.forEach((row, offset) => {
          const index = Math.min(Math.floor(pane.scrollTop / 30), 86) + offset;
          row.style = 'position:absolute;height:30px;top:' + index * 30 + 'px';
          row.textContent = 'Row ' + (index >> 1);
        }))();
      </script>`);
    expect(await extractAll(url, 'li', { scroll: true })).toEqual(
      Array.from({ length: 100 }, (_, index) => `Row ${index >> 1}`),
    );
  });

  test('has every row of a feed that drops its oldest', async () => {
    const url = serve(`<!doctype html><div id=list></div><script>
      let count = 0;
      (onscroll = () => {
        if (count === 60 || scrollY + innerHeight < document.body.scrollHeight - 50) return;
        for (let n = 0; n < 10; n++) list.insertAdjacentHTML('beforeend', '<h2 style="height:80px">' + count++);
        while (list.children.length > 20) list.firstChild.remove();
      })();
    </script>`);
    expect(await extractAll(url, 'h2', { scroll: true })).toEqual(Array.from({ length: 60 }, (_, index) => `${index}`));
  });

  test('is read from a sandboxed document, and from one that replaces globals', async () => {
    const sandboxed = serve({
      headers: { 'content-security-policy': 'sandbox' },
      body: '<iframe sandbox srcdoc=Inner></iframe>',
    });
    const careless = serve(
      '<p>Text</p><noscript></noscript><script>var Set, Text, URL = 1, Promise = 2, Element = 3</script>',
    );
    expect([await readText(sandboxed), await readText(careless)]).toEqual(['Inner', 'Text']);
  });

  test('keeps the URL of a blocked image', async () => {
    const url = serve(`<style>@font-face { font-family: f; src: url(/font) } p { font-family: f }</style><p>Text</p>
      <img src=/photo onerror="this.src = '/missing'"><video src=/film autoplay></video>`);
    expect(await readField(url, 'img@src')).toBe(site.url('/photo'));
    expect(['/photo', '/font', '/film'].map((path) => site.hits(path))).toEqual([0, 0, 0]);
  });
});

describe.concurrent('the response', () => {
  test.for([
    ['undeclared UTF-8', 'text/html', Buffer.from('<p>Bodø 日本'), 'Bodø 日本'],
    ['a charset in the header', 'text/html; charset="Shift_JIS"', Buffer.from('3c703e93fa967b', 'hex'), '日本'],
    [
      'a charset in a meta tag',
      'text/html',
      Buffer.from('<meta charset=windows-1251><p>\xcf\xf0\xe8\xe2\xe5\xf2', 'latin1'),
      'Привет',
    ],
  ])('is decoded as over HTTP: %s', async ([, type, body, expected]) => {
    expect([
      await readText(serve(createTypedRoute(type, body))),
      await readText(serve(createChunkedRoute(type, body))),
    ]).toEqual([expected, expected]);
  });

  test.for([
    ['application/json', '{"price": 1.10}'],
    ['text/plain', '<b>a</b>\n  b'],
    ['application/xml', '<?xml version="1.0"?><a><B/></a>'],
    ['text/csv', 'a,b\n1,2'],
  ])('is its own body when it is %s', async ([type, body]) => {
    const { data } = await gleaner.scrape({ url: serve(createTypedRoute(type, body)), mode: 'browser', format: 'raw' });
    expect(data.rawText).toBe(body);
  });

  test('is rejected above maxBytes, as sent or as rendered', async () => {
    const big = `<!--${' '.repeat(200_000)}-->`;
    const bomb = { headers: { 'content-encoding': 'gzip' }, body: gzipSync(big) };
    for (const route of [big, bomb, `<p><script>document.write('x'.repeat(200000))</script>`]) {
      await expect(readText(serve(route), { maxBytes: 100_000 })).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' });
    }
  });

  test.for([[{}], [{ 'content-length': 9000 }]])('is never a truncated page: %j', async ([headers]) => {
    const url = serve((_request, response) => {
      response.writeHead(200, { 'content-type': 'text/html', ...headers }).write('<p>half'.repeat(300));
      setTimeout(() => response.destroy(), 50);
    });
    await expect(readText(url)).rejects.toMatchObject({ code: 'NETWORK_ERROR' });
  });

  test('reports an error behind a redirect, with the chain', async () => {
    const finalUrl = serve({ status: 403, body: '<h1>No</h1>' });
    const url = serve(createRedirect(finalUrl, 301));
    await expect(readText(url)).rejects.toMatchObject({
      code: 'HTTP_ERROR',
      details: { httpStatus: 403, finalUrl, redirects: [url] },
    });
  });

  test('is rejected when the page reloads in a loop', async () => {
    const url = serve('<script>location.reload()</script>');
    await expect(readText(url, { timeoutSeconds: 50 })).rejects.toThrow('redirects without end');
  });

  test('is the current page when it starts a download or opens a dialog', async () => {
    const file = serve({ headers: { 'content-disposition': 'attachment' }, body: 'data' });
    const url = serve(`<h1>Thanks</h1><script>alert(1); onload = () => location.href = '${file}'</script>`);
    expect(await gleaner.scrape({ url, mode: 'browser' })).toMatchObject({
      finalUrl: url,
      data: { markdown: '# Thanks' },
    });
  });
});

describe.concurrent('requests', () => {
  test('carry headers to the requested origin alone, across redirects too', async () => {
    const echo = ({ headers }) => ({ headers: { 'access-control-allow-origin': '*' }, body: `${headers['x-key']}` });
    const [own, other] = [serve(echo), serve(echo, otherSite)];
    const script = `Promise.all(['${own}', '${other}'].map((url) => fetch(url).then((r) => r.text()))).then((all) => document.body.append(all))`;
    const headers = { 'X-Key': 'k' };
    expect(await readText(serve(`<body><script>${script}</script>`), { headers })).toBe('k,undefined');
    expect(await readText(serve(createRedirect(own)), { headers })).toBe('k');
    expect(await readText(serve(createRedirect(other)), { headers })).toBe('undefined');
  });

  test('carry a Cookie header', async () => {
    expect(
      await readText(
        serve(({ headers }) => `${headers.cookie}`),
        { headers: { cookie: 'a=1' } },
      ),
    ).toBe('a=1');
  });

  test('obey robots.txt after a redirect by the server or by a script', async () => {
    const staff = otherSite.url('/staff');
    for (const route of [createRedirect(staff), `<script>location = '${staff}'</script>`]) {
      await expect(readText(serve(route))).rejects.toMatchObject({ code: 'ROBOTS_DISALLOWED' });
    }
    expect(otherSite.hits('/staff')).toBe(0);
  });

  test('use the HTTP cache within a session, and share nothing without one', async () => {
    site.route({
      '/cached.js': { headers: { 'cache-control': 'max-age=600', 'content-type': 'text/javascript' }, body: '' },
    });
    const url = serve(
      `<script src=/cached.js></script><p><script>document.write(localStorage.n = +(localStorage.n ?? 0) + 1)</script>`,
    );
    const visits = [];
    for (const sessionId of ['cached', 'cached', undefined, undefined]) visits.push(await readText(url, { sessionId }));
    expect([visits, site.hits('/cached.js')]).toEqual([['1', '2', '1', '1'], 3]);
  });

  test('send no UDP packets that bypass the address filter', async () => {
    await using udp = createSocket('udp4');
    await once(udp.bind(0, '127.0.0.1'), 'listening');
    let packets = 0;
    udp.on('message', () => packets++);
    const url = serve(`<body><script>
      const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] });
      peer.createDataChannel('d');
      peer.setLocalDescription().then(() => setTimeout(() => document.body.append('tried'), 500));
    </script>`);
    expect([await readText(url, { waitFor: 'body:contains(tried)' }), packets]).toEqual(['tried', 0]);
  });

  test('for JSON are reported, and can be made from the page', async () => {
    const api = serve(({ headers, method }) => ({ json: { method, from: headers.referer } }));
    const from = serve(`<p>Page</p><script>fetch('${api}', { method: 'POST', body: 'q' })</script>`);
    await using client = runtime.fetcher.createClient({ mode: 'browser' });
    const exchanges = [];
    const reader = { extract: () => ({ value: 0, missing: [] }) };
    const { response } = await client.load(from, reader, {
      axTree: true,
      onExchange: (exchange) => exchanges.push(exchange),
    });
    const made = await client.request({ url: api }, { from });

    expect(response.axTree).toBe('- paragraph: Page');
    expect(exchanges).toMatchObject([
      { request: { url: api, method: 'POST', body: 'q' }, body: JSON.stringify({ method: 'POST', from }) },
    ]);
    expect([made.mode, JSON.parse(Buffer.from(made.body))]).toEqual(['browser', { method: 'GET', from }]);
  });
});

describe.concurrent('the browser presents', () => {
  const serveExpression = (expression) => serve(`<p><script>document.write(${expression})</script>`);

  test('as Gleaner, or with stealth as an ordinary Chrome', async () => {
    const url = serve(
      ({ headers }) =>
        `<p>${String(headers['sec-ch-ua'])} <script>document.write([navigator.userAgent, JSON.stringify(navigator.userAgentData), navigator.webdriver, navigator.plugins.length])</script>`,
    );
    expect(await readText(url)).toContain('Gleaner/');
    const disguised = await readText(url, { stealth: true });
    expect(disguised).toMatch(/Chrome\/\d+.*,false,5$/);
    expect(disguised).not.toMatch(/Headless|Gleaner/);
  });

  test('a locale and a time zone', async () => {
    const url = serveExpression(`[navigator.language, new Date(0).getHours()]`);
    expect(await readText(url, { locale: 'de-DE', timezone: 'Asia/Tokyo' })).toBe('de-DE,9');
  });

  test('a clear error for a backend that is not installed', async () => {
    const error = { code: 'BROWSER_UNAVAILABLE', message: expect.stringContaining('npm install cloakbrowser') };
    await expect(readText(serveExpression('1'), { browserBackend: 'cloak' })).rejects.toMatchObject(error);
  });
});
