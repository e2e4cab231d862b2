import manifest from '../../package.json' with { type: 'json' };
import type { FetchOptions } from './types.ts';

export function getDefaultUserAgent(contact: string | undefined): string {
  return `Mozilla/5.0 (compatible; Gleaner/${manifest.version}${contact ? `; +${contact}` : ''})`;
}

/** The caller's user agent, else the one that the session logged in with. Undefined when the transport sends its own. */
export function selectUserAgent(
  { userAgent, headers = {}, contact }: FetchOptions,
  sessionUserAgent: string | undefined,
  transport: 'fast' | 'fingerprint',
): string | undefined {
  const explicit = userAgent ?? Object.entries(headers).find(([name]) => name.toLowerCase() === 'user-agent')?.[1];
  if (transport === 'fast') return explicit ?? sessionUserAgent ?? getDefaultUserAgent(contact);
  return explicit ?? (sessionUserAgent?.includes('Gleaner') ? undefined : sessionUserAgent);
}

/** The robots.txt product token of `userAgent`. A browser-like user agent gets `gleaner`. */
export function getProductToken(userAgent: string): string {
  const token = /(?:compatible;\s*|^(?!Mozilla\/))([a-z][\w-]*)/i.exec(userAgent)?.[1];
  return (token ?? 'gleaner').toLowerCase();
}
