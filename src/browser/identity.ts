import type { CDPSession } from 'playwright';
import type { Session } from '../session/session.ts';
import type { FetchOptions } from '../network/types.ts';
import { getDefaultUserAgent } from '../network/user-agent.ts';
import { resolveBackend, type LaunchProfile } from './launch/backend.ts';

/** The fingerprint of a browser context. Calls on one session share a context when their identities are equal. */
export interface BrowserIdentity extends LaunchProfile {
  /** Undefined selects the user agent of a regular Chrome. */
  userAgent: string | undefined;
  stealth: boolean;
  locale: string | undefined;
  timezone: string | undefined;
  upstream: string | undefined;
}

/** Chrome's name for each platform in the user agent, in client hints and in `navigator.platform`. */
const PLATFORMS = [
  { os: 'linux', token: 'X11; Linux x86_64', hint: 'Linux', platform: 'Linux x86_64' },
  { os: 'darwin', token: 'Macintosh; Intel Mac OS X 10_15_7', hint: 'macOS', platform: 'MacIntel' },
  { os: 'win32', token: 'Windows NT 10.0; Win64; x64', hint: 'Windows', platform: 'Win32' },
];

export function resolveIdentity(
  session: Session,
  options: FetchOptions,
  upstream: string | undefined,
): BrowserIdentity {
  const { stealth = false, locale, timezone, headers = {} } = options;
  const headerUserAgent = Object.entries(headers).find(([name]) => name.toLowerCase() === 'user-agent')?.[1];
  const defaultUserAgent = session.userAgent ?? getDefaultUserAgent(options.contact);
  const userAgent =
    options.userAgent ??
    headerUserAgent ??
    (stealth && defaultUserAgent.includes('Gleaner') ? undefined : defaultUserAgent);
  return { backend: resolveBackend(options), isVisible: false, userAgent, stealth, locale, timezone, upstream };
}

/** Returns the user agent of Chrome `version` on this platform. */
export function buildChromeUserAgent(version: string): string {
  const { token } = PLATFORMS.find(({ os }) => os === process.platform) ?? PLATFORMS[0]!;
  return `Mozilla/5.0 (${token}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${parseInt(version)}.0.0.0 Safari/537.36`;
}

/** Without this override, client hints report HeadlessChrome regardless of the user agent. */
export async function overrideClientHints(
  cdp: CDPSession,
  userAgent: string,
  { locale }: BrowserIdentity,
): Promise<void> {
  const major = /Chrome\/(\d+)/.exec(userAgent)?.[1];
  const buildBrandList = (suffix: string): { brand: string; version: string }[] => [
    { brand: 'Not:A-Brand', version: `8${suffix}` },
    { brand: 'Chromium', version: major + suffix },
    { brand: 'Google Chrome', version: major + suffix },
  ];
  const system = PLATFORMS.find(({ token }) => userAgent.includes(token)) ?? PLATFORMS[0]!;
  const userAgentMetadata = {
    brands: buildBrandList(''),
    fullVersionList: buildBrandList('.0.0.0'),
    platform: system.hint,
    platformVersion: '',
    architecture: 'x86',
    model: '',
    mobile: false,
  };
  await cdp.send('Emulation.setUserAgentOverride', {
    userAgent,
    acceptLanguage: locale ?? 'en-US,en',
    platform: system.platform,
    ...(major && { userAgentMetadata }),
  });
}
