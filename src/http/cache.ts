import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import CachePolicy from 'http-cache-semantics';
import type { CachedResponse, ResponseCache } from '../store/response-cache.ts';
import type { HttpContext } from '../network/request-context.ts';
import { readBody } from '../network/body.ts';
import {
  type TransportResponse,
  discardBody,
  type TransportRequest,
  type Interceptor,
} from '../network/transport-message.ts';

/** A private cache without heuristic freshness. */
const CACHE_OPTIONS = { shared: false, cacheHeuristic: 0, immutableMinTimeToLive: 0 };

/** RFC 9111 caching. The key includes the session, the request headers and the cookies. */
export function createCacheInterceptor(cache: ResponseCache): Interceptor {
  return async (outgoing, context, next) => {
    if (outgoing.method !== 'GET' && outgoing.method !== 'HEAD') {
      return next(outgoing, context).finally(() => cache.delete(computeUrlKey(outgoing.url)));
    }
    if (context.cache === 'off' || outgoing.method === 'HEAD') return next(outgoing, context);
    const key = computeCacheKey(outgoing, context);
    // The key already covers the request's headers, and the policy would write them to disk.
    const request = { method: 'GET', url: '/', headers: {} };
    const directives = `${outgoing.headers['cache-control']} ${outgoing.headers.pragma}`;
    if (/no-store/i.test(directives)) return next(outgoing, context);
    const mayReuse = !/no-cache|max-age=0\b/i.test(directives);
    const stored = context.cache === 'use' ? cache.get(key) : undefined;
    const storedPolicy =
      stored && stored.body.length <= context.maxBytes && CachePolicy.fromObject(JSON.parse(stored.policy));
    if (storedPolicy && mayReuse && !storedPolicy.stale() && storedPolicy.satisfiesWithoutRevalidation(request)) {
      const note = `Served from the HTTP cache, ${Math.round(storedPolicy.age())} s old; refresh bypasses it.`;
      return { ...createCachedResponse(stored, storedPolicy), note };
    }

    const validators = storedPolicy ? (storedPolicy.revalidationHeaders(request) as Record<string, string>) : {};
    const response = await next({ ...outgoing, headers: { ...outgoing.headers, ...validators } }, context);
    const storeEntry = (policy: CachePolicy, body: Uint8Array): void =>
      cache.put(key, context.session.id, { policy: JSON.stringify(policy.toObject()), body });
    if (storedPolicy && response.status === 304) {
      discardBody(response);
      const { policy, matches } = storedPolicy.revalidatedPolicy(request, response);
      if (matches) storeEntry(policy, stored.body);
      const note = 'Served from the HTTP cache, after the server confirmed it.';
      return {
        ...createCachedResponse(stored, matches ? policy : storedPolicy),
        setCookies: response.setCookies,
        note,
      };
    }

    const policy = new CachePolicy(request, response, CACHE_OPTIONS);
    if (!isCacheable(response, policy, context)) {
      if (context.cache === 'refresh' || stored) cache.delete(key);
      return response;
    }
    const body = await readBody(response.body, context.maxBytes, outgoing.url.href);
    storeEntry(policy, body);
    return { ...response, body: Readable.from([body]) };
  };
}

function computeCacheKey({ url, headers }: TransportRequest, { session, transport, upstream }: HttpContext): string {
  const cookies = session.getCookies(url).map(({ name, value }) => [name, value]);
  const token = session.getBearerToken(url.origin)?.value;
  const parts = [session.id, transport, upstream, headers, cookies, ...(token ? [token] : [])];
  return computeUrlKey(url) + hash('sha256', JSON.stringify(parts));
}

function computeUrlKey({ origin, pathname, search }: URL): string {
  return hash('sha256', origin + pathname + search);
}

function isCacheable(
  { status, headers, setCookies }: TransportResponse,
  policy: CachePolicy,
  context: HttpContext,
): boolean {
  // A response that sets a cookie may depend on it, and calls without a session share no cookies.
  if (status !== 200 || !policy.storable() || (setCookies.length > 0 && context.session.id === undefined)) return false;
  return policy.maxAge() > 0 || 'etag' in headers || 'last-modified' in headers;
}

function createCachedResponse({ body }: CachedResponse, policy: CachePolicy): TransportResponse {
  const headers = policy.responseHeaders() as Record<string, string>;
  return { status: 200, headers, setCookies: [], body: Readable.from([body]) };
}
