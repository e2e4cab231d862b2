import { Type } from 'typebox';

const { Array, Boolean, Enum, Integer, Number, Optional, Record, String, Union, Unknown } = Type;

/** Spread into the schema of every tool that fetches. They mirror `FetchOptions`. */
export const fetchParameters = {
  mode: Optional(
    Enum(['auto', 'fast', 'browser', 'readable', 'fingerprint'], {
      description: 'auto (the default) uses HTTP and renders only when the page needs it',
    }),
  ),
  sessionId: Optional(String({ description: 'Name of the cookies and login to use' })),
  saveSession: Optional(Boolean({ description: 'Keep a new session for later runs' })),
  clearSession: Optional(Boolean({ description: 'Delete the session after the call' })),
  headers: Optional(
    Record(String(), String(), { description: 'Extra request headers, for the requested origin only' }),
  ),
  userAgent: Optional(String({ description: "User agent in place of Gleaner's" })),
  respectRobots: Optional(Boolean({ description: 'Obey robots.txt (default: true)' })),
  timeoutSeconds: Optional(
    Number({
      exclusiveMinimum: 0,
      maximum: 86_400,
      description: 'Timeout for one page, retries included (default: 20)',
    }),
  ),
  maxBytes: Optional(Integer({ minimum: 1, description: 'Maximum decompressed body size (default: 50 MiB)' })),
  proxy: Optional(Union([String(), Array(String())], { description: 'HTTP(S) or SOCKS proxy URL; several rotate' })),
  encoding: Optional(
    String({ description: 'Encoding of a page that declares none or a wrong one, such as windows-1251' }),
  ),
  allowErrorPages: Optional(Boolean({ description: 'Read an error page, wall or challenge instead of failing' })),
  archive: Optional(String({ description: 'Append every response to this .warc.gz file' })),
  replay: Optional(String({ description: 'Read this WARC file, or directory of them, in place of the network' })),
  waitFor: Optional(String({ description: 'CSS selector that must have content before the page is read' })),
  steps: Optional(
    Array(Union([Record(String(), Unknown()), String()]), {
      description: 'Browser steps to run before a page is read, such as {"click":".more","repeat":5}',
    }),
  ),
  captureResponses: Optional(Array(String(), { description: "URL globs of the page's JSON responses to capture" })),
  scroll: Optional(Boolean({ description: 'Render, and scroll to load the whole list' })),
  maxScrolls: Optional(Integer({ minimum: 1, description: 'Maximum scroll count (default: 50)' })),
  autoWait: Optional(Boolean({ description: 'Let a rendered page settle even after the requested elements appear' })),
  stealth: Optional(Boolean({ description: 'Render, presenting as an ordinary Chrome' })),
  browserBackend: Optional(
    Enum(['playwright', 'cloak'], { description: 'Default: cloak if the cloakbrowser package is installed' }),
  ),
  locale: Optional(String({ description: 'Language to ask for, such as de-DE' })),
  timezone: Optional(String({ description: "The browser's time zone, such as Europe/Oslo" })),
};

/** Spread into the schema of every tool that reads one document; `readSource` takes them. */
export const sourceParameters = {
  url: Optional(String({ description: 'Page to fetch' })),
  content: Optional(String({ description: 'Inline HTML or text, in place of url' })),
  file: Optional(String({ description: 'Local file, in place of url' })),
  responseId: Optional(String({ description: 'Stored result, in place of url' })),
  baseUrl: Optional(String({ description: 'Address that the links in content or file are relative to' })),
  refresh: Optional(Boolean({ description: 'Bypass the HTTP cache' })),
  logs: Optional(Boolean({ description: "Render, and return the page's console and request logs" })),
};
