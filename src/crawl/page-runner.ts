import type { Page as BrowserPage } from 'playwright';
import { createInputError, toGleanerError } from '../core/errors.ts';
import { type InspectionOptions, inspectPage, type PageInspection } from '../fetch/inspection.ts';
import type { FetchResponse } from '../fetch/types.ts';
import { parseWebUrl, removeCredentials } from '../network/request.ts';
import { createPage } from '../network/response.ts';
import {
  createOutput,
  createOutputContext,
  type HandlerOutput,
  type PageContext,
  type RequestOptions,
  type Route,
  type Routes,
} from './handler.ts';
import { discoverLinks } from './page-links.ts';
import type { CrawlPlan } from './plan.ts';
import { type CrawlRequest, DEFAULT_LABEL, type LeasedRequest } from './request.ts';
import { getRequestedColumns } from './records/columns.ts';
import { toPageError } from './row.ts';
import { CrawlScope } from './scope.ts';
import { applyTrapDetection } from './trap-detection.ts';
import { removeFragment } from './urls.ts';

const CREDENTIAL_HEADER = /^((proxy-)?authorization|cookie|x-api-key)$/i;

export interface PageTask {
  request: LeasedRequest;
  response: FetchResponse;
  inspectionOptions: InspectionOptions;
}

export interface PageTaskResult {
  output: HandlerOutput;
  inspection: PageInspection;
}

/** Parses a response once and runs its route's `handlePage`. It sends no request, and works on any thread. */
export class PageRunner {
  readonly #routes: Routes;
  readonly #scope: CrawlScope;
  readonly #requestedColumns: string[];

  constructor(plan: CrawlPlan, routes: Routes) {
    this.#routes = routes;
    this.#scope = new CrawlScope(plan);
    this.#requestedColumns = getRequestedColumns(plan);
  }

  getRoute({ label = DEFAULT_LABEL }: Pick<CrawlRequest, 'label'>): Route {
    if (Object.hasOwn(this.#routes, label)) return this.#routes[label]!;
    throw createInputError(`No handler has the label ${JSON.stringify(label)}. Add it to \`handlers\`.`);
  }

  async runTask(
    { request, response, inspectionOptions }: PageTask,
    browserPage?: BrowserPage,
  ): Promise<PageTaskResult> {
    const page = createPage(response);
    const inspection = inspectPage(page, inspectionOptions);
    const output = createOutput();
    const context: PageContext = {
      ...createOutputContext(request, output),
      response,
      page,
      browserPage,
      enqueueRequests: (requests) => {
        output.hasLinks = true;
        for (const options of requests) output.requests.push(this.#normalizeRequest(options, context));
      },
      enqueueLinks: ({ selector, ...options } = {}) => {
        this.getRoute(options);
        output.hasLinks = true;
        discoverLinks(context, this.#scope, selector, options);
      },
    };
    try {
      await this.getRoute(request).handlePage!(context);
    } catch (error) {
      // The page's links are still followed.
      output.result = { cells: output.result.cells, error: toPageError(toGleanerError(error)) };
    }
    if (output.requests.length > 0) applyTrapDetection(context, this.#requestedColumns);
    return { output, inspection };
  }

  #normalizeRequest(options: RequestOptions, { page }: PageContext): CrawlRequest {
    const { url: href, method, body, headers, ...rest } = typeof options === 'string' ? { url: options } : options;
    const url = typeof href === 'string' ? parseWebUrl(page.resolveUrl(href) ?? '')?.href : undefined;
    if (url === undefined)
      throw createInputError(`Cannot enqueue ${JSON.stringify(href)}: expected an http or https URL.`);
    const credential =
      removeCredentials(url) === url
        ? Object.keys(headers ?? {}).find((name) => CREDENTIAL_HEADER.test(name))
        : 'password';
    if (credential) {
      throw createInputError(
        `A request is stored, so it cannot contain a credential (${credential}). Use \`headers\`, \`sessionId\` or a middleware.`,
      );
    }
    this.getRoute(rest);
    const hasFormType = body instanceof URLSearchParams && !new Headers(headers).has('content-type');
    return {
      ...structuredClone(rest),
      url: removeFragment(url),
      method: method?.toUpperCase() ?? (body === undefined ? undefined : 'POST'),
      headers: hasFormType
        ? { ...headers, 'content-type': 'application/x-www-form-urlencoded' }
        : headers && { ...headers },
      body: body?.toString(),
    };
  }
}
