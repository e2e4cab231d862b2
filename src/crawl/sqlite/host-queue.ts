/** Distributes slots among hosts, so that a slow or paused host cannot occupy all of them. */
export class RoundRobinHostQueue {
  readonly #perHostConcurrency: number;
  /** The hosts that may have work, least recently served first. */
  readonly #pendingHosts = new Set<string>();
  readonly #activeCounts = new Map<string, number>();

  constructor(perHostConcurrency: number) {
    this.#perHostConcurrency = perHostConcurrency;
  }

  /** Marks `host` as having work. */
  addHost(host: string): void {
    this.#pendingHosts.add(host);
  }

  /** Takes work from the least busy host that has a free slot. `getNext` returns undefined if a host has none left. */
  takeNext<T>(getNext: (host: string) => T | undefined): T | undefined {
    for (let host = this.#findLeastBusyHost(); host !== undefined; host = this.#findLeastBusyHost()) {
      this.#pendingHosts.delete(host);
      const work = getNext(host);
      if (work === undefined) continue;
      this.#pendingHosts.add(host);
      this.#activeCounts.set(host, (this.#activeCounts.get(host) ?? 0) + 1);
      return work;
    }
    return undefined;
  }

  releaseSlot(host: string): void {
    const activeCount = this.#activeCounts.get(host)! - 1;
    if (activeCount > 0) this.#activeCounts.set(host, activeCount);
    else this.#activeCounts.delete(host);
  }

  /** The search ends at the first idle host, so it visits at most as many hosts as there are active slots. */
  #findLeastBusyHost(): string | undefined {
    let best: string | undefined;
    let lowestCount = this.#perHostConcurrency;
    for (const host of this.#pendingHosts) {
      const activeCount = this.#activeCounts.get(host) ?? 0;
      if (activeCount === 0) return host;
      if (activeCount < lowestCount) [best, lowestCount] = [host, activeCount];
    }
    return best;
  }
}
