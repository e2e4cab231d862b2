import { GleanerError } from '../../core/errors.ts';
import { isRecord } from '../../core/record.ts';
import type { RecordJob, StageReading } from '../../extract/fields/record-job.ts';
import { truncateText } from '../../extract/truncate.ts';
import { Page } from '../../page/page.ts';
import { parseJson } from '../../store/json.ts';
import type { PageContext, Route } from '../handler.ts';
import { computePageCells, extractTables, PAGE_COLUMNS } from '../page-columns.ts';
import type { CrawlPlan } from '../plan.ts';
import { followsLinks, getInitialColumns, isRecordTable, listRequestedColumns } from '../records/columns.ts';
import { compileFieldJob } from '../records/field-job.ts';
import { getPosition } from '../records/page-data.ts';
import { RecordEmitter } from '../records/record-emitter.ts';
import { addContent } from './content.ts';

/** A fingerprint costs milliseconds, so a field that no page has must not prolong the learning of the others. */
const MAX_LEARNING_PAGES = 50;
const MAX_QUOTED_LENGTH = 200;

/** The default route. It runs `job` on each page, adds the built-in columns and content, and follows links. */
export function createTableRoute(plan: CrawlPlan, job: RecordJob = compileFieldJob(plan)): Route {
  const { reading } = plan;
  const { format, compile, apiSurface, adaptive } = reading;
  const needsContent = format !== undefined || compile || apiSurface;
  const pageColumns = getComputedPageColumns(plan);
  const emitter = new RecordEmitter(plan, job);
  const fingerprints = new Map(reading.fingerprints);
  const remainingLearningPages = job.stages.map((): number => (reading.autoSave ? MAX_LEARNING_PAGES : 0));
  const readsData = isRecordTable(reading) || reading.fields.some((definition) => /^[^=]*=\s*json:/i.test(definition));
  const commitsRefusals = job.stages.length > 1 || reading.input !== undefined || reading.next !== undefined;
  const isJsonList = /^\s*(?:\$|json:)/.test(reading.each ?? '') && !plan.fetch.captureResponses;

  async function readStage({ page, request, response }: PageContext): Promise<StageReading[]> {
    const { stage = 0, pageIndex = 0, state } = getPosition(request);
    const autoSave = remainingLearningPages[stage]! > 0;
    const pageStates = [{ page, responses: response.responses }];
    for (const { url, body, responses } of response.laterPages ?? []) {
      pageStates.push({ page: new Page({ url, body, contentType: page.contentType }), responses });
    }
    const readings: StageReading[] = [];
    for (const [offset, { page: statePage, responses }] of pageStates.entries()) {
      const settings = {
        adaptive,
        autoSave: autoSave && offset === 0,
        fingerprints,
        locale: plan.fetch.locale,
        responses,
      };
      const context = { url: request.url, pageIndex: pageIndex + offset, state, headers: response.headers, settings };
      readings.push(await job.stages[stage]!.read(statePage, context));
    }
    const { learned, missing } = readings[0]!;
    if (autoSave && learned)
      remainingLearningPages[stage] = missing.length === 0 ? 0 : remainingLearningPages[stage]! - 1;
    return readings;
  }

  return {
    getWaitSelectors: (request) => job.stages[getPosition(request).stage ?? 0]!.selectors,
    async handlePage(context) {
      const { page, request, response, output } = context;
      const isHtml = page.kind === 'html';
      const isLastStage = (getPosition(request).stage ?? 0) === job.stages.length - 1;
      const isReadable = isHtml || (readsData && ['json', 'xml', 'text'].includes(page.kind));
      if (response.status === 204) throw new GleanerError('HTTP_ERROR', 'The response, 204 No Content, has no page.');
      if (!isReadable && !needsContent) {
        throw new GleanerError('UNSUPPORTED_CONTENT', `This is ${page.contentType ?? page.kind}, not HTML.`);
      }
      if (isHtml && followsLinks(plan)) context.enqueueLinks();
      if (isHtml && isLastStage) {
        const cells = computePageCells(page, pageColumns, {
          robotsHeader: response.headers['x-robots-tag'],
          textChars: reading.textChars,
        });
        output.result.cells = reading.tables ? { ...cells, tables: extractTables(page, output.notes) } : cells;
      }
      const readings = isReadable ? await readStage(context) : [];
      const records = readings.flatMap((stageReading) => stageReading.records);
      if (isJsonList && getPosition(request).pageIndex && records.length === 0) assertEndOfJsonList(page);
      if (needsContent && isLastStage) await addContent(plan, page, records, output);
      if (isReadable) emitter.emitReadings(readings, context);
    },
    // A record, an input row or the rest of a list depends on each request, so a robots.txt refusal must be committed as a failure.
    ...(commitsRefusals && { handleFailure() {} }),
  };
}

/** A maintenance page or an error object with status 200 would otherwise look like the empty page that ends a list. */
function assertEndOfJsonList(page: Page): void {
  const answer = /^\s*[^\s[{]/.test(page.source) ? (page.contentType ?? page.kind) : findJsonError(page);
  if (answer === undefined) return;
  const message = `${page.url} answered with ${answer}, not the list's next JSON page.`;
  throw new GleanerError('UNSUPPORTED_CONTENT', message, { retryable: true });
}

/** The top-level members with which JSON:API, GraphQL, JSON-RPC, OData and JSend report a failure. */
function findJsonError(page: Page): string | undefined {
  const json = parseJson(page.source);
  if (!isRecord(json)) return undefined;
  const { error, errors, ok, success, status } = json;
  const hasError = [error, errors].some((value) =>
    typeof value === 'object' ? Object.keys(value ?? {}).length : value,
  );
  const isFailure = hasError || ok === false || success === false || status === 'error' || status === 'fail';
  return isFailure ? `the error ${truncateText(JSON.stringify(json), MAX_QUOTED_LENGTH)}` : undefined;
}

/** The built-in columns that the table has and that no field replaces. `compile` also needs the title. */
function getComputedPageColumns(plan: CrawlPlan): string[] {
  const columns = [...getInitialColumns(plan), ...(plan.reading.compile || plan.reading.isDirectory ? ['title'] : [])];
  const fields = listRequestedColumns({ ...plan.reading, extractor: undefined }).map(({ name }) => name);
  // The report lists duplicate titles whatever replaces the column.
  return PAGE_COLUMNS.filter((name) => columns.includes(name) && (name === 'title' || !fields.includes(name)));
}
