import type { Static, TObject } from 'typebox';
import type { CrawlExtensions } from '../crawl/process-frontier.ts';
import type { FetchResponse, UsedMode } from '../fetch/types.ts';
import type { Runtime } from './runtime.ts';

/** The context of one tool call. */
export interface CallContext {
  runtime: Runtime;
  /**
   * An agent's input may come from a page, so it cannot name local files and writes only to the downloads directory.
   */
  caller: 'person' | 'agent';
  /** Set when only a page's content is printed, so that its title, author and dates need not be found. */
  isContentOnly?: boolean;
  /** `readSource` appends its notes on text that it could not read, such as the scanned pages of a PDF. */
  sourceNotes?: string[];
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** The library's `crawl` and `crawlRows` set it. */
  extensions?: CrawlExtensions | undefined;
}

export interface Progress {
  done: number;
  /** Known so far; it may grow. */
  total?: number;
  errors?: number;
}

/** What `captureResponses` and `logs` add to the data of a result. */
export type RenderData = Pick<FetchResponse, 'responses' | 'consoleLog' | 'requestLog'>;

export interface Result<Data> {
  status: 'ok';
  data: Data;
  url?: string;
  finalUrl?: string;
  httpStatus?: number;
  /** The mode really used; absent when nothing was fetched. */
  mode?: UsedMode;
  notes: string[];
}

/** One tool, written once. The library, the CLI, MCP, Pi and the reference page are all derived from it. */
export interface Tool<Schema extends TObject = TObject, Output = unknown> {
  /** For MCP and Pi. */
  name: string;
  /** For the CLI. */
  command: string;
  description: string;
  parameters: Schema;
  /** Parameters that name local files or databases. Agents neither see them nor may pass them. */
  localOnly?: readonly string[];
  /** Command lines for `--help`, without the leading `gleaner`. */
  examples: readonly string[];
  /** Imports the handler, so that a call loads only the code that it runs. */
  load(): Promise<{ run(params: Static<Schema>, call: CallContext): Promise<Output> }>;
}

export function defineTool<Schema extends TObject, Output>(tool: Tool<Schema, Output>): Tool<Schema, Output> {
  const fileParameters = ['archive', 'replay'].filter((name) => name in tool.parameters.properties);
  return { ...tool, localOnly: [...(tool.localOnly ?? []), ...fileParameters] };
}

/** Builds the result envelope, with the response's URL, status and mode if `data` was fetched. */
export function createResult<Data>(
  data: Data,
  response?: Omit<FetchResponse, 'body'>,
  notes: string[] = [],
): Result<Data> {
  if (!response) return { status: 'ok', data, notes };
  const { url, finalUrl, status: httpStatus, mode } = response;
  const { responses, consoleLog, requestLog } = response;
  if (responses) data = { ...data, responses };
  if (consoleLog) data = { ...data, consoleLog, requestLog };
  return { status: 'ok', data, url, finalUrl, httpStatus, mode, notes: [...response.notes, ...notes] };
}
