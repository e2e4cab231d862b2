import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ITEMS } from '../../test/shops/catalog.ts';
import { MANUAL_PACKAGES } from './manuals.ts';

/**
 * Unpacks the Debian packages and builds the Next.js and Nuxt apps in `directory`, unless they exist. It needs no root.
 */
export function prepareSites(directory: string, siteNames: readonly string[]) {
  const run = (cwd: string, command: string, ...args: string[]) =>
    execFileSync(command, args, {
      cwd,
      stdio: ['ignore', 2, 2],
      env: { ...process.env, NEXT_TELEMETRY_DISABLED: '1' },
    });
  const debs = join(directory, 'debs');
  mkdirSync(debs, { recursive: true });
  const isDownloaded = (name: string) => readdirSync(debs).some((file) => file.startsWith(`${name}_`));
  const missingPackages = MANUAL_PACKAGES.filter((name) => !isDownloaded(name));
  if (missingPackages.length > 0) run(debs, 'apt-get', 'download', ...missingPackages);
  for (const file of readdirSync(debs))
    if (missingPackages.includes(file.split('_')[0]!)) run(debs, 'dpkg', '-x', file, '../root');

  for (const [tool, built, ...packages] of [
    ['next', '.next/BUILD_ID', 'react', 'react-dom'],
    ['nuxt', '.output/server/index.mjs', 'vue', 'vue-router'],
  ] as const) {
    const app = join(directory, tool);
    if (existsSync(join(app, built)) || !siteNames.some((name) => new RegExp(`^(?:${tool}|vue)`, 'i').test(name)))
      continue;
    cpSync(join(import.meta.dirname, `${tool}-shop`), app, { recursive: true });
    writeFileSync(join(app, 'items.json'), JSON.stringify(ITEMS));
    writeFileSync(join(app, 'package.json'), '{ "private": true }');
    run(app, 'npm', 'install', '--no-audit', '--no-fund', tool, ...packages);
    run(app, 'npx', tool, 'build');
  }
}
