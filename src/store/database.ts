import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { GleanerError, createStoreError } from '../core/errors.ts';

const BUSY_TIMEOUT_MS = 15_000;

/**
 * Opens a SQLite database that several processes may share, with mode 0600. `migrations[n]` is the SQL from version n
 * to n + 1; a released entry never changes, and a new format appends one.
 */
export function openDatabase(path: string, migrations: readonly string[]): DatabaseSync {
  let database: DatabaseSync | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    createPrivateFile(path);
    database = new DatabaseSync(path, { timeout: BUSY_TIMEOUT_MS });
    applyMigrations(database, path, migrations);
    return database;
  } catch (error) {
    database?.close();
    throw createStoreError(path, error);
  }
}

/** Runs `operation` atomically in a write transaction. */
export function runTransaction<T>(database: DatabaseSync, operation: () => T): T {
  try {
    database.exec('BEGIN IMMEDIATE');
    const result = operation();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    if (database.isTransaction) database.exec('ROLLBACK');
    throw getErrorCode(error) === 'ERR_SQLITE_ERROR' ? createStoreError(database.location() ?? 'memory', error) : error;
  }
}

/**
 * Deletes the oldest rows of `table` until at most `maxBytes` are in use. SQLite reuses the freed pages, which bounds
 * the file size.
 */
export function evictOldestRows(database: DatabaseSync, table: string, maxBytes: number): void {
  const usedBytesQuery = database.prepare(
    'SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size',
  );
  const dropOldest = database.prepare(`DELETE FROM ${table} WHERE rowid = (SELECT min(rowid) FROM ${table})`);
  while (Number(usedBytesQuery.get()?.bytes) > maxBytes) if (dropOldest.run().changes === 0) return;
}

/** Runs a DELETE with `secure_delete` and truncates the write-ahead log, so that no trace of the rows remains. */
export function deleteSecurely(database: DatabaseSync, sql: string, key: string): void {
  database.exec('PRAGMA secure_delete = ON');
  runTransaction(database, () => database.prepare(sql).run(key));
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
}

/** SQLite gives its journal files the mode of the database, so that mode has to be set before it opens. */
function createPrivateFile(path: string): void {
  try {
    // Exclusive, because closing any handle of an existing database would drop this process's locks on it.
    closeSync(openSync(path, 'wx', 0o600));
  } catch (error) {
    if (getErrorCode(error) !== 'EEXIST') throw error;
  }
}

function applyMigrations(database: DatabaseSync, path: string, migrations: readonly string[]): void {
  const getPendingMigrations = (): readonly string[] => {
    const version = Number(database.prepare('PRAGMA user_version').get()?.user_version);
    if (version <= migrations.length) return migrations.slice(version);
    throw new GleanerError(
      'STORE_UNAVAILABLE',
      `${path} was written by a newer Gleaner (format ${version}; this one reads up to ${migrations.length}). Upgrade Gleaner, or set GLEANER_HOME to another directory.`,
    );
  };
  const isCurrent = getPendingMigrations().length === 0;
  useWriteAheadLog(database);
  if (isCurrent) return;
  runTransaction(database, () => {
    for (const sql of getPendingMigrations()) database.exec(sql);
    database.exec(`PRAGMA user_version = ${migrations.length}`);
  });
}

/** The switch to WAL ignores the busy timeout, and so fails when two processes create a store at the same moment. */
function useWriteAheadLog(database: DatabaseSync): void {
  const SQLITE_BUSY = 5;
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ;) {
    try {
      return database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL');
    } catch (error) {
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY || Date.now() > deadline) throw error;
    }
  }
}

function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
