import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { type CrawlRecord, type CrawlRegistry, hasEnded } from '../../crawl/registry.ts';
import { GleanerError } from '../../core/errors.ts';
import { findReplacedPaths, resolveOutputPath, reserveOutputPath } from './files.ts';
import type { ListingCall } from './listed-urls.ts';
import { assertSessionAccess } from '../session-access.ts';
import { buildPlan, type Starts, parseStarts } from './plan.ts';
import { openRegistry } from './services.ts';
import type { CrawlParams } from './parameters.ts';

/** A crawl that this call has locked, until it is disposed of. */
export interface Submission extends Disposable {
  record: CrawlRecord;
  starts: Starts;
  isNew: boolean;
  /** The outputs whose present contents may be discarded. */
  replacedPaths: string[];
}

/** Validates a call, finds or creates its crawl, and locks the crawl and its table. It sends no request. */
export async function submitCrawl(params: CrawlParams, call: ListingCall, hasHandlers: boolean): Promise<Submission> {
  const { runtime, isCommand = false } = call;
  const starts = await parseStarts(params, call);
  const registry = runtime.use(openRegistry);
  const earlier = findCrawlToResume(params, starts, call, registry);
  assertSessionAccess(call, earlier?.plan.fetch.sessionId);
  const plan = await buildPlan(params, starts, call, hasHandlers, earlier);
  const report = reserveOutputPath('report', params, call, earlier);
  const out = reserveOutputPath('out', params, call, earlier);
  const changes = reserveOutputPath('changes', params, call, earlier);
  if (changes !== null && (out === null || out === changes))
    throw new GleanerError('INPUT_INVALID', '`changes` compares the crawls of one `out`. Set `out` to another file.');
  const id = earlier?.id ?? randomUUID();

  using locks = new DisposableStack();
  locks.use(registry.lockCrawl(id));
  if (out !== null) locks.use(registry.lockOutput(out));
  const [latest] = out === null ? [] : registry.findByOutputPath(out);
  assertSessionAccess(call, latest?.plan.fetch.sessionId);
  if (latest && latest.id !== id && !hasEnded(latest) && !params.overwrite) {
    const message = `${out} belongs to an unfinished crawl of ${latest.plan.scope.seed}. Continue it with --resume, or start again with --overwrite.`;
    throw new GleanerError('INPUT_INVALID', message, { crawlId: latest.id });
  }
  if (isCommand && earlier?.isFromCommand)
    for (const origin of plan.scope.origins) runtime.fetcher.addressFilter.allowUrl(origin, 'listed');

  const now = new Date().toISOString();
  const history = {
    started: earlier?.started ?? now,
    updated: now,
    isTablePublished: earlier?.out === out && earlier.isTablePublished,
    isFromCommand: isCommand && (earlier?.isFromCommand ?? true),
  };
  const record: CrawlRecord = { id, status: 'running', plan, out, report, changes, error: null, ...history };
  const replacedPaths = await findReplacedPaths(record, earlier, params, call, registry);
  const heldLocks = locks.move();
  return { record, starts, isNew: !earlier, replacedPaths, [Symbol.dispose]: () => heldLocks.dispose() };
}

function findCrawlToResume(
  params: CrawlParams,
  starts: Starts,
  call: ListingCall,
  registry: CrawlRegistry,
): CrawlRecord | undefined {
  const throwInputError = (message: string): never => {
    throw new GleanerError('INPUT_INVALID', message);
  };
  if (!params.resume && params.action !== 'resume') {
    return params.crawlId === undefined
      ? undefined
      : throwInputError('crawlId names an earlier crawl. Add resume, or leave it out.');
  }
  if (params.overwrite) throwInputError('resume continues a crawl and overwrite discards it. Give only one.');
  if (params.crawlId !== undefined) return registry.get(params.crawlId);
  const out =
    resolveOutputPath('out', params, call) ??
    throwInputError('resume needs the crawlId, or the out that the crawl was writing.');
  const [latest] = registry.findByOutputPath(out);
  // If `out` does not exist, a new crawl starts, so that one command serves the first run and every later one.
  if (latest || (starts.requests.length > 0 && !existsSync(out))) return latest;
  throw new GleanerError(
    'CRAWL_NOT_FOUND',
    `No crawl in ${call.runtime.home} was writing ${out}. Check the path and GLEANER_HOME, or start without resume.`,
  );
}
