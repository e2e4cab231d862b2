import { GleanerError } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { isRecord } from '../core/record.ts';
import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import { type ExtractorSettings, FieldExtractor } from '../extract/fields/extractor.ts';
import type { ResponseHead } from '../fetch/types.ts';
import { Page } from '../page/page.ts';
import type { FingerprintStore } from '../store/fingerprints.ts';
import { parseJson } from '../store/json.ts';
import type { Manifest } from './compile.ts';
import { createEvaluationContext, type EvaluationContext, extendScope, stringifyValue } from './evaluation-context.ts';
import { fetchStagePage, getFirstPosition } from './fetch-page.ts';
import { mergePages, type PagePosition } from './pagination.ts';
import { applyTypes, describeProblems, readStagePage, type StagePage } from './read-page.ts';
import { listRecords } from './records.ts';
import {
  createNotJsonError,
  isRecoverableError,
  ManifestClient,
  type ManifestClientOptions,
  type ManifestSource,
} from './requests/manifest-client.ts';
import type { ManifestStage } from './stage.ts';

const DEFAULT_MAX_PAGES = 10;
const FOLLOW_CONCURRENCY = 4;

export interface ManifestRunOptions extends ManifestClientOptions {
  /** Opens the store, for a manifest with adaptive selectors. */
  fingerprints?: (() => Promise<FingerprintStore<Fingerprint>>) | undefined;
  /** Whether the manifest at `file` may use `tokens`. Default: every manifest may. */
  isTrustedFile?: ((file: string) => boolean) | undefined;
  /** Returns true to end the first stage's pagination before the page at `url`, which the caller reads separately. */
  deferPage?: ((url: string) => boolean) | undefined;
  npmRegistry?: (() => Promise<string>) | undefined;
  /** Limits the first stage to this many records, so that no further page or detail is requested. */
  maxRecords?: number | undefined;
}

export interface ManifestRun {
  data: unknown;
  sources: ManifestSource[];
  notes: string[];
  /** The first response that was rendered, or else the first; absent when nothing was fetched. */
  response: ResponseHead | undefined;
}

export interface ManifestPageResult extends StagePage {
  /** `data`, postprocessed. */
  value: unknown;
  /** Why there is no value. If this result is the final one, it is EXTRACTION_FAILED. */
  refusal?: string;
}

/** The state of one `runManifest` call. */
interface RunState {
  manifest: Manifest;
  client: ManifestClient;
  store: FingerprintStore<Fingerprint> | undefined;
  options: ManifestRunOptions;
  notes: string[];
  /** The output of each followed URL, by stage and URL, so that records with one detail page share its request. */
  details: Map<string, Promise<unknown>>;
  maxRecords: number;
}

/** Runs a manifest for a URL that it matches, with all its pages and details. */
export async function runManifest(manifest: Manifest, url: string, options: ManifestRunOptions): Promise<ManifestRun> {
  const { context, client, output } = await runSteps(manifest, url, options);
  const store = manifest.adaptive && (await options.fingerprints?.());
  const run: RunState = {
    options,
    manifest,
    client,
    store,
    notes: context.notes,
    details: new Map(),
    maxRecords: options.maxRecords ?? Infinity,
  };
  const data = await runStage(run, 0, context, output);
  const { sources, responses } = client;
  const notes = [...new Set([...responses.flatMap((response) => response.notes), ...client.notes, ...run.notes])];
  return { data, sources, notes, response: responses.find(({ mode }) => mode === 'browser') ?? responses[0] };
}

/** Matches `url` and runs the steps. The columns of `inputRow` are captures too. A manifest whose first stage requests nothing then has its `output`. */
export async function runSteps(
  manifest: Manifest,
  url: string,
  options: ManifestRunOptions,
  inputRow: Record<string, unknown> = {},
): Promise<{ context: EvaluationContext; client: ManifestClient; output?: { data: unknown } }> {
  const match = manifest.match(url);
  if (!match) throw createUnsupportedUrlError(manifest, url);
  if (manifest.failure) throw new GleanerError('EXTRACTION_FAILED', `The manifest cannot run. ${manifest.failure}`);
  const columns = Object.entries(inputRow).map(([name, value]) => [name, stringifyValue(value)] as const);
  let context = createEvaluationContext(url, { ...Object.fromEntries(columns), ...match.captures });
  if (manifest.usesNpmRegistry) context = extendScope(context, { npmRegistry: await options.npmRegistry?.() });
  const client = new ManifestClient(context.input, manifest.rateLimit, {
    ...options,
    withholdsTokens: () => options.isTrustedFile?.(manifest.file) === false,
  });
  let ending: { result: unknown } | void = undefined;
  for (const step of manifest.steps) if ((ending = await step(context, client))) break;
  const [stage] = manifest.stages;
  if (stage.format) return { context, client };
  stage.check(context);
  const projected = ending ? ending.result : stage.project(context);
  if (stage.fieldTypes.size === 0) return { context, client, output: { data: projected } };
  const extractor = new FieldExtractor(new Page({ body: '', url }));
  const data = applyTypes(stage, projected, extractor);
  context.notes.push(...describeProblems(extractor));
  return { context, client, output: { data } };
}

async function runStage(
  run: RunState,
  index: number,
  context: EvaluationContext,
  output?: { data: unknown },
): Promise<unknown> {
  const stage = run.manifest.stages[index]!;
  const { data: projected, pageUrl = context.input.href } = output
    ? { ...output, pageUrl: undefined }
    : await readAllPages(run, stage, context);
  const data = await stage.postprocess(projected, run.notes);
  return stage.getFollowUrl && isRecord(data) ? followRecords(run, index, data, pageUrl) : data;
}

