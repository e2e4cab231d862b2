import { toGleanerError, type ErrorCode } from '../../core/errors.ts';
import type { BrowserData } from '../../tools/browser/browser.ts';
import { callTool } from '../../tools/call.ts';
import { openResultStore } from '../../tools/result/open.ts';
import type { CallContext, Progress, Result, Tool } from '../../tools/tool.ts';
import { takeFittingPrefix, fitsTokenBudget } from './budget.ts';
import { formatToolHelp } from './declarations.ts';
import { type ImageContent, IMAGE_TOKENS, loadScreenshots } from './screenshots.ts';
import { type Envelope, splitContent, formatAgentText } from './text.ts';

export interface AgentCall extends Omit<CallContext, 'caller'> {
  /** The tokens that the reply may take. */
  budget: number;
}

interface AgentReply {
  content: [{ type: 'text'; text: string }, ...ImageContent[]];
  isError: boolean;
  /** The whole result or, if the text was cut, what its first line says. */
  envelope: Envelope;
  /** Whether the budget has room for the whole result a second time, as structured content. */
  canRepeatAsStructured: boolean;
}

type Params = Record<string, unknown>;

/** The stored text that a truncated reply continues in, and the reply's offset in it. */
interface Continuation {
  responseId?: string;
  offset?: number;
  totalChars?: number;
}

const PROGRESS_INTERVAL_MS = 250;

/** Remedies for agents. The error's own message may name remedies that only a person has. */
const NEXT_STEPS: Partial<Record<string, string>> = {
  INPUT_INVALID: 'Send help: true to see every parameter of this tool.',
  ADDRESS_BLOCKED: 'No parameter allows it. Ask the user to set GLEANER_ALLOW_PRIVATE and start again.',
  ROBOTS_DISALLOWED: 'Use another source, unless the user says that they may fetch this page.',
  BLOCKED:
    'For a login, ask the user to run "gleaner login", and to grant the session with --allow-session, then pass its sessionId. Otherwise use another source.',
  HTTP_ERROR: 'Check the URL; web_map lists those that the site has.',
  BROWSER_UNAVAILABLE: 'Use mode "fast" until the user has installed Chromium.',
} satisfies Partial<Record<ErrorCode, string>>;

/** Runs a tool for an agent. A failure is a reply too. */
export async function callToolForAgent(tool: Tool, { help, ...params }: Params, call: AgentCall): Promise<AgentReply> {
  const buildReply = (result: unknown, images: ImageContent[] = []): AgentReply => {
    const budget = Math.max(call.budget / 2, call.budget - images.length * IMAGE_TOKENS);
    const fullEnvelope = JSON.parse(JSON.stringify(result)) as Envelope;
    const { text, envelope } = truncateToBudget(fullEnvelope, tool, params, { ...call, budget });
    // Several MCP clients drop an image that comes with `structuredContent`.
    const canRepeatAsStructured =
      images.length === 0 && envelope === fullEnvelope && fitsTokenBudget([text, fullEnvelope], budget);
    return {
      content: [{ type: 'text', text }, ...images],
      isError: fullEnvelope.status === 'error',
      envelope,
      canRepeatAsStructured,
    };
  };
  try {
    if (help === true)
      return { ...buildReply({ status: 'ok', data: { text: formatToolHelp(tool) } }), canRepeatAsStructured: false };
    const result = await callTool(tool, params, {
      ...call,
      caller: 'agent',
      onProgress: throttleProgress(call.onProgress),
    });
    if (tool.name !== 'web_browser') return buildReply(result);
    const count = Math.max(1, Math.floor(call.budget / 2 / IMAGE_TOKENS));
    return buildReply(result, loadScreenshots(result as Result<BrowserData>, count));
  } catch (thrown) {
    const error = toGleanerError(thrown);
    return buildReply({ status: 'error', error, next: NEXT_STEPS[error.code] });
  }
}

export function describeProgress({ done, total, errors }: Progress): string {
  return `${done}${total === undefined ? '' : ` of ${total}`} done${errors ? `, ${errors} failed` : ''}`;
}

/** MCP asks that progress be infrequent, and that it grow. */
function throttleProgress(report: CallContext['onProgress']): CallContext['onProgress'] {
  let last = { done: -1, at: -Infinity };
  return (progress) => {
    if (progress.done <= last.done || performance.now() - last.at < PROGRESS_INTERVAL_MS) return;
    last = { done: progress.done, at: performance.now() };
    report?.(progress);
  };
}

/** The result as text or, past the budget, its first part under a line that says where the rest is. */
function truncateToBudget(
  fullEnvelope: Envelope,
  tool: Tool,
  params: Params,
  call: AgentCall,
): { text: string; envelope: Envelope } {
  const { runtime, budget } = call;
  const text = formatAgentText(tool.name, fullEnvelope);
  if (fitsTokenBudget(text, budget)) return { text, envelope: fullEnvelope };

  const split = splitContent(fullEnvelope);
  // Notes come last in a result, and may qualify all of it.
  const summary = {
    status: fullEnvelope.status,
    ...(fitsTokenBudget([fullEnvelope.notes], budget / 4) && { notes: fullEnvelope.notes }),
  };
  const { head, content } = split && fitsTokenBudget(split.head, budget / 2) ? split : { head: summary, content: text };
  const known: Continuation = (head as Envelope).data ?? {};
  // A scrape has stored its document already, and a text with a total size is part of a stored one.
  const isStored = tool.name === 'web_scrape' ? known.responseId : known.totalChars;
  const retention = { sessionId: typeof params.sessionId === 'string' ? params.sessionId : undefined };
  const continuation = isStored
    ? known
    : { responseId: runtime.use(openResultStore).save({ text: content }, retention) };
  const { responseId = params.responseId, offset = 0, totalChars = content.length } = continuation;

  const buildHeader = (part: string): Envelope => ({
    ...head,
    data: { ...known, responseId, truncated: true, totalChars, nextOffset: offset + part.length },
    next: `Call web_get_result ${responseId ? 'with this responseId' : 'again'}, with offset set to nextOffset, or with linesMatching to search.`,
  });
  const formatReply = (part: string): string => `${JSON.stringify(buildHeader(part))}\n\n${part}`;
  const part = takeFittingPrefix(content, budget, formatReply);
  return { text: formatReply(part), envelope: buildHeader(part) };
}
