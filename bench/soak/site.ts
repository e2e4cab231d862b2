// The soak's site, in a process of its own: node bench/soak/site.ts http|browser PAGES
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { FAULTS } from '../../test/bad-servers.ts';

const KINDS = Object.keys(FAULTS);
/** Faults that a retry resolves. */
const TRANSIENT_FAULTS = ['reset', 'short', 'error'];

/** One page in twenty is faulty. In every other cycle, the transient faults occur only once. */
export function getFault(page: number): { kind: string; isTransient: boolean } | undefined {
  if (page % 20 !== 19) return undefined;
  const turn = Math.floor(page / 20);
  const kind = KINDS[turn % KINDS.length]!;
  return { kind, isTransient: TRANSIENT_FAULTS.includes(kind) && Math.floor(turn / KINDS.length) % 2 === 1 };
}

if (import.meta.main) {
  const [mode, pages] = process.argv.slice(2);
  const hasFailed = new Set<number>();
  const server = createServer(({ url = '' }, response) => {
    const page = Number(/^\/item\/(\d+)$/.exec(url)?.[1]);
    if (Number.isNaN(page)) return void response.writeHead(404).end();
    const fault = mode === 'http' ? getFault(page) : undefined;
    if (fault && !hasFailed.has(page)) {
      if (fault.isTransient) hasFailed.add(page);
      return FAULTS[fault.kind]![1](response);
    }
    // Each page has several ways to it, so that none lies only behind a faulty one.
    const next = [page + 1, page + 2, 2 * page + 1, 2 * page + 2].filter((other) => other < Number(pages));
    const links = next.map((other) => `<a href="/item/${other}">Item ${other}</a>`).join(' ');
    const content = `<h1>Item ${page}</h1><p>${'A lamp for the desk. '.repeat(200)}</p>${links}`;
    const body = mode === 'http' ? content : `<div id="root"></div><script>root.innerHTML = '${content}'</script>`;
    response.writeHead(200, { 'content-type': 'text/html', 'set-cookie': `seen${page % 500}=${page}; Path=/other` });
    response.end(`<!doctype html><title>Shop</title>${body}`);
  });
  server.listen(0, '127.0.0.1', () => console.log((server.address() as AddressInfo).port));
}
