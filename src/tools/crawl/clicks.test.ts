import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { setUpCrawl } from '../../../test/crawl.ts';
import { createTempDirectory } from '../../../test/gleaner.ts';

/** A list of three pages of two items. `update` shows `html`, the items that /api returned. */
const renderApp = (
  update,
) => `<input id="term"><button id="search">Search</button><ul></ul><button id="more">More</button><script>
  let page = 0;
  async function load() {
    const { items, isLast } = await (await fetch('/api?' + new URLSearchParams({ page: ++page, term: term.value }))).json();
    const list = document.querySelector('ul');
    const html = items.map(({ name }) => '<li>' + name).join('');
    ${update};
    more.disabled = isLast;
  }
  more.onclick = load;
  search.onclick = () => ((page = 0), load());
  load();
</script>`;

function serveItems({ path }) {
  const { page, term } = Object.fromEntries(new URLSearchParams(path.split('?')[1]));
  return { json: { items: [1, 2].map((index) => ({ name: `${term}${page}.${index}` })), isLast: page === '3' } };
}

const NAMES = ['1.1', '1.2', '2.1', '2.2', '3.1', '3.2'];
const TABLE_APP = renderApp(`document.querySelector('tbody').innerHTML += html.replaceAll('<li>', '<tr><td>')`);
const ROUTES = {
  '/table': `<table><thead><tr><th>name<tbody></table>${TABLE_APP}`,
  '/append': renderApp('list.innerHTML += html'),
  '/replace': renderApp('list.innerHTML = html'),
  '/api': serveItems,
};

describe('next that clicks', { timeout: 60_000 }, () => {
  test.each([
    ['/append', { each: 'li', field: 'name=css:li' }],
    ['/append', { each: '//li', field: 'name=xpath:.' }],
    ['/table', { each: 'table' }],
    ['/replace', { each: 'li', field: 'name=css:li' }],
    ['/append', { each: '$.items[*]', field: 'name=json:$.name', captureResponses: ['**/api*'] }],
  ])('%s with %j gives each record once', async (path, params) => {
    const { crawl } = await setUpCrawl(ROUTES);
    const { rows } = await crawl(path, { ...params, next: '#more' });
    expect(rows.map(({ name }) => name)).toEqual(NAMES);
  });

  test('input rows fill the templates of steps', async () => {
    const { crawl } = await setUpCrawl(ROUTES);
    const input = join(createTempDirectory(), 'terms.jsonl');
    writeFileSync(input, '{"term":"a \\"b\\" "}\n{"term":"{{term}}"}\n');
    const steps = [{ fill: { selector: '#term', value: '{{term}}' } }, { click: '#search' }];
    const { rows } = await crawl('/replace', { input, steps, each: 'li', field: 'name=css:li', next: '#more' });
    const expected = ['a "b" ', '{{term}}'].flatMap((term) => NAMES.map((name) => [term, term + name]));
    expect(rows.map(({ term, name }) => [term, name])).toEqual(expected);
  });
});
