// Every action, format and manifest kind, on inputs that grow with `n`. At n = 10,000 a page has 5 MB.
import type { Routes } from '../../src/interfaces/test/site.ts';
import { createPdf, drawText } from '../../test/pdf.ts';

const LATENCY_MS = 50;

const repeatText = (n: number, each: (i: number) => string) => Array.from({ length: n }, (_, i) => each(i)).join('');
const createResponse = (type: string, body: string | Buffer) => ({ headers: { 'content-type': type }, body });
const renderSentence = (i: number) =>
  `Lamp ${i} stands on the desk, and <b>lights</b> the papers that were left there at night. `;
const renderCard = (i: number) =>
  `<section class="card"><h2>lamp${i}(room[, level])</h2><p>${renderSentence(i).repeat(4)}</p>
  <ul><li>SKU-${i}<li><a href="/item/${i}">More</a></ul><span class="price">$${i}.95</span></section>`;
const renderPage = (n: number, total = 'total') =>
  `<!doctype html><title>Lamps</title><main><h1>Lamps</h1>${repeatText(n, renderCard)}<p>Total: <b class="${total}">${n} lamps</b></main>`;

export function buildRoutes(n: number): Routes {
  const rows = Array.from({ length: n }, (_, id) => ({ id, name: `Lamp ${id}`, text: renderSentence(id).repeat(5) }));
  const links = (from: number) =>
    repeatText(10, (i) => (10 * from + i + 1 < n / 10 ? `<a href="/slow?${10 * from + i + 1}">x</a>` : ''));
  return {
    '/page': renderPage(n),
    '/redesigned': renderPage(n, 'sum'),
    '/table': `<table><tr>${repeatText(8, (i) => `<th>Column ${i}`)}${repeatText(n, (i) => `<tr>${repeatText(8, (j) => `<td>${i * j}`)}`)}</table>`,
    '/json': createResponse('application/json', JSON.stringify({ rows })),
    '/xml': createResponse(
      'text/xml',
      `<feed>${repeatText(n, (i) => `<entry><title>Lamp ${i}</title><p>${renderSentence(i).repeat(5)}</p></entry>`)}</feed>`,
    ),
    '/code.ts': createResponse(
      'text/plain',
      repeatText(n, (i) => `/** ${renderSentence(i)} */\nexport function lamp${i}(room: string) { return room; }\n`),
    ),
    '/sitemap.xml': ({ url }) =>
      createResponse(
        'text/xml',
        `<urlset>${repeatText(10 * n, (i) => `<url><loc>${url.origin}/item/${i}</loc></url>`)}</urlset>`,
      ),
    '/product': `<title>Lamp</title><h1>Lamp</h1><p class="price">$19.95</p><button>Add to cart</button>${repeatText(n, renderCard)}`,
    '/report.pdf': createResponse(
      'application/pdf',
      createPdf(
        Array.from({ length: n / 50 }, (_, page) =>
          repeatText(50, (i) => drawText(`Lamp ${50 * page + i} stands on the desk.`, 50, 50 + 14 * i)),
        ),
      ),
    ),
    '/list': ({ url }) => {
      const page = Number(url.searchParams.get('page'));
      const next = 10 * (page + 1) < n / 10 ? `<a class="next" href="?page=${page + 1}">Next</a>` : '';
      return repeatText(10, (i) => renderCard(10 * page + i)) + next;
    },
    '*': ({ path, headers }) => {
      if (!path.startsWith('/item/')) return { status: 404 };
      return headers['if-none-match']
        ? { status: 304 }
        : { headers: { etag: '"1"' }, body: `<h1>${path}</h1>${renderCard(0)}` };
    },
    '/slow': ({ url }) => ({ body: renderCard(0) + links(Number(url.search.slice(1))), delayMs: LATENCY_MS }),
  };
}

const EACH_ROW = 'extract: { rows: { each: $.rows, fields: { id: $.id, name: $.name|trim } } }';
const KINDS = {
  'api-json': `request: { urlTemplate: SITE/json }\n${EACH_ROW}`,
  'api-json-aggregate': 'requests: { a: { urlTemplate: SITE/json } }\nextract: { names: "@.a.rows[*].name" }',
  'api-json-chain':
    'steps: [{ request: { urlTemplate: SITE/json }, select: $.rows, as: rows }]\nextract: { ids: "@.rows|pluck:id" }',
  'api-xml': 'request: { urlTemplate: SITE/xml }\nextract: { titles: "xml:all:entry>title|clean" }',
  'http-workflow':
    'steps: [{ fetchText: { url: SITE/page, as: html } }, { readable: { from: html, as: article } }]\nextract: { article: "@.article" }',
  selector: 'request: { urlTemplate: SITE/page }\nextract: { total: .total }',
  pattern: `request: { urlTemplate: SITE/page }\nextract: { skus: 'SKU-\\d+' }`,
  'html-extract':
    'fields: { cards: { each: .card, fields: { name: h2, price: { css: .price, transform: parseNumber } } } }',
  'text-extract': `fields: { total: { regex: '(\\d+) lamps' } }`,
  'code-extract': '',
  recipe: 'recipe: { primitive: http.jsonResource, request: { urlTemplate: SITE/json } }',
};

