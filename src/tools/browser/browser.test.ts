import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createRedirect } from '../../../test/gleaner.ts';

const { blockedSite, gleaner, serve, readText } = await createBrowserFixture(afterAll);

/** Opens a page in a new session, and returns a function that runs actions on it. */
async function openPage(route, options = {}) {
  const sessionId = crypto.randomUUID();
  const runAction = (action, params = {}) => gleaner.browser({ sessionId, action, ...params });
  const { data } = await runAction('navigate', { url: serve(route), detail: 'interactive', ...options });
  return { runAction, sessionId, snapshot: data.snapshot };
}

const findReference = (snapshot, entry) =>
  snapshot
    .split('\n')
    .find((line) => line.includes(entry))
    .split(' ')[0];

const FORM = `<title>Order</title><main><h1>Order</h1><form action=/none onsubmit="out.textContent = [...new FormData(this).values()]; return false">
  <label>Name <input name=n></label><label>PIN <input name=p type=password></label>
  <select name=s aria-label=Size><option value=s>Small<option value=l>Large</select><button>Send</button></form><p id=out></p></main>`;

describe.concurrent('snapshots', () => {
  test('give an outline after navigate, and references that steps act on', async () => {
    const { runAction, sessionId, snapshot } = await openPage(FORM, { detail: undefined });
    expect(snapshot).toBe('main\nheading "Order" [level=1]\n(4 controls; inspect lists them)');
    expect((await runAction('inspect')).data.snapshot.split('\n')).toEqual([
      'heading "Order" [level=1]',
      '@e1 textbox "Name"',
      '@e2 textbox "PIN"',
      '@e3 combobox "Size" options: "Small" [selected], "Large"',
      '@e4 button "Send"',
    ]);
    await runAction('fill', { selector: '@e1', value: 'Ada' });
    const filled = await runAction('fill', { selector: '@e2', value: 'hunter2' });
    await runAction('select', { selector: '@e3', value: 'Large' });
    await runAction('press', { selector: '@e1', key: 'Enter' });

    expect(filled.data.snapshot).toContain('@e2 textbox "PIN" = "***"');
    expect((await gleaner.extract({ sessionId, selectors: { out: '#out' } })).data.fields.out).toEqual([
      'Ada,hunter2,l',
    ]);
  });

  test('are narrowed by scope and roles, and report truncation', async () => {
    const { runAction } = await openPage(
      `<nav><a href=/a>Home</a><button>Menu</button></nav>${'<button>More</button>'.repeat(200)}`,
    );
    expect((await runAction('inspect', { scope: 'nav', roles: ['link'] })).data.snapshot).toMatch(
      /^@e\d+ link "Home" -> \/a$/,
    );
    const { data, notes } = await runAction('inspect');
    expect([data.snapshot.split('\n').length, data.totalEntries, notes.length]).toEqual([150, 202, 1]);
  });

  test.for([
    ['is removed', `document.querySelector('button').remove()`],
    ['is renamed', `document.querySelector('button').textContent = 'Buy'`],
    ['now serves another row', `document.querySelector('span').textContent = 'Chair'`],
    ['belongs to an earlier document', 'location.reload()'],
  ])('refuse a reference whose element %s', async ([, script]) => {
    const { runAction, snapshot } = await openPage('<ul><li><span>Lamp</span> <button>Delete</button></ul>');
    const click = () => runAction('click', { selector: findReference(snapshot, 'Delete') });
    await runAction('evaluate', { script });
    await expect(click()).rejects.toMatchObject({ code: 'STALE_REFERENCE' });
    await runAction('inspect');
    await expect(click()).rejects.toMatchObject({ code: 'STALE_REFERENCE' });
  });

  test('reach into frames', async () => {
    const { runAction, snapshot } = await openPage(
      `<iframe srcdoc="<button onclick='this.textContent++'>1</button>"></iframe>`,
    );
    await runAction('click', { selector: findReference(snapshot, 'button') });
    expect((await runAction('click', { selector: 'button' })).data.snapshot).toContain('button "3"');
  });
});

