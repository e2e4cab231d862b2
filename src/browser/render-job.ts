import type { Page } from 'playwright';
import type { CapturedExchange, FetchResponse, FieldSelector, HttpRequest, LoginFlow } from '../network/types.ts';

/** The parameters of every use of the browser. */
export interface BrowserJob {
  /** Aborts, with the error to throw, when the call is cancelled or times out. */
  signal: AbortSignal;
  /** The time left before the timeout. */
  remainingMs: number;
  /** The upstream proxy of this attempt, for `ForwardProxy.getRoute`. */
  upstream: string | undefined;
}

/** The settings of `FetchClient.load` that the middleware chain passes to the renderer. */
export interface RenderSettings {
  /** Called with each JSON response that the page fetches. */
  onExchange?: ((exchange: CapturedExchange) => void) | undefined;
  /** Forces a render, and sets `axTree` on the response. */
  axTree?: boolean | undefined;
  /** Relies on no prediction: set when a page is read again because its prediction was refuted. */
  skipPredictions?: boolean | undefined;
  /** Set in a crawl with `changes`: a template whose scripts request data is rendered, even if its HTML agrees. */
  tracksChanges?: boolean | undefined;
  /** Allows in-app navigation and tracker blocking. The caller must read pages again for `refutedPredictions`. */
  allowRenderShortcuts?: boolean | undefined;
  /** Sets `discoveredUrls` on the response. */
  discoverRoutes?: boolean | undefined;
  /** Called after the page was captured, while its tab is still open. */
  onBrowserPage?: ((page: Page, response: FetchResponse) => Promise<void>) | undefined;
}

export interface DebugCapture {
  html?: string | undefined;
  screenshot?: Uint8Array | undefined;
  consoleLog: string[];
}

export interface RenderJob extends BrowserJob, RenderSettings {
  url: string;
  method?: string | undefined;
  body?: string | undefined;
  steps?: readonly (string | Record<string, unknown>)[] | undefined;
  selectors: readonly FieldSelector[];
  /** For the origin of `url` only, in place of `options.headers`. Names are lower case. */
  headers: Record<string, string>;
  /** Called with each later URL of the main frame before it is requested. `render` throws what it throws. */
  checkNavigation: ((url: string) => Promise<unknown>) | undefined;
  /** Requests `url` without the browser. Rejects if it redirects. */
  requestOverHttp?: ((maxBytes: number) => Promise<FetchResponse>) | undefined;
  /** Outranks the encoding that the document declares. */
  encoding?: string | undefined;
  /** The host's delay between requests. */
  minIntervalMs?: number | undefined;
  /** Restarts the timeout, and returns the new `remainingMs`. */
  renewTimeout?: (() => number) | undefined;
  /** Called at the end of the render, also if it fails. */
  onDebugCapture?: ((capture: DebugCapture) => void) | undefined;
}

/** One client's use of the browser. Each method starts from the session's state, and writes its changes back. */
export interface Renderer extends AsyncDisposable {
  /** Resolves for any status. A response that Chromium would download is UNSUPPORTED_CONTENT. */
  render(job: RenderJob): Promise<FetchResponse>;
  /** Makes a request from inside the page at `from`; undefined when the page cannot, as across origins. */
  requestFrom(from: string, request: HttpRequest, job: BrowserJob): Promise<FetchResponse | undefined>;
  /** Runs the flow's steps once, and quotes the page if it still asks for a password. A failed step is LOGIN_FAILED. */
  logIn(flow: LoginFlow, job: LoginJob): Promise<string | undefined>;
}

export interface LoginJob extends BrowserJob {
  /** The URLs that the caller named. An untrusted flow types secrets only on their sites. */
  siteUrls?: Iterable<string> | undefined;
}
