// Build plugins that keep code out of start-up until it is needed.
import { basename } from 'node:path';
import { createRequire } from 'node:module';
import { build } from 'rolldown';
import type { Rolldown } from 'tsdown';
import manifest from '../../package.json' with { type: 'json' };
import { separatelyBundledIds } from './licences.ts';

/** Importing a built-in module as ESM loads all its lazy parts: for node:http, a second copy of undici. */
export const lazyBuiltins: Rolldown.Plugin = {
  name: 'lazy-builtins',
  renderChunk: (code, { fileName }) =>
    fileName.endsWith('.d.ts')
      ? null
      : code.replace(
          /^import (?:([\w$]+),? )?(\{[^}]*\})? ?from ("node:[\w/]+");$/gm,
          (_, defaultName: string | undefined, names: string | undefined, module: string) =>
            [defaultName, names?.replaceAll(' as ', ': ')]
              .filter(Boolean)
              .map((binding) => `const ${binding} = globalThis.process.getBuiltinModule(${module});`)
              .join(' '),
        ),
};

/** undici loads node:http2 with its client, although only an HTTP/2 connection needs it. Its version is pinned. */
export const lazyHttp2: Rolldown.Plugin = {
  name: 'lazy-http2',
  transform: {
    filter: { id: /undici.lib.dispatcher.client\.js$/ },
    handler(code) {
      const eagerImport = "const connectH2 = require('./client-h2.js')";
      if (!code.includes(eagerImport)) this.error(`undici's client.js no longer contains ${eagerImport}.`);
      return code.replace(eagerImport, "const connectH2 = (...args) => require('./client-h2.js')(...args)");
    },
  },
};

const REQUIRE_CALL = /(?<=\brequire\(|createRequire\(import\.meta\.url\)\()['"]([\w@/.-]+)['"](?=\))/g;

/**
 * Bundles each development dependency that the sources load synchronously into a CommonJS file of its own. An ES module
 * would break under loaders that transform what is required, such as Playwright Test's.
 */
export const lazyRequires: Rolldown.Plugin = {
  name: 'lazy-requires',
  transform: {
    filter: { id: { include: /src.*\.ts$/, exclude: /node_modules/ }, code: 'createRequire' },
    async handler(code) {
      const names = new Set<string>(
        code
          .matchAll(REQUIRE_CALL)
          .map(([, name]) => name!)
          .filter(isBundled),
      );
      for (const name of names) {
        const input = createRequire(import.meta.url).resolve(name);
        const { output } = await build({
          input,
          platform: 'node',
          write: false,
          output: { format: 'cjs', minify: { compress: false, mangle: { keepNames: true } } },
        });
        for (const id of output[0].moduleIds) separatelyBundledIds.add(id);
        this.emitFile({ type: 'asset', fileName: `${name}.cjs`, source: output[0].code });
      }
      return code.replace(REQUIRE_CALL, (literal, name: string) => (names.has(name) ? `'./${name}.cjs'` : literal));
    },
  },
};

function isBundled(name: string): boolean {
  return name in manifest.devDependencies && !(name in manifest.peerDependencies);
}

/** Modules that libraries `require` inside a function that few runs call: fallback parsers, HTTP/2, CJK tables. */
const RARELY_REQUIRED =
  /(?:milo\/(?:no-)?simd\.js|llhttp-wasm\.js|client-h2\.js|web\/fetch\/(?:body\.js|formdata)|web\/webidl|multi-byte\.encodings\.json)$/;
const DEFERRED_PREFIX = '\0deferred:';

/** Moves each of those modules to a chunk that the library's own `require` call loads. */
export const lazyLibraryModules: Rolldown.Plugin = {
  name: 'lazy-library-modules',
  resolveId: {
    filter: { id: [RARELY_REQUIRED, new RegExp(`^${DEFERRED_PREFIX}`)] },
    async handler(source, importer, { kind }) {
      if (source.startsWith(DEFERRED_PREFIX)) return source;
      if (kind !== 'require-call' || !/undici.lib.(?:core|dispatcher)|@exodus/.test(importer ?? '')) return null;
      const { id } = (await this.resolve(source, importer, { kind }))!;
      const fileName = `deferred-${basename(source).replace(/\.js(?:on)?$/, '')}.js`;
      this.emitFile({ type: 'chunk', id: `${DEFERRED_PREFIX}${id}.mjs`, fileName, preserveSignature: 'strict' });
      return { id: `./${fileName}`, external: true };
    },
  },
  load: {
    filter: { id: new RegExp(`^${DEFERRED_PREFIX}`) },
    handler(id) {
      const path = JSON.stringify(id.slice(DEFERRED_PREFIX.length, -'.mjs'.length));
      return `import library from ${path}; export { library as 'module.exports' };`;
    },
  },
};

/** undici only calls `assert(value, message)`, so node:assert need not load until an assertion fails. */
export const lazyAssert: Rolldown.Plugin = {
  name: 'lazy-assert',
  transform: {
    filter: { id: /undici.lib.*\.js$/, code: { include: 'node:assert', exclude: /\bassert\.\w/ } },
    handler: (code) =>
      code.replace(
        "const assert = require('node:assert')",
        "const assert = (value, message) => { if (!value) require('node:assert')(value, message) }",
      ),
  },
};

/**
 * V8's default budget has the first response start an optimizing compilation of undici's WebAssembly parser, which the
 * process awaits before it exits. The larger budget postpones it until the parser is hot. An instance copies the budget
 * when it is created. The default is then restored, because V8 rejects cached code while a flag differs.
 */
export const lazyParserOptimization: Rolldown.Plugin = {
  name: 'lazy-parser-optimization',
  transform: {
    filter: { id: /undici.lib.dispatcher.client-h1\.js$/ },
    handler(code) {
      const instantiation = 'llhttpInstance = lazyllhttp()';
      if (!code.includes(instantiation)) this.error(`undici's client-h1.js no longer contains ${instantiation}.`);
      const setBudget = (budget: number): string =>
        `require('node:v8').setFlagsFromString('--wasm-tiering-budget=${budget}')`;
      return code.replace(instantiation, `try { ${setBudget(2e9)}; ${instantiation} } finally { ${setBudget(13e6)} }`);
    },
  },
};
