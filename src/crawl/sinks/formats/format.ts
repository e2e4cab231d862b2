import type { Cells } from '../../row.ts';
import type { StorageColumn } from '../schema.ts';

/** A format whose rows can be appended as they are committed. */
export interface LineFormat {
  encodeHeader(columns: readonly string[]): string;
  encodeRows(rows: readonly Cells[], columns: readonly string[]): string;
}

export interface TypedTable {
  columns: StorageColumn[];
  rowCount: number;
  batches: AsyncIterable<readonly Cells[]>;
}

/** A format that is written once, when the type of every column is known. */
export interface TypedFormat {
  /** Writes to the empty file at `path` in bounded memory, and returns notes on what the format could not hold. */
  writeTable(path: string, table: TypedTable): Promise<string[]>;
}
