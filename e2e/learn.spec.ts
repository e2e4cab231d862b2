import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect } from '@playwright/test';
import { parseReply, ROOT, test } from '../test/agent.ts';
import { SHOPS } from '../test/shops.ts';

const MAIN = join(ROOT, 'src/interfaces/cli/main.ts');

test('learns an API on the command line, and then needs no browser', async ({ site, directory, env }) => {
  const { routes, pages } = SHOPS['an API by the id in a slug'];
  site.route(routes);
  const runGleaner = async (args: string[], more = {}) => {
    const run = promisify(execFile)(process.execPath, [MAIN, ...args], { cwd: directory, env: { ...env, ...more } });
    return (await run.catch((error) => error)).stdout;
  };
  const [first, second, third] = pages.map(({ path }) => site.url(path));
  const learn = ['learn', first, '--name', 'shop', '--example', 'name=Brass lantern', '--example', 'price=19.95'];
  const { data } = JSON.parse(await runGleaner([...learn, '--also', second]));
  expect(data).toMatchObject({
    file: join(directory, '.pi/scraper/verticals/shop.yaml'),
    data: { name: 'Brass lantern', price: 19.95 },
    also: [{ url: second, data: { name: 'Oak stool', price: 45 } }],
  });
  expect(readFileSync(data.file, 'utf8')).toContain('# Such as Brass lantern');
  expect(JSON.parse(await runGleaner(learn)).error.message).toContain('--overwrite');

  site.requests.length = 0;
  const noBrowser = { GLEANER_BROWSER: join(directory, 'none') };
  expect(JSON.parse(await runGleaner(['verticals', 'test', 'shop'], noBrowser)).status).toBe('ok');
  expect(JSON.parse(await runGleaner(['verticals', 'check', 'shop'], { GLEANER_ALLOW_PRIVATE: '' })).status).toBe('ok');
  const extracted = JSON.parse(await runGleaner(['extract', third, '--extractor', 'shop'], noBrowser));
  expect(extracted.data.data).toEqual({ name: 'Wool rug', price: 1299.5 });
  expect(site.requests.map(({ path }) => path)).toEqual(['/api/v2/items/103']);

  await runGleaner(
    ['crawl', '--urls', second, '--urls', third, '--extractor', 'shop', '--delay', '0', '--out', 'shop.csv'],
    noBrowser,
  );
  expect(readFileSync(join(directory, 'shop.csv'), 'utf8')).toMatch(/Oak stool,45[^]*Wool rug,1299.5/);
});

test('an agent learns a list and uses it, but cannot replace it', async ({ site, directory, env }) => {
  const { routes, pages } = SHOPS['cards with a next link'];
  site.route(routes);
  await using stack = new AsyncDisposableStack();
  const client = stack.adopt(new Client({ name: 'test', version: '1' }), (client) => client.close());
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN, 'mcp'], cwd: directory, env }),
  );
  const callTool = (name: string, params) => client.callTool({ name, arguments: params });
  const params = { url: site.url(pages[0].path), name: 'lamps', examples: { name: 'Oak stool', price: 45 } };

  expect((await callTool('web_learn', params)).structuredContent).toMatchObject({ data: { data: pages[0].expected } });
  const used = await callTool('web_extract', { url: site.url(pages[1].path), extractor: 'lamps' });
  expect(used.structuredContent).toMatchObject({ data: { data: pages[1].expected } });
  expect(parseReply(await callTool('web_learn', params)).head.error.code).toBe('FILE_UNWRITABLE');
  expect(parseReply(await callTool('web_learn', { ...params, overwrite: true })).head.error.code).toBe('INPUT_INVALID');
});
