import { ResultStore, type SessionFilter } from '../../store/results.ts';
import type { Runtime } from '../runtime.ts';
import { canAccessSession } from '../session-access.ts';
import type { CallContext } from '../tool.ts';

/** For `runtime.use`. */
export function openResultStore({ home }: Runtime): ResultStore {
  return new ResultStore(home);
}

/** A call that names a session reads only that session's results; any other reads those that its caller may access. */
export function createSessionFilter(call: CallContext, sessionId: string | undefined): SessionFilter {
  return (owner) => owner === (sessionId ?? owner) && canAccessSession(call, owner);
}
