// The loopback site of the benchmarks. Run as a program, it prints its origin and serves until it is stopped.
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { readHtml, readLabels } from './corpus.ts';

const SITEMAP_URLS = 1_000_000;
/** Without the few giants, the corpus pages average 175 KB. */
const MAX_PAGE_BYTES = 600_000;
const TEXT = 'The lamp stands on the desk, and lights the papers that were left there in the evening. '.repeat(30);
const MENU = Array.from({ length: 30 }, (_, n) => `<a href="/small/${n}">Section ${n}</a>`).join('');
const APP_SCRIPT = `fetch('/api/' + location.pathname.split('/').pop())
  .then((response) => response.json())
  .then(({ name, price }) => (root.innerHTML = '<h1>' + name + '</h1><p class="price">' + price + '</p><p>${TEXT}</p>'));`;

let corpus: { id: string; html: Buffer }[] | undefined;

export function loadCorpusPages() {
  return (corpus ??= readLabels()
    .map(({ id }) => ({ id, html: readHtml(id) }))
    .filter(({ html }) => html.length < MAX_PAGE_BYTES));
}

export function getProduct(n: number) {
  return { name: `Lamp ${n}`, price: `$${10 + (n % 90)}.${10 + (n % 83)}` };
}

/** Each page links to the next ten of a tree, so a crawl is never short of work. With `size`, the tree ends. */
function renderChildLinks(directory: string, n: number, size: number): string {
  const children = Array.from({ length: 10 }, (_, k) => 10 * n + k + 1).filter((child) => child < size);
  return children.map((child) => `<a href="${directory}/${child}">Page</a>`).join('');
}

function renderLayout(n: number, links: string, content: string): string {
  return `<!doctype html><title>Lamp ${n}</title><link rel="stylesheet" href="/site.css"><nav>${MENU}${links}</nav>${content}`;
}

function renderStaticPage(n: number, links: string): string {
  const { name, price } = getProduct(n);
  return renderLayout(n, links, `<main><h1>${name}</h1><p class="price">${price}</p><p>${TEXT}</p></main>`);
}

function renderAppPage(n: number, links: string): string {
  return renderLayout(n, links, '<main id="root"></main><script src="/app.js"></script>');
}

function renderRealPage(n: number, links: string): (Buffer | string)[] {
  const { html } = loadCorpusPages()[n % loadCorpusPages().length]!;
  const end = html.lastIndexOf('</body>');
  return [html.subarray(0, end), links, html.subarray(end)];
}

/** `/small/7` is page 7 of an endless tree, and `/small-200/7` of one with 200 pages. */
const PAGES = {
  small: renderStaticPage,
  app: renderAppPage,
  mixed: (n: number, links: string) =>
    // The analytics script makes `auto` verify the static pages against a render.
    n % 10 === 9
      ? renderAppPage(n, links)
      : `${renderStaticPage(n, links)}<script>(window.dataLayer ??= []).push({ page: ${n} })</script>`,
  real: renderRealPage,
};

async function writeSitemap(response: ServerResponse, origin: string): Promise<void> {
  response.write('<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">');
  for (let n = 0; n < SITEMAP_URLS; n++) {
    const entry = `<url><loc>${origin}/small/${n}</loc><lastmod>2026-01-01</lastmod></url>\n`;
    if (!response.write(entry)) await once(response, 'drain');
  }
  response.end('</urlset>');
}

function buildResponse({ origin, pathname }: URL): [type: string, body: string | (Buffer | string)[]] | undefined {
  if (pathname === '/robots.txt') return ['text/plain', 'User-agent: *\nDisallow: /private/\n'];
  if (pathname === '/site.css') return ['text/css', 'body { font: 16px sans-serif; max-width: 40em }'];
  if (pathname === '/app.js') return ['text/javascript', APP_SCRIPT];
  const [, directory = '', kind = '', size = Infinity, n] = /^(\/([a-z]+)(?:-(\d+))?)\/(\d+)$/.exec(pathname) ?? [];
  if (kind === 'api') return ['application/json', JSON.stringify(getProduct(Number(n)))];
  if (!Object.hasOwn(PAGES, kind)) return undefined;
  // The links are absolute, because many corpus pages have a <base>.
  return ['text/html', PAGES[kind](Number(n), renderChildLinks(origin + directory, Number(n), Number(size)))];
}

export async function startSite() {
  const server = createServer((request, response) => {
    const url = new URL(request.url!, `http://${request.headers.host}`);
    if (url.pathname === '/sitemap.xml') return void writeSitemap(response, url.origin);
    const [type, body] = buildResponse(url) ?? [];
    if (!body) return void response.writeHead(404).end();
    const parts = [body].flat();
    response.writeHead(200, {
      'content-type': `${type}; charset=utf-8`,
      'content-length': parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0),
      'cache-control': /css|javascript/.test(type) ? 'max-age=3600' : 'no-store',
    });
    for (const part of parts) response.write(part);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, server };
}

if (import.meta.main) console.log((await startSite()).origin);
