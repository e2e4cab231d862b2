import { type ErrorCode, GleanerError, toGleanerError } from '../core/errors.ts';
import { formatCount } from '../core/format.ts';
import type { RecordReader } from './frontier.ts';
import { assertCrawlSucceeded } from './outcome.ts';
import { assertQuality } from './quality-checks.ts';
import { type CrawlRecord, hasEnded } from './registry.ts';
import type { PageRecord, Row } from './row.ts';
import type { CrawlServices } from './services.ts';
import type { Sink } from './sink.ts';
import { createSinks } from './sinks/built-in-sinks.ts';
import { buildSummary, type Summary } from './summary.ts';
import type { CrawlStatistics } from './statistics.ts';
import { CrawlTable } from './table.ts';

/** Where a crawl's frontier is stored and its requests are processed: in this process, or on PostgreSQL workers. */
export interface CrawlBackend {
  /** Stores the start requests. Disposing of the result stops this process's work on the crawl. */
  openCrawl(): Promise<OpenCrawl>;
  /** Deletes a crawl's data from the shared database. */
  removeCrawl?(id: string): Promise<void>;
  openSharedCrawl?: (id: string) => RecordReader;
}

export interface OpenCrawl extends AsyncDisposable {
  reader: RecordReader;
  /** Starts processing requests. `reader.followPages()` yields the results. */
  start(): void | Promise<void>;
}

export interface CrawlRun {
  record: CrawlRecord;
  isNew: boolean;
  backend: CrawlBackend;
  services: CrawlServices;
  /** The user's sinks. */
  sinks: readonly Sink[];
  /** The output paths whose present contents may be discarded. */
  replacedPaths: readonly string[];
  inputNotes: string[];
  signal: AbortSignal | undefined;
  onProgress: ((progress: { done: number; total: number; errors: number }) => void) | undefined;
}

/** Runs or resumes a crawl. Yields the table's rows from the first, as they are committed, and returns the summary. */
export async function* runCrawl(run: CrawlRun): AsyncGenerator<Row[], Summary> {
  const { record, backend, services } = run;
  let output: TableOutput | undefined;
  const getError = (thrown?: unknown): GleanerError =>
    thrown === undefined || run.signal?.aborted
      ? new GleanerError('ABORTED', 'The crawl was stopped.')
      : toGleanerError(thrown);
  try {
    await using crawl = await backend.openCrawl();
    services.registry.save(record);
    await crawl.start();
    output = new TableOutput(run, crawl.reader, [
      ...(await createSinks(record, services, run.replacedPaths, backend.openSharedCrawl)),
      ...run.sinks,
    ]);
    let summary: Summary;
    try {
      summary = yield* output.writeTable();
    } catch (thrown) {
      await output.abortSinks(getError(thrown));
      throw thrown;
    } finally {
      // Sinks are still open here if the consumer has stopped iterating.
      await output.abortSinks(getError());
      output.table[Symbol.dispose]();
    }
    services.registry.save(record);
    for (const id of services.registry.removeOutdatedBy(record)) await backend.removeCrawl?.(id);
    return summary;
  } catch (thrown) {
    throw await recordFailure(run, getError(thrown), output?.table.statistics);
  }
}

/** Feeds a crawl's committed pages to its sinks. */
class TableOutput {
  table: CrawlTable;
  readonly #run: CrawlRun;
  readonly #reader: RecordReader;
  readonly #sinks: Sink[];
  readonly #openSinks = new Set<Sink>();
  #summary: Summary | undefined;

  constructor(run: CrawlRun, reader: RecordReader, sinks: Sink[]) {
    this.#run = run;
    this.#reader = reader;
    this.#sinks = sinks;
    this.table = new CrawlTable(run.record.id, run.record.plan, reader);
  }

