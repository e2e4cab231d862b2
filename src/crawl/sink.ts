import type { GleanerError } from '../core/errors.ts';
import type { PageRecord, Row } from './row.ts';
import type { Summary } from './summary.ts';

export interface SinkContext {
  readonly crawlId: string;
  /** The columns so far. Handlers and manifests may add columns at any row; the array is then replaced. */
  readonly columns: readonly string[];
  /** Whether the rows written so far include an extracted row, and all the rows of earlier runs. */
  readonly isUpToDate: boolean;
  /** Reads the rows written so far again, with the current columns. */
  readRows(): AsyncIterable<Row[]>;
  /** Reads the stored pages from which those rows were built. */
  readPages(): AsyncIterable<PageRecord[]>;
}

/** A destination for a crawl's rows. Every `open` is followed by `finalize` or `abort`, unless the process dies. */
export interface Sink {
  /** Begins a table. Its rows are always written from the first, also when a crawl is resumed. */
  open?(context: SinkContext): void | Promise<void>;
  /** Receives committed rows. The crawl waits for the returned promise. */
  write?(rows: readonly Row[]): void | Promise<void>;
  /** Publishes the table. It is called only if the crawl and its quality checks have succeeded. */
  finalize?(summary: Summary): void | Promise<void>;
  /**
   * Abandons the table: the crawl was paused or failed, or will call `open` again with corrected rows. `summary` is
   * set if the crawl ran to its end.
   */
  abort?(reason: GleanerError, summary?: Summary): void | Promise<void>;
}
