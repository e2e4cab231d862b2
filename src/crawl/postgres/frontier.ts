import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JobWithMetadata } from 'pg-boss';
import { createMispredictedPageFilter } from '../failures.ts';
import type { DiscoveredRequests, Frontier, RequestOutcome } from '../frontier.ts';
import type { CrawlPlan } from '../plan.ts';
import type { LeasedRequest } from '../request.ts';
import { ChangeSignal } from '../task-pool.ts';
import { AsyncEvent } from './async-event.ts';
import { commitOutcomes, getAttempts, type Lease } from './commit.ts';
import { RequestSet } from './request-set.ts';
import { HEARTBEAT_INTERVAL_MS, LEASE_SECONDS } from './schema.ts';
import type { SharedCrawl } from './shared-crawl.ts';
import { type CrawlTransaction, getLeasedRequestIds, hasWork } from './transaction.ts';

/** The polling interval of all idle workers together. */
const POLL_INTERVAL_MS = 50;
const MAX_FOUND_JOBS = 100_000;

/**
 * One worker's view of a shared crawl. One transaction commits all its completed requests and leases new ones, so
 * batches grow with the database's load.
 */
export class PostgresFrontier implements Frontier, AsyncDisposable {
  readonly #workerId = randomUUID();
  readonly #crawl: SharedCrawl;
  readonly #run: number;
  readonly #requests: RequestSet;
  readonly #leases = new Map<number, Lease>();
  readonly #unstarted: LeasedRequest[] = [];
  readonly #syncRequested = new AsyncEvent();
  readonly #synced = new ChangeSignal();
  readonly #syncLoop: Promise<void>;
  #lastLeaseId = 0;
  #renewedAt = 0;
  #isCrawlOver = false;
  #isClosing = false;
  #error: unknown;

