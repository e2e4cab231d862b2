// Finds the reading order of a page by cutting it recursively at the gutters between columns of prose.

import { buildLines, getSegmentText, type LineSegment, MIN_SEGMENT_GAP, type TextLine } from './lines.ts';

const MAX_GUTTER_CANDIDATES = 6;
const MAX_CUT_DEPTH = 6;
/** A header or footer is at most this many lines, and this many font sizes away from the columns. */
const MAX_MARGIN_LINES = 2;
const MIN_MARGIN_GAP = 2.4;

/** Splits `lines` into single-column runs, in reading order. */
export function splitColumns(lines: TextLine[], depth = 0): TextLine[][] {
  if (lines.length === 0) return [];
  for (const x of depth < MAX_CUT_DEPTH ? findGutterCandidates(lines) : []) {
    const parts = cutAtGutter(lines, x);
    if (parts) return parts.flatMap((part) => splitColumns(part, depth + 1));
  }
  return [lines];
}

/** The left edges that the most segments share. Each may be the start of a column. */
function findGutterCandidates(lines: TextLine[]): number[] {
  const edges = Map.groupBy(
    lines.flatMap(({ segments }) => segments),
    ({ left }) => Math.round(left / 2),
  );
  return [...edges.values()]
    .filter((segments) => segments.length > 1)
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_GUTTER_CANDIDATES)
    .map(([segment]) => segment!.left - 2);
}

/** Cuts each run of lines that has prose on both sides of `x`. Undefined if there is no such run. */
function cutAtGutter(lines: TextLine[], x: number): TextLine[][] | undefined {
  const crossesGutter = ({ segments, size }: TextLine): boolean =>
    segments.some(({ left, right }) => left < x && right > x + 2 - size * MIN_SEGMENT_GAP);
  const parts: TextLine[][] = [];
  let copiedCount = 0;
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (end < lines.length && !crossesGutter(lines[end]!)) end++;
    const [first, last] = trimMargins(lines, start, end);
    const band = lines.slice(first, last);
    const [left, right] = [
      takeSide(band, (segment) => segment.left < x),
      takeSide(band, (segment) => segment.left >= x),
    ];
    if (!areColumns(left, right)) continue;
    const isRightToLeft = band.every(({ segments }) => segments[0]!.items.some((item) => item.isRightToLeft));
    parts.push(lines.slice(copiedCount, first), ...(isRightToLeft ? [right, left] : [left, right]));
    copiedCount = last;
  }
  return parts.length > 0 ? [...parts, lines.slice(copiedCount)] : undefined;
}

/** Narrows the range from `start` to `end` so that it excludes a header and a footer. */
function trimMargins(lines: TextLine[], start: number, end: number): [number, number] {
  const isBreak = (index: number): boolean =>
    index > start &&
    index < end &&
    lines[index]!.y - lines[index - 1]!.y > MIN_MARGIN_GAP * Math.min(lines[index]!.size, lines[index - 1]!.size);
  const offsets = Array.from({ length: MAX_MARGIN_LINES }, (_, index) => index + 1);
  const [header] = offsets.filter((offset) => isBreak(start + offset) && !isBreak(start + offset + 1));
  const [footer] = offsets.filter((offset) => isBreak(end - offset) && !isBreak(end - offset - 1));
  return [start + (header ?? 0), end - (footer ?? 0)];
}

/** The lines are rebuilt, because the baselines of two columns need not align. */
function takeSide(band: TextLine[], isOnSide: (segment: LineSegment) => boolean): TextLine[] {
  return buildLines(band.flatMap(({ segments }) => segments.filter(isOnSide).flatMap(({ items }) => items)));
}

/** Distinguishes columns of prose from the columns of a table. */
function areColumns(left: TextLine[], right: TextLine[]): boolean {
  if (left.length < 2 || right.length < 2 || left.at(-1)!.y < right[0]!.y || right.at(-1)!.y < left[0]!.y) return false;
  const [leftShare, rightShare] = [getProseShare(left), getProseShare(right)];
  const [leftContinuity, rightContinuity] = [getContinuity(left), getContinuity(right)];
  if (Math.min(leftShare, rightShare) >= 0.5 && Math.min(leftContinuity, rightContinuity) >= 0.25) return true;
  // Without that evidence, as in a script that has no letter case, a header row marks a table.
  const startsWithHeader = [left, right].some(
    ([first, second]) => getProseShare([first!]) === 0 && first!.size <= second!.size,
  );
  if (Math.min(leftShare, rightShare) >= 0.7 && !(startsWithHeader && left[0]!.y === right[0]!.y)) return true;
  // Beside a column of prose there may be a figure, a table or a sidebar, whose lines do not align with it.
  const [prose, other] = leftShare > rightShare ? [left, right] : [right, left];
  const baselines = new Set(prose.map(({ y }) => Math.round(y)));
  const alignedCount = other.filter(({ y }) =>
    [-1, 0, 1].some((offset) => baselines.has(Math.round(y) + offset)),
  ).length;
  return (
    prose.length >= 8 &&
    Math.max(leftShare, rightShare) >= 0.7 &&
    alignedCount < other.length / 2 &&
    getContinuity(prose) > 0.6
  );
}

/** The share of lines that continue the sentence of the line above, which the cells of a table rarely do. */
function getContinuity(lines: TextLine[]): number {
  return lines.filter(({ segments }) => /^\p{Ll}/u.test(getSegmentText(segments[0]!))).length / lines.length;
}

function getProseShare(lines: TextLine[]): number {
  return lines.filter(({ segments }) => segments.map(getSegmentText).every(isProse)).length / lines.length;
}

function isProse(text: string): boolean {
  const wordCount = text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{3}|\p{L}+/gu)?.length ?? 0;
  return wordCount >= 3 && text.length >= 10;
}
