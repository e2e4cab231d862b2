import type { Fingerprint } from '../extract/adaptive/fingerprint.ts';
import type { ErrorCode, GleanerError } from '../core/errors.ts';
import type { UsedMode } from '../fetch/types.ts';
import type { RecordPageData } from './records/page-data.ts';
import type { CrawlRequest } from './request.ts';

/** One row of the table; schemas/crawl-row.schema.json describes it. Custom fields are further keys. */
export interface Row {
  url: string;
  status: number;
  final_url: string | null;
  title: string | null;
  meta_description: string | null;
  h1: string | null;
  lang: string | null;
  canonical: string | null;
  robots: string | null;
  published: string | null;
  modified: string | null;
  author: string | null;
  words: number | null;
  excerpt: string | null;
  schema_types: string | null;
  internal_links: number | null;
  external_links: number | null;
  images: number | null;
  content?: string | null;
  tables?: string[][][];
  error: string | null;
  [field: string]: unknown;
}

export type Cells = Record<string, unknown>;

export interface PageError {
  code: ErrorCode | (string & {});
  message: string;
  isRetryable?: true | undefined;
  /** Of an error that a user's handler threw. */
  stack?: string | undefined;
}

/** The stored result of one request. It is plain JSON. */
export interface PageRecord extends Pick<CrawlRequest, 'url' | 'label' | 'userData' | 'uniqueKey'> {
  status: number;
  finalUrl?: string | undefined;
  foundOn?: string | undefined;
  mode?: UsedMode | undefined;
  /** Page-level values, which all the page's rows share. */
  cells?: Cells | undefined;
  /** The emitted records, one for each row. If undefined, the page has one row. */
  items?: Cells[] | undefined;
  records?: RecordPageData | undefined;
  error?: PageError | undefined;
  links?: string[] | undefined;
  /** The robots.txt `Crawl-delay`, stored with the seed only. */
  crawlDelaySeconds?: number | undefined;
  markdown?: string | undefined;
  learned?: [string, Fingerprint][] | undefined;
  /** The unverified rendering predictions that the response relied on. */
  predictions?: string[] | undefined;
}

/** The columns that identify a row's page and its outcome. No field may replace them. */
export const RESERVED_COLUMNS: readonly string[] = ['url', 'status', 'final_url', 'error'];

export function toPageError({ code, message, details }: GleanerError): PageError {
  return { code, message, isRetryable: details.retryable || undefined };
}

export function formatPageError({ code, message }: PageError): string {
  return `${code}: ${message}`;
}
