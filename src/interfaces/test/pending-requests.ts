import { setTimeout as sleep } from 'node:timers/promises';
import type { Page, Request } from '@playwright/test';

/** An older request is taken for a long poll, which never ends. */
const MAX_REQUEST_AGE_MS = 5000;
const POLL_INTERVAL_MS = 10;
const AWAITED_TYPES = new Set(['document', 'script', 'fetch', 'xhr']);

/** Tracks the requests of a test's page that can still change its content or cookies. */
export class PendingRequests {
  readonly #page: Page;
  readonly #startTimes = new Map<Request, number>();

  constructor(page: Page) {
    this.#page = page;
    const finishRequest = (request: Request): void => void this.#startTimes.delete(request);
    page
      .on(
        'request',
        (request) => AWAITED_TYPES.has(request.resourceType()) && this.#startTimes.set(request, performance.now()),
      )
      .on('requestfinished', finishRequest)
      .on('requestfailed', finishRequest);
  }

  /** Waits for the pending requests and for those that follow from them, for at most twice `MAX_REQUEST_AGE_MS`. */
  async waitForIdle(): Promise<void> {
    const endsAt = performance.now() + 2 * MAX_REQUEST_AGE_MS;
    const isBusy = (): boolean =>
      performance.now() < endsAt &&
      this.#startTimes.values().some((start) => performance.now() - start < MAX_REQUEST_AGE_MS);
    do {
      while (isBusy()) await sleep(POLL_INTERVAL_MS);
      await this.#flushTasks();
    } while (isBusy());
  }

  /** Lets the page handle its responses. A message is used because a test may have frozen the page's timers. */
  async #flushTasks(): Promise<void> {
    const postMessage =
      'new Promise((resolve) => { const { port1, port2 } = new MessageChannel(); port1.onmessage = () => resolve(); port2.postMessage(0); })';
    // Reading a body takes the page several tasks. The evaluation fails if the page navigates or is closed.
    for (let round = 0; round < 3; round++) await this.#page.evaluate(postMessage).catch(() => {});
  }
}
