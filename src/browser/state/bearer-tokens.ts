import type { BrowserContext, Request } from 'playwright';
import type { Session } from '../../session/session.ts';

/** The URL of an OAuth callback works once, and holds credentials. */
const CALLBACK_PARAMETER = /[?&#](?:code|access_token|id_token)=/;

/** Stores in `session` each bearer token that a page's scripts send, for its HTTP requests to the same origin. */
export function recordBearerTokens(context: BrowserContext, session: Session): void {
  context.on('request', (request) => {
    const value = /^bearer +(\S+)$/i.exec(request.headers().authorization ?? '')?.[1];
    const page = value === undefined ? undefined : getPageUrl(request);
    if (value === undefined || !page) return;
    const { origin } = new URL(request.url());
    const pageUrl = CALLBACK_PARAMETER.test(page.href) ? `${page.origin}/` : page.href;
    try {
      const stored = session.getBearerToken(origin);
      // Another site that is open in the session must not replace the app's token with its own.
      if (stored && (stored.value === value || new URL(stored.pageUrl).origin !== page.origin)) return;
      session.applyChange({ bearerTokens: [{ origin, value, pageUrl }] });
    } catch {
      // A listener must not throw. An unwritable store fails the call when it saves the cookies.
    }
  });
}

function getPageUrl(request: Request): URL | undefined {
  try {
    const url = new URL(request.serviceWorker() ? new URL('/', request.serviceWorker()!.url()) : request.frame().url());
    return url.protocol.startsWith('http') ? url : undefined;
  } catch {
    return undefined;
  }
}
