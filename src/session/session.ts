import { type Cookie, CookieJar, getCookieKey, isExpired } from './cookies.ts';
import type { Entries, SessionStore } from './session-store.ts';

/** One key of localStorage or sessionStorage, or one whole IndexedDB database. */
export interface StoredItem {
  origin: string;
  area: 'localStorage' | 'sessionStorage' | 'indexedDB';
  name: string;
  /** For a database, the JSON of its entry in Playwright's `storageState`. */
  value: string;
}

/** The `Authorization: Bearer` value that an app's scripts last sent to `origin`. */
export interface BearerToken {
  origin: string;
  value: string;
  /** The page that sent it, which is rendered to renew it. */
  pageUrl: string;
}

/** A delta, so that applying it cannot undo a concurrent change by another transport or process. */
export interface SessionChange {
  /** An expired cookie is removed. */
  cookies?: readonly Cookie[];
  removedCookies?: readonly Cookie[];
  items?: readonly StoredItem[];
  removedItems?: readonly StoredItem[];
  bearerTokens?: readonly BearerToken[];
  /** The user agent that received these cookies and items. */
  userAgent?: string | undefined;
}

const COOKIE_KEY_PREFIX = 'cookie ';
const ITEM_KEY_PREFIX = 'item ';
const TOKEN_KEY_PREFIX = 'bearer ';
const USER_AGENT = 'userAgent';

export function getItemKey({ origin, area, name }: StoredItem): string {
  return JSON.stringify([origin, area, name]);
}

/**
 * The cookies and storage that HTTP and the browser share. A saved session writes every change through and sees the
 * changes of other processes. A session without an id lasts for one call.
 */
export class Session {
  readonly id: string | undefined;
  readonly #store: SessionStore | undefined;
  #entries: Entries = new Map();
  #jar = new CookieJar();
  #savedRevision: string | undefined;
  #revision = 0;

  constructor(named?: { id: string; store: SessionStore }) {
    this.id = named?.id;
    this.#store = named?.store;
  }

  /** Counter that increases on every change by any transport or process. */
  get revision(): number {
    this.#refresh();
    return this.#revision;
  }

  get isSaved(): boolean {
    this.#refresh();
    return this.#savedRevision !== undefined;
  }

  get isEmpty(): boolean {
    return this.getCookies().length === 0 && this.getItems().length === 0;
  }

  get userAgent(): string | undefined {
    this.#refresh();
    return JSON.parse(this.#entries.get(USER_AGENT) ?? 'null') ?? undefined;
  }

  /** Returns all cookies, or those that a request to `url` sends. */
  getCookies(url?: URL): Cookie[] {
    this.#refresh();
    return url ? this.#jar.matchCookies(url) : this.#jar.listCookies();
  }

  getItems(): StoredItem[] {
    this.#refresh();
    return this.#parseEntries<StoredItem>(ITEM_KEY_PREFIX);
  }

  getBearerToken(origin: string): BearerToken | undefined {
    this.#refresh();
    const entry = this.#entries.get(TOKEN_KEY_PREFIX + origin);
    return entry === undefined ? undefined : (JSON.parse(entry) as BearerToken);
  }

  getBearerTokens(): BearerToken[] {
    this.#refresh();
    return this.#parseEntries<BearerToken>(TOKEN_KEY_PREFIX);
  }

  applyChange(change: SessionChange): void {
    if (!this.isSaved) return this.#updateEntries(change);
    try {
      this.#store?.withWriteLock(() => this.#updateEntries(change));
    } catch (error) {
      // Forces a reload, so that the unwritten change is not mistaken for saved state.
      this.#savedRevision = undefined;
      throw error;
    }
  }

  /** Persists the session beyond this process. */
  save(): void {
    if (this.isSaved) return;
    this.#store?.withWriteLock(() => {
      if (!this.isSaved) this.#writeChanges(this.#entries);
    });
  }

  clear(): void {
    if (this.id !== undefined) this.#store?.deleteSession(this.id);
    this.#load(new Map(), undefined);
  }

  #updateEntries({
    cookies = [],
    removedCookies = [],
    items = [],
    removedItems = [],
    bearerTokens = [],
    userAgent,
  }: SessionChange): void {
    const isSaved = this.isSaved;
    const changes = new Map<string, string | undefined>();
    const set = (key: string, entry: unknown): void => {
      const value = JSON.stringify(entry) as string | undefined;
      if (value === this.#entries.get(key)) return;
      changes.set(key, value);
      if (value === undefined) this.#entries.delete(key);
      else this.#entries.set(key, value);
    };
    const remove = (cookie: Cookie): void => {
      this.#jar.removeCookie(cookie);
      set(COOKIE_KEY_PREFIX + getCookieKey(cookie), undefined);
    };
    removedCookies.forEach(remove);
    for (const cookie of cookies) {
      const removedCookie = isExpired(cookie) ? cookie : this.#jar.setCookie(cookie);
      set(COOKIE_KEY_PREFIX + getCookieKey(cookie), cookie);
      if (removedCookie) remove(removedCookie);
    }
    for (const item of removedItems) set(ITEM_KEY_PREFIX + getItemKey(item), undefined);
    for (const item of items) set(ITEM_KEY_PREFIX + getItemKey(item), item);
    for (const token of bearerTokens) set(TOKEN_KEY_PREFIX + token.origin, token);
    if (changes.size === 0) return;
    if (userAgent) set(USER_AGENT, userAgent);
    this.#revision++;
    if (isSaved) this.#writeChanges(changes);
  }

  #writeChanges(changes: ReadonlyMap<string, string | undefined>): void {
    if (this.id !== undefined) this.#savedRevision = this.#store?.writeEntries(this.id, changes);
  }

  #refresh(): void {
    if (this.id === undefined || !this.#store) return;
    const revision = this.#store.getRevision(this.id);
    if (revision === this.#savedRevision) return;
    this.#load(revision === undefined ? new Map() : this.#store.readEntries(this.id), revision);
  }

  #load(entries: Entries, revision: string | undefined): void {
    this.#entries = entries;
    this.#savedRevision = revision;
    this.#jar = new CookieJar();
    for (const cookie of this.#parseEntries<Cookie>(COOKIE_KEY_PREFIX)) this.#jar.setCookie(cookie);
    this.#revision++;
  }

  #parseEntries<T>(prefix: string): T[] {
    const entries = this.#entries.entries().filter(([key]) => key.startsWith(prefix));
    return entries.map(([, value]) => JSON.parse(value) as T).toArray();
  }
}
