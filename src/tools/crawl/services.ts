import { CrawlRegistry } from '../../crawl/registry.ts';
import type { CrawlServices } from '../../crawl/services.ts';
import type { Runtime } from '../runtime.ts';
import type { ListingCall } from './listed-urls.ts';

/** For `runtime.use`. */
export function openRegistry({ home }: Runtime): CrawlRegistry {
  return new CrawlRegistry(home);
}

export function createCrawlServices({ runtime, warn }: ListingCall): CrawlServices {
  return {
    home: runtime.home,
    get registry() {
      return runtime.use(openRegistry);
    },
    createClient: (options, settings) => runtime.fetcher.createClient(options, settings),
    createManifestContext: async (client) =>
      (await import('../extract/catalog.ts')).createManifestContext(runtime, client),
    async saveFingerprints(siteUrl, fingerprints) {
      runtime.use((await import('../extract/fingerprints.ts')).openFingerprints).save(siteUrl, fingerprints);
    },
    async saveResult(data, sessionId) {
      return runtime.use((await import('../result/open.ts')).openResultStore).save(data, { sessionId });
    },
    warn,
  };
}
