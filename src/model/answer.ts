import { isRecord } from '../core/record.ts';
import { Grounder, type SourceSpan } from './ground.ts';
import type { TextChunk } from './split.ts';

export interface GroundedValue {
  /** A path such as `rooms.0.rate`, or `(root)`. */
  field: string;
  value: unknown;
  /** Null for a value that is not in the text, and for null and empty containers. */
  sourceSpan: SourceSpan | null;
}

/** A model's JSON answer with a source span on every leaf, so that spans survive a merge. */
export type Answer = Leaf | Answer[] | Map<string, Answer>;
type Leaf = Omit<GroundedValue, 'field'>;

/** Conflicts and duplicates found during a merge. */
export interface MergeReport {
  /** The fields for which two parts gave different values. */
  conflicts: Set<string>;
  duplicateCount: number;
}

export function groundAnswer(data: unknown, part: TextChunk): Answer {
  const grounder = new Grounder(part.text);
  let searchOffset = 0;
  const visit = (value: unknown, from: number): Answer => {
    // Each item is searched after the previous one, so that two rows with the same price get distinct spans.
    if (Array.isArray(value))
      return value.map((item, index) => visit(item, index === 0 ? (searchOffset = from) : searchOffset));
    if (isRecord(value)) return new Map(Object.entries(value).map(([key, item]) => [key, visit(item, from)]));
    const span = grounder.find(value, from);
    if (span) searchOffset = Math.max(searchOffset, span.end);
    return { value, sourceSpan: span && { start: part.start + span.start, end: part.start + span.end } };
  };
  return visit(data, 0);
}

/**
 * Concatenates arrays and merges objects by key. Of two scalars the first wins, unless only the second occurs in the
 * text.
 */
export function mergeAnswers(answers: Answer[], report: MergeReport, path: string[] = []): Answer {
  const nonEmpty = answers.filter((answer) => !isLeaf(answer) || (answer.value !== null && answer.value !== ''));
  const lists = nonEmpty.filter((answer) => Array.isArray(answer));
  const objects = nonEmpty.filter((answer) => answer instanceof Map);
  if (nonEmpty.length <= 1) return nonEmpty[0] ?? answers[0]!;
  if (nonEmpty.some((answer) => getAnswerKind(answer) !== getAnswerKind(nonEmpty[0]!)))
    report.conflicts.add(formatFieldPath(path));
  if (lists.length > 0) return mergeLists(lists, report, path);
  if (objects.length > 0) {
    const members = Map.groupBy(
      objects.flatMap((object) => [...object]),
      ([key]) => key,
    );
    return new Map(
      members.entries().map(([key, entries]) => [
        key,
        mergeAnswers(
          entries.map(([, answer]) => answer),
          report,
          [...path, key],
        ),
      ]),
    );
  }
  const leaves = nonEmpty.filter(isLeaf);
  if (new Set(leaves.map(({ value }) => value)).size > 1) report.conflicts.add(formatFieldPath(path));
  return leaves.find(({ sourceSpan }) => sourceSpan) ?? leaves[0]!;
}

/** Deduplicates items across parts, unless both occurrences have their own source span. */
function mergeLists(lists: Answer[][], report: MergeReport, path: string[]): Answer[] {
  const merged: Answer[] = [];
  const earlier = new Map<string, number>();
  for (const list of lists) {
    const added = new Map<string, number>();
    for (const item of list) {
      const key = JSON.stringify(toPlainData(item));
      const duplicateIndex = earlier.get(key);
      if (duplicateIndex === undefined || (isFullyGrounded(item) && isFullyGrounded(merged[duplicateIndex]!))) {
        added.set(key, merged.push(item) - 1);
        continue;
      }
      merged[duplicateIndex] = mergeAnswers([merged[duplicateIndex]!, item], report, [...path, String(duplicateIndex)]);
      report.duplicateCount++;
    }
    for (const [key, index] of added) earlier.set(key, index);
  }
  return merged;
}

function isFullyGrounded(answer: Answer): boolean {
  const leaves = listLeaves(answer).filter(({ value }) => typeof value === 'string' || typeof value === 'number');
  return leaves.length > 0 && leaves.every(({ sourceSpan }) => sourceSpan);
}

export function removeNulls(answer: Answer): Answer {
  if (isLeaf(answer)) return answer;
  if (Array.isArray(answer)) return answer.map(removeNulls);
  const present = answer.entries().filter(([, member]) => !isLeaf(member) || member.value !== null);
  return new Map(present.map(([key, member]) => [key, removeNulls(member)]));
}

export function toPlainData(answer: Answer): unknown {
  if (isLeaf(answer)) return answer.value;
  if (Array.isArray(answer)) return answer.map(toPlainData);
  return Object.fromEntries(answer.entries().map(([key, member]) => [key, toPlainData(member)]));
}

export function listLeaves(answer: Answer, path: string[] = []): GroundedValue[] {
  if (isLeaf(answer)) return [{ field: formatFieldPath(path), ...answer }];
  const leaves = [...answer.entries()].flatMap(([key, member]) => listLeaves(member, [...path, String(key)]));
  return leaves.length > 0 ? leaves : [{ field: formatFieldPath(path), value: toPlainData(answer), sourceSpan: null }];
}

function isLeaf(answer: Answer): answer is Leaf {
  return 'sourceSpan' in answer;
}

function getAnswerKind(answer: Answer): 'leaf' | 'list' | 'object' {
  if (isLeaf(answer)) return 'leaf';
  return Array.isArray(answer) ? 'list' : 'object';
}

function formatFieldPath(path: string[]): string {
  return path.join('.') || '(root)';
}
