import type { Route, Routes } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';
import { DOWNLOAD_LABEL } from '../records/page-data.ts';
import { DEFAULT_LABEL, SITEMAPS_LABEL } from '../request.ts';
import type { CustomHandlerSettings } from './custom.ts';
import { createTableRoute } from './table.ts';

/** Creates the route of each label. Throws INPUT_INVALID for a malformed field or manifest. */
export async function createRoutes(plan: CrawlPlan, custom?: CustomHandlerSettings): Promise<Routes> {
  const sitemapsRoute: Route = {
    isAuxiliary: true,
    handleNetwork: async (context) => (await import('./sitemaps.ts')).enqueueSitemapUrls(plan, context),
  };
  const downloadRoute: Route = {
    handleNetwork: async (context) =>
      (await import('./download.ts')).saveDownload(plan.reading.downloadDirectory!, context),
    // A record waits for the file, so a robots.txt refusal must be committed as a failure.
    handleFailure() {},
  };
  const routes = custom
    ? (await import('./custom.ts')).createCustomRoutes(plan, custom)
    : { [DEFAULT_LABEL]: await createDefaultRoute(plan) };
  return {
    ...routes,
    [SITEMAPS_LABEL]: sitemapsRoute,
    ...(plan.reading.downloadDirectory && { [DOWNLOAD_LABEL]: downloadRoute }),
  };
}

async function createDefaultRoute(plan: CrawlPlan): Promise<Route> {
  return plan.reading.extractor ? (await import('./manifest.ts')).createManifestRoute(plan) : createTableRoute(plan);
}
