import { getRegistrableDomain } from '../session/cookies.ts';

const TRACKER_CATEGORIES = new Set(['ad', 'analytics', 'tag-manager']);

let trackerMatcher: Promise<(hostname: string) => boolean> | undefined;

/** Whether two hostnames have the same registrable domain. */
export function isSameSite(a: string, b: string): boolean {
  const getSite = (hostname: string): string => getRegistrableDomain(hostname) ?? hostname;
  return a === b || getSite(a) === getSite(b);
}

/** Resolves to a test for the advertising and analytics hosts of the third-party-web list. */
export function loadTrackerMatcher(): Promise<(hostname: string) => boolean> {
  return (trackerMatcher ??= import('third-party-web/dist/entities-nostats.json', { with: { type: 'json' } }).then(
    ({ default: entities }) => {
      const categories = new Map(
        entities.flatMap(({ domains, category }) => domains.map((domain) => [domain, category])),
      );
      return (hostname) => {
        const labels = hostname.split('.');
        const patterns = [hostname, ...labels.map((_, index) => `*.${labels.slice(index).join('.')}`)];
        // The most specific entry decides: a company's CDN can be a subdomain of its advertising domain.
        return TRACKER_CATEGORIES.has(categories.get(patterns.find((pattern) => categories.has(pattern)) ?? '') ?? '');
      };
    },
  ));
}
