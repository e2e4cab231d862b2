import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { createBrowserFixture } from '../../../test/browser.ts';
import { createPage } from '../../network/response.ts';
import { selectAll } from '../../page/select.ts';
import { getText } from '../../page/text.ts';
import { matchesUrlGlob } from '../render/response-capture.ts';
import { mapStepStrings, parseSteps, STEP_ACTIONS } from './step.ts';

const { home, runtime, gleaner, serve, readField, extractAll } = await createBrowserFixture(afterAll);

const createNumbers = (count) => Array.from({ length: count }, (_, index) => `${index}`);
const LOAD_MORE = `<ul></ul><button onclick="setTimeout(load, 50)">More</button><script>let count = 0;
  function load() {
    for (let n = 0; n < 2; n++) document.querySelector('ul').insertAdjacentHTML('beforeend', '<li>' + count++);
    if (count === 8) document.querySelector('button').remove();
  }
  load()</script>`;

describe.concurrent('steps', () => {
  test('wait for a debounced search', async () => {
    const api = serve(({ url }) => ({ json: `Rows for ${url.searchParams.get('q')}` }));
    const url =
      serve(`<input oninput="clearTimeout(window.timer); timer = setTimeout(search, 400, value)"><p>All rows</p><script>
      const search = (query) => fetch('${api}?q=' + query).then((r) => r.json()).then((rows) => document.querySelector('p').textContent = rows)</script>`);
    const steps = [{ navigate: url }, { fill: { selector: 'input', value: 'lamp' } }, { read: 'text' }];
    expect((await gleaner.browser({ steps })).data.text).toContain('Rows for lamp');
  });

  test('repeat until the element is gone, report the limit, and skip an optional step', async () => {
    const url = serve(LOAD_MORE);
    const steps = [{ click: '#banner', optional: true }, { click: { selector: 'button:contains(More)', repeat: 20 } }];
    expect(await extractAll(url, 'li', { mode: 'auto', steps })).toEqual(createNumbers(8));
    const { data, notes } = await gleaner.extract({
      url,
      selectors: { rows: 'li' },
      limit: 10,
      steps: [{ click: 'button', repeat: 2 }],
    });
    expect([data.fields.rows.length, notes.join()]).toEqual([6, expect.stringContaining('may have more')]);
  });

  test('hover, check, drag, type and go back', async () => {
    const other = serve('<h1>Other</h1>');
    const url =
      serve(`<a href=${other}>Link</a><b onmouseover="log('hover')">Menu</b><input type=checkbox onchange="log(checked)">
      <input id=text onkeyup="log(value)"><div id=from draggable=true>From</div><div id=to ondragover="return false" ondrop="log('drop')">To</div>
      <p></p><script>const log = (entry) => document.querySelector('p').append(entry + ' ')</script>`);
    const steps = [{ click: 'a' }, 'back', { hover: 'b' }, { check: 'input' }, { uncheck: 'input' }];
    steps.push({ type: { selector: '#text', value: 'ab' } }, { drag: { selector: '#from', value: '#to' } });
    expect(await readField(url, 'p', { steps })).toBe('hover true false a ab drop');
  });

  test('upload only from the downloads directory, unless a person drives the browser', async () => {
    mkdirSync(join(home, 'downloads'), { recursive: true });
    writeFileSync(join(home, 'downloads', 'list.csv'), 'inside');
    writeFileSync(join(home, 'private.txt'), 'outside');
    const url = serve(
      `<input type=file hidden onchange="files[0].text().then((text) => out.append(text))"><p id=out>File: </p>`,
    );
    const upload = (value) => [{ upload: { selector: 'input', value } }];
    expect(await readField(url, 'p', { steps: upload('list.csv') })).toBe('File: inside');
    await expect(readField(url, 'p', { steps: upload('../private.txt') })).rejects.toThrow(
      'in the downloads directory',
    );
    const { data } = await gleaner.browser({ steps: [{ navigate: url }, ...upload('private.txt'), { read: 'text' }] });
    expect(data.text).toBe('File: outside');
  });

  test('are not run on an error page, and are not retried', async () => {
    const steps = [{ click: 'button' }];
    await expect(readField(serve({ status: 404, body: '<h1>No</h1>' }), 'p', { steps })).rejects.toMatchObject({
      code: 'HTTP_ERROR',
    });
    await expect(readField(serve('<p>Text</p>'), 'p', { steps, timeoutSeconds: 4 })).rejects.toMatchObject({
      code: 'TIMEOUT',
    });
    await expect(readField(serve('<p>Text</p>'), 'p', { steps, mode: 'fast' })).rejects.toThrow('needs a browser');
  });
});

