import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import type { Routes } from '../src/interfaces/test/site.ts';
import { setUp } from './gleaner.ts';

/** Builds an HTML page with a title, extra markup and links. */
export function buildPage(title: string, links: string[] = [], body = '') {
  const anchors = links.map((href) => `<a href="${href}">link</a>`).join(' ');
  return `<!doctype html><title>${title}</title><main><h1>${title}</h1>${body}<p>${anchors}</p></main>`;
}

/** Builds the routes of `count` pages, /0 to /count-1, each of which links to three children. */
export function buildTreeSite(count: number): Routes {
  const getChildren = (n: number) => [1, 2, 3].map((k) => 3 * n + k).filter((child) => child < count);
  const pages = Array.from({ length: count }, (_, n) => [`/${n}`, buildPage(`Page ${n}`, getChildren(n).map(String))]);
  return Object.fromEntries(pages);
}

/** Extends `setUp` with a `crawl` that starts at a path of the site, with `delay` 0. */
export async function setUpCrawl(routes: Routes = {}, options = {}) {
  const context = await setUp(routes, options);
  const buildParams = (path: string, params = {}) => ({ start: context.site.url(path), delay: 0, ...params });
  const crawl = (path: string, params = {}, call = {}) => context.gleaner.crawl(buildParams(path, params), call);
  return { ...context, paramsAt: buildParams, crawl };
}

export const getPaths = (rows: { url: string }[]) => rows.map(({ url }) => url.replace(/^https?:\/\/[^/]+/, ''));

export function readTable(path: string) {
  const text = readFileSync(path, 'utf8');
  if (path.endsWith('.csv')) return parse(text, { bom: true, columns: true });
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
