import { stripVTControlCharacters } from 'node:util';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import type { ForwardProxy } from '../network/forward-proxy.ts';

const NON_RETRYABLE_NET_ERROR = /CERT|SSL|UNSAFE|INVALID|DECODING|BLOCKED/;

/** Returns the first line of a Playwright error, without the method name. */
export function getErrorSummary(error: unknown): string {
  const [line = ''] = stripVTControlCharacters(getErrorMessage(error)).split('\n', 1);
  return line.replace(/^\w+\.\w+: (Error: )?/, '').replace(/\.$/, '');
}

/** Whether an in-page call failed only because the frame navigated to another document. */
export function isNavigationInterruption(error: unknown): boolean {
  return /context was destroyed|target navigated|Promise was collected|Cannot find context|interrupted by another navigation/.test(
    getErrorMessage(error),
  );
}

/** Maps the `net::ERR_…` name in `reason` to the error for the document at `url`. */
export async function createLoadError(
  reason: string,
  url: string,
  proxy: ForwardProxy | undefined,
): Promise<GleanerError> {
  const name = /ERR_\w+/.exec(reason)?.[0] ?? reason;
  if (proxy && /TUNNEL|PROXY|BLOCKED_BY_CLIENT/.test(name)) return proxy.createError(url);
  if (name === 'ERR_TOO_MANY_REDIRECTS') return createRedirectLoopError(url);
  if (name === 'ERR_RESPONSE_HEADERS_TOO_BIG')
    return new GleanerError('LIMIT_EXCEEDED', `${url} sent too many headers.`);
  const advice = name.includes('CERT') ? "Its certificate is not one that Chromium's store trusts." : 'Check the URL.';
  const message = `Chromium cannot load ${url}: ${name}. ${advice}`;
  return new GleanerError('NETWORK_ERROR', message, { retryable: !NON_RETRYABLE_NET_ERROR.test(name) });
}

export function createRedirectLoopError(url: string): GleanerError {
  return new GleanerError('LIMIT_EXCEEDED', `${url} redirects without end. The site may need a login, or be broken.`);
}

export function toBrowserError(error: unknown): GleanerError {
  if (error instanceof GleanerError) return error;
  const cause = getErrorSummary(error);
  const isCrash = /crash|closed/i.test(cause);
  const message = isCrash
    ? 'The page or the browser crashed, possibly out of memory. Retry, or use mode "fast".'
    : `The browser failed: ${cause}.`;
  return new GleanerError('BROWSER_ACTION_FAILED', message, { retryable: isCrash });
}
