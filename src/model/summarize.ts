import { GleanerError } from '../core/errors.ts';
import { formatCount } from '../core/format.ts';
import type { Conversation } from './conversation.ts';

export interface SummaryRequest {
  sentences?: number | undefined;
  /** Takes precedence over `sentences`. */
  bullets?: number | undefined;
  prompt?: string | undefined;
}

export interface SummaryResult {
  summary: string;
  /** The model's last answer as it wrote it. */
  raw: string;
}

/** Summarizes `text`. Input above the context window is reduced recursively by summarizing each part. */
export async function summarizeWithModel(
  conversation: Conversation,
  text: string,
  request: SummaryRequest,
): Promise<SummaryResult> {
  const { sentences = 3, bullets, prompt } = request;
  const summarizePart = (input: string, instruction: string): Promise<SummaryResult> =>
    requestSummary(conversation, input, prompt ? `${instruction}\n\n${prompt}` : instruction);
  const parts = conversation.splitInput(text);
  if (parts.length === 1) {
    const length = bullets
      ? `${formatCount(bullets, 'bullet point')}, each on a line that starts with "- "`
      : formatCount(sentences, 'sentence');
    return summarizePart(text, `Summarize the page in ${length}.`);
  }
  const notes = await conversation.mapParts(parts, (part, index) =>
    summarizePart(
      part.header + part.text,
      `This is part ${index + 1} of ${parts.length} of a page. Give its main facts in at most 8 sentences.`,
    ),
  );
  const shorter = notes.map(({ summary }) => summary).join('\n\n');
  if (shorter.length > text.length * 0.75) {
    const message = `The summaries by ${conversation.model.id} are nearly as long as the page. Use another model.`;
    throw new GleanerError('MODEL_OUTPUT_INVALID', message);
  }
  conversation.notes.push(`The text was summarized in ${parts.length} parts, and then as a whole.`);
  return summarizeWithModel(conversation, shorter, request);
}

async function requestSummary(conversation: Conversation, input: string, prompt: string): Promise<SummaryResult> {
  const { data, text } = await conversation.sendRequest({ task: 'summarize', input, prompt });
  const outputText = [data, (data as { summary?: unknown } | undefined)?.summary, text].find(
    (one) => typeof one === 'string',
  );
  if (outputText?.trim()) return { summary: outputText.trim(), raw: text ?? outputText };
  throw new GleanerError(
    'MODEL_OUTPUT_INVALID',
    `${conversation.model.id} gave no summary. Try again, or use another model.`,
  );
}
