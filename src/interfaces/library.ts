import type { Static, TObject } from 'typebox';
import { toGleanerError, GleanerError } from '../core/errors.ts';
import type { CrawlExtensions } from '../crawl/process-frontier.ts';
import { callTool, prepareResources, validateParams } from '../tools/call.ts';
import type { Summary } from '../crawl/summary.ts';
import type { CrawlParams } from '../tools/crawl/parameters.ts';
import type { CrawlRecordOf, CrawlResult } from '../tools/crawl/tool.ts';
import type { ExtractParams } from '../tools/extract/parameters.ts';
import type { ExtractResult } from '../tools/extract/result.ts';
import { TOOLS } from '../tools/index.ts';
import type { ResultData } from '../tools/result/result.ts';
import type { ResultParams } from '../tools/result/parameters.ts';
import { type GleanerOptions, Runtime } from '../tools/runtime.ts';
import type { CallContext, Result, Tool } from '../tools/tool.ts';

/** The optional second argument of every method. */
export type CallOptions = Pick<CallContext, 'signal' | 'onProgress'>;

export type CrawlOptions = CallOptions & CrawlExtensions;

type Method<Loaded> =
  Loaded extends Tool<infer Schema, infer Output>
    ? (params: Static<Schema>, options?: CallOptions) => Promise<Output>
    : never;
type Methods = { [Name in keyof typeof TOOLS]: Method<Awaited<ReturnType<(typeof TOOLS)[Name]>>> };

export interface Gleaner extends Omit<Methods, 'extract' | 'crawl' | 'getResult'>, AsyncDisposable {
  extract<const Params extends ExtractParams>(params: Params, options?: CallOptions): Promise<ExtractResult<Params>>;
  getResult<const Params extends ResultParams>(
    params: Params,
    options?: CallOptions,
  ): Promise<Result<ResultData<Params>>>;
  crawl<const Params extends CrawlParams>(params: Params, options?: CrawlOptions): Promise<CrawlResult<Params>>;
  /** A crawl's rows as they are committed. It fetches only as fast as they are taken, and returns the summary. */
  crawlRows<const Params extends CrawlParams>(
    params: Params,
    options?: CrawlOptions,
  ): AsyncGenerator<CrawlRecordOf<Params>, Summary>;
  /** Ends the browser and the connections, and cancels the calls in flight. */
  close(): Promise<void>;
}

/** Nothing starts until a call needs it. Dispose of the result, or `close()` it, when you are done. */
export function createGleaner(options: GleanerOptions = {}): Gleaner {
  return createGleanerFromRuntime(new Runtime(options));
}

export function createGleanerFromRuntime(runtime: Runtime): Gleaner {
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => (closing ??= runtime[Symbol.asyncDispose]());
  const createCallContext = ({ signal, onProgress, ...extensions }: CrawlOptions = {}): CallContext => {
    if (closing)
      throw new GleanerError('INPUT_INVALID', 'This Gleaner is closed. Create another with createGleaner().');
    return { runtime, caller: 'person', signal, onProgress, extensions };
  };
  const methods = Object.entries(TOOLS).map(([name, load]) => [
    name,
    async (params: unknown = {}, options?: CallOptions) =>
      callTool((await load()) as Tool<TObject>, params, createCallContext(options)),
  ]);
  return {
    ...(Object.fromEntries(methods) as Omit<Gleaner, 'crawlRows' | 'close' | typeof Symbol.asyncDispose>),
    async *crawlRows(params, options) {
      try {
        const { crawlRows } = await import('../tools/crawl/rows.ts');
        const call = createCallContext(options);
        const validated = validateParams(await TOOLS.crawl(), params, call);
        await prepareResources(validated, call);
        return yield* crawlRows(validated, call) as AsyncGenerator<never, Summary>;
      } catch (error) {
        throw toGleanerError(error);
      }
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
