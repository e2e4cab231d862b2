import { GleanerError } from '../../core/errors.ts';
import { type LineMatch, searchLines } from '../../extract/write/lines.ts';
import { truncateText } from '../../extract/truncate.ts';
import { removeCredentials } from '../../network/request.ts';
import { type StoredResult, getResultText } from '../../store/results.ts';
import { findSnapshots, createSnapshotNotFoundError } from '../../store/snapshots.ts';
import { assertLineLimit } from '../source.ts';
import { type CallContext, type Result, createResult } from '../tool.ts';
import { createSessionFilter, openResultStore } from './open.ts';
import type { ResultParams } from './parameters.ts';

/** Default `length` for an agent. It fits the token budget of a reply. */
const AGENT_PART_CHARS = 20_000;

export interface TextPart {
  text: string;
  offset: number;
  totalChars: number;
  /** Absent on the last part. */
  nextOffset?: number;
}

export interface TextMatches {
  matches: LineMatch[];
  totalChars: number;
}

/** A part or the matches when those were asked for; otherwise the value as it was stored. */
export type ResultData<Params> = Params extends { linesMatching: unknown }
  ? TextMatches
  : Params extends { offset: number } | { length: number }
    ? TextPart
    : unknown;

export async function run(params: ResultParams, call: CallContext): Promise<Result<unknown>> {
  const { offset, length, linesMatching } = params;
  const stored = findStoredResult(params, call);
  const isRangeRequest = offset !== undefined || length !== undefined;
  if (linesMatching !== undefined) {
    const text = getResultText(stored);
    const searched = isRangeRequest ? sliceText(text, offset, length).text : text;
    return createResult<TextMatches>({
      matches: searchLines(assertLineLimit(searched), { ...params, linesMatching }),
      totalChars: text.length,
    });
  }
  const isAgent = call.caller === 'agent';
  const value = stored.value ?? { text: stored.text };
  if (!isRangeRequest && (!isAgent || JSON.stringify(value).length <= AGENT_PART_CHARS)) return createResult(value);
  return createResult(sliceText(getResultText(stored), offset, length ?? (isAgent ? AGENT_PART_CHARS : undefined)));
}

function findStoredResult(params: ResultParams, call: CallContext): StoredResult {
  const { runtime } = call;
  const { jobId, responseId, snapshotUrl: url, snapshotName, snapshotTag, sessionId } = params;
  const canRead = createSessionFilter(call, sessionId);
  if (jobId !== undefined) return runtime.use(openResultStore).getJob(jobId, canRead);
  if (responseId !== undefined) return runtime.use(openResultStore).get(responseId, canRead);
  if (url === undefined)
    throw new GleanerError('GET_RESULT_INPUT_MISSING', 'Give a responseId, a jobId or a snapshotUrl.');
  const key = { url: removeCredentials(url), sessionId, snapshotName, snapshotTag };
  const snapshots = findSnapshots(runtime.home, key);
  const isTextRequest = (params.offset ?? params.length ?? params.linesMatching) !== undefined;
  if (isTextRequest && snapshots.length === 0) throw createSnapshotNotFoundError(key);
  const value = snapshots.map(({ snapshotPath, metadata }) => ({ snapshotPath, metadata }));
  return { value, text: isTextRequest ? snapshots[0]?.text : undefined };
}

function sliceText(fullText: string, offset = 0, length = fullText.length): TextPart {
  const totalChars = fullText.length;
  if (offset > totalChars) {
    throw new GleanerError('INPUT_INVALID', `offset ${offset} is past the end. The text has ${totalChars} characters.`);
  }
  // Cutting a surrogate pair to one unit leaves nothing, and paging would never get past it.
  const text = truncateText(fullText.slice(offset), length) || truncateText(fullText.slice(offset), 2);
  const nextOffset = offset + text.length;
  return { text, offset, totalChars, ...(nextOffset < totalChars && { nextOffset }) };
}
