import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startSite } from '../../src/interfaces/test/site.ts';
import { ITEMS } from '../../test/shops/catalog.ts';
import type { BenchmarkSite } from './benchmark-site.ts';

const VUE_APP = `<!doctype html><title>Shop</title><div id=app><router-view /></div>
<script src=/vue.js></script><script src=/vue-router.js></script><script>
const component = {
  data: () => ({ product: null }),
  async created() { this.product = (await (await fetch('/api/products?id=' + this.$route.params.id)).json()).data[0]; },
  template: '<article v-if=product><h1>{{ product.title }}</h1><b>{{ (product.amount / 100).toFixed(2) }}</b> by <i>{{ product.maker.name }}</i></article>',
};
const history = location.hash ? VueRouter.createWebHashHistory() : VueRouter.createWebHistory();
Vue.createApp({}).use(VueRouter.createRouter({ history, routes: [{ path: '/product/:id', component }] })).mount('#app');
</script>`;

/** Starts a server on a free port, and gives its origin once it answers. */
async function startServer(stack: AsyncDisposableStack, cwd: string, buildCommand: (port: string) => string[]) {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const port = String((probe.address() as AddressInfo).port);
  await probe[Symbol.asyncDispose]();
  const [command, ...args] = buildCommand(port);
  const child = spawn(command!, args, {
    cwd,
    stdio: 'ignore',
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1', HOST: '127.0.0.1', PORT: port },
  });
  stack.defer(async () => {
    if (child.kill()) await once(child, 'exit');
  });
  const origin = `http://127.0.0.1:${port}`;
  while (!(await fetch(origin).catch(() => undefined))) {
    if (child.exitCode !== null) throw new Error(`${command} ${args.join(' ')} ended before it served.`);
    await sleep(200);
  }
  return origin;
}

const createTemporaryDirectory = (stack: AsyncDisposableStack) =>
  stack.use(mkdtempDisposableSync(join(tmpdir(), 'gleaner-app-'))).path;

function createNextSite(
  directory: string,
  name: string,
  path: (item: (typeof ITEMS)[number]) => string,
  more = {},
): BenchmarkSite {
  return {
    name: `Next.js, ${name}`,
    isReal: true,
    ...more,
    async start(stack) {
      const origin = await startServer(stack, directory, (port) => [
        process.execPath,
        'node_modules/next/dist/bin/next',
        'start',
        '-H',
        '127.0.0.1',
        '-p',
        port,
      ]);
      return ITEMS.map((item) => ({
        url: origin + path(item),
        expected: { name: item.name, price: item.price, brand: item.brand, stock: item.stock },
      }));
    },
  };
}

function createNuxtSite(
  directory: string,
  name: string,
  pages: { path: string; expected: Record<string, unknown> }[],
): BenchmarkSite {
  return {
    name: `Nuxt, ${name}`,
    isReal: true,
    async start(stack) {
      const origin = await startServer(stack, directory, () => [process.execPath, '.output/server/index.mjs']);
      return pages.map(({ path, expected }) => ({ url: origin + path, expected }));
    },
  };
}

function createVueSite(directory: string, name: string, prefix: string, more = {}): BenchmarkSite {
  const script = (name: string) => ({
    body: readFileSync(join(directory, `node_modules/${name}/dist/${name}.global.prod.js`)),
    headers: { 'content-type': 'text/javascript', 'cache-control': 'max-age=3600' },
  });
  return {
    name: `Vue, ${name}`,
    isReal: true,
    ...more,
    async start(stack) {
      const site = stack.use(
        await startSite({ '*': VUE_APP, '/vue.js': script('vue'), '/vue-router.js': script('vue-router') }),
      );
      for (const { id, name, cents, brand } of ITEMS)
        site.route({
          [`/api/products?id=${id}`]: { json: { data: [{ id, title: name, amount: cents, maker: { name: brand } }] } },
        });
      return ITEMS.map(({ id, name, price, brand }) => ({
        url: site.url(`${prefix}/product/${id}`),
        expected: { name, price, brand },
      }));
    },
  };
}

