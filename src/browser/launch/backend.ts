import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { GleanerError, getErrorMessage } from '../../core/errors.ts';
import type { ForwardProxy } from '../../network/forward-proxy.ts';
import type { FetchOptions } from '../../network/types.ts';
import type { ChromiumLaunchOptions } from './chromium.ts';
import { findChromium, INSTALL_COMMAND } from './executable.ts';
import { buildSwitches } from './switches.ts';

export type BrowserBackend = NonNullable<FetchOptions['browserBackend']>;

/** Settings that are fixed for each Chromium process and shared by all of its contexts. */
export interface LaunchProfile {
  backend: BrowserBackend;
  isVisible: boolean;
}

const CLOAK_PACKAGE = 'cloakbrowser';
let isCloakInstalled: boolean | undefined;

export function resolveBackend({ browserBackend }: FetchOptions): BrowserBackend {
  if (browserBackend === 'playwright') return browserBackend;
  if ((isCloakInstalled ??= isPackageInstalled(CLOAK_PACKAGE))) return 'cloak';
  if (browserBackend === undefined) return 'playwright';
  throw new GleanerError(
    'BROWSER_UNAVAILABLE',
    `browserBackend "cloak" needs an optional package. Run "npm install ${CLOAK_PACKAGE}", or use "playwright".`,
  );
}

export async function resolveLaunchOptions(
  { backend, isVisible }: LaunchProfile,
  proxy: ForwardProxy,
): Promise<ChromiumLaunchOptions> {
  const switches = buildSwitches(proxy.getRoute(undefined).server, isVisible);
  if (proxy.spkiHash) switches.push(`--ignore-certificate-errors-spki-list=${proxy.spkiHash}`);
  if (backend === 'cloak') {
    const cloak = await resolveCloakLaunchOptions(isVisible);
    return { ...cloak, args: [...cloak.args, ...switches] };
  }
  const executablePath = await findChromium({ visible: isVisible });
  if (executablePath) return { executablePath, args: switches };
  const configuredPath = process.env.GLEANER_BROWSER;
  throw new GleanerError(
    'BROWSER_UNAVAILABLE',
    configuredPath
      ? `GLEANER_BROWSER names ${configuredPath}, which is not an executable. Correct it, or unset it and run "${INSTALL_COMMAND}".`
      : `This needs Chromium, and none is installed. Run "${INSTALL_COMMAND}", or set GLEANER_BROWSER to its path.`,
  );
}

/** Runs in a worker, because the package logs its download to standard output, which carries the result. */
async function resolveCloakLaunchOptions(isVisible: boolean): Promise<ChromiumLaunchOptions> {
  const source = `const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads');
    import(workerData.url)
      .then((cloak) => cloak.buildLaunchOptions({ headless: workerData.headless }))
      .then(({ executablePath, args, env }) => parentPort.postMessage({ executablePath, args, env: env && { ...env } }));`;
  const workerData = { url: import.meta.resolve(CLOAK_PACKAGE), headless: !isVisible };
  await using worker = new Worker(source, { eval: true, stdout: true, workerData });
  worker.stdout.pipe(process.stderr);
  try {
    return ((await once(worker, 'message')) as [ChromiumLaunchOptions])[0];
  } catch (error) {
    const message = `${CLOAK_PACKAGE} has no browser to start: ${getErrorMessage(error)}. Set browserBackend to "playwright".`;
    throw new GleanerError('BROWSER_UNAVAILABLE', message);
  }
}

export function isPackageInstalled(name: string): boolean {
  try {
    return Boolean(import.meta.resolve(name));
  } catch {
    return false;
  }
}
