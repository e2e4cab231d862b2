import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { RenderSlots } from './render-slots.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Runs 200 renders of `renderMs` each on two CPUs for three seconds, and returns the highest concurrency. */
async function measureConcurrency({ idleShare, renderMs }) {
  const slots = new RenderSlots(2, () => ({ idle: idleShare * performance.now(), total: performance.now() }));
  let [activeCount, maxActiveCount] = [0, 0];
  for (let index = 0; index < 200; index++) {
    void slots.acquire(new AbortController().signal).then((slot) => {
      maxActiveCount = Math.max(maxActiveCount, ++activeCount);
      setTimeout(() => {
        activeCount--;
        slot[Symbol.dispose]();
      }, renderMs);
    });
  }
  await vi.advanceTimersByTimeAsync(3000);
  return maxActiveCount;
}

test.each([
  ['stays at two for each CPU while the CPUs are busy', { idleShare: 0.05, renderMs: 200 }, 4],
  ['grows while the CPUs are idle', { idleShare: 0.6, renderMs: 200 }, 8],
  ['grows while no render finishes', { idleShare: 0, renderMs: 20_000 }, 8],
])('the number of renders %s', async (_, load, expected) => {
  expect(await measureConcurrency(load)).toBe(expected);
});
