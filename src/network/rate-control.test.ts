import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { AdaptiveRate } from './adaptive-rate.ts';
import { getRequestedWaitMs, isRateLimited } from './rate-limit-headers.ts';

const date = 'Sat, 01 Jan 2022 00:00:00 GMT';
const now = Date.parse(date);

test.each([
  [403, { 'retry-after': '3' }, 3000, true],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${now / 1000 + 7}` }, 7000, true],
  [429, { 'x-rate-limit-reset': `${now + 1500}` }, 1500, true],
  [200, { 'ratelimit-remaining': '0', 'ratelimit-reset': '4' }, 4000, false],
  [403, { 'x-ratelimit-remaining': '41', 'x-ratelimit-reset': '60' }, undefined, false],
  [200, { 'x-ratelimit-reset': '60' }, undefined, false],
  [301, { 'retry-after': '0' }, undefined, false],
  [403, {}, undefined, false],
])('status %i with %j requests a wait of %s ms', (status, headers, expectedWaitMs, expectedIsLimited) => {
  const response = { status, headers: { date, ...headers } };
  expect([getRequestedWaitMs(response), isRateLimited(response)]).toEqual([expectedWaitMs, expectedIsLimited]);
});

test('concurrent errors halve the concurrency once, and successes restore it', () => {
  const rate = new AdaptiveRate(8);
  for (let count = 0; count < 8; count++) rate.recordOverload(0);
  expect(rate.limit).toEqual({ concurrency: 4, delayMs: 0 });
  for (let count = 0; count < 30; count++) rate.recordSuccess(rate.generation, 10);
  expect(rate.limit.concurrency).toBe(8);
});

test('rising latency lowers the concurrency, unless it persists with one request in flight', () => {
  const rate = new AdaptiveRate(8);
  rate.recordSuccess(0, 100);
  const history = Array.from({ length: 60 }, () => (rate.recordSuccess(rate.generation, 3000), rate.limit.concurrency));
  expect([Math.min(...history), history.at(-1)]).toEqual([1, 8]);
});

test("the rate never leaves the user's limits", async () => {
  const outcomes = fc.array(fc.oneof(fc.boolean(), fc.nat(10_000)), { maxLength: 200 });
  const isWithinLimits = (maxConcurrency, sequence) => {
    const rate = new AdaptiveRate(maxConcurrency);
    return sequence.every((outcome) => {
      if (typeof outcome === 'boolean') rate.recordOverload(rate.generation, outcome);
      else rate.recordSuccess(rate.generation, outcome);
      const { concurrency, delayMs } = rate.limit;
      return concurrency >= 1 && concurrency <= maxConcurrency && delayMs >= 0 && delayMs <= 2000;
    });
  };
  await fc.assert(fc.property(fc.integer({ min: 1, max: 64 }), outcomes, isWithinLimits), { seed: 3 });
});
