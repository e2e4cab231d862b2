import { STATUS_CODES } from 'node:http';
import { type ErrorCode, type ErrorDetails, GleanerError } from '../core/errors.ts';
import type { PageClassification } from '../extract/classification/classify-page.ts';
import { type ClassifiedResponse, detectRefusal, isLoginUrl } from '../extract/classification/refusal.ts';
import { getRequestedWaitMs, isRateLimited, RETRYABLE_STATUSES } from './rate-limit-headers.ts';
import type { LoginFlow, ResponseHead } from './types.ts';

export { isLoginUrl };

/** The error for an error status, a challenge, a login or consent wall or a soft 404; undefined for content. */
export function getResponseError(
  response: ResponseHead,
  classification: PageClassification,
  flow: LoginFlow | undefined,
  probe?: ClassifiedResponse,
): GleanerError | undefined {
  const { status, finalUrl } = response;
  const refusal = detectRefusal({ url: response.url, finalUrl, status, classification }, probe);
  if (refusal === 'challenge') {
    const message = `${finalUrl} answered with a challenge page, which Gleaner does not solve. Complete it manually with \`gleaner login\`, or ask the site for access.`;
    return createResponseError(response, 'BLOCKED', message, { reason: 'challenge' });
  }
  if (status >= 300) {
    const waitMs = getRequestedWaitMs(response);
    const message = `${finalUrl} answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}. ${getStatusAdvice(status, waitMs)}`;
    const retryable = RETRYABLE_STATUSES.has(status) || isRateLimited(response);
    const wait = retryable && waitMs !== undefined ? { retryAfterMs: waitMs } : {};
    return createResponseError(response, 'HTTP_ERROR', message, { retryable, ...wait });
  }
  if (refusal === 'login' || (flow && isLoggedOut(response, classification, flow)))
    return createLoginWallError(response);
  if (refusal === 'consent') {
    const advice =
      response.mode === 'browser'
        ? 'Dismiss it with `steps`, or use'
        : 'Use mode "auto", which rejects optional cookies, or';
    const message = `${response.url} answered with a consent page in place of its content. ${advice} a sessionId that \`gleaner login\` saved.`;
    return createResponseError(response, 'BLOCKED', message, { reason: 'consent' });
  }
  if (refusal !== 'not-found') return undefined;
  return createResponseError(
    response,
    'HTTP_ERROR',
    `${finalUrl} is a "not found" page, though its status is ${status}. Check the URL.`,
  );
}

/** Whether a 206 response holds only part of the body although the request had no Range header. */
export function isUnrequestedPartialContent(
  { status, headers }: ResponseHead,
  requestHeaders: Record<string, string>,
): boolean {
  if (status !== 206 || requestHeaders.range) return false;
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/i.exec(headers['content-range'] ?? '') ?? [];
  return Number(last) + 1 !== Number(size);
}

export function assertCompleteBody<Response extends ResponseHead>(
  response: Response,
  requestHeaders: Record<string, string>,
): Response {
  if (!isUnrequestedPartialContent(response, requestHeaders)) return response;
  throw createResponseError(
    response,
    'NETWORK_ERROR',
    `${response.finalUrl} sent only a part of its body (206). Try again later.`,
  );
}

/** Whether the session has expired, by `expiredWhen` or, without it, by a 401 or a login wall. */
export function isLoggedOut(
  response: ResponseHead,
  classification: PageClassification,
  { expiredWhen }: LoginFlow,
): boolean {
  if (!expiredWhen) return response.status === 401 || isLoginWall(response, classification);
  const { url: prefix, status } = expiredWhen;
  if (status?.includes(response.status) || classification.matchesLoginSelector) return true;
  return prefix !== undefined && new URL(response.finalUrl).pathname.startsWith(prefix);
}

function createLoginWallError(response: ResponseHead): GleanerError {
  const message = `${response.url} answered with a login wall. Use a sessionId that has a login flow, or that \`gleaner login\` saved, and check that its account may see the page.`;
  return createResponseError(response, 'BLOCKED', message, { reason: 'login' });
}

/** Whether `url` is the flow's login page, which always looks logged out and must not trigger a login. */
export function isFlowLoginPage({ expiredWhen }: LoginFlow, url: URL): boolean {
  return expiredWhen?.url ? url.pathname.startsWith(expiredWhen.url) : isLoginUrl(url.href);
}

function isLoginWall({ url, finalUrl, status }: ResponseHead, classification: PageClassification): boolean {
  // A login page with an error status, such as 403, also means that the session has expired.
  return detectRefusal({ url, finalUrl, status: Math.min(status, 200), classification }) === 'login';
}

function getStatusAdvice(status: number, waitMs: number | undefined): string {
  if (waitMs !== undefined && status >= 400) return `It asks to wait ${Math.ceil(waitMs / 1000)} s; try again then.`;
  if (status === 401 || status === 403) return 'If the page needs a login, use a sessionId that has one.';
  if (status < 400) return 'It names no page to go on to.';
  return RETRYABLE_STATUSES.has(status) ? 'Try again later.' : 'Check the URL.';
}

function createResponseError(
  response: ResponseHead,
  code: ErrorCode,
  message: string,
  details: ErrorDetails = {},
): GleanerError {
  const { url, finalUrl, redirects, status: httpStatus, mode } = response;
  return new GleanerError(code, message, { url, finalUrl, redirects, httpStatus, mode, ...details });
}
