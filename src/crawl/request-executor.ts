import { isLoginUrl } from '../network/response-errors.ts';
import { inspectPage } from '../fetch/inspection.ts';
import { createPage } from '../network/response.ts';
import type { FetchClient, FetchResponse } from '../fetch/types.ts';
import type { ManifestRunOptions } from '../manifest/run.ts';
import { parseWebUrl } from '../network/request.ts';
import type { Frontier, SkipReason } from './frontier.ts';
import { createOutput, createOutputContext, type HandlerOutput, type Route } from './handler.ts';
import type { PageRunner } from './page-runner.ts';
import { type CrawlPlan, hasCustomHandlers } from './plan.ts';
import { getRequestUrl, isIdentifiedByUrl, type LeasedRequest } from './request.ts';
import { CrawlScope } from './scope.ts';
import type { PageThreadPool } from './thread-pool.ts';
import { getHost } from './urls.ts';

export interface ExecutorDependencies {
  frontier: Frontier;
  client: FetchClient;
  runner: PageRunner;
  pool: PageThreadPool;
  getManifestContext: () => Promise<ManifestRunOptions>;
  signal: AbortSignal;
}

/** Ends an attempt without a page. It is thrown through the client to leave a redirect unfollowed. */
export class SkipError extends Error {
  readonly reason: SkipReason;

  constructor(reason: SkipReason) {
    super(reason);
    this.reason = reason;
  }
}

/** Makes one attempt at a request: loads its page and runs its route. */
export class RequestExecutor {
  readonly #plan: CrawlPlan;
  readonly #dependencies: ExecutorDependencies;
  readonly #scope: CrawlScope;

  constructor(plan: CrawlPlan, dependencies: ExecutorDependencies) {
    this.#plan = plan;
    this.#dependencies = dependencies;
    this.#scope = new CrawlScope(plan);
  }

  getRoute(request: LeasedRequest): Route {
    return this.#dependencies.runner.getRoute(request);
  }

  async executeRequest(request: LeasedRequest): Promise<HandlerOutput> {
    const { client, frontier, pool, getManifestContext } = this.#dependencies;
    const route = this.getRoute(request);
    if (request.isPossibleFile) await this.#skipUnlessHtml(request.url);
    const loadsPage = route.shouldLoadPage?.(request) ?? route.handlePage !== undefined;
    const { output, response } = loadsPage ? await this.#loadPage(request, route) : { output: createOutput() };
    await route.handleNetwork?.({
      ...createOutputContext(request, output),
      response,
      client,
      getManifestContext,
      flushRequests: () =>
        frontier.addRequests({ requests: output.requests.splice(0), skipped: output.skipped.splice(0) }, request),
    });
    if (response) pool.releaseBody(response);
    return output;
  }

  async #loadPage(request: LeasedRequest, route: Route): Promise<{ output: HandlerOutput; response?: FetchResponse }> {
    const { client, runner, pool } = this.#dependencies;
    const { url, method, headers, body, mode, steps, label, userData, skipPredictions } = request;
    const needsBrowserPage = hasCustomHandlers(this.#plan) && (mode ?? this.#plan.fetch.mode) === 'browser';
    const outputsInBrowser: HandlerOutput[] = [];
    const { value: output, response } = await client.load(
      { url, method, headers, body, mode, steps, label, userData },
      {
        selectors: route.getWaitSelectors?.(request) ?? [],
        extractRemotely: async (response, inspectionOptions) => {
          const { output, inspection } =
            outputsInBrowser.length > 0
              ? {
                  output: outputsInBrowser.splice(0).at(-1)!,
                  inspection: inspectPage(createPage(response), inspectionOptions),
                }
              : await pool.runTask({ request, response, inspectionOptions });
          const { missing, placeholders, fields, readsRawData, hasLinks } = output;
          const links = hasLinks ? output.requests.map(getRequestUrl) : undefined;
          return { value: output, missing, placeholders, fields, readsRawData, links, inspection };
        },
      },
      {
        skipPredictions,
        tracksChanges: Boolean(this.#plan.changes),
        allowRenderShortcuts: !needsBrowserPage,
        discoverRoutes: !this.#plan.scope.isList && !this.#scope.hasSession && !hasCustomHandlers(this.#plan),
        onRedirect: (target) => this.#checkRedirect(request, target),
        ...(needsBrowserPage && {
          onBrowserPage: async (browserPage, response) => {
            if (response.status >= 400 && !this.#plan.fetch.allowErrorPages) return;
            outputsInBrowser.push(
              (await runner.runTask({ request, response, inspectionOptions: {} }, browserPage)).output,
            );
          },
        }),
      },
    );
    const { status, finalUrl, predictions, refutedPredictions, notes } = response;
    if (finalUrl !== url) await this.#claimRedirect(request, finalUrl);
    output.result = { status, finalUrl, mode: response.mode, predictions, ...output.result };
    output.refutedPredictions = refutedPredictions;
    output.notes.unshift(...notes);
    return { output, response };
  }

  async #skipUnlessHtml(url: string): Promise<void> {
    const { headers, status } = await this.#dependencies.client.request({ url, method: 'HEAD' }, { robots: true });
    if (status < 300 && !/html/i.test(headers['content-type'] ?? '')) throw new SkipError('file');
  }

  async #checkRedirect(request: LeasedRequest, url: string): Promise<void> {
    const target = parseWebUrl(url);
    // Many pages redirect to one login page, and each of them has a row that says so.
    if (!target || isLoginUrl(url)) return;
    // With a session, the client must follow the redirect to detect an expired login, so the claim comes afterwards.
    if (!this.#scope.hasSession) return this.#claimRedirect(request, url);
    const unsafeReason = this.#scope.getUnsafeReason(target);
    const isNamedByUser = request.depth === 0 && (this.#plan.scope.isList || unsafeReason === 'state_changing');
    if (unsafeReason && !isNamedByUser && isIdentifiedByUrl(request)) throw new SkipError(unsafeReason);
  }

  async #claimRedirect(request: LeasedRequest, url: string): Promise<void> {
    const { frontier, signal } = this.#dependencies;
    if (this.#plan.scope.isList || !isIdentifiedByUrl(request) || !parseWebUrl(url)) return;
    const isClaimed = await frontier.claimRedirect(request, url, signal);
    // Only the seed can move the site to another host, so it follows its redirect even if another start URL does too.
    const movesSite = request.url === this.#plan.scope.seed && getHost(url) !== getHost(request.url);
    if (!isClaimed && !movesSite) throw new SkipError('duplicate_redirect');
  }
}
