import type { ExtractionPlan } from '../../crawl/plan.ts';
import { getColumnName } from '../../crawl/records/columns.ts';
import { compileManifest } from '../../manifest/compile.ts';
import { isRecordJob } from '../../manifest/record-job.ts';
import { openCatalog } from '../extract/catalog.ts';
import type { Runtime } from '../runtime.ts';
import { type CrawlParams, DEFAULT_DELAY_SECONDS } from './parameters.ts';

/** Returns `params` with the defaults that the manifest `name` declares, and the manifest as the plan stores it. */
export function applyManifest(
  name: string,
  params: CrawlParams,
  runtime: Runtime,
): { params: CrawlParams; extractor: ExtractionPlan['extractor'] } {
  const { text, file } = runtime.use(openCatalog).getManifest(name);
  const manifest = compileManifest(text, file, undefined, params.types);
  const { stages, rateLimit, captureResponses } = manifest;
  const columns = stages.flatMap((stage) =>
    stage.columns.map((column) => ({ ...column, name: getColumnName(column.name) })),
  );
  const { key, ...crawlDefaults } = manifest.crawlDefaults;
  const defaults = {
    ...crawlDefaults,
    ...(params.changes !== undefined && { key }),
    ...(captureResponses && { captureResponses }),
  };
  // The pages that the crawl loads for the manifest do not pass through the manifest's own limiter.
  const minDelay =
    rateLimit && stages.some(({ format }) => format === 'html') ? rateLimit.windowMs / rateLimit.requests / 1000 : 0;
  const delay = minDelay > (params.delay ?? DEFAULT_DELAY_SECONDS) ? minDelay : params.delay;
  return {
    params: { ...defaults, ...params, delay } as CrawlParams,
    extractor: {
      name,
      text,
      file,
      columns: stages[0].outputKeys.map(getColumnName),
      ...(isRecordJob(manifest) && { records: { columns } }),
    },
  };
}
