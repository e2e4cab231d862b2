import { randomUUID } from 'node:crypto';
import type { HostScheduler, RateLimit } from '../../fetch/types.ts';
import { AsyncEvent } from './async-event.ts';
import type { Database } from './database.ts';
import { LEASE_SECONDS, HEARTBEAT_INTERVAL_MS } from './schema.ts';

/** The polling interval while other workers hold all of a host's slots. */
const POLL_INTERVAL_MS = 50;
const ACQUIRE_SLOTS = `SELECT name, granted, wait_ms FROM json_to_recordset($1)
    AS slots (name text, running integer, requested integer, concurrency integer, delay float8, pause float8),
  gleaner.take_turns(name, $2, running, requested, concurrency,
    delay * interval '1 ms', pause * interval '1 ms', interval '${LEASE_SECONDS} s')`;

interface Waiter extends PromiseWithResolvers<Disposable> {
  rateLimit: RateLimit;
}

interface HostState {
  running: number;
  /** A pause that has not been sent to the database. */
  pauseMs: number;
  waiting: Set<Waiter>;
  /** When to synchronize it next. */
  dueAt: number;
}

/** The host scheduler that all workers and crawls of one database share. */
export class PostgresScheduler implements HostScheduler, AsyncDisposable {
  readonly #workerId = randomUUID();
  readonly #database: Database;
  readonly #hosts = new Map<string, HostState>();
  readonly #syncRequested = new AsyncEvent();
  #syncLoop: Promise<void> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  async acquire(name: string, rateLimit: RateLimit, signal?: AbortSignal): Promise<Disposable> {
    signal?.throwIfAborted();
    const waiter = { rateLimit, ...Promise.withResolvers<Disposable>() };
    const onAbort = (): void => {
      this.#getHostForUpdate(name).waiting.delete(waiter);
      waiter.reject(signal?.reason);
    };
    signal?.addEventListener('abort', onAbort);
    this.#getHostForUpdate(name).waiting.add(waiter);
    return waiter.promise.finally(() => signal?.removeEventListener('abort', onAbort));
  }

  pause(name: string, milliseconds: number): void {
    const host = this.#getHostForUpdate(name);
    host.pauseMs = Math.max(host.pauseMs, milliseconds);
  }

  /** Waits until every slot has been released in the database. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#syncLoop;
  }

  /** Returns the host's state, and schedules its synchronization. */
  #getHostForUpdate(name: string): HostState {
    const host = this.#hosts.getOrInsertComputed(name, () => ({
      running: 0,
      pauseMs: 0,
      waiting: new Set(),
      dueAt: 0,
    }));
    host.dueAt = 0;
    this.#syncRequested.notify();
    this.#syncLoop ??= this.#runSyncLoop();
    return host;
  }

  async #runSyncLoop(): Promise<void> {
    try {
      while (this.#hosts.size > 0) {
        const nextAt = this.#hosts.values().reduce((first, { dueAt }) => Math.min(first, dueAt), Infinity);
        await this.#syncRequested.wait(Math.max(0, nextAt - performance.now()));
        const due = [...this.#hosts].filter(([, { dueAt }]) => dueAt <= performance.now());
        // Every worker locks hosts in the same order, which prevents deadlocks.
        if (due.length > 0) await this.#syncHosts(due.sort(([a], [b]) => (a < b ? -1 : 1)));
      }
    } catch (error) {
      for (const { waiting } of this.#hosts.values()) for (const waiter of waiting) waiter.reject(error);
      this.#hosts.clear();
    }
    this.#syncLoop = undefined;
  }

  /** Sends this worker's slot counts and pauses, which renews its leases, and resolves the waiters that got a slot. */
  async #syncHosts(due: [name: string, host: HostState][]): Promise<void> {
    const updates = due.map(([name, host]) => {
      host.dueAt = Infinity;
      const next = selectNextWaiters(host);
      const { delayMs: delay = 0, concurrency = 0 } = next[0]?.rateLimit ?? {};
      const slots = { name, running: host.running, requested: next.length, concurrency, delay, pause: host.pauseMs };
      return { host, next, slots };
    });
    const rows = await this.#database.queryRows<{ name: string; granted: number; wait_ms: number }>(
      ACQUIRE_SLOTS,
      JSON.stringify(updates.map(({ slots }) => slots)),
      this.#workerId,
    );
    const grants = new Map(rows.map((row) => [row.name, row]));
    for (const { host, next, slots } of updates) {
      const { granted, wait_ms: waitMs } = grants.get(slots.name)!;
      if (host.pauseMs === slots.pause) host.pauseMs = 0;
      // A pause that was requested during the query takes precedence.
      for (const waiter of host.pauseMs > 0 ? [] : next.slice(0, granted))
        if (host.waiting.delete(waiter)) waiter.resolve(this.#createSlot(host));
      const nextSyncMs = host.waiting.size === 0 ? Infinity : granted > 0 ? 0 : waitMs > 0 ? waitMs : POLL_INTERVAL_MS;
      host.dueAt = Math.min(host.dueAt, performance.now() + Math.min(nextSyncMs, HEARTBEAT_INTERVAL_MS));
      if (slots.running + granted + host.waiting.size + host.pauseMs === 0) this.#hosts.delete(slots.name);
    }
  }

  #createSlot(host: HostState): Disposable {
    host.running++;
    const slot = new DisposableStack();
    slot.defer(() => {
      host.running--;
      host.dueAt = 0;
      this.#syncRequested.notify();
    });
    return slot;
  }
}

/** Selects the waiters that have the shortest delay and the same rate limit, so that a longer delay does not block them. */
function selectNextWaiters({ waiting }: HostState): Waiter[] {
  const waiters = [...waiting].sort((a, b) => a.rateLimit.delayMs - b.rateLimit.delayMs);
  const first = waiters[0]?.rateLimit;
  return waiters.filter(
    ({ rateLimit }) => rateLimit.delayMs === first!.delayMs && rateLimit.concurrency === first!.concurrency,
  );
}