describe.concurrent('a step does not hang on', () => {
  test('a confirm dialog, which is dismissed unless the step accepts it', async () => {
    const { runAction } = await openPage(
      `<button onclick="this.textContent = [confirm('Sure?'), prompt('Name?')]">Go</button>`,
    );
    const dismissed = await runAction('click', { selector: 'button' });
    expect(dismissed.data.snapshot).toContain('"false,"');
    expect(dismissed.notes[0]).toContain(`Dismissed the page's confirm dialog: "Sure?"`);
    const accepted = await runAction('click', { selector: 'button', dialog: 'accept', promptText: 'Ada' });
    expect(accepted.data.snapshot).toContain('"true,Ada"');
  });

  test('a pop-up, which takes the steps until it closes', async () => {
    const popup = serve({ body: '<title>Pop-up</title><button onclick="window.close()">Done</button>', delayMs: 300 });
    const { runAction } = await openPage(
      `<title>Opener</title><button onclick="window.open('${popup}')">Open</button>`,
    );
    expect(await runAction('click', { selector: 'button' })).toMatchObject({
      finalUrl: popup,
      data: { title: 'Pop-up' },
    });
    expect((await runAction('click', { selector: 'button' })).data.title).toBe('Opener');
  });

  test('a download, which is saved', async () => {
    const file = serve({
      headers: { 'content-disposition': 'attachment; filename=list.csv' },
      body: 'a,b',
      delayMs: 200,
    });
    const { runAction } = await openPage(`<a href=${file}>Get</a>`);
    for (const { data } of [await runAction('click', { selector: 'a' }), await runAction('navigate', { url: file })]) {
      expect(data.downloads.map((path) => readFileSync(path, 'utf8'))).toEqual(['a,b']);
    }
  });

  test('an element that is absent or covered, or a script that spins', async () => {
    const { runAction } = await openPage('<button>Go</button><div style="position:fixed;inset:0"></div>');
    await expect(runAction('click', { selector: '#absent', timeoutSeconds: 1 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
    await expect(runAction('click', { selector: 'button', timeoutSeconds: 3 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
    await expect(runAction('evaluate', { script: 'for (;;);', timeoutSeconds: 1 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
    expect((await runAction('navigate', { url: serve('<title>Again</title>Text') })).data.title).toBe('Again');
  });
});

describe.concurrent('actions', () => {
  test('read, and keep a capture', async () => {
    const { runAction, sessionId } = await openPage('<h1>Shop</h1><p>Lamp 12</p><h2>Sale</h2><p>Chair 30</p>');
    const { data } = await runAction('read', { storeCapture: true });
    expect(data.outline).toEqual([
      { level: 1, title: 'Shop' },
      { level: 2, title: 'Sale' },
    ]);
    expect((await runAction('read', { linesMatching: 'chair' })).data.matches).toMatchObject([{ text: 'Chair 30' }]);
    const stored = await gleaner.extract({ sessionId, responseId: data.responseId, selectors: { h: 'h2' } });
    expect(stored.data.fields.h).toEqual(['Sale']);
  });

  test('evaluate expressions, functions and statements, within a bound', async () => {
    const { runAction } = await openPage('<title>T</title>Text');
    const scripts = [
      'document.title',
      '() => document.title',
      'const t = document.title; return t',
      'await Promise.resolve("T")',
      'const t = "T"; t',
      'const t = "T"; t;',
    ];
    for (const script of scripts) expect((await runAction('evaluate', { script })).data.result).toBe('T');
    const { data } = await runAction('evaluate', { script: '"x".repeat(20000)' });
    expect([data.result.length, data.totalChars]).toEqual([10_000, 20_000]);
    await expect(runAction('evaluate', { script: 'nope()' })).rejects.toThrow('nope is not defined');
  });

  test('scroll, and take a screenshot', async () => {
    const { runAction } = await openPage('<div style="height:2000px">Tall</div>');
    await runAction('scroll', { value: 'bottom' });
    expect((await runAction('evaluate', { script: 'scrollY' })).data.result).toBeGreaterThan(1200);
    const png = readFileSync((await runAction('screenshot', { fullPage: true })).data.blobPath);
    expect(png.readUInt32BE(20)).toBeGreaterThan(2000);
  });

  test('open, select and close tabs', async () => {
    const { runAction } = await openPage('<title>First</title>Text');
    await runAction('tabs', { value: 'new' });
    await runAction('navigate', { url: serve('<title>Second</title>Text') });
    expect((await runAction('tabs', { value: '0' })).data.tabs).toMatchObject([
      { title: 'First', active: true },
      { title: 'Second', active: false },
    ]);
    expect((await runAction('tabs', { value: 'close' })).data).toMatchObject({ title: 'Second', tabs: [{ index: 0 }] });
    await expect(runAction('tabs', { value: '5' })).rejects.toThrow('no tab 5');
  });

  test('save a PDF, return the logs, and report a failed request once', async () => {
    const api = serve({ status: 500, body: 'Error' });
    const { runAction } = await openPage(`<button onclick="console.log('Clicked'); fetch('${api}')">Go</button>`);
    expect((await runAction('click', { selector: 'button' })).notes.join()).toContain(`${api} (500)`);
    const { data, notes } = await runAction('logs');
    expect([data.consoleLog[0], data.requestLog.at(-1), notes]).toEqual(['log: Clicked', `GET 500 ${api}`, []]);
    expect(readFileSync((await runAction('pdf')).data.blobPath, 'latin1')).toMatch(/^%PDF/);
  });

  test('export cookies to another session without showing them', async () => {
    const { runAction } = await openPage({ headers: { 'set-cookie': 'sid=private; HttpOnly' }, body: 'In' });
    const echo = serve(({ headers }) => `${headers.cookie}`);
    const result = await runAction('exportCookies', { scopeUrl: echo, targetSessionId: 'copy' });
    expect(result.data.cookies).toMatchObject([{ name: 'sid', httpOnly: true }]);
    expect(JSON.stringify(result)).not.toContain('private');
    expect(await readText(echo, { sessionId: 'copy', mode: 'fast' })).toBe('sid=private');
  });

  test('run as a list, whose failure names the step', async () => {
    const start = [{ navigate: serve(FORM) }, { fill: { selector: 'input', value: 7 } }];
    const { data } = await gleaner.browser({
      steps: [...start, { click: 'button' }, { action: 'read', format: 'text' }],
    });
    expect([data.text.split('\n').at(-1), data.steps.length]).toEqual(['7,,s', 4]);
    await expect(gleaner.browser({ steps: [...start, { click: '@e99' }] })).rejects.toThrow(/^Step 3: @e99/);
  });

  test('are subject to the address filter', async () => {
    const { runAction } = await openPage('Text');
    for (const url of [blockedSite.url(), serve(createRedirect(blockedSite.url()))]) {
      await expect(runAction('navigate', { url })).rejects.toMatchObject({ code: 'ADDRESS_BLOCKED' });
    }
    expect(blockedSite.requests).toEqual([]);
  });

  test.for([
    [{ action: 'navigate', url: 'file:///page.html' }, 'http or https'],
    [{ action: 'click' }, 'needs a selector'],
    [{ action: 'read', script: '1' }, 'does not take script'],
    [{ action: 'inspect' }, 'no open page'],
    [{ steps: [{ wiggle: 'a' }] }, 'Step 1: action must be one of'],
  ])('refuse %j', async ([params, message]) => {
    await expect(gleaner.browser({ sessionId: 'unopened', ...params })).rejects.toMatchObject({
      code: 'INPUT_INVALID',
      message: expect.stringContaining(message),
    });
  });

  test('reject a change of the identity of an open page', async () => {
    const { runAction } = await openPage('Text', { locale: 'de-DE' });
    await runAction('inspect', { locale: 'de-DE' });
    await expect(runAction('inspect', { locale: 'fr-FR' })).rejects.toThrow('locale was fixed');
  });
});
