import { DatabaseSync } from 'node:sqlite';
import { createStoreError } from '../core/errors.ts';

const SQLITE_BUSY = 5;

/**
 * Acquires a lock that excludes other processes and other calls in this one. Returns undefined if it is held. It is
 * SQLite's file lock, which the operating system releases when the process exits, so it never becomes stale.
 */
export function tryAcquireLock(path: string, timeoutMs = 0): Disposable | undefined {
  let database: DatabaseSync | undefined;
  try {
    database = new DatabaseSync(path, { timeout: timeoutMs });
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return database;
  } catch (error) {
    database?.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw createStoreError(path, error);
  }
}
