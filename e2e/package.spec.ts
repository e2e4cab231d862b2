import { exec } from 'node:child_process';
import { existsSync, globSync, readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@playwright/test';
import { renderReference, REFERENCE_URL } from '../scripts/reference.ts';
import { ROOT, test, writeProjectFile } from '../test/agent.ts';

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

const PROGRAM = `
  import { createGleaner, GleanerError, type CrawlSummary } from 'web-gleaner';

  await using gleaner = createGleaner();
  const url = process.argv[2];
  const { data, mode } = await gleaner.extract({ url, selectors: { price: '.price' } });
  const prices: string[] = data.fields.price;
  // @ts-expect-error: only the fields that were asked for exist.
  data.fields.name;
  const { markdown } = (await gleaner.scrape({ url })).data;
  // @ts-expect-error: there is no such format.
  const refusal = await gleaner.scrape({ url, format: 'docx' }).catch((error) => error instanceof GleanerError && error.code);
  const summary: CrawlSummary = await gleaner.crawl({ start: url });
  console.log(JSON.stringify({ prices, mode, markdown, refusal, pages: summary.ok_pages }));`;

test('the tarball, installed in an empty directory, renders, lists the built-ins and has types', async ({
  site,
  directory,
  env,
}) => {
  test.slow();
  const run = async (command: string, cwd = directory) => {
    const { stdout } = await promisify(exec)(command, { cwd, env }).catch((error) => {
      throw new Error(`${error.message}${error.stdout}`);
    });
    return stdout.trim();
  };
  // The other tests are using dist/, so it is not built again.
  const tarball = await run(`npm pack --ignore-scripts --silent --pack-destination "${directory}"`, ROOT);
  // With our versions locked, npm finds everything in its cache. It drops what the package does not depend on.
  const { packages, lockfileVersion } = JSON.parse(read(ROOT, 'package-lock.json'));
  writeProjectFile(
    directory,
    'package-lock.json',
    JSON.stringify({ lockfileVersion, packages: { ...packages, '': {} } }),
  );
  writeProjectFile(directory, 'package.json', '{ "type": "module" }');
  await run(`npm install --prefer-offline --ignore-scripts --no-audit --no-fund ./${tarball}`);

  const scraped = JSON.parse(await run(`npx gleaner scrape ${site.url('/app')} --json`));
  expect(scraped).toMatchObject({ mode: 'browser', data: { markdown: '# Brass lamp\n\n49.00' } });
  const { extractors } = JSON.parse(await run('npx gleaner extract --action list')).data;
  const builtIns = globSync('verticals/*.yaml', { cwd: ROOT }).map((file) => basename(file, '.yaml'));
  expect(builtIns).toContain('npm');
  expect(extractors.map(({ name }) => name).sort()).toEqual(builtIns.sort());

  writeProjectFile(directory, 'program.ts', PROGRAM);
  await run(`"${join(ROOT, 'node_modules/.bin/tsc')}" --strict --noEmit program.ts`);
  expect(JSON.parse(await run(`node program.ts ${site.url('/app')}`))).toEqual({
    prices: ['49.00'],
    mode: 'browser',
    markdown: '# Brass lamp\n\n49.00',
    refusal: 'INPUT_INVALID',
    pages: 1,
  });

  const installed = join(directory, 'node_modules/web-gleaner');
  for (const file of [
    'schemas/manifest.schema.json',
    'skills/gleaner/SKILL.md',
    'dist/read-worker.js',
    'dist/vendor/pdfjs-dist/cmaps/UniJIS-UCS2-H.bcmap',
  ]) {
    expect(existsSync(join(installed, file)), file).toBe(true);
  }
  expect(read(installed, 'dist/THIRD-PARTY-LICENSES.md')).toContain('## undici');
  expect(globSync('node_modules/@earendil-works/*', { cwd: directory })).toEqual([]);
});

test('the build loads only declared packages, and every dependency is used', () => {
  const { dependencies, peerDependencies } = JSON.parse(read(ROOT, 'package.json'));
  const importedBy = (files: string[]) =>
    files
      .flatMap((file) => [
        ...read(ROOT, file).matchAll(
          /(?:^import .*|^\} from |\bimport\(|(?<![`'"])\brequire\(|url\)\()['"]([@\w][\w./:-]*)['"]/gm,
        ),
      ])
      .map(([, specifier]) => specifier.match(/^(@[^/]+\/)?[^/]+/)[0])
      .filter((name) => !isBuiltin(name));
  const declared = Object.keys({ ...dependencies, ...peerDependencies });
  expect(importedBy(globSync('dist/*.js', { cwd: ROOT })).filter((name) => !declared.includes(name))).toEqual([]);
  const used = importedBy(globSync('src/**/*.ts', { cwd: ROOT, exclude: ['**/*.test.ts'] }));
  expect(Object.keys(dependencies).filter((name) => !used.includes(name))).toEqual(['@types/node']);
});

test('docs/reference.md is current; "npm run reference" writes it', async () => {
  expect(readFileSync(REFERENCE_URL, 'utf8')).toBe(await renderReference());
});
