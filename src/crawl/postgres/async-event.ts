/**
 * An auto-reset event with one waiter. A notification that arrives while nobody waits ends the next wait immediately.
 */
export class AsyncEvent {
  #notified = Promise.withResolvers<void>();

  notify(): void {
    this.#notified.resolve();
  }

  async wait(timeoutMs: number): Promise<void> {
    const timer = setTimeout(this.#notified.resolve, timeoutMs);
    await this.#notified.promise;
    clearTimeout(timer);
    // Coalesces the notifications of one event-loop iteration.
    await new Promise(setImmediate);
    this.#notified = Promise.withResolvers();
  }
}
