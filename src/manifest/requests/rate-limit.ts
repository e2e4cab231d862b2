import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { GleanerError } from '../../core/errors.ts';
import { compileLookup, type PathLookup } from '../language/path.ts';
import type { ManifestNode } from '../manifest-node.ts';

/** A manifest's `rateLimit`. */
export interface ServiceRateLimit {
  requests: number;
  /** Replaces `requests` when the user agent carries the `contact` setting. */
  requestsWithContact: number;
  windowMs: number;
  /** Reads, from a JSON response, the seconds for which the service asks to be left alone. */
  readBackoff: PathLookup | undefined;
}

/** The latest reserved start times of each service, oldest first. Services count by address, so the process shares them. */
const startTimes = new Map<string, number[]>();

export function compileRateLimit(node: ManifestNode): ServiceRateLimit | undefined {
  if (!node.exists) return undefined;
  for (const key of ['requests', 'requestsWithContact', 'seconds']) {
    const value = node.getNumber(key) ?? 1;
    const isValid = key === 'seconds' ? value > 0 && value <= 86_400 : Number.isInteger(value) && value > 0;
    if (!isValid)
      node
        .getChild(key)
        .reject(key === 'seconds' ? 'Give a number above 0, and at most 86400.' : 'Give a positive integer.');
  }
  const requests = node.getNumber('requests')!;
  const backoff = node.getString('backoff');
  return {
    requests,
    requestsWithContact: node.getNumber('requestsWithContact') ?? requests,
    windowMs: (node.getNumber('seconds') ?? 1) * 1000,
    readBackoff: backoff === undefined ? undefined : compileLookup(backoff, node.getChild('backoff')),
  };
}

/** Waits until a request to `url` keeps its service within `requestCount` requests in any `windowMs`. */
export async function waitForRateLimit(
  url: URL,
  requestCount: number,
  windowMs: number,
  signal?: AbortSignal,
): Promise<void> {
  // Subdomains, such as Wikipedia's languages, share one limit.
  const service = isIP(url.hostname) || url.port ? url.host : url.hostname.split('.').slice(-2).join('.');
  const times = startTimes.getOrInsert(`${service} ${windowMs}`, []);
  const now = performance.now();
  const start = Math.max(now, (times.at(-requestCount) ?? -Infinity) + windowMs);
  times.push(start);
  while (times[0]! < now - windowMs) times.shift();
  if (start > now) {
    await sleep(start - now, undefined, { signal }).catch(() => {
      throw new GleanerError('ABORTED', 'The call was cancelled while it waited for `rateLimit`.');
    });
  }
}
