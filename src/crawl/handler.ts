import type { CheerioAPI } from 'cheerio';
import type { Element } from 'domhandler';
import type { Page as BrowserPage } from 'playwright';
import type { FetchClient, FetchResponse, FieldSelector } from '../fetch/types.ts';
import type { ManifestRunOptions } from '../manifest/run.ts';
import type { Page } from '../page/page.ts';
import type { DiscoveredRequests } from './frontier.ts';
import type { CrawlRequest, LeasedRequest, UserData } from './request.ts';
import type { Cells, PageRecord } from './row.ts';

/** A URL, which may be relative to the response, or a request. A `URLSearchParams` body is sent as a form. */
export type RequestOptions = string | (Omit<CrawlRequest, 'body'> & { body?: string | URLSearchParams | undefined });

export interface EnqueueLinksOptions extends Pick<CrawlRequest, 'label' | 'userData' | 'mode'> {
  /** A CSS selector for the links, or for elements that contain them. Default: every link. */
  selector?: string | undefined;
}

export interface HandlerResponse extends Pick<
  FetchResponse,
  'url' | 'finalUrl' | 'status' | 'headers' | 'body' | 'mode' | 'responses'
> {
  text(): string;
  // oxlint-disable-next-line typescript/no-explicit-any -- As JSON.parse.
  json(): any;
}

/** Records and requests are buffered, and are committed together with the request's completion mark. */
export interface HandlerContext {
  request: CrawlRequest & { label: string; userData: UserData; depth: number };
  response: HandlerResponse;
  /** Cheerio on the page's parsed tree. */
  readonly $: CheerioAPI;
  /** Reads `kind:argument` fields from the page, or from within `element`. A field without a match is null. */
  extractFields: <Name extends string>(
    fields: Record<Name, string>,
    element?: Pick<Element, 'attribs'>,
  ) => Record<Name, unknown>;
  /** Enqueues exactly these requests, whatever the crawl's scope. */
  enqueueRequests: (requests: readonly RequestOptions[]) => void;
  /** Enqueues the page's links that are in the crawl's scope. */
  enqueueLinks: (options?: EnqueueLinksOptions) => void;
  emitRecord: (record: Cells) => void;
  /** The open tab, if the request's or the crawl's `mode` is `browser`. */
  browserPage?: BrowserPage | undefined;
}

/** With `mode: 'auto'`, a handler may run twice for one request. Only the accepted attempt is committed. */
export type Handler = (context: HandlerContext) => void | Promise<void>;

/** Handlers by request `label`. Start requests have the label `default`. */
export type Handlers = Record<string, Handler>;

/** The buffer of one attempt. It is plain data, so that a worker thread can return it. */
export interface HandlerOutput extends DiscoveredRequests {
  result: Partial<Omit<PageRecord, 'url'>>;
  notes: string[];
  /** The requested fields that have no value. They make `auto` try a render. */
  missing: string[];
  placeholders: string[];
  /** The values that `auto` verifies against a render, by name. */
  fields?: Record<string, unknown> | undefined;
  /** Whether all requested fields are read from the page source, which a render cannot improve. */
  readsRawData?: boolean | undefined;
  /** Whether `auto` also verifies `requests`. */
  hasLinks?: boolean | undefined;
  refutedPredictions?: string[] | undefined;
}

/** What every built-in handler receives. */
export interface OutputContext extends Pick<HandlerContext, 'emitRecord'> {
  request: LeasedRequest;
  output: HandlerOutput;
}

export interface PageContext
  extends OutputContext, Pick<HandlerContext, 'enqueueRequests' | 'enqueueLinks' | 'browserPage'> {
  response: FetchResponse;
  page: Page;
}

export interface NetworkContext extends OutputContext {
  /** Undefined if no page was loaded. */
  response: FetchResponse | undefined;
  client: FetchClient;
  getManifestContext: () => Promise<ManifestRunOptions>;
  /** Stores `output.requests` and `output.skipped` now, and empties them, for a source too large to buffer. */
  flushRequests: () => Promise<void>;
}

/** How the requests with one label are handled. Built-in routes are created from the plan on every thread. */
export interface Route {
  /** The requests produce no `PageRecord`; a failure becomes a note. */
  isAuxiliary?: boolean;
  /** The elements that a render waits for. */
  getWaitSelectors?(request: LeasedRequest): FieldSelector[];
  /** Default: whether `handlePage` is defined. */
  shouldLoadPage?(request: LeasedRequest): boolean;
  /** Reads the loaded page without I/O. It may run twice, and on a worker thread. */
  handlePage?(context: PageContext): void | Promise<void>;
  /** Runs on the main thread after the accepted attempt of `handlePage`, and may send requests. */
  handleNetwork?(context: NetworkContext): Promise<void>;
  /** Runs after the last attempt has failed. If it is defined, a robots.txt refusal is a failure and not a skip. */
  handleFailure?(context: OutputContext): void;
}

export type Routes = Record<string, Route>;

export function createOutput(): HandlerOutput {
  return { result: {}, requests: [], skipped: [], notes: [], missing: [], placeholders: [] };
}

export function createOutputContext(request: LeasedRequest, output: HandlerOutput): OutputContext {
  return { request, output, emitRecord: (record) => void (output.result.items ??= []).push(record) };
}
