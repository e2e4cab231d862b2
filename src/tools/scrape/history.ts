import { isDeepStrictEqual } from 'node:util';
import { GleanerError } from '../../core/errors.ts';
import {
  findSnapshots,
  saveSnapshot,
  type Snapshot,
  type SnapshotKey,
  createSnapshotNotFoundError,
} from '../../store/snapshots.ts';
import type { CallContext } from '../tool.ts';
import type { ScrapeData } from './data.ts';
import { diffSnapshot } from './diff.ts';
import { getContentScope } from './read.ts';
import type { ScrapeParams } from './parameters.ts';

type SnapshotOutcome = Pick<ScrapeData, 'snapshot' | 'diff'> & { notes: string[] };

/** The snapshot operations of one scrape: comparing with a baseline, saving one, or both. */
export class SnapshotComparison {
  /** The call's parameters, with the format and scope of the baseline where the call gives none. */
  readonly params: ScrapeParams;
  readonly #home: string;
  readonly #baseline: Snapshot | undefined;
  readonly #saveAs: SnapshotKey | undefined;
  readonly #maxAgeSeconds: number | undefined;

  constructor(url: string, params: ScrapeParams, { runtime }: CallContext) {
    const comparison = typeof params.diff === 'object' ? params.diff : {};
    const { snapshotName = params.snapshotName, snapshotTag = params.snapshotTag, compareTag } = comparison;
    const key = { url, sessionId: params.sessionId, snapshotName, snapshotTag };
    this.#home = runtime.home;
    this.#maxAgeSeconds = comparison.maxSnapshotAgeSeconds;
    this.#baseline = params.diff ? this.#findBaseline({ ...key, snapshotTag: compareTag ?? snapshotTag }) : undefined;
    const savesNewTag = compareTag !== undefined && snapshotTag !== undefined;
    this.#saveAs = !this.#baseline || savesNewTag ? key : undefined;
    this.params = { ...this.#baseline?.metadata.view, ...params };
    if (this.#baseline && !isDeepStrictEqual(getSnapshotView(this.params), this.#baseline.metadata.view)) {
      const message = `The baseline was saved with ${JSON.stringify(this.#baseline.metadata.view)}, so other settings would show false changes. Leave them out, or save a new snapshot.`;
      throw new GleanerError('INPUT_INVALID', message);
    }
  }

  compareAndSave(content: string): SnapshotOutcome {
    const outcome: SnapshotOutcome = { notes: [] };
    if (this.#baseline) {
      outcome.diff = diffSnapshot(this.#baseline, content, this.#maxAgeSeconds);
      const { stale, baseline } = outcome.diff;
      if (stale) outcome.notes.push(`The baseline, from ${baseline.savedAt}, is older than maxSnapshotAgeSeconds.`);
    } else if (this.params.diff) {
      outcome.notes.push('There was no baseline to compare with, so this content was saved as the first.');
    }
    if (this.#saveAs) {
      const { snapshotPath, metadata } = saveSnapshot(this.#home, this.#saveAs, getSnapshotView(this.params), content);
      outcome.snapshot = { snapshotPath, metadata };
    }
    return outcome;
  }

  /** An unknown `snapshotName` or `snapshotTag` is an error; only a bare `diff` may create the first baseline. */
  #findBaseline(key: SnapshotKey): Snapshot | undefined {
    const [newest] = findSnapshots(this.#home, key);
    if (!newest && (key.snapshotName ?? key.snapshotTag) !== undefined) throw createSnapshotNotFoundError(key);
    return newest;
  }
}

function getSnapshotView(params: ScrapeParams): Record<string, unknown> {
  return { format: params.format ?? 'markdown', ...getContentScope(params) };
}
