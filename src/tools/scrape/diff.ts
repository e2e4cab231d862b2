import { diffArrays } from 'diff';
import type { Snapshot, SnapshotMetadata } from '../../store/snapshots.ts';

/** Myers diff is quadratic in the edit count; past this many edits, line order is ignored. */
const MAX_EDITS = 2000;

export interface SnapshotDiff {
  changed: boolean;
  /** The lines that only the page has now. */
  added: string[];
  /** The lines that only the baseline has. */
  removed: string[];
  baseline: SnapshotMetadata;
  /** Whether the baseline is older than `maxSnapshotAgeSeconds`. */
  stale: boolean;
}

export function diffSnapshot(
  { metadata: baseline, text }: Snapshot,
  content: string,
  maxAgeSeconds = Infinity,
): SnapshotDiff {
  const [before, after] = [splitNonEmptyLines(text), splitNonEmptyLines(content)];
  const changes = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  const added = changes?.flatMap((change) => (change.added ? change.value : [])) ?? subtractMultiset(after, before);
  const removed = changes?.flatMap((change) => (change.removed ? change.value : [])) ?? subtractMultiset(before, after);
  const stale = Date.now() - Date.parse(baseline.savedAt) > maxAgeSeconds * 1000;
  return { changed: text !== content, added, removed, baseline, stale };
}

function splitNonEmptyLines(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() !== '');
}

/** The multiset difference `lines` minus `others`. */
function subtractMultiset(lines: string[], others: string[]): string[] {
  const unused = Map.groupBy(others, (line) => line);
  return lines.filter((line) => unused.get(line)?.pop() === undefined);
}
