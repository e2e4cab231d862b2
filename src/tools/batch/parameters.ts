import { type Static, Type } from 'typebox';
import { fetchParameters, sourceParameters } from '../parameters.ts';
import { lineSearchParameters } from '../scrape/parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, String, Union } = Type;

export const batchParameters = Object({
  urls: Optional(Array(String(), { description: 'Pages to scrape; each fails or succeeds alone' })),
  urlsFile: Optional(String({ description: "File of URLs: one a line, or a spreadsheet's URL column" })),
  format: Optional(
    Enum(['markdown', 'text', 'llm', 'html', 'json', 'raw', 'ax-tree'], { description: 'Default: markdown' }),
  ),
  onlyMainContent: Optional(Boolean({ description: 'Keep only the main content' })),
  ...lineSearchParameters,
  compile: Optional(
    Union([Boolean(), Object({ mode: Optional(String()) })], {
      description: 'Store the pages as one markdown document, under a responseId',
    }),
  ),
  concurrency: Optional(Integer({ minimum: 1, maximum: 1024, description: 'Requests in flight in all (default: 8)' })),
  perHostConcurrency: Optional(Integer({ minimum: 1, description: 'Requests in flight on one host (default: 2)' })),
  delay: Optional(
    Number({ minimum: 0, maximum: 86_400, description: 'Seconds between request starts on one host (default: 0)' }),
  ),
  refresh: sourceParameters.refresh,
  logs: sourceParameters.logs,
  ...fetchParameters,
});

export type BatchParams = Static<typeof batchParameters>;
