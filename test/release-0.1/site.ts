// crawl-index.db, crawl-frontier.db and queue.sql.gz were written by release 0.1, which ran
//   gleaner crawl http://127.0.0.1:18431/0 --sitemap --delay 0 --per-host-concurrency 2 --field heading=css:h1
// on this site, once locally and once with --queue. /2 answered 500, and the process that fetched was killed while
// /sitemap.xml and /6 were loading.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buildPage, buildTreeSite } from '../crawl.ts';

/** The stored crawls contain this address. The port is below the ephemeral range. */
export const HOST = '127.0.0.1:18431';
export const PAGES = {
  ...buildTreeSite(13),
  '/3': buildPage('Page 3', ['/10', '/11', '/12', '/manual.pdf', '/1']),
  '/orphan': buildPage('Orphan'),
};

/** `intercept` may answer a request itself, and then returns true. */
export async function startReleaseSite(intercept = (_path, _response) => false) {
  const paths: string[] = [];
  const server = createServer(({ url: path }, response) => {
    paths.push(path);
    if (intercept(path, response)) return;
    const body = path === '/sitemap.xml' ? `http://${HOST}/orphan` : PAGES[path];
    response.writeHead(body ? 200 : 404, { 'content-type': 'text/html' }).end(body);
  });
  await once(server.listen(Number(HOST.split(':')[1]), '127.0.0.1'), 'listening');
  return { paths, [Symbol.asyncDispose]: () => (server.closeAllConnections(), server[Symbol.asyncDispose]()) };
}
