import { setTimeout as sleep } from 'node:timers/promises';
import { toGleanerError } from '../core/errors.ts';
import type { FetchClient } from '../fetch/types.ts';
import { isTransientStatus } from './failures.ts';
import type { LeasedRequest } from './request.ts';

export const DEFAULT_MAX_OUTAGE_SECONDS = 600;
const INITIAL_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 20_000;
const MAX_HOSTS = 10_000;

/**
 * - `up`: a page that loaded before still loads, so the failure is the request's own.
 * - `recovered`: the host was down, and is up again.
 * - `down`: the host did not recover in time.
 * - `unknown`: no page of the host is known to have loaded.
 */
export type HostStatus = 'up' | 'recovered' | 'down' | 'unknown';

export interface OutageSettings {
  client: FetchClient;
  signal: AbortSignal;
  maxOutageSeconds: number;
  /** Whether to wait for a host that is down before this process has loaded any of its pages. */
  waitsAtStart: boolean;
  warn: ((message: string) => void) | undefined;
}

/** Distinguishes a failing page from a failing host, by requesting pages that loaded before, and waits for the host. */
export class OutageMonitor {
  readonly #settings: OutageSettings;
  /** By host: the latest and the first URL that loaded. With two, one page that breaks does not look like an outage. */
  readonly #probeUrls = new Map<string, [latest: string, first: string]>();
  readonly #checks = new Map<string, Promise<HostStatus>>();

  constructor(settings: OutageSettings) {
    this.#settings = settings;
  }

  /** `url` must be safe to request again with GET. */
  recordSuccess(host: string, url: string): void {
    this.#probeUrls.getOrInsert(host, [url, url])[0] = url;
    if (this.#probeUrls.size > MAX_HOSTS) this.#probeUrls.delete(this.#probeUrls.keys().next().value!);
  }

  /** Call it after `request` has failed transiently. During an outage it resolves only at the end. */
  checkHost(host: string, request: LeasedRequest): Promise<HostStatus> {
    return this.#checks.getOrInsertComputed(host, () =>
      this.#runCheck(host, request).finally(() => this.#checks.delete(host)),
    );
  }

  async #runCheck(host: string, { foundOn }: LeasedRequest): Promise<HostStatus> {
    const { client, signal, maxOutageSeconds, waitsAtStart, warn } = this.#settings;
    const knownUrls = this.#probeUrls.get(host);
    const urls = [...new Set(knownUrls ?? (foundOn && new URL(foundOn).host === host ? [foundOn] : []))];
    if (urls.length === 0) return 'unknown';
    const deadline = performance.now() + (knownUrls || waitsAtStart ? maxOutageSeconds * 1000 : 0);
    for (const url of urls) if (await this.#isReachable(url)) return 'up';
    if (performance.now() < deadline) warn?.(`${host} is unavailable. Waiting up to ${maxOutageSeconds} s for it.`);
    for (let attempt = 0; performance.now() < deadline; attempt++) {
      const pauseMs = Math.min(INITIAL_BACKOFF_MS * 2 ** attempt, MAX_BACKOFF_MS, deadline - performance.now());
      client.pauseHost(urls[0]!, pauseMs);
      await sleep(pauseMs, undefined, { signal });
      if (!(await this.#isReachable(urls[attempt % urls.length]!))) continue;
      warn?.(`${host} is available again.`);
      return 'recovered';
    }
    this.#probeUrls.delete(host);
    return 'down';
  }

  async #isReachable(url: string): Promise<boolean> {
    try {
      return !isTransientStatus((await this.#settings.client.request({ url }, { robots: true })).status);
    } catch (error) {
      this.#settings.signal.throwIfAborted();
      const { code, details } = toGleanerError(error);
      return !(details.retryable || code === 'NETWORK_ERROR' || code === 'TIMEOUT');
    }
  }
}
