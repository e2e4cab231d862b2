import { accessSync, constants, globSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

export const INSTALL_COMMAND = 'npx playwright install chromium';

const HEADLESS_SHELL_NAMES = ['chromium-headless-shell', 'chrome-headless-shell'];
const BROWSER_NAMES = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  'microsoft-edge',
];

/**
 * Returns the path of Chromium's executable. A headless shell starts faster and is preferred unless `visible` is set.
 */
export async function findChromium({ visible = false } = {}): Promise<string | undefined> {
  const configuredPath = process.env.GLEANER_BROWSER;
  if (configuredPath) return [configuredPath, ...listPathCandidates([configuredPath])].find(isExecutable);
  const shell = visible
    ? undefined
    : [...findPlaywrightShells(), ...listPathCandidates(HEADLESS_SHELL_NAMES)].find(isExecutable);
  if (shell) return shell;
  const { chromium } = await import('playwright');
  return [chromium.executablePath(), ...listPathCandidates(BROWSER_NAMES), ...listDefaultInstallPaths()].find(
    isExecutable,
  );
}

/** Avoids importing Playwright, so that Chromium can start while Playwright loads. */
function findPlaywrightShells(): string[] {
  const core = createRequire(import.meta.resolve('playwright')).resolve('playwright-core/package.json');
  const { browsers } = JSON.parse(readFileSync(join(dirname(core), 'browsers.json'), 'utf8')) as {
    browsers: { name: string; revision: string }[];
  };
  const revision = browsers.find(({ name }) => name === 'chromium-headless-shell')?.revision;
  const cache = process.env.PLAYWRIGHT_BROWSERS_PATH || join(getCacheDirectory(), 'ms-playwright');
  const cwd = join(cache, `chromium_headless_shell-${revision}`);
  if (!statSync(cwd, { throwIfNoEntry: false })) return [];
  return globSync('*/chrome-headless-shell{,.exe}', { cwd }).map((path) => join(cwd, path));
}

function getCacheDirectory(): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches');
  if (process.platform === 'win32') return process.env.LOCALAPPDATA ?? join(homedir(), 'AppData', 'Local');
  return process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
}

function listPathCandidates(names: readonly string[]): string[] {
  const directories = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const suffix = process.platform === 'win32' ? '.exe' : '';
  return names.flatMap((name) => directories.map((directory) => join(directory, name + suffix)));
}

function listDefaultInstallPaths(): string[] {
  if (process.platform === 'darwin') {
    return ['Chromium', 'Google Chrome', 'Microsoft Edge'].map(
      (app) => `/Applications/${app}.app/Contents/MacOS/${app}`,
    );
  }
  if (process.platform !== 'win32') return ['/opt/google/chrome/chrome', '/snap/bin/chromium'];
  const { LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': PROGRAMFILES_X86 } = process.env;
  return [LOCALAPPDATA, PROGRAMFILES, PROGRAMFILES_X86]
    .filter((directory) => directory !== undefined)
    .flatMap((directory) => [
      join(directory, 'Google/Chrome/Application/chrome.exe'),
      join(directory, 'Microsoft/Edge/Application/msedge.exe'),
    ]);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
