// Bundles the apps in src/ with their real frameworks, and serves them on loopback. As a program, it prints its origin.
import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { getProduct } from '../site.ts';

export const TABLE_ROWS = Array.from({ length: 237 }, (_, index) => getProduct(index));

const ENTRY_FILES = {
  react: 'react.jsx',
  vue: 'vue.js',
  'vue-hash': 'vue.js',
  angular: 'angular.js',
  datatables: 'datatables.js',
  'ag-grid': 'ag-grid.js',
  cookieconsent: 'cookieconsent.js',
};

const bundles = new Map<string, Promise<string>>();

/** Installs the frameworks on first use. */
export function bundleApp(name: string): Promise<string> {
  return bundles.getOrInsertComputed(name, async () => {
    const cwd = import.meta.dirname;
    if (!existsSync(join(cwd, 'node_modules'))) execSync('npm ci --ignore-scripts', { cwd, stdio: 'inherit' });
    const { build } = await import('rolldown');
    const define = { 'process.env.NODE_ENV': '"production"', __VUE_PROD_DEVTOOLS__: 'false', ngDevMode: 'false' };
    const input = join(cwd, 'src', ENTRY_FILES[name]);
    const options = { input, cwd, tsconfig: false, write: false, logLevel: 'silent', transform: { define } } as const;
    return (await build({ ...options, output: { minify: true, format: 'iife' } })).output[0].code;
  });
}

/** The server-side protocol of DataTables. */
function queryTable(query: URLSearchParams) {
  const rows = TABLE_ROWS.filter(({ name }) => name.includes(query.get('search[value]') ?? ''));
  const start = Number(query.get('start'));
  const data = rows.slice(start, start + Number(query.get('length')));
  return { draw: Number(query.get('draw')), recordsTotal: TABLE_ROWS.length, recordsFiltered: rows.length, data };
}

async function getResource({ pathname, searchParams }: URL): Promise<[type: string, body: string] | undefined> {
  const [, directory = '', name = ''] = pathname.split('/');
  if (pathname === '/api/table') return ['application/json', JSON.stringify(queryTable(searchParams))];
  if (directory === 'api') return ['application/json', JSON.stringify(getProduct(Number(name)))];
  if (directory === 'bundles') return ['text/javascript', await bundleApp(name)];
  if (!Object.hasOwn(ENTRY_FILES, directory)) return undefined;
  const stylesheet = join(import.meta.dirname, 'node_modules/vanilla-cookieconsent/dist/cookieconsent.css');
  const style = directory === 'cookieconsent' ? `<style>${readFileSync(stylesheet, 'utf8')}</style>` : '';
  const base = directory === 'angular' ? '<base href="/">' : '';
  const body = `<app-root></app-root><script src="/bundles/${directory}"></script>`;
  return ['text/html', `<!doctype html><title>Lamp shop</title>${base}${style}${body}`];
}

export async function startAppServer() {
  const server = createServer((request, response) => {
    void getResource(new URL(request.url!, 'http://localhost')).then((resource) => {
      if (!resource) return response.writeHead(404).end();
      const [type, body] = resource;
      response.setHeader('content-type', `${type}; charset=utf-8`);
      return response.setHeader('cache-control', type === 'text/javascript' ? 'max-age=3600' : 'no-store').end(body);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, server };
}

if (import.meta.main) console.log((await startAppServer()).origin);
