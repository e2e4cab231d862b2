import { setTimeout as sleep } from 'node:timers/promises';
import { GleanerError } from '../../core/errors.ts';
import {
  getRequestedWaitMs,
  isRateLimited,
  MAX_PAUSE_MS,
  RETRYABLE_STATUSES,
} from '../../network/rate-limit-headers.ts';
import { type ContextMiddleware, discardStream, type FetchContext } from '../chain.ts';
import type { FetchResponse } from '../types.ts';

const MAX_RETRIES = 2;
const MAX_RATE_LIMIT_RETRIES = 6;
const FIRST_BACKOFF_MS = 200;
const MAX_BACKOFF_MS = 1600;

/**
 * Retries transient failures within the timeout. A non-idempotent request is retried only after a rate-limit response,
 * which means that it was not processed.
 */
export const retryTransientFailures: ContextMiddleware = async (request, context, next) => {
  const { deadline, events, requestId, options } = context;
  const isIdempotent = request.method !== 'POST' && request.method !== 'PATCH';
  // An interactive page shows its error page. Its caller decides whether to navigate again.
  if (request.kind === 'navigation') return next(request, context);
  for (let retryCount = 0; ; retryCount++) {
    let delayMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** retryCount) * (0.75 + Math.random() / 2);
    const canRetry = (maxRetries: number): boolean =>
      isIdempotent && retryCount < maxRetries && delayMs < deadline.remainingMs;
    let reason: string;
    try {
      const response = await next(request, context);
      if (isRateLimited(response) || response.status === 503) {
        const maxRetries = response.status !== 503 ? MAX_RATE_LIMIT_RETRIES : isIdempotent ? MAX_RETRIES : 0;
        if (retryCount >= maxRetries || !canWaitForPause(response, retryCount, context)) return response;
        // The host scheduler enforces the wait.
        delayMs = 0;
      } else if (!RETRYABLE_STATUSES.has(response.status) || !canRetry(MAX_RETRIES)) return response;
      await discardStream(response);
      reason = `status ${response.status}`;
    } catch (error) {
      // A TIMEOUT from the transport names what was awaited.
      if (error instanceof GleanerError && error.code === 'TIMEOUT' && deadline.signal.aborted) throw error;
      deadline.signal.throwIfAborted();
      if (!(error instanceof GleanerError) || !isTransient(error)) throw error;
      // Each proxy of a list gets an attempt.
      const proxyCount = Array.isArray(options.proxy) ? options.proxy.length : 0;
      if (!canRetry(Math.max(MAX_RETRIES, proxyCount - 1))) throw error;
      reason = error.message;
    }
    const attempt = retryCount + 2;
    events.publish({
      type: 'request.retry',
      requestId,
      url: request.url,
      attempt,
      reason,
      delayMs: Math.round(delayMs),
    });
    if (delayMs > 0) await deadline.race(sleep(delayMs));
  }
};

/** The request for robots.txt has had its own retries, and an exhausted rate limit lasts longer than a timeout. */
function isTransient({ details }: GleanerError): boolean {
  return details.retryable === true && details.reason !== 'robots' && details.retryAfterMs === undefined;
}

function canWaitForPause(response: FetchResponse, retryCount: number, { throttle, deadline }: FetchContext): boolean {
  if (response.headers['cf-mitigated']) return false;
  const waitMs = getRequestedWaitMs(response) ?? 500 * 2 ** retryCount;
  return waitMs <= MAX_PAUSE_MS && (throttle.isQueued || waitMs < deadline.remainingMs);
}
