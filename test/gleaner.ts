import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createGleaner } from '../src/index.ts';
import { type Routes, startSite } from '../src/interfaces/test/site.ts';

/** Creates a directory that is removed when the test ends. */
export function createTempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'gleaner-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export async function startTestSite(routes: Routes = {}) {
  const site = await startSite(routes);
  onTestFinished(() => site[Symbol.asyncDispose]());
  return site;
}

/** A site, and a Gleaner in a new home that may reach it and nothing else that is private. */
export async function setUp(routes: Routes = {}, options = {}) {
  const site = await startTestSite(routes);
  const home = createTempDirectory();
  const open = (overrides = {}) => {
    const gleaner = createGleaner({ home, cwd: home, allowPrivate: [site.host], ...options, ...overrides });
    onTestFinished(() => gleaner.close());
    return gleaner;
  };
  const gleaner = open();
  /** The text of the page's first heading. */
  const heading = async (path: string, params = {}, instance = gleaner) => {
    const url = path.startsWith('/') ? site.url(path) : path;
    return (await instance.extract({ url, selectors: { h1: 'h1' }, ...params })).data.fields.h1[0];
  };
  return { site, home, gleaner, open, heading };
}

export const createRedirect = (location: string, status = 302, headers = {}) => ({
  status,
  headers: { location, ...headers },
});
