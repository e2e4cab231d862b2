import type { ApiModule, ApiSurface } from '../../extract/surface/surface.ts';
import { type Chapter, compileChapters } from '../compiled-document.ts';
import { getColumnTypes, getRequestedColumns } from '../records/columns.ts';
import type { RecordReader } from '../frontier.ts';
import type { CrawlRecord } from '../registry.ts';
import type { CrawlServices } from '../services.ts';
import type { Sink, SinkContext } from '../sink.ts';
import type { Summary } from '../summary.ts';
import { FileSink } from './file-sink.ts';
import { describeBackup, OutputFile, type OutputOptions } from './output-file.ts';

const MAX_COMPILED_CHARACTERS = 50_000_000;

/** Creates the sinks that the crawl's parameters ask for, in the order in which they are finalized. `replacedPaths` need no backup. */
export async function createSinks(
  record: CrawlRecord,
  services: CrawlServices,
  replacedPaths: readonly string[],
  openSharedCrawl: ((id: string) => RecordReader) | undefined,
): Promise<Sink[]> {
  const { plan, out, report, changes } = record;
  const { autoSave, extractor, compile, apiSurface } = plan.reading;
  const saveCompiledDocument = async (summary: Summary, context: SinkContext): Promise<void> => {
    const text = compileChapters(summary.origin, await readChapters(context, summary.notes));
    summary.responseId = await services.saveResult({ text }, plan.fetch.sessionId);
  };
  const getOptions = (path: string): OutputOptions => ({
    home: services.home,
    crawlId: record.id,
    overwrite: replacedPaths.includes(path),
  });
  const sinks = [
    changes
      ? new (await import('../changes/changes-sink.ts')).ChangesSink({
          record,
          registry: services.registry,
          output: getOptions(changes),
          openSharedCrawl,
        })
      : undefined,
    out !== null && (await createTableSink(out, record, services, getOptions(out))),
    (autoSave || extractor) && createFinalSink((_, context) => saveFingerprints(context, plan.scope.seed, services)),
    compile && createFinalSink(saveCompiledDocument),
    apiSurface && createFinalSink(addApiSurface),
    report !== null && createReportSink(report, getRequestedColumns(plan), getOptions(report)),
  ];
  return sinks.filter((sink) => typeof sink === 'object');
}

async function createTableSink(
  path: string,
  record: CrawlRecord,
  { registry }: CrawlServices,
  options: OutputOptions,
): Promise<Sink> {
  const { reading, checks } = record.plan;
  if (reading.isDirectory)
    return (await import('./directory-sink.ts')).createDirectorySink(path, { ...options, chunks: reading.chunks });
  const onPublish = (): void => {
    if (!record.isTablePublished) registry.save(Object.assign(record, { isTablePublished: true }));
  };
  return FileSink.create(path, {
    ...options,
    columnTypes: getColumnTypes(record.plan),
    canPublishEarly: !checks,
    onPublish,
  });
}

/** Creates a sink that does all its work at the end, from the stored pages. */
function createFinalSink(finalize: (summary: Summary, context: SinkContext) => Promise<void>): Sink {
  let sinkContext: SinkContext;
  return {
    open: (context) => void (sinkContext = context),
    finalize: (summary) => finalize(summary, sinkContext),
  };
}

/** The report is also written after a failed quality check, with the failure as its first note. */
function createReportSink(path: string, requestedColumns: string[], options: OutputOptions): Sink {
  const sink = createFinalSink((summary, context) => writeReport(path, summary, context, requestedColumns, options));
  return {
    ...sink,
    async abort({ code, message }, summary) {
      if (code !== 'QUALITY_CHECK_FAILED' || !summary) return;
      await sink.finalize!({ ...summary, notes: [`${code}: ${message}`, ...summary.notes] });
    },
  };
}

/** Saves each field's fingerprint from the first page that has the field. */
async function saveFingerprints(context: SinkContext, siteUrl: string, services: CrawlServices): Promise<void> {
  const fingerprints: Parameters<CrawlServices['saveFingerprints']>[1] = new Map();
  for await (const pages of context.readPages())
    for (const [name, fingerprint] of pages.flatMap(({ learned = [] }) => learned))
      fingerprints.getOrInsert(name, fingerprint);
  if (fingerprints.size > 0) await services.saveFingerprints(siteUrl, fingerprints);
}

async function readChapters(context: SinkContext, notes: string[]): Promise<Chapter[]> {
  const chapters: Chapter[] = [];
  let characterCount = 0;
  for await (const pages of context.readPages()) {
    for (const { url, finalUrl = url, cells, markdown } of pages) {
      if (markdown === undefined) continue;
      if ((characterCount += markdown.length) > MAX_COMPILED_CHARACTERS) {
        notes.push(
          `The compiled document was truncated after ${chapters.length} pages. For all, use \`format\` and \`out\`.`,
        );
        return chapters;
      }
      chapters.push({ url: finalUrl, title: typeof cells?.title === 'string' ? cells.title : undefined, markdown });
    }
  }
  return chapters;
}

async function addApiSurface(summary: Summary, context: SinkContext): Promise<void> {
  const { joinModules, extractApiModule } = await import('../../extract/surface/surface.ts');
  const modules: ApiModule[] = [];
  const errors: ApiSurface['errors'] = [];
  for await (const pages of context.readPages()) {
    for (const { url, finalUrl = url, markdown, error } of pages) {
      if (error) errors.push({ url, code: error.code, message: error.message });
      else if (markdown !== undefined) modules.push(extractApiModule(markdown, finalUrl));
    }
  }
  summary.apiSurface = joinModules(modules, errors);
}

async function writeReport(
  path: string,
  summary: Summary,
  context: SinkContext,
  requestedColumns: string[],
  options: OutputOptions,
): Promise<void> {
  const html = await (await import('../report/report.ts')).renderReport(summary, context, requestedColumns);
  using file = new OutputFile(path, options);
  file.append(html);
  file.publish();
  if (file.backupPath) summary.notes.push(describeBackup(path, file.backupPath));
}
