/** The mode that produced a response. */
export type UsedMode = 'fast' | 'readable' | 'fingerprint' | 'browser';
export type Mode = 'auto' | UsedMode;

/** The parameters that every fetching tool shares; `tools/parameters.ts` describes each. */
export interface FetchOptions {
  mode?: Mode;
  sessionId?: string;
  saveSession?: boolean;
  clearSession?: boolean;
  headers?: Record<string, string>;
  userAgent?: string;
  respectRobots?: boolean;
  timeoutSeconds?: number;
  maxBytes?: number;
  refresh?: boolean;
  archive?: string;
  replay?: string;
  /** From config.yaml: how a site's operator can reach the user. The default user agent carries it. */
  contact?: string | undefined;
  proxy?: string | string[];
  encoding?: string;
  allowErrorPages?: boolean;
  followMetaRefresh?: boolean;
  waitFor?: string;
  scroll?: boolean;
  maxScrolls?: number;
  autoWait?: boolean;
  steps?: readonly (string | Record<string, unknown>)[];
  captureResponses?: readonly string[];
  logs?: boolean;
  stealth?: boolean;
  browserBackend?: 'playwright' | 'cloak';
  locale?: string;
  timezone?: string;
}

export interface HttpRequest {
  url: string;
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
}

export interface ResponseHead {
  /** The requested URL. */
  url: string;
  finalUrl: string;
  /** The URLs that redirected, in order, before `finalUrl`. */
  redirects: string[];
  status: number;
  /** Lower-case names; never `set-cookie`. */
  headers: Record<string, string>;
  mode: UsedMode;
  /** Sentences for the result's `notes`. */
  notes: string[];
}

/** What only a rendered response has. */
export interface RenderDetails {
  /** Chromium does not report whether a body of unknown length, which it did not render, is complete. */
  mayBeTruncated?: boolean;
  /** The accessibility tree, when `axTree` was requested. */
  axTree?: string;
  /** The number of same-site fetch, XHR, WebSocket and EventSource requests that the page made. */
  dataRequestCount?: number;
  /** The page's own data requests that failed. */
  failedRequests?: { url: string; status?: number; error?: string }[];
  /** The responses that match `captureResponses`. */
  responses?: CapturedResponse[];
  /** The pages after the first, from a `paginate` step. */
  laterPages?: RenderedPageState[];
  /** Routes that the page reaches by a click handler in place of an `href`. */
  discoveredUrls?: string[];
  /** With `logs`. */
  consoleLog?: string[];
  requestLog?: string[];
}

export interface CapturedResponse {
  url: string;
  status: number;
  json: unknown;
}

export interface RenderedPageState {
  url: string;
  /** The serialized DOM. */
  body: string;
  responses?: CapturedResponse[];
}

/** A complete response. Unless it has a `stream` it is plain data, which can be sent to a worker thread. */
export interface FetchResponse extends ResponseHead, RenderDetails {
  /** Decompressed bytes, or the serialized DOM of a rendered page. */
  body: Uint8Array | string;
  /** The body of a download, in place of `body`. Read it to its end, or call `return()` on its iterator. */
  stream?: AsyncIterable<Uint8Array> | undefined;
  /** Keys of the predictions that this response relies on without having been checked. */
  predictions?: string[];
  /** Keys of the predictions that this response refuted. Responses that relied on them must be fetched again. */
  refutedPredictions?: string[];
}

/** A response whose body is still arriving. Read `body` to its end, or call `return()` on its iterator. */
export interface StreamedResponse extends ResponseHead {
  body: AsyncIterable<Uint8Array>;
}

/** A JSON response that a rendered page fetched. */
export interface CapturedExchange {
  request: HttpRequest;
  status: number;
  contentType: string;
  body: string;
}

/** A requested element. A render waits until it, or its `attribute`, has content other than a placeholder. */
export type FieldSelector = ({ css: string } | { xpath: string }) & { attribute?: string };

/** The limits on requests to one host. */
export interface RateLimit {
  /** The minimum interval between request starts. */
  delayMs: number;
  concurrency: number;
}

/** Enforces each host's delay, concurrency and pauses across all modes and calls. `host` is a URL's `host`. */
export interface HostScheduler {
  /** Resolves to a slot when a request may start. Dispose of the slot when the request has ended. */
  acquire(host: string, rateLimit: RateLimit, signal?: AbortSignal): Promise<Disposable>;
  /** Starts no request on `host` for `milliseconds`. */
  pause(host: string, milliseconds: number): void;
}

export interface RobotsRules {
  isAllowed(url: string): boolean;
  delayMs: number;
  sitemaps: string[];
  /** Why robots.txt could not be read, in which case nothing is allowed. */
  failure?: string;
}

/** The part of `sessions/<sessionId>.yaml` that the authentication middleware reads. */
export interface LoginFlow {
  path: string;
  /** Any one condition suffices. `url` is a prefix of the final URL's path. */
  expiredWhen?: { url?: string; status?: readonly number[]; selector?: string };
  /** Whether the last step waits for a logged-in page, so that completing the flow verifies the credentials. */
  isSelfChecking: boolean;
  /** Changes with the steps and the values of their secrets. */
  fingerprint: string;
}
