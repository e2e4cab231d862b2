import { toGleanerError } from '../../core/errors.ts';
import type { NetworkContext } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';
import { CrawlScope } from '../scope.ts';
import { type MappedUrl, SitemapLoader } from '../sitemap-loader.ts';
import { getHost } from '../urls.ts';

/** This many files are read whatever `maxPages` is. More are read only while the crawl could use their URLs. */
const MIN_FILE_COUNT = 20;

/** Enqueues the URLs of the site's sitemaps as they stream in. */
export async function enqueueSitemapUrls(plan: CrawlPlan, context: NetworkContext): Promise<void> {
  const { request, client, output } = context;
  const scope = new CrawlScope(plan);
  const loader = new SitemapLoader(client, request.url);
  let enqueuedCount = 0;
  const enqueueUrls = (entries: MappedUrl[]): Promise<void> => {
    const urls = entries.map(({ url }) => url);
    scope.filterSitemapUrls(getHost(request.url), urls, output);
    enqueuedCount += output.requests.length;
    return context.flushRequests();
  };
  const shouldOpenFile = (attemptedCount: number): boolean =>
    attemptedCount < MIN_FILE_COUNT || enqueuedCount < 2 * plan.limits.maxPages;
  try {
    for await (const entries of loader.loadSitemaps(shouldOpenFile)) await enqueueUrls(entries);
    if (plan.scope.seeding === 'map') await enqueueUrls(await loader.loadLlmsText());
  } catch (thrown) {
    const error = toGleanerError(thrown);
    if (!['ADDRESS_BLOCKED', 'NETWORK_ERROR', 'TIMEOUT'].includes(error.code)) throw error;
    if (error.details.retryable) loader.transientError ??= error;
    loader.notes.push(`No sitemap was read: ${error.message}`);
  }
  if (loader.transientError && request.failureCount === 0) throw loader.transientError;
  output.notes.push(...loader.notes);
  if (loader.unreadFileCount > 0)
    output.notes.push(`${loader.unreadFileCount} more sitemap files were not read, as enough URLs were queued.`);
}
