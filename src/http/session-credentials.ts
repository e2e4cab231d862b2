import { parseSetCookies } from '../session/cookies.ts';
import { decodeHeaderValue, type Interceptor, encodeHeaderValue } from '../network/transport-message.ts';

/** Sends the session's cookies and bearer token. It runs after the host scheduler, so that they are the current ones. */
export const applySessionCredentials: Interceptor = async (request, context, next) => {
  const { session, userAgent } = context;
  const pairs = session
    .getCookies(request.url)
    .map(({ name, value }) => encodeHeaderValue(name ? `${name}=${value}` : value));
  if (pairs.length > 0 && request.headers.cookie) pairs.unshift(request.headers.cookie);
  const headers = { ...request.headers };
  if (pairs.length > 0) headers.cookie = pairs.join('; ');
  const token = session.id === undefined ? undefined : session.getBearerToken(request.url.origin);
  if (token) headers.authorization ??= `Bearer ${token.value}`;
  const response = await next({ ...request, headers }, context);
  if (response.setCookies.length > 0) {
    session.applyChange({
      cookies: parseSetCookies(response.setCookies.map(decodeHeaderValue), request.url.href),
      userAgent,
    });
  }
  return response;
};
