// Follows each page of the manual from top to bottom. A fence's info string says what to do with its block:
// `sh` and `ts` run unless marked `no-run` or about this repository, `title=FILE` is saved, `url=PATH` is served,
// `output` is the exact output of the block before it, and `json` is a part of that output.
import { execFile } from 'node:child_process';
import { chmodSync, existsSync, globSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { createShopRoutes, TUTORIAL_PORT } from '../demo/shop.ts';
import { expect, skipUnlessInstalled, test } from './browser-support.ts';
import { SHOP } from './docs-shop.ts';

const ROOT = join(import.meta.dirname, '..');
const PAGES = globSync(['*.md', 'docs/*.md', 'skills/**/*.md'], { cwd: ROOT });

const readPage = (page: string) => readFileSync(join(ROOT, page), 'utf8');
const parseCodeBlocks = (page: string) =>
  [...readPage(page).matchAll(/^```(\w*)(.*)\n([^]*?)^```/gm)].map(([, language, info, code]) => ({
    language,
    info,
    code,
  }));
const isRunnable = ({ language, info, code }) =>
  /^(sh|ts)$/.test(language) && !/no-run|bench\b|^npm /m.test(info + code);

// The reference's examples are the ones in --help, and stand alone.
for (const page of PAGES.filter((page) => !/reference|SKILL/.test(page) && parseCodeBlocks(page).some(isRunnable))) {
  test(`the examples of ${page} run`, async ({ site, project }) => {
    if (readPage(page).includes('| jq')) skipUnlessInstalled('/usr/bin/jq');
    site.route(readPage(page).includes(`:${TUTORIAL_PORT}`) ? createShopRoutes() : SHOP);
    const { directory } = project;
    mkdirSync(join(directory, 'node_modules'));
    symlinkSync(ROOT, join(directory, 'node_modules/web-gleaner'));
    project.write('package.json', '{ "type": "module" }');
    project.write('bin/gleaner', `#!/bin/sh\nexec "${process.execPath}" "${ROOT}/dist/gleaner.js" "$@"`);
    chmodSync(join(directory, 'bin/gleaner'), 0o755);
    const { TEST_WORKER_INDEX: _, ...outer } = process.env;
    const env = {
      ...outer,
      PATH: `${directory}/bin:${outer.PATH}`,
      GLEANER_HOME: directory,
      GLEANER_ALLOW_PRIVATE: site.host,
    };
    const run = async (program: string, ...words: string[]) =>
      (await promisify(execFile)(program, words, { cwd: directory, env })).stdout;

    let output: string | undefined;
    for (const block of parseCodeBlocks(page)) {
      const code = block.code
        .replaceAll('https://shop.example', site.url(''))
        .replaceAll(`127.0.0.1:${TUTORIAL_PORT}`, site.host);
      const [, key, name] = /(title|url)=(\S+)/.exec(block.info) ?? [];
      if (key === 'title') project.write(name, code);
      else if (key === 'url') site.route({ [name]: code });
      else if (/\boutput\b/.test(block.info))
        expect(output?.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')).toBe(code);
      else if (block.language === 'json' && output) expectWithin(output, JSON.parse(code));
      output = undefined;
      if (!isRunnable(block)) continue;
      if (block.language === 'sh') output = await run('bash', '-eo', 'pipefail', '-c', code);
      else if (code.includes('web-gleaner/test')) {
        const { launchOptions } = test.info().project.use;
        project.write('playwright.config.js', `export default ${JSON.stringify({ use: { launchOptions } })}`);
        project.write('example.spec.ts', code);
        expect(await run(process.execPath, join(ROOT, 'node_modules/playwright/cli.js'), 'test')).toContain('1 passed');
      } else {
        project.write('example.ts', code);
        output = await run(process.execPath, 'example.ts');
      }
    }
  });
}

/** A page shows the last result whole, or its `data`, or a manifest's `data.data`. */
function expectWithin(output: string, shown: object) {
  const result = JSON.parse(output.slice(output.search(/^\{(?![^]*^\{)/m)));
  expect(
    [result, result.data, result.data?.data].findLast((part) => part && Object.keys(shown)[0] in part),
  ).toMatchObject(shown);
}

test('every link in the manual leads to a file and a heading', () => {
  const listAnchors = (page: string) =>
    [...readPage(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [
      ...readPage(page)
        .replace(/```[^]*?```|`[^`\n]*`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g),
    ]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !listAnchors(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});