async function readAllPages(
  { manifest, client, store, options, notes, maxRecords }: RunState,
  stage: ManifestStage,
  context: EvaluationContext,
): Promise<{ data: unknown; pageUrl: string | undefined }> {
  const { pagination } = stage;
  const pages: unknown[] = [];
  const requestKeys = new Set<string>();
  let pageUrl: string | undefined;
  let remaining = maxRecords;
  let position: PagePosition | undefined = getFirstPosition(stage, context);
  while (position && requestKeys.size < requestKeys.add(`${position.request.url} ${position.request.body}`).size) {
    const isFirst: boolean = position.index === 0;
    // A later page may be empty, and must not be searched for something that resembles a list.
    const settings = isFirst ? getAdaptiveSettings(manifest, store?.load(context.input.href), true) : {};
    const page = await fetchStagePage(
      stage,
      context,
      position,
      client,
      { ...settings, locale: options.client.options.locale },
      DEFAULT_MAX_PAGES,
    );
    if (!page) break;
    store?.save(context.input.href, page.learned);
    notes.push(...page.notes, ...describeProblems(isFirst ? page : { ...page, unmatched: [] }));
    pages.push(page.data);
    pageUrl ??= page.finalUrl;
    const records = stage === manifest.stages[0] && isRecord(page.data) && page.data[stage.recordsKey ?? ''];
    if (Array.isArray(records) && (remaining -= records.length) <= 0) {
      records.length += remaining;
      break;
    }
    position = pagination?.getNextPosition(context, position, page, DEFAULT_MAX_PAGES);
    if (position && !stage.isDetail && options.deferPage?.(position.request.url)) break;
  }
  return { data: mergePages(pages, stage.listKeys), pageUrl };
}

/** Merges into each record the output of the next stage for its URL. A failed detail leaves the record, with `error`. */
async function followRecords(
  run: RunState,
  index: number,
  data: Record<string, unknown>,
  pageUrl: string,
): Promise<unknown> {
  const stage = run.manifest.stages[index]!;
  const { recordsKey } = stage;
  const items = recordsKey === undefined ? [data] : data[recordsKey];
  if (!Array.isArray(items)) return data;
  const pending = listRecords(stage, data).entries();
  const runWorker = async (): Promise<void> => {
    for (const [position, record] of pending) {
      const item: unknown = items[position];
      const detail = await Promise.try(() => loadDetail(run, index + 1, stage.getFollowUrl!(record, pageUrl))).catch(
        (error: unknown) => {
          if (!isRecoverableError(error)) throw error;
          run.notes.push(`A record has no details: ${error.message}`);
          return { error: { code: error.code, message: error.message } };
        },
      );
      items[position] = { ...(isRecord(item) ? item : { [recordsKey!]: item }), ...(detail as object | undefined) };
    }
  };
  await Promise.all(Array.from({ length: FOLLOW_CONCURRENCY }, runWorker));
  return recordsKey === undefined ? (items[0] as unknown) : data;
}

function loadDetail(run: RunState, index: number, url: string | undefined): Promise<unknown> | undefined {
  if (url === undefined) {
    run.notes.push('A record has no URL to follow, so it has no details.');
    return undefined;
  }
  return run.details.getOrInsertComputed(`${index} ${url}`, () => {
    if (run.details.size < LIMITS.manifestPages)
      return runStage(run, index, { ...createEvaluationContext(url, {}), notes: run.notes });
    throw new GleanerError(
      'LIMIT_EXCEEDED',
      `One call follows at most ${LIMITS.manifestPages} URLs. Run the manifest in a crawl.`,
    );
  });
}

export function getAdaptiveSettings(
  { adaptive, name }: Manifest,
  fingerprints: ReadonlyMap<string, Fingerprint> | undefined,
  alwaysLearns = false,
): ExtractorSettings {
  // Learning takes time, so a crawl does it only while it has no fingerprint of this manifest.
  const autoSave = alwaysLearns || (fingerprints && !fingerprints.keys().some((key) => key.startsWith(`${name}.`)));
  return adaptive ? { ...adaptive, fingerprints, autoSave } : {};
}

/** Runs the first stage of a manifest on `page` alone. It does no I/O, so a worker thread may call it. */
export async function readManifestPage(
  manifest: Manifest,
  url: string,
  page: Page,
  fingerprints?: ReadonlyMap<string, Fingerprint>,
  responses?: ExtractorSettings['responses'],
): Promise<ManifestPageResult> {
  const [stage] = manifest.stages;
  const context = createEvaluationContext(url, manifest.match(url)?.captures ?? {});
  const current = stage.format === 'json' ? parseJson(page.source) : context.current;
  if (current === undefined) throw createNotJsonError(url, page);
  const result = await readStagePage(stage, { ...context, current }, page, {
    ...getAdaptiveSettings(manifest, fingerprints),
    responses,
  });
  const notes = [...result.notes, ...describeProblems(result)];
  try {
    return { ...result, notes, value: await stage.postprocess(result.data, notes) };
  } catch (error) {
    // A render may yet supply what `outputSchema` requires, so this must not end the load.
    if (!(error instanceof GleanerError) || result.missing.length === 0) throw error;
    return { ...result, notes, value: undefined, refusal: error.message };
  }
}

export function createUnsupportedUrlError({ name, urlPatterns }: Manifest, url: string): GleanerError {
  const message = `"${name}" does not take ${url}. It takes ${urlPatterns.join(', ')}, within its matchOptions.`;
  return new GleanerError('URL_NOT_SUPPORTED', message, { url });
}
