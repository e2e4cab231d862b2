import { GleanerError } from '../core/errors.ts';
import type { Session } from '../session/session.ts';
import { createLockoutError, LOCKOUT_MS, type LoginLimiter } from './login-limiter.ts';
import type { LoginFlow } from './types.ts';

/** Bounds the logins of a flow that succeeds while every page stays denied. */
const MAX_LOGINS_WITHOUT_SUCCESS = 4;
const MAX_ATTEMPTS_PER_REQUEST = 6;

export interface LoginAttempt {
  flow: LoginFlow;
  /** Resolves to a quote of the page if it still asks for a password. */
  logIn(): Promise<string | void>;
}

export interface AuthenticatedFetch<T> extends LoginAttempt {
  fetch(): Promise<T>;
  isLoggedOut(result: T): boolean;
  /** Awaits a login, which another request may have started. */
  waitForLogin(login: Promise<void>): Promise<void>;
  /** If true, a page that is still denied after a verified login is returned instead of failing the login. */
  allowsForbiddenPage: boolean;
}

interface LoginRecord {
  time: number;
  fingerprint: string;
  /** The error message, or the quote of the page. */
  outcome?: string | void;
  /** Whether the limiter has counted it as failed. */
  isCounted?: boolean;
}

/** Keeps one session logged in. Concurrent requests that find it expired share one login. */
export class SessionAuthenticator {
  readonly #session: Session;
  readonly #limiter: LoginLimiter;
  #pendingLogin: Promise<void> | undefined;
  /** Completed logins. A request made before the latest one is repeated without a new login. */
  #loginCount = 0;
  /** The latest value of `#loginCount` after which a denied page became accessible. */
  #lastVerifiedLogin = -1;
  #loginsSinceLastSuccess = 0;
  #lastLogin: LoginRecord | undefined;

  constructor(session: Session, limiter: LoginLimiter) {
    this.#limiter = limiter;
    this.#session = session;
  }

  async fetch<T>(job: AuthenticatedFetch<T>): Promise<T> {
    let hasWaited = this.#loginCount === 0 && this.#session.isEmpty;
    if (hasWaited) await job.waitForLogin(this.#renewLogin(job));
    for (let attempt = 1; ; attempt++) {
      if (this.#pendingLogin) await job.waitForLogin(this.#pendingLogin);
      const loginIndex = this.#loginCount;
      const result = await job.fetch();
      if (!job.isLoggedOut(result)) {
        this.#loginsSinceLastSuccess = 0;
        if (attempt > 1) {
          this.#lastVerifiedLogin = loginIndex;
          this.#limiter.recordSuccess();
        }
        return result;
      }
      // A login that was verified by other requests may have expired again.
      const isLoginIneffective = hasWaited && loginIndex === this.#loginCount && this.#lastVerifiedLogin !== loginIndex;
      // The pages served after the first login may be public. A second login tells a failure from an early expiry.
      const isInconclusive =
        isLoginIneffective && attempt === 1 && (this.#loginsSinceLastSuccess === 0 || this.#pendingLogin !== undefined);
      if (isInconclusive && !this.#pendingLogin) this.#recordIneffectiveLogin(job.flow);
      if ((isLoginIneffective && !isInconclusive) || attempt === MAX_ATTEMPTS_PER_REQUEST)
        return this.#returnOrFail(job, result);
      if (loginIndex === this.#loginCount) await job.waitForLogin(this.#renewLogin(job));
      hasWaited = true;
    }
  }

  /** Runs the flow once, unless earlier failures have locked it out. Resolves as `attempt.logIn` does. */
  async logIn(attempt: LoginAttempt): Promise<string | void> {
    const { flow } = attempt;
    this.#assertLoginAllowed(flow);
    this.#loginsSinceLastSuccess++;
    const login: LoginRecord = (this.#lastLogin = { time: Date.now(), fingerprint: flow.fingerprint });
    try {
      login.outcome = await attempt.logIn();
    } catch (error) {
      if (!(error instanceof GleanerError) || error.code !== 'LOGIN_FAILED') throw error;
      login.outcome = error.message;
      if (error.details.reason !== 'not_attempted') this.#limiter.recordFailure(flow, error.message);
      throw error;
    }
    if (flow.isSelfChecking) this.#limiter.recordSuccess();
    else if (login.outcome) this.#recordIneffectiveLogin(flow);
    this.#loginCount++;
    return login.outcome;
  }

  #returnOrFail<T>({ flow, allowsForbiddenPage }: AuthenticatedFetch<T>, result: T): T {
    if (allowsForbiddenPage && (flow.isSelfChecking || this.#lastVerifiedLogin >= 0)) return result;
    throw new GleanerError('LOGIN_FAILED', this.#recordIneffectiveLogin(flow));
  }

  /** Counts the last login as failed, once however many requests notice, and returns the explanation. */
  #recordIneffectiveLogin(flow: LoginFlow): string {
    const login = this.#lastLogin;
    const message =
      `The steps of ${flow.path} ran, but the site still shows the session as logged out. Check the credentials and expiredWhen, and end the flow with a waitFor that only a logged-in page meets. ${login?.outcome ?? ''}`.trim();
    if (login && !login.isCounted) this.#limiter.recordFailure(flow, message);
    if (login) login.isCounted = true;
    return message;
  }

  #renewLogin(job: LoginAttempt): Promise<void> {
    return (this.#pendingLogin ??= this.logIn(job)
      .then(() => {})
      .finally(() => (this.#pendingLogin = undefined)));
  }

  #assertLoginAllowed(flow: LoginFlow): void {
    this.#limiter.assertAllowed(flow);
    const login = this.#lastLogin;
    if (login?.fingerprint !== flow.fingerprint || Date.now() - login.time > LOCKOUT_MS)
      this.#loginsSinceLastSuccess = 0;
    if (this.#loginsSinceLastSuccess < MAX_LOGINS_WITHOUT_SUCCESS) return;
    throw createLockoutError(login?.outcome || `Logging in with ${flow.path} opens no page.`);
  }
}
