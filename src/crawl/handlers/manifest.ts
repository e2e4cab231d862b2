import { createInputError, GleanerError, toGleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import type { Fingerprint } from '../../extract/adaptive/fingerprint.ts';
import { compileManifest, type Manifest } from '../../manifest/compile.ts';
import { createEvaluationContext } from '../../manifest/evaluation-context.ts';
import { isRecordJob, type JobRequest, ManifestJob } from '../../manifest/record-job.ts';
import { readManifestPage, runManifest } from '../../manifest/run.ts';
import { FATAL_CODES } from '../failures.ts';
import type { NetworkContext, PageContext, Route } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';
import { getColumnName } from '../records/columns.ts';
import { getPosition } from '../records/page-data.ts';
import { RecordEmitter } from '../records/record-emitter.ts';
import type { LeasedRequest } from '../request.ts';
import { type Cells, toPageError } from '../row.ts';
import { createTableRoute } from './table.ts';

/** A result with more keys than this is a map of data, not a record with columns. */
const MAX_RESULT_KEYS = 100;
/** A list that is paged by clicks is held in memory until its request commits. */
const MAX_CLICKED_PAGES = 10_000;

/** The default route of a crawl with `extractor`: one row for each record if the manifest has any, else for each page. */
export function createManifestRoute(plan: CrawlPlan): Route {
  const { extractor, types, fingerprints } = plan.reading;
  const manifest = compileManifest(extractor!.text, extractor!.file, undefined, types);
  return (isRecordJob(manifest) ? createRecordRoute : createPageRoute)(plan, manifest, new Map(fingerprints));
}

function createRecordRoute(plan: CrawlPlan, manifest: Manifest, fingerprints: Map<string, Fingerprint>): Route {
  const { reading, limits, scope } = plan;
  const job = new ManifestJob(manifest, {
    download: reading.download,
    fingerprints,
    maxPages: Math.min(limits.maxPages, MAX_CLICKED_PAGES),
  });
  validateParameters(plan, manifest, job);
  const tableRoute = createTableRoute(plan, job);
  const emitter = new RecordEmitter(plan, job);
  // A sitemap lists pages of every kind.
  const isForeign = (request: LeasedRequest): boolean =>
    scope.seeding !== undefined && request.userData === undefined && !manifest.match(request.url);
  return {
    ...tableRoute,
    shouldLoadPage: (request) => job.loadsPages(toJobRequest(request).stageIndex) && !isForeign(request),
    async handleNetwork({ request, response, output, getManifestContext }) {
      if (response) return;
      if (isForeign(request)) return void (output.result = { records: { isSuperseded: true } });
      const fetched = await job.fetchPage(toJobRequest(request), await getManifestContext());
      const { status = 200, finalUrl = request.url, mode } = fetched.response ?? {};
      output.result = { status, finalUrl, mode };
      emitter.emitReadings([fetched.reading], { request, output });
    },
    handleFailure({ request, output }) {
      if (job.isEndOfList(toJobRequest(request), output.result.status))
        output.result = { status: output.result.status, items: [] };
    },
  };
}

function toJobRequest(request: LeasedRequest): JobRequest {
  const { stage = 0, state, input } = getPosition(request);
  return { url: request.url, stageIndex: stage, state, inputRow: input };
}

/** Throws INPUT_INVALID for a crawl parameter that a manifest with records would ignore. */
function validateParameters({ reading, fetch }: CrawlPlan, manifest: Manifest, job: ManifestJob): void {
  const { fields, each, next, format, tables, compile, download, types = {} } = reading;
  const replaced = Object.entries({ fields: fields[0], each, next }).find(([, value]) => value !== undefined)?.[0];
  if (replaced)
    throw createInputError(
      `The manifest "${manifest.name}" defines the records, so \`${replaced}\` has no effect. Put it in the manifest.`,
    );
  const unread = job.loadsPages(job.stages.length - 1) ? {} : { format, tables, compile };
  const ignored = Object.entries({ ...unread, steps: !job.loadsPages(0) && fetch.steps }).find(
    ([, value]) => value,
  )?.[0];
  if (ignored)
    throw createInputError(
      `The manifest "${manifest.name}" sends its own requests, so \`${ignored}\` has no effect. Omit it.`,
    );
  if (manifest.stages.some(({ hasUnnamedColumns }) => hasUnnamedColumns)) return;
  const names = job.stages.flatMap(({ columns }) => columns.map(({ name }) => name));
  const unknown = [...Object.keys(types), ...(download === undefined ? [] : [download])].find(
    (name) => !names.includes(name),
  );
  if (unknown !== undefined)
    throw createInputError(
      `"${unknown}" is not a field of the manifest "${manifest.name}", which has: ${names.join(', ')}.`,
    );
}

/** Adds each key of the manifest's result to the row of the page that it matches. */
function createPageRoute(plan: CrawlPlan, manifest: Manifest, fingerprints: Map<string, Fingerprint>): Route {
  const tableRoute = createTableRoute(plan);
  const readsPage = (url: string): boolean => manifest.reads === 'page' && Boolean(manifest.match(url));
  const { fields, tables, format, compile, apiSurface } = plan.reading;
  const needsOnlyApi =
    plan.scope.isList && manifest.reads === 'api' && !(fields.length || tables || format || compile || apiSurface);
  return {
    ...tableRoute,
    getWaitSelectors: (request) => [
      ...tableRoute.getWaitSelectors!(request),
      ...(readsPage(request.url) ? manifest.stages[0].waitSelectors : []),
    ],
    // A manifest that reads an API exists to avoid the page, which may block crawlers.
    shouldLoadPage: ({ url }) => !(needsOnlyApi && manifest.match(url)),
    async handlePage(context) {
      const url = [context.response.finalUrl, context.response.url].find(readsPage);
      if (url === undefined || context.page.kind === 'html' || format) await tableRoute.handlePage!(context);
      if (url !== undefined) await addPageResult(manifest, url, fingerprints, context);
    },
    handleNetwork: (context) => addFetchedResult(manifest, !plan.scope.isList, context),
  };
}

async function addPageResult(
  manifest: Manifest,
  url: string,
  fingerprints: Map<string, Fingerprint>,
  { page, response, output }: PageContext,
): Promise<void> {
  const { value, missing, placeholders, fields, readsRawData, refusal, notes, learned } = await readManifestPage(
    manifest,
    url,
    page,
    fingerprints,
    response.responses,
  );
  const { result } = output;
  output.missing.push(...missing);
  output.placeholders.push(...placeholders);
  if (refusal) throw new GleanerError('EXTRACTION_FAILED', refusal);
  output.notes.push(...notes);
  result.cells = { ...result.cells, ...convertDataToCells(value) };
  output.fields = { ...output.fields, ...fields };
  output.readsRawData &&= readsRawData;
  if (learned.size === 0 || missing.length > 0) return;
  result.learned = [...(result.learned ?? []), ...learned];
  for (const [identifier, fingerprint] of learned) fingerprints.set(identifier, fingerprint);
}

/** Runs a manifest that sends requests of its own. A crawl that follows links also reaches a list's later pages. */
async function addFetchedResult(manifest: Manifest, followsLinks: boolean, context: NetworkContext): Promise<void> {
  const { request, response, output } = context;
  const { result, notes } = output;
  const url = [response?.finalUrl ?? request.url, request.url].find((candidate) => manifest.match(candidate));
  if (url === undefined) notes.push(`The extractor "${manifest.name}" does not match the URL, so it was not run.`);
  if (url === undefined || manifest.reads === 'page') return;
  const [{ pagination, readsInputPage }] = manifest.stages;
  const sharesPages = followsLinks && readsInputPage;
  if (
    sharesPages &&
    request.depth > 0 &&
    pagination?.startsLater(createEvaluationContext(url, manifest.match(url)!.captures))
  ) {
    return void notes.push(
      `The extractor "${manifest.name}" was not run on a later page of a list, whose items are in the row of its first page.`,
    );
  }
  // A next page that the manifest matches gets its own row, so that each item is in the table once.
  const deferPage = (nextUrl: string): boolean => {
    const isDeferred = sharesPages && pagination?.type === 'link' && manifest.match(nextUrl) !== undefined;
    if (isDeferred) output.requests.push({ url: nextUrl });
    return isDeferred;
  };
  try {
    const run = await runManifest(manifest, url, {
      ...(await context.getManifestContext()),
      loaded: response,
      deferPage,
    });
    result.cells = { ...result.cells, ...convertDataToCells(run.data) };
    result.status ??= run.response?.status;
    result.finalUrl ??= url;
    result.error = undefined;
    notes.push(...run.notes);
  } catch (thrown) {
    const error = toGleanerError(thrown);
    if (!response || FATAL_CODES.includes(error.code)) throw error;
    result.error = toPageError(error);
  }
}

/** Each key of a manifest's result is a column. Any other result is the single column `data`. */
function convertDataToCells(data: unknown): Cells {
  if (!isRecord(data) || Object.keys(data).length > MAX_RESULT_KEYS) return { data: data ?? null };
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [getColumnName(key), value ?? null]));
}
