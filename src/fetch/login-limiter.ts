import { GleanerError } from '../core/errors.ts';
import type { LoginFlow } from '../network/types.ts';
import type { SecurityStore } from '../store/security-store.ts';

/** Sites commonly lock an account after three to five wrong passwords. */
const MAX_FAILED_LOGINS = 2;
export const LOCKOUT_MS = 10 * 60_000;

/** Counts the failed logins of one session across processes. A change of the flow or a secret resets it. */
export class LoginLimiter {
  readonly #store: SecurityStore;
  readonly #sessionId: string;

  constructor(store: SecurityStore, sessionId: string) {
    this.#store = store;
    this.#sessionId = sessionId;
  }

  assertAllowed(flow: LoginFlow): void {
    const failures = this.#readFailures(flow);
    if (failures && failures.count >= MAX_FAILED_LOGINS) throw createLockoutError(failures.message);
  }

  recordFailure(flow: LoginFlow, message: string): void {
    this.#store.update('loginFailures', this.#sessionId, () => ({
      fingerprint: flow.fingerprint,
      count: (this.#readFailures(flow)?.count ?? 0) + 1,
      time: Date.now(),
      message,
    }));
  }

  recordSuccess(): void {
    this.#store.delete('loginFailures', this.#sessionId);
  }

  #readFailures({ fingerprint }: LoginFlow): { count: number; message: string } | undefined {
    const failures = this.#store.get('loginFailures', this.#sessionId);
    return failures?.fingerprint === fingerprint && Date.now() - failures.time < LOCKOUT_MS ? failures : undefined;
  }
}

export function createLockoutError(cause: string): GleanerError {
  return new GleanerError(
    'LOGIN_FAILED',
    `${cause} To keep the account from being locked, no login is tried for ten minutes, or until the flow or its secrets change.`,
  );
}
