import { DiscoveryCache } from '../discovery-cache.ts';
import { computePriority, type DiscoveredRequests } from '../frontier.ts';
import type { CrawlPlan, ScopePlan } from '../plan.ts';
import { computeUniqueKey, type LeasedRequest, toRequest } from '../request.ts';
import { getHost } from '../urls.ts';
import { RoundRobinHostQueue } from './host-queue.ts';
import type { SqliteCrawlStore, SqliteRequestRow } from './store.ts';

/** Orders the requests of a local crawl. Each is stored once, at the depth of the shortest path to it. */
export class RequestQueue {
  queuedCount = 0;
  readonly #store: SqliteCrawlStore;
  readonly #hosts: RoundRobinHostQueue;
  readonly #scope: ScopePlan;
  readonly #maxDepth: number;
  readonly #cache = new DiscoveryCache();

  constructor(store: SqliteCrawlStore, { scope, limits }: CrawlPlan) {
    this.#store = store;
    this.#hosts = new RoundRobinHostQueue(limits.perHostConcurrency);
    this.#scope = scope;
    this.#maxDepth = limits.maxDepth ?? Number.MAX_SAFE_INTEGER;
    store.restart(this.#maxDepth);
    this.reload();
  }

  /** Call it after requests were enqueued directly in the store. */
  reload(): void {
    this.queuedCount = 0;
    for (const { host, count } of this.#store.countQueuedByHost()) this.#markQueued(host, count);
  }

  addRequests(discovered: DiscoveredRequests, parent?: LeasedRequest): void {
    // A shorter path to `parent` may have been found since it was leased.
    const depth = parent ? this.#store.getDepth(parent.id) + 1 : 0;
    const added = this.#cache.filterNew(discovered, depth);
    const state = depth > this.#maxDepth ? 'deep' : 'queued';
    for (const input of added.requests) {
      const { url, ...options } = toRequest(input);
      const key = computeUniqueKey(input, this.#scope);
      const host = getHost(url);
      const isNew = this.#store.insertRequest({
        key,
        url,
        host,
        depth,
        state,
        rank: computePriority(this.#scope.strategy, url, depth),
        parent: parent?.id ?? null,
        trail: added.trail ?? null,
        options: typeof input === 'string' ? null : JSON.stringify(options),
      });
      if (!isNew) this.reduceDepth(this.#store.findRequest(key)!, depth);
      else if (state === 'queued') this.#markQueued(host, 1);
    }
    for (const [url, reason] of added.skipped) this.#store.addSkip(computeUniqueKey(url, this.#scope), url, reason);
    this.#cache.markStored(added, depth);
  }

  /** Moves `root` up to `rootDepth` if it is deeper, and its descendants with it. */
  reduceDepth(root: SqliteRequestRow, rootDepth: number): void {
    const updates = root.depth > rootDepth ? [{ id: root.id, depth: rootDepth }] : [];
    for (const { id, depth } of updates) {
      const row = this.#store.getRequest(id);
      if (row.depth <= depth) continue;
      this.#store.setDepth(id, depth, computePriority(this.#scope.strategy, row.url, depth));
      if (row.state === 'deep' && depth <= this.#maxDepth) {
        this.#store.setState(id, 'queued');
        this.#markQueued(row.host, 1);
      }
      if (row.state === 'alias') updates.push({ id: row.parent!, depth });
      for (const child of this.#findLinkedRequests(row)) updates.push({ id: child.id, depth: depth + 1 });
    }
  }

  leaseRequest(): LeasedRequest | undefined {
    const row = this.#hosts.takeNext((host) => this.#store.findNextRequest(host));
    if (!row) return undefined;
    this.#store.setState(row.id, 'taken');
    this.queuedCount--;
    return {
      id: row.id,
      url: row.url,
      depth: row.depth,
      foundOn: row.found_on ?? undefined,
      trail: row.trail ?? undefined,
      failureCount: row.failure_count,
      crashCount: row.crash_count,
      ...(row.options !== null && (JSON.parse(row.options) as object)),
    };
  }

  releaseSlot(request: LeasedRequest): void {
    this.#hosts.releaseSlot(getHost(request.url));
  }

  #findLinkedRequests({ page }: SqliteRequestRow): SqliteRequestRow[] {
    if (page === null || this.#maxDepth === Number.MAX_SAFE_INTEGER) return [];
    const { links = [] } = this.#store.getPage(page);
    return links.flatMap((url) => this.#store.findRequest(computeUniqueKey(url, this.#scope)) ?? []);
  }

  #markQueued(host: string, count: number): void {
    this.queuedCount += count;
    this.#hosts.addHost(host);
  }
}
