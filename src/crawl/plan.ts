import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import type { ColumnSpec, ValueType } from '../extract/values/types.ts';
import type { ChunkOptions } from '../extract/write/chunks.ts';
import type { FetchOptions } from '../fetch/types.ts';

export type CrawlStrategy = 'bfs' | 'dfs' | 'best-first';
export type ContentFormat = 'markdown' | 'text' | 'llm' | 'html' | 'json' | 'raw';

/** Everything that a process needs to work on a crawl. It is stored, so it is plain JSON and contains no secret. */
export interface CrawlPlan {
  scope: ScopePlan;
  reading: ExtractionPlan;
  limits: CrawlLimits;
  checks?: QualityChecks | undefined;
  /** Set if the crawl is compared with the last one. Requests are then conditional. */
  changes?: { key?: string[] | undefined } | undefined;
  /** Without `headers` and `proxy`, which each process supplies. */
  fetch: FetchOptions;
  /** Which of `headers`, `proxy`, `queue` and `handlers` the crawl was started with. Their values are not stored. */
  withheld: string[];
}

/** Which URLs belong to the crawl. */
export interface ScopePlan {
  /** The first start URL, or the first URL of the list. */
  seed: string;
  /** The origins of all start URLs. Only these receive `headers`. */
  origins: string[];
  /** The seed's host with `www.` added or removed (`from`), which counts as the seed's host (`to`). */
  hostAlias?: { from: string; to: string } | undefined;
  /** For a URL list, no link is followed, and every URL has a row wherever it redirects. */
  isList: boolean;
  /** `map` also reads llms.txt. */
  seeding?: 'sitemaps' | 'map' | undefined;
  include: string[];
  exclude: string[];
  /** Patterns of links to follow under a session, even if they appear to change state. */
  followUnsafe?: string[] | undefined;
  keepQuery: boolean;
  sameOrigin: boolean;
  strategy: CrawlStrategy;
}

/** What to extract from each page. */
export interface ExtractionPlan {
  /** Each is `name=kind:argument`. */
  fields: string[];
  each?: string | undefined;
  types?: Record<string, ValueType> | undefined;
  next?: string | undefined;
  follow?: string | undefined;
  detailFields?: string[] | undefined;
  download?: string | undefined;
  /** An absolute path. */
  downloadDirectory?: string | undefined;
  /** Exactly the table's columns. */
  columns?: string[] | undefined;
  input?: InputPlan | undefined;
  /** Whether `out` is a directory of markdown files. */
  isDirectory?: boolean | undefined;
  chunks?: ChunkOptions | undefined;
  tables: boolean;
  textChars: number;
  format?: ContentFormat | undefined;
  onlyMainContent: boolean;
  /** The manifest is stored as its source text, so that workers need no copy of the file. */
  extractor?:
    | {
        name: string;
        text: string;
        file: string;
        columns: string[];
        /** Set if the manifest is a record job. */ records?: { columns: ColumnSpec[] };
      }
    | undefined;
  adaptive: boolean;
  autoSave: boolean;
  /** The site's saved fingerprints when the run began. */
  fingerprints: [string, Fingerprint][];
  /** This and `apiSurface` are built at the end, from each page's stored markdown. */
  compile: boolean;
  apiSurface: boolean;
  /** Whether to store each page's links, which the report and an exact `maxDepth` need. */
  keepLinks: boolean;
}

export interface InputPlan {
  /** The input's columns, as the table names them. */
  columns: string[];
  /** The rows that make no request. They are written last, each with its error. */
  rejectedRows: { values: Record<string, unknown>; error: { code: string; message: string } }[];
}

export interface QualityChecks {
  require: [column: string, minimumRate: number][];
  minRows?: number | undefined;
  maxErrorRate?: number | undefined;
}

export interface CrawlLimits {
  maxPages: number;
  maxDepth?: number | undefined;
  delaySeconds: number;
  perHostConcurrency: number;
  concurrency: number;
  maxOutageSeconds?: number | undefined;
}

/** Whether the user's handlers replace the built-in ones, so that the table holds only their records. */
export function hasCustomHandlers({ withheld }: CrawlPlan): boolean {
  return withheld.includes('handlers');
}
