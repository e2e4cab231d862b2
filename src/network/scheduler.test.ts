import { setImmediate as flushTasks } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { parseRetryAfterMs } from './rate-limit-headers.ts';
import { LocalScheduler } from './scheduler.ts';

const ONE = { delayMs: 0, concurrency: 1 };

test('limits concurrency for each host independently', async () => {
  const scheduler = new LocalScheduler();
  const started = [];
  const first = await scheduler.acquire('a', ONE);
  for (const host of ['a', 'b']) void scheduler.acquire(host, ONE).then(() => started.push(host));
  await flushTasks();
  expect(started).toEqual(['b']);
  first[Symbol.dispose]();
  await flushTasks();
  expect(started).toEqual(['b', 'a']);
});

test('applies the delay between request starts, and a pause', async () => {
  const scheduler = new LocalScheduler();
  const begin = performance.now();
  scheduler.pause('a', 100);
  const start = () => scheduler.acquire('a', { delayMs: 50, concurrency: 9 }).then(() => performance.now() - begin);
  const starts = await Promise.all([start(), start(), start()]);
  starts.forEach((at, index) => expect(at).toBeGreaterThanOrEqual(100 + 50 * index));
});

test('an aborted waiter leaves the queue', async () => {
  const scheduler = new LocalScheduler();
  const first = await scheduler.acquire('a', ONE);
  await expect(scheduler.acquire('a', ONE, AbortSignal.timeout(1))).rejects.toThrow('timeout');
  first[Symbol.dispose]();
  await expect(scheduler.acquire('a', ONE)).resolves.toBeDefined();
});

test('parses Retry-After as seconds or as a date relative to the Date header', () => {
  const date = 'Mon, 01 Jan 2001 00:00:00 GMT';
  const values = ['2', 'Mon, 01 Jan 2001 00:00:30 GMT', '-5', 'soon'];
  expect(values.map((value) => parseRetryAfterMs({ 'retry-after': value, date }))).toEqual([
    2000,
    30_000,
    undefined,
    undefined,
  ]);
});
