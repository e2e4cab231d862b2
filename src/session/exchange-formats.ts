import { GleanerError } from '../core/errors.ts';
import { type Cookie, SAME_SITE } from './cookies.ts';
import type { StoredItem } from './session.ts';

/** The content of a session, for import and export. */
export interface SessionState {
  cookies: Cookie[];
  items: StoredItem[];
  userAgent?: string | undefined;
}

interface StorageEntry {
  name: string;
  value: string;
}

/** Playwright's `storageState`, extended with `sessionStorage` and `userAgent`, which Playwright ignores. */
interface StorageState {
  cookies?: Record<string, unknown>[];
  origins?: {
    origin: string;
    localStorage?: StorageEntry[];
    sessionStorage?: StorageEntry[];
    indexedDB?: { name: string }[];
  }[];
  userAgent?: string | undefined;
}

const HTTP_ONLY_PREFIX = '#HttpOnly_';
/** The year 2001 in milliseconds, and the year 33658 in seconds. */
const MIN_MILLISECOND_TIMESTAMP = 1e12;

/** Reads a `storageState`, a JSON list of cookies as browser extensions export it, or a cookies.txt. */
export function parseSessionState(text: string, path: string): SessionState {
  const fail = (cause: string): never => {
    throw new GleanerError('INPUT_INVALID', `${path}: ${cause}. Expected Playwright's storageState or a cookies.txt.`);
  };
  const state = /^\s*[[{]/.test(text) ? parseStorageState(text, fail) : parseCookiesTxt(text, fail);
  return state.cookies.length + state.items.length > 0 ? state : fail('it holds no cookie and no stored item');
}

function parseStorageState(text: string, fail: (cause: string) => never): SessionState {
  let state: StorageState;
  let items: StoredItem[];
  try {
    const json: unknown = JSON.parse(text);
    state = Array.isArray(json) ? { cookies: json } : (json as StorageState);
    items = (state.origins ?? []).flatMap(parseStoredItems);
  } catch (error) {
    // The parser's own message would quote a cookie.
    return fail(
      error instanceof SyntaxError ? 'it is not valid JSON' : '"origins" is not a list of origins with their storage',
    );
  }
  if (!Array.isArray(state.cookies ?? [])) fail('"cookies" is not a list');
  const cookies = (state.cookies ?? []).map(
    (cookie, index) =>
      parseCookie(cookie) ??
      fail(
        `cookie ${index + 1} lacks a name, value or domain, or its expiry is neither a timestamp nor an ISO 8601 or HTTP date`,
      ),
  );
  return { cookies, items, userAgent: typeof state.userAgent === 'string' ? state.userAgent : undefined };
}

function parseStoredItems(stored: NonNullable<StorageState['origins']>[number]): StoredItem[] {
  const { origin } = new URL(stored.origin);
  const readEntries = (area: 'localStorage' | 'sessionStorage'): StoredItem[] =>
    (stored[area] ?? []).map(({ name, value }) => ({ origin, area, name: name.toString(), value: value.toString() }));
  const databases = (stored.indexedDB ?? []).map((database): StoredItem => ({
    origin,
    area: 'indexedDB',
    name: database.name,
    value: JSON.stringify(database),
  }));
  return [...readEntries('localStorage'), ...readEntries('sessionStorage'), ...databases];
}

function parseCookie(input: Record<string, unknown> | null): Cookie | undefined {
  const { name, value, domain, path, hostOnly, partitionKey, expirationDate, expires = expirationDate } = input ?? {};
  if (typeof name !== 'string' || typeof value !== 'string' || typeof domain !== 'string' || !domain) return undefined;
  if (/\p{Cc}/u.test(name + value)) return undefined;
  const sameSite = SAME_SITE.get(String(input?.sameSite).toLowerCase());
  const host = domain.trim().toLowerCase().replace(/^\./, '');
  const expiry = parseExpiry(expires);
  if (Number.isNaN(expiry)) return undefined;
  const hasSubdomains =
    (hostOnly === undefined ? domain.trim().startsWith('.') : !isTrue(hostOnly)) && !/^[\d.]+$|:/.test(host);
  return {
    name,
    value,
    domain: hasSubdomains ? `.${host}` : host,
    path: (typeof path === 'string' && path.trim()) || '/',
    expires: expiry > 0 ? expiry : -1,
    httpOnly: isTrue(input?.httpOnly),
    secure: isTrue(input?.secure),
    ...(sameSite && { sameSite }),
    ...(typeof partitionKey === 'string' && { partitionKey }),
  };
}

/** Returns seconds since the epoch, -1 for no expiry, or NaN. Exporters write seconds, milliseconds or a date. */
function parseExpiry(expires: unknown): number {
  const text = typeof expires === 'string' || typeof expires === 'number' ? String(expires).trim() : '';
  if (/^(?:session)?$/i.test(text)) return -1;
  const timestamp = Number(text);
  if (timestamp >= MIN_MILLISECOND_TIMESTAMP && timestamp < 10 * MIN_MILLISECOND_TIMESTAMP) return timestamp / 1000;
  if (Number.isFinite(timestamp)) return timestamp;
  // A date such as 01/02/2030 is ambiguous.
  return /^\d{4}-|[a-z]{3}/i.test(text) ? Date.parse(text) / 1000 : NaN;
}

function isTrue(value: unknown): boolean {
  return value === true || (typeof value === 'string' && value.trim().toLowerCase() === 'true');
}

/** Fields are separated by tabs, which become spaces when the file is pasted. */
function parseCookiesTxt(text: string, fail: (cause: string) => never): SessionState {
  const cookies = text.split(/\r\n?|\n/).flatMap((raw, index) => {
    const httpOnly = raw.trim().startsWith(HTTP_ONLY_PREFIX);
    const line = raw
      .trim()
      .slice(httpOnly ? HTTP_ONLY_PREFIX.length : 0)
      .split('\t')
      .map((field) => field.trim())
      .join('\t');
    if (line === '' || line.startsWith('#')) return [];
    const fields =
      /^([^\t]+)\t(true|false)\t(\/[^\t]*)\t(true|false)\t(-?[\d.]*)\t([^\t]*)\t([^\t]*)$/i.exec(line) ??
      /^(\S+)\s+(true|false)\s+(\/[^\t]*?)\s+(true|false)\s+(?:(-?[\d.]+)\s+)?(\S+)\s*(.*)$/i.exec(line) ??
      [];
    const [, domain, subdomains, path, secure, expires, name, value] = fields;
    const cookie = { name, value, domain, path, httpOnly, secure, expires };
    return (
      parseCookie({ ...cookie, hostOnly: !isTrue(subdomains) }) ??
      fail(`line ${index + 1} is not a cookie's seven fields`)
    );
  });
  return { cookies, items: [] };
}

export function formatStorageState({ cookies, items, userAgent }: SessionState): string {
  const origins = Map.groupBy(items, ({ origin }) => origin)
    .entries()
    .map(([origin, stored]) => {
      const { localStorage = [], sessionStorage, indexedDB } = Object.groupBy(stored, ({ area }) => area);
      const toEntry = ({ name, value }: StoredItem): StorageEntry => ({ name, value });
      return {
        origin,
        localStorage: localStorage.map(toEntry),
        sessionStorage: sessionStorage?.map(toEntry),
        indexedDB: indexedDB?.map(({ value }): unknown => JSON.parse(value)),
      };
    });
  // Playwright's format has no way to leave SameSite out, and Lax is what browsers then assume.
  const state = {
    cookies: cookies.map((cookie) => ({ sameSite: 'Lax', ...cookie })),
    origins: [...origins],
    userAgent,
  };
  return `${JSON.stringify(state, null, 2)}\n`;
}

export function formatCookiesTxt({ cookies }: SessionState): string {
  const formatBoolean = (isSet: boolean): string => (isSet ? 'TRUE' : 'FALSE');
  const lines = cookies.map(({ domain, path, secure, expires, name, value, httpOnly }) => {
    const host = httpOnly ? HTTP_ONLY_PREFIX + domain : domain;
    return [
      host,
      formatBoolean(domain.startsWith('.')),
      path,
      formatBoolean(secure),
      Math.max(0, Math.ceil(expires)),
      name,
      value,
    ].join('\t');
  });
  return ['# Netscape HTTP Cookie File', ...lines, ''].join('\n');
}
