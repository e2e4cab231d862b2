import type { DiscoveredRequests } from './frontier.ts';

const MAX_ENTRIES = 50_000;

/** Remembers which URLs the frontier has stored, so that links repeated on every page cause no database query. */
export class DiscoveryCache {
  readonly #depths = new Map<string, number>();
  readonly #skippedUrls = new Set<string>();

  /** Removes the skipped URLs that are stored, and the URLs that are stored at `depth` or above. */
  filterNew({ requests, skipped, trail }: DiscoveredRequests, depth: number): DiscoveredRequests {
    return {
      requests: requests.filter((input) => typeof input !== 'string' || !(this.#depths.get(input)! <= depth)),
      skipped: skipped.filter(([url]) => !this.#skippedUrls.has(url)),
      trail,
    };
  }

  markStored({ requests, skipped }: DiscoveredRequests, depth: number): void {
    if (this.#depths.size > MAX_ENTRIES) this.#depths.clear();
    if (this.#skippedUrls.size > MAX_ENTRIES) this.#skippedUrls.clear();
    for (const input of requests)
      if (typeof input === 'string' && !(this.#depths.get(input)! <= depth)) this.#depths.set(input, depth);
    for (const [url] of skipped) this.#skippedUrls.add(url);
  }
}
