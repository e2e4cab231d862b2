import { spawnSync } from 'node:child_process';
import { existsSync, globSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { findChromium } from '../src/browser/launch/executable.ts';

export const root = join(import.meta.dirname, '..');

/** Installs the dependencies and a browser and builds the command, each only if it is missing or stale. */
export async function setUp(): Promise<void> {
  if (isStale('node_modules/.package-lock.json', ['package-lock.json']))
    runOrExit('npm ci --ignore-scripts --no-audit --no-fund');
  if (isStale('dist/gleaner.js', ['package-lock.json', 'tsdown.config.ts', 'scripts/build/*', 'src/**/*.{ts,json}']))
    runOrExit('npm run --silent build');
  if (!(await findChromium()) && !installBrowser()) {
    console.error('No browser could be installed, so only HTTP works. Install Chromium, or set GLEANER_BROWSER.');
  }
}

function installBrowser(): boolean {
  if (runCommand('npx playwright install chromium')) {
    if (process.platform === 'linux') runCommand('npx playwright install-deps chromium');
    return true;
  }
  const aptGet = `${process.getuid?.() === 0 ? '' : 'sudo '}env DEBIAN_FRONTEND=noninteractive apt-get -qq`;
  const packages = 'chromium chromium-headless-shell fonts-dejavu-core';
  return (
    existsSync('/etc/debian_version') &&
    runCommand(`${aptGet} update && ${aptGet} install -y --no-install-recommends ${packages}`)
  );
}

function isStale(target: string, sources: string[]): boolean {
  const getModifiedTime = (path: string): number => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return globSync(sources, { cwd: root }).some((source) => getModifiedTime(source) > getModifiedTime(target));
}

/** Its output goes to standard error, which leaves standard output to the command that follows. */
function runCommand(command: string): boolean {
  console.error(`$ ${command}`);
  return spawnSync(command, { cwd: root, shell: true, stdio: ['inherit', 2, 2] }).status === 0;
}

function runOrExit(command: string): void {
  if (!runCommand(command)) process.exit(1);
}
