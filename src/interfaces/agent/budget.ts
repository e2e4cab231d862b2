import { estimateTokenCount } from 'tokenx';
import { GleanerError } from '../../core/errors.ts';
import { truncateText } from '../../extract/truncate.ts';

const DEFAULT_TOKENS = 8000;
const MIN_TOKENS = 500;
/** tokenx counts too few for the scripts that it has no rule for, such as Thai. Their size in UTF-8 bounds them. */
const BYTES_PER_TOKEN = 3;

/** Parses the token budget of one reply. */
export function parseTokenBudget(setting = process.env.GLEANER_REPLY_TOKENS): number {
  const tokens = Number(setting || DEFAULT_TOKENS);
  if (Number.isInteger(tokens) && tokens >= MIN_TOKENS) return tokens;
  throw new GleanerError(
    'INPUT_INVALID',
    `--reply-tokens and GLEANER_REPLY_TOKENS take a whole number of at least ${MIN_TOKENS}, such as ${DEFAULT_TOKENS}.`,
  );
}

/** Whether `value`, serialized as JSON, is within `tokens`. */
export function fitsTokenBudget(value: unknown, tokens: number): boolean {
  const json = JSON.stringify(value);
  return Buffer.byteLength(json) <= tokens * BYTES_PER_TOKEN && estimateTokenCount(json) <= tokens;
}

/**
 * Returns approximately the longest prefix of `text` whose reply fits `tokens`, ending at a line break if one is near.
 */
export function takeFittingPrefix(text: string, tokens: number, buildReply: (part: string) => unknown): string {
  let part = truncateText(text, tokens * BYTES_PER_TOKEN);
  while (part.length > 2 && !fitsTokenBudget(buildReply(part), tokens))
    part = truncateText(part, Math.floor(part.length * 0.9));
  const lineEnd = part.lastIndexOf('\n') + 1;
  return lineEnd > part.length * 0.9 ? part.slice(0, lineEnd) : part;
}
