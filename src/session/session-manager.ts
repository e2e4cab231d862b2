import { GleanerError } from '../core/errors.ts';
import { SessionStore } from './session-store.ts';
import { Session } from './session.ts';

const MAX_ID_CHARS = 200;

/** The sessions of one runtime, with one instance per id so that concurrent calls share state. */
export class SessionManager implements Disposable {
  readonly #store: SessionStore;
  readonly #open = new Map<string, Session>();

  constructor(home: string) {
    this.#store = new SessionStore(home);
  }

  /** Returns the session `id`, loaded from the store if it is saved. Without an id, returns a new anonymous session. */
  get(id: string | undefined): Session {
    if (id === undefined) return new Session();
    validateSessionId(id);
    return this.#open.getOrInsertComputed(id, () => new Session({ id, store: this.#store }));
  }

  listSaved(): { id: string; updated: string }[] {
    return this.#store.listSessions();
  }

  [Symbol.dispose](): void {
    this.#store[Symbol.dispose]();
  }
}

/** The id is also the file name of the session's login flow, so it must be a safe path segment. */
function validateSessionId(id: string): void {
  if (id.length <= MAX_ID_CHARS && !/^\.{0,2}$|[/\\\p{Cc}]/u.test(id)) return;
  throw new GleanerError(
    'INPUT_INVALID',
    `sessionId must be a name such as "shop": 1 to ${MAX_ID_CHARS} characters, without slashes or control characters, and not "." or "..".`,
  );
}
