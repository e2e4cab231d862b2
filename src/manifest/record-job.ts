import { GleanerError } from '../core/errors.ts';
import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import type { ExtractorSettings } from '../extract/fields/extractor.ts';
import type { RecordJob, RecordStage, StageContext, StageReading, StageRecord } from '../extract/fields/record-job.ts';
import { FILES_COLUMN } from '../extract/records/field-stage.ts';
import type { ResponseHead } from '../fetch/types.ts';
import type { Page } from '../page/page.ts';
import type { Manifest } from './compile.ts';
import { createEvaluationContext, type EvaluationContext, setVariable } from './evaluation-context.ts';
import { fetchStagePage, getFirstPosition } from './fetch-page.ts';
import type { PagePosition, PaginatedPage } from './pagination.ts';
import { readStagePage, type StagePage } from './read-page.ts';
import { listRecords } from './records.ts';
import { ManifestClient } from './requests/manifest-client.ts';
import { createUnsupportedUrlError, getAdaptiveSettings, type ManifestRunOptions, runSteps } from './run.ts';

/** What a page of a list stores with the request for the next one. It is plain JSON. */
interface ListState {
  input: string;
  captures: EvaluationContext['captures'];
  /** What the manifest's steps stored, and the label of each value that a `find` step chose. */
  variables: [name: string, value: unknown, label?: unknown][];
  position: PagePosition;
}

export interface JobOptions {
  /** The field of a record that holds the URLs of its files. */
  download?: string | undefined;
  fingerprints: Map<string, Fingerprint>;
  /** Bounds `paginate.click`. Other pages are requests, which the crawl counts. */
  maxPages: number;
}

/** A request of a job: where it stands, and the columns of the input row that it came from. */
export interface JobRequest extends Pick<StageContext, 'url' | 'state'> {
  stageIndex: number;
  inputRow?: Record<string, unknown> | undefined;
}

const EMPTY_READING: StageReading = { records: [], missing: [], placeholders: [], notes: [] };

/** Whether the manifest describes a table of records, and not one row for each page. */
export function isRecordJob({ stages }: Manifest): boolean {
  return stages[0].recordsKey !== undefined || stages.length > 1;
}

/** Runs a manifest one page at a time, so that each page and each detail is a request in a crawl's frontier. */
export class ManifestJob implements RecordJob {
  readonly stages: RecordStage[];
  readonly #manifest: Manifest;
  readonly #options: JobOptions;

  constructor(manifest: Manifest, options: JobOptions) {
    this.#manifest = manifest;
    this.#options = options;
    this.stages = manifest.stages.map(({ columns, waitSelectors }, stageIndex) => ({
      columns,
      selectors: waitSelectors,
      read: (page, context) => this.#readPage(stageIndex, page, context),
    }));
  }

  /** Whether the crawl loads the stage's pages itself. Any other stage is read by `fetchPage`. */
  loadsPages(stageIndex: number): boolean {
    const { format, hasOwnRequest, browserSteps } = this.#manifest.stages[stageIndex]!;
    return format === 'html' && !hasOwnRequest && !browserSteps;
  }

  /** Whether a request failed only because its page number is past the end of the list. */
  isEndOfList({ stageIndex, state }: JobRequest, httpStatus: number | undefined): boolean {
    const position = (state as ListState | undefined)?.position;
    return (
      position !== undefined &&
      Boolean(this.#manifest.stages[stageIndex]!.pagination?.isEndOfList(position, httpStatus))
    );
  }

  /** Reads one page of a stage that sends its own requests. On the first page, the manifest's steps run before it. */
  async fetchPage(
    request: JobRequest,
    options: ManifestRunOptions,
  ): Promise<{ reading: StageReading; response: ResponseHead | undefined }> {
    const { stageIndex, url, state, inputRow } = request;
    const manifest = this.#manifest;
    const stage = manifest.stages[stageIndex]!;
    const isStart = stageIndex === 0 && state === undefined;
    const start = isStart ? await runSteps(manifest, url, options, inputRow) : undefined;
    const context = start?.context ?? this.#restoreContext(request);
    const client = start?.client ?? new ManifestClient(context.input, manifest.rateLimit, options);
    const position = (state as ListState | undefined)?.position ?? getFirstPosition(stage, context);
    const settings = { ...this.#getAdaptiveSettings(position), locale: options.client.options.locale };
    const page = start?.output
      ? { ...EMPTY_PAGE, ...start.output, finalUrl: url }
      : await fetchStagePage(stage, context, position, client, settings, this.#options.maxPages);
    const reading = page ? await this.#buildReading(stageIndex, context, position, page) : EMPTY_READING;
    const notes = [...client.responses.flatMap((response) => response.notes), ...client.notes, ...reading.notes];
    return { reading: { ...reading, notes }, response: client.responses.at(-1) };
  }

  async #readPage(
    stageIndex: number,
    page: Page,
    { url, state, headers, settings }: StageContext,
  ): Promise<StageReading> {
    const stage = this.#manifest.stages[stageIndex]!;
    const { pagination } = stage;
    const context = this.#restoreContext({ stageIndex, url, state }, page.url);
    const position = (state as ListState | undefined)?.position ?? getFirstPosition(stage, context);
    const { locale, responses } = settings;
    const bound = pagination?.bindParameter(context, position) ?? context;
    const result = await readStagePage(stage, bound, page, {
      ...this.#getAdaptiveSettings(position),
      locale,
      responses,
    });
    if (pagination?.isRepeat(position, result.data)) return EMPTY_READING;
    const reading = await this.#buildReading(stageIndex, context, position, {
      ...result,
      finalUrl: page.url!,
      linkHeader: headers?.link,
    });
    return stage.mayRender ? reading : { ...reading, missing: [], placeholders: [], fields: {}, readsRawData: true };
  }