/** By file name: one of each kind, and enough others to make n / 20. */
export function buildManifests(n: number, origin: string): [string, string][] {
  const others = Array.from({ length: n / 20 - Object.keys(KINDS).length }, (_, i) => [`other${i}`, 'api-json']);
  return [...Object.keys(KINDS).map((kind) => [kind, kind]), ...others].map(([name, kind]) => [
    `${name}.yaml`,
    `name: ${name}\nkind: ${kind}\ndescription: Lamps\nurlPatterns: [SITE/:path]\n${KINDS[kind!]}`.replaceAll(
      'SITE',
      origin,
    ),
  ]);
}

export const HANDLERS_MODULE = `export default {
  default: ({ enqueueLinks }) => {
    enqueueLinks({ selector: '.next' });
    enqueueLinks({ selector: '.card', label: 'detail' });
  },
  detail: ({ extractFields, emitRecord }) => emitRecord(extractFields({ name: 'css:h1' })),
};`;

/** The library first runs the case with `setupParams`, untimed. */
type Case = [label: string, tool: string, params: Record<string, unknown>, setupParams?: Record<string, unknown>];

export function buildCases(n: number, origin: string): Case[] {
  const url = `${origin}/page`;
  const scrape = (label: string, params = {}): Case => [label, 'scrape', { url, refresh: true, ...params }];
  const extract = (label: string, params = {}): Case => [label, 'extract', { url, ...params }];
  const rateParams = { delay: 0, perHostConcurrency: 32, maxPages: n, keepQuery: true };
  const records = { each: '.card', fields: { name: 'css:h2', price: 'css:.price' }, types: { price: 'money' } };
  const listing = { start: `${origin}/list`, out: 'UNIQUE.csv', ...rateParams };
  const details = { ...listing, ...records, next: '.next', follow: 'css:a@href', detailFields: { path: 'css:h1' } };
  const recrawl = { ...details, changes: 'UNIQUE.jsonl', key: ['name'] };
  return [
    ...['csv', 'jsonl', 'json', 'xlsx', 'parquet', 'sqlite'].map((format): Case => [
      `records to ${format}`,
      'crawl',
      { urls: [url], ...records, out: `UNIQUE.${format}` },
    ]),
    ['records with details', 'crawl', details],
    ['markdown directory', 'crawl', { ...listing, include: '^/(list|item)', out: 'UNIQUE/' }],
    ['handlers', 'crawl', { ...listing, handlers: 'handlers.mjs' }],
    ['replay', 'crawl', { ...details, replay: 'UNIQUE.warc.gz' }, { ...details, archive: 'UNIQUE.warc.gz' }],
    ['recrawl', 'crawl', recrawl, recrawl],
    extract('steps', { selectors: { total: '.total' }, steps: [{ click: '.total' }], timeoutSeconds: 120 }),
    extract('product', { url: `${origin}/product`, action: 'product' }),
    scrape('PDF', { url: `${origin}/report.pdf` }),
    ...['markdown', 'text', 'llm', 'html', 'json', 'raw', 'ax-tree'].map((format) => scrape(format, { format })),
    scrape('rendered', { mode: 'browser' }),
    scrape('main content', { onlyMainContent: true }),
    scrape('table', { url: `${origin}/table` }),
    scrape('chunks', { chunks: true }),
    scrape('lines', { linesMatching: ['SKU-7'] }),
    scrape('diff', { diff: true }),
    extract('selector', { selector: '.card:nth-child(odd) > .price', limit: n }),
    extract('text selector', { selector: 'Total', selectorType: 'text' }),
    extract('css-extract', { selectors: { name: 'h2', link: 'li + li a@href' }, limit: n }),
    extract('xpath-extract', { action: 'xpath-extract', selectors: { price: '//section[h2]/span' }, limit: n }),
    extract('regex-extract', { action: 'regex-extract', selectors: { sku: 'SKU-(\\d+)' } }),
    extract('pattern', { regexes: [{ name: 'sku', pattern: 'SKU-\\d+' }], contains: ['Total'] }),
    extract('jsonPaths', { url: `${origin}/json`, jsonPaths: ['$..name'] }),
    extract('cosine', { query: 'total lamps' }),
    extract('surface', { extract: 'api-surface' }),
    extract('autoSave', { selector: '.total', autoSave: true }),
    extract('adaptive', { url: `${origin}/redesigned`, selector: '.total', adaptive: true }),
    ...Object.keys(KINDS).map((kind) =>
      extract(`${kind} manifest`, { extractor: kind, url: kind === 'code-extract' ? `${origin}/code.ts` : url }),
    ),
    ['list manifests', 'extract', { action: 'list' }],
    ['learn a list', 'learn', { url, name: 'UNIQUE', examples: { name: 'lamp3(room[, level])', price: '3.95' } }],
    ['map', 'map', { url: `${origin}/sitemap.xml` }],
    ['crawl with latency', 'crawl', { start: [`${origin}/slow?0`], out: 'UNIQUE.csv', ...rateParams }],
    ['crawl a table', 'crawl', { start: [`${origin}/table`], out: 'UNIQUE.csv', each: 'tr', fields: { a: 'css:td' } }],
  ];
}