const verdaccio: BenchmarkSite = {
  name: 'Verdaccio',
  isReal: true,
  nameSelector: '[data-testid=sidebar] h6',
  async start(stack) {
    const directory = createTemporaryDirectory(stack);
    const config = {
      storage: './storage',
      uplinks: {},
      web: { gravatar: false, rateLimit: { max: 1e6 } },
      packages: { '**': { access: '$all', publish: '$all' } },
    };
    writeFileSync(join(directory, 'config.yaml'), JSON.stringify(config));
    const main = join(import.meta.dirname, '../../node_modules/verdaccio/bin/verdaccio');
    const origin = await startServer(stack, directory, (port) => [
      process.execPath,
      main,
      '-c',
      'config.yaml',
      '-l',
      `127.0.0.1:${port}`,
    ]);
    const pages = [];
    for (const [index, item] of ITEMS.entries()) {
      const name = index === 5 ? `@shop/${item.slug}` : item.slug;
      const expected = {
        name,
        version: `1.${index}.${item.stock}`,
        description: `Draws a ${item.name}`,
        license: ['MIT', 'ISC'][index % 2],
        author: item.brand,
      };
      const file = `${item.slug}-${expected.version}.tgz`;
      const versions = {
        [expected.version]: {
          ...expected,
          author: { name: expected.author },
          dist: { tarball: `${origin}/${name}/-/${file}` },
        },
      };
      const body = JSON.stringify({
        name,
        readme: '# Usage',
        'dist-tags': { latest: expected.version },
        versions,
        _attachments: { [file]: { data: 'AAAA', length: 3 } },
      });
      const response = await fetch(`${origin}/${name.replace('/', '%2f')}`, {
        method: 'PUT',
        body,
        headers: { 'content-type': 'application/json' },
      });
      if (!response.ok) throw new Error(`Verdaccio refused ${name}: ${await response.text()}`);
      pages.push({ url: `${origin}/-/web/detail/${name}`, expected });
    }
    return pages;
  },
};

const dokuwiki: BenchmarkSite = {
  name: 'DokuWiki',
  isReal: true,
  async start(stack) {
    const directory = createTemporaryDirectory(stack);
    cpSync('/usr/share/dokuwiki', directory, { recursive: true, dereference: true });
    cpSync('/etc/dokuwiki', join(directory, 'conf'), { recursive: true, filter: (path) => !path.endsWith('auth.php') });
    // Debian's preload.php points at /etc.
    rmSync(join(directory, 'inc/preload.php'));
    for (const name of 'pages attic cache index locks log media media_attic media_meta meta tmp'.split(' '))
      mkdirSync(join(directory, 'data', name), { recursive: true });
    writeFileSync(
      join(directory, 'conf/local.php'),
      `<?php $conf['savedir'] = '${directory}/data'; $conf['useacl'] = 0; $conf['updatecheck'] = 0;`,
    );
    for (const { slug, name, colour, brand, weight, sku } of ITEMS) {
      const rows = Object.entries({ Colour: colour, Brand: brand, Weight: weight && `${weight} kg` }).flatMap(
        ([label, value]) => (value ? `^ ${label} | ${value} |` : []),
      );
      writeFileSync(
        join(directory, `data/pages/${slug}.txt`),
        `====== ${name} ======\n${rows.join('\n')}\n\n===== Ordering =====\n  * **Code:** ${sku}\n  * See [[oak-stool]]\n`,
      );
    }
    const origin = await startServer(stack, directory, (port) => [
      'php',
      '-d',
      `session.save_path=${directory}/data/tmp`,
      '-S',
      `127.0.0.1:${port}`,
    ]);
    return ITEMS.map(({ slug, name, brand, weight, sku }) => ({
      url: `${origin}/doku.php?id=${slug}`,
      expected: { name, brand, weight, sku },
    }));
  },
};

export function createAppSites(root: string): BenchmarkSite[] {
  const [nextShop, nuxtShop] = [join(root, 'next'), join(root, 'nuxt')];
  const items = ITEMS.map(({ name, price }) => ({ name, price }));
  return [
    dokuwiki,
    verdaccio,
    createNextSite(nextShop, 'pages router', ({ id }) => `/item/${id}`),
    createNextSite(nextShop, 'app router', ({ slug }) => `/goods/${slug}`),
    createNextSite(nextShop, 'drawn in the browser', ({ id }) => `/live/${id}`, { nameSelector: 'h1' }),
    createVueSite(nuxtShop, 'history routes', '', { nameSelector: 'h1' }),
    createVueSite(nuxtShop, 'hash routes', '/#'),
    createNuxtSite(
      nuxtShop,
      'products',
      ITEMS.map(({ slug, name, price, brand }) => ({ path: `/product/${slug}`, expected: { name, price, brand } })),
    ),
    createNuxtSite(nuxtShop, 'lists', [
      { path: '/category/home', expected: { items } },
      { path: '/category/gifts', expected: { items: items.toReversed() } },
    ]),
  ];
}