  #restoreContext({ stageIndex, url, state }: JobRequest, finalUrl = url): EvaluationContext {
    if (state === undefined) {
      const captures = stageIndex > 0 ? {} : (this.#manifest.match(url) ?? this.#manifest.match(finalUrl))?.captures;
      if (!captures) throw createUnsupportedUrlError(this.#manifest, url);
      return createEvaluationContext(url, captures);
    }
    const { input, captures, variables } = state as ListState;
    const context = createEvaluationContext(input, captures);
    for (const [name, value, label] of variables) {
      setVariable(context, name, value ?? undefined);
      if (label != null) context.labels.set(value, label);
    }
    return context;
  }

  #getAdaptiveSettings({ index }: PagePosition): ExtractorSettings {
    // A later page may be empty, and must not be searched for something that resembles a list.
    return index === 0 ? getAdaptiveSettings(this.#manifest, this.#options.fingerprints) : {};
  }

  async #buildReading(
    stageIndex: number,
    context: EvaluationContext,
    position: PagePosition,
    page: StagePage & PaginatedPage,
  ): Promise<StageReading> {
    const stage = this.#manifest.stages[stageIndex]!;
    const { missing, placeholders, fields, readsRawData, invalidValues, learned } = page;
    const next = stage.pagination?.getNextPosition(context, position, page, Infinity);
    const notes = [...context.notes, ...page.notes];
    let records: StageRecord[];
    try {
      records = await this.#buildRecords(
        stageIndex,
        stage.normalizeOutput(page.data, notes, position.index === 0),
        page.finalUrl,
      );
    } catch (error) {
      // A render may yet supply what `throwUnless` requires, so this must not end the load.
      if (!(error instanceof GleanerError) || missing.length === 0) throw error;
      records = [{ values: {}, error: { code: error.code, message: error.message } }];
    }
    const isLearned = learned.size > 0 && missing.length === 0;
    if (isLearned)
      for (const [identifier, fingerprint] of learned) this.#options.fingerprints.set(identifier, fingerprint);
    const prefix = `${stage.recordsKey}.`;
    const unmatched =
      position.index > 0
        ? []
        : page.unmatched.map((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : name));
    return {
      records,
      next: next && { ...next.request, state: saveState(context, next) },
      missing,
      placeholders,
      fields,
      readsRawData,
      invalidValues,
      notes,
      unmatched: Object.fromEntries(unmatched.map((name) => [name, ''])),
      learned: isLearned ? [...learned] : undefined,
    };
  }

  async #buildRecords(stageIndex: number, data: unknown, pageUrl: string): Promise<StageRecord[]> {
    const stage = this.#manifest.stages[stageIndex]!;
    const { download } = this.#options;
    const violations = (await stage.loadSchemaValidator())?.(data) ?? [];
    // A violation inside a record rejects that record, and any other the whole page.
    const itemPath = new RegExp(`^${RegExp.escape(stage.recordsKey ?? '')}\\.(\\d+)[. ]`);
    const violationsByIndex = Map.groupBy(violations, (violation) => Number(itemPath.exec(violation)?.[1] ?? -1));
    return listRecords(stage, data).map((values, index) => {
      const ownViolations = [-1, index].flatMap((key) => violationsByIndex.get(key) ?? []);
      const error = ownViolations.length > 0 ? stage.createSchemaError(ownViolations) : undefined;
      const links = download !== undefined && Object.hasOwn(values, download) ? [values[download]].flat() : undefined;
      const urls = links?.flatMap(
        (link) => (typeof link === 'string' && link !== '' && URL.parse(link, pageUrl)?.href) || [],
      );
      return {
        values,
        followUrl: stage.getFollowUrl?.(values, pageUrl),
        downloads: urls && { [FILES_COLUMN]: urls.filter((url) => url.startsWith('http')) },
        error: error && { code: error.code, message: error.message },
      };
    });
  }
}

/** The page of a manifest whose steps made all its requests. */
const EMPTY_PAGE = {
  pointer: undefined,
  linkHeader: undefined,
  missing: [],
  placeholders: [],
  fields: {},
  unmatched: [],
  invalidValues: [],
  notes: [],
  learned: new Map<string, Fingerprint>(),
};

function saveState({ input, captures, scope, labels }: EvaluationContext, position: PagePosition): ListState {
  const stored = Object.entries(scope).filter(([name, value]) => value !== captures[name]);
  return {
    input: input.href,
    captures,
    variables: stored.map(([name, value]) => [name, value, labels.get(value)]),
    position,
  };
}