  async *writeTable(): AsyncGenerator<Row[], Summary> {
    const { record, onProgress } = this.#run;
    const earlierPageCount = await this.#openTable();
    for await (const pages of this.#reader.followPages()) {
      const rows = await this.#writePages(pages);
      if (onProgress) {
        const { pageCount: done, okPageCount } = this.table.statistics;
        const knownCount = Math.max(done, earlierPageCount) + (await this.#reader.getQueuedCount());
        onProgress({ done, total: Math.min(record.plan.limits.maxPages, knownCount), errors: done - okPageCount });
      }
      yield rows;
    }
    return yield* this.#finalizeTable();
  }

  /** A sink's error here would hide the error that stopped the crawl. */
  async abortSinks(reason: GleanerError): Promise<void> {
    for (const sink of this.#openSinks) await Promise.try(() => sink.abort?.(reason, this.#summary)).catch(() => {});
    this.#openSinks.clear();
  }

  /** Returns the number of pages that are already committed. */
  async #openTable(): Promise<number> {
    const { id, plan } = this.#run.record;
    const pageCount = await this.#reader.getPageCount();
    this.table[Symbol.dispose]();
    this.table = new CrawlTable(id, plan, this.#reader, pageCount);
    for (const sink of this.#sinks) {
      await sink.open?.(this.table);
      this.#openSinks.add(sink);
    }
    return pageCount;
  }

  async #writePages(pages: PageRecord[]): Promise<Row[]> {
    return this.#writeRows(this.table.addPages(pages));
  }

  async #writeRows(rows: Row[]): Promise<Row[]> {
    if (rows.length > 0) for (const sink of this.#sinks) await sink.write?.(rows);
    return rows;
  }

  async *#finalizeTable(): AsyncGenerator<Row[], Summary> {
    const { record, services, inputNotes, sinks } = this.#run;
    const counts = await this.#reader.getCounts();
    const replacedCount = this.table.statistics.pageCount - counts.pages;
    if (replacedCount > 0) {
      const note = `Read ${formatCount(replacedCount, 'page')} again, after a sample showed that the first reading may be wrong.`;
      inputNotes.push(note);
      await this.abortSinks(new GleanerError('ABORTED', note));
      await this.#openTable();
      for await (const pages of this.#reader.readPages()) await this.#writePages(pages);
    }
    for (const rows of this.table.finish()) if (rows.length > 0) yield await this.#writeRows(rows);
    Object.assign(record, { status: 'done', updated: new Date().toISOString(), hasQueuedRequests: counts.queued > 0 });
    const summary = buildSummary(record, this.table, counts, inputNotes);
    this.#summary = summary;
    const { checks, reading } = record.plan;
    if (checks && summary.ok_pages > 0) assertQuality(checks, this.table.statistics, summary, !reading.isDirectory);
    assertCrawlSucceeded(summary, {
      plan: record.plan,
      statistics: this.table.statistics,
      hasDestination: record.out !== null || sinks.length > 0,
      earlierCrawl: services.registry.findLastGoodCrawl(record),
      isOverwritten: record.out !== null && this.#run.replacedPaths.includes(record.out),
    });
    record.profile = this.table.statistics.getProfile();
    for (const sink of this.#openSinks) {
      await sink.finalize?.(summary);
      this.#openSinks.delete(sink);
    }
    return summary;
  }
}

/** Stores why the crawl stopped, and returns the error that tells the caller how to continue. */
async function recordFailure(run: CrawlRun, error: GleanerError, statistics?: CrawlStatistics): Promise<GleanerError> {
  const { record, backend, isNew } = run;
  const { registry } = run.services;
  const isPaused = error.code === 'ABORTED';
  const { pageCount = 0, okPageCount = 0, lostPageCount = 0 } = statistics ?? {};
  const tableNote = record.out !== null && !record.isTablePublished ? ` ${record.out} was left as it was.` : '';
  const createError = (advice: string, details = {}): GleanerError =>
    new GleanerError(
      error.code as ErrorCode,
      error.message + tableNote + advice,
      { ...error.details, ...details },
      { cause: error },
    );
  // Resuming cannot help a crawl that could not start, or whose start URL does not exist.
  const isUnrecoverable =
    record.status === 'done'
      ? error.code === 'CRAWL_FAILED' && okPageCount + lostPageCount === 0
      : pageCount === 0 && !isPaused && error.code !== 'CRAWL_FAILED';
  if (isNew && isUnrecoverable) {
    registry.remove(record.id);
    await backend.removeCrawl?.(record.id);
    return error.code === 'CRAWL_FAILED' ? createError('') : error;
  }
  Object.assign(
    record,
    isPaused ? { status: 'paused' } : { status: 'error', error: error.message, errorCode: error.code },
  );
  try {
    registry.save(record);
    if (hasEnded(record)) for (const id of registry.removeEarlierFailures(record)) await backend.removeCrawl?.(id);
  } catch {
    // On a full disk this fails too. The crawl is then listed as paused, and can still be resumed.
  }
  const flag = record.out === null ? `--crawl-id ${record.id}` : `--out ${record.out}`;
  const advice = record.plan.withheld.includes('queue')
    ? `The pages so far are kept, and any workers continue; attach again with --resume ${flag} and the same --queue.`
    : `The pages so far are kept; continue with --resume ${flag}.`;
  return createError(` ${advice}`, { crawlId: record.id });
}
