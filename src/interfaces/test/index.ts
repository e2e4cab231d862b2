import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base } from '@playwright/test';
import { type GleanerOptions, Runtime } from '../../tools/runtime.ts';
import { type CallOptions, createGleanerFromRuntime, type Gleaner } from '../library.ts';
import { logIn, type StorageState } from './login.ts';
import { PendingRequests } from './pending-requests.ts';
import { RouteInterceptor } from './route-interceptor.ts';
import { type Site, startSite } from './site.ts';

export { expect, type ExtractOptions } from './matchers.ts';
export {
  type Reply,
  type Route,
  type Routes,
  type Site,
  type SiteOptions,
  type SiteRequest,
  startSite,
} from './site.ts';

export interface GleanerFixtures {
  /** A real HTTP server on loopback, without routes until the test gives it some. */
  site: Site;
  /** A Gleaner whose default session is the test's browser context, and whose interactive page is the test's `page`. */
  gleaner: Gleaner;
  /** For `test.use`. The default `home` is a directory that is removed after the test. */
  gleanerOptions: GleanerOptions;
}

export interface GleanerWorkerFixtures {
  /** For `test.use`: the name of a flow in `sessions/`, or the path of its file. It runs once in each worker. */
  loginFlow: string | undefined;
  /** The cookies and storage that `loginFlow` produced. They are the default `storageState`. */
  loginState: StorageState | undefined;
}

/** The `sessionId` of the calls that name none. Its login flow is `sessions/test.yaml`. */
const SESSION_ID = 'test';
const SHARED_METHODS = ['scrape', 'extract', 'crawl', 'map', 'batch', 'browser', 'getResult'] as const;
const URL_PARAMETERS = ['url', 'urls', 'start', 'baseUrl'];

type Params = Record<string, unknown>;
type Method = (params: Params, options?: CallOptions) => Promise<unknown>;

export const test = base.extend<GleanerFixtures, GleanerWorkerFixtures>({
  gleanerOptions: [{}, { option: true }],
  loginFlow: [undefined, { option: true, scope: 'worker' }],

  loginState: [
    async ({ loginFlow, browser }, use, { project }) => {
      await use(loginFlow === undefined ? undefined : await logIn(loginFlow, browser, project.use));
    },
    { scope: 'worker' },
  ],

  storageState: async ({ loginState, storageState }, use) => {
    await use(storageState ?? loginState);
  },

  // oxlint-disable-next-line no-empty-pattern -- Playwright Test reads a fixture's dependencies from this pattern.
  site: async ({}, use) => {
    await using site = await startSite();
    await use(site);
  },

  gleaner: async ({ context, page, site, baseURL, extraHTTPHeaders, gleanerOptions }, use) => {
    await using home = await mkdtempDisposable(join(tmpdir(), 'gleaner-home-'));
    await using interceptor = new RouteInterceptor(context, extraHTTPHeaders);
    // The test itself is code from the project, so the project's files gain nothing by being trusted.
    await using runtime = new Runtime({
      home: home.path,
      trustProject: true,
      ...gleanerOptions,
      getInterceptor: (sessionId) => (sessionId === SESSION_ID ? interceptor.handleRequest : undefined),
    });
    const { addressFilter, sessions } = runtime.fetcher;
    for (const url of [site.url(), baseURL ?? '']) addressFilter.allowUrl(url, 'listed');
    const browsers = await runtime.fetcher.getBrowsers();
    const { state } = await browsers.attachExternalContext(sessions.get(SESSION_ID), context, page);
    const pendingRequests = new PendingRequests(page);
    const beginCall = async (): Promise<AsyncDisposable> => {
      await pendingRequests.waitForIdle();
      await state.syncToSession();
      const lease = interceptor.acquire();
      return {
        async [Symbol.asyncDispose]() {
          await using _lease = lease;
          await state.syncToBrowser();
        },
      };
    };
    await use(wrapMethods(createGleanerFromRuntime(runtime), baseURL ?? site.url(), beginCall));
  },
});

/** Runs each call inside `beginCall`, in the test's session, with its URLs resolved against `baseUrl`. */
function wrapMethods(gleaner: Gleaner, baseUrl: string, beginCall: () => Promise<AsyncDisposable>): Gleaner {
  const resolveUrl = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(resolveUrl);
    return typeof value === 'string' && !URL.canParse(value) ? decodeTemplates(new URL(value, baseUrl).href) : value;
  };
  const prepareParams = (params: Params): Params => {
    const urls = URL_PARAMETERS.flatMap((name) => (name in params ? [[name, resolveUrl(params[name])] as const] : []));
    const takesSession = params.action !== 'list' && params.action !== 'status';
    return { ...(takesSession && { sessionId: SESSION_ID }), ...params, ...Object.fromEntries(urls) };
  };
  const methods = SHARED_METHODS.map((name) => [
    name,
    async (params: Params = {}, options?: CallOptions) => {
      await using _call = await beginCall();
      return await (gleaner[name] as Method)(prepareParams(params), options);
    },
  ]);
  return {
    ...gleaner,
    ...(Object.fromEntries(methods) as Partial<Gleaner>),
    async *crawlRows(params, options) {
      await using _call = await beginCall();
      return yield* gleaner.crawlRows(prepareParams(params) as typeof params, options);
    },
  };
}

/** Restores the `{{column}}` templates that URL parsing has percent-encoded. */
function decodeTemplates(url: string): string {
  return url.replace(/%7B%7B.*?%7D%7D/g, decodeURIComponent);
}
