import { type Static, Type } from 'typebox';
import { fetchParameters } from '../parameters.ts';
import { recordParameters } from '../record-parameters.ts';

const { Array, Boolean, Enum, Integer, Number, Object, Optional, Record, String, Union } = Type;

export const DEFAULT_DELAY_SECONDS = 0.5;

const defineStringList = (description: string) => Optional(Union([Array(String()), String()], { description }));

// The plan applies the defaults, not the schema, so that a resumed crawl can detect which parameters were passed again.
export const crawlParameters = Object({
  action: Optional(
    Enum(['run', 'resume', 'status', 'list'], { description: 'Default: inferred from the other parameters' }),
  ),
  start: defineStringList("Where to start; the first one's host is the site"),
  url: Optional(String({ description: 'A start URL' })),
  sitemap: Optional(Boolean({ description: "Also queue the URLs of the site's sitemaps" })),
  seedSitemap: Optional(Boolean({ description: 'Also queue the URLs of the sitemaps and llms.txt' })),
  urls: Optional(Array(String(), { description: 'Visit exactly these URLs and follow no links' })),
  urlsFile: Optional(String({ description: "File of such URLs: one a line, or a spreadsheet's URL column" })),
  include: defineStringList('Follow only paths that match one of these regexes, or whole-URL globs'),
  exclude: defineStringList('Follow no path that matches one of these regexes, or whole-URL globs'),
  followUnsafe: defineStringList('With a session, also follow state-changing links that match these regexes or globs'),
  keepQuery: Optional(Boolean({ description: 'Follow links that have a query string' })),
  sameOrigin: Optional(Boolean({ description: 'Follow links on the site alone (default: true)' })),
  strategy: Optional(Enum(['bfs', 'dfs', 'best-first'], { description: 'Order of the pages (default: bfs)' })),
  maxPages: Optional(
    Integer({ minimum: 1, description: 'Pages to visit (default: 200; 10,000 with next or follow; a whole list)' }),
  ),
  maxDepth: Optional(Integer({ minimum: 0, description: 'Links away from the start (default: no limit)' })),
  ...recordParameters,
  next: Optional(
    String({ description: 'Selector or JSONPath of the next page: a link is followed, a button clicked' }),
  ),
  follow: Optional(String({ description: "Field or selector of each record's detail page" })),
  detailFields: Optional(Record(String(), String(), { description: 'Fields of the detail page', flag: 'detailField' })),
  download: Optional(String({ description: 'Field or selector whose every match is a file to save' })),
  downloadDirectory: Optional(String({ description: 'Where to save the files (default: the downloads directory)' })),
  columns: defineStringList('Exactly these columns, in this order'),
  input: Optional(String({ description: 'CSV, XLSX or JSONL file; each row fills {{column}} in start and steps' })),
  urlColumn: Optional(String({ description: 'Column of input that holds the URLs' })),
  require: defineStringList('Fail unless these columns are filled: name, or name=0.95'),
  minRows: Optional(Integer({ minimum: 1, description: 'Fail with fewer records' })),
  maxErrorRate: Optional(Number({ minimum: 0, maximum: 1, description: 'Fail if a larger share of pages fails' })),
  tables: Optional(Boolean({ description: "Add the page's tables to each row" })),
  extractor: Optional(String({ description: 'Manifest to run on each page that it matches; adds the column data' })),
  format: Optional(
    Enum(['markdown', 'text', 'llm', 'html', 'json', 'raw'], { description: 'Add the page as the column content' }),
  ),
  onlyMainContent: Optional(Boolean({ description: 'Keep only the main content in that column' })),
  textChars: Optional(Integer({ minimum: 0, description: 'Length of excerpt (default: 600)' })),
  adaptive: Optional(Boolean({ description: 'Relocate a field whose selector no longer matches' })),
  autoSave: Optional(Boolean({ description: "Remember each field's element, for adaptive" })),
  extract: Optional(Enum(['api-surface'], { description: 'Add the classes and functions that the pages document' })),
  compile: Optional(Boolean({ description: 'Store the pages as one markdown document, under a responseId' })),
  out: Optional(
    String({ description: 'Table to write: .csv, .jsonl, .json, .xlsx, .parquet, .sqlite or a markdown directory' }),
  ),
  chunks: Optional(Boolean({ description: 'Also write chunks.jsonl in the markdown directory' })),
  maxTokens: Optional(Integer({ minimum: 1, description: 'Size of a chunk (default: 500)' })),
  overlapTokens: Optional(Integer({ minimum: 0, description: 'Repeated from the previous chunk (default: 50)' })),
  report: Optional(String({ description: 'HTML report to write: statuses, fill rates, broken links, rows' })),
  changes: Optional(String({ description: 'File for the rows that differ from the last good crawl with this out' })),
  key: defineStringList('Columns that identify a row, for changes (default: url)'),
  resume: Optional(Boolean({ description: 'Continue the crawl that has this crawlId or was writing this out' })),
  overwrite: Optional(Boolean({ description: 'Replace an unfinished crawl, or a file that Gleaner did not write' })),
  delay: Optional(
    Number({ minimum: 0, maximum: 86_400, description: 'Seconds between request starts on one host (default: 0.5)' }),
  ),
  perHostConcurrency: Optional(Integer({ minimum: 1, description: 'Requests in flight on one host (default: 1)' })),
  concurrency: Optional(Integer({ minimum: 1, maximum: 1024, description: 'Requests in flight in all (default: 32)' })),
  maxOutageSeconds: Optional(
    Number({ minimum: 0, description: 'Wait this long for a host that is down (default: 600)' }),
  ),
  handlers: Optional(String({ description: 'Module whose default export maps request labels to handlers' })),
  queue: Optional(String({ description: 'PostgreSQL URL; `gleaner worker` processes on it fetch the pages' })),
  crawlId: Optional(String({ description: 'Crawl to show or resume' })),
  seed: Optional(String({ description: 'List the crawls whose start URL holds this text' })),
  status: Optional(
    Enum(['queued', 'running', 'paused', 'done', 'error'], { description: 'List the crawls in this state' }),
  ),
  limit: Optional(Integer({ minimum: 1, description: 'Crawls to list (default: 20)' })),
  ...fetchParameters,
});

export type CrawlParams = Static<typeof crawlParameters>;