  /** Leases requests for as long as `run` is the crawl's latest. */
  constructor(crawl: SharedCrawl, plan: CrawlPlan, run: number) {
    this.#crawl = crawl;
    this.#run = run;
    this.#requests = new RequestSet(plan);
    this.#syncLoop = this.#runSyncLoop().catch((error: unknown) => {
      this.#error = error;
      this.#synced.notify();
    });
  }

  async leaseRequest(signal: AbortSignal): Promise<LeasedRequest | undefined> {
    for (; ; await this.#synced.wait(signal)) {
      signal.throwIfAborted();
      if (this.#error) throw this.#error;
      if (this.#unstarted.length > 0 || this.#isCrawlOver) return this.#unstarted.shift();
    }
  }

  async addRequests(discovered: DiscoveredRequests, parentRequest?: LeasedRequest): Promise<void> {
    await this.#crawl.update(async (transaction) => {
      const [parent] = parentRequest ? await this.#requests.readRows(transaction, [this.#getRowId(parentRequest)]) : [];
      await this.#requests.addRequests(transaction, [{ discovered, parent }]);
    });
    this.#syncRequested.notify();
  }

  async claimRedirect(request: LeasedRequest, url: string, signal: AbortSignal): Promise<boolean> {
    const rowId = this.#getRowId(request);
    for (; ; await sleep(POLL_INTERVAL_MS, undefined, { signal })) {
      const claimState = await this.#crawl.update((transaction) =>
        this.#requests.claimRedirect(transaction, rowId, url),
      );
      if (claimState !== 'waiting') return claimState === 'claimed';
    }
  }

  async recordAttempt(request: LeasedRequest): Promise<void> {
    const rowIds = [this.#getRowId(request)];
    await this.#crawl.update((transaction) => setCrashCounts(transaction, rowIds, `${request.crashCount + 1}`));
  }

  async completeRequest(request: LeasedRequest, outcome: RequestOutcome): Promise<void> {
    this.#leases.get(request.id)!.outcome = outcome;
    this.#syncRequested.notify();
  }

  /** Commits the completed requests, and releases the others without waiting for their leases to expire. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosing = true;
    this.#syncRequested.notify();
    await this.#syncLoop;
  }

  #getRowId(request: LeasedRequest): string {
    return this.#leases.get(request.id)!.attempt.id;
  }

  async #runSyncLoop(): Promise<void> {
    await this.#crawl.update(recoverUnlistedJobs);
    while (!this.#isClosing) {
      const workerCount = await this.#sync();
      await this.#syncRequested.wait(Math.min(workerCount * POLL_INTERVAL_MS, HEARTBEAT_INTERVAL_MS));
    }
    await this.#crawl.update(async (transaction) => {
      const { id, sql, boss, state } = transaction;
      const { running } = await this.#commitCompleted(transaction);
      if (running.length > 0) await boss.fail(id, getAttempts(running), null, { db: sql });
      await setCrashCounts(transaction, state.workers[this.#workerId]!.requestIds, '0');
      delete state.workers[this.#workerId];
    });
  }

  /** Commits, renews and leases. Returns the number of workers. */
  async #sync(): Promise<number> {
    const { state, completed, accepted, leased } = await this.#crawl.update(async (transaction) => {
      const { state, now } = transaction;
      const { running, ...committed } = await this.#commitCompleted(transaction);
      if (now - this.#renewedAt > HEARTBEAT_INTERVAL_MS) await this.#renewLeases(transaction, running);
      const canLease = hasWork(state) && state.run === this.#run;
      return { state, ...committed, leased: canLease ? await this.#leaseBatch(transaction, running.length) : [] };
    });
    for (const { request } of completed) this.#leases.delete(request.id);
    for (const { request, outcome } of accepted)
      if (outcome!.discovered) this.#requests.cache.markStored(outcome!.discovered, request.depth + 1);
    for (const lease of leased) this.#leases.set(lease.request.id, lease);
    this.#unstarted.push(...leased.map(({ request }) => request));
    this.#isCrawlOver = !hasWork(state) || state.run !== this.#run;
    this.#synced.notify();
    return Object.keys(state.workers).length;
  }

  async #renewLeases({ id, sql, boss, now }: CrawlTransaction, running: Lease[]): Promise<void> {
    if (running.length > 0) await boss.touch(id, getAttempts(running), { db: sql });
    this.#renewedAt = now;
  }

  async #commitCompleted(
    transaction: CrawlTransaction,
  ): Promise<Record<'completed' | 'accepted' | 'running', Lease[]>> {
    const { state, now } = transaction;
    const leases = [...this.#leases.values()];
    // The remainder is smaller than the batch only if `maxPages` was lowered while requests were in flight.
    const remainingPages = Math.max(0, state.limits.maxPages - state.pages);
    const completed = leases.filter(({ outcome }) => outcome).slice(0, remainingPages);
    const running = leases.filter((lease) => !completed.includes(lease));
    const accepted = await commitOutcomes(transaction, this.#requests, completed);

    // A listed request that is not running was leased by a transaction whose acknowledgement was lost.
    const listedIds = new Set(state.workers[this.#workerId]?.requestIds);
    for (const { attempt } of accepted) listedIds.delete(attempt.id);
    const requestIds = running.flatMap(({ attempt }) => (listedIds.delete(attempt.id) ? attempt.id : []));
    await releaseJobs(transaction, [...listedIds]);
    state.workers[this.#workerId] = { heartbeatAt: now, requestIds };
    await removeExpiredWorkers(transaction);
    await this.#startFinalPass(transaction);
    return { completed, running, accepted };
  }

  /** If nothing is in flight or can be leased, enqueues the deferred requests and the mispredicted pages. */
  async #startFinalPass(transaction: CrawlTransaction): Promise<void> {
    const { state } = transaction;
    const canLease = state.open > 0 && state.pages + state.deferredCount < state.limits.maxPages;
    if (canLease || getLeasedRequestIds(state).length > 0) return;
    const refuted = state.refutedPredictions.splice(0);
    if (refuted.length > 0) await this.#requests.requeuePages(transaction, createMispredictedPageFilter(refuted));
    if (state.deferredCount > 0) await this.#requests.requeueDeferred(transaction);
  }

  async #leaseBatch(transaction: CrawlTransaction, runningCount: number): Promise<Lease[]> {
    const { id, sql, boss, state } = transaction;
    const batchSize = await countFreeSlots(transaction, runningCount);
    const attempts: JobWithMetadata[] = [];
    // pg-boss selects a batch and then omits the jobs of saturated hosts, so a short batch does not mean an empty queue.
    while (attempts.length < batchSize) {
      const options = { batchSize: batchSize - attempts.length, groupConcurrency: state.limits.perHostConcurrency };
      const batch = await boss.fetch<object>(id, { ...options, includeMetadata: true, db: sql });
      if (batch.length === 0) break;
      attempts.push(...batch.sort((a, b) => b.priority - a.priority));
    }
    if (attempts.length === 0) return [];
    const rowIds = attempts.map((attempt) => attempt.id);
    state.workers[this.#workerId]!.requestIds.push(...rowIds);
    const rows = new Map((await this.#requests.readRows(transaction, rowIds)).map((row) => [row.id, row]));
    return attempts.map((attempt) => {
      const { job, depth, failure_count: failureCount, crash_count: crashCount } = rows.get(attempt.id)!;
      return { attempt, request: { ...job, id: ++this.#lastLeaseId, depth, failureCount, crashCount } };
    });
  }
}

/** Counts the requests that this worker may lease. Asked for more than the hosts allow, pg-boss would scan every job. */
async function countFreeSlots({ id, sql, state }: CrawlTransaction, runningCount: number): Promise<number> {
  const { maxPages, perHostConcurrency, concurrency } = state.limits;
  const workerCount = Object.keys(state.workers).length;
  if (runningCount >= concurrency) return 0;
  const [hosts] = await sql.queryRows<{ slots: number }>(
    `SELECT sum(least(open, $2::bigint))::integer AS slots
    FROM (SELECT open FROM gleaner.backlogs WHERE crawl = $1 AND open > 0 LIMIT $3) AS hosts`,
    id,
    perHostConcurrency,
    (workerCount + 1) * concurrency,
  );
  const slotCount = Math.min(hosts!.slots, maxPages - state.pages - state.deferredCount);
  // Without equal shares, the first worker would keep all of a host's slots and render all its pages.
  const share = Math.min(concurrency, Math.ceil(slotCount / workerCount));
  return Math.min(share - runningCount, slotCount - getLeasedRequestIds(state).length);
}

async function removeExpiredWorkers(transaction: CrawlTransaction): Promise<void> {
  const { state, now } = transaction;
  for (const [workerId, { heartbeatAt, requestIds }] of Object.entries(state.workers)) {
    if (now - heartbeatAt <= LEASE_SECONDS * 1000) continue;
    await releaseJobs(transaction, requestIds);
    await setCrashCounts(transaction, requestIds, 'greatest(crash_count, 1)');
    delete state.workers[workerId];
  }
}

/** Releases the active jobs that no worker lists, such as those of a worker that was killed before a schema upgrade. */
async function recoverUnlistedJobs(transaction: CrawlTransaction): Promise<void> {
  const { id, sql, boss, state } = transaction;
  const jobs = await boss.findJobs(id, { where: { state: 'active' }, limit: MAX_FOUND_JOBS, db: sql });
  const activeIds = new Set(jobs.map((job) => job.id));
  await releaseJobs(transaction, [...activeIds.difference(new Set(getLeasedRequestIds(state)))]);
}

async function releaseJobs({ id, sql, boss }: CrawlTransaction, jobIds: string[]): Promise<void> {
  if (jobIds.length > 0) await boss.fail(id, jobIds, null, { db: sql });
}

async function setCrashCounts({ id, sql }: CrawlTransaction, rowIds: string[], expression: string): Promise<void> {
  await sql.queryRows(
    `UPDATE gleaner.urls SET crash_count = ${expression} WHERE crawl = $1 AND id = ANY($2)`,
    id,
    rowIds,
  );
}
