// What Crawlee's crawlers share here: storage in memory, no log, and a pool that is full from the start.
import { Configuration, log } from '@crawlee/core';

log.setLevel(log.LEVELS.OFF);
Configuration.getGlobalConfig().set('persistStorage', false);

export function getTunedOptions(concurrency: number) {
  return {
    minConcurrency: concurrency,
    maxConcurrency: concurrency,
    autoscaledPoolOptions: { desiredConcurrency: concurrency, maybeRunIntervalSecs: 0.05 },
    useSessionPool: false,
    respectRobotsTxtFile: true,
  };
}

/** One browser and one context for all pages, so that they share its cache. It can reach no other host. */
export const BROWSER = {
  launchContext: {
    launchOptions: {
      executablePath: process.env.GLEANER_BROWSER,
      args: ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    },
  },
  browserPoolOptions: { useFingerprints: false, retireBrowserAfterPageCount: 1e6, maxOpenPagesPerBrowser: 100 },
  preNavigationHooks: [(_, gotoOptions) => void (gotoOptions.waitUntil = 'domcontentloaded')],
};

/** Keeps the links to the start's siblings that are new. This is much cheaper than leaving it to the request queue. */
export function createLinkFilter(start: string): (links: string[]) => string[] {
  const pattern = new RegExp(`^${RegExp.escape(new URL('.', start).href)}\\d+$`);
  const seen = new Set([start]);
  return (links) => links.filter((link) => pattern.test(link) && !seen.has(link) && seen.add(link));
}
