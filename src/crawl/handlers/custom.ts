import { type CheerioAPI, load } from 'cheerio/slim';
import type { Element } from 'domhandler';
import { createInputError, getErrorMessage } from '../../core/errors.ts';
import { raceAbort } from '../../core/timeouts.ts';
import { FieldExtractor } from '../../extract/fields/extractor.ts';
import { parseFieldSpec } from '../../extract/fields/spec.ts';
import type { Page } from '../../page/page.ts';
import type { Handler, HandlerContext, Handlers, PageContext, Routes } from '../handler.ts';
import type { CrawlPlan } from '../plan.ts';
import { DEFAULT_LABEL } from '../request.ts';
import type { Cells } from '../row.ts';

/** A longer `timeoutSeconds` also applies to handlers. */
const MIN_HANDLER_TIMEOUT_SECONDS = 60;

const PAGE = Symbol('page');
/** V8 keeps an accessor in its old generation, so a getter that closed over the page would keep the tree there too. */
const CHEERIO_PROPERTY = {
  enumerable: true,
  get(this: { [PAGE]: Page }): CheerioAPI {
    return this[PAGE].memoize(loadCheerio);
  },
};

export interface CustomHandlerSettings {
  handlers: Handlers;
  signal: AbortSignal;
}

export function createCustomRoutes({ fetch }: CrawlPlan, { handlers, signal }: CustomHandlerSettings): Routes {
  const timeoutSeconds = Math.max(MIN_HANDLER_TIMEOUT_SECONDS, fetch.timeoutSeconds ?? 0);
  const runHandler = async (handler: Handler, context: PageContext): Promise<void> => {
    const { output } = context;
    const { promise: timeout, reject } = Promise.withResolvers<never>();
    using _timer = setTimeout(() => reject(new Error(`Timed out after ${timeoutSeconds} s.`)), timeoutSeconds * 1000);
    try {
      await raceAbort(Promise.race([handler.call(handlers, createHandlerContext(context)), timeout]), signal);
      output.fields = { records: output.result.items ?? [] };
      output.hasLinks = true;
    } catch (error) {
      const label = context.request.label ?? DEFAULT_LABEL;
      const message = `The handler "${label}" threw: ${getErrorMessage(error)}`;
      output.result = { error: { code: 'HANDLER_FAILED', message, stack: (error as Error | undefined)?.stack } };
      output.requests = [];
      output.skipped = [];
      // The handler may have expected an element that only a render provides.
      output.missing.push(`the result of the handler "${label}"`);
    }
  };
  return Object.fromEntries(
    Object.entries(handlers).map(([label, handler]) => [
      label,
      { handlePage: (context: PageContext) => runHandler(handler, context) },
    ]),
  );
}

function createHandlerContext(context: PageContext): HandlerContext {
  const { page, response, output, browserPage, enqueueLinks, enqueueRequests } = context;
  const {
    url,
    method = 'GET',
    headers,
    body,
    mode,
    steps,
    uniqueKey,
    label = DEFAULT_LABEL,
    userData = {},
    depth,
  } = context.request;
  const { finalUrl, status, responses } = response;
  const handlerContext: Omit<HandlerContext, '$'> = {
    request: { url, method, body, mode, uniqueKey, label, depth, ...structuredClone({ headers, steps, userData }) },
    response: {
      url,
      finalUrl,
      status,
      responses,
      headers: response.headers,
      body: response.body,
      mode: response.mode,
      text: () => page.source,
      json: () => JSON.parse(page.source),
    },
    extractFields(fields, element) {
      const specs = Object.entries<string>(fields).map(([name, text]) => parseFieldSpec(name, text));
      const extractor = new FieldExtractor(page);
      const record = extractor.extractRecord(specs, { element: element as Element | undefined });
      output.missing = [...new Set([...output.missing, ...extractor.missing])];
      output.placeholders = [...new Set([...output.placeholders, ...extractor.placeholders])];
      return record as never;
    },
    enqueueRequests,
    enqueueLinks,
    emitRecord: (record) => context.emitRecord(copyRecord(record)),
    browserPage,
  };
  return Object.defineProperties(handlerContext, { [PAGE]: { value: page }, $: CHEERIO_PROPERTY }) as HandlerContext;
}

function loadCheerio(page: Page): CheerioAPI {
  // cheerio's types name an older domhandler, whose nodes have the same shape.
  return load(page.document as never, { xml: page.kind === 'xml' || undefined, baseURI: page.resolveUrl('') });
}

/** Copies a record as JSON, the form in which it is stored, so that an invalid one fails in its handler. */
function copyRecord(record: unknown): Cells {
  if (typeof record !== 'object' || record === null || Array.isArray(record))
    throw createInputError('emitRecord expects an object, such as { name: "Lamp" }. Call it once for each record.');
  return JSON.parse(JSON.stringify(record, (_, value: unknown) => value ?? null)) as Cells;
}
