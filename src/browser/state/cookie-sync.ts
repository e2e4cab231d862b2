import { isDeepStrictEqual } from 'node:util';
import type { BrowserContext } from 'playwright';
import { type Cookie, getCookieKey } from '../../session/cookies.ts';
import type { Session, SessionChange } from '../../session/session.ts';

type CookieMap = Map<string, Cookie>;

/**
 * Synchronizes cookies between a session and a browser context. Only diffs are applied, so neither side reverts the
 * other.
 */
export class CookieSync {
  readonly #session: Session;
  readonly #context: BrowserContext;
  readonly #applyChange: (change: SessionChange) => void;
  /** Last known state of each side. They are separate because Chromium rounds expiry times and fills in SameSite. */
  #sessionSnapshot: CookieMap = new Map();
  #browserSnapshot: CookieMap = new Map();

  constructor(session: Session, context: BrowserContext, applyChange: (change: SessionChange) => void) {
    this.#applyChange = applyChange;
    this.#session = session;
    this.#context = context;
  }

  async syncToBrowser(): Promise<void> {
    const current = indexCookies(this.#session.getCookies());
    const { changed, removed } = diffMaps(this.#sessionSnapshot, current);
    this.#sessionSnapshot = current;
    const writes = [...removed.map((cookie) => ({ ...cookie, expires: 1 })), ...changed].map(toChromiumCookie);
    if (writes.length === 0) return;
    // `addCookies` rejects the whole batch if one cookie is invalid.
    await this.#context
      .addCookies(writes)
      .catch(() => Promise.allSettled(writes.map((cookie) => this.#context.addCookies([cookie]))));
    const browserCookies = await this.#readBrowserCookies();
    for (const key of writes.map(getCookieKey)) {
      const cookie = browserCookies.get(key);
      if (cookie) this.#browserSnapshot.set(key, cookie);
      else this.#browserSnapshot.delete(key);
    }
  }

  async syncToSession(): Promise<void> {
    const current = await this.#readBrowserCookies();
    const { changed, removed } = diffMaps(this.#browserSnapshot, current);
    this.#browserSnapshot = current;
    if (changed.length + removed.length === 0) return;
    this.#applyChange({ cookies: changed, removedCookies: removed });
    for (const cookie of removed) this.#sessionSnapshot.delete(getCookieKey(cookie));
    for (const cookie of changed) this.#sessionSnapshot.set(getCookieKey(cookie), cookie);
  }

  /** Call after the context's cookies were cleared by Gleaner and not by a page. */
  reset(): void {
    this.#sessionSnapshot.clear();
    this.#browserSnapshot.clear();
  }

  async #readBrowserCookies(): Promise<CookieMap> {
    return indexCookies(await this.#context.cookies());
  }
}

function indexCookies(cookies: readonly Cookie[]): CookieMap {
  return new Map(cookies.map((cookie) => [getCookieKey(cookie), cookie]));
}

export function diffMaps<T>(
  before: ReadonlyMap<string, T>,
  after: ReadonlyMap<string, T>,
): { changed: T[]; removed: T[] } {
  return {
    changed: [...after].filter(([key, value]) => !isDeepStrictEqual(value, before.get(key))).map(([, value]) => value),
    removed: [...before].filter(([key]) => !after.has(key)).map(([, value]) => value),
  };
}

/** Chromium drops SameSite=None without Secure, though the cookie works over HTTP. */
function toChromiumCookie(cookie: Cookie): Cookie {
  return cookie.sameSite === 'None' && !cookie.secure ? { ...cookie, sameSite: undefined } : cookie;
}
