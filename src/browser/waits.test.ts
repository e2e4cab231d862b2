import { afterAll, describe, expect, test } from 'vitest';
import { createBrowserFixture } from '../../test/browser.ts';

const { site, gleaner, serve, readField, readText } = await createBrowserFixture(afterAll);

const ARTICLE = `<p>${'A sentence that makes this page look complete. '.repeat(10)}</p>`;
const createTimerScript = (code, ms) => `<script>setTimeout(() => { ${code} }, ${ms})</script>`;
const SHOW = `document.body.insertAdjacentHTML('beforeend', '<h1>Arrived</h1>')`;

site.route({
  '/slow': { json: 'Arrived', delayMs: 1200 },
  '/quick': { json: 'Arrived', delayMs: 100 },
  '/ping': { json: 1 },
  '/never': () => {},
  '/chunk.js': { headers: { 'content-type': 'text/javascript' }, body: SHOW, delayMs: 700 },
  '/events': (_request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': open\n\n');
    setTimeout(() => response.write('data: Arrived\n\n'), 700);
  },
  '/landing': { body: '<h1>Arrived</h1>', delayMs: 300 },
});

describe.concurrent('content is waited for', () => {
  test.for([
    ['a timer of two seconds', createTimerScript(SHOW, 2000)],
    ['a slow fetch', `<script>fetch('/slow').then((r) => r.json()).then(() => { ${SHOW} })</script>`],
    [
      'a slow XMLHttpRequest',
      `<script>x = new XMLHttpRequest(); x.onload = () => { ${SHOW} }; x.open('GET', '/slow'); x.send()</script>`,
    ],
    [
      'a chain of timers and requests',
      createTimerScript(`fetch('/quick').then(() => setTimeout(() => { ${SHOW} }, 400))`, 400),
    ],
    ['code that is imported late', createTimerScript(`import('/chunk.js')`, 50)],
    ['a redirect by script', createTimerScript(`location.href = '/landing'`, 200)],
    ['a meta refresh', '<meta http-equiv="refresh" content="1; url=/landing">'],
    [
      'a placeholder that an event stream fills',
      `<h1>Loading…</h1><script>new EventSource('/events').onmessage = (e) => document.querySelector('h1').textContent = e.data</script>`,
    ],
    [
      'a placeholder that the fifth tick fills',
      `<h1>Loading...</h1><script>n = 0; setInterval(() => { if (++n === 5) document.querySelector('h1').textContent = 'Arrived' }, 300)</script>`,
    ],
  ])('%s, with and without a selector', async ([, markup]) => {
    const url = serve(ARTICLE + markup);
    const [fieldValue, pageText] = await Promise.all([readField(url, 'h1'), readText(url)]);
    expect(fieldValue).toBe('Arrived');
    expect(pageText).toContain('Arrived');
  });

  test.for(['$0.00', 'Loading price', 'Calculating…', 'One moment', '${price}'])(
    'a price that starts as %s',
    async (start) => {
      const url = serve(
        `${ARTICLE}<b>${start}</b>${createTimerScript(`document.querySelector('b').textContent = '$5.00'`, 900)}`,
      );
      expect(await readField(url, 'b', { mode: 'auto' })).toBe('$5.00');
    },
  );

  test('a number that counts up', async () => {
    const script = `n = 1; t = setInterval(() => { document.querySelector('b').textContent = ++n; if (n === 7) clearInterval(t) }, 60)`;
    expect(await readField(serve(`<b>1</b><script>${script}</script>`), 'b')).toBe('7');
  });

  test('a stale value that a pending request replaces', async () => {
    const script = `fetch('/quick').then((r) => r.json()).then((v) => document.querySelector('b').textContent = v)`;
    expect(await readField(serve(`<b>Old</b><script>${script}</script>`), 'b')).toBe('Arrived');
  });

  test('a value that a later timer replaces, with autoWait', async () => {
    const url = serve(`<b>Old</b>${createTimerScript(`document.querySelector('b').textContent = 'New'`, 1500)}`);
    expect(await readField(url, 'b', { autoWait: true })).toBe('New');
  });

  test('a challenge that solves itself', async () => {
    const challenge = `<title>Just a moment...</title>Checking your browser${createTimerScript(`document.cookie = 'pass=1'; location.reload()`, 1000)}`;
    const url = serve(({ headers }) => (headers.cookie ? '<h1>Arrived</h1>' : { status: 403, body: challenge }));
    expect(await readField(url, 'h1', { mode: 'auto' })).toBe('Arrived');
  });

  test('waitFor, beyond the other timeouts, with a non-standard selector', async () => {
    const url = serve(`${ARTICLE}<script>n = 0; setInterval(() => { if (++n === 20) { ${SHOW} } }, 150)</script>`);
    expect(await readText(url, { waitFor: 'h1:contains(Arrived)' })).toContain('Arrived');
  });
});

describe.concurrent('the wait ends', () => {
  // Each page turns its heading to "Late" after the wait should have ended.
  const LATE = `<h1>Early</h1>${createTimerScript(`document.querySelector('h1').textContent = 'Late'`, 7000)}`;

  test.for([
    [
      'a poll',
      `<script>(async function poll() { await fetch('/ping?' + Date.now()); setTimeout(poll, 100) })()</script>`,
    ],
    ['a clock', `<i></i><script>setInterval(() => document.querySelector('i').textContent = Date.now(), 10)</script>`],
    [
      'an animation',
      `<script>(function spin(t) { document.body.style.opacity = t % 1; requestAnimationFrame(spin) })(0)</script>`,
    ],
    ['an event stream', `<script>new EventSource('/events')</script>`],
  ])('despite %s, even for a field that never comes', async ([, markup]) => {
    const url = serve(ARTICLE + LATE + markup);
    const { data, notes } = await gleaner.extract({ url, mode: 'browser', selectors: { h1: 'h1', absent: '.absent' } });
    expect(data.fields).toEqual({ h1: ['Early'], absent: [] });
    expect(notes.join()).not.toContain('still loading data');
  });

  test('with a note, when a request is never answered', async () => {
    const url = serve(`${ARTICLE}<script>fetch('/never')</script>`);
    const { notes } = await gleaner.scrape({ url, mode: 'browser' });
    expect(notes.join()).toContain('still loading data');
  });

  test('in TIMEOUT, when waitFor never matches or the page is unresponsive', async () => {
    const absent = readText(serve(ARTICLE), { waitFor: '#absent', timeoutSeconds: 4 });
    const spinning = readText(serve('<script>for (;;);</script>'), { timeoutSeconds: 1 });
    await expect(spinning).rejects.toMatchObject({ code: 'TIMEOUT' });
    await expect(absent).rejects.toMatchObject({ code: 'TIMEOUT' });
  });
});
