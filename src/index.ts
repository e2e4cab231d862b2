export type {
  EnqueueLinksOptions,
  Handler,
  HandlerContext,
  HandlerResponse,
  Handlers,
  RequestOptions,
} from './crawl/handler.ts';
export type { CrawlRequest } from './crawl/request.ts';
export type { Sink, SinkContext } from './crawl/sink.ts';
export type { Row as CrawlRow } from './crawl/row.ts';
export type { Summary as CrawlSummary } from './crawl/summary.ts';
export { type ErrorCode, type ErrorDetails, GleanerError } from './core/errors.ts';
export type { Resolver } from './network/address-filter.ts';
export { type CallOptions, type CrawlOptions, createGleaner, type Gleaner } from './interfaces/library.ts';
export type { ModelAdapter, ModelRequest, ModelResponse } from './model/adapter.ts';
export type { BatchResult } from './tools/batch/batch.ts';
export type { BatchParams } from './tools/batch/parameters.ts';
export type { BrowserData } from './tools/browser/browser.ts';
export type { BrowserParams } from './tools/browser/parameters.ts';
export type { CrawlParams } from './tools/crawl/parameters.ts';
export type { CrawlRecordOf } from './tools/crawl/tool.ts';
export type { ExtractParams } from './tools/extract/parameters.ts';
export type { ExtractResult } from './tools/extract/result.ts';
export type { MapData } from './tools/map/map.ts';
export type { MapParams } from './tools/map/parameters.ts';
export type { ResultParams } from './tools/result/parameters.ts';
export type { GleanerOptions } from './tools/runtime.ts';
export type { ScrapeData } from './tools/scrape/data.ts';
export type { ScrapeParams } from './tools/scrape/parameters.ts';
export type { Progress, Result } from './tools/tool.ts';
export { type GleanerEvent, subscribeToEvents } from './core/events.ts';
export type { FetchRequest, FetchResponse, Middleware } from './fetch/types.ts';
export type { Product } from './extract/product/types.ts';
