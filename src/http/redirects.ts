import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import type { HttpContext } from '../network/request-context.ts';
import {
  type TransportResponse,
  discardBody,
  type TransportRequest,
  type SendRequest,
} from '../network/transport-message.ts';

const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
/** Any other header that the caller set may be a credential. */
export const NON_SENSITIVE_HEADERS = ['accept', 'accept-language', 'content-type', 'user-agent'];

export interface FinalResponse extends TransportResponse {
  finalUrl: string;
  redirects: string[];
}

export async function followRedirects(
  first: TransportRequest,
  context: HttpContext,
  send: SendRequest,
): Promise<FinalResponse> {
  const redirects: string[] = [];
  for (let request = first; ;) {
    try {
      const response = await send(request, context);
      const { location } = response.headers;
      if (!location || !REDIRECT_STATUSES.has(response.status))
        return { ...response, finalUrl: request.url.href, redirects };
      discardBody(response);
      const next = createRedirectRequest(request, response.status, location);
      if (redirects.length === LIMITS.redirects) throw createRedirectLimitError(first.url, response.status);
      redirects.push(request.url.href);
      request = next;
    } catch (error) {
      if (!(error instanceof GleanerError) || redirects.length === 0) throw error;
      throw error.withDetails({ finalUrl: request.url.href, redirects });
    }
    await context.onRedirect?.(request.url.href);
  }
}

function createRedirectRequest(request: TransportRequest, status: number, location: string): TransportRequest {
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const url = URL.parse(escaped, request.url);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    const message = `${request.url.href} redirects to ${url ? `a ${url.protocol} URL` : 'a malformed URL'}, and only http and https are followed.`;
    throw new GleanerError(url ? 'ADDRESS_BLOCKED' : 'HTTP_ERROR', message, { httpStatus: status });
  }
  url.username = url.password = '';
  if (!url.hash) url.hash = request.url.hash;
  const headers = filterHeadersForTarget(request.headers, request.url, url);
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status <= 302 && request.method === 'POST';
  if (!becomesGet) return { ...request, url, headers };
  delete headers['content-type'];
  return { ...request, url, method: 'GET', headers, body: undefined };
}

/** The `headers` of a request to `from` that may also be sent to `to`. */
export function filterHeadersForTarget(headers: Record<string, string>, from: URL, to: URL): Record<string, string> {
  if (isSameOriginOrUpgrade(from, to)) return { ...headers };
  return Object.fromEntries(Object.entries(headers).filter(([name]) => NON_SENSITIVE_HEADERS.includes(name)));
}

/** Whether `to` has the origin of `from`, or is its upgrade to HTTPS. */
export function isSameOriginOrUpgrade(from: URL, to: URL): boolean {
  return from.origin === to.origin || (to.protocol === 'https:' && from.host === to.host && !to.port);
}

function createRedirectLimitError(url: URL, httpStatus: number): GleanerError {
  const message = `${url.href} still redirects after ${LIMITS.redirects} redirects. It is probably a loop; check the URL in a browser.`;
  return new GleanerError('LIMIT_EXCEEDED', message, { httpStatus });
}
