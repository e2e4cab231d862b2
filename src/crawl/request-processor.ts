import { GleanerError, toGleanerError } from '../core/errors.ts';
import type { FetchClient } from '../fetch/types.ts';
import { classifyFailure, FATAL_CODES } from './failures.ts';
import type { Frontier, RequestOutcome } from './frontier.ts';
import { createOutput, createOutputContext, type HandlerOutput } from './handler.ts';
import type { OutageMonitor } from './outage-monitor.ts';
import type { CrawlPlan } from './plan.ts';
import { type RequestExecutor, SkipError } from './request-executor.ts';
import { getRequestUrl, isIdentifiedByUrl, type LeasedRequest, SITEMAPS_LABEL } from './request.ts';
import { type PageRecord, toPageError } from './row.ts';
import { classifyUnsafeUrl } from './unsafe-links.ts';
import { getHost } from './urls.ts';

/** Attempts after a transient failure: one, in the final pass. */
const MAX_DEFERRALS = 1;
/** Immediate retries of one request after its host has recovered. */
const MAX_OUTAGE_RETRIES = 5;
/** One crash among other requests, then three alone. With fewer, repeated kills could be blamed on a harmless page. */
const MAX_CRASHES = 4;
/** A crawl of one site stops if this many attempts fail transiently before the site has given any other response. */
const MAX_INITIAL_FAILURES = 50;

export interface ProcessorDependencies {
  frontier: Frontier;
  client: FetchClient;
  executor: RequestExecutor;
  outages: OutageMonitor;
  signal: AbortSignal;
}

/** Applies the retry policy to a request, and commits its outcome: a page, a skip or a deferral. */
export class RequestProcessor {
  readonly #plan: CrawlPlan;
  readonly #dependencies: ProcessorDependencies;
  readonly #isSingleSite: boolean;
  /** Requests that were in flight during a crash run one at a time, so that the next crash identifies its cause. */
  #crashSuspects = Promise.resolve();
  #hasResponse = false;
  #transientFailureCount = 0;

  constructor(plan: CrawlPlan, dependencies: ProcessorDependencies) {
    this.#plan = plan;
    this.#dependencies = dependencies;
    this.#isSingleSite = plan.scope.isList ? plan.scope.origins.length === 1 : plan.scope.sameOrigin;
  }

