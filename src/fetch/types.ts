import type { BrowserJob, RenderSettings } from '../browser/render-job.ts';
import type { EventPublisher } from '../core/events.ts';
import type {
  FetchOptions,
  FetchResponse,
  FieldSelector,
  HostScheduler,
  HttpRequest,
  Mode,
  RateLimit,
  RobotsRules,
  StreamedResponse,
} from '../network/types.ts';
import type { Page } from '../page/page.ts';
import type { InspectionOptions, PageInspection } from './inspection.ts';

export type * from '../network/types.ts';

/** A request as a caller gives it. It is plain JSON. */
export interface RequestInput extends HttpRequest {
  /** Default: the call's `mode`. */
  mode?: Mode | undefined;
  /** Browser steps to run before the page is read. */
  steps?: readonly (string | Record<string, unknown>)[] | undefined;
  /** The stricter of this and the call's rate limit applies. */
  rateLimit?: Partial<RateLimit> | undefined;
  /** A crawl request's `label` and `userData`, for middleware to read. */
  label?: string | undefined;
  userData?: Record<string, unknown> | undefined;
}

/** A request in the middleware chain. */
export interface FetchRequest extends RequestInput {
  kind: 'page' | 'api' | 'download' | 'navigation' | 'robots';
  method: string;
  /** Lower-case names. The transport adds cookies and default headers. */
  headers: Record<string, string>;
  /** A user's middleware sees `fast`, `fingerprint` or `browser`. */
  mode: Mode;
}

/** Changes a request or its response, or answers without calling `next`. */
export type Middleware = (
  request: FetchRequest,
  next: (request: FetchRequest) => Promise<FetchResponse>,
) => Promise<FetchResponse>;

/** What an extractor read from one response. */
export interface ExtractionResult<T> {
  value: T;
  /** The requested fields that are absent, empty or a placeholder. They make `auto` render. */
  missing: readonly string[];
  /** The missing fields that hold a placeholder such as "Loading…". */
  placeholders?: readonly string[] | undefined;
  /** The JSON values, by name, of the requested fields that a script could change. `auto` verifies them by rendering. */
  fields?: Record<string, unknown> | undefined;
  /** The links that a crawl would follow. `auto` verifies that a render adds none. */
  links?: readonly string[] | undefined;
  /** True if only data in the page source is read, such as JSON-LD, so that an unfinished page needs no render. */
  readsRawData?: boolean | undefined;
}

/** Reads a page on this thread. `auto` may call `extract` once for each mode, so it must have no side effects. */
export interface PageExtractor<T> {
  selectors?: readonly FieldSelector[] | undefined;
  extract(page: Page, response: FetchResponse): ExtractionResult<T> | Promise<ExtractionResult<T>>;
}

/** Parses the response itself, such as on a worker thread, and so also returns `inspectPage(page, options)`. */
export interface RemotePageExtractor<T> {
  selectors?: readonly FieldSelector[] | undefined;
  extractRemotely(
    response: FetchResponse,
    options: InspectionOptions,
  ): Promise<ExtractionResult<T> & { inspection: PageInspection }>;
}

export interface LoadResult<T> {
  value: T;
  response: FetchResponse;
}

export interface ClientSettings {
  signal?: AbortSignal | undefined;
  /** For every request of the call. Default: no delay other than a robots.txt `Crawl-delay`, and 8 at a time. */
  rateLimit?: RateLimit | undefined;
  /** Default: the scheduler of this process. */
  scheduler?: HostScheduler | undefined;
  /** Whether pages use the HTTP cache. Default: false. */
  cache?: boolean | undefined;
  /** The URLs whose origins receive `headers`. Default: the first requested URL. */
  headerUrls?: Iterable<string> | undefined;
  /** The URLs that the caller named, for an untrusted login flow. Default: `headerUrls`, else the first request's. */
  siteUrls?: Iterable<string> | undefined;
  /** Called with each page that `load` returns. */
  onPageLoaded?: ((response: FetchResponse) => void) | undefined;
  /** The user's middleware, outermost first. */
  middleware?: readonly Middleware[] | undefined;
  /** Runs below the archive and may answer in place of the network. It also sees the requests for robots.txt. */
  interceptor?: Middleware | undefined;
}

export interface LoadSettings extends RenderSettings {
  /** Called with the target of each HTTP or refresh redirect before it is requested. `load` throws what it throws. */
  onRedirect?: ((url: string) => void | Promise<void>) | undefined;
  /** Sent to this page's origin, in addition to the call's `headers`. */
  headers?: Record<string, string> | undefined;
}

/** Navigates an interactive page, as the transport of `FetchClient.navigate`. */
export type NavigatePage = (request: FetchRequest, job: BrowserJob) => Promise<FetchResponse>;

/** One call's access to the web. Every request takes the middleware chain, under `timeoutSeconds` and `maxBytes`. */
export interface FetchClient extends AsyncDisposable {
  readonly options: FetchOptions;
  readonly events: EventPublisher;
  /** Aborts when the call is cancelled. */
  readonly signal: AbortSignal | undefined;
  /**
   * Fetches and reads a page, obeying robots.txt. An error page, a challenge or a login wall throws, with `httpStatus`,
   * `finalUrl` and `redirects` in the error's details.
   */
  load<T>(
    request: string | RequestInput,
    extractor: PageExtractor<T> | RemotePageExtractor<T>,
    settings?: LoadSettings,
  ): Promise<LoadResult<T>>;
  /**
   * Makes an API request, and resolves for any status. It obeys robots.txt only if `robots` is set. It uses HTTP, unless
   * the mode is `browser` and the page at `from` can make it.
   */
  request(request: RequestInput, settings?: { robots?: boolean; from?: string }): Promise<FetchResponse>;
  /** Like `request`, with a streamed body. `timeoutSeconds` bounds the headers, and then each part of the body. */
  stream(request: RequestInput, settings?: { robots?: boolean; maxBytes?: number }): Promise<StreamedResponse>;
  /** Runs `navigatePage` as the transport, and resolves for any status. robots.txt does not apply. */
  navigate(url: string, navigatePage: NavigatePage): Promise<FetchResponse>;
  /** The robots.txt rules of the origin of `url` for this client's user agent. */
  getRobots(url: string): Promise<RobotsRules>;
  /** Starts no request on the host of `url` for `milliseconds`. */
  pauseHost(url: string, milliseconds: number): void;
  /** Removes the session's cookie values and the call's header values from `text`. */
  redact(text: string): string;
}
