import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { type Chapter, compileChapters, embedVerbatimText } from '../../crawl/compiled-document.ts';
import { RoundRobinHostQueue } from '../../crawl/sqlite/host-queue.ts';
import { runTaskPool, type AbortScope, createAbortScope } from '../../crawl/task-pool.ts';
import { toGleanerError, GleanerError } from '../../core/errors.ts';
import { removeCredentials } from '../../network/request.ts';
import { type ListingCall, readListedUrls } from '../crawl/listed-urls.ts';
import { openResultStore } from '../result/open.ts';
import { validateScrapeParams } from '../scrape/validate.ts';
import type { ScrapeData } from '../scrape/data.ts';
import { getFetchOptions, scrapeUrl } from '../scrape/scrape.ts';
import type { Result } from '../tool.ts';
import type { BatchParams } from './parameters.ts';

export type BatchEntry = { index: number; url: string } & (
  | { ok: true; result: Result<ScrapeData> }
  | { ok: false; error: ReturnType<GleanerError['toJSON']> }
);

export interface BatchResult extends Result<BatchEntry[]> {
  /** `getResult` gives the job's record: which URLs succeeded, and why the others failed. */
  diagnostics: { jobId: string };
  /** The id of the compiled document. */
  responseId?: string;
}

export async function run(params: BatchParams, call: ListingCall): Promise<BatchResult> {
  const {
    urls: inlineUrls = [],
    urlsFile,
    compile,
    concurrency = 8,
    perHostConcurrency = 2,
    delay = 0,
    ...rest
  } = params;
  const listed = urlsFile === undefined ? undefined : readListedUrls({ urlsFile }, call);
  const urls = [...inlineUrls, ...(listed?.urls ?? [])];
  if (urls.length === 0) throw new GleanerError('INPUT_INVALID', 'A batch needs urls, or a urlsFile.');
  // An agent's reply may be too long to hold every page, so each is stored as well.
  const scrapeParams = { ...rest, ...(call.caller === 'agent' && { store: true }) };
  validateScrapeParams({ ...scrapeParams, url: urls[0] });

  const stop = createAbortScope(call.signal);
  const pace = { delayMs: delay * 1000, concurrency: perHostConcurrency };
  const predictionsByUrl = new Map<string | undefined, string[]>();
  const refutedPredictions = new Set<string>();
  await using client = call.runtime.fetcher.createClient(getFetchOptions(scrapeParams), {
    signal: stop.signal,
    rateLimit: pace,
    cache: true,
    headerUrls: urls,
    onPageLoaded(response) {
      if (response.predictions) predictionsByUrl.set(response.url, response.predictions);
      for (const key of response.refutedPredictions ?? []) refutedPredictions.add(key);
    },
  });
  const data: BatchEntry[] = [];
  const progress = { done: 0, total: urls.length, errors: 0 };
  const scrapeEntry = async (index: number): Promise<BatchEntry> => {
    const entry = { index, url: removeCredentials(urls[index]!) };
    try {
      return { ok: true, ...entry, result: await scrapeUrl(client, urls[index]!, scrapeParams, call) };
    } catch (error) {
      progress.errors++;
      return { ok: false, ...entry, error: toGleanerError(error).toJSON() };
    }
  };
  const limits = { concurrency, perHostConcurrency, stop };
  await forEachByHost(urls, limits, async (_, index) => {
    data[index] = await scrapeEntry(index);
    progress.done++;
    call.onProgress?.({ ...progress });
  });
  // A page that skipped its render because of a prediction that a later page refuted is read again.
  const mispredicted = data.filter(
    (entry) => entry.ok && predictionsByUrl.get(entry.result.url)?.some((key) => refutedPredictions.has(key)),
  );
  await forEachByHost(
    mispredicted.map(({ url }) => url),
    limits,
    async (_, position) => {
      const { index } = mispredicted[position]!;
      data[index] = await scrapeEntry(index);
    },
  );

  const results = call.runtime.use(openResultStore);
  const text = compile ? compileChapters('Pages', data.flatMap(toChapter)) : undefined;
  const compiled = text === undefined ? {} : { responseId: results.save({ text }, params) };
  const jobId = randomUUID();
  results.saveJob(
    jobId,
    {
      jobId,
      status: 'done',
      total: urls.length,
      failed: progress.errors,
      ...compiled,
      entries: data.map(summarizeEntry),
    },
    params,
  );
  return { status: 'ok', data, diagnostics: { jobId }, ...compiled, notes: listed?.notes ?? [] };
}

/** Processes every URL, round-robin by host so that a slow host blocks no other. */
function forEachByHost(
  urls: string[],
  { concurrency, perHostConcurrency, stop }: { concurrency: number; perHostConcurrency: number; stop: AbortScope },
  processUrl: (url: string, index: number) => Promise<void>,
): Promise<void> {
  const tasks = urls.map((url, index) => ({ url, index, host: URL.parse(url)?.host ?? '' }));
  const stacks = Map.groupBy(tasks.toReversed(), ({ host }) => host);
  const hostQueue = new RoundRobinHostQueue(perHostConcurrency);
  for (const { host } of tasks) hostQueue.addHost(host);
  const events = new EventEmitter();
  let remainingCount = tasks.length;
  const leaseTask = async (signal: AbortSignal): Promise<(typeof tasks)[number] | undefined> => {
    for (; remainingCount > 0; await once(events, 'released', { signal })) {
      signal.throwIfAborted();
      const task = hostQueue.takeNext((host) => stacks.get(host)!.pop());
      if (!task) continue;
      remainingCount--;
      return task;
    }
    return undefined;
  };
  const runTask = async ({ url, index, host }: (typeof tasks)[number]): Promise<void> => {
    await processUrl(url, index);
    hostQueue.releaseSlot(host);
    events.emit('released');
  };
  return runTaskPool({ take: leaseTask, run: runTask }, concurrency, stop);
}

function toChapter(entry: BatchEntry): Chapter[] {
  if (!entry.ok) return [];
  const { title, markdown, text, html, rawText, json, matches, contentType } = entry.result.data;
  const lines = matches?.map((match) => match.text).join('\n');
  const body = markdown ?? text ?? html ?? rawText ?? lines ?? JSON.stringify(json ?? null, undefined, 2);
  const isConverted = markdown !== undefined && /html|pdf/i.test(contentType ?? '');
  return [
    {
      url: entry.result.finalUrl ?? entry.url,
      title,
      markdown: isConverted ? body : embedVerbatimText(body, contentType),
    },
  ];
}

function summarizeEntry(entry: BatchEntry): object {
  if (!entry.ok) return entry;
  const { result, ...summary } = entry;
  return { ...summary, httpStatus: result.httpStatus, title: result.data.title, responseId: result.data.responseId };
}
