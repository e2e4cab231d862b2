import { truncateText } from '../../extract/truncate.ts';
import { parseOutline } from '../../extract/outline.ts';
import { formatPage } from '../../extract/write/format.ts';
import { type LineMatch, searchLines } from '../../extract/write/lines.ts';
import type { InteractivePage, TabInfo } from '../../browser/interactive-page.ts';
import type { TimeBudget } from '../../core/timeouts.ts';
import { createPage } from '../../network/response.ts';
import type { Cookie } from '../../session/cookies.ts';
import type { Session } from '../../session/session.ts';
import { openResultStore } from '../result/open.ts';
import type { CallContext } from '../tool.ts';
import type { ActionParams } from './parameters.ts';

/** The result of one action. */
export interface ActionData {
  action: ActionParams['action'];
  title: string;
  /** One line for each entry, such as `@e3 button "Search"`. */
  snapshot?: string;
  /** Total number of entries, present when the snapshot is truncated. */
  totalEntries?: number;
  /** From `read`, as is one of `markdown`, `text` and `html`, or `matches`. */
  outline?: { level: number; title: string }[];
  markdown?: string;
  text?: string;
  html?: string;
  matches?: LineMatch[];
  /** Full length of a truncated text or result. */
  totalChars?: number;
  /** From `screenshot` and `pdf`. */
  blobPath?: string;
  /** From `tabs`. */
  tabs?: TabInfo[];
  /** From `logs`. */
  consoleLog?: string[];
  requestLog?: string[];
  /** From `evaluate`. */
  result?: unknown;
  /** From `exportCookies`, without their values. */
  cookies?: Omit<Cookie, 'value'>[];
  /** The paths of the files that the action downloaded. */
  downloads?: string[];
  responseId?: string;
}

export interface ActionContext {
  page: InteractivePage;
  session: Session;
  time: TimeBudget;
  call: CallContext;
  notes: string[];
}

type ActionOutput = Partial<ActionData>;

const MAX_RESULT_CHARS = 10_000;
const PREVIEW_CHARS = 2000;

export async function takeSnapshot(params: ActionParams, { page, time, notes }: ActionContext): Promise<ActionOutput> {
  const { action, roles, scope = action === 'inspect' ? params.selector : undefined } = params;
  const { detail = action === 'navigate' && !scope && !roles ? 'outline' : 'interactive' } = params;
  const { text, total } = await page.takeSnapshot({ detail, scope, roles: roles?.length ? roles : undefined }, time);
  if (total === undefined) return { snapshot: text };
  notes.push(
    `The snapshot shows only the first of ${total} entries. Narrow it with scope or roles, or set detail to "full".`,
  );
  return { snapshot: text, totalEntries: total };
}

export async function readPage(params: ActionParams, context: ActionContext): Promise<ActionOutput> {
  const { format, linesMatching, scope: include = params.selector } = params;
  const document = createPage(await context.page.readPage(context.time));
  const content = await formatPage(document, { format, include });
  if (linesMatching !== undefined) return { matches: searchLines(content, { ...params, linesMatching }) };
  if (format !== undefined && format !== 'markdown')
    return { [format === 'html' || format === 'raw' ? 'html' : 'text']: content };
  const outline = parseOutline(content).flatMap((block) =>
    block.type === 'heading' ? { level: block.level, title: block.title } : [],
  );
  if (format || context.call.caller === 'person' || content.length <= PREVIEW_CHARS)
    return { outline, markdown: content };
  return { outline, markdown: truncateText(content, PREVIEW_CHARS), ...storeFullText(content, context) };
}

export async function evaluateScript({ script = '' }: ActionParams, context: ActionContext): Promise<ActionOutput> {
  const json = await context.page.evaluateScript(script, context.time);
  const result: unknown = JSON.parse(json);
  const text = typeof result === 'string' ? result : json;
  return text.length <= MAX_RESULT_CHARS
    ? { result }
    : { result: truncateText(text, MAX_RESULT_CHARS), ...storeFullText(text, context) };
}

/** The session's own HTTP requests already share its cookies, so only `targetSessionId` needs a copy. */
export function exportCookies(
  { scopeUrl, targetSessionId }: ActionParams,
  { session, call }: ActionContext,
  save: boolean,
): ActionOutput {
  const cookies = session.getCookies(scopeUrl === undefined ? undefined : new URL(scopeUrl));
  if (targetSessionId !== undefined) {
    const target = call.runtime.fetcher.sessions.get(targetSessionId);
    target.applyChange({ cookies, userAgent: session.userAgent });
    if (save) target.save();
  }
  return { cookies: cookies.map(({ value: _, ...cookie }) => cookie) };
}

function storeFullText(text: string, { session, call, notes }: ActionContext): ActionOutput {
  const responseId = call.runtime.use(openResultStore).save({ text }, { sessionId: session.id });
  notes.push(`Only the start of ${text.length} characters is shown. The responseId holds them all.`);
  return { totalChars: text.length, responseId };
}
