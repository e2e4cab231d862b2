import { createStoreError } from '../../core/errors.ts';
import { createMispredictedPageFilter, RETRYABLE_PAGES } from '../failures.ts';
import type { DiscoveredRequests, Frontier, FrontierCounts, RecordReader, RequestOutcome } from '../frontier.ts';
import type { CrawlPlan } from '../plan.ts';
import { type ClaimState, decideRedirectClaim } from '../redirect-claim.ts';
import { computeUniqueKey, type LeasedRequest } from '../request.ts';
import type { PageRecord } from '../row.ts';
import { ChangeSignal } from '../task-pool.ts';
import { getHost } from '../urls.ts';
import { RequestQueue } from './request-queue.ts';
import { SqliteCrawlStore } from './store.ts';

const COMMIT_PAGE_COUNT = 16;
const COMMIT_INTERVAL_MS = 100;
/** Backpressure: no request is leased while `followPages` is this many pages behind. */
const MAX_UNREAD_PAGES = 48;

/**
 * The frontier of a single-process crawl. Each update is synchronous and commits happen between updates, so a
 * transaction contains only whole completions.
 */
export class SqliteFrontier implements Frontier, RecordReader, Disposable {
  readonly #path: string;
  readonly #plan: CrawlPlan;
  readonly #store: SqliteCrawlStore;
  readonly #queue: RequestQueue;
  readonly #changes = new ChangeSignal();
  /** The leased requests by id, each with the state of its redirect claim. */
  readonly #leases = new Map<number, ClaimState | undefined>();
  /** A resumed crawl commits every lease: otherwise a request could kill each run before its lease is recorded. */
  readonly #isResumed: boolean;
  #pageCount: number;
  #deferredCount = 0;
  #lastPageId: number;
  #committedPageId: number;
  #followedPageId = 0;
  #commitTimer: NodeJS.Timeout | undefined;
  #closed: { error?: unknown } | undefined;

  constructor(path: string, plan: CrawlPlan) {
    this.#path = path;
    this.#plan = plan;
    this.#store = new SqliteCrawlStore(path);
    this.#isResumed = this.#store.hasRequests();
    this.#lastPageId = this.#committedPageId = this.#store.getLastPageId();
    this.#pageCount = this.#store.getPageCount();
    this.#queue = this.#update(() => {
      if (this.#pageCount <= plan.limits.maxPages) this.#pageCount -= this.#store.requeuePages(RETRYABLE_PAGES);
      return new RequestQueue(this.#store, plan);
    });
  }

