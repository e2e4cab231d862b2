/** Every code that Gleaner raises, with its cause. The reference page is generated from this table. */
export const ERROR_CODES = {
  INPUT_INVALID: 'A parameter is missing, malformed or in conflict with another.',
  FILE_UNREADABLE: 'A file that the call names cannot be read.',
  FILE_UNWRITABLE: 'A file cannot be written: it exists, its directory is missing, or the disk is full.',
  ADDRESS_BLOCKED: 'The host is a loopback, private or link-local address that `allowPrivate` does not cover.',
  NOT_IN_ARCHIVE: 'The archive that `replay` names, or a manifest example, has no response for a request.',
  ROBOTS_DISALLOWED: "The site's robots.txt forbids the page, or answers with a server error.",
  NETWORK_ERROR: 'No whole response arrived: DNS, connection, TLS, proxy or a broken body.',
  HTTP_ERROR: 'The final response has a status of 400 or more, or is a redirect that leads nowhere.',
  BLOCKED: 'The site answered with a challenge page or a wall; `reason` is `challenge`, `login` or `consent`.',
  LOGIN_FAILED: "The session's login flow did not end logged in.",
  TIMEOUT: '`timeoutSeconds` passed.',
  ABORTED: 'The caller cancelled the call.',
  LIMIT_EXCEEDED: 'The input is past one of the stated limits.',
  UNSUPPORTED_CONTENT: 'The response is of a type that the call cannot read.',
  BROWSER_UNAVAILABLE: 'Chromium, or the backend that was asked for, is missing or does not start.',
  BROWSER_ACTION_FAILED: 'A browser step failed, or the page crashed.',
  STALE_REFERENCE: 'An `@eN` reference is not from the newest snapshot, or its element is gone.',
  SESSION_NOT_FOUND: 'No session has that id.',
  SESSION_NOT_ALLOWED: 'An agent named a session that it neither created nor was granted.',
  STORE_UNAVAILABLE: 'A store under the home directory is damaged, cannot be written, or is from a newer Gleaner.',
  QUEUE_UNAVAILABLE: 'The PostgreSQL database of a shared crawl cannot be used.',
  CRAWL_NOT_FOUND: 'No crawl has that id or writes that file.',
  HANDLER_FAILED: "A crawl's handler threw or timed out. The summary's `errors` has its stack.",
  CRAWL_FAILED: 'A crawl read nothing, gave no record, or lost most of its pages. The earlier table is kept.',
  QUALITY_CHECK_FAILED: 'The records miss `require`, `minRows` or `maxErrorRate`. The earlier table is kept.',
  MODEL_UNAVAILABLE: 'No language model is set, or it does not answer.',
  MODEL_OUTPUT_INVALID: "The model's answer does not fit the schema, even after a repair attempt.",
  EXTRACT_SOURCE_AMBIGUOUS: 'More than one source was given.',
  EXTRACT_INPUT_MISSING: 'The action lacks a source or a parameter that it needs.',
  STRATEGY_INPUT_MISSING: 'A field-map action lacks `selectors`.',
  EXTRACTOR_NOT_FOUND: 'No manifest has that name.',
  EXTRACTOR_URL_MISMATCH: 'The URL belongs to another manifest.',
  URL_NOT_SUPPORTED: "The URL matches none of the manifest's patterns.",
  EXTRACTION_FAILED: 'A manifest ran and failed, or a result breaks its `outputSchema` or `extractSchema`.',
  EXAMPLE_NOT_FOUND: '`learn` cannot find an example value on the page.',
  PATTERN_INPUT_INVALID: 'An operation of `pattern` is malformed.',
  PATTERN_LIMIT_EXCEEDED: 'An operation of `pattern` is past its limit.',
  JSON_PARSE_FAILED: 'The source is not JSON.',
  JSON_PATH_UNSUPPORTED: 'A JSON path is malformed.',
  PRODUCT_NOT_FOUND: 'The `product` action was given a page that is not about one product.',
  JSON_PATH_NO_MATCH: 'Every JSON path missed.',
  GET_RESULT_INPUT_MISSING: '`getResult` was given nothing to look up.',
  JOB_MANIFEST_NOT_FOUND: 'No job has that id.',
  STORED_RESULT_NOT_FOUND: 'No stored result or snapshot has that id or name.',
  INTERNAL_ERROR: 'A bug in Gleaner itself.',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** Structured context of an error. All values are JSON-serializable and free of secrets. */
export interface ErrorDetails {
  url?: string;
  finalUrl?: string;
  httpStatus?: number;
  /** The URLs that redirected, in order, before `finalUrl`. */
  redirects?: string[];
  /** Whether the same call may succeed later. */
  retryable?: boolean;
  [detail: string]: unknown;
}

/** The one error that the library throws. Its message names the cause and the next step. */
export class GleanerError extends Error {
  override readonly name = 'GleanerError';
  /** One of `ERROR_CODES`, or a code that a manifest defines. */
  readonly code: ErrorCode | (string & {});
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = details;
  }

  /** Returns a copy with additional `details`. Errors are immutable because one instance may reach several callers. */
  withDetails(details: ErrorDetails): GleanerError {
    return new GleanerError(
      this.code as ErrorCode,
      this.message,
      { ...details, ...this.details },
      { cause: this.cause },
    );
  }

  withMessage(message: string): GleanerError {
    return new GleanerError(this.code as ErrorCode, message, this.details, { cause: this.cause });
  }

  toJSON(): { code: string; message: string } & ErrorDetails {
    return { code: this.code, message: this.message, ...this.details };
  }
}

export function getErrorMessage(error: unknown): string {
  return Error.isError(error) ? error.message : String(error);
}

/** Wraps any thrown value in a `GleanerError`, so that it has a code when it leaves the library or becomes a row. */
export function toGleanerError(error: unknown): GleanerError {
  if (error instanceof GleanerError) return error;
  if (error instanceof Error && error.name === 'AbortError') {
    return new GleanerError('ABORTED', 'The call was cancelled.', {}, { cause: error });
  }
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SQLITE_ERROR') {
    return createStoreError('a store in the home directory', error);
  }
  return new GleanerError('INTERNAL_ERROR', getErrorMessage(error), {}, { cause: error });
}

export function createStoreError(path: string, error: unknown): GleanerError {
  if (error instanceof GleanerError) return error;
  const message = `Cannot use ${path}: ${getErrorMessage(error)}. Check the free space and the directory's permissions, or set GLEANER_HOME to another directory.`;
  return new GleanerError('STORE_UNAVAILABLE', message, {}, { cause: error });
}

export function createInputError(message: string): GleanerError {
  return new GleanerError('INPUT_INVALID', message);
}
