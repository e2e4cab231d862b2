import { isRecord } from '../../core/record.ts';
import type { BatchEntry } from '../../tools/batch/batch.ts';
import type { ListData } from '../../tools/extract/list.ts';

/** A tool's result or error as plain JSON. */
export type Envelope = Record<string, unknown>;

/** The keys of `data` that hold a document, which JSON's escapes would make longer and harder to read. */
const CONTENT_KEYS = ['markdown', 'text', 'html', 'rawText', 'snapshot'];
const LONG_LIST_CHARS = 1000;

/** A result's document, if it has one, and the result without it. */
export function splitContent(envelope: Envelope): { head: Envelope; content: string } | undefined {
  const { data } = envelope;
  if (!isRecord(data)) return undefined;
  const key = CONTENT_KEYS.find((name) => typeof data[name] === 'string');
  if (key === undefined) return undefined;
  const { [key]: content, ...rest } = data;
  // A browser call repeats the output of its last step.
  if (Array.isArray(rest.steps)) rest.steps = rest.steps.with(-1, { action: rest.action });
  return { head: { ...envelope, data: rest }, content: content as string };
}

/** Formats a tool's result as the text of an agent reply. */
export function formatAgentText(toolName: string, envelope: Envelope): string {
  const { data, ...head } = envelope;
  if (toolName === 'web_batch' && Array.isArray(data))
    return [head, ...(data as BatchEntry[]).map(flattenBatchEntry)].map(formatEnvelope).join('\n\n');
  if (toolName === 'web_extract' && isRecord(data) && data.extractors) {
    const { extractors, diagnostics } = data as unknown as ListData;
    const lines = extractors.map(
      ({ name, description, urlPatterns }) => `${name}: ${description} ${urlPatterns.join(' ')}`,
    );
    return formatEnvelope({ ...head, data: { diagnostics, text: lines.join('\n') } });
  }
  return formatEnvelope(envelope);
}

function flattenBatchEntry(entry: BatchEntry): Envelope {
  return entry.ok ? { index: entry.index, ...entry.result } : entry;
}

/** The envelope as JSON, then a blank line and its document as it is. */
function formatEnvelope(envelope: Envelope): string {
  const split = splitContent(envelope);
  return split ? `${formatCompactJson(split.head)}\n\n${split.content}` : formatCompactJson(envelope);
}

/** Compact, but with a line for each item of a long list, so that `linesMatching` can pick among them. */
function formatCompactJson(value: unknown): string {
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, member]) => `${JSON.stringify(key)}:${formatCompactJson(member)}`);
    return `{${entries.join(',')}}`;
  }
  const json = JSON.stringify(value);
  if (!Array.isArray(value) || json.length < LONG_LIST_CHARS) return json;
  return `[\n${value.map((item) => JSON.stringify(item)).join(',\n')}\n]`;
}