describe.concurrent('pagination', () => {
  async function paginate(url, options = {}) {
    await using client = runtime.fetcher.createClient({});
    const steps = [{ paginate: { selector: 'button', items: 'li', ...options } }];
    const { response } = await client.load({ url, steps }, { extract: () => ({ value: 0, missing: [] }) });
    const readRows = ({ body }) => selectAll(createPage({ ...response, body }).document, 'li').map(getText);
    return { pages: [response, ...response.laterPages].map(readRows), notes: response.notes };
  }

  const createPostback =
    (lastPage, failingPage) =>
    ({ body }) => {
      const page = Number(new URLSearchParams(`${body}`).get('page'));
      const form = `<form method=post><input type=hidden name=page value=${page + 1}><button ${page === lastPage ? 'disabled' : ''}>Next</button></form>`;
      return { status: page === failingPage ? 500 : 200, body: `<li>${page}</li>${form}` };
    };

  test('gives one state for a list that grows', async () => {
    expect((await paginate(serve(LOAD_MORE))).pages).toEqual([createNumbers(8)]);
  });

  test('gives each page of a postback, past the redirect limit', async () => {
    expect((await paginate(serve(createPostback(23)))).pages).toEqual(createNumbers(24).map((row) => [row]));
  });

  test('stops at maxPages with a note, and when a pager wraps around', async () => {
    const url = serve('<li id=row>0</li><button onclick="row.textContent = (+row.textContent + 1) % 3">Next</button>');
    expect((await paginate(url)).pages).toEqual([['0'], ['1'], ['2']]);
    expect(await paginate(url, { maxPages: 2 })).toEqual({
      pages: [['0'], ['1']],
      notes: [expect.stringContaining('maxPages')],
    });
  });

  test('fails when a later page fails', async () => {
    await expect(paginate(serve(createPostback(5, 1)))).rejects.toThrow('the list is incomplete');
  });
});

test('any step is parsed or rejected with INPUT_INVALID, and parsing is idempotent', async () => {
  const fields = fc.dictionary(
    fc.constantFrom('selector', 'value', 'repeat', 'optional', 'dialog', '__proto__'),
    fc.jsonValue(),
  );
  const entry = fc.dictionary(fc.constantFrom(...STEP_ACTIONS, 'action', 'repeat'), fc.oneof(fc.string(), fields), {
    maxKeys: 2,
  });
  const property = fc.property(entry, (step) => {
    let parsed;
    try {
      parsed = parseSteps([step]);
    } catch (error) {
      return error.code === 'INPUT_INVALID' && !/Cannot read|is not a function/.test(error.message);
    }
    expect([parseSteps(parsed), parseSteps(mapStepStrings([step], String))]).toEqual([parsed, parsed]);
    return true;
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a URL glob matches as the equivalent regular expression does', async () => {
  const createText = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const property = fc.property(createText('a', 'b', '/'), createText('a', 'b', '/', '*'), (path, glob) => {
    const expected = new RegExp(`^/${glob.replaceAll('*', '.*')}$`).test(`/${path}`);
    return matchesUrlGlob(`https://shop.example/${path}`, `/${glob}`) === expected;
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