  async leaseRequest(signal: AbortSignal): Promise<LeasedRequest | undefined> {
    for (; ; await this.#changes.wait(signal)) {
      signal.throwIfAborted();
      if (this.#lastPageId - this.#followedPageId >= MAX_UNREAD_PAGES && !this.#closed) continue;
      const request = this.#update(() => this.#leaseNext() ?? this.#startFinalPass());
      if (request) this.#leases.set(request.id, undefined);
      if (request && this.#isResumed) this.#commit();
      if (request || this.#leases.size === 0) return request;
    }
  }

  async addRequests(discovered: DiscoveredRequests, parent?: LeasedRequest): Promise<void> {
    this.#update(() => this.#queue.addRequests(discovered, parent));
    if (!parent) this.#commit();
    this.#changes.notify();
  }

  async claimRedirect(request: LeasedRequest, url: string, signal: AbortSignal): Promise<boolean> {
    // A request that times out while it waits here is completed in the meantime.
    for (; this.#leases.has(request.id); await this.#changes.wait(signal)) {
      const claimState = this.#update(() => this.#tryClaim(request, url));
      this.#leases.set(request.id, claimState);
      if (claimState !== 'waiting') return claimState === 'claimed';
    }
    return false;
  }

  async recordAttempt({ id }: LeasedRequest): Promise<void> {
    this.#update(() => this.#store.incrementCrashCount(id));
    this.#commit();
  }

  async completeRequest(request: LeasedRequest, outcome: RequestOutcome): Promise<void> {
    this.#update(() => this.#storeOutcome(request, outcome));
    this.#leases.delete(request.id);
    this.#queue.releaseSlot(request);
    if (this.#lastPageId - this.#committedPageId >= COMMIT_PAGE_COUNT) this.#commit();
    this.#changes.notify();
  }

  /** Releases the leases, commits, and rejects further updates. `followPages` then ends, or throws `error`. */
  close(error?: unknown): void {
    this.#commit(() => this.#leases.keys().forEach((id) => this.#store.endLease(id, 'queued')));
    this.#closed ??= { error };
    this.#changes.notify();
  }

  readPages(): AsyncIterable<PageRecord[]> {
    return this.#store.readPages(this.#committedPageId);
  }

  async *followPages(): AsyncGenerator<PageRecord[]> {
    while (this.#followedPageId < this.#committedPageId || !this.#closed) {
      if (this.#followedPageId === this.#committedPageId) {
        await this.#changes.wait();
        continue;
      }
      const { pages, cursor } = this.#store.readPageBatch(this.#followedPageId, this.#committedPageId);
      yield pages;
      this.#followedPageId = cursor;
      this.#changes.notify();
    }
    if (this.#closed.error) throw this.#closed.error;
  }

  async getQueuedCount(): Promise<number> {
    const uncommittedCount = this.#lastPageId - this.#committedPageId;
    return this.#queue.queuedCount + this.#leases.size + this.#deferredCount + uncommittedCount;
  }

  async getPageCount(): Promise<number> {
    return this.#pageCount;
  }

  getCounts(): Promise<FrontierCounts> {
    return this.#store.getCounts();
  }

  [Symbol.dispose](): void {
    this.close();
    this.#store[Symbol.dispose]();
  }

  #leaseNext(): LeasedRequest | undefined {
    const reservedCount = this.#pageCount + this.#leases.size + this.#deferredCount;
    return reservedCount < this.#plan.limits.maxPages ? this.#queue.leaseRequest() : undefined;
  }

  /** If no request is in flight, enqueues the deferred requests and the mispredicted pages, and leases the first. */
  #startFinalPass(): LeasedRequest | undefined {
    if (this.#leases.size > 0) return undefined;
    const refuted = this.#store.takeRefutedPredictions();
    if (refuted.length === 0 && this.#deferredCount === 0) return undefined;
    if (refuted.length > 0) this.#pageCount -= this.#store.requeuePages(createMispredictedPageFilter(refuted));
    this.#store.requeueDeferred();
    this.#deferredCount = 0;
    this.#queue.reload();
    return this.#leaseNext();
  }

  #storeOutcome(request: LeasedRequest, outcome: RequestOutcome): void {
    const { page, skipped, isDeferred, discovered, starts, refutedPredictions = [], notes } = outcome;
    const { scope } = this.#plan;
    const claimState = this.#leases.get(request.id);
    if (page) {
      this.#store.insertPage(++this.#lastPageId, page);
      this.#pageCount++;
    }
    if (isDeferred) this.#deferredCount++;
    const state = isDeferred ? 'deferred' : claimState === 'yielded' ? 'yielded' : 'done';
    this.#store.endLease(request.id, state, page ? this.#lastPageId : null);
    // An intermediate redirect, such as one that sets a cookie, may lead other requests to other pages.
    if (claimState) this.#store.deleteAliases(request.id, computeUniqueKey(page?.finalUrl ?? request.url, scope));
    if (skipped) this.#store.addSkip(computeUniqueKey(request, scope), request.url, skipped);
    if (discovered) this.#queue.addRequests(discovered, request);
    if (starts) this.#queue.addRequests({ requests: starts, skipped: [] });
    for (const key of refutedPredictions) this.#store.addRefutedPrediction(key);
    for (const note of notes) this.#store.addNote(note);
  }

  #tryClaim({ id }: LeasedRequest, url: string): ClaimState {
    const key = computeUniqueKey(url, this.#plan.scope);
    const depth = this.#store.getDepth(id);
    const target = this.#store.findRequest(key);
    if (!target) {
      const alias = { key, url, host: getHost(url), depth, rank: 0, trail: null, options: null };
      this.#store.insertRequest({ ...alias, state: 'alias', parent: id });
      return 'claimed';
    }
    const holder = target.state === 'alias' ? this.#store.getRequest(target.parent!) : target;
    const claimState = decideRedirectClaim({
      isClaimant: holder.id === id,
      claimState: holder.state === 'yielded' ? 'yielded' : this.#leases.get(holder.id),
      isAliasInFlight: target.state === 'alias' && this.#leases.has(holder.id),
    });
    if (claimState === 'yielded') this.#queue.reduceDepth(holder, depth);
    return claimState;
  }

  #update<T>(callback: () => T): T {
    if (this.#closed) throw this.#closed.error ?? new Error('The frontier is closed.');
    try {
      const result = callback();
      this.#commitTimer ??= setTimeout(() => this.#commit(), COMMIT_INTERVAL_MS);
      return result;
    } catch (error) {
      throw this.#closeAfterError(error);
    }
  }

  #commit(beforeCommit?: () => void): void {
    clearTimeout(this.#commitTimer);
    this.#commitTimer = undefined;
    if (this.#closed) return;
    try {
      beforeCommit?.();
      this.#store.commit();
      this.#committedPageId = this.#lastPageId;
      this.#changes.notify();
    } catch (error) {
      this.#closeAfterError(error);
    }
  }

  /** After a failed write, as on a full disk, the state in memory is ahead of the database until the next run. */
  #closeAfterError(cause: unknown): Error {
    const error = createStoreError(this.#path, cause);
    this.#closed = { error };
    this.#store.rollBack();
    this.#changes.notify();
    return error;
  }
}
