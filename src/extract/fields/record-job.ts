import type { Page } from '../../page/page.ts';
import type { Fingerprint } from '../adaptive/fingerprint.ts';
import type { ColumnSpec, InvalidValue } from '../values/types.ts';
import type { ExtractorSettings, FieldScope } from './extractor.ts';
import type { FieldSelector } from './selector.ts';

/** What a data-set crawl reads. Both the crawl's parameters and a manifest compile to it. */
export interface RecordJob {
  /** Stage 0 reads the start pages. Stage n + 1 reads the `followUrl` of each record of stage n. */
  stages: RecordStage[];
}

export interface RecordStage {
  /** The columns that are known before any page is read. */
  columns: ColumnSpec[];
  /** What a render waits for. */
  selectors: FieldSelector[];
  /** Browser steps that run before each page of this stage is read. */
  steps?: readonly (string | Record<string, unknown>)[] | undefined;
  /** The control that pages the list when clicked, and the list's items. Use `next.click` if only a page can tell. */
  clickPagination?: ClickPagination | undefined;
  /** Does no I/O. It may run twice for one page, and on a worker thread. */
  read(page: Page, context: StageContext): StageReading | Promise<StageReading>;
}

export interface ClickPagination {
  /** CSS, or XPath after `xpath=`. */
  selector: string;
  items?: string | undefined;
}

export interface StageContext {
  /** The requested URL, before redirects. */
  url: string;
  /** 0 for the first page of a paginated list. */
  pageIndex: number;
  /** The `next.state` of the previous page. */
  state?: unknown;
  /** The response's headers, in lower case. */
  headers?: Record<string, string> | undefined;
  settings: ExtractorSettings;
}

export interface StageRecord {
  values: Record<string, unknown>;
  /** The item that the record was read from. */
  scope?: FieldScope | undefined;
  followUrl?: string | undefined;
  /** The URLs of the files to save, by the column that receives their paths. */
  downloads?: Record<string, string[]> | undefined;
  /** Why the record is invalid, such as an `outputSchema` violation. */
  error?: { code: string; message: string } | undefined;
}

export interface NextPage {
  url: string;
  method?: string | undefined;
  headers?: Record<string, string> | undefined;
  body?: string | undefined;
  /** Plain JSON. */
  state?: unknown;
}

export interface Pager {
  /** A value for `next` that would follow it. */
  next: string;
  /** Set if only its position suggests that the control is a pager. */
  isUncertain?: boolean;
  /** The target, if the pager is a link. */
  url?: string | undefined;
}

export interface StageReading {
  records: StageRecord[];
  next?: NextPage | { click: ClickPagination } | undefined;
  /** Identifies the page's list, so that a repeated page is detected. Default: a hash of `records`. */
  digest?: string | undefined;
  missing: string[];
  placeholders: string[];
  /** The values that `auto` compares with those of a render: `FieldExtractor.fields`. */
  fields?: Record<string, unknown> | undefined;
  /** Whether only data in the page source was read, so that an unfinished page needs no render. */
  readsRawData?: boolean | undefined;
  /** A way to a next page that the stage does not follow. */
  pager?: Pager | undefined;
  /** How many records the page says that the whole list has. */
  statedTotal?: number | undefined;
  notes: string[];
  invalidValues?: InvalidValue[] | undefined;
  /** For each field without a value on this page, a sentence about what the page has instead, or `''`. */
  unmatched?: Record<string, string> | undefined;
  learned?: [string, Fingerprint][] | undefined;
}