  processRequest(request: LeasedRequest): Promise<void> {
    if (request.crashCount === 0) return this.#processAndComplete(request);
    return (this.#crashSuspects = this.#crashSuspects.then(async () => {
      await this.#dependencies.frontier.recordAttempt(request);
      await this.#processAndComplete(request);
    }));
  }

  async #processAndComplete(request: LeasedRequest): Promise<void> {
    const { frontier, signal } = this.#dependencies;
    const outcome = await this.#attemptWithRetries(request);
    // After an abort, a failure may be the cancellation's and not the page's.
    signal.throwIfAborted();
    if (this.#isSeed(request) && !outcome.isDeferred)
      await this.#addSiteFacts(outcome, outcome.page?.finalUrl ?? request.url);
    await frontier.completeRequest(request, outcome);
  }

  async #attemptWithRetries(request: LeasedRequest): Promise<RequestOutcome> {
    const { executor, outages, signal } = this.#dependencies;
    if (request.crashCount >= MAX_CRASHES) {
      const message = `The process died in each of ${MAX_CRASHES} attempts at this page, so it was not read.`;
      return this.#buildOutcome(request, toFailedOutput(request, new GleanerError('LIMIT_EXCEEDED', message)));
    }
    const host = getHost(request.url);
    for (let retryCount = 0; ; retryCount++) {
      let output: HandlerOutput;
      try {
        output = await executor.executeRequest(request);
      } catch (thrown) {
        if (thrown instanceof SkipError) return { skipped: thrown.reason, notes: [] };
        const error = this.#rethrowIfFatal(request, thrown);
        if (error.code === 'ROBOTS_DISALLOWED' && !error.details.retryable && !executor.getRoute(request).handleFailure)
          return { skipped: 'robots_disallowed', notes: this.#isSeed(request) ? [error.message] : [] };
        output = toFailedOutput(request, error);
      }
      signal.throwIfAborted();
      const { status = 0, error, mode } = output.result;
      // An archive gives the same answer on every attempt.
      if (classifyFailure({ status, error }) !== 'transient' || this.#plan.fetch.replay) {
        this.#hasResponse = true;
        if (!error && mode && this.#isSafeToRepeat(request)) outages.recordSuccess(host, request.url);
        return this.#buildOutcome(request, output);
      }
      const hostStatus = await outages.checkHost(host, request);
      if (hostStatus === 'recovered' && retryCount < MAX_OUTAGE_RETRIES) continue;
      const isSiteDown =
        hostStatus === 'down' ||
        (hostStatus === 'unknown' && !this.#hasResponse && ++this.#transientFailureCount >= MAX_INITIAL_FAILURES);
      if (isSiteDown && this.#isSingleSite)
        throw new GleanerError('CRAWL_FAILED', `${host} is unavailable. ${error!.message}`);
      if (request.failureCount < MAX_DEFERRALS) return { isDeferred: true, notes: [] };
      return this.#buildOutcome(request, output);
    }
  }

  #buildOutcome(request: LeasedRequest, output: HandlerOutput): RequestOutcome {
    const route = this.#dependencies.executor.getRoute(request);
    if (output.result.error) route.handleFailure?.(createOutputContext(request, output));
    const { result, requests, skipped, trail, notes, refutedPredictions } = output;
    const outcome = { discovered: { requests, skipped, trail }, refutedPredictions, notes };
    if (route.isAuxiliary) return { ...outcome, notes: result.error ? [...notes, result.error.message] : notes };
    const { url, label, userData, uniqueKey, foundOn } = request;
    const page: PageRecord = { url, status: 0, label, userData, uniqueKey, foundOn, ...result };
    if (this.#plan.reading.keepLinks) page.links = requests.map(getRequestUrl);
    return { ...outcome, page };
  }

  /** Only the seed's response shows which host the site is on. */
  async #addSiteFacts(outcome: RequestOutcome, url: string): Promise<void> {
    if (this.#plan.scope.seeding) outcome.starts = [{ url, label: SITEMAPS_LABEL, uniqueKey: `sitemaps ${url}` }];
    if (!outcome.page?.status || this.#plan.fetch.respectRobots === false) return;
    const robots = await this.#dependencies.client.getRobots(url).catch(() => undefined);
    outcome.page.crawlDelaySeconds = robots && robots.delayMs / 1000;
  }

  #rethrowIfFatal(request: LeasedRequest, thrown: unknown): GleanerError {
    const error = toGleanerError(thrown);
    const isFatal =
      FATAL_CODES.includes(error.code) ||
      (error.code === 'BROWSER_UNAVAILABLE' && this.#plan.fetch.mode === 'browser') ||
      (error.code === 'ADDRESS_BLOCKED' && this.#isSeed(request) && !this.#plan.scope.isList);
    if (isFatal) throw error;
    return error;
  }

  #isSafeToRepeat({ url, method = 'GET' }: LeasedRequest): boolean {
    return method === 'GET' && (this.#plan.fetch.sessionId === undefined || !classifyUnsafeUrl(new URL(url)));
  }

  #isSeed(request: LeasedRequest): boolean {
    return request.url === this.#plan.scope.seed && request.depth === 0 && isIdentifiedByUrl(request);
  }
}

function toFailedOutput({ url }: LeasedRequest, error: GleanerError): HandlerOutput {
  const { httpStatus: status = 0, finalUrl = status ? url : undefined } = error.details;
  return { ...createOutput(), result: { status, finalUrl, error: toPageError(error) } };
}
