import { defineConfig } from 'oxlint';

/** A directory of src/ may import only from later layers. */
const LAYERS = [
  ['interfaces'],
  ['tools'],
  ['crawl', 'learn'],
  ['manifest'],
  ['fetch'],
  ['http', 'browser'],
  ['network'],
  ['session'],
  ['extract'],
  ['page'],
  ['store', 'model'],
  ['core'],
];

/** Some layer names are also subdirectory names, so an import is matched by how far it must climb to reach src/. */
const MAX_DIRECTORY_DEPTH = 4;

const layerOverrides = LAYERS.flatMap((layer, layerIndex) =>
  layer.flatMap((directory) => {
    const forbidden = LAYERS.slice(0, layerIndex + 1)
      .flat()
      .filter((name) => name !== directory);
    return Array.from({ length: forbidden.length > 0 ? MAX_DIRECTORY_DEPTH : 0 }, (_, depth) => {
      const regex = `^(\\.\\./){${depth + 1}}(${forbidden.join('|')})/`;
      const patterns = [{ regex, message: 'See the import order in docs/architecture.md.' }];
      return {
        files: [`src/${directory}/${'*/'.repeat(depth)}*.ts`],
        rules: { 'no-restricted-imports': ['error', { patterns }] },
      };
    });
  }),
);

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import'],
  categories: { correctness: 'error' },
  options: { typeAware: true },
  rules: {
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'typescript/no-explicit-any': 'error',
    'typescript/explicit-module-boundary-types': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    eqeqeq: ['error', 'smart'],
    'prefer-const': 'error',
    'no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_', varsIgnorePattern: '^_' }],
  },
  overrides: [
    ...layerOverrides,
    { files: ['**/*.test.ts'], rules: { 'no-restricted-imports': 'off' } },
    {
      files: ['**/*.test.ts', 'e2e/**', 'bench/**', 'test/**', 'demo/**', 'src/tools/index.ts'],
      rules: { 'typescript/explicit-module-boundary-types': 'off' },
    },
  ],
});
