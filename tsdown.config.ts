import { defineConfig } from 'tsdown';
import { disambiguateTypeboxNames } from './scripts/build/declarations.ts';
import {
  lazyAssert,
  lazyBuiltins,
  lazyHttp2,
  lazyLibraryModules,
  lazyParserOptimization,
  lazyRequires,
} from './scripts/build/lazy-loading.ts';
import { writeLicences } from './scripts/build/licences.ts';
import { copyVendoredFiles, minifyLibraries, removeStaleChunks } from './scripts/build/output.ts';

/**
 * Each file costs a millisecond to load, so these modules and all that they import go into one file for each name.
 * A crawl's worker threads need only the first.
 */
const CHUNKS = [
  {
    name: 'reading',
    priority: 2,
    test: /src.(page.page|network.(response|request)|extract.(classification.classify-page|links|metadata.metadata|write.format))\.ts$/,
  },
  { name: 'fetching', priority: 1, test: /src.tools.(runtime|call|source|parameters)\.ts$/ },
  // Large libraries are kept apart from our code, so that they are minified.
  { name: 'mcp-library', test: /node_modules.@modelcontextprotocol/ },
  { name: 'postgres-library', test: /node_modules.pg(-boss)?[/\\]/ },
];

export default defineConfig({
  entry: {
    gleaner: 'src/interfaces/cli/main.ts',
    index: 'src/index.ts',
    test: 'src/interfaces/test/index.ts',
    site: 'src/interfaces/test/site.ts',
    pi: 'src/interfaces/pi/extension.ts',
    'read-worker': 'src/crawl/read-worker.ts',
  },
  platform: 'node',
  fixedExtension: false,
  dts: { entry: ['src/index.ts', 'src/interfaces/test/index.ts', 'src/interfaces/test/site.ts'] },
  // TypeScript loads Node's types only when asked to.
  banner: { dts: '/// <reference types="node" />' },
  checks: { bundlerTimings: false },
  clean: false,
  plugins: [
    lazyBuiltins,
    lazyHttp2,
    lazyAssert,
    lazyLibraryModules,
    lazyParserOptimization,
    lazyRequires,
    minifyLibraries,
    disambiguateTypeboxNames,
    writeLicences,
    removeStaleChunks,
    copyVendoredFiles,
  ],
  outputOptions: { comments: { legal: true, annotation: false, jsdoc: false }, codeSplitting: { groups: CHUNKS } },
  // Development dependencies are bundled, which keeps the install small and start-up fast.
  deps: { onlyBundle: false },
});
