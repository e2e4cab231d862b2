import { onTestFinished } from 'vitest';
import { run } from '../src/tools/crawl/worker.ts';
import { Runtime } from '../src/tools/runtime.ts';
import { createTempDirectory } from './gleaner.ts';

/** Runs a worker in this process until the test ends. It may reach `host` and no other private address. */
export function startWorker(params: { queue: string; handlers?: string }, host: string) {
  const runtime = new Runtime({ home: createTempDirectory(), allowPrivate: [host] });
  const controller = new AbortController();
  const running = run(params, { runtime, caller: 'person', signal: controller.signal });
  onTestFinished(async () => {
    controller.abort();
    await running;
    await runtime[Symbol.asyncDispose]();
  });
}
