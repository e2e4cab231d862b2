import type { InvalidValueGroup } from '../../extract/records/notes.ts';

export const DOWNLOAD_LABEL = 'gleaner:download';

/** The `userData` of a built-in request: where it stands in the record job. Start requests may have none. */
export interface JobPosition {
  /** Default: 0. */
  stage?: number | undefined;
  /** The join key of the first page of this paginated list. Default: the request's own. */
  listKey?: string | undefined;
  pageIndex?: number | undefined;
  /** The previous page's `next.state` and digest. */
  state?: unknown;
  previousDigest?: string | undefined;
  /** The columns of the input row. */
  input?: Record<string, unknown> | undefined;
  /** Whether the request pages through its list by clicking. */
  isClicking?: true | undefined;
}

/** What one record waits for before it becomes a row. Keys are the `uniqueKey` of other requests. */
export interface RecordLinks {
  followKey?: string | undefined;
  downloads?: [column: string, key: string][] | undefined;
  /** Equal for the same record on two pages of one list. */
  identity?: string | undefined;
  error?: { code: string; message: string } | undefined;
}

/** What the record handler stores with a page, beside its `items`. */
export interface RecordPageData {
  /** Parallel to `items`. */
  links?: RecordLinks[] | undefined;
  digest?: string | undefined;
  /** A request that clicks reads this page again, and has its records. */
  isSuperseded?: true | undefined;
  invalidValues?: InvalidValueGroup[] | undefined;
  unmatched?: Record<string, string> | undefined;
  statedTotal?: number | undefined;
}

export function getPosition({ userData }: { userData?: object | undefined }): JobPosition {
  return userData ?? {};
}

export function getListKey(request: {
  url: string;
  uniqueKey?: string | undefined;
  userData?: object | undefined;
}): string {
  return getPosition(request).listKey ?? request.uniqueKey ?? request.url;
}
