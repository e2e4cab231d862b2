import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test as base } from '@playwright/test';
import { createGleaner } from '../src/index.ts';
import { startSite } from '../src/interfaces/test/site.ts';

const COMMAND = join(import.meta.dirname, '../src/interfaces/cli/main.ts');

/** A site, a Gleaner that may reach it, and its three directories. In a manifest's text, SITE is the site's origin. */
async function createProject(root: string) {
  const site = await startSite();
  const other = await startSite({ '*': { json: { secret: true } } });
  const env = { GLEANER_HOME: join(root, 'home'), PI_SCRAPER_STORAGE_ROOT: join(root, 'user') };
  process.env.PI_SCRAPER_STORAGE_ROOT = env.PI_SCRAPER_STORAGE_ROOT;
  const cwd = join(root, 'project');
  const directories = {
    project: join(cwd, '.pi/scraper/verticals'),
    user: join(root, 'user/verticals'),
    home: env.GLEANER_HOME,
  };
  mkdirSync(cwd, { recursive: true });
  const gleaner = createGleaner({ home: env.GLEANER_HOME, cwd, allowPrivate: [site.host, other.host] });
  const writeFile = (directory: keyof typeof directories, name: string, content: string | Buffer) => {
    const path = join(directories[directory], name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content.replaceAll('SITE', site.url('')) : content);
    return path;
  };
  const defineManifest = (body: string) =>
    writeFile(
      'project',
      'm.yaml',
      `name: m\ndescription: Test\nurlPatterns: ["SITE/item/:id+"]\n${body.replace(/^ {4}/gm, '')}`,
    );
  const runManifest = (path = '/item/7', params = {}) =>
    gleaner.extract({ extractor: 'm', url: site.url(path), ...params });
  const extractData = async (path?: string) => (await runManifest(path)).data.data;
  const crawlRows = (params = {}) =>
    Array.fromAsync(gleaner.crawlRows({ start: site.url('/item/7'), extractor: 'm', delay: 0, ...params }));
  const runCommand = (...args: string[]) =>
    new Promise<{ code: unknown; json: unknown }>((resolve) => {
      execFile(process.execPath, [COMMAND, ...args], { cwd, env: { ...process.env, ...env } }, (error, stdout) =>
        resolve({ code: error?.code ?? 0, json: JSON.parse(stdout) }),
      );
    });
  return {
    site,
    other,
    cwd,
    crawlRows,
    gleaner,
    directories,
    writeFile,
    defineManifest,
    runManifest,
    extractData,
    runCommand,
  };
}

export const test = base.extend<{ project: Awaited<ReturnType<typeof createProject>> }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
  project: async ({}, use, { outputDir }) => {
    const project = await createProject(outputDir);
    await use(project);
    await Promise.all([project.gleaner, project.site, project.other].map((part) => part[Symbol.asyncDispose]()));
  },
});
