import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import type { ClientSettings, FetchClient, FetchOptions } from '../fetch/types.ts';
import type { ManifestRunOptions } from '../manifest/run.ts';
import type { CrawlRegistry } from './registry.ts';

/** What a crawl uses of the Gleaner that runs it. */
export interface CrawlServices {
  readonly registry: CrawlRegistry;
  readonly home: string;
  createClient(options: FetchOptions, settings: ClientSettings): FetchClient;
  createManifestContext(client: FetchClient): Promise<ManifestRunOptions>;
  saveFingerprints(siteUrl: string, fingerprints: Map<string, Fingerprint>): Promise<void>;
  /** Stores a result for `getResult`, and returns its `responseId`. */
  saveResult(data: object, sessionId: string | undefined): Promise<string>;
  /** Tells a person at a terminal why the crawl is waiting. */
  warn?: ((message: string) => void) | undefined;
}
