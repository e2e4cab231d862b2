import type { Command } from 'commander';
import type { InteractiveLoginOptions } from '../../browser/login/interactive-login.ts';
import { createStep } from '../../browser/steps/step.ts';
import { createInputError, GleanerError } from '../../core/errors.ts';
import { Deadline } from '../../network/deadline.ts';
import { validateFetchOptions } from '../../fetch/options.ts';
import type { FetchOptions } from '../../fetch/types.ts';
import { parseProxyUrl } from '../../network/proxy-pool.ts';
import type { Session } from '../../session/session.ts';
import { fetchParameters } from '../../tools/parameters.ts';
import type { CallContext } from '../../tools/tool.ts';
import { createOption } from './flags.ts';
import { printWarning } from './output.ts';

export type BrowserFlags = Omit<FetchOptions, 'proxy'> & { proxy?: string };

export interface BrowserCommandContext {
  session: Session;
  options: BrowserFlags;
  upstream: string | undefined;
  call: CallContext;
}

const SHARED_OPTIONS = ['userAgent', 'stealth', 'browserBackend', 'locale', 'timezone'] as const;
const DEFAULT_TIMEOUT_SECONDS = 86_400;

/** Adds the flags that `login` and `record` share. */
export function addBrowserFlags(command: Command): void {
  command.option('--proxy <url>', 'HTTP(S) or SOCKS proxy URL');
  for (const name of SHARED_OPTIONS) command.addOption(createOption(name, fetchParameters[name]));
}

/** Validates the flags, and returns the proxy's URL. */
export async function validateBrowserFlags(
  options: BrowserFlags,
  { runtime }: CallContext,
): Promise<string | undefined> {
  validateFetchOptions(options);
  if (!((options.timeoutSeconds ?? 1) > 0)) throw createInputError('--timeout-seconds takes a positive number.');
  if (!options.proxy) return undefined;
  runtime.fetcher.addressFilter.allowUrl(parseProxyUrl(options.proxy).href, 'typed');
  return runtime.fetcher.validateProxy(options.proxy);
}

/** Opens `url` in a window, until the user presses Enter or closes it, or `waitFor` appears. */
export async function runVisibleBrowser(
  url: string,
  instruction: string,
  { session, options, upstream, call }: BrowserCommandContext,
  prepare?: InteractiveLoginOptions['prepare'],
): Promise<void> {
  const { fetcher } = call.runtime;
  createStep('navigate', { url });
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    const message =
      'There is no display to show a browser on. Run this on a desktop, then copy the result ("gleaner sessions export" and "import" move a login), or write a login flow.';
    throw new GleanerError('BROWSER_UNAVAILABLE', message);
  }
  fetcher.addressFilter.allowUrl(url, 'typed');
  printWarning(`${instruction} Then press Enter here, or close the window.`);
  const done = new Promise((resolve) => process.stdin.once('data', resolve));
  using deadline = new Deadline(options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS, call.signal);
  try {
    const window = { url, done, prepare, waitFor: options.waitFor, signal: deadline.signal };
    await (await fetcher.getBrowsers()).runInteractiveLogin(session, options, upstream, window);
  } finally {
    process.stdin.destroy();
  }
}
