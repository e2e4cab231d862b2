import { hash, randomUUID } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { GleanerError, getErrorMessage } from '../core/errors.ts';
import { LIMITS } from '../core/limits.ts';
import { createUnwritableError } from './downloads.ts';
import { readTextFile } from './text-file.ts';

const VERSION = 1;

/** Upper bound of the size of each snapshots directory, so that a batch does not measure it for every page. */
const usedBytes = new Map<string, number>();

/** The identity of a baseline. A session cannot read the baselines of another session. */
export interface SnapshotKey {
  url: string;
  sessionId?: string | undefined;
  snapshotName?: string | undefined;
  snapshotTag?: string | undefined;
}

export interface SnapshotMetadata extends SnapshotKey {
  savedAt: string;
  /** The parameters that made the text; a comparison has to use the same. */
  view: Record<string, unknown>;
  totalChars: number;
  sha256: string;
}

export interface Snapshot {
  snapshotPath: string;
  metadata: SnapshotMetadata;
  text: string;
}

/** Keeps `savedAt` strictly increasing within a process, since it orders the snapshots. */
let lastSavedAtMs = 0;

/** Adds a baseline, or replaces the one with the same key. */
export function saveSnapshot(home: string, key: SnapshotKey, view: SnapshotMetadata['view'], text: string): Snapshot {
  lastSavedAtMs = Math.max(Date.now(), lastSavedAtMs + 1);
  const savedAt = new Date(lastSavedAtMs).toISOString();
  const metadata = { ...key, savedAt, view, totalChars: text.length, sha256: hash('sha256', text) };
  const directory = getSnapshotDirectory(home, key);
  const snapshotPath = join(directory, `${hashName(key.snapshotName, key.snapshotTag)}.json`);
  assertQuota(join(home, 'snapshots'), Buffer.byteLength(text));
  const temporaryPath = join(directory, `${randomUUID()}.part`);
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(temporaryPath, JSON.stringify({ version: VERSION, metadata, text }), { mode: 0o600, flush: true });
    renameSync(temporaryPath, snapshotPath);
  } catch (error) {
    if (existsSync(temporaryPath)) rmSync(temporaryPath);
    throw createUnwritableError(directory, error);
  }
  return { snapshotPath, metadata, text };
}

/** A URL's baselines in one session, newest first; a name or a tag narrows them. */
export function findSnapshots(home: string, key: SnapshotKey): Snapshot[] {
  const directory = getSnapshotDirectory(home, key);
  const matchesFilter = (metadata: SnapshotMetadata, field: 'snapshotName' | 'snapshotTag'): boolean =>
    key[field] === undefined || key[field] === metadata[field];
  return (existsSync(directory) ? readdirSync(directory) : [])
    .filter((name) => name.endsWith('.json'))
    .map((name) => readSnapshot(join(directory, name)))
    .filter(({ metadata }) => matchesFilter(metadata, 'snapshotName') && matchesFilter(metadata, 'snapshotTag'))
    .sort((a, b) => Date.parse(b.metadata.savedAt) - Date.parse(a.metadata.savedAt));
}

export function hasSessionSnapshots(home: string, sessionId: string): boolean {
  return existsSync(join(home, 'snapshots', hashName(sessionId)));
}

export function deleteSessionSnapshots(home: string, sessionId: string): void {
  rmSync(join(home, 'snapshots', hashName(sessionId)), { recursive: true, force: true });
}

export function createSnapshotNotFoundError({ url, snapshotName, snapshotTag, sessionId }: SnapshotKey): GleanerError {
  const qualifiers = Object.entries({ named: snapshotName, tagged: snapshotTag, 'in the session': sessionId })
    .map(([qualifier, value]) => (value === undefined ? '' : ` ${qualifier} "${value}"`))
    .join('');
  const message = `${url} has no snapshot${qualifiers}. Save one by scraping it with snapshotName.`;
  return new GleanerError('STORED_RESULT_NOT_FOUND', message);
}

/** Baselines cannot be fetched again, so they are never evicted. */
function assertQuota(root: string, bytes: number): void {
  let used = (usedBytes.get(root) ?? Infinity) + bytes;
  if (used > LIMITS.snapshotBytes) {
    const files = globSync('*/*/*.json', { cwd: root });
    used = files.reduce((sum, file) => sum + (statSync(join(root, file), { throwIfNoEntry: false })?.size ?? 0), bytes);
  }
  usedBytes.set(root, used);
  if (used <= LIMITS.snapshotBytes) return;
  const message = `The snapshots in ${root} would pass ${LIMITS.snapshotBytes / 2 ** 20} MiB. Delete some of them.`;
  throw new GleanerError('LIMIT_EXCEEDED', message);
}

function readSnapshot(snapshotPath: string): Snapshot {
  try {
    const { version, metadata, text } = JSON.parse(readTextFile(snapshotPath)) as Snapshot & { version: unknown };
    if (version !== VERSION) throw new Error(`it has format ${String(version)}, and this Gleaner reads ${VERSION}`);
    return { snapshotPath, metadata, text };
  } catch (error) {
    const message = `Cannot use ${snapshotPath}: ${getErrorMessage(error)}. Upgrade Gleaner, or delete the file.`;
    throw new GleanerError('STORE_UNAVAILABLE', message, {}, { cause: error });
  }
}

function getSnapshotDirectory(home: string, { url, sessionId }: SnapshotKey): string {
  return join(home, 'snapshots', hashName(sessionId), hashName(URL.parse(url)?.href ?? url));
}

/** A hash, so that no name that a caller chose becomes part of a path. */
function hashName(...parts: (string | undefined)[]): string {
  return hash('sha256', JSON.stringify(parts)).slice(0, 32);
}
