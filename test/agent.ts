import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test as base } from '@playwright/test';
import { type Site, startSite } from '../src/interfaces/test/site.ts';

export const ROOT = join(import.meta.dirname, '..');

/** A page that is empty until its script has run. */
export const APP = `<div id="root"></div><script>root.innerHTML = '<h1>Brass lamp</h1><p class="price">49.00</p>'</script>`;

export const test = base.extend<{ site: Site; directory: string; env: Record<string, string> }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright Test reads a fixture's needs from this pattern.
  site: async ({}, use) => {
    await using site = await startSite({ '/app': APP, '/lamp': '<h1>Brass lamp</h1><p class="price">49.00</p>' });
    await use(site);
  },
  // oxlint-disable-next-line no-empty-pattern
  directory: async ({}, use) => {
    using directory = mkdtempDisposableSync(join(tmpdir(), 'gleaner-agent-'));
    await use(directory.path);
  },
  /** The environment of a process that keeps its state in `directory` and may reach `site`. */
  env: ({ directory, site }, use) =>
    use({
      ...process.env,
      GLEANER_HOME: join(directory, 'home'),
      GLEANER_ALLOW_PRIVATE: site.host,
      PI_SCRAPER_STORAGE_ROOT: join(directory, 'user'),
    }),
});

export function writeProjectFile(directory: string, path: string, text: string) {
  mkdirSync(dirname(join(directory, path)), { recursive: true });
  writeFileSync(join(directory, path), text);
}

/** A reply's text is JSON and, after a blank line, perhaps a document. */
export function parseReply({ content: [{ text }] }) {
  const end = text.includes('\n\n') ? text.indexOf('\n\n') : text.length;
  return { head: JSON.parse(text.slice(0, end)), body: text.slice(end + 2) };
}
