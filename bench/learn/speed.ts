// Measures the CPU time of `learn` on long tables and, if WCXB_DIR is set, on the largest shop pages of that corpus:
//   node bench/learn/speed.ts
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createGleaner } from '../../src/index.ts';
import { startSite } from '../../src/interfaces/test/site.ts';
import { Page } from '../../src/page/page.ts';
import { selectAll } from '../../src/page/select.ts';
import { getText } from '../../src/page/text.ts';
import { readHtml, readLabels } from '../corpus.ts';

await using stack = new AsyncDisposableStack();
const site = stack.use(await startSite({}));
const home = stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-learn-'))).path;
const gleaner = stack.use(createGleaner({ home, cwd: home, allowPrivate: [site.host] }));

async function measureLearn(title: string, html: string, examples?: Record<string, string>) {
  site.route({ '/page': html });
  const start = process.cpuUsage();
  const params = {
    url: site.url('/page'),
    name: 'page',
    examples,
    mode: 'fast',
    siblings: 0,
    overwrite: true,
  } as const;
  const outcome = await gleaner.learn(params).then(
    ({ status }) => status,
    ({ code }) => code,
  );
  const { user, system } = process.cpuUsage(start);
  const peakMegabytes = Math.round(process.resourceUsage().maxRSS / 1024);
  console.log(
    `${title}, ${Math.round(html.length / 1000)} KB: ${outcome}, ${((user + system) / 1e6).toFixed(2)} s, peak so far ${peakMegabytes} MB`,
  );
}

const shopPages = (process.env.WCXB_DIR ? readLabels() : [])
  .filter(({ type }) => type === 'product' || type === 'collection')
  .map(({ id }) => ({ id, body: readHtml(id) }))
  .sort((left, right) => right.body.length - left.body.length);
for (const { id, body } of shopPages.slice(0, 6)) {
  const page = new Page({ body });
  const texts = (css: string) => selectAll(page.document, css).map(getText);
  const [name, price] = [texts('h1').find(Boolean), texts('span').find((text) => /^\p{Sc} ?[\d.,]+$/u.test(text))];
  await measureLearn(`Shop page ${id}, with examples`, page.source, { ...(name && { name }), ...(price && { price }) });
  await measureLearn(`Shop page ${id}, without`, page.source);
}
for (const rowCount of [5000, 50_000]) {
  const rows = Array.from(
    { length: rowCount },
    (_, index) => `<tr><td>C-${index}<td>Item ${index}<td>$${(index * 1.37).toFixed(2)}`,
  );
  await measureLearn(`${rowCount} rows`, `<table><tr><th>Code<th>Name<th>Price${rows.join('\n')}</table>`, {
    code: 'C-4000',
    name: 'Item 4000',
    price: '5480',
  });
}
