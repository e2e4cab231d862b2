// Builds and serves the apps that run.ts reads. Each serves /VARIANT/ID for every product.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startSite } from '../../src/interfaces/test/site.ts';
import { findFreePort, startServer } from '../software/instance.ts';
import { loadProduct, PRODUCTS } from './apps/catalog.js';

export interface App {
  name: string;
  variants: string[];
  /** Resolves to the origin. */
  start(stack: AsyncDisposableStack, directory: string): Promise<string>;
}

const ENV = { NEXT_TELEMETRY_DISABLED: '1', NUXT_TELEMETRY_DISABLED: '1', npm_config_update_notifier: 'false' };

/** Installs `packages` and runs `buildCommand` in a subdirectory, once. Returns its path. */
function buildApp(directory: string, name: string, packages: string[], buildCommand?: string[]): string {
  const cwd = join(directory, name);
  const marker = join(cwd, '.built');
  if (existsSync(marker)) return cwd;
  const run = (command: string, args: string[]) =>
    execFileSync(command, args, { cwd, stdio: ['ignore', 2, 2], env: { ...process.env, ...ENV } });
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "private": true, "type": "module" }');
  run('npm', ['install', '--no-audit', '--no-fund', ...packages]);
  if (buildCommand) {
    cpSync(join(import.meta.dirname, 'apps', name), cwd, { recursive: true });
    cpSync(join(import.meta.dirname, 'apps/catalog.js'), join(cwd, 'catalog.js'));
    run('npx', buildCommand);
  }
  writeFileSync(marker, '');
  return cwd;
}

async function startNodeServer(stack: AsyncDisposableStack, cwd: string, [script, ...args]: string[]): Promise<string> {
  const port = await findFreePort();
  const command = [process.execPath, join(cwd, script!), ...args];
  await startServer(stack, command, { host: '127.0.0.1', port }, { ...ENV, HOST: '127.0.0.1', PORT: String(port) });
  return `http://127.0.0.1:${port}`;
}

const createReviewList = ({ reviews }) => `<ul>${reviews.map((text) => `<li class=review>${text}</li>`).join('')}</ul>`;

/** Serves pages whose `price` and `reviews` markup a library completes. `files` are served from its package. */
async function startLibrarySite(stack: AsyncDisposableStack, head: string, files: string, createParts) {
  const site = await startSite({
    '*': async ({ path }) => {
      const [, variant, id] = path.split('/');
      if (variant === 'lib')
        return { headers: { 'content-type': 'text/javascript' }, body: readFileSync(join(files, path.slice(5))) };
      const product = PRODUCTS[Number(id)];
      if (!product) return { status: 404 };
      if (variant === 'api') return { json: await loadProduct(id) };
      if (variant === 'price') return (await loadProduct(id)).price;
      if (variant === 'reviews') return createReviewList(await loadProduct(id));
      const { price = `<p class=price>${product.price}</p>`, reviews = createReviewList(product) } =
        createParts(product)[variant!];
      const details = product.paragraphs.map((text) => `<p>${text}</p>`).join('');
      return `<!doctype html><html lang=en><title>${product.name}</title>${head}<main><article><h1>${product.name}</h1><h2>Price</h2>${price}<h2>Details</h2>${details}<h2>Reviews</h2>${reviews}</article></main>`;
    },
  });
  return new URL(stack.use(site).url()).origin;
}

const SHOELACE_COMPONENTS = ['format-number', 'include', 'card', 'badge'];

export const APPS: App[] = [
  {
    name: 'Next.js',
    variants: ['static', 'streamed', 'stale', 'lazy'],
    start: (stack, directory) =>
      startNodeServer(stack, buildApp(directory, 'next', ['next', 'react', 'react-dom'], ['next', 'build']), [
        'node_modules/next/dist/bin/next',
        'start',
        join(directory, 'next'),
        '-H',
        '127.0.0.1',
      ]),
  },
  {
    name: 'Nuxt',
    variants: ['static', 'shell', 'stale', 'lazy'],
    start: (stack, directory) =>
      startNodeServer(stack, buildApp(directory, 'nuxt', ['nuxt', 'vue', 'vue-router'], ['nuxt', 'build']), [
        '.output/server/index.mjs',
      ]),
  },
  {
    name: 'SvelteKit',
    variants: ['static', 'streamed', 'stale', 'lazy'],
    start(stack, directory) {
      const packages = ['@sveltejs/kit', '@sveltejs/adapter-node', '@sveltejs/vite-plugin-svelte', 'svelte', 'vite'];
      return startNodeServer(stack, buildApp(directory, 'sveltekit', packages, ['vite', 'build']), ['build/index.js']);
    },
  },
  {
    name: 'htmx',
    variants: ['static', 'stale', 'lazy'],
    start: (stack, directory) =>
      startLibrarySite(
        stack,
        '<script src=/lib/htmx.min.js></script>',
        join(buildApp(directory, 'htmx', ['htmx.org']), 'node_modules/htmx.org/dist'),
        ({ id, listPrice }) => ({
          static: {},
          stale: { price: `<p class=price hx-get=/price/${id} hx-trigger=load>${listPrice}</p>` },
          lazy: { reviews: `<div hx-get=/reviews/${id} hx-trigger=load></div>` },
        }),
      ),
  },
  {
    name: 'Shoelace',
    variants: ['static', 'shadow', 'lazy'],
    start: (stack, directory) =>
      startLibrarySite(
        stack,
        SHOELACE_COMPONENTS.map((name) => `<script type=module src=/lib/components/${name}/${name}.js></script>`).join(
          '',
        ),
        join(
          buildApp(directory, 'shoelace', ['@shoelace-style/shoelace']),
          'node_modules/@shoelace-style/shoelace/cdn',
        ),
        (product) => ({
          static: { reviews: `<sl-card>${createReviewList(product)}</sl-card>` },
          shadow: {
            price: `<p class=price><sl-format-number type=currency currency=USD value=${product.price.slice(1)}></sl-format-number></p>`,
          },
          lazy: { reviews: `<sl-include src=/reviews/${product.id}></sl-include>` },
        }),
      ),
  },
];
